"""The generators of {x : Ex = 0, Ax ≥ 0}, by the double description method.

Arrays of Python integers are treated exactly. For floats, scale each row so that a product of size
one or less with a unit vector counts as zero.
"""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from coneverify.arrays import Indices, Mask, unit
from coneverify.errors import LimitError

MOST_RAYS = 1000

Rows = NDArray[Any]


def generators(equalities: Rows, inequalities: Rows) -> tuple[Rows, Rows]:
    """A basis of the cone's lines, and its extreme rays apart from those, one vector a row."""
    zero = 0 if inequalities.dtype == object else 1
    lines = np.eye(inequalities.shape[1], dtype=inequalities.dtype)
    rays, tight, rank = lines[:0], np.zeros((0, len(inequalities)), dtype=bool), 0
    for index, row in enumerate([*equalities, *inequalities], start=-len(equalities)):
        used = np.flatnonzero(row)
        along, slack = lines[:, used] @ row[used], rays[:, used] @ row[used]
        if np.abs(along).max(initial=0) > zero:
            # The row cuts a line in half: slide everything else along it, onto the row's hyperplane.
            # Floats need the largest pivot; integers stay smallest with the first.
            cut = int((np.abs(along) if zero else along != 0).argmax())
            half, size = lines[cut] * (1 if along[cut] > 0 else -1), abs(along[cut])
            lines = _slid(np.delete(lines, cut, axis=0), np.delete(along, cut), half, size)
            if index >= 0:
                rays = np.vstack([_slid(rays, slack, half, size), half])
                tight[:, index] = True
                tight, rank = np.vstack([tight, np.arange(len(inequalities)) < index]), rank + 1
        elif index >= 0:
            kept, inside = slack >= -zero, slack > zero
            a, b = _edges(tight[:, :index], inside, ~kept, rank)
            crossings = reduced(slack[a, None] * rays[b] - slack[b, None] * rays[a])
            rays, tight = (
                np.vstack([rays[kept], crossings]),
                np.vstack([tight[kept], tight[a] & tight[b]]),
            )
            tight[:, index] = np.r_[~inside[kept], np.ones(len(a), dtype=bool)]
    return lines, rays


def reduced(vectors: Rows) -> Rows:
    """Nonzero rows in lowest terms, or of length one if they are floats."""
    if vectors.dtype != object:
        return unit(vectors)
    return np.asarray(vectors // np.gcd.reduce(np.abs(vectors), axis=1, keepdims=True))


def _slid(vectors: Rows, products: Rows, half: Rows, size: Any) -> Rows:
    moved, off = vectors.copy(), np.flatnonzero(products)
    moved[off] = reduced(size * vectors[off] - np.outer(products[off], half))
    return moved


def _edges(tight: Mask, inside: Mask, outside: Mask, rank: int) -> tuple[Indices, Indices]:
    """Pairs of a ray inside and a ray outside such that no third is tight wherever both are."""
    counts, others = tight.astype(np.float32), np.flatnonzero(outside)
    pairs: list[tuple[int, int]] = []
    for ray in np.flatnonzero(inside) if others.size else ():
        shared = counts[others] * counts[ray]
        sizes = shared.sum(axis=1)
        near = sizes >= rank - 2
        alone = (shared[near] @ counts.T == sizes[near, None]).sum(axis=1) == 2
        pairs += [(int(ray), other) for other in others[near][alone]]
        if len(pairs) + len(tight) - others.size > MOST_RAYS:
            raise LimitError(f"listing the cone's faces needs more than {MOST_RAYS:,} rays or facets")
    first, second = np.array(pairs, dtype=np.intp).reshape(-1, 2).T
    return first, second
