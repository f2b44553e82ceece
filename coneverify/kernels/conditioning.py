"""How large an error in x a small residual can hide.

Where the active rows have a singular value σ, a residual r allows an error of r/σ, or of σ itself if
that is less. So does the x of a Newton step for a random residual r, under a damping of about r.
"""

from __future__ import annotations

from functools import lru_cache

import numpy as np

from coneverify.arrays import Array, dense
from coneverify.kernels.conic import System, lengths

DAMPING = 1e-14
TRIALS = 4
KINK_WIDTH = 1e-12
"""A constraint this near to being active is tried both ways."""

_STIFF = 0.02


def amplified(system: System, batch: Array) -> Array:
    """For each z = s − m of a small system, the error that a residual of `DAMPING` can hide."""
    errors, kinked = _response(system, batch), system.product.is_kinked(batch, KINK_WIDTH)
    if kinked.any():
        bound = system.product.either_side(batch[kinked], KINK_WIDTH)[1]
        errors[kinked] = np.maximum(errors[kinked], _response(system, bound))
    return errors


def _response(system: System, batch: Array) -> Array:
    dim, extra = system.dim, system.rows.shape[1] - system.dim
    # Curvature only damps x, but it may be all that holds an auxiliary variable in place.
    values, rows = system.product.stiff_rows(batch, dense(system.matrix), 1.0 if extra else _STIFF)
    count, size = values.shape
    of_x, of_u, diagonal = rows[..., :dim], rows[..., dim:], np.arange(size + extra)
    matrices = np.zeros((count, size + extra, size + extra))
    matrices[:, :size, :size] = of_x @ of_x.swapaxes(1, 2)
    matrices[:, :size, size:], matrices[:, size:, :size] = of_u, -of_u.swapaxes(1, 2)
    matrices[:, diagonal, diagonal] += DAMPING
    matrices[:, diagonal[:size], diagonal[:size]] += values
    try:
        changes = np.linalg.solve(matrices, DAMPING * noise(size + extra, TRIALS))
    except np.linalg.LinAlgError:
        return np.full(count, np.inf)
    return np.asarray(lengths(changes[:, :size].swapaxes(1, 2) @ of_x).max(axis=1))


@lru_cache(maxsize=64)
def noise(*shape: int) -> Array:
    """Gaussian numbers that are the same in every run."""
    return np.random.default_rng(0).standard_normal(shape)
