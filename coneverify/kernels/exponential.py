"""Projection onto the exponential cone, by Friberg's reduction to one equation.

The boundary rays are (ρ, 1, e^ρ), with normals (1, 1 − ρ, −e^−ρ). The equation says that the point lies
in the plane of the two. Everything is scaled by e^−|ρ|, so that nothing overflows beside the flat face.
"""

from __future__ import annotations

import math

import numpy as np

from coneverify.arrays import Array
from coneverify.kernels.compiled import compiled
from coneverify.kernels.ruled import (
    MAX_STEPS,
    normalised,
    record_curved,
    record_flat,
    rescaled,
    root_step,
    unpack,
)

_FAR = 1e100


@compiled
def _ray_parameter(x: float, y: float, z: float) -> float:
    # Between these ends the ray and the normal both have positive coefficients.
    low = min(1 - y / x, _FAR) if x > 0 else -_FAR
    high = max(x / y, -_FAR) if y > 0 else _FAR
    low, high = max(low, -_FAR), min(high, _FAR)
    rho, step = min(max(0.0, low), high), math.inf
    for _ in range(MAX_STEPS):
        small = math.exp(-abs(rho))
        up, down, sign = (1.0, small * small, 1.0) if rho > 0 else (small * small, 1.0, -1.0)
        ray, normal, level = (rho - 1) * x + y, x - rho * y, rho * (rho - 1) + 1
        value = ray * up - normal * down - level * z * small
        slope = (x + (1 - sign) * ray) * up + (y + (1 + sign) * normal) * down
        slope -= (2 * rho - 1 - sign * level) * z * small
        rho, low, high, step = root_step(rho, value, slope, low, high, step)
        if step == 0:
            break
    return rho


@compiled
def _records(points: Array) -> Array:
    records = np.zeros((len(points), 5, 3))
    for i in range(len(points)):
        x, y, z, scale = rescaled(points[i])
        if x <= 0 and y <= 0:
            record_flat(records[i], points[i], (True, False, z > 0))
            continue
        inside = y > 0 and z > 0 and y * math.exp(x / y) <= z
        if inside or (x > 0 and z < 0 and x * math.exp(y / x - 1) <= -z):
            record_flat(records[i], points[i], (inside, inside, inside))
            continue
        rho = _ray_parameter(x, y, z)
        up, down = math.exp(min(rho, 0.0)), math.exp(-max(rho, 0.0))
        ray, ray_size = normalised(rho * down, down, up)
        normal, normal_size = normalised(up, (1 - rho) * up, -down)
        length = max(x * ray[0] + y * ray[1] + z * ray[2], 0.0)
        distance = max(x * normal[0] + y * normal[1] + z * normal[2], 0.0)
        bend = math.exp(rho + 3 * math.log(ray_size / normal_size) + math.log(distance / length))
        across = 1 / (1 + bend) if length > 0 else 0.0
        nearest = (length * ray[0] * scale, length * ray[1] * scale, length * ray[2] * scale)
        record_curved(records[i], nearest, ray, normal, across)
    return records


def solve(points: Array) -> tuple[Array, Array, Array]:
    """Each row's projection, and its derivative's eigenvectors (columns) and eigenvalues."""
    return unpack(_records(points))
