"""Power cones."""

from __future__ import annotations

from functools import cached_property

import numpy as np

from coneverify.arrays import Array, real_array
from coneverify.cones.form import Block, ConicForm
from coneverify.cones.ruled import RuledCone
from coneverify.errors import InputError


class Power(RuledCone):
    """{(x, y, z) : x^alpha·y^(1−alpha) ≥ |z|, x ≥ 0, y ≥ 0}, for 0 < alpha < 1.

    >>> Power(0.5).project([0.0, 0.0, 3.0]).round(12)
    array([1., 1., 1.])
    """

    def __init__(self, alpha: float) -> None:
        exponent = real_array(alpha, "alpha")
        if exponent.ndim or not 0 < exponent < 1:
            raise InputError(f"alpha must be a number strictly between 0 and 1, not {alpha!r}")
        self.alpha = float(exponent)

    @cached_property
    def form(self) -> ConicForm:
        return ConicForm.of(np.eye(3), [Block("pow", 3, self.alpha)])

    def __repr__(self) -> str:
        return f"Power: the power cone x^{self.alpha:g}·y^{1 - self.alpha:g} ≥ |z|"

    def _solve(self, batch: Array) -> tuple[Array, Array, Array]:
        from coneverify.kernels import power

        return power.solve(batch, np.array([self.alpha]))
