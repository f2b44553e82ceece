"""Conic intrinsic volumes v₀, …, vₙ: ‖Pg‖² is χ² with k degrees of freedom with probability vₖ."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import partial

import numpy as np

from coneverify.arrays import Array, Seed
from coneverify.cones.base import Cone
from coneverify.errors import InputError, LimitError
from coneverify.geometry import mixture
from coneverify.geometry.oracles import checked_cone, has_faces, subspace_dimension
from coneverify.geometry.sampling import MAX_SAMPLES, Plan, over_gaussians
from coneverify.report import Report, aligned

_FEWEST_SAMPLES = 100
_LARGEST_FITTED = 10_000
_ROWS_SHOWN = 15


@dataclass(frozen=True, repr=False, eq=False)
class IntrinsicVolumes(Report):
    """The probabilities v₀, …, vₙ, each with its standard error."""

    values: Array
    stderr: Array
    samples: int
    method: str
    """"closed_form", "face_dimensions" or "mixture_fit"."""

    @property
    def dimension(self) -> float:
        """The mean, which is the statistical dimension."""
        return float(self.values @ np.arange(self.values.size))

    def __str__(self) -> str:
        shown = np.sort(np.argsort(-self.values, kind="stable")[:_ROWS_SHOWN])
        rows = [
            (f"v[{k}]", f"{self.values[k]:.4g}" + (f" ± {self.stderr[k]:.1g}" if self.samples else ""))
            for k in shown
        ]
        if shown.size < self.values.size:
            rows.append(("the others", f"{np.delete(self.values, shown).sum():.2g} in all"))
        source = self.method.replace("_", " ") + (f", {self.samples:,} samples" if self.samples else "")
        return aligned(f"Intrinsic volumes with mean {self.dimension:.5g} ({source})", rows)


def intrinsic_volumes(
    cone: Cone,
    rtol: float = 0.01,
    samples: int | None = None,
    method: str = "auto",
    rng: Seed = None,
    n_jobs: int | None = 1,
    max_samples: int = MAX_SAMPLES,
) -> IntrinsicVolumes:
    """A closed form, else a count of face dimensions for a polyhedral cone, else a mixture fit.

    The arguments are `statistical_dimension`'s. Here `rtol` is relative to the total, 1: it sets
    enough samples to count any frequency within ±`rtol`. A fit is less sharp; see its `stderr`.

    >>> from coneverify.cones import Orthant
    >>> intrinsic_volumes(Orthant(2)).values
    array([0.25, 0.5 , 0.25])
    """
    dim = checked_cone(cone).ambient_dim
    plan = Plan.of(dim, rtol, samples, method, rng, n_jobs, max_samples)
    if plan.closed_form_allowed and (known := cone.known_volumes()) is not None:
        return IntrinsicVolumes(known.copy(), np.zeros(dim + 1), 0, "closed_form")
    wanted = math.ceil(min(0.98 / plan.rtol, plan.max_samples) ** 2)
    count = plan.samples or min(max(wanted, _FEWEST_SAMPLES), plan.max_samples)
    if count < _FEWEST_SAMPLES:
        raise InputError(f"intrinsic volumes need at least {_FEWEST_SAMPLES} samples, not {count}")
    if not has_faces(cone):
        if (side := subspace_dimension(cone, plan.rng)) is not None:
            return IntrinsicVolumes(np.eye(1, dim + 1, side)[0], np.zeros(dim + 1), 0, "closed_form")
        if dim > _LARGEST_FITTED:
            raise LimitError(f"volumes are fitted up to dimension {_LARGEST_FITTED:,}, not {dim:,}")
        histogram = over_gaussians(partial(mixture.histogram, cone), _added, count, dim, plan)
        return IntrinsicVolumes(*mixture.fit(histogram, dim), count, "mixture_fit")
    counts = over_gaussians(partial(_count_faces, cone), _added, count, dim, plan)
    # One more hit and one more miss, so that a face never seen is not called impossible.
    hedged = (counts + 1) / (count + 2)
    stderr = np.sqrt(hedged * (1 - hedged) / count)
    return IntrinsicVolumes(counts / count, stderr, count, "face_dimensions")


def volumes_of(source: Cone | IntrinsicVolumes, rng: Seed, n_jobs: int | None) -> IntrinsicVolumes:
    """The volumes given, or those of the cone given."""
    if isinstance(source, IntrinsicVolumes):
        return source
    return intrinsic_volumes(source, rng=rng, n_jobs=n_jobs)


def _added(first: Array, second: Array) -> Array:
    return first + second


def _count_faces(cone: Cone, points: Array) -> Array:
    faces = np.rint(cone.project_with_trace_flat(points)[1]).astype(np.intp)
    return np.bincount(faces, minlength=cone.ambient_dim + 1).astype(float)
