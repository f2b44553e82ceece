"""`maximize` on pure noise, beside projected power iteration in NumPy. Times are per start.

The error is the stationarity residual ‖v − P(v − μ)‖ or, if that is larger, how far the value falls
short of the peer's.
"""

from __future__ import annotations

from functools import cache, partial

import numpy as np

from benchmarks.harness import Contest, Entrant, Job
from coneverify.arrays import Array

STARTS, TOLERANCE = 32, 1e-10
SHIFT = 2.0  # the edge of the noise's spectrum, which the peer is given for free


def power_iteration(X: Array, starts: Array) -> Array:
    ends = []
    for point in starts:
        change = np.inf
        while change > TOLERANCE:
            new = np.maximum(X @ point + SHIFT * point, 0)
            new /= np.linalg.norm(new)
            point, change = new, np.linalg.norm(new - point)
        ends.append(point)
    return max(ends, key=lambda point: point @ X @ point)


def pure_noise(n: int, rng: np.random.Generator, quick: bool) -> Contest:
    from coneverify import maximize
    from coneverify.cones import Orthant

    noise = rng.normal(size=(n, n))
    X = (noise + noise.T) / np.sqrt(2 * n)
    starts = np.abs(rng.normal(size=(4 if quick else STARTS, n))) / np.sqrt(n)
    peer = partial(power_iteration, X, starts)
    reference = cache(peer)

    def error(point: Array) -> float:
        value = point @ X @ point
        residual = np.linalg.norm(point - np.maximum(point + X @ point - value * point, 0))
        return float(max(residual, reference() @ X @ reference() - value))

    ours = Entrant(lambda: maximize(X, Orthant(n), restarts=STARTS, rng=0).point, STARTS)
    return Contest(ours, {"NumPy power iteration": Entrant(peer, len(starts))}, error, TOLERANCE)


JOBS = [
    Job("maximise, pure noise, n = 100", partial(pure_noise, 100), goal=2),
    Job("maximise, pure noise, n = 1,000", partial(pure_noise, 1000), goal=10),
]
