"""Columns of text other than the first: one may name the rows, and the rest are notes."""

from __future__ import annotations

from dataclasses import replace

from coneverify.files.cells import increasing, is_name, names_the_labels, whole_numbers
from coneverify.files.frame import Frame
from coneverify.files.grid import cells_of, width_of


def without_notes(frame: Frame) -> Frame:
    """The frame with its row names, if it has any, in the first column and no other text."""
    last = cells_of(frame.rows[-1])[: frame.width]
    suspects = [column for column, cell in enumerate(last) if column and is_name(cell)]
    if not suspects or len(frame.rows) == 1 or max(map(width_of, frame.rows)) > frame.width:
        return frame
    rows = [_padded(cells_of(row), frame.width) for row in frame.rows]
    columns = list(zip(*rows, strict=True))
    text = [column for column in [0, *suspects] if _is_text(columns[column])]
    kept = [column for column in range(frame.width) if column not in text]
    if text in ([], [0]) or not kept:
        return frame
    # R leaves out the corner of its header.
    above = [
        (line, ["", *cells] if len(cells) == frame.width - 1 and len(cells) > 1 else cells)
        for line, cells in frame.above
    ]
    names = [c for c in text if c == 0 or len(set(columns[c]) - {""}) == len(rows)][:1]
    if names and kept[0] == 0 and len(kept) > 1:
        corner = next((cells[0] for _, cells in above[::-1] if len(cells) == frame.width), None)
        if corner == "" or names_the_labels(corner or ""):
            kept = kept[1:]  # the rows' numbers, which their names replace
        elif len(rows) > 2 and whole_numbers(columns[0]) and increasing(columns[0]):
            return frame
    kept = names + kept
    return replace(
        frame,
        rows=["\t".join(row[column] for column in kept).rstrip() for row in rows],
        places=[frame.places[column] for column in kept],
        above=[
            (line, [cells[column] for column in kept] if len(cells) == frame.width else cells)
            for line, cells in above
        ],
    )


def _padded(cells: list[str], width: int) -> list[str]:
    return cells + [""] * (width - len(cells))


def _is_text(column: tuple[str, ...]) -> bool:
    filled = [cell for cell in column if cell]
    return len(filled) > 1 and all(map(is_name, filled))
