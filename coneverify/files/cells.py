"""What the text of one cell can be."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence
from itertools import pairwise

_SPACES = " '\u00a0\u2009\u202f"
_EXPONENT = r"(?:[eE][-+−]?\d+)?"


def _grammar(mark: str, group: str) -> re.Pattern[str]:
    grouped = rf"[1-9]\d{{0,2}}(?:[{group}{_SPACES}]\d{{3}})+"
    digits = rf"(?:{grouped}|\d+)(?:[{mark}]\d*)?|[{mark}]\d+"
    return re.compile(rf"[-+−]?(?:{digits}){_EXPONENT}")


GRAMMARS = {".": _grammar(".．", ","), ",": _grammar(",", ".")}
"""Numbers by their decimal mark; the other mark may group thousands."""

_TO_PYTHON = {
    ".": str.maketrans("−．", "-.", "," + _SPACES),
    ",": str.maketrans("−,", "-.", "." + _SPACES),
}
_MISSING = re.compile(r"na|n/a|nan|null|none|[-+]?inf(inity)?|#n/a|#[a-z/0]+[!?]|#{3,}|[-–.?]", re.I)
_DECORATED = re.compile(r"(?!\d+\.\d\d?\.\d)[-+−(<>~$€£¥ ]*\d[\d.,]*+ ?[-%)*$€£]*")  # but no date
_ANNOTATED = re.compile(r"\D* -?\d+[.,]\d+|-?\d+[.,]\d+ ?[^\W\d]+|-?\d+ [a-z]{1,3}")
_OTHER_NOTATION = re.compile(  # fractions, Fortran's exponents, complex numbers and truth values
    r"[-+]?\d+/\d+|[-+]?[\d.]+d[-+]\d+|\(?[-+\d.][-+\d.e]*\d[ij]\)?|true|false", re.I
)
_WHOLE = re.compile(r"-?(?:0|[1-9][0-9]{0,17})")
_LABEL_HEADING = re.compile(
    r"(.*[ _.])?(id|index|names?|labels?)|unnamed: 0|rownames?|row|variable|sample|subject", re.I
)


def number(cell: str, mark: str) -> float:
    """The value of a cell with the decimal `mark`; NaN if it is not a number."""
    return float(cell.translate(_TO_PYTHON[mark])) if GRAMMARS[mark].fullmatch(cell) else math.nan


def is_number(cell: str) -> bool:
    return bool(GRAMMARS["."].fullmatch(cell) or GRAMMARS[","].fullmatch(cell))


def is_missing(cell: str) -> bool:
    """Whether the cell holds a program's sign for no value, such as NA or #DIV/0!."""
    return bool(_MISSING.fullmatch(cell))


def is_value(cell: str) -> bool:
    """Whether the cell was meant as a number, readable or not: 1.5, NA, $3, 12%."""
    return is_number(cell) or any(
        kind.fullmatch(cell) for kind in (_MISSING, _DECORATED, _OTHER_NOTATION)
    )


def is_name(cell: str) -> bool:
    """Whether the cell is plainly text, and not even a number with a word beside it."""
    return bool(cell) and not is_value(cell) and not _ANNOTATED.fullmatch(cell)


def whole_numbers(cells: Sequence[str]) -> list[int] | None:
    """The cells' values, if all are written as integers."""
    return [int(cell) for cell in cells] if all(map(_WHOLE.fullmatch, cells)) else None


def increasing(cells: Sequence[str]) -> bool:
    """Whether the cells are numbers that rise from zero or above, as numeric labels mostly do."""
    values = [number(cell.replace(",", "."), ".") for cell in cells]
    return values[0] >= 0 and all(low < high for low, high in pairwise(values))


def names_the_labels(heading: str) -> bool:
    """Whether a column with this heading holds labels, even if they are numbers."""
    return bool(_LABEL_HEADING.fullmatch(heading))


def label(cell: str) -> str | int:
    """The label that a cell stands for; the inverse of `guarded`."""
    if _WHOLE.fullmatch(cell):
        return int(cell)
    return cell[1:] if cell.startswith("'") and guarded(cell[1:]) == cell else cell


def guarded(text: str) -> str:
    """Put an apostrophe before text that a spreadsheet would run, or a reader take for a number."""
    risky = text.lstrip().startswith(tuple("=+-@'")) or not is_name(text.strip())
    return f"'{text}" if risky else text
