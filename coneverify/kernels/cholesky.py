"""An upper Cholesky factor U of the Gram matrix of some picked rows, kept up to date as rows leave."""

from __future__ import annotations

import numpy as np

from coneverify.arrays import Array, Indices
from coneverify.kernels.compiled import compiled
from coneverify.kernels.rounding import accumulate, fma

SMALLEST_PIVOT = 1e-13
"""Below this squared distance from the span of the others, a Gram matrix says nothing about a unit row."""

_u = np.uint64  # unsigned indices spare the test for wrapping around, so that loops vectorise


@compiled
def add_rows(weights: Array, matrix: Array, picks: Indices, count: int, start: int, out: Array) -> None:
    """out[start:] += Σ weights[i]·matrix[picks[i], start:], four rows a pass."""
    for i in range(0, count - 3, 4):
        a, b, c, d = _u(picks[i]), _u(picks[i + 1]), _u(picks[i + 2]), _u(picks[i + 3])
        p, q, r, s = weights[i], weights[i + 1], weights[i + 2], weights[i + 3]
        for j in range(_u(start), _u(out.size)):
            out[j] = fma(
                p,
                matrix[a, j],
                fma(q, matrix[b, j], fma(r, matrix[c, j], fma(s, matrix[d, j], out[j]))),
            )
    for i in range(count - count % 4, count):
        a, p = _u(picks[i]), weights[i]
        for j in range(_u(start), _u(out.size)):
            out[j] = fma(p, matrix[a, j], out[j])


@compiled
def factorise(gram: Array, picks: Indices, count: int, rank: int, U: Array) -> int:
    """Factor the picked rows, leaving out those that depend on earlier ones; return how many stay."""
    order, weights, line = np.arange(count), np.empty(count), np.empty(count)
    kept = 0
    for i in range(count):
        start = min(i, max(0, count - ((count - i + 15) & -16)))  # whole vectors beat a scalar tail
        source = _u(picks[i])
        for j in range(_u(start), _u(count)):
            line[j] = gram[source, _u(picks[j])]
        for p in range(kept):
            weights[p] = -U[p, i]
        add_rows(weights, U, order, kept, start, line)
        if line[i] > SMALLEST_PIVOT and kept < rank:
            inverse = 1 / np.sqrt(line[i])
            for j in range(_u(i), _u(count)):
                U[kept, j] = line[j] * inverse
            kept += 1
        else:
            picks[i] = -1
    if kept < count:
        kept = 0
        for i in range(count):
            if picks[i] >= 0:
                picks[kept] = picks[i]
                for p in range(kept + 1):
                    U[p, kept] = U[p, i]
                kept += 1
    return kept


@compiled
def delete(U: Array, count: int, place: int) -> None:
    """Remove one column, and restore the triangle by Givens rotations."""
    for i in range(count):
        for j in range(_u(max(place, i - 1)), _u(count - 1)):
            U[i, j] = U[i, j + _u(1)]
    for i in range(place, count - 1):
        inverse = 1 / np.sqrt(U[i, i] * U[i, i] + U[i + 1, i] * U[i + 1, i])
        cos, sin = U[i, i] * inverse, U[i + 1, i] * inverse
        upper, lower = U[i], U[i + 1]
        for j in range(_u(i), _u(count - 1)):
            upper[j], lower[j] = cos * upper[j] + sin * lower[j], cos * lower[j] - sin * upper[j]


@compiled
def forward(U: Array, count: int, vector: Array) -> float:
    """Replace the vector by U⁻ᵀ·vector, and return its squared length."""
    square = 0.0
    for i in range(count):
        value = vector[i] = vector[i] * (1 / U[i, i])
        square += value * value
        for j in range(_u(i + 1), _u(count)):
            vector[j] = fma(-value, U[i, j], vector[j])
    return square


@compiled
def backward(U: Array, count: int, vector: Array) -> None:
    """Replace the vector by U⁻¹·vector."""
    for i in range(count - 1, -1, -1):
        total = 0.0
        for j in range(_u(i + 1), _u(count)):
            total = accumulate(total, U[i, j] * vector[j])
        vector[i] = (vector[i] - total) * (1 / U[i, i])
