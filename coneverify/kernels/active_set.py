"""Projection onto {x : Ax ≥ 0, Ex = 0} by Lawson and Hanson's active-set method on the multipliers.

The quick pass works on the Gram matrix from a guessed active set, and its answer is checked against
the rows themselves. If it is in any doubt, the precise pass goes on with x refined in double-double
arithmetic, which separates rows that are parallel to 1e-13 and rounds zeros and ties correctly.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from coneverify.arrays import Array, Indices, Mask
from coneverify.kernels.cholesky import SMALLEST_PIVOT, add_rows, backward, delete, factorise, forward
from coneverify.kernels.compiled import compiled
from coneverify.kernels.rounding import EPS, dot, precise_add, precise_dot, rescale, two_sum
from coneverify.kernels.span import DEPENDENT

FAILED = -1
_TRUSTED = 1e-13  # the error, relative to ‖y‖, up to which an answer is accepted
_PRECISE = 1e-28  # a little above the rounding of double-double sums


class Rows(NamedTuple):
    """Rows of length near 1. The first `lines` are independent equalities, the others inequalities."""

    matrix: Array
    gram: Array  # empty where it would be too large to help
    lines: int
    rank: int
    exact: bool  # whether to take the precise pass always


class _Work(NamedTuple):
    picks: Indices  # the active rows
    U: Array  # the Cholesky factor of their Gram matrix
    weights: Array  # their multipliers
    targets: Array
    column: Array
    barred: Mask  # rows that cannot enter
    slack: Array
    products: Array  # of y with every row
    high: Array  # x = high + low
    low: Array
    y: Array


@compiled
def project_rows(
    rows: Rows, generate: bool, batch: Array, out: Array, tight: Mask, ranks: Indices
) -> None:
    """Project each row of the batch onto the cone, or onto its dual if `generate`.

    `tight` brings a guess of the active rows and returns all that are tight; `ranks` gets their rank,
    or FAILED.
    """
    m, n = rows.matrix.shape
    room = m + 1 if rows.gram.size else rows.rank + 1
    short, long, wide = np.empty((3, room)), np.empty((2, m)), np.empty((3, n))
    picks, U, barred = np.empty(room, np.int64), np.zeros((room, room)), np.empty(m, np.bool_)
    work = _Work(
        picks, U, short[0], short[1], short[2], barred, long[0], long[1], wide[0], wide[1], wide[2]
    )
    y, high, low = work.y, work.high, work.low
    for point in range(batch.shape[0]):
        scale = rescale(batch[point], y)
        if generate:  # the dual's projection of y is y plus the cone's projection of −y
            scale = -scale
            for j in range(n):
                y[j] = -y[j]
        length = np.sqrt(dot(y, y))
        count = _start(rows, work, tight[point])
        if count != FAILED:
            count = _pivot(rows, work, count, length, np.bool_(False))
        sound = count != FAILED and not rows.exact and _is_sound(rows, work, count, length)
        if not sound and count != FAILED:
            count = _pivot(rows, work, count, length, np.bool_(True))
        if count == FAILED:  # the Gram matrix misled: build the factor from the rows alone
            count = 0
            for i in range(rows.lines):
                count += _append_precisely(rows, work, count, i, 0.0)
            count = _pivot(rows, work, count, length, np.bool_(True)) if count == rows.lines else FAILED
        ranks[point] = count
        if count == FAILED:
            continue
        for j in range(n):
            if count == n:
                value = y[j] if generate else 0.0
            elif sound:
                value = -low[j] if generate else high[j]
            else:
                value = _rounded(y[j], high[j], low[j], _PRECISE * length, generate)
            out[point, j] = value * scale + 0.0
        for i in range(m):
            tight[point, i] = work.slack[i] <= DEPENDENT * length
        for i in range(count):
            tight[point, picks[i]], work.slack[picks[i]] = True, np.inf
        for i in range(0 if sound else m):
            if work.slack[i] <= DEPENDENT * length and ranks[point] < rows.rank:
                ranks[point] += _append(rows, work, ranks[point], i)


@compiled
def _rounded(y: float, high: float, low: float, noise: float, generate: bool) -> float:
    """One entry of x = high + low, or of y − x, so that equal numbers round alike and zeros are exact."""
    if high == y and low == 0:
        return 0.0 if generate else y
    if generate:
        high, lost = two_sum(y, -high)
        high, low = two_sum(high, lost - low)
    # The mean of two floats often lies midway between floats, where noise would choose the side.
    return 0.0 if abs(high) <= 16 * noise else high + (low + 2.0**-70 * abs(high))


@compiled
def _start(rows: Rows, work: _Work, guess: Mask) -> int:
    """Factor the equalities and the guessed rows."""
    count = 0
    for i in range(guess.size):
        work.products[i] = dot(rows.matrix[i], work.y)
        if rows.gram.size:
            work.picks[count] = i
            count += i < rows.lines or guess[i]
        elif i < rows.lines:
            count += _append(rows, work, count, i)
    if rows.gram.size:
        count = factorise(rows.gram, work.picks, count, rows.rank, work.U)
    lost_a_line = count < rows.lines or (rows.lines > 0 and work.picks[rows.lines - 1] >= rows.lines)
    return FAILED if lost_a_line else count


@compiled
def _pivot(rows: Rows, work: _Work, count: int, length: float, precise: bool) -> int:
    """Let violated rows enter and rows with negative multipliers leave, until there are none."""
    picks, weights, targets, slack, barred = (
        work.picks,
        work.weights,
        work.targets,
        work.slack,
        work.barred,
    )
    for i in range(slack.size):
        barred[i] = False
    for i in range(count):
        weights[i] = 1.0
    entered = -1
    for _ in range(100 + (40 if precise else 10) * (rows.rank + int(np.sqrt(slack.size)))):
        if precise:
            noise = _refine(rows, work, count, work.y, length)
            if not noise <= _TRUSTED * length / 16:
                return FAILED
        else:
            noise = EPS * length
            for i in range(count):
                targets[i] = -work.products[picks[i]]
            forward(work.U, count, targets)
            backward(work.U, count, targets)
        step, leaving = 1.0, -1
        for i in range(rows.lines, count):
            if targets[i] < 0 and weights[i] <= step * (weights[i] - targets[i]):
                step, leaving = weights[i] / (weights[i] - targets[i]), i
        for i in range(count):
            weights[i] = (
                targets[i] if leaving < 0 else max(0.0, weights[i] + step * (targets[i] - weights[i]))
            )
        if leaving >= 0:
            if picks[leaving] != entered:  # a row that leaves at once entered by rounding alone
                for i in range(slack.size):
                    barred[i] = False
            delete(work.U, count, leaving)
            count, entered = count - 1, -1
            for i in range(leaving, count):
                picks[i], weights[i] = picks[i + 1], weights[i + 1]
            continue
        _measure(rows, work, count, length, precise)
        while True:
            entered, worst = (
                -1,
                -4 * (noise if precise else noise + EPS * np.sqrt(dot(weights[:count], weights))),
            )
            for i in range(slack.size if count < rows.rank else 0):
                if slack[i] < worst and not barred[i]:
                    entered, worst = i, slack[i]
            if entered < 0:
                for i in range(slack.size if precise else 0):
                    if not slack[i] >= -_TRUSTED * length:
                        return FAILED
                return count
            barred[entered] = True
            if (
                _append_precisely(rows, work, count, entered, worst / length)
                if precise
                else _append(rows, work, count, entered)
            ):
                break
        weights[count] = 0.0
        count += 1
    return FAILED


@compiled
def _measure(rows: Rows, work: _Work, count: int, length: float, precise: bool) -> None:
    """Find the slack of every row at the present multipliers; that of an active row is set to zero."""
    slack = work.slack
    if rows.gram.size and not precise:
        for i in range(slack.size):
            slack[i] = work.products[i]
        add_rows(work.weights, rows.gram, work.picks, count, np.int64(0), slack)
    else:
        if not precise:
            _combine(rows, work, count)
        for i in range(slack.size):
            slack[i] = dot(rows.matrix[i], work.high)
    for i in range(count):
        slack[work.picks[i]] = np.inf
    for i in range(slack.size if precise else 0):
        if abs(slack[i]) < _TRUSTED * length:
            slack[i] = precise_dot(rows.matrix[i], work.high, work.low, 2 * length)
    for i in range(count):
        slack[work.picks[i]] = 0.0


@compiled
def _combine(rows: Rows, work: _Work, count: int) -> None:
    """Set `low` to the multipliers' combination of rows, and `high` to y plus that."""
    for j in range(work.y.size):
        work.low[j] = 0.0
    add_rows(work.weights, rows.matrix, work.picks, count, np.int64(0), work.low)
    for j in range(work.y.size):
        work.high[j] = work.y[j] + work.low[j]


@compiled
def _is_sound(rows: Rows, work: _Work, count: int, length: float) -> bool:
    """Whether the quick answer is near its face, and clear of every other row by more than its error."""
    _combine(rows, work, count)
    for i in range(count):
        work.column[i] = dot(rows.matrix[work.picks[i]], work.high)
    error = np.sqrt(forward(work.U, count, work.column))
    error += 4 * EPS * np.sqrt(dot(work.weights[:count], work.weights))
    close = 0
    for i in range(work.slack.size):
        close += not work.slack[i] > 4 * _TRUSTED * length
    return bool(error <= _TRUSTED * length and (close == count or count == work.y.size))


@compiled
def _refine(rows: Rows, work: _Work, count: int, vector: Array, length: float) -> float:
    """Remove the active rows' span from a vector by iterative refinement, and return the error.

    The remainder goes to `high` + `low`, and the multiples of the rows that were added to `targets`.
    """
    for j in range(vector.size):
        work.high[j], work.low[j] = vector[j], 0.0
    for i in range(count):
        work.targets[i] = 0.0
    previous = np.inf
    while True:
        for i in range(count):
            work.column[i] = -precise_dot(rows.matrix[work.picks[i]], work.high, work.low, 2 * length)
        error = float(np.sqrt(forward(work.U, count, work.column)))
        if not _PRECISE * length < error < previous / 2:
            return error + _PRECISE * length
        previous = error
        backward(work.U, count, work.column)
        for i in range(count):
            work.targets[i] += work.column[i]
            precise_add(work.column[i], rows.matrix[work.picks[i]], work.high, work.low)


@compiled
def _append(rows: Rows, work: _Work, count: int, row: int) -> bool:
    """Extend the factor by a row, unless its inner products put it in the span of the active ones."""
    vector, column = rows.matrix[row], work.column
    for i in range(count):
        column[i] = (
            rows.gram[row, work.picks[i]] if rows.gram.size else dot(vector, rows.matrix[work.picks[i]])
        )
    pivot = dot(vector, vector) - forward(work.U, count, column)
    for i in range(count):
        work.U[i, count] = column[i]
    work.U[count, count], work.picks[count] = np.sqrt(pivot), row
    return bool(pivot > SMALLEST_PIVOT)


@compiled
def _append_precisely(rows: Rows, work: _Work, count: int, row: int, slack: float) -> bool:
    """Extend the factor by a row, unless rounding in the data could explain its distance from the span."""
    error = _refine(rows, work, count, rows.matrix[row], 1.0)
    distance = np.sqrt(dot(work.high, work.high))
    for i in range(count):
        work.U[i, count] = -dot(work.U[i, i:count], work.targets[i:])
    work.U[count, count], work.picks[count] = distance, row
    blur = 4 * EPS * np.sqrt(dot(work.targets[:count], work.targets)) if slack > -_TRUSTED else 0.0
    return bool(distance > max(DEPENDENT / 2, 4 * error, blur))
