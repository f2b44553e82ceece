"""The body of a table as numbers: at NumPy's speed, or cell by cell where NumPy gives up."""

from __future__ import annotations

import math
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from coneverify.arrays import Array
from coneverify.errors import InputError
from coneverify.files.cells import GRAMMARS, is_missing, is_number, number
from coneverify.files.frame import Frame
from coneverify.files.grid import cells_of, width_of

_BLOCK_CELLS = 20_000


@dataclass(frozen=True)
class Body:
    """Rows of `width` cells that must all be numbers, from row `top` and column `left` of a frame."""

    frame: Frame
    rows: list[str]
    width: int
    top: int
    left: int

    def error(self, row: int, column: int, message: str) -> InputError:
        return self.frame.error(row + self.top, message, column + self.left)

    def numbers(self) -> Array:
        shape = (len(self.rows), self.width)
        self.frame.grid.source.limit_shape(shape)
        mark, values = self._decimal_mark(), np.empty(shape)
        step = 1 + _BLOCK_CELLS // self.width
        for start in range(0, len(values), step):
            block = range(start, min(start + step, len(values)))
            quick = self._by_numpy(self.rows[start : block.stop], mark)
            values[start : block.stop] = [self._row(i, mark) for i in block] if quick is None else quick
        return values

    def _by_numpy(self, rows: list[str], mark: str) -> Array | None:
        if mark == ",":  # then a point groups thousands, and must not get past NumPy
            rows = [row.replace(".", "?").replace(",", ".") for row in rows]
        if all(rows):
            with suppress(ValueError):
                values = np.loadtxt(rows, delimiter="\t", comments=None, ndmin=2)
                if values.shape == (len(rows), self.width) and np.isfinite(values).all():
                    return values
        return None

    def _row(self, index: int, mark: str) -> Array:
        row = self.rows[index]
        if width_of(row) > self.width:
            counts = f"{width_of(row) + self.left} cells, but other rows have {self.width + self.left}"
            raise self.frame.error(index + self.top, f"this row has {counts}")
        cells = cells_of(row)
        cells += [""] * (self.width - len(cells))
        values = [number(cell, mark) for cell in cells]
        for column, value in enumerate(values):
            if not math.isfinite(value):
                raise self.error(index, column, self._fault(cells[column], mark))
        return np.array(values)

    def _fault(self, cell: str, mark: str) -> str:
        if not cell:
            in_sheet = self.frame.grid.separator is None
            formula = ", or holds a formula that was saved without its value" * in_sheet
            return f"the cell is empty{formula}; write 0 if zero is meant"
        if is_missing(cell):
            return f"{cell!r} is a missing or infinite value; every entry must be a finite number"
        if math.isinf(number(cell, mark)):
            return f"{cell[:40]!r} is too large for double precision"
        if is_number(cell):
            return f"{cell[:40]!r} does not use {mark!r} as its decimal mark, as other cells do"
        return f"{cell[:40]!r} is not a plain real number"

    def _decimal_mark(self) -> str:
        """The mark of the first cell that can be read in only one way; 1,234 can be read in two."""
        separator = self.frame.grid.separator
        if separator != ";" and not any("," in row for row in self.rows):
            return "."
        doubts: dict[str, tuple[int, int, str]] = {}
        for index, row in enumerate(self.rows):
            for column, cell in enumerate(cells_of(row) if "," in row or "." in row else ()):
                marks = [mark for mark, grammar in GRAMMARS.items() if grammar.fullmatch(cell)]
                if len(marks) == 1:
                    return marks[0]
                for mark in marks:
                    if mark in cell:
                        doubts.setdefault(mark, (index, column, cell))
        if not doubts or (separator == ";" and "." not in doubts):
            return ","  # semicolons are what spreadsheets use beside decimal commas
        index, column, cell = min(doubts.values())
        raise self.error(
            index,
            column,
            f"{cell!r} may have three decimals or be in the thousands; "
            f"write {cell}0 for the first or {cell.replace(',', '').replace('.', '')} for the second",
        )
