"""The connected sets of stationary points on a small polyhedral cone.

A point inside a face is stationary when it is an eigenvector of X restricted to the face's span and
its multiplier lies in the dual cone. Within one eigenspace those conditions are linear, so they cut
out a polyhedral *piece*. Two pieces meet exactly when they share a corner.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import compress, pairwise

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from coneverify.arrays import Array, unit
from coneverify.optimality.quadratic import ROUNDOFF, Quadratic
from coneverify.search.double_description import generators
from coneverify.search.faces import Faces
from coneverify.search.grouping import leaders, levels

_LARGEST_DOUBT = 1e-9  # a sign is never excused by more than this
_STATIONARY = 1e-8
_SAME_POINT = 1e-7


@dataclass(frozen=True, eq=False)
class Piece:
    """The stationary points in one eigenspace of one face, with a `point` in their midst."""

    point: Array
    value: float
    corners: Array
    dimension: int
    """On the sphere: zero for a single point."""
    face_dimension: int
    is_top: bool
    """Whether this is the face's largest eigenvalue, as it must be for a local maximum."""


def stationary_sets(quadratic: Quadratic) -> list[list[Piece]]:
    """Each connected set as its pieces, the widest first. The sets come best first."""
    faces = Faces(quadratic.cone)
    matrix = quadratic.apply(np.eye(quadratic.size))
    pieces = [
        piece
        for basis, blur in faces.spans()
        for piece in _pieces(quadratic, matrix, faces, basis, blur)
    ]
    pieces = sorted(_confirmed(quadratic, pieces), key=lambda piece: piece.value)
    level = levels(np.array([piece.value for piece in pieces]), 2 * quadratic.noise)
    ends = np.flatnonzero(np.diff(level, prepend=-1, append=-1))
    tied = [pieces[start:end] for start, end in pairwise(ends)]
    return [joined for group in reversed(tied) for joined in _joined(group)]


def _pieces(
    quadratic: Quadratic, matrix: Array, faces: Faces, basis: Array, blur: float
) -> Iterator[Piece]:
    noise = quadratic.noise + 4 * ROUNDOFF * blur * quadratic.norm
    values, vectors = np.linalg.eigh(basis.T @ matrix @ basis)
    vectors, level = basis @ vectors, levels(values, noise)
    multipliers = (vectors * values - matrix @ vectors) / quadratic.norm
    slack = np.concatenate([faces.normals @ vectors, faces.rays @ multipliers])
    # Rounding turns each eigenvector towards the others by about noise/gap, which moves its slack.
    turns = noise / np.where(level == level[:, None], np.inf, values - values[:, None])
    doubt = np.minimum(np.sqrt(slack**2 @ turns**2), _LARGEST_DOUBT) + noise / quadratic.norm
    simple = np.bincount(level)[level] == 1
    possible = ~simple | (slack >= -doubt).all(axis=0) | (slack <= doubt).all(axis=0)
    for number in dict.fromkeys(level[possible]):
        chosen = level == number
        rows = slack[:, chosen] / np.linalg.norm(doubt[:, chosen], axis=1, keepdims=True)
        for point, corners, dimension in _shapes(rows, vectors[:, chosen].T):
            value = float(point @ matrix @ point)
            yield Piece(point, value, corners, dimension, values.size, number == level[-1])


def _shapes(rows: Array, eigenspace: Array) -> Iterator[tuple[Array, Array, int]]:
    """The middle, corners and dimension of each connected part of {rows·c ≥ 0} on the sphere."""
    rows = rows[np.linalg.norm(rows, axis=1) > 1]
    lines, rays = (vectors @ eigenspace for vectors in generators(rows[:0], rows))
    if len(lines) == 1 and not len(rays):
        yield lines[0], lines, 0
        yield -lines[0], -lines, 0
    elif len(lines) or len(rays):
        corners = np.concatenate([rays, lines, -lines])
        middle = unit(rays.sum(axis=0)) if len(rays) else lines[0]
        yield middle, corners, int(np.linalg.matrix_rank(corners, _SAME_POINT)) - 1


def _confirmed(quadratic: Quadratic, pieces: list[Piece]) -> list[Piece]:
    """The pieces that the projection also finds stationary: in a very thin cone, signs say little."""
    if not pieces:
        return []
    points = np.array([piece.point for piece in pieces])
    values = np.array([[piece.value] for piece in pieces])
    moved = quadratic.cone.project_flat(
        points + (quadratic.apply(points) - values * points) / quadratic.norm
    )
    still = np.linalg.norm(moved - points, axis=1) <= _STATIONARY + 4 * quadratic.noise / quadratic.norm
    return list(compress(pieces, still))


def _joined(pieces: list[Piece]) -> list[list[Piece]]:
    """Pieces of one value, grouped by the corners that they share."""
    if len(pieces) == 1:
        return [pieces]
    pieces = sorted(pieces, key=lambda piece: (-piece.dimension, piece.face_dimension))
    owners = np.repeat(np.arange(len(pieces)), [len(piece.corners) for piece in pieces])
    partners = owners[leaders(np.concatenate([piece.corners for piece in pieces]), _SAME_POINT)]
    links = sparse.csr_array((np.ones(owners.size), (owners, partners)), shape=(len(pieces),) * 2)
    sets: dict[int, list[Piece]] = {}
    for label, piece in zip(connected_components(links, directed=False)[1], pieces, strict=True):
        sets.setdefault(label, []).append(piece)
    return list(sets.values())
