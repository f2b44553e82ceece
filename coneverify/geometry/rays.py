"""The extreme rays of a polyhedral cone, where its inequalities leave few candidates."""

from __future__ import annotations

import math
from itertools import combinations

import numpy as np
from scipy import linalg

from coneverify.arrays import Array, dense, norms, unit
from coneverify.cones.form import ConicForm

_LARGEST_SIDE = 2000
_MOST_CANDIDATES = 20_000
_MOST_ENTRIES = 2**22
_ROUNDING = 1e-12


def extreme_rays(form: ConicForm) -> Array | None:
    """Unit vectors of a pointed polyhedral cone, among them all its extreme rays; None if out of reach."""
    if form.auxiliary_dim or max(form.A.shape) > _LARGEST_SIDE or form.A.shape[0] < form.dim:
        return None
    rows = dense(form.isometric()[0])
    equal, used = form.rows_of("zero"), rows.any(axis=1)
    span = linalg.null_space(unit(rows[used & equal]))
    rows = unit(rows[used & ~equal]) @ span
    rows = unit(rows[norms(rows) > _ROUNDING])
    count, dim = rows.shape
    if count < dim or np.linalg.matrix_rank(rows) < dim:
        return None
    if count == dim:
        return unit(np.linalg.inv(rows).T) @ span.T
    if math.comb(count, dim - 1) > min(_MOST_CANDIDATES, _MOST_ENTRIES // (count * dim)):
        return None
    # Each extreme ray makes dim − 1 independent rows tight.
    tight = np.array(list(combinations(range(count), dim - 1)), dtype=np.intp)
    lines = np.linalg.qr(rows[tight].swapaxes(1, 2), mode="complete")[0][:, :, -1]
    candidates = np.vstack([lines, -lines])
    feasible = candidates[(candidates @ rows.T).min(axis=1) >= -_ROUNDING] @ span.T
    # A ray at a degenerate corner is found many times over.
    distinct: Array = feasible[np.unique(feasible.round(12) + 0.0, axis=0, return_index=True)[1]]
    return distinct if len(distinct) else None
