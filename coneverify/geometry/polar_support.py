"""Bounds on h(g) = max ⟨g, v⟩ over a cone's unit vectors, for g in the polar, from projections alone.

There h ≤ 0, and finding it is a nonconvex problem. Any unit vector of the cone bounds it below. For
an axis a with ⟨a, v⟩ ≥ c on those vectors, h(g) ≤ ‖P(g + ta)‖ − tc for every t ≥ 0.
"""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np
from scipy import linalg

from coneverify.arrays import Array, unit
from coneverify.cones.base import Cone
from coneverify.geometry.oracles import squares

_ASCENT_STEPS = 30
_SHARED_ENDS = 256
_SETTLED = 1e-5
_OVERSHOOT = 1e-3  # keeps a step's projection far above rounding, so that it has a direction
_LARGEST_BASIS = 2000
_SHIFTS = (1.0, 0.8, 0.55, 0.3)


@dataclass(frozen=True)
class PolarBracket:
    """Some unit vectors of a cone, and a circular cone that holds it if `cosine` is positive."""

    cone: Cone
    units: Array
    axis: Array
    cosine: float

    @classmethod
    def of(cls, cone: Cone, units: Array) -> PolarBracket:
        centre = units.mean(axis=0)
        if centre @ centre < 0.5 or centre.size > _LARGEST_BASIS:
            return cls(cone, units, units[0], 0.0)
        axis = unit(centre)
        across = linalg.null_space(axis[None]).T
        # ‖Pe‖ bounds ⟨e, v⟩, so these bound each coordinate of v across the axis, and against it.
        reach = squares(cone.project_flat(np.vstack([across, -across, -axis])))
        sine_squared = reach[:-1].reshape(2, -1).max(axis=0).sum()
        is_narrow = sine_squared + reach[-1] < 1
        return cls(cone, units, axis, math.sqrt(1 - sine_squared) if is_narrow else 0.0)

    def lower(self, points: Array) -> Array:
        """The best ⟨g, v⟩ found by ascent, from a known vector and then from where any row ended."""
        ends = self._ascend(points, self.units)
        shared = self._ascend(points, ends[:_SHARED_ENDS])
        found: Array = np.maximum((points * ends).sum(axis=1), (points * shared).sum(axis=1))
        return found

    def upper(self, points: Array) -> Array:
        bounds = np.zeros(len(points))
        for shift in _SHIFTS if self.cosine else ():
            t = shift * np.maximum(-points @ self.axis, 0.0)
            lengths = np.sqrt(squares(self.cone.project_flat(points + t[:, None] * self.axis)))
            bounds = np.minimum(bounds, lengths - t * self.cosine)
        return bounds

    def _ascend(self, points: Array, starts: Array) -> Array:
        """Iterate v ← P(g + ρv)/‖·‖, which raises ⟨g, v⟩ for any ρ > −⟨g, v⟩."""
        best: Array = starts[(points @ starts.T).argmax(axis=1)]
        moving = np.arange(len(points))
        for _ in range(_ASCENT_STEPS):
            g, v = points[moving], best[moving]
            values = (g * v).sum(axis=1)
            steps = self.cone.project_flat(g + (_OVERSHOOT - values)[:, None] * v)
            # A true projection is at least _OVERSHOOT long; `cross_check` also brings false ones.
            steps /= np.maximum(np.sqrt(squares(steps)), _OVERSHOOT / 2)[:, None]
            gains = (g * steps).sum(axis=1) - values
            best[moving[gains > 0]] = steps[gains > 0]
            moving = moving[gains > _SETTLED]
            if not moving.size:
                break
        return best
