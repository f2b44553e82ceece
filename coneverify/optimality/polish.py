"""From a rough candidate to the stationary point beside it, be that a maximum or a saddle."""

from __future__ import annotations

import time
from dataclasses import dataclass

import numpy as np

from coneverify.arrays import Array, unit
from coneverify.optimality.face import Face
from coneverify.optimality.neighbours import PROJECTION_ERROR
from coneverify.optimality.quadratic import ROUNDOFF, Quadratic

_MAX_STEPS = 40
_PATIENCE = 6
_BLURRED = 1e-6  # X is so nearly a multiple of I that a step would follow its rounding
_STALLED = 1e-10  # where rows are this nearly parallel, the residual stops at their angle


@dataclass(frozen=True)
class Polished:
    point: Array
    """A feasible flat unit vector."""
    residual: float
    """‖v − P(v − tμ)‖ with t = 1/‖X‖, which is zero exactly at stationary points."""
    converged: bool
    is_late: bool


def polish(quadratic: Quadratic, point: Array, deadline: float = np.inf) -> Polished:
    """Semismooth Newton on v = P(v − tμ), from a feasible flat unit vector.

    Newton's method is drawn to saddles as much as to maxima, so it does not slide off one.
    """
    cone, step = quadratic.cone, 1 / quadratic.norm
    tolerance = max(PROJECTION_ERROR, step * quadratic.noise)
    best, least, stalled = point, np.inf, 0
    for count in range(_MAX_STEPS):
        value, multiplier = quadratic.value_and_multiplier(point)
        pushed = point - step * multiplier
        projected = cone.project_flat(pushed)
        move = projected - point
        residual = float(np.linalg.norm(move))
        if not projected.any():
            break
        if count == 0 and _BLURRED < step * quadratic.shift_noise >= residual:
            return Polished(point, residual, converged=True, is_late=False)
        stalled = 0 if residual < least / 2 else stalled + 1
        if residual < least:
            # A start that is stationary to the last bit keeps its exact zeros and ties.
            exact = count == 0 and residual <= 4 * ROUNDOFF
            best, least = point if exact else unit(projected), residual
        settled = least <= 4 * ROUNDOFF or (least <= tolerance and stalled > 0)
        if settled or stalled > _PATIENCE or time.monotonic() > deadline:
            break
        face = Face(quadratic, projected, value, cone.derivative_flat(pushed))
        right_side = move / step + quadratic.apply(move) - value * move
        point = unit(projected + face.solve(right_side, residual / step, deadline))
    return Polished(best, least, least <= max(tolerance, _STALLED), time.monotonic() > deadline)
