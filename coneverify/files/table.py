"""A grid as numbers with labels."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from coneverify.arrays import Matrix
from coneverify.files.body import Body
from coneverify.files.cells import is_name, label
from coneverify.files.frame import Frame
from coneverify.files.grid import cells_of
from coneverify.files.layout import Expected, find_layout
from coneverify.files.matching import key
from coneverify.files.text_columns import without_notes
from coneverify.labels import Labelled, Labels

_R_HEADINGS = ("x", "V1")  # above one column, with no corner


@dataclass(frozen=True, eq=False)
class Table(Labelled):
    """Numbers from a file, which `certify` and `maximize` accept as they are."""

    values: Matrix
    labels: Labels | None = None
    """Names of the coordinates, which run along the last axis."""
    row_labels: Labels | None = None
    """Names of the rows of a batch."""


def tabulate(frame: Frame, expected: Expected) -> Table:
    frame = without_notes(frame) if expected.notes else frame
    top, side = find_layout(frame, expected)
    rows, row_names, width = frame.rows[top:], None, frame.width - side
    if side:
        rows, row_names = [row.partition("\t")[2] for row in rows], frame.first_column[top:]
        if "" in row_names:
            raise frame.error(top + row_names.index(""), "the row's label is empty", 0)
    values = Body(frame, rows, width, top, side).numbers()
    above = [(frame.lines[0], cells_of(frame.rows[0]))] if top else frame.above
    names = _header(frame, above, width, row_names) if width > 1 else None
    if not top:
        _check_nothing_skipped(frame)
        if side and expected.fits(len(rows) + 1, width):
            _check_title(frame)
    return Table(values, _labels(names), _labels(row_names))


def _check_nothing_skipped(frame: Frame) -> None:
    """The row just above the numbers may be a faulty row of data instead of a title or a header."""
    if not frame.above or not frame.above[-1][1]:
        return
    *earlier, (line, cells) = frame.above
    if frame.width == 1 and not is_name(cells[0]):
        raise frame.grid.error(line, f"{cells[0]!r} is neither a number nor a name")
    below_header = any(len(row) == frame.width and place == line - 1 for place, row in earlier)
    if below_header and len(cells) < frame.width and frame.grid.separator != " ":
        raise frame.grid.error(line, "this row, below the header, has empty cells and no numbers")


def _check_title(frame: Frame) -> None:
    """A lone cell on top of the row labels may be one more label, whose values are missing."""
    if not frame.above:
        return
    grid, (line, cells) = frame.grid, frame.above[-1]
    if len(cells) != 1 or line + 1 < frame.lines[0]:
        return
    if grid.rows[grid.lines.index(line)] not in _R_HEADINGS:
        raise grid.error(
            line,
            f"{cells[0]!r} may be a title or the label of a row with no value; "
            "put a blank row below a title, or fill in the row",
        )


def _labels(names: Sequence[str] | None) -> Labels | None:
    return None if names is None else tuple(map(label, names))


def _header(
    frame: Frame, above: list[tuple[int, list[str]]], width: int, row_names: list[str] | None
) -> list[str] | None:
    """The names of the columns of numbers, from among the rows of text above them."""
    candidates = {}
    for line, cells in above:
        names = cells[-width:]
        if len(cells) in (width, frame.width) and all(names):
            candidates[line] = names
    if not candidates:
        # Passing over a faulty header would match by position what should be matched by label.
        line, cells = above[-1] if above else (0, [])
        is_title = len(cells) <= 1 or (line + 1 < frame.lines[0] and len(cells) <= max(2, width // 2))
        if not is_title and frame.grid.separator != " ":
            named = sum(map(bool, cells))
            raise frame.grid.error(line, f"the header has {named} names for {width} columns")
        return None
    rows = {key(name) for name in row_names or ()}
    for names in candidates.values():
        if set(map(key, names)) == rows:
            return names
    distinct = [line for line, names in candidates.items() if len(set(names)) == width]
    *earlier, line = distinct or candidates
    if line - 1 in earlier:
        raise frame.grid.error(line, "this row and the one above could each be the header; delete one")
    return candidates[line]
