"""The statistical dimension, against averaging ‖Pg‖² with another library's projection.

Times are scaled to a standard error of 0.1. Errors are distances from an independent run, in standard
errors.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from functools import partial

import numpy as np

from benchmarks import polyhedral_peers as peers
from benchmarks.harness import Contest, Entrant, Job
from benchmarks.polyhedral_projection import ORDER, WIDE, Rng, gaussian, grid
from coneverify.arrays import Matrix
from coneverify.cones.base import Cone
from coneverify.geometry import statistical_dimension

STDERR = 0.1


def contest(
    build: Callable[[Rng], Cone],
    rivals: Mapping[str, Callable[[Matrix], peers.Projector]],
    rng: Rng,
    quick: bool,
) -> Contest:
    cone, seed = build(rng), int(rng.integers(2**32))
    samples, peer_samples = (256, 10) if quick else (1024, 40)
    lengths = (cone.project(rng.normal(size=(samples, cone.ambient_dim))) ** 2).sum(axis=1)

    def ours() -> tuple[float, float]:
        estimate = statistical_dimension(cone, samples=samples, method="monte_carlo", rng=seed)
        return estimate.value, estimate.stderr

    def average(project: peers.Projector) -> tuple[float, float]:
        points = np.random.default_rng(seed).normal(size=(peer_samples, cone.ambient_dim))
        return np.mean([np.sum(project(g) ** 2) for g in points]), peer_stderr

    def error(answer: tuple[float, float]) -> float:
        return abs(answer[0] - lengths.mean()) / math.hypot(answer[1], lengths.std() / samples**0.5)

    peer_stderr = lengths.std(ddof=1) / peer_samples**0.5
    entrants = {
        name: Entrant(partial(average, peer(cone.form.A)), (STDERR / peer_stderr) ** 2)
        for name, peer in rivals.items()
    }
    return Contest(Entrant(ours, (STDERR / ours()[1]) ** 2), entrants, error, 5, 5)


JOBS = [
    Job("δ, polyhedral, 100×200", partial(contest, partial(gaussian, 100, 200), WIDE[0]), 20),
    Job("δ, order, 32×32 grid", partial(contest, partial(grid, 32), ORDER[0]), 20),
]
