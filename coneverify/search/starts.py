"""Where a search begins: the user's point, points that X suggests, and random points."""

from __future__ import annotations

import numpy as np

from coneverify.arrays import Array, unit
from coneverify.cones.base import Cone
from coneverify.errors import InputError
from coneverify.optimality.quadratic import Quadratic
from coneverify.search.grouping import leaders
from coneverify.search.spectrum import ritz_pairs

ZERO_CONE = "the cone is {0}, so it has no unit vector"

_LANCZOS_STEPS = 24
_EIGENVECTORS = 2
_NEGLIGIBLE = 1e-9
_SHORT = 1e-2
_SPARE_DRAWS = 4


def choose_starts(
    quadratic: Quadratic, given: Array | None, count: int, rng: np.random.Generator
) -> Array:
    """`count` feasible flat unit vectors. The first is `given`, projected, unless that leaves zero."""
    cone = quadratic.cone
    starts = np.empty((0, quadratic.size)) if given is None else directions(cone, given[None])
    if len(starts) < count:
        suggested = _suggested(quadratic, (count - len(starts) + 1) // 2, rng)
        starts = np.vstack([starts, suggested])
    while len(starts) < count:
        starts = np.vstack([starts, _random(cone, count - len(starts), rng)])
    return starts[:count]


def directions(cone: Cone, vectors: Array) -> Array:
    """The unit vectors along the projections of nonzero rows. Rows of the polar cone are left out."""
    points = cone.project_flat(unit(vectors))
    lengths = np.linalg.norm(points, axis=1)
    points, lengths = unit(points[lengths > _NEGLIGIBLE]), lengths[lengths > _NEGLIGIBLE]
    if (short := lengths < _SHORT).any():  # scaling these up has scaled up their errors
        points[short] = cone.project_flat(points[short])
    return unit(points[np.linalg.norm(points, axis=1) > 0.5])


def _suggested(quadratic: Quadratic, count: int, rng: np.random.Generator) -> Array:
    """Up to `count` of the projected top eigenvectors, of both signs, and the best rays."""
    top = ritz_pairs(quadratic, _LANCZOS_STEPS, rng)[1][::-1][:_EIGENVECTORS]
    spectral = _best_first(quadratic, directions(quadratic.cone, np.vstack([top, -top])))
    rays = _best_first(quadratic, _ray_candidates(quadratic, count))
    # The two kinds take turns: eigenvectors lead to spread-out maxima, and rays to concentrated ones.
    turns = np.argsort(np.r_[np.arange(len(spectral)), np.arange(len(rays))], kind="stable")
    points = np.vstack([spectral, rays])[turns[: 2 * count]]
    return points[np.unique(leaders(points, _NEGLIGIBLE))][:count]


def _ray_candidates(quadratic: Quadratic, count: int) -> Array:
    """The cone's rays, or failing those, the projected axes with the largest diagonal entries."""
    if (rays := quadratic.cone.rays()) is not None:
        return unit(rays)
    axes = np.zeros((min(count, quadratic.size), quadratic.size))
    if not quadratic.is_explicit:
        return axes[:0]
    axes[np.arange(len(axes)), np.argsort(-quadratic.matrix.diagonal(), kind="stable")[: len(axes)]] = 1
    return directions(quadratic.cone, np.vstack([axes, -axes]))


def _best_first(quadratic: Quadratic, points: Array) -> Array:
    if not len(points):
        return points
    return points[np.argsort(-np.vecdot(points, quadratic.apply(points)), kind="stable")]


def _random(cone: Cone, count: int, rng: np.random.Generator) -> Array:
    """Some random directions. Unless the cone is {0}, g and −g almost never both project to zero."""
    points = directions(cone, rng.standard_normal((count, cone.ambient_dim)))
    if not len(points):
        draws = rng.standard_normal((_SPARE_DRAWS, cone.ambient_dim))
        points = directions(cone, np.vstack([draws, -draws]))
    if not len(points):
        raise InputError(ZERO_CONE)
    return points
