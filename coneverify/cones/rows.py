"""What `Polyhedral` and `Generated` share: each is the other's dual, on the same rows."""

from __future__ import annotations

from typing import TYPE_CHECKING, ClassVar

import numpy as np

from coneverify.arrays import Array, Matrix, real_matrix
from coneverify.cones.base import Cone
from coneverify.errors import InputError

if TYPE_CHECKING:
    pass


class RowCone(Cone):
    """{x : Ax ≥ 0, Ex = 0}, or its dual {Aᵀu + Eᵀw : u ≥ 0}, for one-sided rows A and two-sided rows E."""

    _generates: ClassVar[bool]

    def __init__(self, one_sided: Matrix, two_sided: Matrix | None, names: tuple[str, str]) -> None:
        given = [_checked_rows(*pair) for pair in zip((one_sided, two_sided), names, strict=True)]
        widths = [rows.shape[1] for rows in given if rows is not None]
        if not widths or 0 in widths:
            raise InputError(f"{names[0]} needs at least one column; write no rows as np.empty((0, n))")
        if widths[0] != widths[-1]:
            raise InputError(f"{names[0]} has {widths[0]} columns, but {names[1]} has {widths[1]}")
        self.shape = (widths[0],)
        self._one_sided, self._two_sided = (np.empty((0, widths[0])) if r is None else r for r in given)

    def project_with_trace_flat(self, batch: Array) -> tuple[Array, Array]:
        return self._projector.project_with_trace(batch)


def _checked_rows(rows: Matrix | None, name: str) -> Matrix | None:
    """A copy of the rows; None for None or an empty list, whose width is unknown."""
    if rows is None or (isinstance(rows, list | tuple) and not rows):
        return None
    return real_matrix(rows, name).copy()


def counted(rows: Matrix, one: str, many: str) -> str:
    """The number of rows, with its noun."""
    return f"{rows.shape[0]} {one if rows.shape[0] == 1 else many}"
