"""Measured risk against signal strength, beside the bounds and plain PCA."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import ArrayLike
from scipy import linalg

from coneverify.arrays import Array, Seed, unit, whole_number
from coneverify.cones.base import Cone
from coneverify.errors import InputError, LimitError
from coneverify.geometry.oracles import checked_cone, directions
from coneverify.geometry.spiked import (
    SpikedBounds,
    checked_side,
    risk,
    spiked_bounds,
    spiked_matrix,
    strengths,
)
from coneverify.parallel import generator, parallel_map, spawn_seeds
from coneverify.report import Report
from coneverify.search.maximize import maximize
from coneverify.search.threads import one_blas_thread

_MOST_SEARCHES = 1_000_000


@dataclass(frozen=True, repr=False, eq=False)
class SignalSweep(Report):
    """Means over `trials` draws of X; every array has one entry for each of `betas`."""

    betas: Array
    risk: Array
    risk_stderr: Array
    pca_risk: Array
    pca_risk_stderr: Array
    value: Array
    """The mean of the λ found, to compare with `bounds.noise_bound`."""
    reached: Array
    """The share of trials in which λ ≥ ⟨v₀, Xv₀⟩, which is all that Theorem 2 asks of the search."""
    cone_bound: Array
    spectral_bound: Array
    bounds: SpikedBounds
    trials: int

    def __str__(self) -> str:
        columns = {
            "β": self.betas,
            "risk": self.risk,
            "±": self.risk_stderr,
            "PCA risk": self.pca_risk,
            "cone bound": self.cone_bound,
            "spectral": self.spectral_bound,
            "λ": self.value,
        }
        rows = ["".join(f"{x:11.4f}" for x in row) for row in zip(*columns.values(), strict=True)]
        lines = [str(self.bounds), "".join(f"{name:>11}" for name in columns), *rows]
        if self.reached.min() < 1:
            lines.append(
                f"In {1 - self.reached.mean():.1%} of trials the search stayed below v₀'s value."
            )
        return "\n".join(lines)


def sweep_signal(
    cone: Cone,
    betas: ArrayLike,
    signal: ArrayLike | None = None,
    trials: int = 20,
    restarts: int = 8,
    alpha: float = 0.05,
    rng: Seed = None,
    n_jobs: int | None = 1,
) -> SignalSweep:
    """Plant a signal of each strength β in noise, and measure how well `maximize` and PCA find it.

    `signal` is a point of the cone; by default each trial projects a Gaussian point. A trial keeps
    its signal and noise for every β, so that the curves are smooth. The search is never told v₀.
    """
    checked_side(checked_cone(cone).ambient_dim)
    betas = np.array(strengths(betas), ndmin=1)
    if betas.ndim != 1 or not betas.size:
        raise InputError(f"betas must be a nonempty list of numbers, but has shape {betas.shape}")
    trials, rng = whole_number(trials, "trials", least=2), generator(rng)
    if trials * betas.size > _MOST_SEARCHES:
        raise LimitError(
            f"trials × betas must be at most {_MOST_SEARCHES:,}, not {trials * betas.size:,}"
        )
    planted = None if signal is None else cone.flatten_one(signal, "signal")
    if signal is not None and not (np.any(signal) and cone.contains(signal, tol=1e-6)):
        raise InputError("signal must be a nonzero point of the cone")
    trial = partial(_trial, cone, planted, whole_number(restarts, "restarts"))
    bounds = spiked_bounds(cone, alpha, rng, n_jobs)
    tasks = [(beta, seed) for seed in spawn_seeds(rng, trials) for beta in betas]
    outcomes = np.reshape(parallel_map(trial, tasks, n_jobs, "sweeping"), (trials, betas.size, -1))
    means, errors = outcomes.mean(axis=0).T, outcomes.std(axis=0, ddof=1).T / math.sqrt(trials)
    return SignalSweep(
        betas=betas,
        risk=means[0],
        risk_stderr=errors[0],
        pca_risk=means[1],
        pca_risk_stderr=errors[1],
        value=means[2],
        reached=means[3],
        cone_bound=bounds.cone_bound(betas),
        spectral_bound=bounds.spectral_bound(betas),
        bounds=bounds,
        trials=trials,
    )


@one_blas_thread()
def _trial(
    cone: Cone, planted: Array | None, restarts: int, task: tuple[float, np.random.SeedSequence]
) -> tuple[float, float, float, float]:
    beta, rng, dim = task[0], generator(task[1]), cone.ambient_dim
    signal = directions(cone, rng.standard_normal((2, dim)))[0] if planted is None else unit(planted)
    X = spiked_matrix(signal, beta, rng)
    best = maximize(X, cone, restarts=restarts, rng=rng)
    leading = linalg.eigh(X, subset_by_index=(dim - 1, dim - 1))[1][:, 0]
    reached = best.value >= signal @ X @ signal - 1e-9 * (1 + beta)
    return risk(cone.flatten(best.point), signal), risk(leading, signal), best.value, float(reached)
