"""Comparing the objective at two nearby points."""

from __future__ import annotations

from flint import arb, ctx

from coneverify.checker.cone import Point
from coneverify.checker.exact import ExactMatrix
from coneverify.checker.objective import Objective

_EXACT_DIM = 300


def gains_more_than(objective: Objective, base: Point, other: Point, least: arb | int) -> bool:
    """Whether the quotient at `other` surely exceeds that at `base` by more than `least`."""
    if _rounded_gain(objective, base, other) > least:
        return True
    if len(base.entries) > _EXACT_DIM:
        return False
    matrix = ExactMatrix(objective.X)
    (a, b, c), (d, e, f) = _exact_quotient(matrix, other), _exact_quotient(matrix, base)
    with ctx.workprec(256):
        gain = (arb(2).sqrt() * (b * f - e * c) + (a * f - d * c)) / (c * f)
    return bool(gain * arb(2) ** matrix.exponent / objective.scale > least)


def _rounded_gain(objective: Objective, base: Point, other: Point) -> arb:
    """Written in the difference of the points, so that the error shrinks with their distance."""
    start, move = base.flat, other.flat - base.flat
    image = objective.matrix @ start
    value = (start.T @ image).scalar() / (start.T @ start).scalar()
    slope = (move.T @ (image - start * value)).scalar()
    bend = (move.T @ (objective.matrix @ move - move * value)).scalar()
    return (2 * slope + bend) / (other.flat.T @ other.flat).scalar()


def _exact_quotient(matrix: ExactMatrix, point: Point) -> tuple[int, int, int]:
    """Integers (a, b, c) such that the quotient is (a + b√2)/c times the matrix's power of two."""
    single, double = point.entries * (point.metric == 1), point.entries * (point.metric == 2)
    single_image, double_image = matrix @ single, matrix @ double
    rational = single @ single_image + 2 * (double @ double_image)
    return rational, 2 * (single @ double_image), single @ single + 2 * (double @ double)
