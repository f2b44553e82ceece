"""Scales for the rows and auxiliary columns of a conic form. They are powers of two, so exact."""

from __future__ import annotations

import itertools
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import splu

from coneverify.arrays import Array, Indices, Sparse
from coneverify.kernels.conic import System
from coneverify.kernels.product import Product

_NOISE_BITS = 43
_LEVEL_BITS = 5


class Scaled(NamedTuple):
    """A scaled system, and the exponents of two that multiplied its rows and columns."""

    system: System
    row_bits: Indices
    column_bits: Indices


def balance(rows: Sparse, dim: int, product: Product) -> Scaled:
    """Scale linear rows singly and curved factors whole. The first `dim` columns keep their scale."""
    scaled, row_bits, column_bits = _equilibrate(rows, dim, product, [[f.size] for f in product.curved])
    return Scaled(System(scaled, dim, product), row_bits, column_bits)


def level(system: System) -> Scaled:
    """Give very narrow or wide second-order factors rows of one size, and a slope instead."""
    product = system.product
    shares = [[1, f.size - 1] if f.kind == "soc" else [f.size] for f in product.curved]
    scaled, row_bits, column_bits = _equilibrate(system.rows, system.dim, product, shares)
    bits = [row_bits[rows.stop - 1] - row_bits[rows.start] for _, rows in product.spans()]
    if np.abs(bits).max(initial=0) <= _LEVEL_BITS:
        return Scaled(system, 0 * row_bits, 0 * column_bits)
    factors = [f._replace(slope=2.0**b) for f, b in zip(product.curved, bits, strict=True)]
    levelled = System(scaled, system.dim, Product([*product.linear_factors(), *factors]))
    return Scaled(levelled, row_bits, column_bits)


def _equilibrate(
    rows: Sparse, dim: int, product: Product, shares: list[list[int]]
) -> tuple[Sparse, Indices, Indices]:
    """`shares` divides each curved factor into runs of rows that take one scale."""
    sizes = np.fromiter(itertools.chain([1] * product.linear, *shares), dtype=np.intp)
    entries = sparse.coo_array(rows)
    row_groups = np.repeat(np.arange(sizes.size), sizes)
    column_groups = np.maximum(np.arange(rows.shape[1]) - dim + 1, 0)
    group, column = row_groups[entries.row], column_groups[entries.col]
    shape = (sizes.size, rows.shape[1] - dim + 1)
    bits = np.log2(np.abs(entries.data))
    shifts = _column_shifts(bits, group, column, shape) if shape[1] > 1 else np.zeros(1)
    lifts = -_largest(bits + shifts[column], group, shape[0])
    shifts[1:] = -_largest(bits + lifts[group], column, shape[1])[1:]
    column_bits = np.round(shifts).astype(np.intp)
    # Rows end near unit length, and a curved factor's rows near a root mean square of one.
    squares = np.exp2(2 * (bits + column_bits[column] + lifts[group]))
    filled = np.bincount(row_groups, np.diff(rows.indptr) > 0, minlength=shape[0])
    mean = np.bincount(group, squares, minlength=shape[0]) / np.maximum(filled, 1)
    row_bits = np.round(lifts - np.log2(np.where(mean > 0, mean, 1)) / 2).astype(np.intp)
    data = np.ldexp(entries.data, row_bits[group] + column_bits[column])
    scaled = sparse.csr_array((data, entries.coords), shape=rows.shape)
    return scaled, row_bits[row_groups], column_bits[column_groups]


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
