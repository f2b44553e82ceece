"""Convex and concave sequences."""

from __future__ import annotations

from functools import cached_property

import numpy as np
from scipy import linalg, sparse

from coneverify.arrays import Array, Mask, whole_number
from coneverify.cones.base import Cone
from coneverify.cones.differences import FEW_RAYS, inequality_form
from coneverify.cones.form import ConicForm
from coneverify.cones.jacobian import Jacobian
from coneverify.errors import LimitError
from coneverify.kernels.batches import over_rows

_LARGEST_BASIS = 10**8  # entries


class ConvexSequence(Cone):
    """{x : xᵢ₋₁ − 2xᵢ + xᵢ₊₁ ≥ 0 for every i}, or ≤ 0 if `concave`.

    >>> ConvexSequence(4).project([4, 0, 3, 0]).round(12)
    array([4., 1., 1., 1.])
    """

    def __init__(self, n: int, concave: bool = False) -> None:
        self.shape = (whole_number(n, "n"),)
        self.concave = bool(concave)

    def __repr__(self) -> str:
        bend = "concave" if self.concave else "convex"
        return f"ConvexSequence: {bend} sequences of length {self.ambient_dim}"

    @cached_property
    def form(self) -> ConicForm:
        picks = sparse.eye_array(self.ambient_dim, format="csr")
        return inequality_form(self._sign * (picks[:-2] - 2 * picks[1:-1] + picks[2:]))

    def rays(self) -> Array | None:
        if self.ambient_dim > FEW_RAYS:
            return None
        grid = np.arange(float(self.ambient_dim))
        lines = np.vstack([np.ones_like(grid), grid - grid.mean()])[: grid.size]
        return np.vstack([self._sign * np.maximum(grid - grid[1:-1, None], 0), lines, -lines])

    def polar_support_flat(self, batch: Array) -> Array:
        return np.zeros(len(batch))  # the cone holds a line

    def project_with_trace_flat(self, batch: Array) -> tuple[Array, Array]:
        points, is_knot = self._fit(batch)
        return points, np.count_nonzero(is_knot, axis=1).astype(float)

    def _project(self, batch: Array) -> Array:
        return self._fit(batch)[0]

    def _derivative(self, y: Array) -> Jacobian:
        knots, grid = np.flatnonzero(self._fit(y[None])[1]), np.arange(y.size)
        if knots.size == y.size:
            return Jacobian(np.empty((y.size, 0)), rest=1.0)
        if knots.size * y.size > _LARGEST_BASIS:
            raise LimitError(
                f"the derivative needs {knots.size} dense vectors of length {y.size}; "
                f"the limit is {_LARGEST_BASIS:,} entries"
            )
        place = np.interp(grid, knots, np.arange(knots.size))
        left = np.minimum(place.astype(int), knots.size - 2)
        rise = (grid - knots[left]) / np.diff(knots)[left]
        hats = np.zeros((y.size, knots.size))
        hats[grid, left], hats[grid, left + 1] = 1 - rise, rise
        return Jacobian(linalg.qr(hats, mode="economic")[0])

    @property
    def _sign(self) -> float:
        return -1.0 if self.concave else 1.0

    def _fit(self, batch: Array) -> tuple[Array, Mask]:
        from coneverify.kernels.convex_fit import project_convex

        points, is_knot = np.empty(batch.shape), np.empty(batch.shape, bool)
        over_rows(project_convex, (self._sign,), batch, points, is_knot)
        return points, is_knot
