"""Naive projections in rational arithmetic, against which the kernels are tested."""

from fractions import Fraction

import numpy as np
from flint import fmpq, fmpq_mat


def project_exactly(A, y, equalities=(), generated=False):
    """The projection onto {Ax ≥ 0, Ex = 0}, or onto its dual, rounded once.

    Lawson and Hanson's method needs no tolerance in exact arithmetic, and stops only where Moreau's
    conditions hold.
    """
    rows = [*A, *equalities, *(-np.asarray(row) for row in equalities)]
    rows = [[_rational(entry) for entry in row] for row in rows]
    start = fmpq_mat([[_rational(-entry if generated else entry)] for entry in y])
    x, weights = start, {}
    while rows:
        slack = (fmpq_mat(rows) * x).entries()
        if min(slack) >= 0:
            break
        weights[slack.index(min(slack))] = fmpq(0)
        while True:
            active = fmpq_mat([rows[i] for i in weights])
            solution = (active * active.transpose()).solve(-active * start)
            pairs = dict(
                zip(weights, zip(weights.values(), solution.entries(), strict=True), strict=True)
            )
            step = min((old / (old - new) for old, new in pairs.values() if new < 0), default=1)
            moved = {i: old + step * (new - old) for i, (old, new) in pairs.items()}
            weights = {i: weight for i, weight in moved.items() if weight > 0}
            if step == 1:
                break
        x = start + active.transpose() * solution
    answer = x - start if generated else x
    return np.array([float(Fraction(int(entry.p), int(entry.q))) for entry in answer.entries()])


def isotonic_exactly(y):
    """xᵢ = max over a ≤ i of min over b ≥ i of the mean of y[a…b]."""
    sums = np.cumsum([Fraction(0), *map(Fraction, y)])
    n = len(y)
    means = {(a, b): (sums[b + 1] - sums[a]) / (b + 1 - a) for a in range(n) for b in range(a, n)}
    fit = [max(min(means[a, b] for b in range(i, n)) for a in range(i + 1)) for i in range(n)]
    return np.array(fit, float)


def relative_error(x, expected, y):
    largest = np.abs(y).max() or 1.0
    return np.linalg.norm((x - expected) / largest) / (np.linalg.norm(y / largest) or 1.0)


def _rational(number):
    return fmpq(*float(number).as_integer_ratio())
