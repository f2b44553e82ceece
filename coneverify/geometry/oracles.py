"""What the estimators may ask of a cone.

A subclass that replaces `project` may be another set than its parent, so the closed forms, rays and
derivative that it merely inherits are not used. `cross_check` compares them with the projection.
"""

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


def closed_dimension(cone: Cone) -> float | None:
    return cone.known_dimension() if _is_current(cone, "known_dimension", "known_volumes") else None


def closed_volumes(cone: Cone) -> Array | None:
    return cone.known_volumes() if _is_current(cone, "known_volumes") else None


def closed_polar_support(cone: Cone, batch: Array) -> Array | None:
    return cone.polar_support_flat(batch) if _is_current(cone, "polar_support_flat", "rays") else None


def has_trace(cone: Cone) -> bool:
    """Whether tr D comes from a formula, rather than from 2n projections."""
    return _is_current(cone, "form") and cone.form is not None


def has_faces(cone: Cone) -> bool:
    """Whether the cone is known to be polyhedral, so that tr D is the dimension of a face."""
    return has_trace(cone) and cone.form is not None and cone.form.is_polyhedral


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
    if (known := closed_dimension(cone)) is not None:
        return round(known)
    axes = (np.eye(min(_AXES, dim - first), dim, first) for first in range(0, dim, _AXES))
    return round(sum(squares(cone.project_flat(block)).sum() for block in axes))


def _is_current(cone: Cone, *members: str) -> bool:
    """Whether one of `members` was defined no earlier than the cone's `project`."""
    for ancestor in type(cone).__mro__:
        if any(member in vars(ancestor) for member in members):
            return True
        if "project" in vars(ancestor):
            break
    return False
