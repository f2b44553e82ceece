"""Projection onto power cones, by Hien's reduction to one equation.

The height |z| splits into r, which the projection keeps, and the multiplier μ = |z| − r. The other two
coordinates then solve p(p − x) = αrμ and q(q − y) = (1 − α)rμ, and the equation is p^α·q^(1−α) = r.
The unknown is log(r/μ) and the work is in logarithms: at extreme exponents p, q, r or μ underflows.
"""

from __future__ import annotations

import math

import numpy as np

from coneverify.arrays import Array
from coneverify.kernels.compiled import compiled
from coneverify.kernels.ruled import (
    MAX_STEPS,
    Triple,
    normalised,
    record_curved,
    record_flat,
    rescaled,
    root_step,
    unpack,
)

_FAR = 1e30


@compiled
def _log_root(x: float, r: float, weight: float) -> tuple[float, float, float]:
    """For the positive root of p(p − x) = exp(r + weight): log p, log p − r, and ∂ log p/∂ weight."""
    if x == 0:
        return (weight + r) / 2, (weight - r) / 2, 0.5
    root = math.exp((r + weight) / 2)
    spread = math.hypot(x, 2 * root)
    larger = (abs(x) + spread) / 2
    size = math.log(larger)
    if x > 0:
        return size, size - r, (root / larger) * (root / spread)
    return r + weight - size, weight - size, larger / spread


@compiled
def _direction(a: float, b: float, c: float) -> tuple[Triple, float]:
    """The direction of (eᵃ, eᵇ, eᶜ), and the logarithm of its length."""
    top = max(a, b, c)
    direction, length = normalised(math.exp(a - top), math.exp(b - top), math.exp(c - top))
    return direction, top + math.log(length)


@compiled
def _logarithms(x: float, y: float, height: float, alpha: float) -> tuple[float, float, float, float]:
    """The logarithms of p, q, r and μ."""
    log_height, log_alpha, log_beta = math.log(height), math.log(alpha), math.log1p(-alpha)
    odds, low, high, step = 0.0, -_FAR, _FAR, math.inf
    p = q = r = mu = 0.0
    for _ in range(MAX_STEPS):
        shared = log_height - math.log1p(math.exp(-abs(odds)))
        r, mu = shared + min(odds, 0.0), shared - max(odds, 0.0)
        p, p_excess, p_rate = _log_root(x, r, log_alpha + mu)
        q, q_excess, q_rate = _log_root(y, r, log_beta + mu)
        rate = alpha * p_rate + (1 - alpha) * q_rate
        slope = (1 - rate) * math.exp(mu - log_height) + rate * math.exp(r - log_height)
        value = -alpha * p_excess - (1 - alpha) * q_excess
        odds, low, high, step = root_step(odds, value, slope, low, high, step)
        if step == 0 or abs(value) < 2e-16:
            break
    return p, q, r, mu


@compiled
def _records(points: Array, alphas: Array) -> Array:
    records = np.zeros((len(points), 5, 3))
    for i in range(len(points)):
        x, y, z, scale = rescaled(points[i])
        alpha = alphas[i % alphas.size]
        beta = 1 - alpha
        mean = abs(x) ** alpha * abs(y) ** beta
        inside = x > 0 and y > 0 and mean >= abs(z)
        if inside or (x <= 0 and y <= 0 and mean >= abs(z) * alpha**alpha * beta**beta):
            record_flat(records[i], points[i], (inside, inside, inside))
            continue
        p, q, r, mu = _logarithms(x, y, max(abs(z), 1e-300), alpha)
        ray, ray_size = _direction(p, q, r)
        normal, normal_size = _direction(math.log(alpha) + r - p, math.log(beta) + r - q, 0.0)
        bend = alpha * beta * math.exp(mu + r + 2 * (ray_size - normal_size - p - q))
        sign = math.copysign(1.0, z)
        nearest = (math.exp(p) * scale, math.exp(q) * scale, sign * math.exp(r) * scale)
        if z == 0:
            nearest = (max(points[i, 0], 0.0), max(points[i, 1], 0.0), 0.0)
        ray, normal = (ray[0], ray[1], sign * ray[2]), (normal[0], normal[1], -sign * normal[2])
        record_curved(records[i], nearest, ray, normal, 1 / (1 + bend))
    return records


def solve(points: Array, alphas: Array) -> tuple[Array, Array, Array]:
    """Each row's projection, and its derivative's eigenvectors (columns) and eigenvalues.

    The exponents repeat down the rows.
    """
    return unpack(_records(points, alphas))
