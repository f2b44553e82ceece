"""The derivative of the projection onto a conic form, from a solution's z = s − m.

With the eigenvalues d and the rows C of `linearise`, dx is the x part of the projection of (dy, 0) onto
the subspace {(dx, t) : C·(dx, du) = √d·t for some du}. Rows with d = 0 are the active constraints,
and the others carry the curvature.
"""

from __future__ import annotations

import numpy as np
from scipy import linalg

from coneverify.arrays import Array, check_dense_size, dense
from coneverify.kernels.conic import System
from coneverify.kernels.newton import linearise

_RANK_TOLERANCE = 1e-10


def derivative_defect(system: System, z: Array) -> Array:
    """A matrix W such that the derivative is I − WWᵀ."""
    _, _, values, rows = linearise(system, z)
    soft = np.flatnonzero(values)
    check_dense_size(values.size * (rows.shape[1] + soft.size))
    rows = dense(rows)
    bends = np.zeros((values.size, soft.size))
    bends[soft, np.arange(soft.size)] = np.sqrt(values[soft])
    constraints = np.hstack([rows[:, : system.dim], bends])
    absorbed = _range(rows[:, system.dim :])
    constraints -= absorbed @ (absorbed.T @ constraints)
    return _range(constraints.T)[: system.dim]


def _range(matrix: Array) -> Array:
    """Orthonormal columns that span those of a matrix whose entries are of order one or less."""
    if not matrix.size:
        return np.zeros((len(matrix), 0))
    basis, triangle, _ = linalg.qr(matrix, mode="economic", pivoting=True, check_finite=False)
    return np.asarray(basis[:, np.abs(triangle.diagonal()) > _RANK_TOLERANCE])
