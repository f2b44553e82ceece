"""The reference's own description of a cone: rows, equalities, and curved blocks."""

from __future__ import annotations

from dataclasses import dataclass
from decimal import Decimal
from itertools import combinations
from typing import Any

import numpy as np

from campaign.boundaries import Boundary
from campaign.precise import ZERO, Precise, fit_nonnegative, identity, norm, precise, restrict, unit

_STEP = Decimal("1e-40")


@dataclass(frozen=True)
class Region:
    """{x : rows·x ≥ 0, equalities·x = 0, and Mx is in the cone for each curved (boundary, M)}."""

    rows: Precise
    equalities: Precise
    curved: tuple[tuple[Boundary, Precise], ...] = ()

    @staticmethod
    def of(size: int, rows: Any = (), equalities: Any = (), boundary: Boundary | None = None) -> Region:
        curved = () if boundary is None else ((boundary, identity(size)),)
        return Region(_unit_rows(rows, size), _unit_rows(equalities, size), curved)

    @staticmethod
    def generated(rays: Any) -> Region:
        """The facets are the hyperplanes through enough rays that leave all rays on one side."""
        size = np.shape(rays)[1]
        rays = _unit_rows(rays, size)
        equalities = restrict(identity(size), *rays)
        span = restrict(identity(size), *equalities)
        facets: list[Precise] = []
        for chosen in combinations(rays, max(len(span) - 1, 0)):
            if len(normal := restrict(span, *chosen)) == 1:
                for side in (normal[0], -normal[0]):
                    if min(rays @ side) > -ZERO and all(norm(side - known) > ZERO for known in facets):
                        facets.append(side)
        return Region.of(size, facets, equalities)

    @property
    def size(self) -> int:
        return int(self.rows.shape[1])

    @property
    def is_equality(self) -> np.ndarray:
        """Which of the `gradients` belong to functions that are held at zero."""
        firm = [boundary.count > 1 for boundary, _ in self.curved for _ in range(boundary.count)]
        return np.array([False] * len(self.rows) + [True] * len(self.equalities) + firm, dtype=bool)

    def __and__(self, other: Region) -> Region:
        rows, equalities = np.r_[self.rows, other.rows], np.r_[self.equalities, other.equalities]
        return Region(rows, equalities, self.curved + other.curved)

    def __mul__(self, other: Region) -> Region:
        whole = identity(self.size + other.size)
        return self.preimage(whole[: self.size]) & other.preimage(whole[self.size :])

    def preimage(self, M: Precise) -> Region:
        linear = Region.of(M.shape[1], self.rows @ M, self.equalities @ M)
        return Region(linear.rows, linear.equalities, tuple((b, own @ M) for b, own in self.curved))

    def gradients(self, x: Precise) -> Precise:
        return np.vstack(
            [self.rows, self.equalities, *(b.gradients(M @ x) @ M for b, M in self.curved)]
        )

    def by_block(self, multipliers: Any) -> list[tuple[Boundary, Precise, Any]]:
        """Each curved block with a view of its own multipliers."""
        ends = np.cumsum([len(self.rows) + len(self.equalities), *(b.count for b, _ in self.curved)])
        return [(b, M, multipliers[ends[i] : ends[i + 1]]) for i, (b, M) in enumerate(self.curved)]

    def curvature(self, x: Precise, multipliers: Precise) -> Precise:
        """H = −Σ yᵢ∇²gᵢ, by differences of the gradients that are good to 40 digits."""
        total = identity(self.size) * 0
        if not self.curved:
            return total
        for boundary, M, weights in self.by_block(multipliers):
            z = M @ x
            moved = np.array(
                [weights @ boundary.gradients(z + step) for step in identity(len(z)) * _STEP]
            )
            total += M.T @ (weights @ boundary.gradients(z) - moved) @ M / _STEP
        across = identity(self.size) - np.outer(x, x) / (x @ x)  # Hx = 0 exactly
        return across @ (total + total.T) @ across / 2

    def contains(self, x: Precise, slack: Decimal) -> bool:
        return (
            (self.rows @ x >= -slack).all()
            and (abs(self.equalities @ x) <= slack).all()
            and all(boundary.contains(M @ x, slack * norm(M.ravel())) for boundary, M in self.curved)
        )

    def outer(self, x: Precise) -> Region:
        """A polyhedron that holds the cone and touches it at x: the cone itself, if that is flat."""
        gradients = self.gradients(x)
        cuts = [precise(b.central_multipliers()) @ own for b, _, own in self.by_block(gradients)]
        return Region.of(self.size, [*self.rows, *cuts], self.equalities) if cuts else self

    def project(self, x: Precise) -> Precise:
        """The nearest point of a polyhedral cone, by Moreau's decomposition."""
        basis = restrict(identity(self.size), *self.equalities)
        rows, inside = self.rows @ basis.T, basis @ x
        return (inside + fit_nonnegative(rows, -inside) @ rows) @ basis


def _unit_rows(rows: Any, size: int) -> Precise:
    return np.array([unit(row) for row in precise(rows) if row.any()], dtype=object).reshape(-1, size)
