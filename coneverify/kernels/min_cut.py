"""Isotonic regression on a directed graph by recursive minimum cuts (Maxwell and Muckstadt).

Within a connected set of nodes, mass above the mean flows along edges to nodes below it. If all of it
arrives, the set is one level of the answer. Otherwise the minimum cut parts the nodes that end above
the mean from those that end below. No flow crosses that cut, so both sides keep the flow they have.
Flows come from FIFO push-relabel with global relabelling; the final flow is the multiplier.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from coneverify.arrays import Array, Indices
from coneverify.kernels.compiled import compiled
from coneverify.kernels.rounding import mean, rescale
from coneverify.kernels.subroutine import subroutine, unsigned

_CUT_OFF = 2**31  # the height of a node that can reach no deficit


class Network(NamedTuple):
    """Two arcs an edge, sorted by tail. Indices are unsigned, which spares numba a test on each use."""

    first: Any  # node v's arcs are first[v]:first[v + 1]
    head: Any
    twin: Any  # the opposite arc
    capacity: Array  # infinite along an edge, zero against it

    @classmethod
    def of(cls, n: int, edges: Indices) -> Network:
        tails, heads = edges.ravel(), edges[:, ::-1].ravel()
        arcs = np.argsort(tails, kind="stable")
        first = np.searchsorted(tails[arcs], np.arange(n + 1))
        indices = (first, heads[arcs], np.argsort(arcs)[arcs ^ 1])
        first, head, twin = (array.astype(np.uint32) for array in indices)
        return cls(first, head, twin, np.where(arcs % 2, 0.0, np.inf))


@compiled
def project_order(
    first: Any, head: Any, twin: Any, capacity: Array, batch: Array, out: Array, levels: Indices
) -> None:
    """Project each row. `levels` names, for each node, one node of the connected set tied to it."""
    n = batch.shape[1]
    y, excess, gathered = np.empty(n), np.empty(n), np.empty(n)
    nodes, height, queue = np.empty(n, np.uint32), np.empty(n, np.uint32), np.empty(n + 1, np.uint32)
    residual = np.empty(capacity.size)
    ends, bounds = np.empty(n, np.int64), np.empty((n, 2))  # of the set that starts at each place
    for row in range(batch.shape[0]):
        scale = rescale(batch[row], y)
        for v in range(n):
            nodes[v], excess[v], height[v] = v, y[v], 0
        for arc in range(capacity.size):
            residual[arc] = capacity[arc]
        _split(first, head, twin, residual, height, queue, nodes, ends, bounds, -np.inf, np.inf, np.inf)
        start = 0
        while start < n:
            members = nodes[start : ends[start]]
            size, low, high = members.size, bounds[start, 0], bounds[start, 1]
            # Clamping to the means of earlier cuts makes the order hold exactly, despite rounding.
            level = min(max(_mean_over(y, members, gathered), low), high)
            if size > 1:
                surplus = _mean_over(excess, members, gathered)
                for v in members:
                    excess[v] -= surplus
                if 0 < _max_flow(first, head, twin, residual, excess, height, queue, members) < size:
                    places, limits = ends[start:], bounds[start:]
                    _split(
                        first,
                        head,
                        twin,
                        residual,
                        height,
                        queue,
                        members,
                        places,
                        limits,
                        low,
                        level,
                        high,
                    )
                    place = 0
                    while place < size:
                        following = places[place]
                        places[place] += start
                        place = following
                    continue
            for v in members:
                out[row, v], levels[row, v] = level * scale, members[0]
            start += size


@subroutine
def _mean_over(values: Array, members: Any, gathered: Array) -> float:
    for i in range(members.size):
        gathered[i] = values[members[i]]
    return mean(gathered[: members.size])


@subroutine
def _max_flow(
    first: Any,
    head: Any,
    twin: Any,
    residual: Array,
    excess: Array,
    height: Any,
    queue: Any,
    members: Any,
) -> int:
    """Push excess towards deficits until none can move; return how many nodes still reach a deficit."""
    size = members.size
    while True:
        reached = 0
        for v in members:
            short = excess[v] < 0
            height[v] = 0 if short else _CUT_OFF
            queue[unsigned(reached)] = v
            reached += short
        done = 0
        while done < reached < size:
            v = queue[unsigned(done)]
            done += 1
            above = height[v] + 1
            for arc in range(first[v], first[v + 1]):
                w = head[arc]
                found = (height[w] == _CUT_OFF) & (residual[twin[arc]] > 0)
                height[w] = above if found else height[w]
                queue[unsigned(reached)] = w
                reached += found
        waiting, front = 0, reached
        for i in range(reached - 1, -1, -1):  # the highest first, so that excess gathers on its way
            v = queue[unsigned(i)]
            queue[unsigned(reached - waiting)] = v
            waiting += excess[v] > 0
        if waiting == 0:
            return reached
        back, relabels = reached - waiting, size
        while waiting > 0 and relabels > 0:
            v = queue[unsigned(front)]
            front = front - 1 if front else size
            waiting -= 1
            left = excess[v]
            while left > 0 and height[v] < size:
                lowest, best = np.int64(_CUT_OFF), first[v]
                for arc in range(first[v], first[v + 1]):
                    level = np.int64(height[head[arc]]) if residual[arc] > 0 else np.int64(_CUT_OFF)
                    best = arc if level < lowest else best
                    lowest = min(lowest, level)
                relabels -= lowest >= height[v]
                height[v] = lowest + 1
                if lowest >= size:
                    break
                w, amount = head[best], min(left, residual[best])
                residual[best] -= amount
                residual[twin[best]] += amount
                left -= amount
                wakes = (excess[w] <= 0) & (excess[w] + amount > 0)
                excess[w] += amount
                queue[unsigned(back)] = w
                back = (back - 1 if back else size) if wakes else back
                waiting += wakes
            excess[v] = left


@subroutine
def _split(
    first: Any,
    head: Any,
    twin: Any,
    residual: Array,
    height: Any,
    queue: Any,
    members: Any,
    ends: Indices,
    bounds: Array,
    low: float,
    middle: float,
    high: float,
) -> None:
    """Close the arcs across the cut, and sort `members` into the connected sets that remain."""
    for v in members:
        height[v] = 2 if height[v] == _CUT_OFF else 0  # the side; odd once the node is placed
    count = 0
    for seed in members:
        side = height[seed]
        if side & 1:
            continue
        start = done = count
        queue[count], height[seed] = seed, side + 1
        count += 1
        while done < count:
            v = queue[unsigned(done)]
            done += 1
            for arc in range(first[v], first[v + 1]):
                w = head[arc]
                found = (height[w] == side) & (residual[arc] + residual[twin[arc]] > 0)
                residual[arc] = residual[arc] if height[w] | 1 == side | 1 else 0.0
                height[w] += found
                queue[unsigned(count)] = w
                count += found
        ends[start] = count
        bounds[start, 0], bounds[start, 1] = (middle, high) if side else (low, middle)
    for i in range(count):
        members[i] = queue[i]
