"""The constraints that are active at a point, as linear functionals of the cone's rows.

A linear row is one functional. A curved block whose matrix has the null space Q gives the entries of
QᵀZQ. Each group of functionals has its own small cone, in which the multipliers lie.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import clarabel
import numpy as np
from scipy import sparse

from coneverify.arrays import Array, Indices, Mask, Sparse, binary_scale
from coneverify.checker.cone import Block, Geometry
from coneverify.checker.curved import embedding
from coneverify.kernels.least_squares import LeastSquares

_ACTIVE = 1e-11
_SOLVER_ZERO = 1e-7


@dataclass(frozen=True)
class Group:
    """The functionals of one curved block. With a `basis` they are QᵀZQ as a flat vector."""

    number: int
    rows: slice
    kind: Literal["psd", "soc", "nonneg"]
    functionals: Sparse
    basis: Array | None = None

    @property
    def size(self) -> int:
        return int(self.functionals.shape[0])

    def centre(self) -> Array:
        if self.basis is not None:
            return pack(np.eye(self.basis.shape[1]))
        return np.eye(1, self.size)[0] if self.kind == "soc" else np.ones(self.size)


def pack(matrix: Array) -> Array:
    """A symmetric matrix as a flat vector, in Clarabel's order."""
    rows, columns = np.tril_indices(len(matrix))
    return np.asarray(matrix[rows, columns] * np.where(rows == columns, 1, math.sqrt(2)))


def unpack(flat: Array) -> Array:
    side = math.isqrt(2 * len(flat))
    rows, columns = np.tril_indices(side)
    matrix = np.zeros((side, side))
    matrix[rows, columns] = matrix[columns, rows] = flat / np.where(rows == columns, 1, math.sqrt(2))
    return matrix


class Scaled:
    """A cone's rows in balanced units: on flat vectors, and with the checker's powers of two."""

    def __init__(self, geometry: Geometry) -> None:
        self.geometry = geometry
        sizes = _largest(geometry.A)
        reach = sparse.diags_array(np.divide(1, sizes, out=np.zeros_like(sizes), where=sizes > 0))
        pull = _largest((reach @ geometry.B).T)
        auxiliary = 1 / binary_scale(np.where(pull > 0, pull, 1.0)[:, None])[:, 0]
        self.columns: Array = np.r_[1 / np.sqrt(geometry.metric), auxiliary]
        """Exact coordinates (x, u) are balanced ones times these."""
        sizes = np.maximum(sizes, _largest(geometry.B @ sparse.diags_array(auxiliary)))
        for block, rows in geometry.spans():
            if block.kind not in ("zero", "nonneg"):
                sizes[rows] = sizes[rows].max()
        self.exponents: Indices = np.frexp(sizes)[1].astype(np.intp)
        """Each row is divided by this power of two."""
        self.matrix = geometry.lifted.copy()
        shifts = np.repeat(self.exponents, np.diff(self.matrix.indptr))
        self.matrix.data = np.ldexp(self.matrix.data, -shifts) * self.columns[self.matrix.indices]


class Contact:
    """What is active at `lifted` = (flat vector, auxiliary values). Linear rows come first."""

    def __init__(self, scaled: Scaled, lifted: Array) -> None:
        self.scaled, self.lifted, geometry = scaled, lifted, scaled.geometry
        slack = scaled.matrix @ lifted
        is_active = (
            (geometry.kinds == "nonneg") & (slack <= _ACTIVE) & (np.diff(scaled.matrix.indptr) > 0)
        )
        self.rows: Indices = np.flatnonzero((geometry.kinds == "zero") | is_active)
        groups = (
            _group(number, block, rows, slack[rows])
            for number, (block, rows) in enumerate(geometry.spans())
            if block.kind not in ("zero", "nonneg")
        )
        self.groups = [group for group in groups if group.size]
        everything = sparse.eye_array(len(slack), format="csr")
        parts = [everything[self.rows], *(g.functionals @ everything[g.rows] for g in self.groups)]
        self.functionals = sparse.vstack(parts, format="csr")
        self.normals = self.functionals @ scaled.matrix
        self.is_equality: Mask = np.zeros(self.normals.shape[0], dtype=bool)
        self.is_equality[: len(self.rows)] = geometry.kinds[self.rows] == "zero"

    def spans(self) -> list[tuple[Group, slice]]:
        """Each curved group with its place among the functionals."""
        ends = np.cumsum([len(self.rows), *(group.size for group in self.groups)])
        return [(group, slice(ends[i], ends[i + 1])) for i, group in enumerate(self.groups)]

    @cached_property
    def solver(self) -> LeastSquares:
        return LeastSquares(self.normals)

    def inward(self, pinned: Mask) -> tuple[Array, Mask]:
        """A direction that keeps `pinned` functionals at zero and raises every other that it can.

        Also returns the functionals that stay at zero: those, and the equalities that they imply.
        """
        centre = self._centre() * ~pinned
        direction = self.solver.solve(centre)
        if np.abs(self.normals @ direction - centre).max(initial=0.0) < 1e-3:
            return direction, pinned
        direction, stuck = self._deepest(self.normals, pinned, self.normals[:0], np.zeros(0), 1.0)
        return direction / max(np.abs(self.normals @ direction).max(), _SOLVER_ZERO), stuck

    def multipliers(self, target: Array, noise: float) -> Array:
        """Weights of maximal support, in the groups' cones, whose normals add up to `target`."""
        weights = self.solver.combine(target)
        if not self.solver.has_independent_rows:
            size = float(np.linalg.norm(target))
            scale = size if size > noise else 1.0
            free, bound = (
                sparse.eye_array(len(weights), format="csr"),
                100 * max(1.0, np.abs(weights).max() / scale),
            )
            goal = self.normals.T @ weights / scale  # consistent, which the target is only to rounding
            weights, stuck = self._deepest(free, None, self.normals.T, goal, bound)
            weights = weights * scale * ~stuck
            weights[~stuck] += LeastSquares(self.normals[~stuck]).combine(
                target - self.normals.T @ weights
            )
        return weights

    def _centre(self) -> Array:
        return np.concatenate([np.ones(len(self.rows)), *(group.centre() for group in self.groups)])

    def _deepest(
        self, values: Sparse, pinned: Mask | None, equations: Sparse, goal: Array, bound: float
    ) -> tuple[Array, Mask]:
        """The bounded c with equations·c = goal whose `values`·c lie deepest in the groups' cones.

        Pinned values are zero; with none pinned, those of equalities are free. An interior-point
        method ends with maximal support, so linear rows that it leaves at zero are pinned as well.
        """
        is_free = self.is_equality if pinned is None else np.zeros_like(self.is_equality)
        stuck = np.zeros_like(is_free) if pinned is None else pinned
        is_row = np.arange(len(stuck)) < len(self.rows)
        for _ in range(2):
            signed = ~stuck & ~is_free
            cones = [clarabel.NonnegativeConeT(int((signed & is_row).sum())), *map(_cone, self.groups)]
            fixed = sparse.vstack([equations, values[stuck]])
            targets = np.r_[goal, np.zeros(stuck.sum())]
            solution = _maximise_depth(
                values[signed], self._centre()[signed], cones, fixed, targets, bound
            )
            newly = signed & is_row & (values @ solution < _SOLVER_ZERO)
            stuck = stuck | newly
            if not newly.any():
                break
        return solution, stuck


def _maximise_depth(
    values: Sparse, centre: Array, cones: list[object], fixed: Sparse, targets: Array, bound: float
) -> Array:
    """Maximise t ≤ 1 with values·c − t·centre in the cones, fixed·c = targets and |c| ≤ bound."""
    width = values.shape[1]
    box = sparse.eye_array(width + 1)
    rows = sparse.block_array([[fixed, None], [-values, sparse.csr_array(centre[:, None])]])
    limits = np.r_[np.full(width, bound), 1.0]
    settings = clarabel.DefaultSettings()
    settings.verbose = settings.chordal_decomposition_enable = False
    settings.tol_gap_abs = settings.tol_gap_rel = settings.tol_feas = 1e-11
    settings.max_threads = 1
    solver = clarabel.DefaultSolver(
        sparse.csc_array((width + 1, width + 1)),
        -np.eye(1, width + 1, width)[0],
        sparse.vstack([rows, box, -box], format="csc"),
        np.r_[targets, np.zeros(len(centre)), limits, limits],
        [clarabel.ZeroConeT(len(targets)), *cones, clarabel.NonnegativeConeT(2 * width + 2)],
        settings,
    )
    solution: Array = np.nan_to_num(solver.solve().x[:width])
    return solution


def _cone(group: Group) -> object:
    if group.basis is not None and group.size > 1:
        return clarabel.PSDTriangleConeT(group.basis.shape[1])
    is_round = group.kind == "soc" and group.size > 1
    return (clarabel.SecondOrderConeT if is_round else clarabel.NonnegativeConeT)(group.size)


def _largest(matrix: Sparse) -> Array:
    """The largest absolute entry of each row."""
    if not matrix.nnz:
        return np.zeros(matrix.shape[0])
    return np.asarray(abs(matrix).max(axis=1).toarray().ravel())


def _group(number: int, block: Block, rows: slice, z: Array) -> Group:
    if block.kind in ("exp", "pow"):
        return Group(number, rows, "nonneg", sparse.csr_array(_supporting_planes(block, z)))
    if block.kind == "soc" and np.abs(z).max() <= _ACTIVE:
        return Group(number, rows, "soc", sparse.eye_array(block.size, format="csr"))
    order, embed = embedding(block)
    if block.kind == "soc":
        length = max(float(np.linalg.norm(z[1:])), 1e-300)
        basis = np.r_[1.0, -z[1:] / length][:, None][:, : int(z[0] - length <= _ACTIVE)] / math.sqrt(2)
    else:
        values, vectors = np.linalg.eigh((embed @ z).reshape(order, order))
        basis = vectors[:, values <= _ACTIVE]
    left, right = np.tril_indices(basis.shape[1])
    entries, sources = embed.tocoo().coords
    i, j = np.divmod(entries, order)
    products = basis[i][:, left] * basis[j][:, right] * np.where(left == right, 1, math.sqrt(2))
    gather = sparse.csr_array((np.ones(len(i)), (sources, np.arange(len(i)))))
    return Group(number, rows, "psd", sparse.csr_array((gather @ products).T), basis)


def _supporting_planes(block: Block, z: Array) -> Array:
    """Normals of an exponential or power block at z: its gradient, or the signs that hold exactly."""
    signed = np.array([1, 2] if block.alpha is None else [0, 1])
    if z[signed].min() <= _ACTIVE:
        return np.asarray(np.eye(3)[signed[z[signed] <= _ACTIVE]])
    if block.alpha is None:
        gradient = np.array([-1, math.log(z[2] / z[1]) - 1, z[1] / z[2]])
    else:
        mean = z[0] ** block.alpha * z[1] ** (1 - block.alpha)
        gradient = np.array(
            [block.alpha * mean / z[0], (1 - block.alpha) * mean / z[1], -np.sign(z[2])]
        )
    gradient /= np.linalg.norm(gradient)
    return np.asarray(gradient[None][: int(gradient @ z <= _ACTIVE)])
