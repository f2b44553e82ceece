"""The cone of positive semidefinite matrices."""

from __future__ import annotations

from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from coneverify.arrays import Array, check_dense_size, real_array, whole_number
from coneverify.cones.base import Cone
from coneverify.cones.form import Block, ConicForm, triangle_metric
from coneverify.cones.jacobian import Jacobian
from coneverify.kernels import semidefinite


class PSD(Cone):
    """Symmetric k×k matrices Z with ⟨w, Zw⟩ ≥ 0 for every w. Projection zeroes negative eigenvalues.

    >>> PSD(2).project([[0.0, 2.0], [2.0, 0.0]]).round(12)
    array([[1., 1.],
           [1., 1.]])
    """

    symmetric = True

    def __init__(self, k: int) -> None:
        self.shape = (whole_number(k, "k"),) * 2

    @cached_property
    def form(self) -> ConicForm:
        size = self.ambient_dim
        block = Block("psd" if size > 1 else "nonneg", size)
        return ConicForm.of(sparse.eye_array(size), [block], metric=triangle_metric(self.shape[0]))

    def dual(self) -> Cone:
        return self

    def project_with_trace_flat(self, batch: Array) -> tuple[Array, Array]:
        values, vectors = semidefinite.decompose(batch)
        traces = semidefinite.eigenvalues(values).sum(axis=1)
        return semidefinite.positive_part(batch, values, vectors), traces

    def polar_support_flat(self, batch: Array) -> Array:
        return np.asarray(np.linalg.eigvalsh(semidefinite.matrices(batch))[:, -1], dtype=float)

    def known_dimension(self) -> float:
        return self.ambient_dim / 2

    def __repr__(self) -> str:
        return f"PSD: positive semidefinite {self.shape[0]}×{self.shape[0]} matrices"

    def _project_points(self, y: ArrayLike) -> Array:
        # One exactly symmetric matrix needs no flat vector.
        matrix = real_array(y, "y")
        if matrix.shape == self.shape and matrix.tobytes() == matrix.T.tobytes():
            return semidefinite.project_matrix(matrix)
        return super()._project_points(matrix)

    def _project(self, batch: Array) -> Array:
        return semidefinite.project(batch)

    def _derivative(self, y: Array) -> Jacobian:
        values, vectors = semidefinite.decompose(y)
        weights = semidefinite.eigenvalues(values)
        # The larger of the eigenspaces of 0 and 1 needs no basis.
        rest = float((weights == 1).sum() > (weights == 0).sum())
        pairs = np.flatnonzero(weights != rest)
        check_dense_size(y.size * len(pairs))
        return Jacobian(semidefinite.eigenvectors(vectors, pairs), weights[pairs], rest)
