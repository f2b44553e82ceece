"""Text files and spreadsheets as rows of cells, each of which knows its place."""

from __future__ import annotations

import csv
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from io import BytesIO, TextIOWrapper
from typing import Any, NamedTuple

from coneverify.errors import InputError
from coneverify.files.cells import is_number
from coneverify.files.source import MAX_BYTES, MAX_ENTRIES, MAX_SIDE, Source

MAX_SHEET_CELLS = 5 * 10**6

_UNREAD = (".xls", ".xlsb", ".ods", ".numbers", ".parquet", ".feather", ".h5", ".hdf5", ".json")
_PICKLED = (".pkl", ".pickle", ".pt", ".rds", ".rdata")
_SEPARATORS = ("\t", ";", ",", " ")
_COMMENT = re.compile(r"[#%]+(?: |$)|```")
_QUOTED = re.compile(r'"[^"]*"?')
_BLANKS = re.compile(r"[ \t]+")
_WORD_AND_DECIMAL = re.compile(r"[^,]*[^, ] +-?\d+,\d+")
_SAMPLE_LINES, _SAMPLE_CHARACTERS = 60, 300


class Comment(NamedTuple):
    """A line that starts like a comment, which a label such as "# of rooms" does too."""

    marker: str
    cells: list[str]


@dataclass
class Grid:
    """The rows that are not blank. A row is one string with tabs between its cells."""

    source: Source
    separator: str | None
    """What parted the cells in the file; None for a spreadsheet."""
    rows: list[str] = field(default_factory=list)
    lines: list[int] = field(default_factory=list)
    comments: dict[int, Comment] = field(default_factory=dict)
    """By line."""

    def add(self, line: int, row: str) -> None:
        if row.strip():
            self.rows.append(row)
            self.lines.append(line)

    def error(self, line: int, message: str, column: int | None = None) -> InputError:
        """A fault on a line of the file, or in one of its columns, counted from zero."""
        if self.separator is not None:
            place = f"line {line}" + ("" if column is None else f", column {column + 1}")
        elif column is None:
            place = f"row {line}"
        else:
            from openpyxl.utils import get_column_letter

            place = f"cell {get_column_letter(column + 1)}{line}"
        return InputError(f"{self.source}, {place}: {message}")

    def doubtful_comment(self, line: int) -> InputError:
        label = f"a label that starts with {self.comments[line].marker.strip()!r}"
        return self.error(
            line, f"this may be a comment or a row with {label}; delete it or quote the label"
        )


def cells_of(row: str) -> list[str]:
    """A row's cells, without the empty ones at its end."""
    return [cell.strip() for cell in row.rstrip().split("\t")]


def width_of(row: str) -> int:
    return row.count("\t") + 1


def indent_of(row: str) -> int:
    return row[: len(row) - len(row.lstrip())].count("\t")


def load_grid(source: Source, role: str, numeric: bool = True) -> Grid:
    """Split a file into cells. Unless `numeric`, numbers are no clue to the separator."""
    if source.suffix in _UNREAD + _PICKLED:
        raise source.error(f"{source.suffix} files are not read; save it as .csv, .xlsx or .npy")
    is_sheet = source.suffix in (".xlsx", ".xlsm")
    grid = _sheet_grid(source, role, numeric) if is_sheet else _text_grid(source, numeric)
    if not grid.rows:
        raise source.error("the file has no rows of data")
    return grid


def _text_grid(source: Source, numeric: bool) -> Grid:
    lines = _lines(source)
    grid = Grid(source, _separator(source, lines, numeric))
    position = 0

    def remaining() -> Iterator[str]:
        nonlocal position
        while position < len(lines):
            line, lines[position] = lines[position], ""  # hold the text only once
            position += 1
            yield line

    def split(line: str, more: Iterator[str]) -> str:
        separator = grid.separator or ""
        if separator == " ":
            line = line.strip()
            line = _BLANKS.sub(" ", line) if "  " in line or "\t" in line else line
        elif separator != "\t":
            line = line.replace("\t", " ")
        if '"' not in line:
            return line.replace(separator, "\t")
        return "\t".join(cell.replace("\t", " ") for cell in _quoted_cells(line, more, separator))

    stream = remaining()
    for line in stream:
        start = position
        if comment := _COMMENT.match(line):
            row = split(line[comment.end() :].replace('"', ""), stream)
            grid.comments[start] = Comment(comment[0], [cell.strip() for cell in row.split("\t")])
            continue
        try:
            grid.add(start, split(line, stream))
        except csv.Error as error:
            raise grid.error(start, f"the quotes do not pair up ({error})") from None
    if sum(map(len, grid.rows)) > MAX_ENTRIES:
        source.limit(sum(map(width_of, grid.rows)), MAX_ENTRIES, "entries")
    return grid


def _lines(source: Source) -> list[str]:
    try:
        text = TextIOWrapper(BytesIO(source.content()), encoding="utf-8-sig").read()
    except UnicodeDecodeError as error:
        raise source.error(
            f"byte {error.start} is not UTF-8 text; save the file as 'CSV UTF-8', "
            "or give it the extension of its format"
        ) from None
    if "\0" in text:
        raise source.error("the file has zero bytes, so it is not UTF-8 text; save it as 'CSV UTF-8'")
    lines = text.split("\n", MAX_SIDE + 1)
    source.limit(len(lines) - 1, MAX_SIDE, "lines")
    return lines


def _quoted_cells(line: str, more: Iterator[str], separator: str) -> list[str]:
    """One record, which runs on into further lines while a quote is open."""

    def pieces() -> Iterator[str]:
        yield line.rstrip(" ")
        yield from (f" {piece}" for piece in more)

    return next(csv.reader(pieces(), delimiter=separator, skipinitialspace=True, strict=True))


def _separator(source: Source, lines: list[str], numeric: bool) -> str:
    """The separator that makes the most lines into rows of numbers."""
    sample = []
    for line in lines:
        if line.strip(' \t;,"') and not _COMMENT.match(line):
            sample.append(_sampled(line))
        if len(sample) == _SAMPLE_LINES:
            break
    if numeric:
        scores = {mark: sum(_is_numeric_row(line, mark) for line in sample) for mark in _SEPARATORS}
        best = max(_SEPARATORS, key=scores.__getitem__)
        if sum("," not in line and is_number(line) for line in sample) > scores[best]:
            return "\t"  # one column, whatever its title holds
        with_commas = [line for line in sample if "," in line]
        if best == "," and with_commas and all(map(_WORD_AND_DECIMAL.fullmatch, with_commas)):
            raise source.error(
                f"in {with_commas[0]!r} the comma may part two cells or mark decimals; "
                "put the labels in quotes"
            )
        if scores[best]:
            return best
    parted = [line for line in sample if any(mark in line for mark in _SEPARATORS)]
    common = (mark for mark in _SEPARATORS if 2 * sum(mark in line for line in parted) >= len(parted))
    return next(common, " ")


def _sampled(line: str) -> str:
    """The start of a line, in whole cells, with separators inside quotes hidden."""
    start = line.strip(" ")[:_SAMPLE_CHARACTERS]
    if len(start) == _SAMPLE_CHARACTERS:
        start = start.rstrip('0123456789.+-eE"') or start
    return _QUOTED.sub(lambda text: "0" if is_number(text[0].strip('" ')) else "text", start)


def _is_numeric_row(line: str, separator: str) -> bool:
    """Whether there are several cells, all numbers but for a label at one end."""
    numbers = [is_number(cell.strip()) for cell in line.split(separator) if cell.strip()]
    label_last = separator != " " and all(numbers[:-1])
    return len(numbers) > 1 and (all(numbers[1:]) or label_last)


def _sheet_grid(source: Source, role: str, numeric: bool) -> Grid:
    import openpyxl

    content = source.content()
    with source.parsing("Excel"):
        source.archive(content, MAX_BYTES // 4)
        book = openpyxl.load_workbook(BytesIO(content), read_only=True, data_only=True)
        shown = [sheet for sheet in book.worksheets if source.member or sheet.sheet_state == "visible"]
        holds_data = _has_number if numeric else lambda row: "\t" in row.strip()
        name = source.choose([s.title for s in shown if any(map(holds_data, _rows(source, s)))], role)
        grid = Grid(Source(source.path, name), None)
        for line, row in enumerate(_rows(source, book[name]), 1):
            grid.add(line, row.rstrip())
    return grid


def _has_number(row: str) -> bool:
    return any(map(is_number, cells_of(row)))


def _rows(source: Source, sheet: Any) -> Iterator[str]:
    sheet.reset_dimensions()  # some programs declare a wrong size, which would cut the table short
    cells = 0
    for values in sheet.iter_rows(values_only=True):
        cells += max(len(values), 1)
        source.limit(cells, MAX_SHEET_CELLS, "cells in a sheet")
        yield "\t".join("" if value is None else " ".join(str(value).split()) for value in values)
