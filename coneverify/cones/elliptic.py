"""Second-order cones that are stretched along the coordinates."""

from __future__ import annotations

from functools import cached_property

import numpy as np
from scipy import sparse

from coneverify.arrays import Array, Mask, binary_scale, norms
from coneverify.cones.base import Cone
from coneverify.cones.form import Block, ConicForm
from coneverify.cones.jacobian import Jacobian
from coneverify.errors import AccuracyError

WIDEST_RANGE = 1e30
"""Weights lie between the inverse of this and this, so that no power of them overflows."""

_STEPS = 200
_ROOT = 1 + 4 * np.finfo(float).eps


class Elliptic(Cone):
    """x₀ ≥ ‖d∘x₁…‖, for positive weights d.

    Outside the cone and its polar, the projection is x₀ = t and xᵢ = yᵢ·t/(t + μdᵢ²), where t − μ = y₀.
    The unknown is the smaller of t and μ, so that nothing cancels.
    """

    def __init__(self, weights: Array) -> None:
        self.shape = (weights.size + 1,)
        self._weights = weights

    def __repr__(self) -> str:
        return f"Elliptic: the cone x₀ ≥ ‖d∘x₁…‖ in {self.ambient_dim} dimensions"

    @cached_property
    def form(self) -> ConicForm:
        rows = sparse.diags_array(np.r_[1.0, self._weights])
        return ConicForm.of(rows, [Block("soc", self.ambient_dim)])

    def dual(self) -> Cone:
        return Elliptic(1 / self._weights)

    def project_with_trace_flat(self, batch: Array) -> tuple[Array, Array]:
        points, curved, *solution = self._solve(batch)
        shrink, corner, edge, bend = self._linearised(*solution)
        traces = self.ambient_dim * (points[:, 0] > 0).astype(float)
        traces[curved] = corner[:, 0] + (shrink - bend * edge * edge).sum(axis=1)
        return points, traces

    def _project(self, batch: Array) -> Array:
        return self._solve(batch)[0]

    def _derivative(self, y: Array) -> Jacobian:
        points, curved, *solution = self._solve(y[None])
        if not curved[0]:
            return Jacobian(np.zeros((y.size, 0)), rest=float(points[0, 0] > 0))
        shrink, corner, edge, bend = self._linearised(*solution)
        return Jacobian.from_matrix(
            np.block([[corner, edge], [edge.T, np.diag(shrink[0]) - bend * edge.T * edge]])
        )

    def _solve(self, batch: Array) -> tuple[Array, Mask, Array, Array, Array]:
        """The projections; which are on the curved boundary; and for those t, μ and d∘x₁…/t."""
        scale, d = binary_scale(batch), self._weights
        height, radial = np.hsplit(batch / scale, [1])
        inside = norms(radial * d) <= height[:, 0]
        curved = ~inside & (norms(radial / d) > -height[:, 0])
        height, radial, squares = height[curved], radial[curved], d * d
        t, mu = np.maximum(height, 0.0), np.maximum(-height, 0.0)
        least = _secular_root(radial * d / (1 + squares), (t + mu * squares) / (1 + squares))
        t, mu = t + least, mu + least
        ratios = radial / (t + mu * squares)
        points = np.where(inside[:, None], batch, 0.0)
        points[curved] = np.hstack([t, t * ratios]) * scale[curved]
        return points, curved, t, mu, d * ratios

    def _linearised(self, t: Array, mu: Array, u: Array) -> tuple[Array, Array, Array, Array]:
        """The derivative is [[corner, edge], [edgeᵀ, diag(shrink) − bend·edgeᵀ·edge]]."""
        d = self._weights
        spread = t + mu * d * d
        total = (u * u * (1 + d * d) / spread).sum(axis=1, keepdims=True)
        corner = ((d * u) ** 2 / spread).sum(axis=1, keepdims=True) / total
        return t / spread, corner, d * u / spread / total, (t - mu) * total


def _secular_root(a: Array, b: Array) -> Array:
    """For each row, the ν ≥ 0 at which a/(b + ν) has length one.

    The inverse of that length is concave, so Newton's method climbs to the root from below.
    """
    nu = (np.abs(a) - b).max(axis=1, keepdims=True, initial=1e-200)
    for _ in range(_STEPS):
        squares = (a / (b + nu)) ** 2
        square = squares.sum(axis=1, keepdims=True)
        excess = np.where(square > _ROOT**2, np.sqrt(square) - 1, 0.0)
        if not excess.any():
            return np.asarray(nu)
        nu += excess * square / np.maximum((squares / (b + nu)).sum(axis=1, keepdims=True), 1e-300)
    raise AccuracyError("the projection onto an elliptic cone did not converge")
