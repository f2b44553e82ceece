"""Isotonic regression on a chain by pooling adjacent violators.

Branch-free passes pool every descending run at once, which halves noisy data each time. They would be
quadratic on a ramp with one spike, so the linear stack form takes over once a pass gains little.
"""

from __future__ import annotations

import numpy as np

from coneverify.arrays import Array
from coneverify.kernels.compiled import compiled
from coneverify.kernels.rounding import mean, rescale

_LONG_BLOCK = 2048  # a running sum of more terms than this can be off by 2e-13


@compiled
def project_chain(sign: float, floor: float, batch: Array, out: Array) -> None:
    """Project rows onto sign·x₁ ≤ … ≤ sign·xₙ, then raise entries to `floor`."""
    n = batch.shape[1]
    sums, sizes = np.empty(n), np.empty(n)
    for row in range(batch.shape[0]):
        y, x = batch[row], out[row]
        extreme = False
        for i in range(n):
            extreme |= abs(y[i]) > 1e280
        scale = 1.0
        if extreme:
            scale, y = rescale(y, x), x
        for i in range(n):
            sums[i], sizes[i] = sign * y[i], 1.0
        before, count = 2 * n, n
        while count > 8 and 4 * count < 3 * before:
            before, count = count, _pool_runs(sums, sizes, count)
        start, previous = 0, -np.inf
        for block in range(_pool_on_stack(sums, sizes, count)):
            stop = start + int(sizes[block])
            level = (
                sign * mean(y[start:stop]) if stop - start > _LONG_BLOCK else sums[block] / sizes[block]
            )
            previous = max(previous, level)
            value = max(floor, sign * previous * scale)
            for i in range(np.uint64(start), np.uint64(stop)):
                x[i] = value
            start = stop


@compiled
def _pool_runs(sums: Array, sizes: Array, count: int) -> int:
    """Pool each strictly descending run of blocks, and return how many blocks are left."""
    last = np.uint64(0)  # unsigned indices spare the test for wrapping around
    total = left_sum = sums[0]
    size = left_size = sizes[0]
    for i in range(np.uint64(1), np.uint64(count)):
        right_sum, right_size = sums[i], sizes[i]
        rises = left_sum * right_size <= right_sum * left_size
        last += np.uint64(rises)
        total = right_sum if rises else total + right_sum
        size = right_size if rises else size + right_size
        sums[last], sizes[last] = total, size
        left_sum, left_size = right_sum, right_size
    return int(np.int64(last)) + 1


@compiled
def _pool_on_stack(sums: Array, sizes: Array, count: int) -> int:
    """Pool until the means ascend, and return how many blocks are left."""
    top = 0
    for i in range(count):
        total, size = sums[i], sizes[i]
        while top > 0 and sums[top - 1] * size > total * sizes[top - 1]:
            top -= 1
            total += sums[top]
            size += sizes[top]
        sums[top], sizes[top] = total, size
        top += 1
    return top
