"""The tangent-cone eigenvalue test at a stationary point, from projections alone.

Where the projection is differentiable at y = v − tμ, the margin is the least eigenvalue on one face.
At a kink the critical directions form a cone: the face that spans it bounds the margin from below,
and any critical direction bounds it from above.
"""

from __future__ import annotations

import time
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from coneverify.arrays import Array
from coneverify.optimality.probe import Direction, Probe
from coneverify.optimality.quadratic import ROUNDOFF, Quadratic

_LONGEST_DRIFT = 1e-4
_SEARCH_STARTS, _SEARCH_STEPS = 6, 40
_SEARCH_LIMIT = 500  # in a larger space, a settled kink is not searched for its exact margin


@dataclass(frozen=True)
class SecondOrder:
    """What the test found, in the units of `Quadratic.matrix`."""

    margin: float
    """The least value found along a critical direction; infinite if there is none."""
    is_maximum: bool
    """The margin is positive beyond doubt."""
    is_flat: bool
    """A critical direction has a margin of zero to within rounding."""
    is_plateau: bool
    """It is flat, none is worse, and the cone is polyhedral."""
    is_kink: bool
    better_point: Array | None
    """For a saddle, a checked better feasible unit vector close by."""
    level_point: Array | None
    """If it is flat, a feasible unit vector a short way along the flat direction."""


def examine(quadratic: Quadratic, point: Array, deadline: float = np.inf) -> SecondOrder:
    """Run the second-order test at a stationary flat unit vector."""
    return SecondOrderTest(quadratic, point, deadline).examine()


class SecondOrderTest:
    """The test at one point. It keeps the directions that it has found, so that more can be added."""

    def __init__(self, quadratic: Quadratic, point: Array, deadline: float) -> None:
        self.quadratic, self._probe = quadratic, Probe(quadratic, point, deadline)

    def examine(self) -> SecondOrder:
        self._at_kink = self._probe.is_kink()
        if self._at_kink:
            self._lower, self._directions = self._explore_kink()
        else:
            self._lower = self._probe.softest(self._probe.here, off_point=False)
            self._directions = [self._lower]
        return self._conclusion()

    def reconsider(self, push: Array) -> SecondOrder:
        """The test again, after a search from a direction that an exact method has suggested."""
        self._directions += self._descend_from(push)
        return self._conclusion()

    def _conclusion(self) -> SecondOrder:
        lower, error = self._lower.margin, self._lower.error
        directions = sorted(self._directions, key=lambda direction: direction.margin)
        ascents = (self._probe.better_along(d) for d in directions if d.margin < -d.error)
        better = next((found for found in ascents if found is not None), None)
        flat = next((d for d in directions if abs(d.margin) <= self.quadratic.noise), None)
        least = directions[0].margin if directions else np.inf
        none_ascends = better is None and -np.inf < -error <= lower
        return SecondOrder(
            margin=0.0 if abs(least) <= self.quadratic.noise else least,
            is_maximum=lower > error and better is None and self._survives_rounding(lower),
            is_flat=flat is not None,
            is_plateau=flat is not None and self._probe.is_polyhedral and none_ascends,
            is_kink=self._at_kink,
            better_point=better,
            level_point=None if flat is None else self._probe.level_along(flat),
        )

    def _survives_rounding(self, margin: float) -> bool:
        """Whether the test still passes as far away as the true stationary point may be."""
        norm = self.quadratic.norm
        residual = np.linalg.norm(self._probe.base - self._probe.point) + 4 * ROUNDOFF
        # The entries of a matrix are centred exactly, but an operator's products carry its shift.
        cancellation = 0.0 if self.quadratic.is_explicit else self.quadratic.shift_noise / 16
        drift = float(residual * norm + cancellation) / min(margin, norm)
        # On a curved cone the margin itself changes over that distance, and the point may not exist.
        if drift > _LONGEST_DRIFT or (not self._probe.is_polyhedral and 100 * drift * norm > margin):
            return False
        if 10 * drift <= self._probe.reach:
            return True
        wider = Probe(self.quadratic, self._probe.point, self._probe.deadline, 10 * drift)
        if not wider.is_kink():
            return True
        lower = wider.on_span()
        return lower.margin > lower.error

    def _descend_from(self, push: Array) -> list[Direction]:
        """Critical directions of falling margin, by gradient steps and jumps to eigenvectors."""
        found: list[Direction] = []
        pushes = [push]
        for _ in range(_SEARCH_STEPS):
            pieces = [piece for piece in map(self._probe.piece, pushes) if piece is not None]
            if not pieces or time.monotonic() > self._probe.deadline:
                break
            best, jacobian = min(pieces, key=lambda piece: piece[0].margin)
            if found and best.margin >= found[-1].margin - self.quadratic.noise:
                break
            found.append(best)
            eigen = self._probe.softest(jacobian)
            ahead = self._probe.gradient_step(eigen)
            pushes = [self._probe.gradient_step(best), ahead, -ahead, best.push + eigen.push / 2]
        return [direction for direction in found if self._probe.is_critical(direction)]

    def _explore_kink(self) -> tuple[Direction, list[Direction]]:
        lower = self._probe.on_span()
        if not np.isfinite(lower.margin):
            return lower, []
        is_settled = lower.margin > lower.error
        if is_settled and self.quadratic.size > _SEARCH_LIMIT:
            return lower, [lower]
        subspace = self._probe.softest(self._probe.extreme_piece(widest=False)[0])

        def starts() -> Iterator[Array]:
            yield from (lower.push, -lower.push, subspace.push)
            is_small = self.quadratic.size <= _SEARCH_LIMIT
            yield from (self._probe.promising_pushes if is_small else self._probe.random_pushes)(
                _SEARCH_STARTS
            )

        directions: list[Direction] = []
        for push in starts():
            directions += self._descend_from(push)
            least = min((direction.margin for direction in directions), default=np.inf)
            is_attained = lower.error < np.inf and least <= lower.margin + min(lower.error, 1e-6)
            if is_attained or time.monotonic() > self._probe.deadline:
                break
        if not directions or not is_settled:
            # Multipliers below the probe's reach look like kinks; the face at y itself knows better.
            here = self._probe.softest(self._probe.here)
            if np.isfinite(here.margin) and self._probe.is_critical(here, tolerance=1e-3):
                directions.append(here)
        return lower, directions
