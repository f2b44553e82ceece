"""From the end of a rough climb to a local maximum: polish, test, and leave any saddle."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from coneverify.arrays import Array, unit
from coneverify.optimality.polish import polish
from coneverify.optimality.quadratic import Quadratic
from coneverify.optimality.second_order import examine
from coneverify.search.ascent import climb
from coneverify.search.starts import directions

LARGEST_BY_DIFFERENCES = 300
"""Above this size, a cone that has only a projection gets no Newton step and no second-order test."""

_ROUNDS, _STEPS = 24, 500
_TOLERANCE, _STATIONARY = 1e-13, 1e-10
_NUDGE, _NUDGES, _NUDGE_STEPS = 1e-2, 2, 100


class Ending(NamedTuple):
    """Where a search stopped. Values are in the units of `Quadratic.matrix`."""

    point: Array
    value: float
    converged: bool
    steps: int
    is_local_max: bool | None = None
    is_flat: bool = False
    better_point: Array | None = None
    history: Array | None = None


def settle(quadratic: Quadratic, point: Array) -> Ending:
    """Climb on from a feasible flat unit vector until it is stationary and nothing near is better."""
    steps = 0
    for _ in range(_ROUNDS):
        ending = judge(quadratic, *_sharpened(quadratic, point), steps)
        onward = ending.better_point if ending.converged else ending.point
        if onward is None and ending.is_local_max is None:
            onward = _nudged(quadratic, ending)
        if onward is None:
            return ending
        end = climb(quadratic, onward[None], _STEPS, _TOLERANCE)
        point, steps = end.points[0], steps + int(end.steps[0])
    return judge(quadratic, point, False, steps)


def judge(quadratic: Quadratic, point: Array, converged: bool, steps: int) -> Ending:
    """The ending at a point, with the second-order test where that applies."""
    ending = Ending(point, _value(quadratic, point), converged, steps)
    if not converged or not _has_cheap_derivative(quadratic):
        return ending
    test = examine(quadratic, point)
    if test.better_point is not None:
        return ending._replace(is_local_max=False, better_point=test.better_point)
    return ending._replace(
        is_local_max=test.is_maximum or test.is_plateau or None, is_flat=test.is_flat
    )


def _sharpened(quadratic: Quadratic, point: Array) -> tuple[Array, bool]:
    """A point that is no worse, and whether it is stationary."""
    value, multiplier = quadratic.value_and_multiplier(point)
    if _has_cheap_derivative(quadratic):
        polished = polish(quadratic, point)
        if _value(quadratic, polished.point) >= value - _resolution(quadratic):
            return polished.point, polished.converged
    moved = quadratic.cone.project_flat(point - multiplier / quadratic.norm) - point
    return point, bool(np.linalg.norm(moved) <= _STATIONARY + quadratic.noise / quadratic.norm)


def _nudged(quadratic: Quadratic, ending: Ending) -> Array | None:
    """Where the test is silent: a better point, if climbing from a little way off finds one."""
    pushes = _NUDGE * unit(np.random.default_rng(0).standard_normal((_NUDGES, quadratic.size)))
    starts = directions(quadratic.cone, ending.point + np.vstack([pushes, -pushes]))
    ends = climb(quadratic, starts, _NUDGE_STEPS, _STATIONARY)
    best = ends.values.argmax()
    return ends.points[best] if ends.values[best] > ending.value + _resolution(quadratic) else None


def _resolution(quadratic: Quadratic) -> float:
    """The gain in value that an error in the projection could fake."""
    return quadratic.noise + _TOLERANCE * quadratic.norm


def _value(quadratic: Quadratic, point: Array) -> float:
    return quadratic.value_and_multiplier(point)[0]


def _has_cheap_derivative(quadratic: Quadratic) -> bool:
    return quadratic.size <= LARGEST_BY_DIFFERENCES or quadratic.cone.form is not None
