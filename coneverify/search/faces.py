"""Every face of a small polyhedral cone. Which faces exist is decided in exact arithmetic."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
from scipy import sparse

from coneverify.arrays import Array, unit
from coneverify.checker.exact import as_floats, as_integers
from coneverify.cones.base import Cone
from coneverify.errors import InputError, LimitError
from coneverify.search.double_description import Rows, generators, reduced
from coneverify.search.starts import ZERO_CONE

MOST_FACES = 2**16
LARGEST_DIMENSION = 32
MOST_ROWS = 256
"""The limit on the rows of the conic form, and on its auxiliary variables."""

_SLIVER = 1e-14  # a face that is thinner than this is flat
_THIN = 1e-3  # floats lose too much of the span of a face that is thinner than this


class Faces:
    """The cone's `rays` and inward `normals`, as flat unit vectors, and the spans of its faces."""

    def __init__(self, cone: Cone) -> None:
        form = cone.form
        if form is None or not form.is_polyhedral:
            fault = "is known only by its projection" if form is None else "has curved constraints"
            raise InputError(f"faces can be listed only for a polyhedral cone, and this one {fault}")
        for count, limit, what in (
            (form.dim, LARGEST_DIMENSION, "coordinates"),
            (form.A.shape[0], MOST_ROWS, "constraints"),
            (form.auxiliary_dim, MOST_ROWS, "auxiliary variables"),
        ):
            if count > limit:
                raise LimitError(f"faces are listed for cones of at most {limit} {what}, not {count:,}")
        self._metric = form.metric.astype(int).astype(object)
        rows, equal = as_integers(sparse.hstack([form.A, form.B]).toarray())[0], form.rows_of("zero")
        normals = _nonzero(rows[~equal])
        lines, rays = generators(_nonzero(rows[equal]), normals)
        if (
            form.auxiliary_dim
        ):  # the dual cone's generators describe the shadow, without the auxiliaries
            across, normals = generators(_nonzero(lines[:, : form.dim]), _nonzero(rays[:, : form.dim]))
            lines, rays = generators(across, normals)
        if not len(lines) and not len(rays):
            raise InputError(ZERO_CONE)
        self._faces = _intersections(normals @ rays.T == 0)
        self._exact_lines, self._exact_rays = lines, rays
        self._lines, self.rays = self._flat(lines), self._flat(rays)
        self.normals = unit(self._flat(normals) / form.metric)

    def spans(self) -> Iterator[tuple[Array, float]]:
        """For each face but {0}: orthonormal columns that span it, and their error in roundoffs."""
        for face in self._faces:
            chosen = [ray for ray in range(face.bit_length()) if face >> ray & 1]
            vectors = np.concatenate([self._lines, self.rays[chosen]])
            if not len(vectors):
                continue
            _, widths, basis = np.linalg.svd(vectors, full_matrices=False)
            widths = widths[widths > _SLIVER]
            if widths[-1] > _THIN:
                yield basis[: widths.size].T, float(widths[0] / widths[-1])
            else:
                yield self._exact_span(np.vstack([self._exact_lines, self._exact_rays[chosen]])).T, 1.0

    def _exact_span(self, vectors: Rows) -> Array:
        basis = []
        while len(vectors):
            first = vectors[0]
            basis.append(first)
            products = vectors @ (self._metric * first)
            vectors = _nonzero(products[0] * vectors - np.outer(products, first))
        return self._flat(np.array(basis))

    def _flat(self, vectors: Rows) -> Array:
        floats = np.array([as_floats(vector)[0] for vector in vectors]).reshape(vectors.shape)
        return unit(floats * np.sqrt(self._metric.astype(float)))


def _nonzero(vectors: Rows) -> Rows:
    return reduced(vectors[(vectors != 0).any(axis=1)])


def _intersections(tight: Rows) -> list[int]:
    """The faces, each with one bit a ray. Row i of `tight` marks the rays on hyperplane i."""
    faces = {(1 << tight.shape[1]) - 1}
    for facet in {sum(1 << int(ray) for ray in np.flatnonzero(row)) for row in tight}:
        faces |= {face & facet for face in faces}
        if len(faces) > MOST_FACES:
            raise LimitError(f"the cone has more than {MOST_FACES:,} faces, which is the limit")
    return sorted(faces)
