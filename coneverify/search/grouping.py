"""Telling which points, or which values, are the same."""

from __future__ import annotations

import numpy as np

from coneverify.arrays import Array, Indices


def leaders(points: Array, radius: float) -> Indices:
    """For each row, the first row that leads a group within `radius` of it; that may be itself."""
    found, waiting = np.arange(len(points)), np.arange(len(points))
    while waiting.size:
        near = np.linalg.norm(points[waiting] - points[waiting[0]], axis=1) <= radius
        found[waiting[near]], waiting = waiting[0], waiting[~near]
    return found


def levels(values: Array, gap: float) -> Indices:
    """Number ascending values from zero, with the same number for neighbours within `gap`."""
    return np.cumsum(np.diff(values, prepend=values[:1]) > gap)
