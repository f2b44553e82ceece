"""A cone carried into another space by an isometry."""

from __future__ import annotations

import numpy as np
from scipy import sparse

from coneverify.arrays import Array, Matrix
from coneverify.cones.base import Cone
from coneverify.cones.jacobian import Jacobian

_ORTHONORMAL = 1e-14


def has_orthonormal_columns(M: Matrix) -> bool:
    rows, columns = M.shape
    if rows < columns or abs(M).max() > 2 or abs((M * M).sum(axis=0) - 1).max() > _ORTHONORMAL:
        return False
    return bool(abs(M.T @ M - sparse.eye_array(columns)).max() <= _ORTHONORMAL)


class Embedded(Cone):
    """{Qx : x in the cone}, for a dense or sparse Q with orthonormal columns."""

    def __init__(self, cone: Cone, Q: Matrix) -> None:
        self.shape = (Q.shape[0],)
        self.cone = cone
        self.Q = Q
        self._is_named = cone._is_named

    def __repr__(self) -> str:
        return f"Isometric copy of [{self.cone!r}] in {self.ambient_dim} dimensions"

    def rays(self) -> Array | None:
        rays = self.cone.rays()
        return None if rays is None else self._outward(rays)

    def polar_support_flat(self, batch: Array) -> Array | None:
        return self.cone.polar_support_flat(self._inward(batch))

    def known_volumes(self) -> Array | None:
        volumes = self.cone.known_volumes()
        return None if volumes is None else np.pad(volumes, (0, self.ambient_dim + 1 - volumes.size))

    def known_dimension(self) -> float | None:
        return self.cone.known_dimension()

    def project_with_trace_flat(self, batch: Array) -> tuple[Array, Array]:
        inside, traces = self.cone.project_with_trace_flat(self._inward(batch))
        return self._outward(inside), traces

    def _project(self, batch: Array) -> Array:
        return self._outward(self.cone.project_flat(self._inward(batch)))

    def _derivative(self, y: Array) -> Jacobian:
        inner = self.cone.derivative_flat(self._inward(y[None])[0])
        if self.cone.ambient_dim == self.ambient_dim:
            return Jacobian(self.Q @ inner.basis, inner.weights, inner.rest)
        basis, weights = inner.spectrum()
        return Jacobian(self.Q @ basis, weights)

    def _inward(self, batch: Array) -> Array:
        return np.ascontiguousarray(batch @ self.Q)

    def _outward(self, batch: Array) -> Array:
        return np.ascontiguousarray((self.Q @ batch.T).T)
