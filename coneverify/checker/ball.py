"""Matrices known to within a rigorous error, and a rigorous test of definiteness.

Scalars are Arb intervals, which neither overflow nor underflow. An array that overflows has a
NaN norm, and every comparison that uses it is false.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import ROUND_CEILING, ROUND_FLOOR, Context
from functools import cached_property
from typing import Any

import numpy as np
from flint import arb
from scipy import sparse
from scipy.linalg import blas, lapack

_ROUNDOFF = 2.0**-53
_UNDERFLOW = 2.0**-1022  # the most that one operation loses, even if subnormals are flushed
_LONG_ROUNDOFF = max(float(np.finfo(np.longdouble).eps), 2.0**-63)
_SMALL_PRODUCT = 300_000
_MAX_CHANGED = 50_000_000  # entries that the congruence may make dense


def is_arithmetic_standard(one: float = 1.0, tiny: float = 2.0**-1074) -> bool:
    """Whether this thread rounds to nearest and reads subnormal numbers, as the bounds assume."""
    return one + 2.0**-54 == one == one - 2.0**-55 and tiny * 2.0**100 > 0


def _growth(operations: int, roundoff: float = _ROUNDOFF) -> arb:
    """γₖ: the relative error of k roundings in a row."""
    total = arb(roundoff) * operations
    return total / (1 - total)


def float_above(number: arb) -> float:
    return math.nextafter(float(number.upper()), math.inf)


def float_below(number: arb) -> float:
    return math.nextafter(float(number.lower()), -math.inf)


def at_least(number: float, digits: int = 2) -> str:
    """A short decimal that is not below the number, so that a printed bound stays true."""
    return f"{float(Context(digits, ROUND_CEILING).create_decimal(number)):.{digits}g}"


def at_most(number: float, digits: int = 2) -> str:
    return f"{float(Context(digits, ROUND_FLOOR).create_decimal(number)):.{digits}g}"


def frobenius(array: Any) -> arb:
    """An upper bound on the Frobenius norm."""
    entries = (array.data if sparse.issparse(array) else array).ravel(order="K")
    total = float(entries @ entries)
    # Arb takes 1/∞ for 0, so an overflow must become NaN.
    squares = arb(total if total < math.inf else math.nan) + arb(2 * _UNDERFLOW) * entries.size
    return (squares / (1 - _growth(entries.size + 1))).sqrt().upper()


@dataclass(frozen=True)
class Ball:
    """Every matrix within Frobenius distance `radius` of the dense or sparse matrix `mid`.

    Vectors are columns.
    """

    mid: Any
    radius: Any = 0

    @staticmethod
    def rounded(mid: Any, roundings: int = 1, inherited: arb | int = 0) -> Ball:
        """The ball around a result whose entries were each rounded so many times."""
        lost = arb(4 * _UNDERFLOW) * roundings * math.prod(mid.shape)
        return Ball(mid, (inherited + _growth(roundings + 1) * frobenius(mid) + lost).upper())

    @cached_property
    def mid_norm(self) -> arb:
        return frobenius(self.mid)

    def norm(self) -> arb:
        """An upper bound on the norm of every member."""
        return (self.mid_norm + self.radius).upper()

    def scalar(self) -> arb:
        return arb(self.mid.item(), arb(self.radius).upper())

    @property
    def T(self) -> Ball:
        return Ball(self.mid.T, self.radius)

    def __add__(self, other: Ball) -> Ball:
        return Ball.rounded(self.mid + other.mid, 1, self.radius + other.radius)

    def __sub__(self, other: Ball) -> Ball:
        return Ball.rounded(self.mid - other.mid, 1, self.radius + other.radius)

    def __mul__(self, factor: arb | float) -> Ball:
        near = float(arb(factor).mid())
        inherited = abs(arb(factor) - near) * self.norm() + abs(arb(near)) * self.radius
        return Ball.rounded(self.mid * near, 1, inherited)

    def __matmul__(self, other: Ball) -> Ball:
        terms = _longest_sum(self.mid, other.mid)
        error = self.mid_norm * other.radius + other.norm() * self.radius
        error += arb(2 * _UNDERFLOW) * terms * self.mid.shape[0] * other.mid.shape[1]
        # Small products are summed in extended precision: small margins need small residuals.
        if self.mid.size * other.mid.shape[1] <= _SMALL_PRODUCT:
            kind, roundoff = np.longdouble, _LONG_ROUNDOFF
        else:
            kind, roundoff = np.float64, _ROUNDOFF  # type: ignore[assignment]
        product = self.mid.astype(kind, copy=False) @ other.mid.astype(kind, copy=False)
        error += _growth(terms, roundoff) * self.mid_norm * other.mid_norm
        return Ball.rounded(product.astype(np.float64, copy=False), 1, error)


def _longest_sum(left: Any, right: Any) -> int:
    """The most products that are added for one entry of left·right."""
    if sparse.issparse(left):
        return int(np.diff(left.tocsr().indptr).max(initial=1))
    return int(right.shape[0])


Product = tuple[Ball, Ball]
"""The pair (U, V), which stands for the symmetric matrix UᵀV + VᵀU."""


def shifted_sum(
    subtracted: Ball, products: Sequence[Product], shift: float
) -> tuple[np.ndarray[Any, Any], arb]:
    """shift·I − subtracted + Σ products in a new lower triangle, with a bound on its error."""
    total = np.asfortranarray(np.negative(subtracted.mid.T))
    size = len(total)
    magnitude = subtracted.mid_norm + abs(arb(shift)) * arb(size).sqrt()
    error, additions = arb(subtracted.radius), 1
    for left, right in products:
        if all(sparse.issparse(m) and 16 * m.nnz < math.prod(m.shape) for m in (left.mid, right.mid)):
            half = left.mid.T @ right.mid
            entries = sparse.coo_array(half + half.T)
            total[entries.row, entries.col] += entries.data
        elif left.mid.shape[0]:
            factors = [m.toarray() if sparse.issparse(m) else m for m in (left.mid, right.mid)]
            total = blas.dsyr2k(1.0, *factors, 1.0, total, trans=1, lower=1, overwrite_c=1)
        additions += 2 * _longest_sum(left.mid.T, right.mid) + 2
        magnitude += 2 * left.mid_norm * right.mid_norm
        error += 2 * (left.mid_norm * right.radius + right.norm() * left.radius)
    total[np.diag_indices(size)] += shift
    error += _growth(additions) * magnitude + arb(2 * _UNDERFLOW) * additions * size
    # Reading one triangle as a symmetric matrix counts its errors twice.
    return total, error * arb(2).sqrt()


def cholesky(lower: np.ndarray[Any, Any]) -> np.ndarray[Any, Any] | None:
    """Factor a lower triangle in place; None if that breaks down."""
    factor, failure = lapack.dpotrf(lower, lower=1, overwrite_a=1, clean=0)
    return factor if failure == 0 and np.isfinite(factor.diagonal()).all() else None


def is_definite(subtracted: Ball, products: Sequence[Product], shift: arb) -> bool:
    """Whether shift·I − subtracted + Σ products is surely positive definite.

    `subtracted` is dense, and stands for a symmetric matrix.
    """
    low = float_below(shift)
    if _passes_cholesky(*shifted_sum(subtracted, products, low)):
        return True
    # Stiff products swamp a small margin with their rounding. A congruence evens out the scales.
    factor = cholesky(shifted_sum(subtracted, products, low)[0])
    if factor is None or sum(left.mid.shape[0] for left, _ in products) * len(factor) > _MAX_CHANGED:
        return False
    change = Ball(np.tril(lapack.dtrtri(factor, lower=1, overwrite_c=1)[0]).T)
    plain = subtracted - Ball(low * sparse.eye_array(len(factor)))
    changed = [(left @ change, right @ change) for left, right in products]
    return _passes_cholesky(*shifted_sum(change.T @ (plain @ change), changed, 0.0))


def _passes_cholesky(lower: np.ndarray[Any, Any], error: arb) -> bool:
    """Rump's test: if floating-point Cholesky runs through on G − cI, then G ≻ error·I."""
    size = len(lower)
    trace = arb(float(np.abs(lower.diagonal()).sum())) / (1 - _growth(size))
    rounding = _growth(2 * size + 8) * trace + arb(8 * _UNDERFLOW) * (size + trace + 1) * size**2
    lower[np.diag_indices(size)] -= float_above(error + rounding)
    return cholesky(lower) is not None
