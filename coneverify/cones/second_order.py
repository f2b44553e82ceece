"""Circular cones, and the second-order cone among them."""

from __future__ import annotations

import math
from functools import cache, cached_property
from types import ModuleType

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from coneverify.arrays import Array, binary_scale, norms, real_array, unit, whole_number
from coneverify.cones.base import Cone
from coneverify.cones.form import Block, ConicForm
from coneverify.cones.jacobian import Jacobian
from coneverify.errors import InputError

# Below this angle the secant is too close to 1 to fix the cone to full precision.
_NARROW = 0.05


class Circular(Cone):
    """The vectors within `angle` radians of `axis` (e₀ by default): ⟨a, x⟩ ≥ cos(angle)·‖a‖·‖x‖.

    The angle runs from 0, a ray, to π/2, a half-space.

    >>> Circular(3, np.pi / 6).project([0.0, 4.0, 0.0]).round(4)
    array([1.7321, 1.    , 0.    ])
    """

    def __init__(self, n: int, angle: float, axis: ArrayLike | None = None) -> None:
        self.shape = (whole_number(n, "n"),)
        radians = real_array(angle, "angle")
        if radians.ndim or not 0 <= radians <= math.pi / 2:
            raise InputError(f"angle must be between 0 and π/2 radians, not {angle!r}")
        self.angle = float(radians)
        self._given_axis = None if axis is None else real_array(axis, "axis").copy()
        self._axis = np.ones(1)
        if self._given_axis is not None:
            if self._given_axis.shape != self.shape:
                raise InputError(f"axis has shape {self._given_axis.shape}, but needs length {n}")
            if not self._given_axis.any():
                raise InputError("axis is zero, so it has no direction")
            self._axis = np.trim_zeros(unit(self._given_axis), "b")
        # The floats nearest π/4 and π/2 stand for those angles exactly. On a line every cone is a ray.
        exact = {math.pi / 4: (math.sqrt(0.5), math.sqrt(0.5)), math.pi / 2: (0.0, 1.0)}
        turn = self.angle if n > 1 else 0.0
        self._cos, self._sin = exact.get(turn, (math.cos(turn), math.sin(turn)))

    @cached_property
    def form(self) -> ConicForm:
        n = self.ambient_dim
        axis = np.pad(self._axis, (0, n - self._axis.size))
        given = axis if self._given_axis is None else self._given_axis / binary_scale(self._given_axis)
        if self._cos == 0 or n == 1:
            return ConicForm.of(given[None], [Block("nonneg", 1)])
        support = np.flatnonzero(axis)
        if n > 2 and support.size > 1 and self.angle > _NARROW:
            rows = [sparse.csr_array(axis[None] / self._cos), sparse.eye_array(n)]
            return ConicForm.of(sparse.vstack(rows), [Block("soc", n + 1)])
        # A reflection takes the axis to a coordinate; its other rows span the radial directions.
        pivot = np.argmax(np.abs(axis))
        mirror = axis.copy()
        mirror[pivot] += np.sign(axis[pivot])
        row = sparse.csr_array(mirror[None])
        reflection = sparse.csr_array(sparse.eye_array(n) - row.T @ row / abs(mirror[pivot]))
        radial = reflection[np.delete(np.arange(n), pivot)]
        if self._sin == 0:
            blocks = [Block("nonneg", 1), Block("zero", n - 1)]
            return ConicForm.of(sparse.vstack([sparse.csr_array(given[None]), radial]), blocks)
        height = sparse.csr_array(self._sin / self._cos * axis[None])
        if n == 2:
            return ConicForm.of(sparse.vstack([height - radial, height + radial]), [Block("nonneg", 2)])
        return ConicForm.of(sparse.vstack([height, radial]), [Block("soc", n)])

    def dual(self) -> Cone:
        if self._cos == self._sin:
            return self
        return Circular(self.ambient_dim, math.pi / 2 - self.angle, self._given_axis)

    def project_with_trace_flat(self, batch: Array) -> tuple[Array, Array]:
        return self._project(batch), self._eigenvalues(batch) @ self._multiplicities

    def polar_support_flat(self, batch: Array) -> Array:
        height, radial = _kernel().split(batch, self._axis)
        support: Array = self._cos * height + self._sin * norms(radial)
        return support

    def known_volumes(self) -> Array:
        from scipy.special import betainc, gammaln, xlogy

        n = self.ambient_dim
        if n == 1:
            return np.full(2, 0.5)
        up, down = np.arange(n - 1), np.arange(n - 1)[::-1]
        binomials = gammaln(n / 2) - gammaln(up / 2 + 1) - gammaln(down / 2 + 1)
        middle = np.exp(binomials + xlogy(up, self._sin) + xlogy(down, self._cos))
        polar, interior = betainc((n - 1) / 2, 0.5, [self._cos**2, self._sin**2])
        return np.asarray(np.r_[polar, middle, interior] / 2)

    def known_dimension(self) -> float | None:
        return self.ambient_dim / 2 if self._cos == self._sin else super().known_dimension()

    def __repr__(self) -> str:
        axis = "the first axis" if self._given_axis is None else "a given axis"
        return f"Circular: vectors of length {self.ambient_dim} within {self.angle:g} radians of {axis}"

    def _project(self, batch: Array) -> Array:
        result: Array = _kernel().project(batch, self._axis, self._cos, self._sin)
        return result

    def _derivative(self, y: Array) -> Jacobian:
        along, normal, around = self._eigenvalues(y[None])[0]
        if y.size == 1:
            return Jacobian(np.ones((1, 1)), along)
        frame = _kernel().frame(y[None], self._axis, self._cos, self._sin)[0]
        return Jacobian(frame, np.array([along, normal]), float(around))

    def _eigenvalues(self, batch: Array) -> Array:
        values: Array = _kernel().eigenvalues(batch, self._axis, self._cos, self._sin)
        return values

    @property
    def _multiplicities(self) -> Array:
        return np.array([1.0, self.ambient_dim > 1, max(self.ambient_dim - 2, 0)])


class SecondOrder(Circular):
    """The second-order (Lorentz) cone x₀ ≥ ‖(x₁, …, xₙ₋₁)‖.

    >>> SecondOrder(3).project([0.0, 6.0, 8.0])
    array([5., 3., 4.])
    """

    def __init__(self, n: int) -> None:
        super().__init__(n, math.pi / 4)

    def __repr__(self) -> str:
        return f"SecondOrder: the second-order cone x₀ ≥ ‖x₁…‖ in {self.ambient_dim} dimensions"


@cache
def _kernel() -> ModuleType:
    # Importing the kernel imports numba, which only a projection needs.
    from coneverify.kernels import circular

    return circular
