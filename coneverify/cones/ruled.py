"""The common part of the exponential and power cones."""

from __future__ import annotations

from abc import ABC, abstractmethod

import numpy as np

from coneverify.arrays import Array
from coneverify.cones.base import Cone
from coneverify.cones.jacobian import Jacobian


class RuledCone(Cone, ABC):
    """A cone in three dimensions whose kernel finds the projection and the derivative together."""

    shape = (3,)

    @abstractmethod
    def _solve(self, batch: Array) -> tuple[Array, Array, Array]:
        """Each row's projection, and its derivative's eigenvectors (columns) and eigenvalues."""

    def project_with_trace_flat(self, batch: Array) -> tuple[Array, Array]:
        nearest, _, weights = self._solve(np.ascontiguousarray(batch))
        return nearest, weights.sum(axis=1)

    def _project(self, batch: Array) -> Array:
        return self._solve(np.ascontiguousarray(batch))[0]

    def _derivative(self, y: Array) -> Jacobian:
        _, bases, weights = self._solve(y[None].copy())
        return Jacobian(bases[0], weights[0])
