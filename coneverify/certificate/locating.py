"""Finding the stationary point that a candidate stands for, or why there is none."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from coneverify.arrays import Array, norms, unit
from coneverify.checker.document import Verdict
from coneverify.optimality.neighbours import STEPS, Neighbourhood
from coneverify.optimality.polish import polish
from coneverify.optimality.quadratic import Quadratic
from coneverify.optimality.second_order import examine
from coneverify.search.ascent import ascend

_ASCENT_STEPS = (4, 40, 200)
_EXACT = 1e-11
_BLURRED = 1e-5


@dataclass(frozen=True)
class Finding:
    """A verdict in floating point, about a flat unit vector."""

    point: Array
    verdict: Verdict = Verdict.UNDECIDED
    reason: str = ""
    residual: float | None = None
    """Given when the point is stationary, and the second-order test is still to come."""
    is_feasible: bool = True
    margin: float | None = None
    better_point: Array | None = None

    def is_stationary_to_rounding(self, quadratic: Quadratic) -> bool:
        """With no margin to hold the point, a larger residual may mean that nothing is stationary."""
        return self.residual is not None and self.residual * quadratic.norm <= quadratic.noise


def locate(
    quadratic: Quadratic, candidate: Array, nearest: Array, tol: float, deadline: float
) -> Finding:
    """Polish the candidate from `nearest`, its projection.

    It is refuted only if ascent, too, finds nothing stationary within `tol`.
    """
    if (outside := float(norms(candidate - nearest))) > tol or not nearest.any():
        reason = f"v is {outside:.2g} outside the cone, which is more than tol = {tol:g}"
        if norms(candidate + quadratic.cone.project_flat(-candidate)) <= tol:
            reason += "; −v is inside, so its sign is probably flipped"
        return Finding(candidate, Verdict.NOT_LOCAL_MAX, reason, is_feasible=False)

    start = climbed = candidate if np.array_equal(nearest, candidate) else unit(nearest)
    targets, least = [], np.inf
    for steps in (0, *_ASCENT_STEPS):
        climbed = _climb(quadratic, start, climbed, steps) if steps else climbed
        if has_left := norms(climbed - candidate) > 4 * tol:
            break
        polished = polish(quadratic, climbed, deadline)
        if polished.converged and norms(polished.point - candidate) <= tol:
            return Finding(polished.point, residual=polished.residual)
        if polished.converged:
            targets.append(polished.point)
        elif polished.is_late:
            return Finding(start, reason="the time limit passed while v was being polished")
        else:
            least = min(least, polished.residual)
    undecided = Finding(start, reason="v is close to stationary, but polishing did not settle")
    # Newton's method on differences cannot resolve a kink within their step.
    if not (has_left or targets) or (quadratic.cone.form is None and least < _BLURRED):
        return undecided
    better = _better_nearby(quadratic, start, [climbed, *targets])
    if better is None:
        return undecided
    reason = "v is not stationary: μ = λv − Xv is not in the dual cone"
    if targets:
        away = min(float(norms(target - candidate)) for target in targets)
        reason += f", and the stationary point found is {away:.2g} away, more than tol = {tol:g}"
    return replace(undecided, verdict=Verdict.NOT_LOCAL_MAX, reason=reason, better_point=better)


def _climb(quadratic: Quadratic, start: Array, point: Array, steps: int) -> Array:
    """Ascend from `point`, then follow the line from `start` for as long as the value keeps rising."""
    point = ascend(quadratic, point[None], steps, tolerance=0.0)[0]
    while 0 < norms(point - start) < 0.25:
        ahead = unit(quadratic.cone.project_flat(point + (point - start) / 2))
        if Neighbourhood(quadratic, point).best_of(ahead[None]) is None:
            break
        point = ahead
    return point


def has_rival(quadratic: Quadratic, candidate: Array, saddle: Finding, deadline: float) -> bool:
    """Whether a maximum lies so near the saddle that the candidate may as well stand for it."""
    roughness = float(norms(candidate - saddle.point))
    if roughness < _EXACT or saddle.better_point is None:
        return False
    # Newton's method ends at whichever of the pair is on its side, so start from the other sides.
    uphill = roughness * unit(saddle.better_point - saddle.point)
    starts = saddle.point + np.array([saddle.point - candidate, uphill, -uphill]) / 2
    rivals = (polish(quadratic, start, deadline) for start in unit(quadratic.cone.project_flat(starts)))
    return any(
        rival.converged
        and _EXACT < norms(rival.point - saddle.point) <= roughness
        and examine(quadratic, rival.point, deadline).is_maximum
        for rival in rivals
    )


def _better_nearby(quadratic: Quadratic, start: Array, targets: list[Array]) -> Array | None:
    """A better point a short way up the gradient, or on the line to one of the targets."""
    around = Neighbourhood(quadratic, start)
    directions = [-around.multiplier, *(sign * (t - start) for t in targets for sign in (1, -1))]
    # From behind the boundary, a line projects onto it and does not cut through a curved cone.
    behind = start - around.multiplier / quadratic.norm
    lines = [(origin, unit(d)) for origin in (start, behind) for d in directions if d.any()]
    others = np.vstack([around.along(*line) for line in lines])
    return around.best_of(others[norms(others - start) < 2 * STEPS[0]])
