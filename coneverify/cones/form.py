"""The conic form {x : Ax + Bu ∈ K for some u}: what proofs and the general projection read.

The data hold no √2, so that they are exact. Columns of A belong to a point's plain entries (for a
symmetric matrix, the upper triangle row by row), and `metric` gives the squared length of a point as
Σ metricᵢ·xᵢ². A flat vector is therefore √metric·x. Rows of a PSD block are plain entries too.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy import sparse

from coneverify.arrays import Array, Indices, Mask, Matrix, Sparse

Kind = Literal["zero", "nonneg", "soc", "psd", "exp", "pow"]


def triangle_metric(side: int) -> Array:
    """How often each entry of the upper triangle occurs in a symmetric matrix."""
    rows, columns = np.triu_indices(side)
    return np.where(rows == columns, 1.0, 2.0)


def triangle_index(side: int) -> Indices:
    """For each entry of a symmetric matrix, its place in the upper triangle."""
    rows, columns = np.triu_indices(side)
    index = np.empty((side, side), dtype=np.intp)
    index[rows, columns] = index[columns, rows] = np.arange(rows.size)
    return index


@dataclass(frozen=True)
class Block:
    """One factor of K, over `size` consecutive rows z.

    zero: z = 0. nonneg: z ≥ 0. soc: z₀ ≥ ‖z₁…‖. psd: z is the upper triangle of a PSD matrix.
    exp: the closure of z₁·exp(z₀/z₁) ≤ z₂, z₁ > 0. pow: z₀^alpha·z₁^(1−alpha) ≥ |z₂|, z₀, z₁ ≥ 0.
    """

    kind: Kind
    size: int
    alpha: float | None = None

    @property
    def side(self) -> int:
        """The order of a PSD block's matrix."""
        return math.isqrt(2 * self.size)

    @property
    def is_linear(self) -> bool:
        return self.kind in ("zero", "nonneg")


@dataclass(frozen=True, eq=False)
class ConicForm:
    """The closure of {x : Ax + Bu ∈ K for some u}, with K the product of `blocks`."""

    A: Sparse
    B: Sparse
    blocks: tuple[Block, ...]
    metric: Array

    @classmethod
    def of(
        cls,
        A: Matrix,
        blocks: Sequence[Block],
        B: Matrix | None = None,
        metric: Array | None = None,
    ) -> ConicForm:
        """Build a form from dense or sparse data, dropping stored zeros and empty blocks."""
        A = _canonical(A)
        B = _canonical(sparse.csr_array((A.shape[0], 0)) if B is None else B)
        metric = np.ones(A.shape[1]) if metric is None else metric
        return cls(A, B, tuple(block for block in blocks if block.size), metric)

    @property
    def dim(self) -> int:
        return int(self.A.shape[1])

    @property
    def auxiliary_dim(self) -> int:
        return int(self.B.shape[1])

    @property
    def is_polyhedral(self) -> bool:
        return all(block.is_linear for block in self.blocks)

    def spans(self) -> Iterator[tuple[Block, slice]]:
        """Each block with its rows."""
        start = 0
        for block in self.blocks:
            yield block, slice(start, start + block.size)
            start += block.size

    def rows_of(self, kind: Kind) -> Mask:
        """Which rows belong to blocks of one kind."""
        chosen = np.array([block.kind == kind for block in self.blocks], dtype=bool)
        return np.repeat(chosen, np.array([block.size for block in self.blocks], dtype=np.intp))

    def row_metric(self) -> Array:
        """The weights that make each block self-dual or standard: 2 off a PSD diagonal, else 1."""
        weights = np.ones(self.A.shape[0])
        for block, rows in self.spans():
            if block.kind == "psd":
                weights[rows] = triangle_metric(block.side)
        return weights

    def isometric(self) -> tuple[Sparse, Sparse]:
        """A and B for numerical work: A acts on flat vectors, and PSD rows are flat vectors."""
        rows = sparse.diags_array(np.sqrt(self.row_metric()))
        columns = sparse.diags_array(1 / np.sqrt(self.metric))
        return sparse.csr_array(rows @ self.A @ columns), sparse.csr_array(rows @ self.B)


def _canonical(matrix: Matrix) -> Sparse:
    result = sparse.csr_array(matrix, dtype=np.float64, copy=True)
    result.sum_duplicates()
    result.eliminate_zeros()
    return result
