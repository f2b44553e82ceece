"""The derivative of a projection: symmetric, with eigenvalues in [0, 1]."""

from __future__ import annotations

import numpy as np
from scipy import linalg, sparse
from scipy.sparse.linalg import LinearOperator

from coneverify.arrays import Array, Matrix, dense


class Jacobian(LinearOperator):  # type: ignore[misc]
    """U·diag(weights)·Uᵀ + rest·(I − UUᵀ), for a dense or sparse U with orthonormal columns."""

    def __init__(self, basis: Matrix, weights: Array | float = 1.0, rest: float = 0.0) -> None:
        super().__init__(np.float64, (basis.shape[0], basis.shape[0]))
        self.basis = basis
        self.weights: Array = np.broadcast_to(np.asarray(weights, float), basis.shape[1])
        self.rest = rest

    @classmethod
    def from_matrix(cls, matrix: Array) -> Jacobian:
        """Diagonalise a derivative given as a dense matrix."""
        weights, basis = np.linalg.eigh((matrix + matrix.T) / 2)
        return cls(basis, np.clip(weights, 0.0, 1.0))

    def _matmat(self, vectors: Array) -> Array:
        along = (self.weights - self.rest)[:, None] * (self.basis.T @ vectors)
        return np.asarray(self.basis @ along + self.rest * vectors)

    def _adjoint(self) -> Jacobian:
        return self

    def trace(self) -> float:
        return float(self.weights.sum() + self.rest * (self.shape[0] - self.weights.size))

    def complement(self) -> Jacobian:
        """I − D: the derivative of the projection onto the polar cone."""
        return Jacobian(self.basis, 1 - self.weights, 1 - self.rest)

    def spectrum(self, floor: float = 0.0) -> tuple[Matrix, Array]:
        """Orthonormal eigenvectors (columns) and their eigenvalues, for eigenvalues above `floor`."""
        kept = np.flatnonzero(self.weights > floor)
        basis, weights = self.basis[:, kept], self.weights[kept]
        if self.rest <= floor or self.weights.size == self.shape[0]:
            return basis, weights
        size, count = self.basis.shape
        weights = np.r_[weights, np.full(size - count, self.rest)]
        if not sparse.issparse(basis):
            return np.hstack([basis, linalg.qr(self.basis)[0][:, count:]]), weights
        # Coordinates that the basis does not touch are eigenvectors already.
        axes, touched = sparse.eye_array(size, format="csc"), abs(self.basis).sum(axis=1) > 0
        parts = [basis, axes[:, ~touched]]
        if touched.sum() > count:
            others = linalg.qr(dense(axes[:, touched].T @ self.basis))[0][:, count:]
            parts.append(axes[:, touched] @ sparse.csc_array(others))
        return sparse.hstack(parts, format="csc"), weights
