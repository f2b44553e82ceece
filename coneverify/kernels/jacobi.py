"""Projection of small, slowly changing matrices onto the PSD cone, by warm-started Jacobi sweeps.

In the eigenvectors of the last iterate a matrix is nearly diagonal, and one sweep squares what is left.
The result is a step of an iteration, not a checked projection.
"""

from __future__ import annotations

import math

import numpy as np

from coneverify.arrays import Array, Indices
from coneverify.kernels.compiled import compiled
from coneverify.kernels.rounding import dot

LARGEST_SIDE = 16
"""Beyond this, LAPACK is faster from a cold start."""


@compiled
def project(z: Array, result: Array, start: int, bases: Array, live: Indices) -> None:
    """Project the flat matrices that follow column `start` of each row i; update `bases[live[i]]`."""
    side = bases.shape[2]
    matrix, half = np.empty((side, side)), np.empty((side, side))
    for point in range(len(live)):
        place = start
        for block in range(bases.shape[1]):
            vectors, first = bases[live[point], block], place  # one vector a row
            for i in range(side):
                for j in range(i, side):
                    matrix[i, j] = matrix[j, i] = z[point, place] * (1.0 if i == j else math.sqrt(0.5))
                    place += 1
            np.dot(vectors, matrix, half)
            np.dot(half, vectors.T, matrix)
            _sweep(matrix, vectors)
            for i in range(side):
                # Rotations let the lengths drift by a rounding error each.
                weight = max(matrix[i, i], 0.0) / dot(vectors[i], vectors[i]) ** 2
                for j in range(side):
                    half[i, j] = weight * vectors[i, j]
            np.dot(half.T, vectors, matrix)
            for i in range(side):
                for j in range(i, side):
                    result[point, first] = matrix[i, j] * (1.0 if i == j else math.sqrt(2.0))
                    first += 1


@compiled
def _sweep(matrix: Array, vectors: Array) -> None:
    side = len(matrix)
    for gap in range(1, side):
        for p in range(side - gap):
            q = p + gap
            off, spread = matrix[p, q], (matrix[q, q] - matrix[p, p]) / 2
            if abs(off) < 1e-17:
                continue
            tan = off / (spread + math.copysign(math.sqrt(spread * spread + off * off), spread))
            cos = 1 / math.sqrt(1 + tan * tan)
            sin, low, high = tan * cos, matrix[p, p] - tan * off, matrix[q, q] + tan * off
            for k in range(side):
                a, b = matrix[p, k], matrix[q, k]
                matrix[p, k] = matrix[k, p] = cos * a - sin * b
                matrix[q, k] = matrix[k, q] = sin * a + cos * b
                a, b = vectors[p, k], vectors[q, k]
                vectors[p, k], vectors[q, k] = cos * a - sin * b, sin * a + cos * b
            matrix[p, p], matrix[q, q], matrix[p, q], matrix[q, p] = low, high, 0.0, 0.0
