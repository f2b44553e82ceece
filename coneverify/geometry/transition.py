"""The phase transition of a random linear inverse problem."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from coneverify.arrays import Array, Indices, Seed
from coneverify.cones.base import Cone
from coneverify.geometry.chi_bar import probability
from coneverify.geometry.volumes import IntrinsicVolumes, volumes_of
from coneverify.report import Report, aligned


@dataclass(frozen=True, repr=False, eq=False)
class PhaseTransition(Report):
    """`probability[m]` is the chance of recovery from m Gaussian measurements, for m = 0, …, n."""

    measurements: Indices
    probability: Array
    dimension: float
    """The statistical dimension, where the transition lies."""

    def needed(self, success: float = 0.95) -> int:
        """The fewest measurements that succeed with at least this probability."""
        return int(np.argmax(self.probability >= probability(success, "success") - 1e-12))

    def __str__(self) -> str:
        rows = [(f"{p:.0%} success", f"{self.needed(p)} measurements") for p in (0.05, 0.5, 0.95)]
        return aligned(f"Phase transition at {self.dimension:.4g} of {self.measurements[-1]}", rows)


def phase_transition(
    cone: Cone | IntrinsicVolumes, rng: Seed = None, n_jobs: int | None = 1
) -> PhaseTransition:
    """The chance that the null space of an m×n Gaussian matrix A meets the cone in 0 alone.

    For the descent cone of f at x₀, that is the chance that x₀ is the only solution of "minimise
    f(x) subject to Ax = Ax₀". By the Crofton formula it is 2(vₘ₋₁ + vₘ₋₃ + …).

    >>> from coneverify.cones import Orthant
    >>> phase_transition(Orthant(3)).probability
    array([0.  , 0.25, 0.75, 1.  ])
    """
    volumes = volumes_of(cone, rng, n_jobs)
    values, measurements = volumes.values, np.arange(volumes.values.size)
    if values.max() > 0.9:  # a subspace: any other cone has no volume above ½
        chances = (measurements >= values.argmax()).astype(float)
    else:
        chances = np.zeros(values.size + 1)
        for parity in (0, 1):
            chances[parity + 1 :: 2] = np.cumsum(values[parity::2]) / values[parity::2].sum()
        # Sampling can leave the two parities slightly out of order.
        chances = np.minimum(np.maximum.accumulate(chances[:-1]), 1.0)
    return PhaseTransition(measurements, chances, volumes.dimension)
