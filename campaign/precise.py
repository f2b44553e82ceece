"""Linear algebra on arrays of 90-digit decimals. Vectors are rows."""

from __future__ import annotations

from contextlib import AbstractContextManager
from decimal import Context, Decimal, localcontext
from itertools import combinations
from typing import Any

import numpy as np

Precise = Any
"""An array of `Decimal` objects."""
ZERO = Decimal("1e-45")
"""Among numbers of size one, anything smaller is zero."""
_CONVERGED = Decimal("1e-75")


def high_precision() -> AbstractContextManager[Context]:
    return localcontext(prec=90)


def precise(values: Any) -> Precise:
    """The binary value of each float, not its shortest decimal."""
    return np.frompyfunc(lambda x: +Decimal(x), 1, 1)(np.asarray(values).astype(object))


def identity(size: int) -> Precise:
    return precise(np.eye(size, dtype=int))


def norm(vector: Precise) -> Decimal:
    return Decimal(vector @ vector).sqrt()


def unit(vector: Precise) -> Precise:
    return vector / norm(vector)


def restrict(basis: Precise, *normals: Precise) -> Precise:
    """An orthonormal basis of the vectors in the span of `basis` that are orthogonal to the normals."""
    for normal in normals:
        mirror = basis @ normal
        if (length := norm(mirror)) > ZERO:
            mirror[0] += length.copy_sign(mirror[0])
            basis = basis[1:] - np.outer(mirror[1:], mirror @ basis / (length * abs(mirror[0])))
    return basis


def fit(rows: Precise, target: Precise) -> Precise:
    """Weights that bring `weights @ rows` nearest to the target; zero for a dependent row."""
    count, size = rows.shape
    work, rest = np.hstack([rows, identity(count)]), np.r_[target, precise(np.zeros(count))]
    for index, row in enumerate(work):
        if (square := row[:size] @ row[:size]) > ZERO**2:
            work[index + 1 :] -= np.outer(work[index + 1 :, :size] @ row[:size] / square, row)
            rest = rest - row * (rest[:size] @ row[:size] / square)
    return -rest[size:]


def fit_nonnegative(rows: Precise, target: Precise) -> Precise:
    """The same with nonnegative weights, by Lawson and Hanson's method."""
    weights = precise(np.zeros(len(rows)))
    for _ in range(10 * len(rows) + 1):
        slopes = rows @ (target - weights @ rows)
        if not (slopes > ZERO / 10**15).any():
            return weights
        used = weights > 0
        used[np.argmax(slopes)] = True
        while True:
            trial = weights * 0
            trial[used] = fit(rows[used], target)
            if not (blocked := np.flatnonzero(trial < 0)).size:
                break
            step, first = min((weights[i] / (weights[i] - trial[i]), i) for i in blocked)
            weights += step * (trial - weights)
            used[first], weights[first] = False, Decimal(0)
        weights = trial
    raise ArithmeticError("the nonnegative fit cycles")


def eigenspaces(matrix: Precise, basis: Precise) -> list[tuple[Decimal, Precise]]:
    """Each eigenvalue of the form on the span of `basis`, largest first, with its eigenvectors."""
    if len(basis) > 2:
        basis = (
            _orthonormal(precise(np.linalg.eigh((basis @ matrix @ basis.T).astype(float))[1].T)) @ basis
        )
    values, vectors = _jacobi(basis @ matrix @ basis.T, basis.copy())
    spaces: list[tuple[Decimal, list[Precise]]] = []
    for index in np.argsort(-values):
        if not spaces or spaces[-1][0] - values[index] > ZERO:
            spaces.append((values[index], []))
        spaces[-1][1].append(vectors[index])
    return [(value, np.array(space)) for value, space in spaces]


def _orthonormal(rows: Precise) -> Precise:
    for index, row in enumerate(rows):
        rows[index] = unit(row - rows[:index] @ row @ rows[:index])
    return rows


def _jacobi(form: Precise, vectors: Precise) -> tuple[Precise, Precise]:
    is_diagonal = False
    while not is_diagonal:
        is_diagonal = True
        for i, j in combinations(range(len(form)), 2):
            if abs(form[i, j]) > _CONVERGED:
                is_diagonal = False
                ratio = (form[j, j] - form[i, i]) / (2 * form[i, j])
                tangent = 1 / (ratio + (ratio * ratio + 1).sqrt().copy_sign(ratio))
                cosine = 1 / (tangent * tangent + 1).sqrt()
                sine = tangent * cosine
                for rows in (form, form.T, vectors):
                    rows[i], rows[j] = (
                        cosine * rows[i] - sine * rows[j],
                        sine * rows[i] + cosine * rows[j],
                    )
                form[i, j] = form[j, i] = Decimal(0)
    return form.diagonal(), vectors
