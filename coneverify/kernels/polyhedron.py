"""A polyhedral cone and its dual, prepared once for many projections."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from coneverify.arrays import Array, Indices, Mask, binary_scale
from coneverify.errors import AccuracyError
from coneverify.kernels.batches import over_rows
from coneverify.kernels.span import balanced, distinct, independent, orthonormal

if TYPE_CHECKING:
    from coneverify.kernels.active_face import Rows

_SMALL = 400  # entries, up to which the precise pass costs next to nothing
_FEW_ROWS = 24  # up to which a guess saves nothing
_LARGEST_GRAM = 4000


class Polyhedron:
    """{x : Ax ≥ 0, Ex = 0} for dense A and E; with `generate`, its dual {Aᵀu + Eᵀw : u ≥ 0}."""

    def __init__(self, A: Array, E: Array, generate: bool) -> None:
        A, E = balanced(A), balanced(E)
        E = E[independent(E)[0]]
        self.matrix = np.vstack([E, distinct(A)])
        self.lines = len(E)
        self.rank = max(self.lines, independent(self.matrix)[0].size)
        self.generate = generate
        # Bounds and ties are rows of one or two entries, and should hold exactly.
        has_ties = not generate and (np.count_nonzero(self.matrix, axis=1) <= 2).any()
        self.exact = bool(self.matrix.size <= _SMALL or has_ties)

    @property
    def is_subspace(self) -> bool:
        """Whether there are no inequalities."""
        return self.lines == len(self.matrix)

    def project(self, batch: Array) -> tuple[Array, Mask, Indices]:
        """For each row of the batch: its projection, a basis of the rows tight there, and its size."""
        shape = (len(batch), len(self.matrix))
        if self.is_subspace and (self.generate or not self.exact or not self.lines):
            return self._project_linearly(batch), np.ones(shape, bool), np.full(len(batch), self.lines)
        from coneverify.kernels.active_set import FAILED, project_rows

        points, tight, ranks = (
            np.empty(batch.shape),
            np.zeros(shape, bool),
            np.empty(len(batch), np.intp),
        )
        if self._splitting:
            from coneverify.kernels.active_guess import guess_active

            over_rows(guess_active, self._splitting, batch, tight)
        over_rows(project_rows, (self._rows, self.generate), batch, points, tight, ranks)
        if FAILED in ranks:
            raise AccuracyError(
                "the projection cannot be found to 1e-12, because some of the cone's rows are so "
                "nearly dependent that their rounding matters; merge or remove such rows"
            )
        return points, tight, ranks

    def tight_span(self, y: Array) -> Array:
        """An orthonormal basis (rows) of the span of the rows that are tight at the projection of y."""
        return (
            self._basis if self.is_subspace else orthonormal(self.matrix[self.project(y[None])[1][0]])
        )

    def _project_linearly(self, batch: Array) -> Array:
        if self.lines == batch.shape[1]:
            return batch.copy() if self.generate else np.zeros(batch.shape)
        scale = binary_scale(batch)
        scaled = batch / scale
        along = (scaled @ self._basis.T) @ self._basis
        points: Array = (along if self.generate else scaled - along) * scale
        return points

    @cached_property
    def _basis(self) -> Array:
        return orthonormal(self.matrix)

    @cached_property
    def _rows(self) -> Rows:
        from coneverify.kernels.active_face import Rows

        m, n = self.matrix.shape
        gram = self.matrix @ self.matrix.T if m <= min(4 * n, _LARGEST_GRAM) else np.empty((0, 0))
        return Rows(self.matrix, gram, self.lines, self.rank, self.exact)

    @cached_property
    def _splitting(self) -> tuple[Any, ...]:
        if len(self._rows.gram) <= _FEW_ROWS:
            return ()
        from coneverify.kernels.active_guess import prepare

        steps = 8 if 4 * len(self.matrix) < 3 * self.matrix.shape[1] else 16  # crowded rows need more
        return (*prepare(self.matrix, self.lines, steps), -1.0 if self.generate else 1.0)
