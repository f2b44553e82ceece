"""A rough spectrum of X from a few products."""

from __future__ import annotations

import numpy as np

from coneverify.arrays import Array, unit
from coneverify.optimality.quadratic import Quadratic


def ritz_pairs(quadratic: Quadratic, steps: int, rng: np.random.Generator) -> tuple[Array, Array]:
    """Ascending Ritz values of `quadratic.matrix` from Lanczos steps, and their vectors as rows."""
    basis = np.empty((min(steps, quadratic.size), quadratic.size))
    compressed = np.zeros((len(basis), len(basis)))
    vector = rng.standard_normal(quadratic.size)
    for count in range(len(basis)):
        known = basis[:count]
        vector = vector - known @ vector @ known
        if np.linalg.norm(vector) < 1e-8 * quadratic.norm:  # an invariant subspace: start afresh
            vector = rng.standard_normal(quadratic.size)
            vector -= known @ vector @ known
        basis[count] = unit(vector - known @ vector @ known)
        vector = quadratic.apply(basis[count])
        compressed[count, : count + 1] = basis[: count + 1] @ vector
    values, vectors = np.linalg.eigh(compressed, "L")
    return values, vectors.T @ basis
