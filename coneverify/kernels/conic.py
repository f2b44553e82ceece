"""The projection onto {x : Ax + Bu ∈ K for some u}, as a system of equations.

With w = (x, u), M = [A B] and the slack s = Mw, the solution has multipliers m such that

    x − y = Aᵀm,    Bᵀm = 0,    s = P_K(s − m).

The last equation, the natural residual, says that s ∈ K, m ∈ K* and s ⟂ m. The solvers take y of about
unit length, and their tolerances are absolute.
"""

from __future__ import annotations

import math
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import splu

from coneverify.arrays import Array, Matrix, Sparse
from coneverify.kernels.product import Product

_DENSE_ENTRIES = 40_000
_DENSE_SHARE = 0.1


class Solution(NamedTuple):
    """The variables w = (x, u) and the multipliers m, of one point or one point a row."""

    w: Array
    m: Array


def lengths(vectors: Array) -> Array:
    """Norms along the last axis, for vectors of moderate size."""
    return np.asarray(np.sqrt(np.add.reduce(vectors * vectors, axis=-1)))


def factorise(matrix: Sparse) -> Any:
    """Sparse LU factors of a symmetric quasi-definite matrix."""
    return splu(sparse.csc_array(matrix), permc_spec="MMD_AT_PLUS_A", diag_pivot_thresh=0.01)


class System:
    """The rows M, of which the first `dim` columns are A, and the product K."""

    def __init__(self, rows: Sparse, dim: int, product: Product) -> None:
        self.rows, self.dim, self.product = sparse.csr_array(rows), dim, product
        entries = math.prod(rows.shape)
        self.is_dense = entries <= _DENSE_ENTRIES or self.rows.nnz >= _DENSE_SHARE * entries
        self.matrix: Matrix = self.rows.toarray() if self.is_dense else self.rows
        """The rows again, dense if that is faster."""
        self.curvature = (np.arange(rows.shape[1]) < dim).astype(float)
        """The diagonal of the objective's Hessian."""

    def normal(self, solution: Solution) -> Array:
        """−Aᵀm, which at a solution is y − x."""
        return np.asarray(-(solution.m @ self.matrix)[..., : self.dim])

    def kink_point(self, solution: Solution) -> Array:
        """s − m, whose projections onto K and its polar are s and −m."""
        return np.asarray(solution.w @ self.matrix.T - solution.m)

    def residuals(self, y: Array, solution: Solution) -> tuple[Array, Array]:
        """The residual of stationarity and the natural residual."""
        return self._residuals(y, solution, self.matrix, self.matrix.T)

    def precise_residuals(self, y: Array, solution: Solution) -> tuple[Array, Array]:
        """`residuals` for one solution held in extended precision, where the platform has it."""
        return self._residuals(y, solution, *self._precise)

    @cached_property
    def _precise(self) -> tuple[Sparse, Sparse]:
        rows = self.rows.astype(np.longdouble)
        return rows, rows.T.tocsr()

    def _residuals(
        self, y: Array, solution: Solution, rows: Matrix, transposed: Matrix
    ) -> tuple[Array, Array]:
        w, m = solution
        stationarity = -(transposed @ m.T).T
        stationarity[..., : self.dim] += w[..., : self.dim] - y
        slack = (rows @ w.T).T
        natural = slack - self.product.project((slack - m).astype(float))
        signs = slice(self.product.zeros, self.product.linear)
        natural[..., signs] = np.minimum(slack[..., signs], m[..., signs])
        return stationarity.astype(float), natural.astype(float)
