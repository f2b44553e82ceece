"""Matrices for which a site is stationary with a chosen margin.

Rounding moves the margin and the point, so nothing chosen here is used to judge.
"""

from __future__ import annotations

import numpy as np
from numpy.random import Generator
from scipy.linalg import null_space

from campaign.precise import precise
from campaign.sites import Site


def plant(
    rng: Generator, site: Site, margin: float, weak: tuple[float, ...] = (), repeats: int = 1
) -> np.ndarray:
    """X of norm about one. The first multipliers are `weak`; the margin is that of the firm rows' face.

    `repeats` eigenvalues on that face share the margin.
    """
    region, n = site.region, len(site.point)
    v = site.point / np.linalg.norm(site.point)
    gradients = region.gradients(precise(v)).astype(float)
    active = gradients @ v < 1e-13
    weights = rng.uniform(0.2, 1, len(gradients)) * active
    for boundary, _, own in region.by_block(weights):
        own[:] = own[0] * (np.array(boundary.central_multipliers()) + rng.uniform(-0.2, 0.2, len(own)))
    chosen = rng.permutation(np.flatnonzero(active & ~region.is_equality))[: len(weak)]
    weights[chosen] = weak[: len(chosen)]
    active[chosen] = rng.random() < 0.5

    across, noise = np.eye(n) - np.outer(v, v), rng.normal(size=(n, n)) / np.sqrt(2 * n)
    value, multiplier = rng.normal(), weights @ gradients
    X = across @ (noise + noise.T) @ across + value * np.outer(v, v)
    X -= np.outer(multiplier, v) + np.outer(v, multiplier)
    critical = null_space(np.vstack([gradients[active], v]), 1e-13)
    curvature = region.curvature(precise(v), precise(weights)).astype(float)
    values, vectors = np.linalg.eigh(critical.T @ (X - curvature) @ critical)
    wanted = values - values.max(initial=-np.inf)
    wanted[-repeats:] = 0
    directions = critical @ vectors
    X += directions * (value - margin + wanted - values) @ directions.T
    return np.asarray((X + X.T) / 2)
