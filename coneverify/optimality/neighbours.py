"""Feasible unit vectors near a point, and whether they are better by more than rounding."""

from __future__ import annotations

import numpy as np

from coneverify.arrays import Array, unit
from coneverify.optimality.quadratic import ROUNDOFF, Quadratic

PROJECTION_ERROR = 1e-12
STEPS = 2.0 ** -np.arange(8.0, 28.0, 2.0)
"""How far from the point neighbours are sought, farthest first."""


class Neighbourhood:
    """Compares unit vectors with a feasible flat unit vector, by differences that do not cancel."""

    def __init__(self, quadratic: Quadratic, point: Array) -> None:
        self.quadratic, self.point = quadratic, point
        self.value, self.multiplier = quadratic.value_and_multiplier(point)

    def gains(self, others: Array) -> tuple[Array, Array]:
        """How much better each row is, and how much of that could be rounding."""
        moves = others - self.point
        bends = np.sum(moves * (self.quadratic.apply(moves) - self.value * moves), axis=-1)
        # A neighbour is feasible only to rounding, and the multiplier pays for that.
        leak = 32 * ROUNDOFF * np.linalg.norm(self.multiplier)
        noise = 2 * self.slope_noise(moves) + self.quadratic.noise * np.sum(moves**2, axis=-1) + leak
        return bends - 2 * moves @ self.multiplier, noise

    def is_clearly_beaten_by(self, other: Array) -> bool:
        """Whether the gain survives the largest error that a projection is allowed."""
        gain, noise = self.gains(other)
        return bool(gain > noise + 4 * PROJECTION_ERROR * np.linalg.norm(self.multiplier))

    def slope_noise(self, moves: Array) -> Array:
        """The rounding error of ⟨μ, move⟩, entry by entry, so that exact zeros count for nothing."""
        quadratic = self.quadratic
        if quadratic.is_explicit:
            sizes = np.abs(self.point) @ abs(quadratic.matrix) + abs(self.value * self.point)
        else:
            sizes = np.full(quadratic.size, quadratic.norm)
        rounding = (quadratic.size + 4) * ROUNDOFF * sizes + quadratic.shift_noise * abs(self.point)
        return np.asarray(np.abs(moves) @ rounding)

    def along(self, start: Array, direction: Array) -> Array:
        """The unit vectors of P(start + s·direction) for each of the `STEPS`."""
        return unit(self.quadratic.cone.project_flat(start + STEPS[:, None] * direction))

    def best_of(self, others: Array) -> Array | None:
        """The best row, if it surely beats the point."""
        gains, noise = self.gains(others)
        best = int(np.argmax(gains - noise))
        return np.array(others[best]) if gains[best] > noise[best] else None
