"""Isotonic regression on a directed graph by recursive minimum cuts (Maxwell and Muckstadt).

Within a connected set of nodes, mass above the mean flows along edges to nodes below it. If all of it
arrives, the set is one level of the answer. Otherwise the minimum cut parts the nodes that end above
the mean from those that end below. No flow crosses that cut, so both sides keep the flow they have.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from coneverify.arrays import Array, Indices, Mask
from coneverify.kernels.compiled import compiled, subroutine, unsigned
from coneverify.kernels.max_flow import CUT_OFF, Flow, max_flow
from coneverify.kernels.rounding import mean, rescale


def network(n: int, edges: Indices, on_cycle: Mask) -> tuple[Any, ...]:
    """The leading arguments of `project_order`: an infinite arc along each edge, and one against it.

    That one is empty, unless the edge is on a cycle and so ties its ends.
    """
    tails, heads = edges.ravel(), edges[:, ::-1].ravel()
    arcs = np.argsort(tails, kind="stable")
    first = np.searchsorted(tails[arcs], np.arange(n + 1))
    indices = (first, heads[arcs], np.argsort(arcs)[arcs ^ 1])
    capacity = np.where((arcs % 2 == 0) | on_cycle[arcs // 2], np.inf, 0.0)
    return (*(array.astype(np.uint32) for array in indices), capacity)


@compiled
def project_order(
    first: Any, head: Any, twin: Any, capacity: Array, batch: Array, out: Array, levels: Indices
) -> None:
    """Project each row. `levels` names, for each node, one node of the connected set tied to it."""
    n = batch.shape[1]
    reals, words = np.empty((3, n)), np.empty((5, n + 1), np.uint32)
    y, excess, gathered, nodes = reals[0], reals[1], reals[2], words[0][:n]
    residual = np.empty(capacity.size)
    flow = Flow(first, head, twin, residual, excess, words[1], words[2], words[3], words[4])
    sets = np.empty((n, 3))  # the size and the bounds of the set that starts at each place of `nodes`
    for row in range(batch.shape[0]):
        scale = rescale(batch[row], y)
        for v in range(n):
            nodes[v], excess[v], flow.height[v] = v, y[v], 0
        for arc in range(capacity.size):
            residual[arc] = capacity[arc]
        _split(flow, nodes, sets, -np.inf, np.inf, np.inf)
        start = 0
        while start < n:
            size, low, high = int(sets[start, 0]), sets[start, 1], sets[start, 2]
            members = nodes[start : start + size]
            # Clamping to the means of earlier cuts makes the order hold exactly, despite rounding.
            level = min(max(_mean_over(y, members, gathered), low), high)
            surplus = _mean_over(excess, members, gathered)
            for v in members:
                excess[v] -= surplus
            if size > 1 and 0 < max_flow(flow, members) < size:
                _split(flow, members, sets[start:], low, level, high)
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
def _split(flow: Flow, members: Any, sets: Array, low: float, middle: float, high: float) -> None:
    """Close the arcs across the cut, and sort `members` into the connected sets that remain."""
    marks, residual, queue = flow.height, flow.residual, flow.queue
    for v in members:
        marks[v] = 2 if marks[v] == CUT_OFF else 0  # the side; odd once the node is placed
    count = 0
    for seed in members:
        side = marks[seed]
        if side & 1:
            continue
        start = done = count
        queue[count], marks[seed] = seed, side + 1
        count += 1
        while done < count:
            v = queue[unsigned(done)]
            done += 1
            for arc in range(flow.first[v], flow.first[v + 1]):
                w = flow.head[arc]
                found = (marks[w] == side) & (residual[arc] + residual[flow.twin[arc]] > 0)
                residual[arc] = residual[arc] if marks[w] | 1 == side | 1 else 0.0
                marks[w] += found
                flow.parent[w] = arc if found else flow.parent[w]
                queue[unsigned(count)] = w
                count += found
        sets[start, 0] = count - start
        sets[start, 1], sets[start, 2] = (middle, high) if side else (low, middle)
    for i in range(count):
        members[i] = queue[i]
