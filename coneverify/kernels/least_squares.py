"""Least-norm least-squares solutions with one sparse matrix of any rank."""

from __future__ import annotations

from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import splu

from coneverify.arrays import Array, Sparse

_RANK_TOLERANCE = 1e-11
_DAMPING = 1e-14


class LeastSquares:
    """For rows of length about one: a pseudo-inverse, or damped normal equations if very sparse."""

    def __init__(self, matrix: Sparse) -> None:
        self.matrix = matrix
        height, width = matrix.shape
        self._inverse: Any = None
        self._factor: Any = None
        if height > 40 and matrix.nnz < height * width / 20:
            self._factor = splu(
                sparse.csc_array(matrix @ matrix.T + _DAMPING * sparse.eye_array(height))
            )
        else:
            self._inverse = np.linalg.pinv(matrix.toarray(), rtol=_RANK_TOLERANCE)

    def solve(self, target: Array) -> Array:
        """x with matrix·x ≈ target."""
        solution = self._step(target)
        for _ in range(2):
            solution += self._step(target - self.matrix @ solution)
        return solution

    def combine(self, target: Array) -> Array:
        """y with matrixᵀ·y ≈ target."""
        weights = self._transposed_step(target)
        for _ in range(2):
            weights += self._transposed_step(target - self.matrix.T @ weights)
        return weights

    @cached_property
    def has_independent_rows(self) -> bool:
        target = np.random.default_rng(0).standard_normal(self.matrix.shape[0])
        return bool(np.abs(self.matrix @ self.solve(target) - target).max(initial=0.0) < 1e-6)

    def _step(self, target: Array) -> Array:
        if self._factor is None:
            return np.asarray(self._inverse @ target)
        return np.asarray(self.matrix.T @ self._factor.solve(target))

    def _transposed_step(self, target: Array) -> Array:
        if self._factor is None:
            return np.asarray(target.T @ self._inverse).T
        return np.asarray(self._factor.solve(self.matrix @ target))
