"""Scales for the rows and auxiliary columns of a conic form. They are powers of two, so exact."""

from __future__ import annotations

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import splu

from coneverify.arrays import Array, Indices, Sparse
from coneverify.kernels.product import Product

_NOISE_BITS = 43


def balance(rows: Sparse, dim: int, product: Product) -> tuple[Sparse, Indices, Indices]:
    """The scaled matrix, and the exponents of two that multiply its rows and columns.

    The rows of a curved factor share one scale, and the first `dim` columns keep theirs.
    """
    sizes = np.array([1] * product.linear + [factor.size for factor in product.curved], dtype=np.intp)
    entries = sparse.coo_array(rows)
    row_groups = np.repeat(np.arange(sizes.size), sizes)
    column_groups = np.maximum(np.arange(rows.shape[1]) - dim + 1, 0)
    group, column = row_groups[entries.row], column_groups[entries.col]
    shape = (sizes.size, rows.shape[1] - dim + 1)
    bits = np.log2(np.abs(entries.data))
    shifts = _column_shifts(bits, group, column, shape) if shape[1] > 1 else np.zeros(1)
    lifts = -_largest(bits + shifts[column], group, shape[0])
    shifts[1:] = -_largest(bits + lifts[group], column, shape[1])[1:]
    shifts = np.round(shifts).astype(int)
    # Rows end near unit length, and a curved factor's rows near a root mean square of one.
    squares = np.exp2(2 * (bits + shifts[column] + lifts[group]))
    filled = np.bincount(row_groups, np.diff(rows.indptr) > 0, minlength=shape[0])
    mean = np.bincount(group, squares, minlength=shape[0]) / np.maximum(filled, 1)
    lifts = np.round(lifts - np.log2(np.where(mean > 0, mean, 1)) / 2).astype(int)
    data = np.ldexp(entries.data, lifts[group] + shifts[column])
    scaled = sparse.csr_array((data, entries.coords), shape=rows.shape)
    return scaled, lifts[row_groups], shifts[column_groups]


def _largest(bits: Array, owners: Indices, count: int) -> Array:
    largest = np.full(count, -np.inf)
    np.maximum.at(largest, owners, bits)
    return np.where(np.isfinite(largest), largest, 0.0)


def _column_shifts(bits: Array, group: Indices, column: Indices, shape: tuple[int, int]) -> Array:
    """Curtis and Reid's least-squares fit of the logarithms, which undoes any scaling of the data."""
    cells, owners = np.unique(group * shape[1] + column, return_inverse=True)
    bits, (group, column) = _largest(bits, owners, cells.size), np.divmod(cells, shape[1])
    # An entry that is negligible in both its row and its column is rounding, not a scale.
    peak = np.minimum(_largest(bits, group, shape[0])[group], _largest(bits, column, shape[1])[column])
    real = np.flatnonzero(bits > peak - _NOISE_BITS)
    unknowns = sparse.eye_array(sum(shape), format="csr")
    fit = unknowns[group[real]] + unknowns[shape[0] + column[real]]
    normal = sparse.csc_array(fit.T @ fit + 1e-10 * unknowns)
    shifts = splu(normal).solve(-fit.T @ bits[real])[shape[0] :]
    return np.asarray(shifts - shifts[0])
