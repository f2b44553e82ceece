"""Points as users give them, and as flat vectors."""

from __future__ import annotations

from typing import Any

import numpy as np

from coneverify.arrays import Array, norms, real_array
from coneverify.errors import InputError
from coneverify.kernels import semidefinite
from coneverify.labels import Labelled, Labels, align, split_labels

_SYMMETRY_TOLERANCE = 1e-6


def in_order(points: Any, wanted: Labels | None, name: str) -> Any:
    """Vectors with their last axis in the order `wanted`, if both sides have labels."""
    if wanted is None or isinstance(points, np.ndarray):
        return points
    if isinstance(points, list | tuple):
        is_nested = not all(map(np.isscalar, points))
        return [in_order(point, wanted, name) for point in points] if is_nested else points
    if not isinstance(points, Labelled) and not hasattr(points, "axes"):
        return points
    if hasattr(points, "columns"):
        rows, labels = (split_labels(axis.to_series(), name)[1] for axis in points.axes)
        values = points.to_numpy()
        if labels is None and set(map(str, rows or ())) == set(map(str, wanted)):
            raise InputError(f"{name} has the cone's labels on the wrong axis; transpose it")
    else:
        values, labels = split_labels(points, name)
    if labels is None:
        return values
    values = real_array(values, name)
    if values.shape[-1:] != (len(labels),):
        raise InputError(f"{name} has {len(labels)} labels, but its values have shape {values.shape}")
    return values[..., align(labels, wanted, name)]


def flat_triangles(squares: Array, name: str) -> Array:
    """The flat vectors of matrices that are symmetric to within rounding."""
    upper, mirrored = semidefinite.flat(squares), squares.swapaxes(-1, -2)
    if (squares == mirrored).all():
        return upper
    skew = semidefinite.flat(mirrored) - upper
    if (norms(skew) > _SYMMETRY_TOLERANCE * norms(upper)).any():
        raise InputError(f"{name} is not symmetric, but the cone's points are")
    return upper + skew / 2
