"""Writing vectors and tables so that every number and label reads back as it was."""

from __future__ import annotations

import csv
from collections.abc import Callable, Hashable, Iterable
from io import BytesIO, StringIO
from pathlib import Path
from typing import Any

import numpy as np

from coneverify.arrays import Array
from coneverify.atomic import write_atomically
from coneverify.errors import InputError
from coneverify.files.cells import guarded
from coneverify.files.source import Location, Source
from coneverify.files.table import Table

_SHEET_SHAPE = (2**20, 2**14)


def check_output(location: Location, others: Iterable[Location]) -> None:
    """Refuse a path that cannot be written, or that is one of `others` under any name."""
    path = Path(location)
    if not path.resolve().parent.is_dir():
        raise InputError(f"{path}: the folder does not exist")
    if path.exists() and not path.is_file():
        raise InputError(f"{path}: not a regular file")
    for other in (Source.parse(other).path for other in others):
        both_exist = path.exists() and other.exists()
        if path.samefile(other) if both_exist else path.resolve() == other.resolve():
            raise InputError(f"{path}: this would overwrite {other}; choose another name")


def check_table_format(location: Location) -> None:
    if Path(location).suffix.lower() not in _WRITERS:
        raise InputError(f"{location}: the name must end in one of {', '.join(_WRITERS)}")


def write_table(location: Location, table: Table, name: str = "v") -> None:
    """Write in the format of the extension, atomically. A vector becomes a column called `name`."""
    check_table_format(location)
    write_atomically(location, _WRITERS[Path(location).suffix.lower()](table, name))


def _two_axes(values: Array) -> Array:
    if values.ndim > 2:
        raise InputError(f"an array of shape {values.shape} needs a .npy, .npz or .mat file")
    return values[:, None] if values.ndim == 1 else values


def _rows(table: Table, name: str) -> list[list[Any]]:
    def cell(label: Hashable) -> int | str:
        return label if type(label) is int else guarded(" ".join(str(label).split()))

    is_vector = table.values.ndim == 1
    rows: list[list[Any]] = _two_axes(table.values).tolist()
    side = table.labels if is_vector else table.row_labels
    top = (name,) if is_vector and side else None if is_vector else table.labels
    if top and not side and any(type(label) is int for label in top):
        side = tuple(range(len(rows)))  # only an empty corner shows that numbers are a header
    if side:
        rows = [[cell(label), *row] for label, row in zip(side, rows, strict=True)]
        top = top or tuple(range(len(rows[0]) - 1))
    return [[""] * bool(side) + list(map(cell, top)), *rows] if top else rows


def _text(separator: str) -> Callable[[Table, str], bytes]:
    def write(table: Table, name: str) -> bytes:
        text = StringIO()
        writer = csv.writer(
            text, delimiter=separator, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n"
        )
        writer.writerows(_rows(table, name))
        return text.getvalue().encode()

    return write


def _sheet(table: Table, name: str) -> bytes:
    import openpyxl
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE

    rows = _rows(table, name)
    if len(rows) > _SHEET_SHAPE[0] or len(rows[0]) > _SHEET_SHAPE[1]:
        raise InputError(f"a sheet has at most {_SHEET_SHAPE} cells; write a .csv or .npy file")
    book = openpyxl.Workbook()
    book.active.title = name
    for line, row in enumerate(rows, 1):
        for column, value in enumerate(row, 1):
            # Given as text and typed by us, since openpyxl would round numbers to 16 digits.
            cell = book.active.cell(line, column, ILLEGAL_CHARACTERS_RE.sub("\ufffd", str(value)))
            cell.data_type = "s" if isinstance(value, str) else "n"
    return _saved(book.save)


def _saved(save: Callable[[BytesIO], object]) -> bytes:
    content = BytesIO()
    save(content)
    return content.getvalue()


def _matlab(table: Table, name: str) -> bytes:
    from scipy import io

    return _saved(lambda file: io.savemat(file, {name: table.values}, oned_as="column"))


def _market(table: Table, name: str) -> bytes:
    from scipy import io

    return _saved(lambda file: io.mmwrite(file, _two_axes(table.values), symmetry="general"))


def _numpy_archive(table: Table, name: str) -> bytes:
    arrays: dict[str, Any] = {name: table.values}
    return _saved(lambda file: np.savez(file, **arrays))


_WRITERS: dict[str, Callable[[Table, str], bytes]] = {
    ".csv": _text(","),
    ".tsv": _text("\t"),
    ".txt": _text(" "),
    ".xlsx": _sheet,
    ".npy": lambda table, _: _saved(lambda file: np.save(file, table.values)),
    ".npz": _numpy_archive,
    ".mat": _matlab,
    ".mtx": _market,
}
