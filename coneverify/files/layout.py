"""Whether a table's first row and first column are labels or numbers.

Each edge offers readings, usual or unusual. Of those that give the expected shape the most usual one
is taken. A tie is an ambiguity, and is refused.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from coneverify.files.cells import increasing, is_name, is_number, names_the_labels, whole_numbers
from coneverify.files.frame import Frame
from coneverify.files.grid import cells_of

_USUAL, _UNUSUAL = 0, 1
_SAMPLE_ROWS = 1000


@dataclass(frozen=True)
class Expected:
    """What is known of a table before it is read."""

    fits: Callable[[int, int], bool]
    """Whether the numbers may have so many rows and columns."""
    sized: bool
    """Whether the number of coordinates is known."""
    rigid: bool = False
    """Whether the shape is so constrained that a spare row or column can only be labels."""
    notes: bool = True
    """Whether columns of text may be left out. Beside a constraint, text may say ≤ or =."""


class Layout(NamedTuple):
    top: bool
    """Whether the frame's first row is a header."""
    side: bool
    """Whether its first column holds labels."""


def find_layout(frame: Frame, expected: Expected) -> Layout:
    """The reading that fits; if none does, the most usual one."""
    costs = {
        Layout(top, side): top_cost + side_cost
        for top, top_cost in _top_readings(frame, expected).items()
        for side, side_cost in _side_readings(frame, expected, top).items()
    }
    fitting = [
        layout
        for layout in sorted(costs, key=costs.__getitem__)
        if expected.fits(len(frame.rows) - layout.top, frame.width - layout.side)
    ]
    if len(fitting) > 1 and costs[fitting[0]] == costs[fitting[1]]:
        if frame.width == 1:
            raise frame.error(
                0, "this 0 may be a header or data. If pandas' header, delete it; if data, write 0.0"
            )
        if fitting[0].top != fitting[1].top:
            raise frame.error(
                0,
                "these whole numbers may be a header or data. If a header, delete the row or use "
                "names; if data, put a row of names above it",
            )
        raise frame.error(
            fitting[0].top,
            "this column of whole numbers may be row labels or data. If labels, head it 'id' or "
            "delete it; if data, give the number of coordinates with --dim",
            0,
        )
    return fitting[0] if fitting else min(costs, key=costs.__getitem__)


def _top_readings(frame: Frame, expected: Expected) -> dict[bool, int]:
    data = {False: _USUAL}
    if len(frame.rows) == 1:
        return data
    cells, below = cells_of(frame.rows[0]), frame.first_column[1:]
    named_rows = any(map(is_name, below[:_SAMPLE_ROWS]))
    short = len(cells) == frame.width - 1 and not is_name(cells[0])
    if short or not cells[0]:
        # Either labels beside an empty corner, or a row of data with a hole.
        names = cells if short else cells[1:]
        if not all(names) or len(set(names)) < len(names) or len(names) != frame.width - 1:
            return data
        indexed = whole_numbers(below) is not None or set(below) == set(names)
        ordered = increasing(names) if len(names) > 1 else names == ["0"] and not short
        if named_rows or any(map(is_name, names)) or (indexed and ordered):
            return {True: _USUAL}
        return data | {True: _UNUSUAL} if expected.sized else data
    if len(cells) != frame.width or any(len(row) == frame.width > 1 for _, row in frame.above):
        return data
    if names_the_labels(cells[0]) and (len(cells) == 2 or increasing(cells[1:])):
        return {True: _USUAL, False: _UNUSUAL}
    if any(map(is_name, cells[1:])):
        return data | {True: _UNUSUAL} if expected.rigid else data
    if is_name(cells[0]) and not named_rows:
        return {True: _USUAL} if len(cells) > 2 and increasing(cells[1:]) else data
    return data | _numeric_header(frame, expected, cells[named_rows:])


def _numeric_header(frame: Frame, expected: Expected, names: list[str]) -> dict[bool, int]:
    """Readings of a first row that would pass as data."""
    values = whole_numbers(names)
    if not values or min(values) < 0 or len(set(values)) < len(values):
        return {}
    if len(values) == 1:
        # pandas heads a column with 0, and writes no float as a bare integer.
        is_alone = values == [0] and frame.width == 1 and not frame.above
        from_pandas = is_alone and not any(whole_numbers([cell]) for cell in frame.first_column[1:])
        return {True: _USUAL} if from_pandas else {}
    stands_out = _written_as_floats(frame, len(names))
    if values == list(range(len(values))):
        return {True: _USUAL, False: _UNUSUAL if stands_out and len(values) > 2 else _USUAL}
    if increasing(names) and ((stands_out and len(values) > 2) or _is_run(values)):
        return {True: _USUAL}
    return {True: _UNUSUAL} if expected.rigid and (stands_out or _is_index(names)) else {}


def _side_readings(frame: Frame, expected: Expected, top: bool) -> dict[bool, int]:
    data = {False: _USUAL}
    if frame.width == 1:
        return data
    headers = [cells_of(frame.rows[0])] if top else [row for _, row in frame.above]
    corners = [row[0] for row in headers if len(row) == frame.width]
    short = not corners and any(len(row) == frame.width - 1 for row in headers[-1:])
    column = frame.first_column[top:]
    if "" in corners[-1:] or (short and top) or all(map(is_name, column)):
        return {True: _USUAL}
    if top and all(map(is_number, corners)):
        return data
    distinct = len(set(column)) == len(column)
    if distinct and any(map(names_the_labels, corners)):
        return {True: _USUAL, False: _UNUSUAL}
    values = whole_numbers(column)
    if values is None or min(values) < 0 or not distinct or len(values) == 1:
        mixed = (expected.rigid or headers) and not all(map(is_number, column[:_SAMPLE_ROWS]))
        repeats_header = any(row[-len(column) :] == column for row in headers)
        return data | {True: _UNUSUAL} if mixed or repeats_header else data
    counts = values in (list(range(len(values))), list(range(1, len(values) + 1)))
    if short and frame.width > 2:  # R leaves out the corner
        return {True: _USUAL, False: _UNUSUAL}
    if (counts and len(values) > 2) or _is_run(values) or (len(values) > 7 and increasing(column)):
        return data | {True: _USUAL}
    possible = headers or _is_index(column) or _written_as_floats(frame, frame.width - 1)
    return data | {True: _UNUSUAL} if expected.rigid and possible else data


def _written_as_floats(frame: Frame, columns: int) -> bool:
    """Whether the last columns have no bare integer below the top, so that such would stand out."""
    cells = (cell for row in frame.rows[1:20] for cell in cells_of(row)[-columns:][:50])
    return all(whole_numbers([cell]) is None for cell in cells)


def _is_run(values: Sequence[int]) -> bool:
    """Whether integers rise in equal steps for long enough to be years or a count."""
    steps = {high - low for low, high in pairwise(values)}
    return len(values) > 3 and len(steps) == 1 and min(steps) > 0


def _is_index(cells: Sequence[str]) -> bool:
    """Whether distinct integers rise, or are a shuffled count."""
    values = whole_numbers(cells) or [0]
    if len(values) < 3:
        return values == [0, 1]
    return increasing(cells) or max(values) - min(values) == len(values) - 1
