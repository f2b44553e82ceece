"""Compiled building blocks that keep rounding errors out: exact sums, exact products, exact scaling."""

from __future__ import annotations

import math
from typing import Any

from numba import float64
from numba.extending import intrinsic

from coneverify.arrays import Array
from coneverify.kernels.compiled import compiled

EPS = 2.0**-52


@intrinsic  # type: ignore[untyped-decorator]
def fma(_typing: Any, a: Any, b: Any, c: Any) -> Any:
    """a·b + c, rounded once."""
    return float64(float64, float64, float64), lambda _context, builder, _types, args: builder.fma(
        *args
    )


@compiled
def two_sum(a: float, b: float) -> tuple[float, float]:
    """Knuth's error-free sum: the rounded a + b, and what the rounding lost."""
    total = a + b
    part = total - a
    return total, (a - (total - part)) + (b - part)


@compiled
def rescale(values: Array, scaled: Array) -> float:
    """Write `values` over a power of two, so that the largest is near 1, and return that power."""
    largest = 2.0**-1020
    for i in range(values.size):
        largest = max(largest, abs(values[i]))
    scale = math.ldexp(0.5, math.frexp(largest)[1])
    inverse = 1 / scale
    for i in range(values.size):
        scaled[i] = values[i] * inverse
    return scale


@compiled
def mean(values: Array) -> float:
    """The corrected two-pass mean, whose error does not grow with the length."""
    estimate = 0.0
    for _ in range(2):
        total = 0.0
        for i in range(values.size):
            total += values[i] - estimate
        estimate += total / values.size
    return estimate
