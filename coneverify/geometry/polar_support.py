"""h(g) = max ⟨g, v⟩ over a cone's unit vectors, for g in the polar.

There h ≤ 0 and is attained on an extreme ray. Without the rays it is bracketed from projections: any
unit vector of the cone bounds it below, and for an axis a with ⟨a, v⟩ ≥ c on all those vectors,
h(g) ≤ ‖P(g + ta)‖ − tc for every t ≥ 0.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy import linalg

from coneverify.arrays import Array, dense, unit
from coneverify.cones.base import Cone
from coneverify.errors import LimitError
from coneverify.geometry.oracles import has_faces, squares
from coneverify.search.double_description import generators

PolarSupport = Callable[[Array], tuple[Array, Array | float]]
"""Maps rows g to values of ⟨g, v⟩ that are attained, and to how much higher h(g) may be."""

_ASCENT_STEPS = 30
_SHARED_ENDS = 256
_SETTLED = 1e-5
_OVERSHOOT = 1e-3  # keeps a step's projection far above rounding, so that it has a direction
_LARGEST_BASIS = 2000
_MOST_ROWS = 300
_ROUNDING = 1e-11
_SHIFTS = (1.0, 0.8, 0.55, 0.3)


def polar_support(cone: Cone, units: Array) -> PolarSupport:
    """The best way to find h for this cone, given some of its unit vectors."""
    if cone.polar_support_flat(-units[:1]) is not None:
        return partial(_closed, cone)
    rays = _extreme_rays(cone)
    return _Bracket.of(cone, units) if rays is None else partial(_on_rays, rays)


def _extreme_rays(cone: Cone) -> Array | None:
    """Unit vectors that generate a small polyhedral cone given by its rows."""
    form = cone.form if has_faces(cone) else None
    if form is None or form.auxiliary_dim or not form.dim <= form.A.shape[0] <= _MOST_ROWS:
        return None
    rows = dense(form.isometric()[0])
    equal, used = form.rows_of("zero"), rows.any(axis=1)
    try:
        lines, rays = generators(*(unit(rows[used & kind]) / _ROUNDING for kind in (equal, ~equal)))
    except LimitError:
        return None
    return np.vstack([rays, lines, -lines]) if len(rays) else None


def _closed(cone: Cone, points: Array) -> tuple[Array, float]:
    return np.asarray(cone.polar_support_flat(points)), 0.0


def _on_rays(rays: Array, points: Array) -> tuple[Array, float]:
    return (points @ rays.T).max(axis=1), 0.0


@dataclass(frozen=True)
class _Bracket:
    """Some unit vectors of a cone, and a circular cone that holds it if `cosine` is positive."""

    cone: Cone
    units: Array
    axis: Array
    cosine: float

    @classmethod
    def of(cls, cone: Cone, units: Array) -> _Bracket:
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

    def __call__(self, points: Array) -> tuple[Array, Array]:
        attained = self._lower(points)
        return attained, np.maximum(self._upper(points) - attained, 0.0)

    def _lower(self, points: Array) -> Array:
        """The best ⟨g, v⟩ found by ascent, from a known vector and then from where any row ended."""
        ends = self._ascend(points, self.units)
        shared = self._ascend(points, ends[:_SHARED_ENDS])
        found: Array = np.maximum((points * ends).sum(axis=1), (points * shared).sum(axis=1))
        return found

    def _upper(self, points: Array) -> Array:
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
