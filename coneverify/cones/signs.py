"""Cones that constrain only the sign of each coordinate."""

from __future__ import annotations

import numpy as np

from coneverify.arrays import Array, Mask
from coneverify.cones.base import Cone
from coneverify.cones.differences import FEW_RAYS, averaging
from coneverify.cones.jacobian import Jacobian
from coneverify.cones.orthant import Orthant


class Signs(Cone):
    """{x : xᵢ ≥ 0 where `nonnegative`, xᵢ ≤ 0 where `nonpositive`}."""

    def __init__(self, nonnegative: Mask, nonpositive: Mask) -> None:
        self.shape = nonnegative.shape
        self._low = np.where(nonnegative, 0.0, -np.inf)
        self._high = np.where(nonpositive, 0.0, np.inf)
        self._counts = {
            "nonnegative": int(np.sum(nonnegative & ~nonpositive)),
            "nonpositive": int(np.sum(nonpositive & ~nonnegative)),
            "zero": int(np.sum(nonnegative & nonpositive)),
            "free": int(np.sum(~nonnegative & ~nonpositive)),
        }
        self._signed = self._counts["nonnegative"] + self._counts["nonpositive"]
        self._has_floor, self._has_ceiling = bool(nonnegative.any()), bool(nonpositive.any())

    def __repr__(self) -> str:
        parts = ", ".join(f"{count} {name}" for name, count in self._counts.items() if count)
        name = "Orthant" if self._signed else "Subspace"
        return f"{name}: vectors of length {self.ambient_dim} with coordinates {parts}"

    def rays(self) -> Array | None:
        if self.ambient_dim > FEW_RAYS or self._counts["zero"] == self.ambient_dim:
            return None
        axes = np.eye(self.ambient_dim)
        return np.vstack([axes[self._high > 0], -axes[self._low < 0]])

    def polar_support_flat(self, batch: Array) -> Array:
        up = batch.max(axis=1, where=self._high > 0, initial=-np.inf)
        return np.asarray(np.maximum(up, -batch.min(axis=1, where=self._low < 0, initial=np.inf)))

    def known_dimension(self) -> float:
        return self._counts["free"] + self._signed / 2

    def known_volumes(self) -> Array:
        volumes = Orthant(self._signed).known_volumes() if self._signed else np.ones(1)
        return np.pad(volumes, (self._counts["free"], self._counts["zero"]))

    def project_with_trace_flat(self, batch: Array) -> tuple[Array, Array]:
        return self._project(batch), self._moves(batch).sum(axis=1, dtype=float)

    def _project(self, batch: Array) -> Array:
        if not self._has_floor:
            return np.minimum(batch, self._high)
        result = np.maximum(batch, self._low)
        return np.minimum(result, self._high, out=result) if self._has_ceiling else result

    def _derivative(self, y: Array) -> Jacobian:
        return averaging(np.arange(y.size), self._moves(y))

    def _moves(self, y: Array) -> Mask:
        return (self._low < y) & (y < self._high)
