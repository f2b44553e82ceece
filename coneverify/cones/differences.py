"""What the cones of sequences and orders share: difference rows, and faces of tied entries."""

from __future__ import annotations

import numpy as np
from scipy import sparse

from coneverify.arrays import Indices, Mask, Sparse
from coneverify.cones.form import Block, ConicForm
from coneverify.cones.jacobian import Jacobian

FEW_RAYS = 2000
"""The largest dimension in which a cone lists its rays as a dense array."""


def inequality_form(rows: Sparse) -> ConicForm:
    """The form of {x : rows·x ≥ 0}."""
    return ConicForm.of(rows, [Block("nonneg", rows.shape[0])])


def order_form(n: int, edges: Indices, nonnegative: Indices) -> ConicForm:
    """The form of xᵢ ≤ xⱼ for each edge (i, j), and xᵢ ≥ 0 for each i in `nonnegative`."""
    picks = sparse.eye_array(n, format="csr")
    return inequality_form(sparse.vstack([picks[edges[:, 1]] - picks[edges[:, 0]], picks[nonnegative]]))


def averaging(levels: Indices, moving: Mask) -> Jacobian:
    """The projector that averages the entries of each level, and zeroes those that are not `moving`."""
    rows = np.flatnonzero(moving)
    _, columns, sizes = np.unique(levels[rows], return_inverse=True, return_counts=True)
    entries = 1 / np.sqrt(sizes[columns])
    return Jacobian(sparse.csc_array((entries, (rows, columns)), shape=(levels.size, sizes.size)))
