"""Array types, and the checks that every numerical argument passes."""

from __future__ import annotations

import operator
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from coneverify.errors import InputError, LimitError

Array: TypeAlias = NDArray[np.float64]
Indices: TypeAlias = NDArray[np.intp]
Mask: TypeAlias = NDArray[np.bool_]
Sparse: TypeAlias = Any  # a scipy.sparse array
Matrix: TypeAlias = Any  # dense or sparse
Seed: TypeAlias = int | np.random.Generator | np.random.SeedSequence | None

_MAX_DENSE_ENTRIES = 2 * 10**8


def real_array(values: Any, name: str) -> Array:
    """Return `values` as finite float64 numbers, without a copy where possible."""
    if np.ma.is_masked(values):
        raise InputError(f"{name} has masked (missing) entries")
    try:
        array = np.asarray(values)
        if array.dtype.kind in "biufO":
            array = array.astype(np.float64, copy=False)
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"{name} is not a rectangular array of real numbers: {error}") from None
    if array.dtype.kind == "c":
        raise InputError(f"{name} is complex; only real numbers are supported")
    if array.dtype != np.float64:
        raise InputError(f"{name} must hold numbers, not {array.dtype}")
    if not np.isfinite(array).all():
        place = tuple(int(i) for i in np.argwhere(~np.isfinite(array))[0])
        fault = "NaN" if np.isnan(array[place]) else "an infinite value"
        raise InputError(f"{name} contains {fault} at index {list(place)}")
    return array


def real_matrix(values: Any, name: str) -> Matrix:
    """Return a finite float64 matrix: CSR if `values` is sparse, dense otherwise."""
    from scipy import sparse

    matrix: Matrix
    if sparse.issparse(values):
        matrix = sparse.csr_array(values, copy=True)
        matrix.sum_duplicates()
        matrix.data = real_array(matrix.data, name)
    else:
        matrix = real_array(values, name)
    if matrix.ndim != 2:
        raise InputError(f"{name} must be a matrix, but has shape {matrix.shape}")
    return matrix


def whole_number(value: Any, name: str, least: int = 1) -> int:
    """Return `value` as an integer of at least `least`."""
    try:
        number = operator.index(value)
    except TypeError:
        raise InputError(f"{name} must be an integer, not {value!r}") from None
    if number < least:
        raise InputError(f"{name} must be at least {least}, not {number}")
    return number


def positive_number(value: Any, name: str) -> float:
    """Return `value` as a finite float above zero."""
    number = real_array(value, name)
    if number.ndim or not number > 0:
        raise InputError(f"{name} must be a positive number, not {value!r}")
    return float(number)


def check_dense_size(entries: int) -> None:
    """Refuse a linearisation that would exhaust the memory."""
    if entries > _MAX_DENSE_ENTRIES:
        raise LimitError(
            f"the derivative of this projection needs {entries:,} dense entries, "
            f"and the limit is {_MAX_DENSE_ENTRIES:,}"
        )


def dense(matrix: Matrix) -> Array:
    """Return a dense or sparse matrix as an array."""
    return np.asarray(matrix.toarray() if hasattr(matrix, "toarray") else matrix)


def binary_scale(vectors: Array) -> Array:
    """A power of two near each vector's largest entry: dividing by it rounds nothing."""
    largest = np.abs(vectors).max(axis=-1, keepdims=True, initial=0.0)
    scale: Array = np.ldexp(0.5, np.frexp(largest)[1])
    return scale


def norms(vectors: Array) -> Array:
    """Euclidean norms along the last axis, free of overflow and underflow."""
    scale = binary_scale(vectors)
    lengths: Array = np.linalg.norm(vectors / scale, axis=-1) * scale[..., 0]
    return lengths


def unit(vectors: Array) -> Array:
    """Scale nonzero vectors along the last axis to length one."""
    scaled = vectors / binary_scale(vectors)
    directions: Array = scaled / np.linalg.norm(scaled, axis=-1, keepdims=True)
    return directions
