"""Dual and polar cones, projected by Moreau's decomposition y = P(y) + P°(y)."""

from __future__ import annotations

from functools import cached_property

import numpy as np

from coneverify.arrays import Array, dense
from coneverify.cones.base import MOST_RAY_ENTRIES, Cone
from coneverify.cones.described import Space
from coneverify.cones.elimination import simplified
from coneverify.cones.facial_reduction import regularised
from coneverify.cones.form import ConicForm
from coneverify.cones.form_algebra import dual_form, negated_form
from coneverify.cones.jacobian import Jacobian

_CANCELLATION = 1e-14


class Polar(Cone):
    """`sign` times the polar of a cone: −1 gives its dual."""

    _is_named = False

    def __init__(self, cone: Cone, sign: int) -> None:
        self.shape, self.symmetric, self.labels = Space.of(cone)
        self.cone = cone
        self.sign = sign

    def __repr__(self) -> str:
        return f"{'Polar' if self.sign > 0 else 'Dual'} of [{self.cone!r}]"

    @cached_property
    def form(self) -> ConicForm | None:
        form = self.cone.form
        if form is not None and form.auxiliary_dim:
            form = regularised(form)
        if form is None:
            return None
        dual = simplified(dual_form(form))
        return negated_form(dual) if self.sign > 0 else dual

    def rays(self) -> Array | None:
        form = self.cone.form
        if form is None or form.auxiliary_dim or not form.is_polyhedral:
            return None
        if form.A.shape[0] * form.dim > MOST_RAY_ENTRIES:
            return None
        rows = dense(form.isometric()[0])
        rays = -self.sign * np.vstack([rows, -rows[form.rows_of("zero")]])
        return rays[rays.any(axis=1)] if rays.any() else None

    def polar_support_flat(self, batch: Array) -> Array | None:
        from coneverify.cones.recognition import recognise

        support = super().polar_support_flat(batch)
        if support is None and self.form is not None and not self.form.auxiliary_dim:
            return recognise(self.form).polar_support_flat(batch)
        return support

    def known_volumes(self) -> Array | None:
        volumes = self.cone.known_volumes()
        return None if volumes is None else volumes[::-1].copy()

    def known_dimension(self) -> float | None:
        dimension = self.cone.known_dimension()
        return None if dimension is None else self.ambient_dim - dimension

    def project_with_trace_flat(self, batch: Array) -> tuple[Array, Array]:
        inside, traces = self.cone.project_with_trace_flat(self.sign * batch)
        return self._remainder(batch, inside), self.ambient_dim - traces

    def _project(self, batch: Array) -> Array:
        return self._remainder(batch, self.cone.project_flat(self.sign * batch))

    def _derivative(self, y: Array) -> Jacobian:
        return self.cone.derivative_flat(self.sign * y).complement()

    def _remainder(self, batch: Array, inside: Array) -> Array:
        rest = batch - inside if self.sign > 0 else batch + inside
        # What is left of a point that cancels is noise, and would not lie in the cone.
        rest[np.abs(rest).max(axis=1) <= _CANCELLATION * np.abs(batch).max(axis=1)] = 0.0
        return rest
