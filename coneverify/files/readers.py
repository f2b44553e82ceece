"""One reader for each thing that a file can stand for."""

from __future__ import annotations

import re
from dataclasses import replace
from itertools import pairwise

import numpy as np

from coneverify.arrays import dense
from coneverify.files.frame import Frame, find_frame
from coneverify.files.grid import load_grid
from coneverify.files.layout import Expected
from coneverify.files.matching import check_distinct, is_default, order
from coneverify.files.source import Location, Source
from coneverify.files.stored import FORMATS, load_array
from coneverify.files.table import Table, tabulate
from coneverify.labels import align

_SUMMARY = re.compile(r"(grand )?(totals?|sum|mean|average):?", re.I)
_RELATION = re.compile(r"[<>=≤≥]+|eq|le|ge", re.I)
_DECIMAL_COMMA = re.compile(r"[-+−]?\d+(\t\d+)?([eE][-+]?\d+)?")


def read_matrix(location: Location, size: int | None = None, role: str = "X") -> Table:
    """A square matrix, with its rows in the order of its columns. Sparse stays sparse.

    `size`, where it is known, helps to tell numeric labels from numbers. `role` names the variable or
    sheet to take from a file that holds several.
    """
    source = Source.parse(location)
    expected = Expected(lambda m, n: m == n and size in (None, n), bool(size), rigid=True)
    table = _read(source, role, expected)
    shape = table.values.shape
    if len(shape) != 2 or not expected.fits(*shape):
        wanted = "a square matrix" if size is None else f"a {size}×{size} matrix"
        raise source.error(f"holds {_described(shape)}, but {wanted} is needed")
    rows, columns = table.row_labels, table.labels
    check_distinct(rows, str(source))
    check_distinct(columns, str(source))
    if rows is None or columns is None:
        return Table(table.values, rows or columns)
    index = order(rows, columns, f"the row labels of {source}", "its header")
    in_order = index is None or index == sorted(index)
    values = table.values if in_order else table.values[index]
    return Table(values, rows if index is None and is_default(columns) else columns)


def read_vector(location: Location, size: int | None = None, role: str = "v") -> Table:
    """One vector, written as a row or as a column."""
    source = Source.parse(location)
    expected = Expected(lambda m, n: min(m, n) == 1 and size in (None, m * n), bool(size), rigid=True)
    table = _points(source, role, size, expected)
    if table.values.ndim != 1 or size not in (None, table.values.size):
        wanted = "one row or column" + ("" if size is None else f" of {size} numbers")
        raise source.error(f"holds {_described(table.values.shape)}, but {wanted} is needed")
    return table


def read_points(location: Location, size: int | None = None, role: str = "y") -> Table:
    """One vector, as a row or a column, or a batch with one point a row."""
    source = Source.parse(location)
    expected = Expected(lambda m, n: size in (None, n) or (m, n) == (size, 1), bool(size))
    return _with_width(source, _points(source, role, size, expected), size)


def read_block(location: Location, shape: tuple[int, ...] | None, role: str = "y") -> Table:
    """The numbers for a cone whose points have two or more axes; a `shape` of None is any square."""
    source = Source.parse(location)
    table = _read(
        source, role, Expected(lambda m, n: (m, n) == (shape or (n, n)), bool(shape), rigid=True)
    )
    if table.labels and sorted(map(str, table.labels)) == sorted(map(str, table.row_labels or ())):
        check_distinct(table.labels, str(source))
        table = Table(table.values[align(table.row_labels or (), table.labels, str(source))])
    return Table(_dense(source, table).values)


def read_rows(location: Location, size: int | None = None, role: str = "A") -> Table:
    """Constraints or rays, one a row. Sparse stays sparse."""
    source = Source.parse(location)
    table = _rows(source, role, size, notes=False)
    for name in table.row_labels or ():
        if _RELATION.fullmatch(str(name)):
            raise source.error(
                f"a row is marked {name!r}, but all rows have one meaning; delete the marks"
            )
    return table


def read_data(location: Location, size: int | None = None) -> Table:
    """A dense table with one observation a row and one variable a column."""
    source = Source.parse(location)
    table = _dense(source, _rows(source, "data", size, notes=True))
    if table.row_labels and _SUMMARY.fullmatch(str(name := table.row_labels[-1])):
        raise source.error(f"the last row, {name!r}, is a summary and no observation; delete it")
    rows, last = table.values[:-1], table.values[-1]
    if not len(rows):
        raise source.error("holds one observation, but a covariance needs at least two")
    with np.errstate(over="ignore", invalid="ignore"):
        is_total = len(rows) > 2 and last.all() and np.allclose(rows.sum(axis=0), last, 1e-9, 0)
    if is_total and source.suffix not in FORMATS:
        raise source.error(
            "the last row is the sum of the others; delete it, or if it is an observation move it up"
        )
    return table


def _read(source: Source, role: str, expected: Expected) -> Table:
    if source.suffix in FORMATS:
        return Table(load_array(source, role))
    return tabulate(find_frame(load_grid(source, role)), expected)


def _rows(source: Source, role: str, size: int | None, notes: bool) -> Table:
    table = _read(source, role, Expected(lambda m, n: size in (None, n), bool(size), notes=notes))
    if table.values.ndim == 1:
        table = Table(table.values[None])
    if table.values.ndim != 2 or (table.values.shape[1] == 1 and size != 1):
        raise source.error(f"holds {_described(table.values.shape)}, but one vector a row is needed")
    return _with_width(source, table, size)


def _dense(source: Source, table: Table) -> Table:
    source.limit_shape(table.values.shape)
    return replace(table, values=dense(table.values))


def _with_width(source: Source, table: Table, size: int | None) -> Table:
    if table.values.ndim == 0 or size not in (None, table.values.shape[-1]):
        raise source.error(
            f"holds {_described(table.values.shape)}, but points have {size} coordinates"
        )
    check_distinct(table.labels, str(source))
    return table


def _described(shape: tuple[int, ...]) -> str:
    if len(shape) == 2:
        return f"{shape[0]} row{'s' * (shape[0] != 1)} of {shape[1]} number{'s' * (shape[1] != 1)}"
    return f"{shape[0]} numbers" if len(shape) == 1 else f"an array of shape {shape}"


def _points(source: Source, role: str, size: int | None, expected: Expected) -> Table:
    """A table, in which a single row or column becomes a vector."""
    if source.suffix in FORMATS:
        table = _dense(source, Table(load_array(source, role)))
    else:
        frame = _with_decimal_commas(find_frame(load_grid(source, role)), size, expected)
        _check_no_holes(frame, size)
        table = tabulate(frame, expected)
    shape = table.values.shape
    if len(shape) == 2 and shape[1] == 1 and (size != 1 or shape[0] == 1):
        table = Table(table.values[:, 0], table.row_labels)
    elif len(shape) == 2 and shape[0] == 1:
        table = Table(table.values[0], table.labels)
    check_distinct(table.labels, str(source))
    return table


def _with_decimal_commas(frame: Frame, size: int | None, expected: Expected) -> Frame:
    """Mend a single column with decimal commas, which at first looks like two columns."""
    rows = frame.rows
    has_length = size in (None, len(rows), len(rows) - (rows[0] == "0"))  # pandas heads it with 0
    two_names = any(len(cells) == 2 for _, cells in frame.above[-1:])
    if frame.grid.separator != "," or two_names or len(rows) == 1 or not has_length:
        return frame
    if not any("\t" in row for row in rows) or not all(map(_DECIMAL_COMMA.fullmatch, rows)):
        return frame
    pairs = [row.partition("\t")[::2] for row in rows]
    if not any(whole == "-0" or re.match(r"0\d|$", part) for whole, part in pairs):
        wholes = {whole for whole, _ in pairs}
        could_be_labels = len(wholes) == len(rows) and all(map(str.isdecimal, wholes))
        if could_be_labels or expected.fits(len(rows), 2):
            raise frame.error(
                0,
                f"{','.join(pairs[0])!r} may be two cells or one number with a decimal comma; "
                "put a space after the commas for the first, or use decimal points for the second",
            )
    grid = replace(frame.grid, separator=";")
    return replace(
        frame, grid=grid, rows=[row.replace("\t", ",") for row in rows], places=frame.places[:1]
    )


def _check_no_holes(frame: Frame, size: int | None) -> None:
    """In a lone row or column, a missing value looks like a blank line or a spare separator."""
    advice = "may be a missing value; remove it, or give the length with --dim"
    if frame.width == 1 and (size is None or (frame.rows[0] == "0" and len(frame.rows) == size)):
        for line, following in pairwise([line for line, _ in frame.above[-1:]] + frame.lines):
            if following > line + 1 and line + 1 not in frame.grid.comments:
                raise frame.grid.error(line + 1, f"this blank row {advice}")
    written = frame.grid.rows[-1].strip(" ")
    if (
        size is None
        and len(frame.grid.rows) == 1
        and frame.grid.separator
        and written != written.strip()
    ):
        raise frame.error(0, f"the empty cell at one end {advice}")
