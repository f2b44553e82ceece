"""The best point and the best bound so far, in the units of `Quadratic.matrix`."""

from __future__ import annotations

import time
from typing import Any

import numpy as np

from coneverify.arrays import Array, unit
from coneverify.checker.bound import BoundProof
from coneverify.checker.claims import GLOBAL_GAP
from coneverify.optimality.polish import polish
from coneverify.optimality.quadratic import Quadratic
from coneverify.search.ascent import climb
from coneverify.search.starts import directions

_SECONDS_AFTER_REFUTING = 1.0
_STARTS = 24


class Bracket:
    """Both ends only improve. Once the candidate is beaten, little more time is spent.

    With a `goal`, it is enough to learn on which side of that the maximum lies.
    """

    def __init__(
        self, quadratic: Quadratic, point: Array, proof: BoundProof, deadline: float, goal: float | None
    ) -> None:
        self.quadratic, self.proof, self.deadline, self._goal = quadratic, proof, deadline, goal
        self.point, self.value = point, quadratic.value_and_multiplier(point)[0]
        self.is_beaten, self._candidate_value = False, self.value
        high, low = (quadratic.value_and_multiplier(v)[0] for v in (proof.high, proof.low))
        self._tolerance = float(GLOBAL_GAP) * max(high - low, 0.0)
        self.noise = 4 * quadratic.noise + 1e-12 * quadratic.norm  # a projection's error counts too
        self._rng = np.random.default_rng(0)

    @property
    def tolerance(self) -> float:
        """The width at which the bracket is closed."""
        return self._tolerance if self._goal is None else max(self._goal - self.value, self.noise)

    @property
    def is_closed(self) -> bool:
        if self._goal is not None and self.value > self._goal + self._tolerance:
            return True
        return self.proof.upper - self.value <= 0.9 * self.tolerance

    @property
    def is_over(self) -> bool:
        return self.is_closed or time.monotonic() > self.deadline

    def share(self, fraction: float) -> float:
        """A deadline that leaves the rest of the time to later stages."""
        return time.monotonic() + fraction * (self.deadline - time.monotonic())

    def draft(self, upper: float, **terms: Any) -> BoundProof:
        return BoundProof(float(upper), self.proof.high, self.proof.low, **terms)

    def offer(self, proof: BoundProof | None) -> None:
        if proof is not None and proof.upper < self.proof.upper:
            self.proof = proof

    def explore(self, hints: Array | None = None) -> None:
        """Climb from the hints, or else from fresh starts."""
        quadratic = self.quadratic
        if hints is None:
            noise = self._rng.standard_normal((_STARTS, quadratic.size))
            hints = np.vstack(
                [self.point, self.proof.high, -self.proof.high, noise, self.point + unit(noise[:4]) / 4]
            )
        points = np.vstack([self.point, directions(quadratic.cone, unit(hints[hints.any(axis=1)]))])
        for _ in range(8):
            if time.monotonic() > self.deadline:
                break
            points, values, steps = climb(quadratic, points, 20, 1e-6, self.deadline)
            points = points[np.argsort(-values)[: max(4, len(points) * 2 // 3)]]
            if steps.max() < 20:
                break
        self.consider(max(points, key=lambda v: quadratic.value_and_multiplier(v)[0]))

    def consider(self, point: Array) -> None:
        """Polish a feasible point, and keep it if it is the best."""
        quadratic, noise = self.quadratic, self.noise
        polished = polish(quadratic, point, self.deadline).point
        for candidate, handicap in ((point, noise), (polished, -noise)):
            value = quadratic.value_and_multiplier(candidate)[0]
            if value > self.value + handicap:
                self.point, self.value = candidate, value
        if not self.is_beaten and self.value > self._candidate_value + noise:
            self.is_beaten = True
            if self._goal is None and self.value > self._candidate_value + self._tolerance:
                self.deadline = min(self.deadline, time.monotonic() + _SECONDS_AFTER_REFUTING)
