"""Formats that store an array with its shape: NumPy, MATLAB and Matrix Market."""

from __future__ import annotations

import re
import warnings
from collections.abc import Callable
from io import BytesIO
from typing import IO, Any

import numpy as np

from coneverify.arrays import Matrix, real_array, real_matrix
from coneverify.files.matlab import numeric_variables
from coneverify.files.source import MAX_BYTES, Source

_MATLAB_NUMBERS = re.compile(r"double|single|u?int\d+|logical|sparse")
_SPARSE_PARTS = {"format.npy", "shape.npy", "data.npy"}


def load_array(source: Source, role: str) -> Matrix:
    """The finite float64 array in a file whose suffix is in `FORMATS`; sparse stays sparse."""
    kind, load = FORMATS[source.suffix]
    content = source.content()
    with source.parsing(kind):
        values = load(source, content, role)
        check = real_array if isinstance(values, np.ndarray) else real_matrix
        values = check(values, str(source))
    if 0 in values.shape:
        raise source.error(f"the array is empty, with shape {values.shape}")
    return values


def _npy(source: Source, content: bytes, role: str) -> Any:
    _check_npy_header(source, BytesIO(content))
    return np.load(BytesIO(content), allow_pickle=False)


def _check_npy_header(source: Source, file: IO[bytes]) -> None:
    npy = np.lib.format
    major, _ = npy.read_magic(file)
    shape, _, dtype = (npy.read_array_header_1_0 if major == 1 else npy.read_array_header_2_0)(file)
    if dtype.hasobject:
        raise source.error("holds pickled objects, which could run code; save an array of floats")
    source.limit(int(np.prod(shape, dtype=object)) * dtype.itemsize, MAX_BYTES, "bytes")


def _npz(source: Source, content: bytes, role: str) -> Any:
    archive = source.archive(content, MAX_BYTES)
    if not _SPARSE_PARTS.issubset(archive.namelist()):
        name = source.choose([name.removesuffix(".npy") for name in archive.namelist()], role)
        return _npy(source, archive.read(f"{name}.npy"), role)
    from scipy import sparse

    for part in archive.namelist():
        _check_npy_header(source, archive.open(part))
    return _checked_sparse(source, sparse.load_npz(BytesIO(content)))


def _checked_sparse(source: Source, matrix: Any) -> Any:
    source.limit_shape(matrix.shape, stored=matrix.data.size)
    if hasattr(matrix, "indptr"):
        # SciPy's compiled routines trust the indices.
        if (np.diff(matrix.indptr) < 0).any():
            raise ValueError("the sparse matrix's index pointers decrease")
        matrix.check_format(full_check=True)
    return matrix


def _mat(source: Source, content: bytes, role: str) -> Any:
    from scipy import io

    content = numeric_variables(source, content)
    variables = {
        name: (shape, kind)
        for name, shape, kind in io.whosmat(BytesIO(content))
        if _MATLAB_NUMBERS.fullmatch(kind) and not name.startswith("__")
    }
    name = source.choose(list(variables), role)
    shape, kind = variables[name]
    source.limit_shape(shape, stored=0 if kind == "sparse" else None)
    values = io.loadmat(BytesIO(content), variable_names=[name])[name]
    return values if isinstance(values, np.ndarray) else _checked_sparse(source, values)


def _mtx(source: Source, content: bytes, role: str) -> Any:
    from scipy import io

    content = content.removeprefix(b"\xef\xbb\xbf").rstrip() + b"\n"
    rows, columns, entries, layout, field, symmetry = io.mminfo(BytesIO(content))
    listed = layout == "coordinate"
    source.limit_shape((rows, columns), stored=entries if listed else None)
    if field == "complex":
        raise source.error("the matrix is complex; only real numbers are supported")
    if symmetry != "general" and rows != columns:
        raise ValueError(f"a {rows}×{columns} matrix cannot be {symmetry}")
    # SciPy stops at the first odd character, and so reads "1,5" as 1. Check every entry first.
    fields = [np.int64] * (2 * listed) + {"pattern": [], "integer": [np.int64]}.get(field, [float])
    start = re.match(rb"(?:[ \t\r]*(?:%[^\n]*)?\n)*+[^\n]*\n", content)
    body = BytesIO(content[start.end() if start else 0 :])
    # NumPy 2.0 only warns of a decimal where an integer belongs.
    with warnings.catch_warnings(action="error", category=DeprecationWarning):
        found = np.loadtxt(body, dtype=[("", kind) for kind in fields], comments=None, ndmin=1).size
    if not listed and symmetry != "general":
        entries = rows * (rows - 1) // 2 + rows * (symmetry != "skew-symmetric")
    if found != entries:
        raise ValueError(f"the header declares {entries} entries, but {found} follow")
    if not rows * columns:
        return np.empty((rows, columns))
    matrix = io.mmread(BytesIO(content))
    if listed and symmetry != "general" and matrix.tocsr().nnz != matrix.nnz:
        raise source.error(f"an entry is given twice; a {symmetry} file lists one triangle only")
    return matrix


FORMATS: dict[str, tuple[str, Callable[[Source, bytes, str], Any]]] = {
    ".npy": ("NumPy", _npy),
    ".npz": ("NumPy", _npz),
    ".mat": ("MATLAB", _mat),
    ".mtx": ("Matrix Market", _mtx),
    ".mm": ("Matrix Market", _mtx),
}
