"""The best point and the best bound so far, in the units of `Quadratic.matrix`."""

from __future__ import annotations

import time
from typing import Any

import numpy as np

from coneverify.arrays import Array, norms, unit
from coneverify.checker.bound import BoundProof
from coneverify.optimality.polish import polish
from coneverify.optimality.quadratic import Quadratic
from coneverify.search.ascent import climb

GLOBAL_TOLERANCE = 1e-8
_SECONDS_AFTER_REFUTING = 1.0
_STARTS = 24


class Bracket:
    """Both ends only improve. Once the candidate is beaten, little more time is spent."""

    def __init__(self, quadratic: Quadratic, point: Array, proof: BoundProof, deadline: float) -> None:
        self.quadratic, self.proof, self.deadline = quadratic, proof, deadline
        self.point, self.value = point, quadratic.value_and_multiplier(point)[0]
        self.is_beaten, self._candidate_value = False, self.value
        high, low = (quadratic.value_and_multiplier(v)[0] for v in (proof.high, proof.low))
        self.tolerance = GLOBAL_TOLERANCE * max(high - low, 0.0)
        self.noise = 4 * quadratic.noise + 1e-12 * quadratic.norm  # a projection's error counts too
        self._rng = np.random.default_rng(0)

    @property
    def is_closed(self) -> bool:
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
            hints = np.vstack([self.point, self.proof.high, noise, self.point + unit(noise[:4]) / 4])
        starts = quadratic.cone.project_flat(unit(np.vstack([hints, -hints[: len(hints) // 8 + 1]])))
        points = unit(np.vstack([self.point, starts[norms(starts) > 1e-6]]))
        for _ in range(8):
            if time.monotonic() > self.deadline:
                break
            points, values, steps = climb(quadratic, points, 20, 1e-6)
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
            if self.value > self._candidate_value + self.tolerance:
                self.deadline = min(self.deadline, time.monotonic() + _SECONDS_AFTER_REFUTING)
