"""What `Polyhedral` and `Generated` share: each is the other's dual, on the same rows."""

from __future__ import annotations

from functools import cached_property
from typing import ClassVar

import numpy as np
from scipy import sparse

from coneverify.arrays import Array, Matrix, dense, real_matrix
from coneverify.cones.base import Cone
from coneverify.cones.jacobian import Jacobian
from coneverify.errors import InputError
from coneverify.kernels.polyhedron import Polyhedron

_DENSE_WORK = 4e9  # sparse rows stay sparse once factoring them densely would take more operations


class RowCone(Cone):
    """{x : Ax ≥ 0, Ex = 0}, or its dual {Aᵀu + Eᵀw : u ≥ 0}: one-sided rows A, two-sided rows E."""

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
        if self._kernel is None:
            return self._projector.project_with_trace(batch)
        points, _, ranks = self._kernel.project(batch)
        return points, (ranks if self._generates else self.ambient_dim - ranks).astype(float)

    def known_volumes(self) -> Array | None:
        if self._kernel is None or not self._kernel.is_subspace:
            return None
        dimension = self._kernel.rank if self._generates else self.ambient_dim - self._kernel.rank
        return np.eye(1, self.ambient_dim + 1, dimension)[0]

    def _project(self, batch: Array) -> Array:
        return super()._project(batch) if self._kernel is None else self._kernel.project(batch)[0]

    def _derivative(self, y: Array) -> Jacobian:
        if self._kernel is None:
            return super()._derivative(y)
        along = Jacobian(self._kernel.tight_span(y).T.copy())
        return along if self._generates else along.complement()

    @cached_property
    def _kernel(self) -> Polyhedron | None:
        """The dense solver, unless the rows are large and sparse."""
        parts = (self._one_sided, self._two_sided)
        m, n = sum(rows.shape[0] for rows in parts), self.ambient_dim
        stored = sum(rows.nnz if sparse.issparse(rows) else rows.size for rows in parts)
        if m * n * min(m, n) > _DENSE_WORK and 10 * stored < m * n:
            return None
        return Polyhedron(dense(self._one_sided), dense(self._two_sided), self._generates)


def _checked_rows(rows: Matrix | None, name: str) -> Matrix | None:
    """A copy of the rows; None for None or an empty list, whose width is unknown."""
    if rows is None or (isinstance(rows, list | tuple) and not rows):
        return None
    return real_matrix(rows, name).copy()


def counted(rows: Matrix, one: str, many: str) -> str:
    """The number of rows, with its noun."""
    return f"{rows.shape[0]} {one if rows.shape[0] == 1 else many}"
