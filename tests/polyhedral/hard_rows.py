"""Seeded matrices that break quadratic-programming solvers. Dependent rows are exactly dependent."""

import numpy as np


def gaussian(rng, m, n):
    return rng.normal(size=(m, n))


def small_integers(rng, m, n):
    return rng.integers(-1, 2, size=(m, n)).astype(float)


def wild_scales(rng, m, n):
    return gaussian(rng, m, n) * 10.0 ** rng.integers(-150, 151, size=(m, 1))


def repeated_and_zero(rng, m, n):
    return gaussian(rng, m, n)[rng.integers(1 + m // 2, size=m)] * rng.choice([0, 1, 4], size=(m, 1))


def implicit_equalities(rng, m, n):
    A = rng.integers(-9, 10, size=(m, n)).astype(float)
    return np.vstack([A, -A[: 1 + m // 4].sum(axis=0), -A[-1]])


def low_rank(rng, m, n):
    rank = 1 + min(m, n) // 3
    return (rng.integers(-5, 6, size=(m, rank)) @ rng.integers(-5, 6, size=(rank, n))).astype(float)


def nearly_parallel(rng, m, n):
    A = gaussian(rng, 1 + m // 2, n)
    return np.vstack([A, A + 10.0 ** -rng.integers(4, 13) * rng.normal(size=A.shape)])


def thin_wedges(rng, m, n):
    A = gaussian(rng, m, n)
    near = A[: 1 + m // 6]
    return np.vstack([A, 10.0 ** -rng.integers(4, 12) * rng.normal(size=near.shape) - near])


def ill_conditioned(rng, m, n):
    left, values, right = np.linalg.svd(gaussian(rng, m, n), full_matrices=False)
    return left * np.logspace(0, -rng.integers(4, 12), values.size) @ right


def narrow(rng, m, n):
    return 1 + 10.0 ** -rng.integers(1, 10) * gaussian(rng, m, n)


FAMILIES = [
    gaussian,
    small_integers,
    wild_scales,
    repeated_and_zero,
    implicit_equalities,
    low_rank,
    nearly_parallel,
    thin_wedges,
    ill_conditioned,
    narrow,
]
