"""Semismooth Newton's method on the optimality conditions, with the test that accepts a solution."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.linalg import lapack

from coneverify.arrays import Array, Indices, Matrix, dense
from coneverify.kernels.conic import Solution, System, factorise
from coneverify.kernels.product import Eigenbasis

_TOLERANCE = 2e-13
_TARGET = 4e-15
_DENSE_ORDER = 8000
# Rounding a curved factor by ε moves the projection by ε times its terms in Mᵀm.
_LARGEST_CURVED_FORCE = 4e3


class Damping(NamedTuple):
    """Levenberg–Marquardt damping: a multiple of the residual, with floors for u and for m."""

    multiple: float
    auxiliary: float
    multiplier: float

    def at(self, residual: float) -> tuple[float, float]:
        size = min(self.multiple * residual, 1e-3)
        return max(size, self.auxiliary), max(size, self.multiplier)


DAMPINGS = (
    Damping(1e-2, 1e-14, 1e-14),
    Damping(1.0, 1e-14, 1e-5),
    Damping(1.0, 1e-5, 1e-14),
    Damping(100.0, 1e-9, 1e-9),
)
"""Light damping suits nearly dependent rows; where u or m is not unique it lets rounding steer them."""


def linearise(system: System, z: Array) -> tuple[Eigenbasis, Indices, Array, Matrix]:
    """At z: the eigenbasis U of P_K′, its eigenvalues d below 1 and their places, and √(1 − d)·UᵀM."""
    basis, values = system.product.eigenbasis(z), system.product.eigenvalues(z)
    places = np.flatnonzero(values < 1)
    rows = basis.coordinates(system.matrix)[places] * np.sqrt(1 - values[places])[:, None]
    return basis, places, values[places], rows


def newton_step(
    system: System, z: Array, residuals: tuple[Array, Array], damping: tuple[float, float]
) -> Solution:
    """The step for residuals taken at z = s − m. `damping` holds back the changes in u and in m."""
    stationarity, natural = residuals
    basis, places, values, rows = linearise(system, z)
    roots, width = np.sqrt(1 - values), stationarity.size
    diagonal = np.concatenate([np.maximum(system.curvature, damping[0]), -values - damping[1]])
    right = np.concatenate(
        [-stationarity - natural @ system.matrix, -roots * basis.coordinates(natural)[places]]
    )
    if system.is_dense or (right.size <= _DENSE_ORDER and rows.nnz > 0.02 * right.size**2):
        matrix, rows = np.diag(diagonal), dense(rows)
        matrix[width:, :width], matrix[:width, width:] = rows, rows.T
        unknowns = lapack.dgesv(matrix.T, right, overwrite_a=True)[2] if right.size else right
    else:
        matrix = sparse.block_array([[None, rows.T], [rows, None]]) + sparse.diags_array(diagonal)
        try:
            unknowns = factorise(matrix).solve(right)
        except RuntimeError:  # singular to working precision
            unknowns = np.full(right.size, np.nan)
    change = np.zeros(natural.size)
    change[places] = -roots * unknowns[width:]
    return Solution(unknowns[:width], basis.combination(change) - natural)


def _curved_force(system: System, multipliers: Array) -> float:
    curved = np.abs(multipliers)
    curved[: system.product.linear] = 0.0
    return float((curved @ abs(system.matrix)).max(initial=0))


def polish(
    system: System, y: Array, start: Solution, damping: Damping = DAMPINGS[0], steps: int = 60
) -> Solution | None:
    """A solution near `start`, or None if none passes the test.

    The residuals must be negligible, and so must the next step in x, which estimates the error that
    small residuals hide when the rows are nearly dependent.
    """
    point = Solution(start.w.astype(np.longdouble), start.m.astype(np.longdouble))
    best, best_error, least, stalled = None, _TOLERANCE, np.inf, 0
    for _ in range(steps):
        residuals = system.precise_residuals(y, point)
        residual = float(np.linalg.norm(np.concatenate(residuals)))
        if not residual < 1e6:
            break
        rounded = Solution(point.w.astype(float), point.m.astype(float))
        step = newton_step(system, system.kink_point(rounded), residuals, damping.at(residual))
        if not np.isfinite(step.w).all():
            break
        error = max(residual, float(np.linalg.norm(step.w[: system.dim])))
        if error < best_error and _curved_force(system, rounded.m) < _LARGEST_CURVED_FORCE:
            best, best_error = rounded, error
        least, stalled = (error, 0) if error < 0.7 * least else (least, stalled + 1)
        if best_error <= _TARGET or stalled > (1 if best else 5):
            break
        point = Solution(point.w + step.w, point.m + step.m)
    return best
