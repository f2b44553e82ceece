"""A small cone's patch of the unit sphere, traced with its projection alone.

Vectors here have three entries: those of a cone in one or two dimensions are padded with zeros.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import permutations, product

import numpy as np

from coneverify.arrays import Array, Indices, unit
from coneverify.cones.base import Cone
from coneverify.errors import InputError
from coneverify.geometry.oracles import checked_cone

_ZERO = 1e-6  # loose enough for a projection that comes from a solver
_SAG = 1e-4  # how far a chord may fall short of the boundary, relative to the patch's size
_ROUNDS = 12
_SHARP_TURN = 0.25
_STEPS_ACROSS = 40


@dataclass(frozen=True, eq=False)
class Patch:
    """The unit vectors of a cone whose span has the dimension `span`."""

    span: int
    centre: Array
    """A unit vector in the middle; for a subspace, any of its unit vectors."""
    rim: Array
    """Span 3: the boundary, anticlockwise and closed; empty for all of space. Else: the patch."""
    corners: Array
    """The rays at which the boundary turns sharply or ends."""

    @property
    def size(self) -> float:
        """The largest angle from the centre."""
        return float(angle(self.rim, self.centre).max()) if len(self.rim) else np.pi

    def mesh(self, rings: int) -> tuple[Array, Indices]:
        """For span 3, unit vectors on rings from the centre out to the rim, and their triangles."""
        across, up, _ = frame_about(self.centre)
        rim = self.rim if len(self.rim) else 1e-6 * _circle(across, up, -np.pi, np.pi) - self.centre
        outward = unit(rim - np.outer(rim @ self.centre, self.centre))
        angles = np.linspace(0, 1, rings + 1)[:, None, None] * angle(rim, self.centre)[:, None]
        points = np.cos(angles) * self.centre + np.sin(angles) * outward
        inner = np.arange(rings * len(rim)).reshape(rings, -1)[:, :-1].ravel()
        outer = inner + len(rim)
        triangles = np.r_[np.c_[inner, outer, outer + 1], np.c_[inner, outer + 1, inner + 1]]
        return points.reshape(-1, 3), triangles


def padded(vectors: Array) -> Array:
    return np.concatenate([vectors, np.zeros((*vectors.shape[:-1], 3 - vectors.shape[-1]))], axis=-1)


def angle(first: Array, second: Array) -> Array:
    sines = np.linalg.norm(np.cross(first, second), axis=-1)
    return np.asarray(np.arctan2(sines, np.vecdot(first, second)))


def frame_about(eye: Array) -> Array:
    """Rows that point right, up and at a viewer who looks along −`eye`, with the last axis upright."""
    across = np.cross([0, 0, 1], eye) if np.hypot(*eye[:2]) > _ZERO else np.eye(3)[0]
    return np.array([unit(across), np.cross(eye, unit(across)), eye])


def trace(cone: Cone) -> Patch:
    """The patch of any cone in up to three dimensions."""
    if (dim := checked_cone(cone).ambient_dim) > 3:
        raise InputError(
            f"only a cone in up to 3 dimensions can be drawn, and this one lies in {dim}; "
            "cone.preimage(M), with three columns in M, is a slice that can"
        )
    project, probes = partial(_project, cone), _probes()
    images = project(probes)
    _, sizes, basis = np.linalg.svd(images, full_matrices=False)
    span, nothing = int((sizes > _ZERO * np.sqrt(len(probes))).sum()), np.empty((0, 3))
    # The mean of P(g) is inside both the cone and its dual, and is zero only for a subspace.
    mean = images.mean(axis=0)
    is_subspace = bool(np.linalg.norm(mean) < _ZERO / 10)
    centre = unit(mean) if not is_subspace else unit(np.ones(3)) if span == 3 else basis[0]
    if is_subspace and span == 2 == dim:
        centre = -np.eye(3)[0]  # the circle then starts and ends on the first axis
    if span < 2:
        ends = np.array([centre, -centre])[: span * (1 + is_subspace)]
        return Patch(span, centre, ends, ends)
    if span == 2:
        normal = basis[2] * np.sign(basis[2] @ [1e-6, 1e-3, 1])
        sideways = np.cross(normal, centre)
        if is_subspace:
            return Patch(2, centre, _circle(centre, sideways, -np.pi, np.pi), nothing)
        rays = _directions(project(_circle(centre, sideways, -np.pi, np.pi)))
        turns = np.arctan2(rays @ sideways, rays @ centre)
        arc = _circle(centre, sideways, turns.min(), turns.max())
        return Patch(2, centre, arc, arc[[0, -1]])
    if is_subspace:
        return Patch(3, centre, nothing, nothing)
    is_outside = np.linalg.norm(probes - images, axis=1) > _ZERO
    return _solid(project, centre, _directions(images[is_outside]))


def _probes() -> Array:
    """Directions with the symmetries of a cube, so that a symmetric cone gets a symmetric picture."""
    seeds = unit(np.abs(np.random.default_rng(0).normal(size=(6, 3))))
    orders, signs = permutations(range(3)), product((1, -1), repeat=3)
    return np.vstack([seeds[:, order] * sign for order, sign in product(orders, signs)])


def _project(cone: Cone, vectors: Array) -> Array:
    return padded(cone.project_flat(np.ascontiguousarray(vectors[:, : cone.ambient_dim])))


def _directions(points: Array) -> Array:
    """Short points are left out, since scaling them up would scale up their errors."""
    return unit(points[np.linalg.norm(points, axis=1) > 0.02])


def _circle(first: Array, second: Array, start: float, stop: float) -> Array:
    turns = np.linspace(start, stop, 6 * _STEPS_ACROSS + 1)[:, None]
    return np.asarray(np.cos(turns) * first + np.sin(turns) * second)


def _solid(project: Callable[[Array], Array], centre: Array, boundary: Array) -> Patch:
    """Push each chord of the boundary outwards and project it back, until none moves."""
    size = float(angle(boundary, centre).max())
    polygon = _in_order(boundary, centre, size)
    for _ in range(_ROUNDS):
        following = np.roll(polygon, -1, axis=0)
        outward = unit(np.cross(following, polygon))
        # Mostly along the normal, so that a corner beyond the chord is what the projection finds.
        found = unit(project(outward + 0.05 * unit(polygon + following)))
        gains = np.vecdot(found, outward) / size
        is_last = gains.max() < _SAG  # then smaller gains count too, which lands on blunt corners
        polygon = _in_order(np.r_[polygon, found[gains > _SAG / (100 if is_last else 1)]], centre, size)
        if is_last:
            break
    following = np.roll(polygon, -1, axis=0)
    outward = unit(np.cross(following, polygon))
    turns = angle(outward, np.roll(outward, 1, axis=0))
    counts = np.ceil(angle(polygon, following) * _STEPS_ACROSS / size).astype(int)
    chords = [
        np.linspace(*ends, endpoint=False) for ends in zip(polygon, following, counts, strict=True)
    ]
    return Patch(3, centre, unit(np.vstack([*chords, polygon[:1]])), polygon[turns > _SHARP_TURN])


def _in_order(points: Array, centre: Array, size: float) -> Array:
    """Anticlockwise about the centre, without repeats."""
    x, y, _ = frame_about(centre) @ points.T
    points = points[np.argsort(np.arctan2(y, x))]
    return points[angle(points, np.roll(points, 1, axis=0)) > _SAG * size]
