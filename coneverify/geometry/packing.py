"""Packing numbers of a cone's unit vectors, and the two sides of Lemma 2.3."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from coneverify.arrays import Array, Indices, Mask, Seed, real_array, whole_number
from coneverify.cones.base import Cone
from coneverify.errors import InputError, LimitError
from coneverify.geometry.oracles import checked_cone, directions
from coneverify.parallel import generator
from coneverify.report import Report, aligned

_SATURATED_SHARE = 0.1
_MOST_ENTRIES = 2**27
_MOST_SAMPLES = 100_000
_MOST_WORK = 2 * 10**11  # samples²·n


@dataclass(frozen=True, repr=False, eq=False)
class Packing(Report):
    """For each of `epsilons`, how many unit vectors of the cone were found more than ε apart."""

    epsilons: Array
    counts: Indices
    """Lower bounds on the packing numbers N(ε)."""
    saturated: Mask
    """Where a count is limited by the samples rather than by the cone."""
    points: Array
    """Flat unit vectors; the first `counts[i]` are more than `epsilons[i]` apart."""
    sudakov_rate: float
    """sup ε√log N(ε): the width is at least an unspecified multiple of it."""
    dudley_rate: float
    """inf 2√n·ε(1 + √log(2/ε)) + (2 − ε)√log N(ε) over ε ≤ 1: at most a multiple of it."""

    def __str__(self) -> str:
        rows = [
            (f"N({epsilon:.3g})", f"≥ {count}" + (" (limited by the samples)" if saturated else ""))
            for epsilon, count, saturated in zip(
                self.epsilons, self.counts, self.saturated, strict=True
            )
        ]
        rates = f"{self.sudakov_rate:.3g} ≲ w ≲ {self.dudley_rate:.3g} (constants unknown)"
        return aligned("Packing numbers", [*rows, ("rates", rates)])


def packing_numbers(
    cone: Cone,
    epsilons: ArrayLike = (0.1, 0.25, 0.5, 0.75, 1.0, 1.25, 1.5),
    samples: int = 2000,
    rng: Seed = None,
) -> Packing:
    """Pack projections of Gaussian points greedily, always adding the one farthest from the rest.

    The two rates range over `epsilons`. Where a count is saturated, the upper one uses the sphere's
    N(ε) ≤ (1 + 2/ε)ⁿ instead.
    """
    dim, samples = checked_cone(cone).ambient_dim, whole_number(samples, "samples", least=2)
    radii = np.array(real_array(epsilons, "epsilons"), ndmin=1)
    if radii.ndim != 1 or not radii.size or radii.min() < 1e-6:
        raise InputError("epsilons must be a nonempty list of numbers, each at least 1e-6")
    if samples > (most := min(_MOST_SAMPLES, _MOST_ENTRIES // dim, math.isqrt(_MOST_WORK // dim))):
        raise LimitError(f"a packing in dimension {dim} takes at most {most:,} samples")
    units = directions(cone, generator(rng).standard_normal((samples // 2, dim)))
    points, separations = _farthest_first(units, radii.min())
    counts = (separations > radii[:, None]).sum(axis=1)
    saturated = counts > _SATURATED_SHARE * samples
    # ε = 1 is always tried, with the sphere's bound, so that the infimum is over something.
    small = np.r_[radii[radii <= 1], 1.0]
    sphere = dim * np.log1p(2 / small)
    entropy = np.where(np.r_[saturated[radii <= 1], True], sphere, np.log(np.r_[counts[radii <= 1], 1]))
    upper = 2 * math.sqrt(dim) * small * (1 + np.sqrt(np.log(2 / small))) + (2 - small) * entropy**0.5
    lower = radii * np.sqrt(np.log(counts))
    return Packing(radii, counts, saturated, points, float(lower.max()), float(upper.min()))


def _farthest_first(units: Array, least: float) -> tuple[Array, Array]:
    """Points in greedy order, with each one's distance from those before it, down to `least`."""
    chosen, separations = [], []
    closeness = np.full(len(units), -np.inf)
    index = int((units @ units[0]).argmin())  # starting at an edge packs more
    while (separation := math.sqrt(max(2 - 2 * closeness[index], 0))) > least:
        chosen.append(index)
        separations.append(separation)
        closeness = np.maximum(closeness, units @ units[index])
        index = int(closeness.argmin())
    return units[chosen], np.array(separations)
