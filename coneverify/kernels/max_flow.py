"""Maximum flow from excesses to deficits, by FIFO push-relabel with global relabelling.

One sweep of a spanning tree comes first. It solves a tree outright, and spares long thin graphs the
travel back and forth that would make them nearly quadratic.
"""

from __future__ import annotations

from typing import Any, NamedTuple

from coneverify.arrays import Array
from coneverify.kernels.compiled import subroutine, unsigned

CUT_OFF = 2**31
"""The height of a node that can reach no deficit."""

_FEW_ARCS = 16  # up to which a scan of all, without branches, is quickest


class Flow(NamedTuple):
    """A flow and its working memory. Indices are unsigned, which spares numba a test on each use."""

    first: Any  # node v's arcs are first[v]:first[v + 1]
    head: Any
    twin: Any  # the opposite arc
    residual: Array
    excess: Array
    height: Any  # at most the number of arcs to a deficit
    current: Any  # the first arc of each node that may lead downhill
    queue: Any
    parent: Any  # the arc to each node from its parent in a spanning tree


@subroutine
def max_flow(flow: Flow, members: Any) -> int:
    """Move excess within a closed set of nodes until none can; return how many reach a deficit."""
    size, queue, height, excess = members.size, flow.queue, flow.height, flow.excess
    _sweep_tree(flow, members)
    while True:
        front = reached = _measure_heights(flow, members)
        waiting = 0
        for i in range(reached - 1, -1, -1):  # the highest first, so that excess gathers on its way
            v = queue[unsigned(reached - waiting)] = queue[unsigned(i)]
            flow.current[v] = flow.first[v]
            waiting += excess[v] > 0
        if waiting == 0:
            return reached
        back, lifts = reached - waiting, size
        while waiting > 0 and lifts > 0:  # the queue is a ring that runs backwards
            v = queue[unsigned(front)]
            front, waiting = front - 1 if front else size, waiting - 1
            while excess[v] > 0:
                before = height[v]
                arc = _downhill(flow, v)
                lifts -= height[v] > before
                if height[v] >= size:
                    break
                w, amount = flow.head[arc], min(excess[v], flow.residual[arc])
                wakes = (excess[w] <= 0) & (excess[w] + amount > 0)
                _push(flow, v, arc, amount)
                queue[unsigned(back)] = w
                back, waiting = (back - 1 if back else size) if wakes else back, waiting + wakes


@subroutine
def _sweep_tree(flow: Flow, members: Any) -> None:
    """Pass excesses and deficits as far as they can go towards the root; parents precede children."""
    for i in range(members.size - 1, 0, -1):
        v = members[i]
        down = flow.parent[v]
        up = flow.twin[down]
        _push(flow, v, up, max(min(flow.excess[v], flow.residual[up]), -flow.residual[down]))


@subroutine
def _push(flow: Flow, v: int, arc: int, amount: float) -> None:
    flow.residual[arc] -= amount
    flow.residual[flow.twin[arc]] += amount
    flow.excess[v] -= amount
    flow.excess[flow.head[arc]] += amount


@subroutine
def _downhill(flow: Flow, v: int) -> Any:
    """An open arc to a lowest neighbour of v, which is lifted to just above that neighbour."""
    height, start, stop = flow.height, flow.first[v], flow.first[v + 1]
    if stop - start > _FEW_ARCS:  # resume the last scan, or a hub would take quadratic time
        for arc in range(flow.current[v], stop):
            if flow.residual[arc] > 0 and height[flow.head[arc]] < height[v]:
                flow.current[v] = arc
                return arc
    lowest, best = CUT_OFF, start
    for arc in range(start, stop):
        level = height[flow.head[arc]] if flow.residual[arc] > 0 else CUT_OFF
        best, lowest = arc if level < lowest else best, min(lowest, level)
    height[v], flow.current[v] = lowest + 1, best
    return best


@subroutine
def _measure_heights(flow: Flow, members: Any) -> int:
    """Search back from the deficits, breadth first; `queue` lists the nodes reached."""
    height, queue = flow.height, flow.queue
    done = reached = 0
    for v in members:
        short = flow.excess[v] < 0
        height[v] = 0 if short else CUT_OFF
        queue[unsigned(reached)] = v
        reached += short
    while done < reached < members.size:
        v = queue[unsigned(done)]
        done += 1
        above = height[v] + 1
        for arc in range(flow.first[v], flow.first[v + 1]):
            w = flow.head[arc]
            found = (height[w] == CUT_OFF) & (flow.residual[flow.twin[arc]] > 0)
            height[w] = above if found else height[w]
            queue[unsigned(reached)] = w
            reached += found
    return reached
