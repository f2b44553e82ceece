"""Exact answers, in Python integers, that floating-point ones lead to."""

from __future__ import annotations

from typing import Any

import numpy as np
from flint import fmpz_mat

from coneverify.arrays import Array
from coneverify.checker.exact import as_integers
from coneverify.checker.fields import Integers


def from_flint(matrix: Any) -> Integers:
    entries = np.array([int(entry) for entry in matrix.entries()], dtype=object)
    return entries.reshape(matrix.nrows(), matrix.ncols())


def shortened(vector: Array, bits: int) -> Array:
    """A multiple of a nonzero vector, rounded to whole numbers of so many bits."""
    return np.asarray(np.rint(vector / np.abs(vector).max() * 2.0**bits))


def kernel_vector(matrix: Integers, near: Array) -> Integers:
    """A vector that the matrix annihilates, parallel to `near` in the coordinates that are free."""
    echelon, denominator, rank = fmpz_mat(matrix.tolist()).rref()
    rows = from_flint(echelon)[:rank]
    pivots = (rows != 0).argmax(axis=1)
    free = as_integers(near)[0]
    free[pivots] = 0
    vector = free * int(denominator)
    vector[pivots] = -(rows @ free)
    return np.asarray(vector if denominator > 0 else -vector)


def is_quick(matrix: Integers, seconds: float) -> bool:
    """Whether exact elimination should take less than so long."""
    bits, (short, long) = int(np.abs(matrix).max(initial=0)).bit_length() + 8, sorted(matrix.shape)
    return bool(short**3 * long * bits * (1 + bits / 500) * 2e-11 + matrix.size * 1e-6 < seconds)
