"""A product K of standard cones: its projection and derivative, with like factors done together."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse

from coneverify.arrays import Array, Indices, Mask, Matrix, check_dense_size
from coneverify.kernels import circular, exponential, jacobi, power, semidefinite

KINDS = ("zero", "nonneg", "soc", "psd", "exp", "pow")
_AXIS = np.ones(1)


class Factor(NamedTuple):
    """One standard cone over `size` rows; the rows of a PSD factor are a flat vector.

    A second-order factor is slope·z₀ ≥ ‖z₁…‖.
    """

    kind: str
    size: int
    alpha: float | None = None
    slope: float = 1.0

    def centre(self) -> Array:
        """A point inside both this curved cone and its dual."""
        if self.kind == "psd":
            return semidefinite.flat(np.eye(math.isqrt(2 * self.size)))
        fixed = {"exp": [-1.0, 0.5, 1.25], "pow": [1.0, 1.0, 0.0]}
        return np.array(fixed[self.kind]) if self.kind in fixed else np.eye(1, self.size)[0]


class _Group(NamedTuple):
    """Consecutive curved factors of one kind and size."""

    kind: str
    size: int
    rows: slice
    alphas: Array
    circle: tuple[Array, float, float]

    def points(self, vectors: Array) -> Array:
        return np.ascontiguousarray(vectors[..., self.rows]).reshape(-1, self.size)

    def project(self, points: Array) -> Array:
        if self.kind == "soc":
            return circular.project(points, *self.circle)
        return semidefinite.project(points) if self.kind == "psd" else self._solve(points)[0]

    def eigenvalues(self, points: Array) -> Array:
        if self.kind == "soc":
            return circular.eigenvalues(points, *self.circle)[:, np.minimum(np.arange(self.size), 2)]
        if self.kind == "psd":
            return semidefinite.eigenvalues(semidefinite.decompose(points)[0])
        return self._solve(points)[2]

    def eigenvectors(self, points: Array, chosen: Indices | slice = slice(None)) -> Array:
        if self.kind == "soc":
            frame = circular.frame(points, *self.circle)
            is_enough = np.arange(self.size)[chosen].max(initial=0) < 2
            return (frame if is_enough else np.linalg.qr(frame, mode="complete")[0])[..., chosen]
        if self.kind == "psd":
            return semidefinite.eigenvectors(semidefinite.decompose(points)[1], chosen)
        return self._solve(points)[1][..., chosen]

    def _solve(self, points: Array) -> tuple[Array, Array, Array]:
        return exponential.solve(points) if self.kind == "exp" else power.solve(points, self.alphas)


class Product:
    """The product of `factors`, which must be sorted as `arrange` leaves them."""

    def __init__(self, factors: Sequence[Factor]) -> None:
        self.zeros = sum(factor.size for factor in factors if factor.kind == "zero")
        self.linear = self.zeros + sum(factor.size for factor in factors if factor.kind == "nonneg")
        self.curved = tuple(factor for factor in factors if factor.kind not in KINDS[:2])
        self.size = self.linear
        self._groups = []
        for (kind, size, slope), run in itertools.groupby(self.curved, lambda f: (*f[:2], f.slope)):
            secant = math.hypot(1.0, slope)
            alphas = np.array([factor.alpha or 0.0 for factor in run])
            rows = slice(self.size, self.size + size * alphas.size)
            self._groups.append(_Group(kind, size, rows, alphas, (_AXIS, 1 / secant, slope / secant)))
            self.size = rows.stop
        self.basis_entries = sum(factor.size**2 for factor in self.curved)
        """The size of an `Eigenbasis`."""
        self.centre = np.concatenate([np.zeros(self.linear), *(f.centre() for f in self.curved)])
        """Zero on the linear rows, and inside each curved factor and its dual."""
        self.slopes = np.ones(self.size)
        """Row factors that turn every second-order factor into the standard one."""
        self.slopes[[rows.start for _, rows in self.spans()]] = [f.slope for f in self.curved]

    def linear_factors(self) -> list[Factor]:
        """The equalities and the inequalities, each as one factor."""
        return [Factor("zero", self.zeros), Factor("nonneg", self.linear - self.zeros)]

    def spans(self) -> Iterator[tuple[Factor, slice]]:
        """Each curved factor with its rows."""
        start = self.linear
        for factor in self.curved:
            yield factor, slice(start, start + factor.size)
            start += factor.size

    def project(self, vectors: Array, warm: tuple[dict[int, Array], Indices] | None = None) -> Array:
        """Project along the last axis. An iteration may pass `warm_bases` and its live rows."""
        result = np.maximum(vectors, 0.0)
        if self.zeros:
            result[..., : self.zeros] = 0.0
        for group in self._groups:
            if warm and group.rows.start in warm[0]:
                jacobi.project(vectors, result, group.rows.start, warm[0][group.rows.start], warm[1])
            else:
                target = result[..., group.rows]
                target[...] = group.project(group.points(vectors)).reshape(target.shape)
        return result

    def warm_bases(self, batch: Array) -> dict[int, Array]:
        """Eigenvectors (rows) of the small PSD factors, by the first row of their group."""
        bases = {}
        for group in self._groups:
            side = math.isqrt(2 * group.size)
            if group.kind == "psd" and side <= jacobi.LARGEST_SIDE:
                vectors = semidefinite.decompose(group.points(batch))[1].swapaxes(1, 2)
                bases[group.rows.start] = vectors.reshape(len(batch), -1, side, side).copy()
        return bases

    def eigenvalues(self, z: Array) -> Array:
        """Of the projection's derivative at z."""
        values = (z > 0).astype(float)
        values[: self.zeros] = 0.0
        for group in self._groups:
            values[group.rows] = group.eigenvalues(group.points(z)).ravel()
        return values

    def eigenbasis(self, z: Array) -> Eigenbasis:
        """The eigenvectors that go with `eigenvalues(z)`."""
        check_dense_size(self.basis_entries)
        return Eigenbasis([(group.rows, group.eigenvectors(group.points(z))) for group in self._groups])

    def stiff_rows(self, batch: Array, matrix: Array, below: float) -> tuple[Array, Array]:
        """For each z of a batch, its eigenvalues d under `below` and their rows of √(1 − d)·Uᵀ·matrix.

        Other eigenvalues fill the stacks up to one height.
        """
        count, slack = len(batch), batch[:, : self.linear] > 0
        slack[:, : self.zeros] = False
        places = np.argsort(slack, axis=1, kind="stable")[:, : self.linear - slack.sum(axis=1).min()]
        values, rows = [np.take_along_axis(slack, places, axis=1).astype(float)], [matrix[places]]
        for group in self._groups:
            points = group.points(batch)
            own = group.eigenvalues(points)
            if (chosen := np.flatnonzero((own < below).any(axis=0))).size:
                vectors = group.eigenvectors(points, chosen).reshape(count, -1, group.size, chosen.size)
                blocks = matrix[group.rows].reshape(-1, group.size, matrix.shape[1])
                values.append(own[:, chosen].reshape(count, -1))
                rows.append((vectors.swapaxes(2, 3) @ blocks).reshape(count, -1, matrix.shape[1]))
        stiffness, stacked = np.concatenate(values, axis=1), np.concatenate(rows, axis=1)
        stacked *= np.sqrt(1 - stiffness)[..., None]
        return stiffness, stacked

    def is_kinked(self, z: Array, width: float) -> Mask:
        """Whether the projection has a kink within about `width` of each z."""
        free, bound = self.either_side(z, width)
        bend = self.project(free) + self.project(bound) - 2 * self.project(z)
        return np.asarray(np.abs(bend).max(axis=-1, initial=0.0) > width / 10)

    def either_side(self, z: Array, width: float) -> tuple[Array, Array]:
        """z moved into K, and away from it: their derivatives differ if z is near a kink."""
        shift = width * self.centre
        shift[: self.linear] = width
        return z + shift, z - shift


class Eigenbasis:
    """A block-diagonal orthogonal matrix U: the identity, but for stacks of blocks on some rows."""

    def __init__(self, stacks: list[tuple[slice, Array]]) -> None:
        self._stacks = stacks

    def coordinates(self, matrix: Matrix) -> Matrix:
        """Uᵀ·matrix, for a vector or a dense or sparse matrix."""
        if sparse.issparse(matrix):
            parts = [matrix[: self._stacks[0][0].start] if self._stacks else matrix]
            for rows, blocks in self._stacks:
                places = np.arange(len(blocks) + 1)
                diagonal = sparse.bsr_array((blocks.swapaxes(1, 2), places[:-1], places))
                parts.append(diagonal.tocsr() @ matrix[rows])
            return sparse.vstack(parts, format="csr")
        result = matrix.copy()
        for rows, blocks in self._stacks:
            part = matrix[rows].reshape(*blocks.shape[:2], math.prod(matrix.shape[1:]))
            result[rows] = (blocks.swapaxes(1, 2) @ part).reshape(result[rows].shape)
        return result

    def combination(self, vector: Array) -> Array:
        """U·vector."""
        transposed = Eigenbasis([(rows, blocks.swapaxes(1, 2)) for rows, blocks in self._stacks])
        return np.asarray(transposed.coordinates(vector))


def arrange(factors: Sequence[Factor]) -> tuple[Product, Indices]:
    """The product with like factors side by side, and the original row of each of its rows."""
    # Second-order cones of one row, and PSD cones of order one, are half-lines.
    factors = [Factor("nonneg", 1) if f.size == 1 and f.kind != "zero" else f for f in factors]
    starts = np.cumsum([0, *(factor.size for factor in factors)])
    order = sorted(range(len(factors)), key=lambda i: (KINDS.index(factors[i].kind), factors[i].size))
    rows = [np.arange(starts[i], starts[i + 1]) for i in order]
    return Product([factors[i] for i in order]), np.concatenate([np.arange(0), *rows])
