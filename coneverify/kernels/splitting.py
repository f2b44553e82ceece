"""Douglas–Rachford splitting (ADMM) with Anderson acceleration, for a batch on one factorisation.

The iterate is z = s − m/ρ. A step reflects z in K, and then solves the linear problem
min ‖x − y‖² + ρ‖Mw − reflection‖², which is one matrix product for the whole batch.
"""

from __future__ import annotations

import threading
from collections.abc import Callable

import numpy as np
from scipy import sparse

from coneverify.arrays import Array, Indices
from coneverify.kernels.compiled import compiled
from coneverify.kernels.conic import Solution, System, factorise
from coneverify.kernels.rounding import dot

_PENALTY = 2.0
_MEMORY = 8
_TARGET = 4e-15
_STEPS = 400
_LONG_ROW = 30

Map = Callable[[Array], Array]


class Splitting:
    """Approximate solutions, which often reach full precision."""

    def __init__(self, system: System) -> None:
        self._system = system
        self._transposed = system.matrix.T
        self._of_point, self._of_reflection = (_dense_maps if system.is_dense else _sparse_maps)(system)
        self._step = None
        if system.is_dense and system.product.size <= 2 * system.rows.shape[1]:
            self._step = self._of_reflection(np.eye(system.product.size)) @ self._transposed

    def solve(self, batch: Array, shift: Array | float = 0.0) -> Solution:
        """Iterate until each row has converged or had its share of steps. `shift` moves the start."""
        product, count, rest = self._system.product, len(batch), self._of_point(batch)
        offset = self._slacks(rest)
        z, final, live = offset + shift, offset.copy(), np.arange(count)
        history = np.zeros((count, 2, _MEMORY + 1, product.size))
        gram, progress = np.zeros((count, _MEMORY, _MEMORY)), np.zeros((count, 2))
        bases = product.warm_bases(z)
        for _ in range(_STEPS):
            slack = product.project(z, (bases, live))
            reflection = slack - z
            reflection += slack
            if self._step is None:
                image = self._slacks(self._of_reflection(reflection))
            else:
                image = reflection.dot(self._step)
            left = _accelerate(z, slack, image, offset, live, history, gram, progress, final)
            if not left:
                break
            if left < len(z):
                z, live = z[:left], live[:left]
        slack = product.project(final)
        return Solution(rest + self._of_reflection(2 * slack - final), _PENALTY * (slack - final))

    def _slacks(self, w: Array) -> Array:
        if self._system.is_dense:
            return np.asarray(w @ self._transposed)
        return np.ascontiguousarray((self._system.rows @ w.T).T)


def _dense_maps(system: System) -> tuple[Map, Map]:
    """The minimiser w is the sum of two linear maps: of the point y, and of the reflection."""
    rows, dim = system.matrix, system.dim
    stacked = np.vstack([np.eye(dim, rows.shape[1]), np.sqrt(_PENALTY) * rows])
    inverse = np.linalg.pinv(stacked, rcond=1e-12).T
    of_point, of_reflection = inverse[:dim].copy(), np.sqrt(_PENALTY) * inverse[dim:].copy()
    return lambda y: y @ of_point, lambda reflection: reflection @ of_reflection


def _sparse_maps(system: System) -> tuple[Map, Map]:
    """The same by sparse factors. Long rows, which would fill MᵀM, border it instead."""
    rows, width = system.rows, system.rows.shape[1]
    is_long = np.diff(rows.indptr) > _LONG_ROW
    short, long = rows[~is_long], rows[is_long]
    normal = _PENALTY * (short.T @ short)
    # The shift keeps dependent auxiliary columns from making the matrix singular.
    normal += sparse.diags_array(np.where(system.curvature, 1.0, 2e-15 * (1 + normal.diagonal())))
    corner = sparse.eye_array(long.shape[0]) / -_PENALTY
    factors = factorise(sparse.block_array([[normal, long.T], [long, corner]]))
    transposed, lock = sparse.csr_array(_PENALTY * rows.T), threading.Lock()

    def solve(top: Array) -> Array:
        right = np.zeros((factors.shape[0], top.shape[1]), order="F")
        right[: len(top)] = top
        with lock:
            return np.asarray(factors.solve(right)[:width].T)

    return lambda y: solve(y.T), lambda reflection: solve(transposed @ reflection.T)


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
    left, size, memory = 0, z.shape[1], gram.shape[1]
    step, weights, work = np.empty(size), np.empty(memory), np.empty((memory, memory))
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
                target[j] = ends[memory, j]
            continue
        progress[point, 0] = age + 1
        slot, used = (age - 1) % memory, min(age, memory)
        for j in range(size):
            end = z[i, j] + step[j]
            steps[slot, j], ends[slot, j] = step[j] - steps[memory, j], end - ends[memory, j]
            steps[memory, j], ends[memory, j], target[j] = step[j], end, end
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
