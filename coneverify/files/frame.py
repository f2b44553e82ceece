"""Finding the table in a grid, below its titles and right of its empty columns."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass
from functools import cached_property

from coneverify.errors import InputError
from coneverify.files.cells import is_name, is_value, names_the_labels
from coneverify.files.grid import Grid, cells_of, indent_of, width_of

_MOST_TITLE_ROWS = 100
_SAMPLE_CELLS = 24


@dataclass(frozen=True)
class Frame:
    """The rows from the first that holds numbers. That one may yet be a numeric header."""

    grid: Grid
    rows: list[str]
    lines: list[int]
    places: list[int]
    """Where each column stands in the file."""
    above: list[tuple[int, list[str]]]
    """The rows of text before it, with their lines."""

    @property
    def width(self) -> int:
        return len(self.places)

    @cached_property
    def first_column(self) -> list[str]:
        return [row.partition("\t")[0].strip() for row in self.rows]

    def error(self, row: int, message: str, column: int | None = None) -> InputError:
        place = None if column is None else self.places[column]
        return self.grid.error(self.lines[row], message, place)


def find_frame(grid: Grid) -> Frame:
    rows = [row.rstrip() for row in grid.rows]
    start = _first_numeric_row(grid, rows)
    indent = indent_of(rows[-1]) and min(map(indent_of, rows[start:]))
    if start and width_of(rows[start - 1]) > max(indent, 1):
        indent = min(indent, indent_of(rows[start - 1]))  # a named column with no values is a fault
    body = [row.split("\t", indent)[-1] for row in rows[start:]] if indent else rows[start:]
    above = [(grid.lines[row], cells_of(rows[row])[indent:]) for row in range(start)]
    width = _usual_width(body)
    if all(len(cells) < max(width - 1, 2) for _, cells in above):
        above = sorted(above + _commented_header(grid, grid.lines[start], width))
    frame = Frame(grid, body, grid.lines[start:], list(range(indent, indent + width)), above)
    _check_comments(frame)
    return frame


def _commented_header(grid: Grid, first_line: int, width: int) -> list[tuple[int, list[str]]]:
    """The last comment above the table, if it names each column, as numpy.savetxt writes a header."""
    line = max((line for line in grid.comments if line < first_line), default=None)
    if line is None or (grid.separator == " " and line < first_line - 1):
        return []
    marker, cells = grid.comments[line]
    names = cells_of("\t".join(cells))
    if not (len(names) == width > 1 and all(map(is_name, names))):
        return []
    if any(name.startswith(marker) for name in names):  # as in "% fat,% protein"
        names[0] = marker + names[0]
    return [(line, names)]


def _check_comments(frame: Frame) -> None:
    """Refuse a comment that would pass as a row of the table, with the marker in its label."""
    grid = frame.grid
    corners = [cells[0] for _, cells in frame.above if len(cells) == frame.width]
    has_labels = any(not corner or names_the_labels(corner) for corner in corners)
    has_labels |= bool(grid.comments) and any(map(is_name, frame.first_column))
    for line, (_, cells) in grid.comments.items():
        if grid.separator == " ":  # here the marker would be the whole label
            is_row = has_labels and len(cells) == frame.width - 1 and all(map(is_value, cells))
        else:
            fits = len(cells) >= frame.width > 1 and not any(cells[frame.width :])
            has_values = any(map(is_value, cells[1:])) or (has_labels and not any(cells[1:]))
            is_row = fits and has_values and (has_labels or is_name(cells[0]))
        if is_row:
            raise grid.doubtful_comment(line)


def _usual_width(rows: list[str]) -> int:
    counts = Counter(map(width_of, rows[-100:]))
    return max(counts, key=lambda width: (counts[width], width))


def _first_numeric_row(grid: Grid, rows: list[str]) -> int:
    head = [
        [cell for cell in cells_of(row.strip()[: 30 * _SAMPLE_CELLS])[:_SAMPLE_CELLS] if cell]
        for row in rows[:_MOST_TITLE_ROWS]
    ]
    values = [sum(map(is_value, cells)) for cells in head]
    numeric = [
        row
        for row, cells in enumerate(head)
        if 2 * values[row] >= len(cells)
        or (values[row] >= values[-1] > 0 and len(cells) == len(head[-1]))
    ]
    if not numeric:
        raise grid.error(grid.lines[len(head) - 1], "no row down to here is a row of numbers")
    width = len(head[numeric[-1]])
    notes = [row for row in numeric if values[row] == 1 and len(head[row]) < width]
    notes = [row for row in notes if is_name(head[row][0])]
    start = next(row for row in numeric if row not in notes)
    # "Samples: 12" is a note only if a header or a blank line parts it from the table.
    while start - 1 in notes and grid.lines[start] == grid.lines[start - 1] + 1:
        start -= 1
    return start
