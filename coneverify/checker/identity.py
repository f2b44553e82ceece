"""Which problem a certificate is about: in words, and against the user's own."""

from __future__ import annotations

import hashlib
from collections import Counter
from typing import Any

import numpy as np
from scipy import sparse

from coneverify.checker.cone import Form
from coneverify.checker.document import Problem
from coneverify.checker.objective import symmetrised
from coneverify.checker.outcome import InputError, require

_BLOCK_NAMES = {"soc": "second-order", "psd": "PSD", "exp": "exponential", "pow": "power"}


def are_equal(left: Any, right: Any) -> bool:
    if left.shape != right.shape:
        return False
    if sparse.issparse(left) or sparse.issparse(right):
        return bool((sparse.csr_array(left) != sparse.csr_array(right)).nnz == 0)
    return bool((left == right).all())


class Yours:
    """The matrix and the cone that a user holds a certificate against; either may be None."""

    def __init__(self, X: Any, cone: Any) -> None:
        if cone is not None and not hasattr(getattr(cone, "form", None), "blocks"):
            raise InputError("cone must be a Cone that has a conic form, such as cones.Orthant(n)")
        self._matrix, self._cone = None if X is None else _square_matrix(X), cone
        self._axes = _named_axes(X)

    def compare(self, problem: Problem) -> None:
        # Only a cone that is not the user's may take its order of coordinates from the file.
        order = problem.labels if self._cone is None else _as_text(self._cone.labels)
        if self._cone is not None:
            failure = "the certificate is about another cone, or another description of it"
            require(_is_same_form(problem.cone, Form.of(self._cone.form)), failure)
            require(order in (None, problem.labels), "the certificate's labels are not the cone's")
        if (matrix := self._matrix) is None:
            return
        for axis, names in enumerate(self._axes):
            wanted = order or self._axes[1]
            require(sorted(names) == sorted(wanted), "the matrix has other labels than the problem")
            if names != wanted:
                place = {name: position for position, name in enumerate(names)}
                matrix = matrix.take([place[name] for name in wanted], axis=axis)
        matrix = matrix if are_equal(matrix, matrix.T) else symmetrised(matrix)
        require(are_equal(problem.X, matrix), "the certificate is about another matrix")


def _square_matrix(X: Any) -> Any:
    try:
        matrix = sparse.csr_array(X) if sparse.issparse(X) else np.asarray(X)
        matrix = None if matrix.dtype.kind in "cSU" else matrix.astype(float)
    except (TypeError, ValueError, OverflowError):
        matrix = None
    if matrix is None:
        raise InputError("X must be an array, a data frame or a sparse matrix of real numbers")
    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1]:
        raise InputError(f"X must be a square matrix, but has shape {matrix.shape}")
    if not np.isfinite(matrix.data if sparse.issparse(matrix) else matrix).all():
        raise InputError("X contains NaN or an infinite value")
    return matrix


def _as_text(labels: Any) -> list[str] | None:
    return None if labels is None else [str(label) for label in labels]


def _named_axes(X: Any) -> list[list[str]]:
    """The labels of a data frame's rows and columns. pandas numbers an axis that has none."""
    axes: Any = getattr(X, "axes", ())
    named = [list(map(str, axis)) for axis in axes if list(axis) != list(range(len(axis)))]
    if len(named) == 1 and set(map(str, axes[0])) != set(map(str, axes[1])):
        return named * 2
    return [list(map(str, axis)) for axis in axes if named]


def _is_same_form(stored: Form | None, yours: Form) -> bool:
    if stored is None or stored.blocks != yours.blocks:
        return False
    return all(are_equal(getattr(stored, part), getattr(yours, part)) for part in ("A", "B", "metric"))


def describe(problem: Problem) -> str:
    size, form = len(problem.candidate), problem.cone
    entries = problem.X.toarray() if sparse.issparse(problem.X) else problem.X
    digest = hashlib.sha256((entries + 0.0).astype("<f8", order="C", copy=False)).hexdigest()[:32]
    matrix = f"a {size}×{size} matrix (SHA-256 {digest}…)"
    if form is None:
        return f"{matrix} on an unspecified cone"
    counts: Counter[str] = Counter()
    for block in form.blocks:
        linear = {"zero": "equalities", "nonneg": "inequalities"}.get(block.kind)
        counts[linear or f"{_BLOCK_NAMES[block.kind]} blocks"] += block.size if linear else 1
    counts["auxiliary variables"] = form.B.shape[1]
    parts = ", ".join(f"{name}: {count}" for name, count in counts.items() if count)
    if parts == f"inequalities: {size}" and are_equal(form.A, sparse.eye_array(size)):
        return f"{matrix} on the nonnegative orthant"
    return f"{matrix} on a cone with {parts or 'no constraints'}"
