"""Ill-conditioned forms with exact data, each with a point y and its projection x."""

import numpy as np

from coneverify.cones.form import Block, ConicForm

PAIRS = [
    (Block("soc", 3), [5, 3, 4], [5, -3, -4]),
    (Block("soc", 4), [3, 1, 2, 2], [3, -1, -2, -2]),
    (Block("exp", 3), [0, 1, 1], [-1, -1, 1]),
    (Block("exp", 3), [-1, 0, 1], [0, 1, 0]),
    (Block("exp", 3), [-1, 0, 0], [0, 1, 1]),
    (Block("pow", 3, 0.25), [1, 1, 1], [1, 3, -4]),
]
"""A block, a point of its boundary, and the normal there."""


def unimodular(rng, n):
    """An integer matrix and its integer inverse."""
    lower, upper = (np.tril(rng.integers(-1, 2, (n, n)), -1) + np.eye(n) for _ in range(2))
    return lower @ upper.T, np.linalg.inv(lower @ upper.T).round()


def stretched_block(rng):
    """One curved block of condition up to 1e7, and a point at any distance from its boundary."""
    block, s, m = PAIRS[rng.integers(len(PAIRS))]
    (left, left_inverse), (right, right_inverse) = (unimodular(rng, block.size) for _ in range(2))
    scales = 2.0 ** -rng.integers(0, 21, block.size)
    rows = left * scales @ right
    x, normal = right_inverse @ (left_inverse @ s / scales), m @ rows
    x, normal = x / np.linalg.norm(x), normal / np.linalg.norm(normal)
    small = 10 ** -rng.uniform(0, 13)
    x, normal = (x, small * normal) if rng.random() < 0.7 else (small * x, normal)
    return ConicForm.of(rows, [block]), x - normal, x


def nearly_parallel_rows(rng, bits=(5, 45)):
    """Among many rows, two active ones that differ by a power of two; perhaps a curved block too."""
    n, spare = rng.integers(4, 9), 12
    rows = rng.integers(-4, 5, (3 + spare, n)).astype(float)
    rows[:3, 0], rows[3:, 0] = 0, rng.integers(1, 4, spare)
    rows[1] = rng.choice([-1, 1]) * rows[0] + 2.0 ** -rng.integers(*bits) * rows[1]
    x, m = np.eye(n)[0], rng.uniform(0.05, 0.3, 3) * (rng.random(3) < 0.8)
    y, blocks = x - m @ rows[:3], [Block("nonneg", len(rows))]
    if rng.random() < 0.5:
        curved = np.c_[[5, 3, 4], rng.integers(-4, 5, (3, n - 1))]
        y -= rng.choice([0, 0.02]) * np.array([5, -3, -4]) @ curved
        rows, blocks = np.vstack([rows, curved]), [*blocks, Block("soc", 3)]
    return ConicForm.of(rows, blocks), y, x
