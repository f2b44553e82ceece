"""The truth about one problem: its stationary points, their margins, and its maximum.

Stationary points are eigenvectors on faces. On a curved face the same step is repeated on the
tangent space with X − H in place of X, which is Newton's method.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from itertools import combinations

import numpy as np

from campaign.precise import (
    ZERO,
    Precise,
    eigenspaces,
    fit,
    fit_nonnegative,
    identity,
    norm,
    precise,
    restrict,
    unit,
)
from campaign.region import Region

Held = tuple[int, ...]
INFINITY = Decimal("inf")
_MOST_SLACK = Decimal("1e-3")
_NEWTON_STEPS, _SETTLED = 12, Decimal("1e-29")


@dataclass(frozen=True)
class Stationary:
    point: Precise
    margin: Decimal

    @property
    def is_maximum(self) -> bool:
        return self.margin >= -ZERO


class Reference:
    """X = scale·matrix + shift·I, where `matrix` has norm one or is zero. Results are in its units."""

    def __init__(self, X: np.ndarray, region: Region) -> None:
        entries, self.region, self.size = precise(X), region, len(X)
        self.shift: Decimal = entries.trace() / self.size
        centred = entries - identity(self.size) * self.shift
        if np.array_equal(X, X[0, 0] * np.eye(self.size)):
            centred *= 0
        self.scale = (
            Decimal(float(np.linalg.norm(centred.astype(float), 2))) or abs(self.shift) or Decimal(1)
        )
        self.matrix = centred / self.scale
        self.rounding = Decimal("1e-14") * self.size * (1 + abs(self.shift) / self.scale)
        self._spaces: dict[Held, list[tuple[Decimal, Precise]]] = {}

    def from_user(self, value: float) -> Decimal:
        return (Decimal(value) - self.shift) / self.scale

    def value(self, x: Precise) -> Decimal:
        return Decimal(x @ self.matrix @ x / (x @ x))

    def multiplier(self, x: Precise) -> Precise:
        return self.value(x) * x - self.matrix @ x

    @cached_property
    def maximum(self) -> Decimal:
        """Over a polyhedral cone."""
        basis = restrict(identity(self.size), *self.region.equalities)
        return _maximum(self.matrix, basis, self.region.rows)

    def margin(self, x: Precise, slack: Decimal = ZERO) -> Decimal | None:
        """None unless x is stationary. Rows, residuals and multipliers below `slack` count as zero."""
        region, gradients, is_equality = self.region, self.region.gradients(x), self.region.is_equality
        values, multiplier = gradients @ x, self.multiplier(x)
        if (np.where(is_equality, -abs(values), values) < -slack).any():
            return None
        active = ~is_equality & (values <= min(slack, _MOST_SLACK))
        basis = restrict(identity(self.size), *gradients[is_equality])
        weights = values * 0
        weights[active] = fit_nonnegative(gradients[active] @ basis.T, basis @ multiplier)
        weights[is_equality] = fit(gradients[is_equality], multiplier - weights @ gradients)
        if norm(multiplier - weights @ gradients) > slack:
            return None
        if not all(boundary.admits(own) for boundary, _, own in region.by_block(weights)):
            return None
        firm = active & (weights > slack)
        critical = restrict(basis, *gradients[firm], x)
        matrix = self.matrix - region.curvature(x, weights)
        return self.value(x) - _maximum(matrix, critical, gradients[active & ~firm])

    def stationary_near(self, x: Precise, reach: Decimal) -> list[Stationary]:
        """Those within `reach` of a unit vector, nearest first. A continuum gives its nearest."""
        gradients, multiplier = self.region.gradients(x), self.multiplier(x)
        lengths = np.array([norm(row) for row in gradients])
        near = np.flatnonzero(~self.region.is_equality & (gradients @ x <= 2 * reach * lengths))
        # μ moves by at most 4 per unit of distance, and a curved face turns as well.
        drift = reach * (200 if self.region.curved else 5)
        points = [
            point
            for held, basis in self._faces(gradients, near)
            if norm(basis @ multiplier) <= drift
            for point in self._on_face(held, basis, x, reach)
        ]
        return self._classified(sorted(points, key=lambda point: norm(point - x)))

    def every_stationary(self, rng: np.random.Generator) -> list[Stationary]:
        """On a polyhedral cone: each isolated point, and ends, middles and samples of continua."""
        gradients = self.region.gradients(None)
        points = []
        for held, basis in self._faces(gradients, np.flatnonzero(~self.region.is_equality)):
            for _, space in self._eigenspaces(held, basis):
                mixes = rng.integers(1, 9, (2, len(space))) * rng.choice([-1, 1], (2, len(space)))
                points += [sign * unit(precise(mix) @ space) for mix in mixes for sign in (1, -1)]
        found = self._classified(points)
        middles = [
            unit(a.point + b.point)
            for a, b in combinations(found[:8], 2)
            if abs(self.value(a.point) - self.value(b.point)) < ZERO < norm(a.point + b.point)
        ]
        return self._classified(points + middles[:3]) if middles else found

    def _classified(self, points: list[Precise]) -> list[Stationary]:
        distinct = {tuple(round(entry, 40) for entry in point): point for point in points}
        margins = ((point, self.margin(point)) for point in distinct.values())
        return [Stationary(point, margin) for point, margin in margins if margin is not None]

    def _faces(self, gradients: Precise, rows: np.ndarray) -> Iterator[tuple[Held, Precise]]:
        """Each subspace on which the equalities and some independent `rows` vanish."""
        fixed: Held = tuple(np.flatnonzero(self.region.is_equality).tolist())
        stack = [(fixed, restrict(identity(self.size), *gradients[list(fixed)]), 0)]
        while stack:
            held, basis, start = stack.pop()
            yield held, basis
            for index in range(start, len(rows)):
                if 0 < len(smaller := restrict(basis, gradients[rows[index]])) < len(basis):
                    stack.append(((*held, rows[index]), smaller, index + 1))

    def _eigenspaces(self, held: Held, basis: Precise) -> list[tuple[Decimal, Precise]]:
        if held not in self._spaces:
            self._spaces[held] = eigenspaces(self.matrix, basis)
        return self._spaces[held]

    def _on_face(self, held: Held, basis: Precise, x: Precise, reach: Decimal) -> list[Precise]:
        if self.region.curved:
            points = self._newton(list(held), x, reach)
        else:
            parts = (space @ x @ space for _, space in self._eigenspaces(held, basis))
            points = [unit(part) for part in parts if norm(part) > ZERO]
        return [point for point in points if norm(point - x) <= reach]

    def _newton(self, held: list[int], start: Precise, reach: Decimal) -> list[Precise]:
        x = start
        for _ in range(_NEWTON_STEPS):
            gradients = self.region.gradients(x)
            weights = gradients @ x * 0
            weights[held] = fit(gradients[held], self.multiplier(x))
            matrix = self.matrix - self.region.curvature(x, weights)
            spaces = eigenspaces(matrix, restrict(identity(self.size), *gradients[held]))
            previous, x = x, unit(max((space @ x @ space for _, space in spaces), key=norm))
            if norm(x - start) > reach + Decimal("0.01"):
                break
            if norm(x - previous) < _SETTLED:
                return [x]
        return []


def _maximum(matrix: Precise, whole: Precise, rows: Precise) -> Decimal:
    """Over unit vectors of a subspace with rows·x ≥ 0: a top eigenvalue on one of the faces."""
    best, stack = -INFINITY, [(whole, 0)]
    while stack:
        basis, start = stack.pop()
        if not len(basis):
            continue
        top, space = eigenspaces(matrix, basis)[0]
        if top <= best:
            continue
        values = rows @ space[0]
        if (values >= -ZERO).all() or (values <= ZERO).all():
            best = top
            continue
        faces = ((restrict(basis, rows[index]), index + 1) for index in range(start, len(rows)))
        stack += [face for face in faces if len(face[0]) < len(basis)]
    return best
