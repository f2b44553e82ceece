"""The Gaussian width w = E max{⟨g, v⟩ : v in the cone, ‖v‖ = 1}."""

from __future__ import annotations

import math
from functools import partial

import numpy as np
from scipy import special

from coneverify.arrays import Array, Seed
from coneverify.cones.base import Cone
from coneverify.geometry.estimate import Estimate, exact, sampled
from coneverify.geometry.oracles import (
    checked_cone,
    directions,
    squares,
    vanishes,
)
from coneverify.geometry.polar_support import PolarSupport, polar_support
from coneverify.geometry.sampling import MAX_SAMPLES, Integrand, Plan

_NAME = "Gaussian width"
_SCOUTS, _SCOUT_ENTRIES = 32, 2**22
_FLOOR = 1e-3
_NEGLIGIBLE = 1e-13


def gaussian_width(
    cone: Cone,
    rtol: float = 0.01,
    samples: int | None = None,
    method: str = "auto",
    rng: Seed = None,
    n_jobs: int | None = 1,
    max_samples: int = MAX_SAMPLES,
) -> Estimate:
    """The width of the cone's part of the unit sphere. The arguments are `statistical_dimension`'s.

    The maximum is ‖Pg‖ unless g lies in the polar cone, where it is negative. If the extreme rays are
    unknown those samples are bracketed: `value` uses the best vectors found, and `interval` reaches
    up by `bracket`. As a ray has width 0, `rtol` is relative to at least 0.001.

    >>> from coneverify.cones import Subspace
    >>> round(gaussian_width(Subspace([[1, 1]])).value, 6)  # E|g| = √(2/π)
    0.797885
    """
    dim = checked_cone(cone).ambient_dim
    plan = Plan.of(dim, rtol, samples, method, rng, n_jobs, max_samples)
    volumes = cone.known_volumes() if plan.closed_form_allowed else None
    if volumes is not None and volumes[0] < _NEGLIGIBLE:
        return exact(_NAME, float(volumes @ _chi_mean(np.arange(dim + 1.0))), math.sqrt(dim))
    scouts = min(_SCOUTS, max(2, _SCOUT_ENTRIES // dim))
    units = directions(cone, plan.rng.standard_normal((scouts, dim)))
    columns = partial(_columns, cone, polar_support(cone, units))
    return sampled(_NAME, Integrand(columns, dim, jump=0.0, floor=_FLOOR), plan, math.sqrt(dim))


def _chi_mean(dims: Array) -> Array:
    """E‖g‖ in each dimension."""
    means: Array = math.sqrt(2) * special.poch(dims / 2, 0.5)
    return means


def _columns(cone: Cone, in_polar: PolarSupport, points: Array) -> Array:
    inside = cone.project_flat(points)
    # No control variate: the trace leaves a residual so skewed that intervals would not cover.
    support, control, gap = np.sqrt(squares(inside)), np.zeros(len(points)), np.zeros(len(points))
    polar = vanishes(inside, points)
    if polar.any():
        support[polar], gap[polar] = in_polar(points[polar])
    rescale = _chi_mean(np.array(float(cone.ambient_dim))) / np.sqrt(squares(points))
    return np.column_stack([support * rescale, control, gap * rescale])
