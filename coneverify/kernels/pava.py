"""Isotonic regression on a chain by pooling adjacent violators.

Branch-free passes pool every descending run of a tile at once, which halves noisy data each time. They
would be quadratic on a ramp with one spike, so the linear stack form takes over once they gain little.
"""

from __future__ import annotations

import numpy as np

from coneverify.arrays import Array
from coneverify.kernels.compiled import compiled, subroutine, unsigned
from coneverify.kernels.rounding import mean, rescale

_TILE = 1024  # entries that are pooled together while they are in the cache
_LONG_BLOCK = 2048  # a running sum of more terms than this can be off by 2e-13
_HUGE = 1e280  # sums of larger entries can overflow


@compiled
def project_chain(sign: float, floor: float, batch: Array, out: Array) -> None:
    """Project rows onto sign·x₁ ≤ … ≤ sign·xₙ, then raise entries to `floor`."""
    n = batch.shape[1]
    sums, sizes = np.empty(n), np.empty(n)
    tile_sums, tile_sizes = np.empty(min(n, _TILE)), np.empty(min(n, _TILE))
    for row in range(batch.shape[0]):
        y, x = batch[row], out[row]
        scale, start, top = 1.0, 0, 0
        while start < n:
            tile, descents, huge = y[start : start + _TILE], 0, False
            for i in range(tile.size):
                tile_sums[i], tile_sizes[i] = sign * tile[i], 1.0
                huge |= abs(tile[i]) > _HUGE
            if huge:
                scale, y, start, top = rescale(y, x), x, 0, 0
                continue
            for i in range(tile.size - 1):
                descents += tile_sums[i] > tile_sums[i + 1]
            count = tile.size
            while count > 8 and 4 * descents > count:
                left = _pool_runs(tile_sums, tile_sizes, count)
                count, descents = left, count - left
            top = _pool_on_stack(tile_sums, tile_sizes, count, sums, sizes, top)
            start += _TILE
        start, previous = 0, -np.inf
        for block in range(top):
            size = int(sizes[block])
            level = sign * mean(y[start : start + size]) if size > _LONG_BLOCK else sums[block] / size
            previous = max(previous, level)
            value = x[unsigned(start)] = max(floor, sign * previous * scale)
            for i in range(unsigned(start + 1), unsigned(start + size)):
                x[i] = value
            start += size


@subroutine
def _pool_runs(sums: Array, sizes: Array, count: int) -> int:
    """Pool each strictly descending run of blocks, and return how many blocks are left."""
    last = 0
    total = left_sum = sums[0]
    size = left_size = sizes[0]
    for i in range(unsigned(1), unsigned(count)):
        right_sum, right_size = sums[i], sizes[i]
        falls = left_sum * right_size > right_sum * left_size
        last += 1 - falls
        total = total + right_sum if falls else right_sum
        size = size + right_size if falls else right_size
        sums[unsigned(last)], sizes[unsigned(last)] = total, size
        left_sum, left_size = right_sum, right_size
    return last + 1


@subroutine
def _pool_on_stack(
    new_sums: Array, new_sizes: Array, count: int, sums: Array, sizes: Array, top: int
) -> int:
    """Push blocks on a stack of `top` blocks, pooling until the means ascend; return its new height."""
    i = 0
    while i < count:
        total, size = new_sums[unsigned(i)], new_sizes[unsigned(i)]
        i += 1
        while True:
            while i < count and total * new_sizes[unsigned(i)] > new_sums[unsigned(i)] * size:
                total, size = total + new_sums[unsigned(i)], size + new_sizes[unsigned(i)]
                i += 1
            below = unsigned(top - 1)
            if top == 0 or sums[below] * size <= total * sizes[below]:
                break
            total, size, top = total + sums[below], size + sizes[below], top - 1
        sums[unsigned(top)], sizes[unsigned(top)] = total, size
        top += 1
    return top
