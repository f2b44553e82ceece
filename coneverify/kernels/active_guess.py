"""A guess of the active rows, by relaxed Peaceman–Rachford splitting on a whole batch in float32.

With multipliers |t| + t and slacks ρ(|t| − t), the optimality conditions read
t = (ρ + G)⁻¹((ρ − G)|t| − Ay) for the Gram matrix G. Each step of that iteration is one matrix product.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from coneverify.arrays import Array, Mask
from coneverify.kernels.compiled import compiled
from coneverify.kernels.rounding import rescale

_PENALTY = 0.6
_RELAXATION = 0.9
_CHUNK = 96  # points whose iterates stay in the cache together


def prepare(matrix: Array, lines: int, steps: int) -> tuple[Any, ...]:
    """The leading arguments of `guess_active`, for rows of which the first `lines` are equalities."""
    units = matrix / np.linalg.norm(matrix, axis=1, keepdims=True)
    identity = np.eye(len(units))
    inverse = np.linalg.inv(units @ units.T + _PENALTY * identity)
    mirror = np.where(np.arange(len(units)) < lines, 1.0, -1.0)
    arrays = (-units.T @ inverse, _RELAXATION * (2 * _PENALTY * inverse - identity), mirror)
    # Far smaller entries would be subnormal, which is slow.
    return (*(np.ascontiguousarray(a * (abs(a) > 1e-12), np.float32) for a in arrays), steps)


@compiled
def guess_active(
    load: Any, reflect: Any, mirror: Any, steps: int, sign: float, batch: Array, active: Mask
) -> None:
    """Mark the rows that seem active at the projection of sign·y, for each row y of the batch."""
    n, m = load.shape
    scaled, memory = np.empty(n), np.float32(1 - _RELAXATION)
    for start in range(0, len(batch), _CHUNK):
        size = min(_CHUNK, len(batch) - start)
        points, state = np.empty((size, n), np.float32), np.zeros((4, size, m), np.float32)
        offset, t, folded, image = state[0], state[1], state[2], state[3]
        for point in range(size):
            rescale(batch[start + point], scaled)
            for j in range(n):
                points[point, j] = sign * scaled[j]
        np.dot(points, load, offset)
        for step in range(steps + 1):
            if step and size == 1:
                np.dot(reflect, folded[0], image[0])
            elif step:
                np.dot(folded, reflect, image)
            for point in range(size):
                for i in range(m):
                    value = t[point, i] = memory * t[point, i] + image[point, i] + offset[point, i]
                    folded[point, i] = max(value, mirror[i] * value)
        for point in range(size):
            for i in range(m):
                active[start + point, i] = t[point, i] > 0
