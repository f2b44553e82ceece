"""Projection onto circular cones, of which the second-order cone is the one at 45°.

A cone is given by a unit `axis`, whose trailing zeros may be left out, and the cosine and sine of its
half-angle. A point splits into a height along the axis and a radial part, and the problem is planar.
"""

from __future__ import annotations

import math

import numpy as np

from coneverify.arrays import Array, binary_scale, norms, unit
from coneverify.kernels.batches import over_rows
from coneverify.kernels.compiled import compiled
from coneverify.kernels.rounding import accumulate


@compiled
def _height_and_radius(point: Array, axis: Array, scale: float) -> tuple[float, float]:
    height = squares = 0.0
    for j in range(axis.size):
        height = accumulate(height, axis[j] * (point[j] * scale))
    for j in range(axis.size):
        squares = accumulate(squares, (point[j] * scale - height * axis[j]) ** 2)
    tail = point[axis.size :]
    for j in range(tail.size):
        squares = accumulate(squares, (tail[j] * scale) ** 2)
    return height, math.sqrt(squares)


def project(points: Array, axis: Array, cos: float, sin: float) -> Array:
    """Project each row."""
    result = np.empty(points.shape)
    over_rows(_project, (axis, cos, sin), points, result)
    return result


@compiled
def _project(axis: Array, cos: float, sin: float, points: Array, result: Array) -> None:
    for i in range(len(points)):
        point, scale = points[i], 1.0
        height, radius = _height_and_radius(point, axis, scale)
        if not 1e-100 < abs(height) + radius < 1e100:
            scale = 2.0**700 if abs(height) + radius < 1 else 2.0**-600
            height, radius = _height_and_radius(point, axis, scale)
        length = cos * height + sin * radius
        shrink = 0.0
        if cos * radius <= sin * height and length >= 0:
            shrink = 1.0
        elif length > 0:
            shrink = sin * length / radius
        for j in range(point.size):
            result[i, j] = shrink * point[j] + 0.0  # no negative zeros
        if length > 0 and cos * radius > sin * height:
            for j in range(axis.size):
                entry = (point[j] * scale - height * axis[j]) * shrink + cos * length * axis[j]
                result[i, j] = entry / scale


def split(points: Array, axis: Array) -> tuple[Array, Array]:
    """Each row's height along the axis, and its radial part."""
    height = points[:, : axis.size] @ axis
    radial = points.copy()
    radial[:, : axis.size] -= height[:, None] * axis
    return height, radial


def eigenvalues(points: Array, axis: Array, cos: float, sin: float) -> Array:
    """Of each row's derivative: along the nearest boundary ray, its normal, and around the axis."""
    height, radial = split(points / binary_scale(points), axis)
    radius = norms(radial)
    length, excess = cos * height + sin * radius, cos * radius - sin * height
    # A ray has no interior, and a half-space's polar has none: their axes are not special.
    inside = (excess <= 0) & (length > 0) & (sin > 0)
    along = (length > 0) | (cos == 0)
    around = np.divide(sin * length, radius, out=inside + float(cos == 0), where=radius > 0)
    return np.stack([along, inside, np.clip(around, 0, 1)], axis=1)


def frame(points: Array, axis: Array, cos: float, sin: float) -> Array:
    """For each row, the nearest boundary ray and its normal, as two columns."""
    centre = np.zeros(points.shape[1])
    centre[: axis.size] = axis
    radial = split(points / binary_scale(points), axis)[1]
    radial[norms(radial) < 1e-15, np.argmin(np.abs(centre))] = 1.0
    radial = unit(split(unit(radial), axis)[1])
    return np.stack([cos * centre + sin * radial, cos * radial - sin * centre], axis=2)
