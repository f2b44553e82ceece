"""An order graph, coloured by a vector."""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from typing import Any

import networkx as nx
import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from numpy.typing import ArrayLike

from coneverify.arrays import Array, Indices, real_array
from coneverify.cones.base import Cone
from coneverify.cones.order import Order
from coneverify.errors import InputError, LimitError
from coneverify.labels import align
from coneverify.plot import style
from coneverify.plot.entries import read_point

MOST_EDGES = 100_000
_MOST_NAMES = 40
_MOST_ARROWS = 400
_TIE = 1e-9


def order(
    graph: Any,
    values: Any,
    *,
    positions: Mapping[Hashable, ArrayLike] | None = None,
    ax: Axes | None = None,
) -> Figure:
    """An order's graph, with nodes coloured by `values` and edges that rise, tie or are violated.

    Args:
        graph: An `Order` cone, or a directed networkx graph.
        values: One number a node: in the cone's coordinates, or labelled like a pandas Series.
        positions: The place (x, y) of each node. By default, edges point upwards.
        ax: Axes to draw in.
    """
    cone = graph if isinstance(graph, Cone) else Order(graph)
    if (edges := getattr(cone, "edges", None)) is None:
        raise InputError(f"graph must be an Order cone or a directed graph, not {cone!r}")
    if max(len(edges), cone.ambient_dim) > MOST_EDGES:
        raise LimitError(f"a drawing is limited to {MOST_EDGES:,} nodes and as many edges")
    nodes = cone.labels or tuple(range(cone.ambient_dim))
    heights, labels = read_point(cone, values, "values")
    if labels is not None and cone.labels is None:  # nodes 0, 1, …, in another order
        heights = heights[align(labels, nodes, "values")]
    spots = _layers(len(nodes), edges) if positions is None else _given(positions, nodes)

    names = [style.shortened(node) for node in nodes] if len(nodes) <= _MOST_NAMES else []
    ax = style.canvas(ax, _room_for(names, spots))
    _draw_edges(ax, spots, edges, heights)
    size = min(900.0, (14_000 if names else 30_000) / len(nodes))
    rim = {"edgecolors": style.INK, "linewidths": 1.2 * bool(names)}
    dots = ax.scatter(spots[:, 0], spots[:, 1], size, heights, cmap="viridis", zorder=3, **rim)  # type: ignore[arg-type]
    style.colour_bar(ax, dots)
    below, gap = np.array([0.0, -1.0]), 2 + np.sqrt(size) / 2
    for name, spot in zip(names, spots, strict=False):
        style.tag(ax, name, spot, below, gap, fontsize=style.SMALL - len(nodes) // 12)
    ax.margins(0.12)
    ax.set_axis_off()
    return style.figure_of(ax)


def _room_for(names: list[str], spots: Array) -> tuple[float, float]:
    """A figure size in inches, which grows so that rows and columns of names do not collide."""
    rows, columns = np.unique(spots[: len(names), 1], return_counts=True)
    width = 0.115 * columns.max(initial=0) * max(map(len, names), default=0) + 2.5
    return float(np.clip(width, 7.5, 14)), float(np.clip(0.8 * len(rows) + 0.6, 6.2, 10))


def _draw_edges(ax: Axes, spots: Array, edges: Indices, heights: Array) -> None:
    rises, tie = heights[edges[:, 1]] - heights[edges[:, 0]], _TIE * np.abs(heights).max()
    weight = min(1.0, 12 / np.sqrt(len(spots)))
    entries = []
    for name, chosen, colour, width, dashes in (
        ("rises", rises > tie, style.GREY, 1.3, "-"),
        ("tied", np.abs(rises) <= tie, style.INK, 4.0, "-"),
        ("violated", rises < -tie, style.RED, 3.0, "--"),
    ):
        if not chosen.any():
            continue
        ends = spots[edges[chosen]]
        look: dict[str, Any] = {"color": colour, "linestyle": dashes}
        ax.add_collection(LineCollection(list(ends), lw=weight * width, gid=name, **look))
        entries.append((Line2D([], [], lw=width, **look), name))
        for tail, head in ends if len(edges) <= _MOST_ARROWS else ():
            tip = 0.5 * tail + 0.5 * head
            arrow = {"arrowstyle": "-|>", "color": colour, "mutation_scale": 24 * weight, "lw": 0}
            ax.annotate("", tip, tail, arrowprops={**arrow, "shrinkB": 0}, zorder=2)
    style.legend(ax, entries, is_below=True)


def _given(positions: Mapping[Hashable, ArrayLike], nodes: tuple[Hashable, ...]) -> Array:
    if missing := [node for node in nodes if node not in positions]:
        raise InputError(f"positions lacks the node {missing[0]!r}")
    spots = real_array([positions[node] for node in nodes], "positions")
    if spots.shape != (len(nodes), 2):
        raise InputError("positions must give each node two numbers")
    return spots


def _layers(count: int, edges: Indices) -> Array:
    """Each node a layer above its highest predecessor, and near their mean; a cycle is level."""
    graph = nx.empty_graph(count, nx.DiGraph)
    graph.add_edges_from(edges.tolist())
    groups, spots = nx.condensation(graph), np.zeros((count, 2))
    for height, generation in enumerate(nx.topological_generations(groups)):
        layer = [node for group in generation for node in sorted(groups.nodes[group]["members"])]
        pulls = [
            sum(spots[p, 0] for p in graph.pred[node]) / (len(graph.pred[node]) or 1) for node in layer
        ]
        ranks = np.argsort(np.lexsort((layer, pulls)))
        spots[layer] = np.c_[ranks - (len(layer) - 1) / 2, np.full(len(layer), height)]
    return spots
