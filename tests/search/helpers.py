"""Brute force by other means than the package's: supports of generators, or sets of tight rows."""

from itertools import combinations

import numpy as np
from scipy import linalg

from coneverify import Cone

HORN = linalg.circulant([1.0, -1, 1, 1, -1])
KINK_SADDLE = np.array([[3.0, 0, 0], [0, 2, 2], [0, 2, 2]])


class Positive(Cone):
    """The orthant, as a user would write it."""

    def __init__(self, n):
        self.shape = (n,)

    def project(self, y):
        return np.maximum(y, 0)


def noise(n, seed):
    G = np.random.default_rng(seed).normal(size=(n, n))
    return (G + G.T) / np.sqrt(2 * n)


def subsets(count, most):
    return (list(s) for size in range(most + 1) for s in combinations(range(count), size))


def by_tight_rows(X, A, E=None):
    """The stationary points on {Ax ≥ 0, Ex = 0} for generic data, best first."""
    E = np.zeros((0, len(X))) if E is None else E
    found = []
    for tight in subsets(len(A), len(X) - len(E) - 1):
        rows = np.vstack([A[tight], E])
        basis = linalg.null_space(rows)
        for v in (basis @ np.linalg.eigh(basis.T @ X @ basis)[1]).T:
            for w in (v, -v):
                weights = np.linalg.pinv(rows.T) @ ((w @ X @ w) * w - X @ w)
                if (A @ w > -1e-11).all() and (weights[: len(tight)] > 0).all():
                    found.append(w)
    return sorted(found, key=lambda w: -w @ X @ w)


def by_supports(X, rays):
    """The stationary points on the cone of `rays` for generic data, best first."""
    found = []
    for support in filter(None, subsets(len(rays), len(X))):
        G = rays[support]
        for value, weights in zip(*map(np.transpose, linalg.eigh(G @ X @ G.T, G @ G.T)), strict=True):
            w = np.abs(weights) @ G
            one_sign = (weights > 0).all() or (weights < 0).all()
            is_new = all(np.linalg.norm(w - other) > 1e-6 for other in found)
            if one_sign and is_new and (rays @ (value * w - X @ w) > -1e-9).all():
                found.append(w)
    return sorted(found, key=lambda w: -w @ X @ w)
