"""Compiled building blocks that keep rounding errors out: exact sums, exact products, exact scaling."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from numba import float64
from numba.extending import intrinsic

from coneverify.arrays import Array
from coneverify.kernels.compiled import compiled, subroutine

EPS = 2.0**-52


@intrinsic  # type: ignore[untyped-decorator]
def fma(_typing: Any, a: Any, b: Any, c: Any) -> Any:
    """a·b + c, rounded once."""
    return float64(float64, float64, float64), lambda _context, builder, _types, args: builder.fma(
        *args
    )


@intrinsic  # type: ignore[untyped-decorator]
def accumulate(_typing: Any, total: Any, term: Any) -> Any:
    """total + term, in a sum that the compiler may reorder and so vectorise."""
    return float64(float64, float64), lambda _context, builder, _types, args: builder.fadd(
        *args, flags=("reassoc",)
    )


@subroutine
def dot(a: Array, b: Array) -> float:
    """The inner product of a with the start of b."""
    total = 0.0
    for i in range(a.size):
        total = accumulate(total, a[i] * b[i])
    return total


@subroutine
def precise_dot(a: Array, high: Array, low: Array, bound: float) -> float:
    """⟨a, high + low⟩ to about 1e-31·bound, for a bound on ‖a‖·‖high‖.

    Each product is cut at one fixed binary place, so its leading parts add up exactly in any order.
    """
    leading = trailing = 0.0
    cut = 4 * bound
    for i in range(a.size):
        part = fma(a[i], high[i], cut) - cut
        leading = accumulate(leading, part)
        trailing = accumulate(trailing, fma(a[i], low[i], fma(a[i], high[i], -part)))
    return leading + trailing


@subroutine
def precise_add(weight: float, a: Array, high: Array, low: Array) -> None:
    """Add weight·a to a vector that is held as the sum of two floats."""
    for i in range(a.size):
        product = weight * a[i]
        total, lost = two_sum(high[i], product)
        lost += low[i] + fma(weight, a[i], -product)
        high[i] = total + lost
        low[i] = lost - ((total + lost) - total)


@subroutine
def two_sum(a: float, b: float) -> tuple[float, float]:
    """Knuth's error-free sum: the rounded a + b, and what the rounding lost."""
    total = a + b
    part = total - a
    return total, (a - (total - part)) + (b - part)


@subroutine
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


@subroutine
def mean(values: Array) -> float:
    """The corrected two-pass mean, whose error does not grow with the length."""
    estimate = 0.0
    for _ in range(2):
        total = 0.0
        for i in range(values.size):
            total = accumulate(total, values[i] - estimate)
        estimate += total / values.size
    return estimate


@compiled
def precise_product(left: Array, right: Array) -> Array:
    """left·right, with each entry rounded once."""
    high, low = np.zeros((2, left.shape[0], right.shape[1]))
    for i in range(left.shape[0]):
        for k in range(left.shape[1]):
            precise_add(left[i, k], right[k], high[i], low[i])
    return np.asarray(high)
