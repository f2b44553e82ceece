"""What `Polyhedral` and `Generated` share: each is the other's dual, on the same rows."""

from __future__ import annotations

from functools import cached_property
from typing import Any, ClassVar

import numpy as np
from scipy import sparse

from coneverify.arrays import Array, Matrix, dense, real_matrix
from coneverify.cones.base import Cone
from coneverify.cones.form import Block, ConicForm
from coneverify.cones.jacobian import Jacobian
from coneverify.errors import InputError
from coneverify.kernels.polyhedron import Polyhedron

# In operations to factor sparse rows densely:
_PATTERN_WORK = 1e5  # above this, see whether they spell an order or another cone of the catalogue
_DENSE_WORK = 4e9  # above this, they are never made dense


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

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in super().__getstate__().items() if name != "_solver"}

    def project_with_trace_flat(self, batch: Array) -> tuple[Array, Array]:
        if isinstance(self._solver, Cone):
            return self._solver.project_with_trace_flat(batch)
        points, _, ranks = self._solver.project(batch)
        return points, (ranks if self._generates else self.ambient_dim - ranks).astype(float)

    def polar_support_flat(self, batch: Array) -> Array | None:
        solver = self._solver
        if isinstance(solver, Cone):
            known = solver.polar_support_flat(batch)
        else:
            holds_a_line = solver.lines > 0 if self._generates else solver.rank < self.ambient_dim
            known = np.zeros(len(batch)) if holds_a_line else None
        return super().polar_support_flat(batch) if known is None else known

    def known_volumes(self) -> Array | None:
        solver = self._solver
        if isinstance(solver, Cone):
            return solver.known_volumes()
        dimension = solver.rank if self._generates else self.ambient_dim - solver.rank
        return np.eye(1, self.ambient_dim + 1, dimension)[0] if solver.is_subspace else None

    def _project(self, batch: Array) -> Array:
        solver = self._solver
        return solver.project_flat(batch) if isinstance(solver, Cone) else solver.project(batch)[0]

    def _derivative(self, y: Array) -> Jacobian:
        if isinstance(self._solver, Cone):
            return self._solver.derivative_flat(y)
        along = Jacobian(self._solver.tight_span(y).T.copy())
        return along if self._generates else along.complement()

    @cached_property
    def _inequality_form(self) -> ConicForm:
        A, E = sparse.csr_array(self._one_sided), sparse.csr_array(self._two_sided)
        return ConicForm.of(
            sparse.vstack([A, E]), [Block("nonneg", A.shape[0]), Block("zero", E.shape[0])]
        )

    @cached_property
    def _solver(self) -> Polyhedron | Cone:
        """The dense kernel or, for many sparse rows, an equal cone that keeps them sparse."""
        parts = (self._one_sided, self._two_sided)
        m, n = sum(rows.shape[0] for rows in parts), self.ambient_dim
        work = m * n * min(m, n)
        if work > _PATTERN_WORK and 10 * sum((rows != 0).sum() for rows in parts) < m * n:
            from coneverify.cones.described import General
            from coneverify.cones.patterns import linear_cone

            twin = linear_cone(self._inequality_form)
            if isinstance(twin, RowCone) and work > _DENSE_WORK:
                twin = General(self._inequality_form)
            if not isinstance(twin, RowCone):
                return twin.dual() if self._generates else twin
        return Polyhedron(dense(self._one_sided), dense(self._two_sided), self._generates)


def _checked_rows(rows: Matrix | None, name: str) -> Matrix | None:
    """A copy of the rows; None for None or an empty list, whose width is unknown."""
    if rows is None or (isinstance(rows, list | tuple) and not rows):
        return None
    return real_matrix(rows, name).copy()


def counted(rows: Matrix, one: str, many: str) -> str:
    """The number of rows, with its noun."""
    return f"{rows.shape[0]} {one if rows.shape[0] == 1 else many}"
