"""λI − X + H on the subspace that one derivative of the projection marks out.

At y = v − tμ the derivative is (I + tH)⁻¹ on a subspace and 0 off it, where H is the curvature of the
cone's boundary. Newton's method solves with this operator, and the second-order test needs its least
eigenvalue, both on the part of the subspace that is orthogonal to v.
"""

from __future__ import annotations

import time
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, minres

from coneverify.arrays import Array, dense
from coneverify.cones.jacobian import Jacobian
from coneverify.kernels.lanczos import least_eigenpair
from coneverify.optimality.quadratic import ROUNDOFF, Quadratic

_RIGID = 1e-7  # a direction with a smaller weight is curved too sharply to matter
_DENSE_SIDE, _DENSE_ENTRIES = 300, 4_000_000
_MAX_PRODUCTS = 3000
_SOFT = 1e-9


def range_of(jacobian: Jacobian) -> Jacobian:
    """The projector onto the directions in which the projection moves."""
    moves = np.where(jacobian.weights > _RIGID, 1.0, 0.0)
    return Jacobian(jacobian.basis, moves, float(jacobian.rest > _RIGID))


class Face:
    """The operator, in coordinates of the subspace. With `curved=False`, H is left out."""

    def __init__(
        self, quadratic: Quadratic, point: Array, value: float, jacobian: Jacobian, curved: bool = True
    ) -> None:
        self._quadratic, self._value = quadratic, value

        def curvature(weights: Any) -> Any:
            stiffness = quadratic.norm * (1 / np.maximum(weights, _RIGID) - 1)
            return stiffness * (weights > _RIGID) * curved

        bends = curvature(jacobian.weights)
        if jacobian.rest <= _RIGID:
            self._basis, weights = jacobian.spectrum(_RIGID)
            self._curvature = sparse.diags_array(curvature(weights))
            self._free = sparse.eye_array(len(weights))
        else:  # most of the space is free, so its own coordinates serve
            self._basis = sparse.eye_array(len(point), format="csr")
            self._curvature = Jacobian(jacobian.basis, bends, curvature(jacobian.rest))
            self._free = range_of(jacobian)
        self.size = int(self._basis.shape[1])
        self.dimension = round(self._free.trace()) - 1
        anchor = self._free @ (self._basis.T @ point)
        self._anchor = anchor / max(float(np.linalg.norm(anchor)), _RIGID)
        # The directions that are left out get this eigenvalue, which is above all the others.
        sharpest = max(bends.max(initial=0.0), curvature(jacobian.rest))
        self._ceiling = float(4 * quadratic.norm + abs(value) + sharpest)
        self._is_small = self.size <= _DENSE_SIDE and self.size * len(point) <= _DENSE_ENTRIES

    def solve(self, right_side: Array, damping: float, deadline: float = np.inf) -> Array:
        """Apply the inverse, damped along eigenvalues that are not well above `damping`."""
        target = self._restrict((self._basis.T @ right_side)[:, None])[:, 0]
        if self.dimension < 1:
            return np.zeros_like(right_side)
        if not self._is_small:
            accuracy = float(np.clip(damping, 1e-10, 1e-3))
            return np.asarray(self._basis @ _minres_until(deadline, self._operator, target, accuracy))
        values, vectors = self._eigenpairs
        parts, noise = target @ vectors, self._quadratic.noise
        # Along a flat direction, rounding in the residual would throw the point far.
        parts[(np.abs(values) < noise) | ((np.abs(values) < _SOFT) & (np.abs(parts) < noise))] = 0
        steps = parts * values / (values**2 + damping**2 + ROUNDOFF**2)
        return np.asarray(self._basis @ (vectors @ steps))

    def softest(self, deadline: float = np.inf) -> tuple[float, float, Array]:
        """The least eigenvalue, its uncertainty, and the push (I + tH)w along its eigenvector w."""
        if self.dimension < 1:
            return np.inf, 0.0, np.zeros(self._basis.shape[0])
        if not self._is_small:
            start = self._restrict(np.random.default_rng(0).standard_normal((self.size, 1)))[:, 0]
            value, error, vector = least_eigenpair(self._operator.matvec, start, deadline)
        is_affordable = (
            self.size * self._basis.shape[0] <= _DENSE_ENTRIES and time.monotonic() < deadline
        )
        if self._is_small or (abs(value) <= error and is_affordable):
            value, vector = float(self._eigenpairs[0][0]), self._eigenpairs[1][:, 0]
            error = 16 * ROUNDOFF * self._ceiling
        push = vector + self._curvature @ vector / self._quadratic.norm
        return value, error, np.asarray(self._basis @ push)

    @cached_property
    def _eigenpairs(self) -> tuple[Array, Array]:
        values, vectors = np.linalg.eigh(self._apply(np.eye(self.size)))
        return values, vectors

    @property
    def _operator(self) -> LinearOperator:
        shape = (self.size, self.size)
        return LinearOperator(shape, lambda c: self._apply(c.reshape(-1, 1)), dtype=np.float64)

    @cached_property
    def _block(self) -> Array | None:
        """A dense X on the subspace, where forming it is cheaper than going through the basis."""
        matrix = self._quadratic.matrix
        if not isinstance(matrix, np.ndarray) or not sparse.issparse(self._basis):
            return None
        basis = sparse.csc_array(self._basis)
        if basis.nnz == self.size and (basis.data == 1).all():
            return np.asarray(matrix.take(basis.indices, axis=0).take(basis.indices, axis=1))
        return dense(basis.T @ (basis.T @ matrix).T)

    def _restrict(self, columns: Array) -> Array:
        return np.asarray(self._free @ columns - np.outer(self._anchor, self._anchor @ columns))

    def _apply(self, columns: Array) -> Array:
        inside = self._restrict(columns)
        if self._block is None:
            image = self._basis.T @ self._quadratic.apply((self._basis @ inside).T).T
        else:
            image = self._block @ inside
        result = self._restrict(self._value * inside - image + self._curvature @ inside)
        return result + self._ceiling * (columns - inside)


def _minres_until(deadline: float, operator: LinearOperator, target: Array, accuracy: float) -> Array:
    def watch(solution: Array) -> None:
        if time.monotonic() > deadline:
            raise StopIteration(solution)

    try:
        return np.asarray(
            minres(operator, target, rtol=accuracy, maxiter=_MAX_PRODUCTS, callback=watch)[0]
        )
    except StopIteration as stopped:
        return np.asarray(stopped.value)
