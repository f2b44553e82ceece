"""Curved cones near a boundary point, as concave functions g ≥ 0 that are homogeneous of degree one.

By Euler's theorem g(z) = ⟨∇g(z), z⟩, so the gradients say everything.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from decimal import Decimal

import numpy as np

from campaign.precise import Precise, eigenspaces, fit, identity, norm, precise


class Boundary(ABC):
    count = 1
    """How many functions vanish. If several do, they are held at zero and `admits` gives their sign."""

    @abstractmethod
    def gradients(self, z: Precise) -> Precise: ...

    @abstractmethod
    def contains(self, z: Precise, slack: Decimal) -> bool:
        """Whether z is inside after a step of about `slack` inwards. It may be anywhere."""

    def admits(self, multipliers: Precise) -> bool:
        return True

    def central_multipliers(self) -> list[float]:
        return [1.0]


class Lorentz(Boundary):
    def gradients(self, z: Precise) -> Precise:
        return np.array([[Decimal(1), *(-z[1:] / norm(z[1:]))]])

    def contains(self, z: Precise, slack: Decimal) -> bool:
        return bool(z[0] + slack >= norm(z[1:]))


class Apex(Lorentz):
    def __init__(self, size: int) -> None:
        self.count = size

    def gradients(self, z: Precise) -> Precise:
        return identity(self.count)

    def admits(self, multipliers: Precise) -> bool:
        return self.contains(multipliers, Decimal(0))

    def central_multipliers(self) -> list[float]:
        return [1.0] + [0.0] * (self.count - 1)


class Exponential(Boundary):
    def gradients(self, z: Precise) -> Precise:
        return np.array([[Decimal(-1), (z[2] / z[1]).ln() - 1, z[1] / z[2]]])

    def contains(self, z: Precise, slack: Decimal) -> bool:
        x, y, top = z + np.array([-slack, slack, 2 * slack])
        return bool(y > 0 and top > 0 and y * (top / y).ln() >= x)


class Power(Boundary):
    def __init__(self, alpha: float) -> None:
        self.alpha = Decimal(alpha)

    def gradients(self, z: Precise) -> Precise:
        ratio = (z[0] / z[1]) ** self.alpha
        sign = Decimal(1).copy_sign(z[2])
        return np.array([[self.alpha * ratio * z[1] / z[0], (1 - self.alpha) * ratio, -sign]])

    def contains(self, z: Precise, slack: Decimal) -> bool:
        x, y = z[:2] + slack
        return bool(x > 0 and y > 0 and y * (x / y) ** self.alpha >= abs(z[2]))


class Semidefinite(Boundary):
    """The Schur complement of the block on `inside`, near a matrix whose kernel is `null`."""

    def __init__(self, inside: np.ndarray, null: np.ndarray) -> None:
        self.inside, self.null = precise(inside), precise(null)
        self.count = len(null) * (len(null) + 1) // 2

    def gradients(self, z: Precise) -> Precise:
        image = self.inside @ symmetric(z)
        kernel = [n - fit(image @ self.inside.T, image @ n) @ self.inside for n in self.null]
        pairs = (np.outer(kernel[i], kernel[j]) for i, j in np.transpose(np.triu_indices(len(kernel))))
        weights = _weights(len(kernel))
        return np.array([flat(pair + pair.T) * w / 2 for pair, w in zip(pairs, weights, strict=True)])

    def contains(self, z: Precise, slack: Decimal) -> bool:
        matrix = symmetric(z)
        return eigenspaces(matrix, identity(len(matrix)))[-1][0] >= -slack

    def admits(self, multipliers: Precise) -> bool:
        return self.contains(multipliers, Decimal(0))

    def central_multipliers(self) -> list[float]:
        return list(flat(identity(len(self.null))).astype(float))


def flat(matrix: Precise) -> Precise:
    """The upper triangle, with the entries off the diagonal times √2."""
    return matrix[np.triu_indices(len(matrix))] * _weights(len(matrix))


def symmetric(vector: Precise) -> Precise:
    side = int(np.sqrt(2 * len(vector)))
    matrix, (rows, columns) = identity(side), np.triu_indices(side)
    matrix[rows, columns] = matrix[columns, rows] = vector / _weights(side)
    return matrix


def _weights(side: int) -> Precise:
    rows, columns = np.triu_indices(side)
    return np.array([Decimal(1), Decimal(2).sqrt()])[1 * (rows != columns)]
