"""The user's matrix X: checked, matched to the cone by label, centred and scaled."""

from __future__ import annotations

import math
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import LinearOperator

from coneverify.arrays import Array, Matrix, norms, real_array, real_matrix, unit
from coneverify.checker.objective import centred, symmetrised
from coneverify.cones.base import Cone
from coneverify.errors import InputError
from coneverify.labels import Labels, align, split_labels

ROUNDOFF = 2.0**-53
_TILE = 256
_POWER_STEPS = 8


class Quadratic:
    """X = scale·matrix + shift·I, where `matrix` has entries of size about one.

    All numerical work is on `matrix`, so no result depends on the shift or the size of X.
    Coordinates are in the cone's order.
    """

    def __init__(self, X: Any, cone: Cone, name: str = "X") -> None:
        if not isinstance(cone, Cone):
            raise InputError(f"cone must be a Cone, such as cones.Orthant(n), not {cone!r}")
        values, labels = split_labels(X, name)
        self.cone, self.size = cone, cone.ambient_dim
        self.labels: Labels | None = cone.labels or labels
        self.is_explicit = not isinstance(values, LinearOperator)
        precision = np.float32 if getattr(values, "dtype", None) == np.float32 else np.float64
        tolerance = math.sqrt(np.finfo(precision).eps) / 100
        values = real_matrix(values, name) if self.is_explicit else values
        if values.shape[0] != values.shape[1]:
            raise InputError(f"{name} must be square, but has shape {values.shape}")
        if values.shape[0] != self.size:
            raise InputError(
                f"{name} is {values.shape[0]}×{values.shape[0]}, "
                f"but the cone lies in a space of dimension {self.size}"
            )
        if labels is not None and cone.labels is not None:
            order = align(labels, cone.labels, name)
            values = values[order][:, order]
        self.original: Any
        self.matrix: Any
        if self.is_explicit:
            self.original = _symmetric_copy(values, tolerance, name)
            self.matrix, self.shift, self._exponent = centred(self.original)
            if self.size * 2.0 ** (self._exponent - 1024) + abs(self.shift) * 2.0**-1024 >= 1:
                raise InputError(f"{name} is so large that its values may overflow; scale it down")
        else:
            self.original = values
            self.matrix, self.shift, self._exponent = _centred_operator(values, tolerance, name)

    def apply(self, vectors: Array) -> Array:
        """`matrix` times a vector, or times each row of a batch."""
        if isinstance(self.matrix, np.ndarray):
            return np.asarray(vectors @ self.matrix)
        return np.asarray(self.matrix @ vectors.T).T

    def value_and_multiplier(self, point: Array) -> tuple[float, Array]:
        """λ = ⟨v, Xv⟩ and μ = λv − Xv at a unit vector, in the units of `matrix`."""
        image = self.apply(point)
        value = float(point @ image)
        return value, value * point - image

    def user_difference(self, difference: Any) -> Any:
        """A margin or a multiplier in the user's units."""
        return np.ldexp(difference, self._exponent)

    def user_value(self, value: Any) -> Any:
        """A value of the objective in the user's units."""
        return self.user_difference(value) + self.shift

    @cached_property
    def norm(self) -> float:
        """An estimate of ‖matrix‖, never below 1/2: good for step sizes, and no bound."""
        vector = np.random.default_rng(0).standard_normal(self.size)
        for _ in range(_POWER_STEPS):
            vector = self.apply(unit(vector)) if vector.any() else vector
        return max(1.1 * float(norms(vector)), 0.5)

    @property
    def shift_noise(self) -> float:
        """What rounding X's diagonal can do to `matrix`, when X is mostly a multiple of I."""
        return ROUNDOFF * (4 if self.is_explicit else 32) * abs(math.ldexp(self.shift, -self._exponent))

    @property
    def noise(self) -> float:
        """The size of a margin or a multiplier that rounding alone can produce."""
        return 8 * ROUNDOFF * (self.size + 4) * self.norm + self.shift_noise

    def read_point(self, v: Any, name: str) -> tuple[Array, Labels | None]:
        """A nonzero point as a flat vector in the order of X, and the labels of its coordinates."""
        values, labels = split_labels(v, name)
        point = real_array(values.toarray() if sparse.issparse(values) else values, name)
        if point.shape != self.cone.shape and point.shape in self._flat_shapes():
            flat = point.ravel()
        else:
            flat = self.cone.flatten_one(point, name)
        if not flat.any():
            raise InputError(f"{name} is zero, so it has no direction")
        if labels is None or len(labels) != self.size:
            return flat, self.labels
        if self.labels is None:
            return flat, labels
        return flat[align(labels, self.labels, name)], self.labels

    def _flat_shapes(self) -> tuple[tuple[int, ...], ...]:
        return (self.size,), (self.size, 1), (1, self.size)


def _symmetric_copy(X: Matrix, tolerance: float, name: str) -> Matrix:
    if sparse.issparse(X):
        skew = abs(X - X.T).max()
    else:  # tiles stay in the cache, which a transposed matrix does not
        tiles = [slice(start, start + _TILE) for start in range(0, len(X), _TILE)]
        pairs = ((a, b) for i, a in enumerate(tiles) for b in tiles[i:])
        skew = max(np.abs(X[a, b] - X[b, a].T).max() for a, b in pairs)
    if skew == 0:
        return X.copy()
    # A large multiple of I must not excuse a skew part, beyond the rounding that it can cause.
    if skew > tolerance * np.ldexp(1.0, centred(X)[2] - 1) + tolerance**2 * 1e5 * abs(X).max():
        i, j = np.unravel_index(abs(X - X.T).argmax(), X.shape)
        raise InputError(
            f"{name} is not symmetric: {name}[{i}, {j}] is {X[i, j]} "
            f"but {name}[{j}, {i}] is {X[j, i]}. "
            f"If only the quadratic form matters, pass ({name} + {name}.T)/2"
        )
    return symmetrised(X)


def _centred_operator(X: LinearOperator, tolerance: float, name: str) -> tuple[Any, float, int]:
    probes = unit(np.random.default_rng(0).standard_normal((3, X.shape[0])))
    images = real_array(X @ probes.T, f"a product with {name}").T
    compressed = probes @ images.T
    if np.abs(compressed - compressed.T).max() > tolerance * norms(images).max():
        raise InputError(f"{name} is not symmetric: ⟨a, {name}b⟩ differs from ⟨b, {name}a⟩")
    shift = float(compressed[0, 0])
    spread = max(float(norms(images - shift * probes).max()), 2.0**-40 * abs(shift))
    exponent = math.frexp(spread)[1]

    def apply(vectors: Array) -> Array:
        image = real_array(X @ vectors, f"a product with {name}")
        return np.ldexp(image - shift * vectors, -exponent)

    return LinearOperator(X.shape, apply, apply, apply, np.float64), shift, exponent
