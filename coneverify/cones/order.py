"""Vectors that respect a partial order."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy import sparse

from coneverify.arrays import Array, Indices, Mask
from coneverify.cones.base import Cone
from coneverify.cones.differences import averaging, order_form
from coneverify.cones.form import ConicForm
from coneverify.cones.jacobian import Jacobian
from coneverify.cones.monotone import Monotone
from coneverify.errors import InputError
from coneverify.kernels.batches import over_rows

if TYPE_CHECKING:
    import networkx as nx


class Order(Cone):
    """{x : xᵢ ≤ xⱼ for each edge i → j of a directed graph}, with x ≥ 0 if `nonnegative`.

    A cycle ties its nodes. Coordinates follow `nodelist`. Without one, node i is coordinate i if the
    nodes are 0…n−1, and otherwise coordinates follow the graph's own order, which `labels` gives.

    >>> import networkx as nx
    >>> cone = Order(nx.DiGraph([("low", "left"), ("low", "right")]))
    >>> cone.labels
    ('low', 'left', 'right')
    >>> cone.project([3, 1, 5])
    array([2., 2., 5.])
    """

    def __init__(
        self, graph: nx.DiGraph, nonnegative: bool = False, nodelist: Iterable[Hashable] | None = None
    ) -> None:
        nodes = _coordinates(graph, nodelist)
        place = {node: index for index, node in enumerate(nodes)}
        pairs = np.array([(place[i], place[j]) for i, j in graph.edges()], np.intp).reshape(-1, 2)
        self.shape = (len(nodes),)
        self.labels = None if nodes == tuple(range(len(nodes))) else nodes
        self.nonnegative = bool(nonnegative)
        self._edges = np.unique(pairs[pairs[:, 0] != pairs[:, 1]], axis=0)

    def __repr__(self) -> str:
        sign, count = "nonnegative " * self.nonnegative, len(self._edges)
        edges = f"{count} edge{'s' * (count != 1)}"
        return f"Order: {sign}vectors of length {self.ambient_dim} that do not decrease along {edges}"

    def __getstate__(self) -> dict[str, Any]:
        # A worker may get arrays read-only, for which the kernel would be compiled afresh.
        return {name: value for name, value in super().__getstate__().items() if name != "_network"}

    @property
    def edges(self) -> Indices:
        """One row (i, j) of coordinates for each xᵢ ≤ xⱼ, without repeats or self-loops."""
        return self._edges.copy()

    @cached_property
    def form(self) -> ConicForm:
        floors = self._lowest_nodes() if self.nonnegative else np.empty(0, np.intp)
        return order_form(self.ambient_dim, self._edges, floors)

    def polar_support_flat(self, batch: Array) -> Array | None:
        if not self.nonnegative:
            return np.zeros(len(batch))  # the cone holds a line
        return None if self._chain is None else self._as_chain.polar_support_flat(batch[:, self._chain])

    def known_dimension(self) -> float | None:
        return None if self._chain is None else self._as_chain.known_dimension()

    def known_volumes(self) -> Array | None:
        return None if self._chain is None else self._as_chain.known_volumes()

    def project_with_trace_flat(self, batch: Array) -> tuple[Array, Array]:
        points, levels = self._fit(batch)
        leaders = (levels == np.arange(self.ambient_dim)) & self._moving(points)
        return points, np.count_nonzero(leaders, axis=1).astype(float)

    def _project(self, batch: Array) -> Array:
        if self._chain is None:
            return self._fit(batch)[0]
        return self._as_chain.project_flat(batch.take(self._chain, axis=1)).take(self._ranks, axis=1)

    def _derivative(self, y: Array) -> Jacobian:
        points, levels = self._fit(y[None])
        return averaging(levels[0], self._moving(points[0]))

    def _fit(self, batch: Array) -> tuple[Array, Indices]:
        """The projections, and for each node the one that leads the nodes tied to it."""
        from coneverify.kernels.min_cut import project_order

        if self._chain is not None:
            points = self._project(batch)
            rises = np.diff(points[:, self._chain], axis=1, prepend=-np.inf) > 0
            leaders = np.maximum.accumulate(rises * np.arange(self.ambient_dim), axis=1)
            return points, self._chain[leaders][:, self._ranks]
        points, levels = np.empty(batch.shape), np.empty(batch.shape, np.intp)
        over_rows(project_order, self._network, batch, points, levels)
        return (np.maximum(points, 0.0) if self.nonnegative else points), levels

    def _moving(self, points: Array) -> Mask:
        return (points > 0) | (not self.nonnegative)

    @cached_property
    def _network(self) -> tuple[Any, ...]:
        from coneverify.kernels.min_cut import network

        tails, heads = self._components[self._edges.T]
        return network(self.ambient_dim, self._edges, tails == heads)

    @cached_property
    def _components(self) -> Indices:
        """The strongly connected component of each node."""
        from scipy.sparse.csgraph import connected_components

        links = sparse.csr_array((np.ones(len(self._edges)), self._edges.T), shape=2 * self.shape)
        return np.asarray(connected_components(links, connection="strong")[1], np.intp)

    def _lowest_nodes(self) -> Indices:
        """One node of each component that no edge enters: if these are nonnegative, all are."""
        tails, heads = self._components[self._edges.T]
        return np.delete(np.unique(self._components, return_index=True)[1], heads[tails != heads])

    @cached_property
    def _chain(self) -> Indices | None:
        """The nodes from lowest to highest, if the order is total."""
        # SciPy numbers components in topological order; otherwise this would merely find no chain.
        ranks = self._ranks
        climbs = ranks[self._edges[:, 1]] - ranks[self._edges[:, 0]]
        is_total = (climbs > 0).all() and np.count_nonzero(climbs == 1) == ranks.size - 1
        return np.argsort(ranks) if is_total else None

    @cached_property
    def _ranks(self) -> Indices:
        return np.argsort(np.argsort(-self._components))

    @cached_property
    def _as_chain(self) -> Monotone:
        return Monotone(self.ambient_dim, nonnegative=self.nonnegative)


def _coordinates(graph: nx.DiGraph, nodelist: Iterable[Hashable] | None) -> tuple[Hashable, ...]:
    """The nodes, in the order of their coordinates."""
    import networkx as nx

    if not isinstance(graph, nx.DiGraph):
        raise InputError(
            f"graph must be a directed networkx graph (DiGraph), not {type(graph).__name__}"
        )
    if not graph:
        raise InputError("graph has no nodes")
    if nodelist is None:
        numbers = range(len(graph))
        return tuple(numbers if all(number in graph for number in numbers) else graph)
    if not isinstance(nodelist, Iterable):
        raise InputError(f"nodelist must list the graph's nodes, but is {nodelist!r}")
    nodes = tuple(nodelist)
    for node in nodes:
        if node not in graph:
            raise InputError(f"nodelist names {node!r}, which is not a node of the graph")
    if missing := set(graph).difference(nodes):
        raise InputError(f"nodelist leaves out the node {missing.pop()!r}")
    if len(nodes) > len(graph):
        raise InputError("nodelist names a node more than once")
    return nodes
