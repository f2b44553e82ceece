"""The rows that are active at one point: their factor, and the point of their face nearest to y."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from coneverify.arrays import Array, Indices, Mask
from coneverify.kernels.cholesky import SMALLEST_PIVOT, add_rows, backward, forward
from coneverify.kernels.compiled import subroutine
from coneverify.kernels.rounding import EPS, dot, precise_add, precise_dot
from coneverify.kernels.span import DEPENDENT

TRUSTED = 1e-13
"""The error, relative to ‖y‖, up to which an answer is accepted."""
PRECISE = 1e-28
"""A little above the rounding of double-double sums."""


class Rows(NamedTuple):
    """Rows of length near 1. The first `lines` are independent equalities, the others inequalities."""

    matrix: Array
    gram: Array  # empty where it would be too large to help
    lines: int
    rank: int
    exact: bool  # whether to take the precise pass always


class Face(NamedTuple):
    """Working memory. The number of active rows is passed beside it, as `count`."""

    picks: Indices  # the active rows
    U: Array  # the Cholesky factor of their Gram matrix
    weights: Array  # their multipliers
    targets: Array  # the multipliers that would put x on the face
    column: Array  # scratch
    places: Indices  # 0, 1, 2, …
    barred: Mask  # rows that cannot enter
    slack: Array  # of every row at x
    products: Array  # of every row with y
    y: Array
    x: Array  # two rows, whose sum is the point
    remainder: Array  # likewise: a row's part outside the span of the active ones


@subroutine
def combine(rows: Rows, face: Face, count: int) -> None:
    """Set x[1] to the multipliers' combination of the active rows, and x[0] to y plus that."""
    for j in range(face.y.size):
        face.x[1, j] = 0.0
    add_rows(face.weights, rows.matrix, face.picks, count, 0, face.x[1])
    for j in range(face.y.size):
        face.x[0, j] = face.y[j] + face.x[1, j]


@subroutine
def refine(rows: Rows, face: Face, count: int, vector: Array, length: float, result: Array) -> float:
    """Remove the active rows' span from a vector by iterative refinement, and return the error.

    The two rows of `result` get the remainder, and `targets` the multiples of rows that were added.
    """
    high, low, column = result[0], result[1], face.column
    for j in range(vector.size):
        high[j], low[j] = vector[j], 0.0
    for i in range(count):
        face.targets[i] = 0.0
    previous = np.inf
    while True:
        for i in range(count):
            column[i] = -precise_dot(rows.matrix[face.picks[i]], high, low, 2 * length)
        error = float(np.sqrt(forward(face.U, count, column)))
        if not PRECISE * length < error < previous / 2:
            return error + PRECISE * length
        previous = error
        backward(face.U, count, column)
        for i in range(count):
            face.targets[i] += column[i]
            precise_add(column[i], rows.matrix[face.picks[i]], high, low)


@subroutine
def append(rows: Rows, face: Face, count: int, row: int) -> bool:
    """Extend the factor by a row, unless its inner products put it in the span of the active ones."""
    vector, column = rows.matrix[row], face.column
    for i in range(count):
        other = face.picks[i]
        column[i] = rows.gram[row, other] if rows.gram.size else dot(vector, rows.matrix[other])
    pivot = dot(vector, vector) - forward(face.U, count, column)
    for i in range(count):
        face.U[i, count] = column[i]
    face.U[count, count], face.picks[count] = np.sqrt(pivot), row
    return pivot > SMALLEST_PIVOT


@subroutine
def append_precisely(rows: Rows, face: Face, count: int, row: int, needed: bool) -> bool:
    """Extend the factor by a row, unless the data's rounding can explain its distance from the span.

    That rounding grows with the coefficients that express the row, but does not excuse a `needed` one.
    """
    if not needed and _is_plainly_dependent(rows, face, count, row):
        return False
    error = refine(rows, face, count, rows.matrix[row], 1.0, face.remainder)
    distance = np.sqrt(dot(face.remainder[0], face.remainder[0]))
    for i in range(count):
        face.U[i, count] = -dot(face.U[i][i:count], face.targets[i:])
    face.U[count, count], face.picks[count] = distance, row
    blur = 0.0 if needed else 4 * EPS * np.sqrt(dot(face.targets[:count], face.targets))
    return bool(distance > max(DEPENDENT / 2, 4 * error, blur))


@subroutine
def _is_plainly_dependent(rows: Rows, face: Face, count: int, row: int) -> bool:
    """Whether one ordinary solve already writes the row as a combination of the active ones."""
    if append(rows, face, count, row):
        return False
    backward(face.U, count, face.column)
    miss = face.remainder[0]
    for j in range(miss.size):
        miss[j] = -rows.matrix[row, j]
    add_rows(face.column, rows.matrix, face.picks, count, 0, miss)
    return bool(np.sqrt(dot(miss, miss)) <= DEPENDENT / 2)
