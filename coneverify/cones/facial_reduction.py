"""Restore Slater's condition by replacing curved blocks with the faces that the cone lies in.

A multiplier y ∈ K* with [A B]ᵀWy = 0 confines each block to the face orthogonal to its part of y.
A solver estimates y, the faces are rounded to small integers, and a step is taken only once such a y
has been found in rational arithmetic. So the set never changes.
"""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import reduce
from typing import NamedTuple

import numpy as np
from scipy import linalg

from coneverify.arrays import Array
from coneverify.cones.constraints import (
    EQUALITY,
    INEQUALITY,
    Constraint,
    InexactError,
    Row,
    combined,
    join,
    split,
)
from coneverify.cones.elimination import simplified
from coneverify.cones.form import Block, ConicForm, triangle_index
from coneverify.cones.slater import obstruction, row_scales

_NEGLIGIBLE = 1e-4
_LARGEST_DENOMINATOR = 64
_MOST_EXACT_ENTRIES = 250_000
_QUICK_BLOCK_SIZE = 250


class _Face(NamedTuple):
    """One constraint's multipliers: `rows` combined by weights near `estimate` that are `inside`."""

    rows: list[Row]
    estimate: Array
    inside: Callable[[Array], bool]
    replacement: list[Constraint]


def regularised(form: ConicForm, quick: bool = False) -> ConicForm | None:
    """The same set in a form that meets Slater's condition, or None if none was found."""
    may_solve = not quick or all(b.kind != "psd" or b.size <= _QUICK_BLOCK_SIZE for b in form.blocks)
    while (y := obstruction(form, may_solve)) is not None:
        try:
            form = simplified(_reduced(form, y))
        except InexactError:
            return None
    return form


def _reduced(form: ConicForm, y: Array) -> ConicForm:
    constraints, scales = split(form), row_scales(form)
    faces: dict[Constraint, _Face] = {}
    stop = 0
    for constraint in constraints:
        rows = slice(stop, stop := stop + len(constraint.rows))
        if constraint.block == EQUALITY or np.abs(y[rows]).max() > _NEGLIGIBLE:
            face = _face(constraint, y[rows])
            faces[constraint] = face._replace(estimate=face.estimate / scales[rows.start])
    if all(constraint.block.is_linear for constraint in faces):
        raise InexactError
    weights = _exact_dependence(
        [row for face in faces.values() for row in face.rows],
        np.concatenate([face.estimate for face in faces.values()]),
    )
    parts = np.split(weights, np.cumsum([len(face.rows) for face in faces.values()]))
    if not all(face.inside(part) for face, part in zip(faces.values(), parts, strict=False)):
        raise InexactError
    return join(
        (d for c in constraints for d in (faces[c].replacement if c in faces else [c])), form.metric
    )


def _face(constraint: Constraint, y: Array) -> _Face:
    kind, rows = constraint.block.kind, constraint.rows
    if constraint.block.is_linear:
        return _Face(list(rows), y, lambda w: kind == "zero" or _is_positive(w), _vanishing(rows))
    if kind == "psd":
        return _semidefinite_face(constraint, y)
    if kind == "soc" and _is_interior(y):
        return _Face(list(rows), y, _is_interior, _vanishing(rows))
    if kind == "soc":
        normal = _integers(y / y[0])
        if normal[0] ** 2 != sum(a * a for a in normal[1:]):
            raise InexactError
        ray = [
            combined(row, normal[0], rows[0], a) for row, a in zip(rows[1:], normal[1:], strict=True)
        ]
        face = [*_vanishing(ray), Constraint(INEQUALITY, rows[:1])]
        return _Face([_mixed(rows, normal)], y[:1] / normal[0], _is_positive, face)
    return _flat_face(constraint, y)


def _flat_face(constraint: Constraint, y: Array) -> _Face:
    """The faces of an exponential or power cone on which one of its nonnegative rows is zero."""
    rows = constraint.rows
    zero = [i for i in constraint.nonnegative_rows() if y[i] > _NEGLIGIBLE]
    if not zero:
        raise InexactError
    if constraint.block.kind == "exp":
        signed, implied = [combined({}, 1, rows[0], -1), rows[2]], rows[1]
    else:
        signed, implied = [rows[0], rows[1]], rows[2]
    face = _vanishing([implied, *(rows[i] for i in zero)]) + [
        Constraint(INEQUALITY, (r,)) for r in signed
    ]
    return _Face([rows[i] for i in zero], y[zero], _is_positive, face)


def _semidefinite_face(constraint: Constraint, y: Array) -> _Face:
    """With Y = VᵀSV and S definite: ZVᵀ = 0, and Z is PSD on the coordinates other than V's pivots."""
    index = triangle_index(constraint.block.side)
    values, vectors = np.linalg.eigh(y[index])
    span = vectors[:, values > _NEGLIGIBLE].T
    rank = len(span)
    if not rank:
        raise InexactError
    order = linalg.qr(span, pivoting=True)[2]
    pivots, free = order[:rank], np.sort(order[rank:])
    V = [_integers(row) for row in np.linalg.solve(span[:, pivots], span)]
    ZV = [[_mixed([constraint.rows[k] for k in line], v) for line in index] for v in V]
    a, b = np.triu_indices(rank)
    rows = [
        _mixed(ZV[i], [entry * (1 + int(i != j)) for entry in V[j]]) for i, j in zip(a, b, strict=True)
    ]
    leads = np.array([v[pivot] for v, pivot in zip(V, pivots, strict=True)], dtype=float)
    kept = index[np.ix_(free, free)][np.triu_indices(free.size)]
    face = _vanishing([row for column in ZV for row in column])
    if free.size:
        face.append(Constraint(Block("psd", kept.size), tuple(constraint.rows[k] for k in kept)))

    def is_definite(weights: Array) -> bool:
        spectrum = np.linalg.eigvalsh(weights[triangle_index(rank)])
        return bool(spectrum[0] > 1e-12 * spectrum[-1] > 0)

    return _Face(rows, y[index[pivots[a], pivots[b]]] / (leads[a] * leads[b]), is_definite, face)


def _exact_dependence(rows: list[Row], estimate: Array) -> Array:
    """Weights, rounded from rationals under which the rows sum to zero; free ones follow `estimate`."""
    from flint import fmpq, fmpq_mat

    order = np.argsort(-np.abs(estimate)).tolist()
    equations: dict[int, list[fmpq]] = defaultdict(lambda: [fmpq(0)] * len(rows))
    if len(set().union(*rows)) * len(rows) > _MOST_EXACT_ENTRIES:
        raise InexactError
    for place, i in enumerate(order):
        for column, entry in rows[i].items():
            equations[column][place] = fmpq(*float(entry).as_integer_ratio())
    weights = [fmpq(*float(estimate[i]).as_integer_ratio()) for i in order]
    if equations:
        echelon, rank = fmpq_mat(list(equations.values())).rref()
        for line in echelon.tolist()[:rank]:
            pivot = next(place for place, entry in enumerate(line) if entry)
            weights[pivot] -= sum(entry * weight for entry, weight in zip(line, weights, strict=True))
    return np.array([float(weight) for weight in weights])[np.argsort(order)]


def _integers(direction: Array) -> list[int]:
    ratios = [Fraction(entry).limit_denominator(_LARGEST_DENOMINATOR) for entry in direction]
    common = math.lcm(*(ratio.denominator for ratio in ratios))
    if common > 2**20:
        raise InexactError
    return [int(ratio * common) for ratio in ratios]


def _mixed(rows: Sequence[Row], weights: Sequence[int]) -> Row:
    empty: Row = {}
    terms = ((row, weight) for row, weight in zip(rows, weights, strict=True) if weight)
    return reduce(lambda total, term: combined(total, 1, *term), terms, empty)


def _vanishing(rows: Sequence[Row]) -> list[Constraint]:
    return [Constraint(EQUALITY, (row,)) for row in rows]


def _is_positive(weights: Array) -> bool:
    return bool((weights > 0).all())


def _is_interior(y: Array) -> bool:
    return bool(np.linalg.norm(y[1:]) < (1 - _NEGLIGIBLE) * y[0])
