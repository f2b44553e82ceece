"""Intrinsic volumes from the angle between g and the cone.

With probability vₖ, ‖Pg‖²/‖g‖² is Beta(k/2, (n − k)/2): 0 for k = 0 and 1 for k = n. Neighbouring
components overlap, so the fit also asks that log vₖ bends smoothly, and that the even and the odd
volumes each sum to ½ (Gauss–Bonnet). Standard errors come from the curvature of that whole objective.
"""

from __future__ import annotations

import math

import numpy as np
from scipy import special

from coneverify.arrays import Array, Indices
from coneverify.cones.base import Cone
from coneverify.errors import AccuracyError
from coneverify.geometry.oracles import squares, vanishes

_LARGEST_LOG_CHANGE = 30.0
_PARITY_WEIGHT = 1e4


def _edges(dim: int) -> Array:
    """Bins of ‖Pg‖²/‖g‖², equal in angle and each about half a component's standard deviation."""
    return np.sin(np.linspace(0, math.pi / 2, 16 + math.ceil(6 * math.sqrt(dim)))) ** 2


def histogram(cone: Cone, points: Array) -> Array:
    """How many points lie in the polar, in each bin, and in the cone."""
    inside = cone.project_flat(points)
    polar, within = vanishes(inside, points), vanishes(points - inside, points)
    shares = (squares(inside) / squares(points))[~(polar | within)]
    counts = np.histogram(np.minimum(shares, 1.0), _edges(points.shape[1]))[0]
    return np.concatenate([[polar.sum()], counts, [within.sum()]]).astype(float)


def fit(counts: Array, dim: int) -> tuple[Array, Array]:
    """The volumes that explain a histogram, and their standard errors."""
    total = counts.sum()
    mean, variance = _moments(counts / total, dim)
    reach = 6 * math.sqrt(variance) + 4
    degrees = np.arange(max(math.floor(mean - reach), 0), min(math.ceil(mean + reach), dim) + 1)
    weights, errors = _penalised_fit(counts, _components(degrees, dim), degrees, mean, variance)
    values, stderr = np.zeros(dim + 1), np.zeros(dim + 1)
    values[degrees], stderr[degrees] = weights, errors
    return values, np.hypot(stderr, 1 / total)


def _components(degrees: Indices, dim: int) -> Array:
    """The chance of each bin (row) under each degree (column)."""
    half = np.clip(degrees, 0.5, dim - 0.5) / 2
    between = np.diff(special.betainc(half, dim / 2 - half, _edges(dim)[:, None]), axis=0)
    return np.vstack([degrees == 0, between * ((degrees > 0) & (degrees < dim)), degrees == dim])


def _moments(frequencies: Array, dim: int) -> tuple[float, float]:
    """A first guess at the mean and variance of the degree."""
    edges = _edges(dim)
    shares = np.r_[0.0, (edges[1:] + edges[:-1]) / 2, 1.0]
    mean = dim * frequencies @ shares
    return mean, max(dim * (dim + 2) * frequencies @ shares**2 - 2 * mean - mean**2, 0.25)


def _penalised_fit(
    counts: Array, components: Array, degrees: Indices, mean: float, variance: float
) -> tuple[Array, Array]:
    from scipy.optimize import least_squares

    total, identity = counts.sum(), np.eye(degrees.size)
    guess = -((degrees - mean) ** 2) / (2 * variance)
    # The two end volumes are counted directly, and need not continue the curve.
    inner = identity[(components[0] == 0) & (components[-1] == 0)]
    smoothness = np.diff(inner, 3, axis=0) * max(variance / 2, 1.0)
    prior = np.vstack([smoothness, identity / _LARGEST_LOG_CHANGE])
    parity = _PARITY_WEIGHT * (-1.0) ** degrees

    def weights_of(change: Array) -> tuple[Array, Array]:
        weights = special.softmax(guess + change)
        return weights, np.diag(weights) - np.outer(weights, weights)

    def residuals(change: Array) -> Array:
        # The square root of a count has variance ¼.
        weights = weights_of(change)[0]
        misfit = 2 * (np.sqrt(total * components @ weights + 0.25) - np.sqrt(counts + 0.25))
        return np.concatenate([misfit, [parity @ weights], prior @ change])

    def jacobian(change: Array) -> Array:
        weights, slopes = weights_of(change)
        rows = total * components / np.sqrt(total * components @ weights + 0.25)[:, None]
        return np.vstack([rows @ slopes, parity @ slopes, prior])

    solution = least_squares(residuals, np.zeros(degrees.size), jacobian, max_nfev=2000)
    if (solution.fun[: counts.size] ** 2).sum() > 3 * counts.size + 50:
        raise AccuracyError("no intrinsic volumes fit these projections; try cross_check(cone)")
    weights, slopes = weights_of(solution.x)
    linear = np.sqrt(squares(slopes @ np.linalg.pinv(solution.jac)))
    # The errors are those of log vₖ, so a small volume can be much further above its fit than below.
    upward = weights * np.expm1(2 * np.minimum(linear / (weights + 1e-300), 4.0)) / 2
    return weights, np.clip(upward, linear, linear.max())
