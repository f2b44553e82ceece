"""Exact arithmetic on floating-point data: every float is an integer times a power of two."""

from __future__ import annotations

from functools import cached_property
from typing import Any

import numpy as np
from flint import fmpz_mat
from scipy import sparse

from coneverify.checker.fields import Integers, Vector
from coneverify.checker.outcome import BYTE, Meter


def bits(integers: Integers) -> int:
    """The length of the longest integer."""
    return max(map(int.bit_length, integers.ravel().tolist()), default=0)


def dot_work(left: Integers, right: Integers) -> int:
    """What a dot product costs."""
    return len(left) * (100 + bits(left) * bits(right) // 500)


def as_integers(values: Any) -> tuple[Integers, int]:
    """Python integers k and one exponent e with values = k·2ᵉ exactly."""
    fractions, exponents = np.frexp(values)
    mantissas = np.ldexp(fractions, 53).astype(np.int64)
    nonzero = mantissas != 0
    spare = np.where(nonzero, np.frexp(mantissas & -mantissas)[1] - 1, 0)
    exponents = exponents - 53 + spare
    least = int(exponents[nonzero].min()) if nonzero.any() else 0
    shifts = np.where(nonzero, exponents - least, 0)
    return (mantissas >> spare).astype(object) << shifts.astype(object), least


def as_floats(integers: Integers) -> tuple[Vector, int]:
    """Floats f, the largest of size 1/2 to 1, and an exponent e: f is integers/2ᵉ, rounded once."""
    exponent = int(np.abs(integers).max(initial=0)).bit_length()
    return (integers / (1 << exponent)).astype(np.float64), exponent


class ExactMatrix:
    """A sparse matrix as integers times 2^`exponent`. Products leave that factor out."""

    def __init__(self, matrix: Any) -> None:
        self._pattern = sparse.csr_array(matrix)
        self._entries, self.exponent = as_integers(self._pattern.data)

    def times(self, vector: Integers, meter: Meter) -> Integers:
        """The product, charged for: its terms are held for a moment, and its result for good."""
        each, terms = BYTE * (32 + (self._bits + bits(vector)) // 8), int(self._pattern.nnz)
        Meter().spend(terms * each)
        meter.spend((terms // 25 + self._pattern.shape[0]) * each)
        return self @ vector

    @cached_property
    def _bits(self) -> int:
        return bits(self._entries)

    def __matmul__(self, vector: Integers) -> Integers:
        starts = self._pattern.indptr
        filled = np.flatnonzero(np.diff(starts))
        result = np.zeros(len(starts) - 1, dtype=object)
        result[filled] = np.add.reduceat(self._entries * vector[self._pattern.indices], starts[filled])
        return result


def is_semidefinite(matrix: Integers) -> bool:
    """Whether a symmetric integer matrix is PSD: then det(tI + M) has no negative coefficient."""
    return all(c >= 0 for c in fmpz_mat((-matrix).tolist()).charpoly().coeffs())
