"""The spiked model X = βv₀v₀ᵀ + Z, and what the paper's theorems say about it.

Z is GOE noise: variance 1/n off the diagonal and 2/n on it. Where δ has to be sampled, the bounds use
the upper end of its interval.
"""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from coneverify.arrays import Array, Seed, positive_number, real_array, unit, whole_number
from coneverify.cones.base import Cone
from coneverify.errors import InputError, LimitError
from coneverify.geometry.chi_bar import probability
from coneverify.geometry.dimension import statistical_dimension
from coneverify.parallel import generator
from coneverify.report import Report, aligned

_LARGEST_SIDE = 20_000


def checked_side(n: int) -> int:
    """Return n, if noise of that size fits in memory."""
    if (n := whole_number(n, "n")) > _LARGEST_SIDE:
        raise LimitError(
            f"the noise is a dense matrix, so n is limited to {_LARGEST_SIDE:,}, not {n:,}"
        )
    return n


def noise_matrix(n: int, rng: Seed = None) -> Array:
    """A draw of Z."""
    n = checked_side(n)
    entries = generator(rng).standard_normal((n, n))
    return (entries + entries.T) / math.sqrt(2 * n)


def spiked_matrix(signal: ArrayLike, beta: float, rng: Seed = None) -> Array:
    """A draw of βv₀v₀ᵀ + Z, where v₀ is the flat vector `signal` scaled to length one."""
    direction, strength = _direction(signal, "signal"), strengths(beta)
    if strength.ndim:
        raise InputError(f"beta must be one number, but has shape {strength.shape}")
    return noise_matrix(direction.size, rng) + strength * np.outer(direction, direction)


def risk(estimate: ArrayLike, signal: ArrayLike) -> float:
    """1 − |⟨v, v₀⟩| for two vectors scaled to length one; its mean is the paper's risk.

    >>> round(risk([1, 0], [3, 4]), 6)
    0.4
    """
    v, v0 = _direction(estimate, "estimate"), _direction(signal, "signal")
    if v.shape != v0.shape:
        raise InputError(f"estimate has length {v.size}, but signal has length {v0.size}")
    return float(min((v - v0) @ (v - v0), (v + v0) @ (v + v0)) / 2)


def strengths(beta: ArrayLike) -> Array:
    """Check signal strengths."""
    values = real_array(beta, "beta")
    if (values < 0).any():
        raise InputError(f"beta must not be negative, but holds {values.min():g}")
    return values


@dataclass(frozen=True, repr=False, eq=False)
class SpikedBounds(Report):
    """The theorems for one cone. Each bound fails with probability at most `alpha`."""

    ambient_dim: int
    dimension: float
    alpha: float

    @property
    def noise_bound(self) -> float:
        """Lemma 3.1: a bound on the largest ⟨v, Zv⟩ over the cone's unit vectors."""
        return self._noise(self.dimension, self.alpha)

    def noise_pvalue(self, value: float, scale: float = 1.0) -> float:
        """A bound on the chance that `scale`·Z alone reaches `value` in the cone."""
        reached = real_array(value, "value")
        if reached.ndim:
            raise InputError(f"value must be one number, but has shape {reached.shape}")
        excess = max(float(reached) / positive_number(scale, "scale") - self._noise(self.dimension), 0)
        return math.exp(-self.ambient_dim * excess * excess / 4)

    def cone_bound(self, beta: ArrayLike) -> Array:
        """Theorem 2, first bound on the risk of the maximiser: (4√(δ/n) + 2t)/β, at most 1."""
        return self._relative(self.dimension, beta)

    def spectral_bound(self, beta: ArrayLike) -> Array:
        """Theorem 2, second bound: 4‖Z‖²/β² with ‖Z‖ ≤ 2 + t, at most 1. It holds for PCA too."""
        return self._relative(self.ambient_dim, beta) ** 2

    def required_signal(self, risk: float = 0.1) -> float:
        """The least β at which one of the two bounds guarantees this risk."""
        risk = probability(risk, "risk")
        return min(self._swing(self.dimension) / risk, self._swing(self.ambient_dim) / math.sqrt(risk))

    @property
    def threshold_rate(self) -> float:
        """Theorem 1: below an unspecified multiple of this β, no estimator beats `minimax_rate`."""
        return math.sqrt(self.dimension / self.ambient_dim)

    @property
    def minimax_rate(self) -> float:
        """Theorem 1: (δ/n)/log(n/δ), with a logarithm of at least 1. A rate, not a bound."""
        share = self.dimension / self.ambient_dim
        return share / max(-math.log(share), 1.0)

    def _noise(self, dimension: float, alpha: float = 1.0) -> float:
        return 2 * (math.sqrt(dimension) + math.sqrt(-math.log(alpha))) / math.sqrt(self.ambient_dim)

    def _swing(self, dimension: float) -> float:
        """The noise bounds for Z and −Z added, each given half of the failure probability."""
        return 2 * self._noise(dimension, self.alpha / 2)

    def _relative(self, dimension: float, beta: ArrayLike) -> Array:
        swing = self._swing(dimension)
        return swing / np.maximum(strengths(beta), swing)

    def __str__(self) -> str:
        rate = f"risk ≳ {self.minimax_rate:.3g} when β ≲ {self.threshold_rate:.3g} (constants unknown)"
        return aligned(
            f"Spiked model with n = {self.ambient_dim}, δ = {self.dimension:.5g}, α = {self.alpha:g}",
            [
                ("noise alone", f"λ ≤ {self.noise_bound:.4g}"),
                ("risk ≤ 0.1", f"guaranteed once β ≥ {self.required_signal(0.1):.4g}"),
                ("minimax rate", rate),
            ],
        )


def spiked_bounds(
    cone: Cone, alpha: float = 0.05, rng: Seed = None, n_jobs: int | None = 1
) -> SpikedBounds:
    """How large noise can look in this cone, and how strong a signal has to be.

    >>> from coneverify.cones import Orthant
    >>> round(spiked_bounds(Orthant(10_000)).noise_bound, 3)  # √2, and a little for the tail
    1.449
    """
    alpha = probability(alpha, "alpha")
    estimate = statistical_dimension(cone, rng=rng, n_jobs=n_jobs)
    if estimate.value < 1e-9:
        raise InputError("the cone is {0}: it holds no unit vector")
    return SpikedBounds(cone.ambient_dim, estimate.interval[1], alpha)


def _direction(vector: ArrayLike, name: str) -> Array:
    values = real_array(vector, name)
    if values.ndim != 1:
        raise InputError(f"{name} must be a vector (see Cone.flatten), but has shape {values.shape}")
    if not values.any():
        raise InputError(f"{name} is zero, and so has no direction")
    return unit(values)
