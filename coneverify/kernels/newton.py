"""Semismooth Newton's method on the optimality conditions, with the test that accepts a solution."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.linalg import lapack

from coneverify.arrays import Array, Indices, Matrix, dense
from coneverify.kernels.conditioning import DAMPING, KINK_WIDTH, TRIALS, noise
from coneverify.kernels.conic import Solution, System, factorise, lengths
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


class Step:
    """Newton's equations at z = s − m, factored. `damping` holds back the changes in u and in m."""

    def __init__(self, system: System, z: Array, damping: tuple[float, float]) -> None:
        self._system = system
        self._basis, self._places, values, rows = linearise(system, z)
        self._roots = np.sqrt(1 - values)
        diagonal = np.concatenate([np.maximum(system.curvature, damping[0]), -values - damping[1]])
        self._solve = _bordered_solver(rows, diagonal, system.is_dense)

    def __call__(self, stationarity: Array, natural: Array) -> Solution:
        """The step that removes these residuals."""
        top, width = -stationarity - natural @ self._system.matrix, stationarity.size
        bottom = -self._roots * self._basis.coordinates(natural)[self._places]
        unknowns = self._solve(np.concatenate([top, bottom]))
        change = np.zeros(natural.size)
        change[self._places] = -self._roots * unknowns[width:]
        return Solution(unknowns[:width], self._basis.combination(change) - natural)


def _bordered_solver(rows: Matrix, diagonal: Array, is_dense: bool) -> Callable[[Array], Array]:
    """A solver for [[0, rowsᵀ], [rows, 0]] + diag(diagonal). It is not finite if that is singular."""
    width, order = rows.shape[1], diagonal.size
    if not order:
        return np.copy
    if is_dense or (order <= _DENSE_ORDER and rows.nnz > 0.02 * order**2):
        matrix, rows = np.diag(diagonal), dense(rows)
        matrix[width:, :width], matrix[:width, width:] = rows, rows.T
        factors, pivots, _ = lapack.dgetrf(matrix.T, overwrite_a=True)
        return lambda right: np.asarray(lapack.dgetrs(factors, pivots, right)[0])
    matrix = sparse.block_array([[None, rows.T], [rows, None]]) + sparse.diags_array(diagonal)
    try:
        solve: Callable[[Array], Array] = factorise(matrix).solve
    except RuntimeError:
        return lambda right: np.full(order, np.nan)
    return solve


def _hidden_error(system: System, solution: Solution, residuals: tuple[Array, Array]) -> float:
    """The error in x that damping can hide from a step.

    It is the step under the lightest damping, or the change in x as u and m drift by about one in
    directions too flat even for that. Inverse iteration keeps those directions, and loses the others.
    """
    z, product, largest = system.kink_point(solution), system.product, np.zeros(())
    sides = [z, product.either_side(z, KINK_WIDTH)[1]] if product.is_kinked(z, KINK_WIDTH) else [z]
    for side in sides:
        step = Step(system, side, (DAMPING, DAMPING))
        if side is z:
            largest = lengths(step(*residuals).w[: system.dim])
        for start in noise(TRIALS, solution.w.size + z.size):
            drift = Solution(start[: solution.w.size], start[solution.w.size :])
            for _ in range(3):
                drift = step(DAMPING * (1 - system.curvature) * drift.w, DAMPING * drift.m)
                # A direction that is lost stays lost.
                if (size := lengths(drift.w[: system.dim])) <= _TOLERANCE:
                    break
            largest = np.maximum(largest, size)
    return float(largest)


def _curved_force(system: System, multipliers: Array) -> float:
    curved = np.abs(multipliers)
    curved[: system.product.linear] = 0.0
    return float((curved @ abs(system.matrix)).max(initial=0))


@np.errstate(invalid="ignore")
def polish(
    system: System, y: Array, start: Solution, damping: Damping = DAMPINGS[0], steps: int = 60
) -> Solution | None:
    """A solution near `start`, or None if none passes the test.

    The residuals must be negligible, and so must the next step in x, which estimates the error that
    small residuals hide when the rows are nearly dependent. Nor may x depend on what the steps
    leave undetermined.
    """
    point = Solution(start.w.astype(np.longdouble), start.m.astype(np.longdouble))
    best, best_error, least, stalled = None, _TOLERANCE, np.inf, 0
    for _ in range(steps):
        residuals = system.precise_residuals(y, point)
        residual = float(np.linalg.norm(np.concatenate(residuals)))
        if not residual < 1e6:
            break
        rounded = Solution(point.w.astype(float), point.m.astype(float))
        step = Step(system, system.kink_point(rounded), damping.at(residual))(*residuals)
        if not np.isfinite(step.w).all():
            break
        error = max(residual, float(np.linalg.norm(step.w[: system.dim])))
        if error < best_error and _curved_force(system, rounded.m) < _LARGEST_CURVED_FORCE:
            best, best_error = (rounded, residuals), error
        least, stalled = (error, 0) if error < 0.7 * least else (least, stalled + 1)
        if best_error <= _TARGET or stalled > (1 if best else 5):
            break
        point = Solution(point.w + step.w, point.m + step.m)
    is_sound = best and (not system.dim or _hidden_error(system, *best) <= _TOLERANCE)
    return best[0] if best and is_sound else None
