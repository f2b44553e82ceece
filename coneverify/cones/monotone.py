"""Monotone sequences."""

from __future__ import annotations

from functools import cached_property

import numpy as np

from coneverify.arrays import Array, Mask, whole_number
from coneverify.cones.base import Cone
from coneverify.cones.differences import FEW_RAYS, averaging, order_form
from coneverify.cones.form import ConicForm
from coneverify.cones.jacobian import Jacobian
from coneverify.kernels.batches import over_rows

_MOST_LEVELS = 400  # the chance of more levels than this underflows at every n that fits in memory


class Monotone(Cone):
    """{x : x₁ ≤ … ≤ xₙ}, or the reverse order if `decreasing`; with x ≥ 0 if `nonnegative`.

    >>> Monotone(5).project([3, 1, 2, 6, 4])
    array([2., 2., 2., 5., 5.])
    >>> Monotone(3, decreasing=True, nonnegative=True).project([1, 3, -2])
    array([2., 2., 0.])
    """

    def __init__(self, n: int, decreasing: bool = False, nonnegative: bool = False) -> None:
        self.shape = (whole_number(n, "n"),)
        self.decreasing = bool(decreasing)
        self.nonnegative = bool(nonnegative)

    def __repr__(self) -> str:
        sign = "nonnegative " * self.nonnegative
        trend = "nonincreasing" if self.decreasing else "nondecreasing"
        return f"Monotone: {sign}{trend} vectors of length {self.ambient_dim}"

    @cached_property
    def form(self) -> ConicForm:
        chain = np.arange(self.ambient_dim)[self._upward]
        edges = np.column_stack([chain[:-1], chain[1:]])[self._upward]
        return order_form(chain.size, edges, chain[: int(self.nonnegative)])

    def rays(self) -> Array | None:
        if self.ambient_dim > FEW_RAYS:
            return None
        steps = np.tri(self.ambient_dim).T[:, self._upward]
        return steps if self.nonnegative else np.vstack([steps, -steps[0]])

    def polar_support_flat(self, batch: Array) -> Array:
        if not self.nonnegative:
            return np.zeros(len(batch))  # the cone holds a line
        tails = np.cumsum(batch[:, self._upward][:, ::-1], axis=1)
        return np.asarray((tails / np.sqrt(np.arange(1, self.ambient_dim + 1))).max(axis=1))

    def known_dimension(self) -> float:
        return float(self._level_chances().sum())

    def known_volumes(self) -> Array:
        volumes = np.zeros(self.ambient_dim + 1)
        volumes[0] = 1.0
        head = volumes[:_MOST_LEVELS]
        for chance in self._level_chances():
            moved = chance * head
            head -= moved
            head[1:] += moved[:-1]
        return volumes

    def project_with_trace_flat(self, batch: Array) -> tuple[Array, Array]:
        points = self._project(batch)
        levels = np.count_nonzero(points[:, 1:] != points[:, :-1], axis=1)
        return points, levels + self._moving(points[:, self._upward][:, 0]).astype(float)

    def _project(self, batch: Array) -> Array:
        from coneverify.kernels.pava import project_chain

        points = np.empty(batch.shape)
        settings = (-1.0 if self.decreasing else 1.0, 0.0 if self.nonnegative else -np.inf)
        over_rows(project_chain, settings, batch, points)
        return points

    def _derivative(self, y: Array) -> Jacobian:
        x = self._project(y[None])[0]
        return averaging(np.cumsum(np.r_[False, x[1:] != x[:-1]]), self._moving(x))

    @property
    def _upward(self) -> slice:
        return slice(None, None, -1 if self.decreasing else 1)

    def _moving(self, entries: Array) -> Mask:
        return (entries > 0) | (not self.nonnegative)

    def _level_chances(self) -> Array:
        """The number of free levels in projected noise sums independent trials of these chances."""
        return (0.5 if self.nonnegative else 1.0) / np.arange(1, self.ambient_dim + 1)
