"""From the end of a rough climb to a local maximum: polish, test, and leave any saddle."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from coneverify.arrays import Array, unit
from coneverify.optimality.face import Face
from coneverify.optimality.polish import polish
from coneverify.optimality.quadratic import Quadratic
from coneverify.optimality.second_order import examine
from coneverify.search.ascent import climb
from coneverify.search.starts import directions

LARGEST_TESTED = 200_000
"""Above this size saddles are sought by nudging the point, without the second-order test."""
LARGEST_LEAPING = 5000
"""Above this size a climb makes no leaps, each of which can cost thousands of products."""
LARGEST_BY_DIFFERENCES = 300
"""Above this size a cone that has only a projection gets neither that test nor Newton's method."""
LARGEST_PSD = 1830
"""Nor does a cone with a PSD block of more rows (60×60), whose derivative is a dense matrix."""

_ROUNDS, _MOST_STEPS, _STEPS_A_LEAP = 12, 5000, 10
_FRACTIONS = 4.0 ** -np.arange(6)
_TOLERANCE, _STATIONARY = 1e-13, 1e-10
_NUDGE, _NUDGE_STEPS = 1e-2, 100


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


def step_budget(quadratic: Quadratic) -> int:
    """How many steps a climb gets before Newton's method, which costs more as the size grows."""
    return min(30 + 2 * quadratic.size, 1000)


def resolution(quadratic: Quadratic) -> float:
    """The gain in value that rounding, or an error in the projection, could fake."""
    return quadratic.noise + _TOLERANCE * quadratic.norm


def settle(quadratic: Quadratic, rough: Ending) -> Ending:
    """Climb on from a rough ending until the point is stationary and nothing near it is better."""
    ending = judge(quadratic, *_sharpened(quadratic, rough.point), rough.steps)
    for _ in range(_ROUNDS):
        onward = ending.better_point if ending.converged else ending.point
        if onward is None and ending.is_local_max is None:
            onward = _nudged(quadratic, ending)
            ending = ending if onward is None else ending._replace(is_local_max=False)
        if onward is None or ending.steps >= _MOST_STEPS:
            break
        point, steps = _pursued(quadratic, onward, ending.steps)
        ending = judge(quadratic, *_sharpened(quadratic, point), steps)
    return ending


def judge(quadratic: Quadratic, point: Array, converged: bool, steps: int) -> Ending:
    """The ending at a point, with the second-order test where that applies."""
    ending = Ending(point, _value(quadratic, point), converged, steps)
    if not converged or not _can_test(quadratic):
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
        if polished.converged and _value(quadratic, polished.point) >= value - resolution(quadratic):
            return polished.point, True
    moved = quadratic.cone.project_flat(point - multiplier / quadratic.norm) - point
    is_still = np.linalg.norm(moved) <= 10 * resolution(quadratic) / quadratic.norm
    return point, bool(is_still)


def _pursued(quadratic: Quadratic, point: Array, steps: int) -> tuple[Array, int]:
    """Climb and leap by turns while the leaps gain; the end, and the count of steps by then."""
    budget = step_budget(quadratic) if _can_leap(quadratic) else _MOST_STEPS - steps
    while True:
        end = climb(quadratic, point[None], budget, _TOLERANCE)
        point, steps = _leap(quadratic, end.points[0]), steps + int(end.steps[0]) + _STEPS_A_LEAP
        if _value(quadratic, point) <= end.values[0] + quadratic.noise or steps >= _MOST_STEPS:
            return point, steps


def _leap(quadratic: Quadratic, point: Array) -> Array:
    """The best point along a Newton direction made to ascend, for valleys where gradients crawl."""
    if not _can_leap(quadratic):
        return point
    value, multiplier = quadratic.value_and_multiplier(point)
    jacobian = quadratic.cone.derivative_flat(point - multiplier / quadratic.norm)
    margin, error, _ = Face(quadratic, point, value, jacobian).softest(deadline=np.inf)
    if not np.isfinite(margin + error):
        return point
    # Raising λ past the face's negative curvature makes the operator positive definite.
    raised = value + 2 * max(0.0, error - margin)
    newton = Face(quadratic, point, raised, jacobian).solve(-multiplier, damping=0.0)
    reach = min(4.0, 1 / max(float(np.linalg.norm(newton)), _TOLERANCE))
    trials = directions(quadratic.cone, point + reach * _FRACTIONS[:, None] * newton)
    return _best_end(quadratic, np.vstack([point, trials]), _STEPS_A_LEAP, _TOLERANCE)


def _nudged(quadratic: Quadratic, ending: Ending) -> Array | None:
    """Where the test is silent: a better point, if a leap or a climb from nearby finds one."""
    enough, best = ending.value + resolution(quadratic), _leap(quadratic, ending.point)
    if _value(quadratic, best) <= enough:
        push = _NUDGE * unit(np.random.default_rng(0).standard_normal(quadratic.size))
        starts = directions(quadratic.cone, ending.point + np.array([push, -push]))
        best = _best_end(quadratic, starts, _NUDGE_STEPS, _STATIONARY)
    return best if _value(quadratic, best) > enough else None


def _best_end(quadratic: Quadratic, starts: Array, steps: int, tolerance: float) -> Array:
    ends = climb(quadratic, starts, steps, tolerance)
    return np.asarray(ends.points[ends.values.argmax()])


def _value(quadratic: Quadratic, point: Array) -> float:
    return quadratic.value_and_multiplier(point)[0]


def _has_cheap_derivative(quadratic: Quadratic) -> bool:
    if quadratic.size <= LARGEST_BY_DIFFERENCES:
        return True
    form = quadratic.cone.form
    return form is not None and all(b.kind != "psd" or b.size <= LARGEST_PSD for b in form.blocks)


def _can_leap(quadratic: Quadratic) -> bool:
    return quadratic.size <= LARGEST_LEAPING and _has_cheap_derivative(quadratic)


def _can_test(quadratic: Quadratic) -> bool:
    return quadratic.size <= LARGEST_TESTED and _has_cheap_derivative(quadratic)
