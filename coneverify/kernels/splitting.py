"""Douglas–Rachford splitting (ADMM) with Anderson acceleration, for a batch on one factorisation.

The iterate is z = s − m/ρ. A step reflects z in K, and then solves the linear problem
min ‖x − y‖² + ρ‖Mw − reflection‖², which is one matrix product for the whole batch.
"""

from __future__ import annotations

import threading
from collections.abc import Callable

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import splu

from coneverify.arrays import Array, Indices
from coneverify.kernels.compiled import compiled
from coneverify.kernels.conic import Solution, System
from coneverify.kernels.rounding import dot

_PENALTY = 2.0
_MEMORY = 8
_TARGET = 4e-15
_STEPS = 400
_DENSE_ROWS = 600


class Splitting:
    """Approximate solutions, which often reach full precision."""

    def __init__(self, system: System) -> None:
        self._system = system
        self._solve = _linear_solver(system)
        count = system.product.size
        self._step = None
        if system.is_dense and count <= 4 * system.rows.shape[1] and count <= _DENSE_ROWS:
            self._step = self._solve(np.zeros((count, system.dim)), np.eye(count)) @ system.matrix.T

    def solve(self, batch: Array) -> Solution:
        """Iterate until each row has converged or has had its share of steps."""
        system, count = self._system, len(batch)
        size = system.product.size
        offset = np.ascontiguousarray(self._solve(batch, np.zeros((count, size))) @ system.matrix.T)
        z = np.ascontiguousarray(batch @ system.matrix[:, : system.dim].T)
        history = np.zeros((count, 2, _MEMORY + 1, size))
        gram = np.zeros((count, _MEMORY, _MEMORY + 1))
        progress = np.zeros((count, 2))
        final, live = z.copy(), np.arange(count)
        for _ in range(_STEPS):
            slack = system.product.project(z)
            reflection = 2 * slack - z
            if self._step is None:
                image = self._solve(np.zeros((len(z), system.dim)), reflection) @ system.matrix.T
            else:
                image = reflection @ self._step
            image = np.ascontiguousarray(image)
            left = _accelerate(z, slack, image, offset, live, history, gram, progress, final)
            z, live = z[:left], live[:left]
            if not left:
                break
        slack = system.product.project(final)
        return Solution(self._solve(batch, 2 * slack - final), _PENALTY * (slack - final))


def _linear_solver(system: System) -> Callable[[Array, Array], Array]:
    """The minimisers w for rows of points y and of reflections."""
    rows, dim = system.matrix, system.dim
    if system.is_dense:
        stacked = np.vstack([np.eye(dim, rows.shape[1]), np.sqrt(_PENALTY) * rows])
        inverse = np.linalg.pinv(stacked, rcond=1e-12).T
        of_y, of_reflection = inverse[:dim].copy(), np.sqrt(_PENALTY) * inverse[dim:]
        return lambda y, reflection: y @ of_y + reflection @ of_reflection
    # The augmented matrix stays sparse where a dense row would fill MᵀM.
    top = sparse.diags_array(np.maximum(system.curvature, 1e-14))
    bottom = sparse.eye_array(rows.shape[0]) / -_PENALTY
    augmented = sparse.block_array([[top, rows.T], [rows, bottom]], format="csc")
    factors = splu(augmented, permc_spec="MMD_AT_PLUS_A", diag_pivot_thresh=0.01)
    lock = threading.Lock()

    def solve(y: Array, reflection: Array) -> Array:
        right = np.hstack([y, np.zeros((len(y), rows.shape[1] - dim)), reflection])
        with lock:
            return np.asarray(factors.solve(right.T)[: rows.shape[1]].T)

    return solve


@compiled
def _accelerate(
    z: Array,
    slack: Array,
    image: Array,
    offset: Array,
    live: Indices,
    history: Array,
    gram: Array,
    progress: Array,
    final: Array,
) -> int:
    """Step each live point, keep its best iterate in `final`, and move unfinished points to the front.

    `history` holds differences of steps and of their ends, and then the last step and its end.
    `progress` holds the number of steps since the memory was cleared, and the shortest step.
    """
    left, size = 0, z.shape[1]
    step, weights, work = np.empty(size), np.empty(_MEMORY), np.empty((_MEMORY, _MEMORY))
    for i in range(len(live)):
        point = live[i]
        steps, ends, age = history[point, 0], history[point, 1], int(progress[point, 0])
        for j in range(size):
            step[j] = image[i, j] + offset[point, j] - slack[i, j]
        length = np.sqrt(dot(step, step))
        if age == 0 or length < progress[point, 1]:
            progress[point, 1] = length
            for j in range(size):
                final[point, j] = z[i, j]
        if length <= _TARGET:
            continue
        live[left], target = point, z[left]
        left += 1
        if age > 1 and not length <= 2 * progress[point, 1]:
            # The extrapolation went wrong: take the plain step that it replaced.
            progress[point, 0] = 0
            for j in range(size):
                target[j] = ends[_MEMORY, j]
            continue
        progress[point, 0] = age + 1
        slot, used = (age - 1) % _MEMORY, min(age, _MEMORY)
        for j in range(size):
            end = z[i, j] + step[j]
            steps[slot, j], ends[slot, j] = step[j] - steps[_MEMORY, j], end - ends[_MEMORY, j]
            steps[_MEMORY, j], ends[_MEMORY, j], target[j] = step[j], end, end
        for k in range(used):
            gram[point, slot, k] = gram[point, k, slot] = dot(steps[slot], steps[k])
            weights[k] = dot(steps[k], step)
        _least_squares(gram[point], weights, used, work, 1e-8 * length**2)
        for k in range(used):
            weight, change = weights[k], ends[k]
            for j in range(size):
                target[j] -= weight * change[j]
    return left


@compiled
def _least_squares(gram: Array, right: Array, size: int, lower: Array, ridge: float) -> None:
    """Solve regularised normal equations in place, by Cholesky's method."""
    for i in range(size):
        for j in range(i + 1):
            total = gram[i, j]
            for k in range(j):
                total -= lower[i, k] * lower[j, k]
            lower[i, j] = (
                total / lower[j, j] if j < i else np.sqrt(abs(total) + 1e-12 * gram[i, i] + ridge)
            )
        for k in range(i):
            right[i] -= lower[i, k] * right[k]
        right[i] /= lower[i, i]
    for i in range(size - 1, -1, -1):
        for k in range(i + 1, size):
            right[i] -= lower[k, i] * right[k]
        right[i] /= lower[i, i]
