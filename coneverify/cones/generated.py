"""Cones given by generators."""

from __future__ import annotations

import math
from functools import cached_property

import numpy as np
from scipy import sparse

from coneverify.arrays import Array, Matrix, dense
from coneverify.cones.base import MOST_RAY_ENTRIES, Cone
from coneverify.cones.form import Block, ConicForm
from coneverify.cones.polyhedral import Polyhedral
from coneverify.cones.rows import RowCone, counted


class Generated(RowCone):
    """{Gᵀu + Lᵀw : u ≥ 0}: nonnegative combinations of the rows G = `rays`, plus any of L = `lines`.

    >>> Generated([[1, 0], [1, 1]]).project([0, 2])
    array([1., 1.])
    """

    _generates = True

    def __init__(self, rays: Matrix, lines: Matrix | None = None) -> None:
        super().__init__(rays, lines, ("rays", "lines"))

    def __repr__(self) -> str:
        parts = counted(self._one_sided, "ray", "rays")
        if self._two_sided.shape[0]:
            parts += " and " + counted(self._two_sided, "line", "lines")
        return f"Generated: vectors of length {self.ambient_dim} in the conic hull of {parts}"

    @cached_property
    def form(self) -> ConicForm:
        n, count = self.ambient_dim, self._one_sided.shape[0]
        vectors = sparse.vstack([sparse.csr_array(self._one_sided), sparse.csr_array(self._two_sided)])
        A = sparse.vstack([sparse.eye_array(n), sparse.csr_array((count, n))])
        B = sparse.vstack([-vectors.T, sparse.eye_array(count, vectors.shape[0])])
        return ConicForm.of(A, [Block("zero", n), Block("nonneg", count)], B)

    def dual(self) -> Cone:
        return Polyhedral(self._one_sided, self._two_sided)

    def rays(self) -> Array | None:
        parts = (self._one_sided, self._two_sided)
        if any(sparse.issparse(rows) and math.prod(rows.shape) > MOST_RAY_ENTRIES for rows in parts):
            return None
        lines = dense(self._two_sided)
        vectors = np.vstack([dense(self._one_sided), lines, -lines])
        return vectors[vectors.any(axis=1)] if vectors.any() else None
