"""The exponential cone."""

from __future__ import annotations

from functools import cached_property

import numpy as np

from coneverify.arrays import Array
from coneverify.cones.form import Block, ConicForm
from coneverify.cones.ruled import RuledCone


class Exponential(RuledCone):
    """The closure of {(x, y, z) : y·exp(x/y) ≤ z, y > 0}.

    >>> Exponential().project([1.0, 1.0, 1.0]).round(4)
    array([0.4263, 0.7517, 1.3254])
    """

    @cached_property
    def form(self) -> ConicForm:
        return ConicForm.of(np.eye(3), [Block("exp", 3)])

    def __repr__(self) -> str:
        return "Exponential: the exponential cone y·exp(x/y) ≤ z"

    def _solve(self, batch: Array) -> tuple[Array, Array, Array]:
        from coneverify.kernels import exponential

        return exponential.solve(batch)
