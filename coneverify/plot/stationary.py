"""The stationary points to mark on a patch."""

from __future__ import annotations

import numpy as np

from coneverify.arrays import Array, unit
from coneverify.certificate.certify import certify
from coneverify.certificate.result import Certificate
from coneverify.certificate.stationary import stationary_points
from coneverify.geometry.oracles import has_faces
from coneverify.optimality.polish import polish
from coneverify.optimality.quadratic import Quadratic
from coneverify.plot.patch import Patch

_LEVEL = 1e-10
_SAME_POINT = 1e-3


def certified_points(quadratic: Quadratic, patch: Patch) -> list[Certificate]:
    """All of them on a polyhedral cone; on any other, those that a scan of the boundary finds."""
    cone, X = quadratic.cone, quadratic.original
    if has_faces(cone):
        return [found.certificate for found in stationary_points(X, cone)]
    points: list[Array] = []
    for start in _starts(quadratic, patch):
        polished = polish(quadratic, start)
        is_new = all(np.linalg.norm(polished.point - known) > _SAME_POINT for known in points)
        # From a start that is not near one, Newton's method may land anywhere on a continuum.
        if polished.converged and is_new and np.linalg.norm(polished.point - start) < 0.1:
            points.append(polished.point)
    certificates = [certify(X, cone.unflatten(point), cone) for point in points]
    return sorted(certificates, key=lambda certificate: -certificate.value)


def _starts(quadratic: Quadratic, patch: Patch) -> Array:
    """Inside the cone a stationary point is an eigenvector; on the rim, a corner or a turning point."""
    dim = quadratic.size
    vectors = np.linalg.eigh(quadratic.apply(np.eye(dim)))[1].T
    rim = patch.rim[:, :dim]
    rises = np.diff(np.vecdot(rim, quadratic.apply(rim)))
    moving = np.flatnonzero(np.abs(rises) > _LEVEL)
    signs = np.sign(rises[moving])
    turning = rim[moving[signs != np.roll(signs, 1)]] if moving.size else rim[:1]
    starts = quadratic.cone.project_flat(
        np.vstack([patch.corners[:, :dim], turning, vectors, -vectors])
    )
    return unit(starts[np.linalg.norm(starts, axis=1) > 1 - 1e-9])
