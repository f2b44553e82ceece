"""Projection onto {x : Ax ≥ 0, Ex = 0} by Lawson and Hanson's active-set method on the multipliers.

The quick pass works on the Gram matrix from a guessed active set, and its answer is checked against
the rows themselves. If it is in any doubt, the precise pass goes on with x refined in double-double
arithmetic, which separates rows that are parallel to 1e-13 and rounds zeros and ties correctly.
Rows that are dependent only to within rounding can contradict each other at that level. If they do,
the pass is repeated, and overlooks violations of that size.
"""

from __future__ import annotations

import numpy as np

from coneverify.arrays import Array, Indices, Mask
from coneverify.kernels.active_face import (
    PRECISE,
    TRUSTED,
    Face,
    Rows,
    append,
    append_precisely,
    combine,
    refine,
)
from coneverify.kernels.cholesky import add_rows, backward, delete, factorise, forward
from coneverify.kernels.compiled import compiled, subroutine
from coneverify.kernels.rounding import EPS, dot, precise_dot, rescale, two_sum
from coneverify.kernels.span import DEPENDENT

FAILED = -1
_BLURRED = -2  # a row is left violated that depends on the active ones, but only to within rounding


@compiled
def project_rows(
    rows: Rows, generate: bool, batch: Array, out: Array, tight: Mask, ranks: Indices
) -> None:
    """Project each row of the batch onto the cone, or onto its dual if `generate`.

    `tight` brings a guess of the active rows and returns a basis of the tight ones. `ranks` gets
    its size, or FAILED.
    """
    m, n = rows.matrix.shape
    room = 1 + (m if rows.gram.size else rows.rank)
    short, long, wide = np.empty((3, room)), np.empty((2, m)), np.empty((5, n))
    face = Face(
        picks=np.empty(room, np.int64),
        U=np.empty((rows.rank + 1, room)),
        weights=short[0],
        targets=short[1],
        column=short[2],
        places=np.empty(room, np.int64),
        barred=np.empty(m, np.bool_),
        slack=long[0],
        products=long[1],
        y=wide[0],
        x=wide[1:3],
        remainder=wide[3:],
    )
    for i in range(room):
        face.places[i] = i
    for point in range(batch.shape[0]):
        ranks[point] = _project(rows, face, generate, batch[point], out[point], tight[point])


@subroutine
def _project(rows: Rows, face: Face, generate: bool, point: Array, out: Array, tight: Mask) -> int:
    y, x = face.y, face.x
    sign = -1.0 if generate else 1.0  # the dual's projection of y is y plus the cone's projection of −y
    scale = sign * rescale(point, y)
    for j in range(y.size):
        y[j] *= sign
    length = np.sqrt(dot(y, y))
    count, sound, overlook = _start(rows, face, tight), False, False
    for attempt in range(4):  # quick, precise, then precise on a factor that owes nothing to Gram's
        if attempt > 1:
            overlook, count = overlook or count == _BLURRED, 0
            while 0 <= count < rows.lines:
                count = count + 1 if append_precisely(rows, face, count, count, True) else FAILED
        if count >= 0:
            count = _pivot(rows, face, count, length, attempt > 0, overlook)
        if count >= 0 and attempt == 0 and not rows.exact:
            sound = _is_sound(rows, face, count, length)
        if sound or (attempt > 0 and count >= 0):
            break
    if count < 0:
        return FAILED
    for j in range(y.size):
        if count == y.size:
            value = y[j] if generate else 0.0
        elif sound:
            value = -x[1, j] if generate else x[0, j]
        else:
            value = _rounded(y[j], x[0, j], x[1, j], PRECISE * length, generate)
        out[j] = value * scale + 0.0
    for i in range(tight.size):
        tight[i] = False
    for i in range(count):
        face.slack[face.picks[i]] = np.inf
    # A row with no slack holds the face too, unless it is nearly parallel to those that do.
    for i in range(0 if sound else tight.size):
        if face.slack[i] <= DEPENDENT * length and count < rows.rank:
            count += append(rows, face, count, i)
    for i in range(count):
        tight[face.picks[i]] = True
    return count


@subroutine
def _rounded(y: float, high: float, low: float, noise: float, generate: bool) -> float:
    """One entry of x = high + low, or of y − x. Equal numbers round alike, and zeros are exact."""
    if high == y and low == 0:
        return 0.0 if generate else y
    if generate:
        high, lost = two_sum(y, -high)
        high, low = two_sum(high, lost - low)
    # The mean of two floats often lies midway between floats, where noise would choose the side.
    return 0.0 if abs(high) <= 16 * noise else high + (low + 2.0**-70 * abs(high))


@subroutine
def _start(rows: Rows, face: Face, guess: Mask) -> int:
    """Factor the equalities and the guessed rows."""
    count, picks = 0, face.picks
    for i in range(guess.size):
        face.products[i] = dot(rows.matrix[i], face.y)
        if rows.gram.size:
            picks[count] = i
            count += (i < rows.lines) | guess[i]
        elif i < rows.lines:
            count += append(rows, face, count, i)
    if rows.gram.size:
        count = factorise(rows.gram, picks, count, face.U, face.places, face.weights, face.column)
    lost_a_line = count < rows.lines or (rows.lines > 0 and picks[rows.lines - 1] >= rows.lines)
    return FAILED if lost_a_line else count


@subroutine
def _pivot(rows: Rows, face: Face, count: int, length: float, precise: bool, overlook: bool) -> int:
    """Let violated rows enter and rows with negative multipliers leave, until there are none."""
    picks, weights, targets, barred = face.picks, face.weights, face.targets, face.barred
    for i in range(count):
        weights[i] = 1.0
    entered, unbar = -1, True
    for _ in range(200 + 40 * rows.rank):
        for i in range(barred.size if unbar else 0):
            barred[i] = False
        if precise:
            if not refine(rows, face, count, face.y, length, face.x) <= TRUSTED * length / 16:
                return FAILED
            noise = (DEPENDENT if overlook else 4 * PRECISE) * length
        else:
            for i in range(count):
                targets[i] = -face.products[picks[i]]
            forward(face.U, count, targets)
            backward(face.U, count, targets)
            noise = 4 * EPS * (length + np.sqrt(dot(targets[:count], targets)))
        leaving = _step(weights, targets, rows.lines, count)
        # A row that leaves at once entered by rounding alone, and stays barred.
        unbar = leaving >= 0 and picks[leaving] != entered
        if leaving >= 0:
            delete(face.U, count, leaving)
            count, entered = count - 1, -1
            for i in range(leaving, count):
                picks[i], weights[i] = picks[i + 1], weights[i + 1]
            continue
        if precise and _is_at_apex(face, length):
            return count
        _measure(rows, face, count, length, precise)
        entered = _enter(rows, face, count, length, noise, precise)
        if entered < 0:
            for i in range(barred.size if precise else 0):
                if not face.slack[i] >= -(5 * TRUSTED if overlook else DEPENDENT) * length:
                    return _BLURRED
            return count
        weights[count] = 0.0
        count += 1
    return FAILED


@subroutine
def _is_at_apex(face: Face, length: float) -> bool:
    """Set x to zero if it is within the accepted error of that: more pivots could only shorten it."""
    if np.sqrt(dot(face.x[0], face.x[0])) > TRUSTED * length:
        return False
    for j in range(face.y.size):
        face.x[0, j] = face.x[1, j] = 0.0
    for i in range(face.slack.size):
        face.slack[i] = 0.0
    return True


@subroutine
def _step(weights: Array, targets: Array, lines: int, count: int) -> int:
    """Move the multipliers towards their targets until one reaches zero; return its place, or −1."""
    step, leaving = 1.0, -1
    for i in range(lines, count):
        if targets[i] < 0 and weights[i] <= step * (weights[i] - targets[i]):
            step, leaving = weights[i] / (weights[i] - targets[i]), i
    for i in range(count):
        moved = max(0.0, weights[i] + step * (targets[i] - weights[i]))
        weights[i] = targets[i] if leaving < 0 else moved
    return leaving


@subroutine
def _enter(rows: Rows, face: Face, count: int, length: float, noise: float, precise: bool) -> int:
    """Append the most violated row that is independent of the active ones; return it, or −1."""
    while count < rows.rank:
        row, worst = -1, -noise
        for i in range(face.slack.size):
            if face.slack[i] < worst and not face.barred[i]:
                row, worst = i, face.slack[i]
        if row < 0:
            break
        face.barred[row] = True
        if precise and append_precisely(rows, face, count, row, worst < -TRUSTED * length):
            return row
        if not precise and append(rows, face, count, row):
            return row
    return -1


@subroutine
def _measure(rows: Rows, face: Face, count: int, length: float, precise: bool) -> None:
    """Find the slack of every row at the present multipliers; that of an active row is set to zero."""
    slack = face.slack
    if rows.gram.size and not precise:
        for i in range(slack.size):
            slack[i] = face.products[i]
        add_rows(face.weights, rows.gram, face.picks, count, 0, slack)
    else:
        if not precise:
            combine(rows, face, count)
        for i in range(slack.size):
            slack[i] = dot(rows.matrix[i], face.x[0])
            if precise and abs(slack[i]) < TRUSTED * length:
                slack[i] = precise_dot(rows.matrix[i], face.x[0], face.x[1], 2 * length)
    for i in range(count):
        slack[face.picks[i]] = 0.0


@subroutine
def _is_sound(rows: Rows, face: Face, count: int, length: float) -> bool:
    """Whether the quick answer is near its face, and clear of all other rows by more than its error."""
    combine(rows, face, count)
    for i in range(count):
        face.column[i] = dot(rows.matrix[face.picks[i]], face.x[0])
    error = np.sqrt(forward(face.U, count, face.column))
    error += 4 * EPS * np.sqrt(dot(face.weights[:count], face.weights))
    close = 0
    for i in range(face.slack.size):
        close += not face.slack[i] > 4 * TRUSTED * length
    return bool(error <= TRUSTED * length and (close == count or count == face.y.size))
