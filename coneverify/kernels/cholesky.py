"""An upper Cholesky factor U of the Gram matrix of some picked rows, kept up to date as rows leave."""

from __future__ import annotations

import numpy as np

from coneverify.arrays import Array, Indices
from coneverify.kernels.compiled import subroutine, unsigned
from coneverify.kernels.rounding import accumulate, fma

SMALLEST_PIVOT = 1e-13
"""A Gram matrix cannot tell a smaller squared distance of a unit row from a span."""


@subroutine
def add_rows(weights: Array, matrix: Array, picks: Indices, count: int, start: int, out: Array) -> None:
    """out[start:] += Σ weights[i]·matrix[picks[i], start:], four rows a pass."""
    for i in range(0, count - 3, 4):
        a, b, c, d = (
            unsigned(picks[i]),
            unsigned(picks[i + 1]),
            unsigned(picks[i + 2]),
            unsigned(picks[i + 3]),
        )
        p, q, r, s = weights[i], weights[i + 1], weights[i + 2], weights[i + 3]
        for j in range(unsigned(start), unsigned(out.size)):
            out[j] = fma(
                p,
                matrix[a, j],
                fma(q, matrix[b, j], fma(r, matrix[c, j], fma(s, matrix[d, j], out[j]))),
            )
    for i in range(count - count % 4, count):
        a, p = unsigned(picks[i]), weights[i]
        for j in range(unsigned(start), unsigned(out.size)):
            out[j] = fma(p, matrix[a, j], out[j])


@subroutine
def factorise(
    gram: Array, picks: Indices, count: int, U: Array, order: Indices, weights: Array, line: Array
) -> int:
    """Factor the picked rows, leaving out those that depend on earlier ones; return how many stay.

    U has one row more than may stay, `order` counts from 0, and `weights` and `line` are scratch.
    """
    kept = 0
    for i in range(count):
        start = min(i, max(0, count - ((count - i + 15) & -16)))  # whole vectors beat a scalar tail
        source = unsigned(picks[i])
        for j in range(unsigned(start), unsigned(count)):
            line[j] = gram[source, picks[j]]
        for p in range(kept):
            weights[p] = -U[p, i]
        add_rows(weights, U, order, kept, start, line[:count])
        if line[i] > SMALLEST_PIVOT and kept < len(U) - 1:
            inverse = 1 / np.sqrt(line[i])
            for j in range(unsigned(start), unsigned(count)):
                U[kept, j] = line[j] * inverse
            kept += 1
        else:
            picks[i] = ~picks[i]
    if kept < count:
        kept = 0
        for i in range(count):
            if picks[i] >= 0:
                picks[kept] = picks[i]
                for p in range(kept + 1):
                    U[p, kept] = U[p, i]
                kept += 1
    return kept


@subroutine
def delete(U: Array, count: int, place: int) -> None:
    """Remove one column, and restore the triangle by Givens rotations."""
    for i in range(count):
        for j in range(unsigned(max(place, i - 1)), unsigned(count - 1)):
            U[i, j] = U[i, j + unsigned(1)]
    for i in range(place, count - 1):
        inverse = 1 / np.sqrt(U[i, i] * U[i, i] + U[i + 1, i] * U[i + 1, i])
        cos, sin = U[i, i] * inverse, U[i + 1, i] * inverse
        upper, lower = U[i], U[i + 1]
        for j in range(unsigned(i), unsigned(count - 1)):
            upper[j], lower[j] = cos * upper[j] + sin * lower[j], cos * lower[j] - sin * upper[j]


@subroutine
def forward(U: Array, count: int, vector: Array) -> float:
    """Replace the vector by U⁻ᵀ·vector, and return its squared length."""
    square = 0.0
    for i in range(count):
        value = vector[i] = vector[i] * (1 / U[i, i])
        square += value * value
        for j in range(unsigned(i + 1), unsigned(count)):
            vector[j] = fma(-value, U[i, j], vector[j])
    return square


@subroutine
def backward(U: Array, count: int, vector: Array) -> None:
    """Replace the vector by U⁻¹·vector."""
    for i in range(count - 1, -1, -1):
        total = 0.0
        for j in range(unsigned(i + 1), unsigned(count)):
            total = accumulate(total, U[i, j] * vector[j])
        vector[i] = (vector[i] - total) * (1 / U[i, i])
