"""Time limits, as deadlines on `time.monotonic`."""

from __future__ import annotations

import math
import time

from coneverify.arrays import positive_number

_SECONDS_PER_CUBE = 4e-10
_GRACE = 0.5
CHOLESKY = 0.025
"""Forming and factoring a matrix, as a share of an eigendecomposition."""


def deadline_after(time_limit: float) -> float:
    """Check the argument `time_limit`, which may be infinite, and start counting."""
    seconds = math.inf if time_limit == math.inf else positive_number(time_limit, "time_limit")
    return time.monotonic() + seconds


def has_time(size: int, deadline: float, factorisations: float = 1) -> bool:
    """Whether so many eigendecompositions of this order should end before the deadline."""
    return time.monotonic() + factorisations * _SECONDS_PER_CUBE * size**3 < deadline


def can_finish(size: int, deadline: float, factorisations: float) -> bool:
    """The same for work that completes an answer, which may always take a moment longer."""
    return has_time(size, max(deadline, time.monotonic()) + _GRACE, factorisations)
