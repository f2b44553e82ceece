"""The chi-bar-squared distribution, and the likelihood-ratio test of a cone restriction."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from coneverify.arrays import Array, Indices, Seed, norms, positive_number, real_array
from coneverify.cones.base import Cone
from coneverify.errors import InputError
from coneverify.geometry.oracles import checked_cone, subspace_dimension, vanishes
from coneverify.geometry.volumes import IntrinsicVolumes, volumes_of
from coneverify.parallel import generator
from coneverify.report import Report, aligned

_ROUNDING = 1e-11


@dataclass(frozen=True, repr=False, eq=False)
class ChiBarSquared(Report):
    """The law of ‖Pg‖²: χ² with k degrees of freedom with probability `weights[k]`."""

    weights: Array

    def sf(self, x: ArrayLike) -> Any:
        """P(‖Pg‖² > x)."""
        return _chi_tails(np.arange(self.weights.size), real_array(x, "x")) @ self.weights

    def cdf(self, x: ArrayLike) -> Any:
        """P(‖Pg‖² ≤ x)."""
        return 1 - self.sf(x)

    def critical_value(self, alpha: float = 0.05) -> float:
        """The least x that is exceeded with probability at most `alpha`."""
        from scipy.optimize import brentq

        alpha = probability(alpha, "alpha")
        if self.sf(0.0) <= alpha:
            return 0.0
        return float(brentq(lambda x: self.sf(x) - alpha, 0, special.chdtri(self.weights.size, alpha)))

    def __str__(self) -> str:
        mean = self.weights @ np.arange(self.weights.size)
        return f"Chi-bar-squared with mean {mean:.5g} and 5% critical value {self.critical_value():.5g}"


@dataclass(frozen=True, repr=False, eq=False)
class ConeTest(Report):
    """A likelihood-ratio statistic and its p-value; `stderr` is the error that sampled weights add."""

    statistic: float
    pvalue: float
    stderr: float
    distribution: str
    """"chi-bar-squared" for a known sigma, else "E-bar-squared"."""

    def __str__(self) -> str:
        error = f" ± {self.stderr:.1g}" if self.stderr else ""
        rows = [("statistic", f"{self.statistic:.6g}"), ("p-value", f"{self.pvalue:.4g}{error}")]
        return aligned(f"Cone test ({self.distribution})", rows)


def probability(value: float, name: str) -> float:
    """Return `value` as a float strictly between 0 and 1."""
    if (number := positive_number(value, name)) >= 1:
        raise InputError(f"{name} must be below 1, not {value!r}")
    return number


def chi_bar_squared(
    cone: Cone | IntrinsicVolumes, rng: Seed = None, n_jobs: int | None = 1
) -> ChiBarSquared:
    """The distribution of ‖Pg‖², from a cone or from its intrinsic volumes.

    >>> from coneverify.cones import Orthant
    >>> round(chi_bar_squared(Orthant(1)).critical_value(0.05), 4)  # 1.6449²
    2.7055
    """
    return ChiBarSquared(volumes_of(cone, rng, n_jobs).values)


def cone_test(
    y: ArrayLike,
    cone: Cone,
    null: Cone | None = None,
    sigma: float | None = None,
    volumes: IntrinsicVolumes | None = None,
    rng: Seed = None,
    n_jobs: int | None = 1,
) -> ConeTest:
    """Test whether the mean of y ~ N(mean, sigma²·I) lies in `null`, against its lying in `cone`.

    `null` is a subspace inside the cone, {0} by default. Without `sigma` the statistic is the share
    of the sum of squares that the cone explains. Pass the cone's `volumes` to reuse or refine them.
    """
    point, rng = checked_cone(cone).flatten_one(y, "y"), generator(rng)
    sigma = None if sigma is None else positive_number(sigma, "sigma")
    null_dim = 0 if null is None else _subspace_dim(checked_cone(null, "null"), cone, rng)
    volumes = volumes_of(cone if volumes is None else volumes, rng, n_jobs)
    if volumes.values.size != point.size + 1:
        raise InputError(f"volumes has {volumes.values.size} values; this cone has {point.size + 1}")
    residual = point if null is None else point - null.project_flat(point)
    explained = float(norms(cone.project_flat(residual)))
    degrees = np.maximum(np.arange(point.size + 1) - null_dim, 0)
    # A statistic of zero has positive probability, so rounding must not lift it off that atom.
    if explained <= _ROUNDING * norms(residual) + 4 * np.finfo(float).eps * norms(point):
        statistic, tails = 0.0, np.ones(degrees.size)
    elif sigma is None:
        statistic = min(explained / float(norms(residual)), 1.0) ** 2
        tails = _beta_tails(degrees, point.size - null_dim, statistic)
    else:
        statistic = (explained / sigma) * (explained / sigma)
        tails = _chi_tails(degrees, np.array(statistic))
    pvalue = min(float(tails @ volumes.values), 1.0)
    stderr = math.hypot(*(volumes.stderr * (tails - pvalue)))
    return ConeTest(statistic, pvalue, stderr, "E-bar-squared" if sigma is None else "chi-bar-squared")


def _chi_tails(degrees: Indices, x: Array) -> Array:
    """P(χ² > x) for each degree, along a new last axis."""
    x = x[..., None]
    return np.where(degrees > 0, special.chdtrc(np.maximum(degrees, 1), np.maximum(x, 0)), x < 0)


def _beta_tails(degrees: Indices, dim: int, share: float) -> Array:
    """P(Beta(k/2, (dim − k)/2) ≥ share) for each degree k, given a positive share."""
    half = np.clip(degrees, 0.5, dim - 0.5) / 2
    tails = special.betaincc(half, dim / 2 - half, share)
    return np.where(degrees == 0, 0.0, np.where(degrees == dim, 1.0, tails))


def _subspace_dim(null: Cone, cone: Cone, rng: np.random.Generator) -> int:
    if null.ambient_dim != cone.ambient_dim:
        raise InputError(f"null has points of shape {null.shape}, but the cone has {cone.shape}")
    if null.labels and cone.labels and null.labels != cone.labels:
        raise InputError("null must have the cone's labels in the same order; give it that `nodelist`")
    if (dimension := subspace_dimension(null, rng)) is None:
        raise InputError("null must be a linear subspace")
    points = rng.standard_normal((4, cone.ambient_dim))
    signed = np.vstack([points, -points])
    members = null.project_flat(signed)
    if not vanishes(cone.project_flat(members) - members, signed).all():
        raise InputError("null must lie inside the cone")
    return dimension
