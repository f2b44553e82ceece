"""The statistical dimension δ = E‖Pg‖² = E tr D(g)."""

from __future__ import annotations

from functools import partial

import numpy as np

from coneverify.arrays import Array, Seed
from coneverify.cones.base import Cone
from coneverify.geometry.estimate import Estimate, exact, sampled
from coneverify.geometry.oracles import checked_cone, has_trace, squares
from coneverify.geometry.sampling import MAX_SAMPLES, Integrand, Plan

_NAME = "statistical dimension"


def statistical_dimension(
    cone: Cone,
    rtol: float = 0.01,
    samples: int | None = None,
    method: str = "auto",
    rng: Seed = None,
    n_jobs: int | None = 1,
    max_samples: int = MAX_SAMPLES,
) -> Estimate:
    """The mean squared length of the projection of a standard Gaussian point.

    A closed form is used where one is known, unless `method` is "monte_carlo". Sampling goes on until
    the 95% interval's half-width is `rtol`·value or `max_samples` is reached, or for a fixed number
    of `samples` (rounded up to whole pairs ±g).

    >>> from coneverify.cones import Orthant
    >>> statistical_dimension(Orthant(10)).value
    5.0
    """
    dim = checked_cone(cone).ambient_dim
    plan = Plan.of(dim, rtol, samples, method, rng, n_jobs, max_samples)
    if plan.closed_form_allowed and (known := cone.known_dimension()) is not None:
        return exact(_NAME, known, dim)
    # No cone but {0} has δ below ½.
    return sampled(_NAME, Integrand(partial(_columns, cone), dim, jump=1.0, floor=0.5), plan, dim)


def energy(points: Array, inside: Array) -> Array:
    """‖Pg‖² with the length of g averaged out, as that is independent of its direction."""
    energies: Array = points.shape[1] * squares(inside) / squares(points)
    return energies


def _columns(cone: Cone, points: Array) -> Array:
    zeros = np.zeros(len(points))
    if not has_trace(cone):
        return np.column_stack([energy(points, cone.project_flat(points)), zeros, zeros])
    inside, traces = cone.project_with_trace_flat(points)
    return np.column_stack([traces, energy(points, inside) - traces, zeros])
