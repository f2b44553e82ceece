"""The nonnegative orthant."""

from __future__ import annotations

from functools import cached_property

import numpy as np
from scipy import sparse

from coneverify.arrays import Array, whole_number
from coneverify.cones.base import Cone
from coneverify.cones.differences import FEW_RAYS, averaging, inequality_form
from coneverify.cones.form import ConicForm
from coneverify.cones.jacobian import Jacobian


class Orthant(Cone):
    """{x : x ≥ 0}.

    >>> Orthant(3).project([2, -1, 0.5])
    array([2. , 0. , 0.5])
    """

    def __init__(self, n: int) -> None:
        self.shape = (whole_number(n, "n"),)

    def __repr__(self) -> str:
        return f"Orthant: nonnegative vectors of length {self.ambient_dim}"

    @cached_property
    def form(self) -> ConicForm:
        return inequality_form(sparse.eye_array(self.ambient_dim))

    def dual(self) -> Cone:
        return self

    def rays(self) -> Array | None:
        return np.eye(self.ambient_dim) if self.ambient_dim <= FEW_RAYS else None

    def polar_support_flat(self, batch: Array) -> Array:
        return np.asarray(batch.max(axis=1))

    def known_dimension(self) -> float:
        return self.ambient_dim / 2

    def known_volumes(self) -> Array:
        from scipy.stats import binom

        return np.asarray(binom.pmf(np.arange(self.ambient_dim + 1), self.ambient_dim, 0.5))

    def project_with_trace_flat(self, batch: Array) -> tuple[Array, Array]:
        return self._project(batch), np.count_nonzero(batch > 0, axis=1).astype(float)

    def _project(self, batch: Array) -> Array:
        return np.maximum(batch, 0.0)

    def _derivative(self, y: Array) -> Jacobian:
        return averaging(np.arange(y.size), y > 0)
