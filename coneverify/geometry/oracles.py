"""What the estimators may ask of a cone."""

from __future__ import annotations

import numpy as np

from coneverify.arrays import Array, Mask
from coneverify.cones.base import Cone
from coneverify.errors import InputError

_AXES = 64
_ZERO = 1e-7  # relative to ‖g‖; loose enough for a projection that comes from a solver


def checked_cone(cone: object, name: str = "cone") -> Cone:
    """Return the argument, if it is a cone."""
    if not isinstance(cone, Cone):
        raise InputError(f"{name} must be a Cone, not {type(cone).__name__}")
    return cone


def has_trace(cone: Cone) -> bool:
    """Whether tr D comes from a formula, rather than from 2n projections."""
    return cone.form is not None


def has_faces(cone: Cone) -> bool:
    """Whether the cone is known to be polyhedral, so that tr D is the dimension of a face."""
    return cone.form is not None and cone.form.is_polyhedral


def vanishes(parts: Array, points: Array) -> Mask:
    """Which rows of `parts` are zero, to within the rounding of the rows of `points`."""
    return squares(parts) <= _ZERO**2 * squares(points)


def squares(rows: Array) -> Array:
    """The squared length of each row."""
    lengths: Array = np.einsum("ij,ij->i", rows, rows)
    return lengths


def directions(cone: Cone, points: Array) -> Array:
    """Unit vectors of the cone: the nonzero projections of ±`points`, at least one for each row."""
    signed = np.vstack([points, -points])
    inside = cone.project_flat(signed)
    inside = inside[~vanishes(inside, signed)]
    # A cone that holds v ≠ 0 cannot have both g and −g in its polar, unless g ⟂ v.
    if not len(inside):
        raise InputError("the cone is {0}: it holds no unit vector")
    units: Array = inside / np.sqrt(squares(inside))[:, None]
    return units


def subspace_dimension(cone: Cone, rng: np.random.Generator) -> int | None:
    """The cone's dimension if it is a linear subspace, which is when its projection is odd."""
    dim = cone.ambient_dim
    points = rng.standard_normal((4, dim))
    if not vanishes(cone.project_flat(points) + cone.project_flat(-points), points).all():
        return None
    if (known := cone.known_dimension()) is not None:
        return round(known)
    axes = (np.eye(min(_AXES, dim - first), dim, first) for first in range(0, dim, _AXES))
    return round(sum(squares(cone.project_flat(block)).sum() for block in axes))
