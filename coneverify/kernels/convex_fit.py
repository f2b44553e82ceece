"""Convex regression on an even grid by support reduction (Groeneboom, Jongbloed and Wellner).

The fit is piecewise linear. Each round adds the best new knot in every piece, then drops knots until
the least-squares fit is convex. In the basis of hat functions that fit is a well-conditioned
tridiagonal system, so a round takes linear time and loses no accuracy on long sequences.
"""

from __future__ import annotations

import numpy as np

from coneverify.arrays import Array, Indices, Mask
from coneverify.errors import AccuracyError
from coneverify.kernels.compiled import compiled, subroutine
from coneverify.kernels.rounding import EPS, rescale, two_sum

_BOLD_ROUNDS = 32  # these drop every concave knot at once; later ones take steps that cannot cycle


@compiled
def project_convex(sign: float, batch: Array, out: Array, is_knot: Mask) -> None:
    """Project rows onto the sequences that are convex once multiplied by `sign`, and mark the knots."""
    n = batch.shape[1]
    y, knots, work = np.empty(n), np.empty(n, np.int64), np.empty((6, n))
    for row in range(batch.shape[0]):
        x, marks = out[row], is_knot[row]
        scale = sign * rescale(batch[row], y)
        for i in range(n):
            x[i] = y[i] = sign * y[i]
            marks[i] = i == 0 or i == n - 1
        convex, power = True, 0.0
        for i in range(1, n - 1):
            convex &= y[i + 1] - y[i] >= y[i] - y[i - 1]
            power += y[i] * y[i] / n
        if convex:
            for i in range(1, n - 1):
                marks[i] = y[i + 1] - 2 * y[i] + y[i - 1] > 4 * EPS * (abs(y[i - 1]) + abs(y[i + 1]))
        else:
            _reduce_support(y, power, x, marks, knots, work)
        for i in range(n):
            x[i] *= scale


@subroutine
def _reduce_support(y: Array, power: float, x: Array, marks: Mask, knots: Indices, work: Array) -> None:
    sums, moments, values, bends, targets, pivots = work[0], work[1], work[2], work[3], work[4], work[5]
    n = y.size
    for sweep in range(_BOLD_ROUNDS + 10 * n):
        count = _gather(y, marks, knots, sums, moments)
        for k in range(1, count - 1):
            bends[k] = max(_bend(x[knots[k - 1]], x[knots[k]], x[knots[k + 1]], knots, k), 0.0)
        while True:
            _fit(knots, count, sums, moments, y[n - 1], values, pivots)
            step, blocking = 1.0, 0
            for k in range(1, count - 1):
                targets[k] = _bend(values[k - 1], values[k], values[k + 1], knots, k)
                if targets[k] < 0 and bends[k] <= step * (bends[k] - targets[k]):
                    step, blocking = bends[k] / (bends[k] - targets[k]), k
            if blocking == 0:
                break
            kept = 0
            for k in range(1, count - 1):
                bend = bends[k] + step * (targets[k] - bends[k])
                if k == blocking or (targets[k] < 0 and (sweep < _BOLD_ROUNDS or bend <= 0)):
                    marks[knots[k]] = False
                    moments[kept] += moments[k] + (knots[k] - knots[kept]) * sums[k]
                    sums[kept] += sums[k]
                else:
                    kept += 1
                    knots[kept], sums[kept], moments[kept], bends[kept] = (
                        knots[k],
                        sums[k],
                        moments[k],
                        bend,
                    )
            knots[kept + 1], count = n - 1, kept + 2
        added, moved = False, sweep < _BOLD_ROUNDS
        for k in range(count - 1):
            start, stop = knots[k], knots[k + 1]
            slope = (values[k + 1] - values[k]) / (stop - start)
            for i in range(start, stop):
                fitted = values[k] + slope * (i - start)
                moved |= abs(fitted - x[i]) > 4 * EPS * (abs(values[k]) + abs(values[k + 1]))
                x[i] = fitted
        x[n - 1] = values[count - 1]
        for k in range(count - 1 if moved else 0):
            start, stop = knots[k], knots[k + 1] + 1
            best = _best_knot(y[start:stop], x[start:stop], power, pivots)
            marks[start + best] = True
            added |= best > 0
        if not added:
            return
    raise AccuracyError("the convex fit did not converge")


@subroutine
def _bend(left: float, middle: float, right: float, knots: Indices, k: int) -> float:
    """The change of slope at knot k."""
    return float(
        (right - middle) / (knots[k + 1] - knots[k]) - (middle - left) / (knots[k] - knots[k - 1])
    )


@subroutine
def _gather(y: Array, marks: Mask, knots: Indices, sums: Array, moments: Array) -> int:
    """List the knots, with Σ yᵢ and Σ (i − knot)·yᵢ from each up to the next."""
    count = 0
    total = total_lost = moment = moment_lost = offset = 0.0
    for i in range(y.size):
        if marks[i]:
            if count:
                sums[count - 1], moments[count - 1] = total + total_lost, moment + moment_lost
            total = total_lost = moment = moment_lost = offset = 0.0
            knots[count] = i
            count += 1
        total, lost = two_sum(total, y[i])
        total_lost += lost
        moment, lost = two_sum(moment, offset * y[i])
        moment_lost += lost
        offset += 1.0
    return count


@subroutine
def _fit(
    knots: Indices, count: int, sums: Array, moments: Array, last: float, values: Array, ratios: Array
) -> None:
    """The least-squares values at the knots, by Thomas's algorithm on the normal equations."""
    diagonal = load = 0.0  # what the pieces to the left leave on this knot's equation
    for k in range(count - 1):
        length = float(knots[k + 1] - knots[k])
        coupling = (length - 1 / length) / 6
        diagonal += (length + 1) / 2 - coupling
        load += sums[k] - moments[k] / length
        ratios[k], values[k] = coupling / diagonal, load / diagonal
        diagonal = (length - 1) / 2 - coupling - coupling * ratios[k]
        load = moments[k] / length - coupling * values[k]
    values[count - 1] = (load + last) / (diagonal + 1)
    for k in range(count - 2, -1, -1):
        values[k] -= ratios[k] * values[k + 1]


@subroutine
def _best_knot(y: Array, x: Array, power: float, loads: Array) -> int:
    """The knot in this piece whose tent best matches the residual; 0 if none beats rounding.

    The residual's product with the tent that peaks at t is its double cumulative sum, less a line.
    """
    length = y.size - 1
    shear = load = energy = 0.0
    for t in range(1, length):
        loads[t] = load
        shear += y[t] - x[t]
        load += shear
        energy += y[t] * y[t] + x[t] * x[t] + power
    best, most, noise = 0, 0.0, 64 * EPS * np.sqrt(energy * length / 3) / length
    slope = load / length
    for t in range(1, length):
        lift = loads[t] - slope * t
        if lift > max(most, noise * t * (length - t)):
            best, most = t, lift
    return best
