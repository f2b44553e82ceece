"""What the exponential and power cones share: a boundary that is a one-parameter family of rays.

A point outside the cone and its polar is the sum of a boundary ray and that ray's normal, and one
scalar equation finds them. The derivative has the eigenvalue 1 along the ray, 0 along the normal,
and 1/(1 + curvature) across both. Each kernel fills a 5×3 *record* for each point: the projection, the
derivative's eigenvalues, and its three eigenvectors.
"""

from __future__ import annotations

import math

from coneverify.arrays import Array
from coneverify.kernels.compiled import compiled

MAX_STEPS = 200
Triple = tuple[float, float, float]


def unpack(records: Array) -> tuple[Array, Array, Array]:
    """The projections, and the derivatives' eigenvectors (columns) and eigenvalues."""
    return records[:, 0].copy(), records[:, 2:].swapaxes(1, 2), records[:, 1]


@compiled
def rescaled(point: Array) -> tuple[float, float, float, float]:
    """The point over a power of two near its largest entry, and that power."""
    largest = max(abs(point[0]), abs(point[1]), abs(point[2]))
    scale = math.ldexp(0.5, math.frexp(largest)[1])
    return point[0] / scale, point[1] / scale, point[2] / scale, scale


@compiled
def root_step(
    at: float, value: float, slope: float, low: float, high: float, last: float
) -> tuple[float, float, float, float]:
    """One safeguarded Newton step on a function that crosses zero upwards in [low, high].

    Returns the next guess, the bracket, and the step's length, which is zero on convergence.
    """
    low, high = (at, high) if value < 0 else (low, at)
    resolution = 4e-16 * (1 + abs(at))
    step = abs(value / slope)
    if value == 0 or high - low <= resolution or (slope > 0 and step <= resolution):
        return at, low, high, 0.0
    guess = at - value / slope
    if not (low <= guess <= high and step < last / 2):
        wide = high - low > 1 + min(abs(low), abs(high))
        guess = math.sinh((math.asinh(low) + math.asinh(high)) / 2) if wide else (low + high) / 2
    return guess, low, high, abs(guess - at)


@compiled
def normalised(x: float, y: float, z: float) -> tuple[Triple, float]:
    """The direction and the length of a vector of moderate size."""
    length = math.sqrt(x * x + y * y + z * z)
    return (x / length, y / length, z / length), length


@compiled
def record_flat(record: Array, point: Array, kept: tuple[bool, bool, bool]) -> None:
    """Record a projection that keeps some coordinates and zeroes the others."""
    for j in range(3):
        record[0, j] = point[j] if kept[j] else 0.0
        record[1, j] = kept[j]
        record[2 + j, j] = 1.0


@compiled
def record_curved(record: Array, nearest: Triple, ray: Triple, normal: Triple, across: float) -> None:
    """Record a projection onto the curved boundary, with the eigenvalue `across`."""
    record[1, 0], record[1, 2] = 1.0, across
    for j in range(3):
        record[0, j], record[2, j], record[3, j] = nearest[j], ray[j], normal[j]
        after, before = (j + 1) % 3, (j + 2) % 3
        record[4, j] = ray[after] * normal[before] - ray[before] * normal[after]
