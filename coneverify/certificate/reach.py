"""Choosing the local rule's reach R, and how its rows are coupled to the rest of the space."""

from __future__ import annotations

import numpy as np

from coneverify.arrays import Array, Mask, dense
from coneverify.checker.ball import Ball, Product, cholesky, shifted_sum
from coneverify.checker.local import Inequality, across
from coneverify.checker.objective import Objective
from coneverify.clock import CHOLESKY, has_time

LONGEST, SHORTEST = 16.0, 1e-13
_RANK_TOLERANCE = 1e-11
_LARGE = 400


class Model:
    """λI − X + H in floating point, for trying out a proof before the checker sees it."""

    def __init__(self, objective: Objective, inequality: Inequality, unit: Ball, value: float) -> None:
        self.objective, self.inequality, self.unit, self.value = objective, inequality, unit, value

    def matrix(self, products: list[Product]) -> Array:
        """λI − X plus the products on p^⊥, with p as an eigenvector for 1."""
        lower = np.tril(self._lower(products, 0.0))
        return np.asarray(lower + np.tril(lower, -1).T)

    def plain_reach(self, floor: float, extra: list[Product], deadline: float) -> float:
        """Nearly the largest R for which the default couplings leave `floor`; 0 if there is none."""
        size = len(self.unit.mid)
        is_large = size > _LARGE
        is_linear = not is_large and not self.inequality.curved
        if is_linear:  # rows alone give H(R) = H(1)/R, so two sums serve every trial
            fixed = self._lower(extra, floor)
            stiffness = shifted_sum(Ball(np.zeros_like(fixed)), self.inequality.curvature(1.0), 0.0)[0]

        def holds(reach: float) -> bool:
            if is_linear:
                return cholesky(fixed + stiffness / reach) is not None
            return cholesky(self._lower([*self.inequality.curvature(reach), *extra], floor)) is not None

        low, high = (self._first_guess() if is_large else LONGEST), np.inf
        while not holds(low):
            low, high = low / 16, low
            if low < SHORTEST or not has_time(size, deadline, 2 * CHOLESKY):
                return 0.0
        while (
            low < LONGEST
            and high > low * (2 if is_large else 1.2)
            and has_time(size, deadline, 2 * CHOLESKY)
        ):
            middle = min(np.sqrt(low * high), 16 * low, LONGEST)
            low, high = (middle, high) if holds(middle) else (low, middle)
        return float(low if low == LONGEST else 0.98 * low)

    def coupled_reach(self, floor: float, extra: list[Product], is_firm: Mask) -> tuple[float, Array]:
        """Couplings that cancel every term across the firm rows, and the R that they allow.

        This R does not shrink with the margin, as that of the default couplings does.
        """
        inequality, matrix = self.inequality, self.matrix(extra)
        rows, is_equality = dense(inequality.rows.matrix.mid), inequality.rows.is_equality
        left, sizes, normals = self.firm_space(is_firm)
        image = normals @ matrix
        wanted = ((image @ normals.T) @ normals + max(4 * floor, 0.01) * normals) / 2 - image
        room = np.where(is_equality, 1e3, inequality.weights)[is_firm]
        spread = left if len(left) == len(sizes) else room[:, None] * np.linalg.pinv(left.T * room)
        coupling = np.zeros_like(rows)
        coupling[is_firm] = spread @ (wanted / sizes[:, None])
        lengths = np.linalg.norm(coupling, axis=1)[~is_equality] + 1e-100
        return float(
            np.min(0.999 * inequality.weights[~is_equality] / lengths, initial=LONGEST)
        ), coupling

    def firm_space(self, is_firm: Mask) -> tuple[Array, Array, Array]:
        """The singular value decomposition of the firm rows, cut to their rank."""
        rows = dense(self.inequality.rows.matrix.mid)[is_firm]
        left, sizes, right = np.linalg.svd(rows, full_matrices=False)
        kept = sizes > _RANK_TOLERANCE
        return left[:, kept], sizes[kept], right[kept]

    def _lower(self, products: list[Product], floor: float) -> Array:
        deflation = across(self.objective, self.unit, self.value, products)
        return shifted_sum(self.objective.matrix, [*products, deflation], self.value - floor)[0]

    def _first_guess(self) -> float:
        weights = self.inequality.weights[~self.inequality.rows.is_equality]
        return float(min(weights.min(initial=LONGEST), LONGEST))
