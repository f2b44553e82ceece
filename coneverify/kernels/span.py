"""The span of some rows, accurately even where they are nearly dependent."""

from __future__ import annotations

import numpy as np
from scipy import linalg

from coneverify.arrays import Array, Indices, binary_scale

DEPENDENT = 2.0**-46
"""A unit row this close to the span of others counts as lying in it: the rest is rounding."""

_WELL_CONDITIONED = 100.0


def balanced(rows: Array) -> Array:
    """The nonzero rows, scaled exactly, by powers of two, to lengths between √½ and √2."""
    rows = rows[rows.any(axis=1)]
    rows = rows / binary_scale(rows)
    return np.ascontiguousarray(
        rows / 2.0 ** np.round(np.log2(np.linalg.norm(rows, axis=1, keepdims=True)))
    )


def distinct(rows: Array) -> Array:
    """Balanced rows, less those that repeat the direction of another to within rounding."""
    units = rows / np.linalg.norm(rows, axis=1, keepdims=True)
    order = np.argsort(units @ np.sin(np.arange(1, rows.shape[1] + 1)), kind="stable")
    repeats = np.linalg.norm(np.diff(units[order], axis=0), axis=1) <= DEPENDENT / 16
    return np.delete(rows, order[1:][repeats], axis=0)


def independent(rows: Array) -> tuple[Indices, Array]:
    """A largest independent set of balanced rows, by pivoted QR, with its triangular factor."""
    R, order = linalg.qr(rows.T, mode="r", pivoting=True)
    rank = np.count_nonzero(np.abs(np.diag(R)) > DEPENDENT)
    return order[:rank], R[:rank, :rank]


def orthonormal(rows: Array) -> Array:
    """Orthonormal rows with the span of the given balanced rows. Zero columns stay exactly zero."""
    chosen, R = independent(rows)
    rows = rows[chosen]
    if not chosen.size:
        return rows
    mixing = linalg.solve_triangular(R, np.eye(chosen.size)).T
    if np.linalg.norm(mixing, axis=1).max() <= _WELL_CONDITIONED:
        rows = mixing @ rows
    else:
        from coneverify.kernels.rounding import precise_product

        rows = precise_product(np.ascontiguousarray(mixing), rows)
    # The rows are now nearly orthonormal, so one step of Cholesky QR loses nothing.
    return np.asarray(linalg.inv(linalg.cholesky(rows @ rows.T, lower=True)) @ rows)
