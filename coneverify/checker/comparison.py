"""Comparing the objective at two points."""

from __future__ import annotations

from flint import arb, ctx

from coneverify.checker.cone import Point
from coneverify.checker.exact import ExactMatrix
from coneverify.checker.objective import Objective
from coneverify.checker.outcome import Meter

_EXACT_DIM = 300


class Move:
    """The way m from a point v to another, along which the quotient gains about 2·slope + bend.

    All is written in m, so that the errors shrink with it.
    """

    def __init__(self, objective: Objective, start: Point, end: Point) -> None:
        self._objective, self._start, self._end = objective, start, end
        v, m = start.flat, end.flat - start.flat
        image = objective.matrix @ v
        value = (v.T @ image).scalar() / (v.T @ v).scalar()
        uphill = image - v * value
        self.length = m.norm()
        """At least ‖m‖, and within rounding of it."""
        self.steepness = uphill.norm()
        """At least ‖Xv − λv‖."""
        self.slope = (m.T @ uphill).scalar()
        self.bend = (m.T @ (objective.matrix @ m - m * value)).scalar()
        self.gain = (2 * self.slope + self.bend) / (end.flat.T @ end.flat).scalar()

    def gains_more_than(self, least: arb) -> bool:
        """Whether the gain surely exceeds `least`; in doubt, small problems are settled exactly."""
        if self.gain > least or self.gain < least or len(self._start.entries) > _EXACT_DIM:
            return bool(self.gain > least)
        matrix = ExactMatrix(self._objective.X)
        (a, b, c), (d, e, f) = (_exact_quotient(matrix, point) for point in (self._end, self._start))
        with ctx.workprec(256):
            gain = (arb(2).sqrt() * (b * f - e * c) + (a * f - d * c)) / (c * f)
        return bool(gain * arb(2) ** matrix.exponent / self._objective.scale > least)


def _exact_quotient(matrix: ExactMatrix, point: Point) -> tuple[int, int, int]:
    """Integers (a, b, c) such that the quotient is (a + b√2)/c times the matrix's power of two."""
    single, double = point.entries * (point.metric == 1), point.entries * (point.metric == 2)
    single_image, double_image = matrix.times(single, Meter()), matrix.times(double, Meter())
    rational = single @ single_image + 2 * (double @ double_image)
    return rational, 2 * (single @ double_image), single @ single + 2 * (double @ double)
