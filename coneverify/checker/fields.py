"""The arrays in a certificate: NumPy and SciPy objects in memory, plain JSON on disk."""

from __future__ import annotations

from abc import ABCMeta
from typing import TYPE_CHECKING, Annotated, Any, TypeAlias

import msgspec
import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from coneverify.checker.outcome import expect

MAX_SIDE = 10_000_000


class Record(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """Base of every object in the file."""


Index = Annotated[int, msgspec.Meta(ge=0, le=MAX_SIDE)]
_Hex = Annotated[str, msgspec.Meta(pattern="^-?0x[0-9a-f]+$")]
_Rows = Annotated[list[list[float]], msgspec.Meta(min_length=1)]


class SparseMatrix(Record, frozen=True):
    """The nonzero entries of a matrix, each position at most once."""

    shape: tuple[Index, Index]
    rows: list[Index]
    columns: list[Index]
    values: list[float]


if TYPE_CHECKING:
    Vector: TypeAlias = NDArray[np.float64]
    Integers: TypeAlias = NDArray[np.object_]
    Dense: TypeAlias = NDArray[np.float64]
    Matrix: TypeAlias = Any
else:
    # Marker classes, which tell msgspec how each array is stored.
    Vector, Integers, Dense, Matrix = (
        ABCMeta(name, (), {}) for name in ("Vector", "Integers", "Dense", "Matrix")
    )
    for marker in (Vector, Integers, Dense, Matrix):
        marker.register(np.ndarray)
    Matrix.register(sparse.sparray)

STORED_AS: dict[Any, Any] = {
    Vector: list[float],
    Integers: list[_Hex],
    Dense: _Rows,
    Matrix: _Rows | SparseMatrix,
}


def encode_field(value: Any) -> Any:
    if sparse.issparse(value):
        entries = value.tocoo()
        rows, columns = entries.row.tolist(), entries.col.tolist()
        return SparseMatrix(value.shape, rows, columns, entries.data.tolist())
    return [hex(integer) for integer in value] if value.dtype == object else value.tolist()


def decode_field(marker: Any, value: Any) -> Any:
    """Build an array; msgspec reports a ValueError with its place in the file."""
    stored = msgspec.convert(value, STORED_AS[marker])
    if marker is Integers:
        return np.array([int(text, 16) for text in stored], dtype=object)
    if not isinstance(stored, SparseMatrix):
        return np.array(stored, dtype=np.float64)
    places = np.array([stored.rows, stored.columns], dtype=np.int64)
    # Coordinates take no memory for a declared shape, which has not been checked yet.
    matrix = sparse.coo_array((stored.values, tuple(places)), stored.shape, dtype=np.float64)
    matrix.sum_duplicates()
    expect(matrix.nnz == len(stored.values), "a sparse matrix lists a position twice")
    matrix.eliminate_zeros()
    return matrix
