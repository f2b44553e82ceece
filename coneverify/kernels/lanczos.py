"""The least eigenvalue of a large symmetric operator, as accurately as its sign requires."""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Iterator

import numpy as np
from scipy.linalg import eigh_tridiagonal

from coneverify.arrays import Array, unit

_TOLERANCE = 1e-6
_FAILURE_CHANCE = 1e-9
_MAX_STEPS, _CHECK_EVERY = 5000, 10
_KEPT_ENTRIES = 10_000_000


def least_eigenpair(
    apply: Callable[[Array], Array], start: Array, deadline: float
) -> tuple[float, float, Array]:
    """A Ritz value, how far below it the least eigenvalue may be, and its vector, from a random start.

    Lanczos steps go on until the pair converges. In a dense spectrum that is slow, so they also stop
    once the sign is clear by Kuczyński and Woźniakowski's bound, which needs no gap.
    """
    diagonal, beside, kept = [], [], []
    for steps, (vector, alpha, beta) in enumerate(_recurrence(apply, start), 1):
        diagonal.append(alpha)
        beside.append(beta)
        if steps * len(start) <= _KEPT_ENTRIES:
            kept.append(vector)
        is_last = steps == _MAX_STEPS or beta < 1e-12 or time.monotonic() > deadline
        if steps % _CHECK_EVERY and not is_last:
            continue
        values, mixes = eigh_tridiagonal(diagonal, beside[:-1], select="i", select_range=(0, 0))
        value, spread = float(values[0]), max(diagonal) + 2 * max(beside) - float(values[0])
        residual, converged = abs(beta * mixes[-1, 0]), _TOLERANCE * max(spread, 1.0)
        share = (math.log(1.65 * math.sqrt(len(start)) / _FAILURE_CHANCE) / (2 * steps - 1)) ** 2
        error = 2 * converged if residual <= converged else spread * share if share < 0.1 else math.inf
        if is_last or residual <= converged or error < abs(value) / 20:
            break
    # Vectors that were not kept are made again, unless time has run out.
    again = len(kept) < steps and time.monotonic() < deadline
    vectors = (step[0] for step in _recurrence(apply, start)) if again else kept
    ritz = sum(weight * vector for weight, vector in zip(mixes[:, 0], vectors, strict=False))
    return value, error, unit(np.asarray(ritz))


def _recurrence(apply: Callable[[Array], Array], start: Array) -> Iterator[tuple[Array, float, float]]:
    vector, previous, beta = unit(start), np.zeros_like(start), 0.0
    while True:
        image = apply(vector) - beta * previous
        alpha = float(image @ vector)
        image -= alpha * vector
        beta = float(np.linalg.norm(image))
        yield vector, alpha, beta
        previous, vector = vector, image / beta
