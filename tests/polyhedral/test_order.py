"""Order against exact arithmetic, and its reading of graphs."""

import networkx as nx
import numpy as np
import pytest

from coneverify.cones import Monotone, Order
from coneverify.errors import InputError
from tests.polyhedral.exact import project_exactly, relative_error


def digraph(n, edges):
    graph = nx.empty_graph(n, nx.MultiDiGraph)
    graph.add_edges_from(np.asarray(edges, int).reshape(-1, 2).tolist())
    return graph


def test_a_partial_order():
    cone = Order(digraph(5, [(0, 1), (0, 2), (1, 3), (2, 3), (2, 4)]))
    np.testing.assert_array_equal(cone.project([4, 1, 7, 3, 2]), [2.5, 2.5, 4, 4, 4])


@pytest.mark.parametrize("nonnegative", [False, True])
def test_random_graphs_match_exact_arithmetic(nonnegative):
    """They have cycles, self-loops, repeated edges and isolated nodes."""
    rng = np.random.default_rng(0)
    for trial in range(120):
        n = rng.integers(1, 13)
        edges = rng.integers(n, size=(rng.integers(3 * n), 2))
        edges = np.sort(edges) if trial % 3 else edges
        rows = [*(np.eye(n)[edges[:, 1]] - np.eye(n)[edges[:, 0]]), *np.eye(n)[: n * nonnegative]]
        y = rng.normal(size=n) if trial % 2 else rng.integers(-2, 3, size=n) / 10
        cone, expected = Order(digraph(n, edges), nonnegative), project_exactly(rows, y)
        x = cone.project(y)
        assert relative_error(x, expected, y) <= 1e-15
        assert (x[edges[:, 0]] <= x[edges[:, 1]]).all()
        np.testing.assert_array_equal(cone.project(x), x)
        np.testing.assert_array_equal(project_exactly(cone.form.A.toarray(), y), expected)


GRAPHS = {
    "grid": lambda n: nx.convert_node_labels_to_integers(
        nx.DiGraph(nx.grid_2d_graph(n // 50, 50).edges)
    ),
    "ladder": lambda n: digraph(n, [(i, i + step) for i in range(n - 2) for step in (1, 2)[i % 2 :]]),
    "star": lambda n: digraph(n, [(0, i) for i in range(1, n)]),
    "two hubs": lambda n: digraph(n, [(i, n - hub) for i in range(n - 2) for hub in (1, 2)]),
    "tree": lambda n: digraph(n, [((i - 1) // 2, i) for i in range(1, n)]),
    "random": lambda n: digraph(n, np.sort(np.random.default_rng(0).integers(n, size=(4 * n, 2)))),
}


@pytest.mark.parametrize("name", GRAPHS)
def test_large_orders_return_a_planted_point(name):
    """Any flow down the tied edges of a feasible x gives a y that projects to x."""
    n, rng = 3000, np.random.default_rng(1)
    cone = Order(GRAPHS[name](n))
    x = np.cumsum(rng.uniform(size=n) < 0.004).astype(float)
    tails, heads = cone.edges.T
    flow = (x[tails] == x[heads]) * rng.exponential(size=tails.size) * rng.integers(2, size=tails.size)
    y = x + np.bincount(tails, flow, n) - np.bincount(heads, flow, n)
    assert relative_error(cone.project(y), x, y) <= 1e-14


def test_a_shuffled_chain_with_redundant_edges_is_monotone():
    rng = np.random.default_rng(2)
    path = rng.permutation(500)
    edges = [*nx.utils.pairwise(path), *zip(path[:-7], path[7:], strict=True)]
    cone, y = Order(digraph(500, edges), nonnegative=True), rng.normal(size=500)
    twin = Monotone(500, nonnegative=True)
    np.testing.assert_array_equal(cone.project(y)[path], twin.project(y[path]))
    assert cone.known_dimension() == twin.known_dimension()


def test_a_cycle_ties_its_nodes():
    cone = Order(nx.cycle_graph(4, nx.DiGraph))
    np.testing.assert_array_equal(cone.project([1, 2, 3, 6]), [3, 3, 3, 3])
    np.testing.assert_allclose(cone.derivative(np.zeros(4)) @ np.eye(4), 0.25)


def test_coordinates_follow_numbers_then_the_graph_or_the_nodelist():
    numbered, named = nx.DiGraph([(2, 0), (0, 1)]), nx.DiGraph([("b", (1, 2)), ((1, 2), 7)])
    assert Order(numbered).labels is None
    assert Order(numbered).edges.tolist() == [[0, 1], [2, 0]]
    assert Order(numbered, nodelist=[2, 0, 1]).labels == (2, 0, 1)
    assert Order(named).labels == ("b", (1, 2), 7)
    assert Order(named, nodelist=iter([7, "b", (1, 2)])).edges.tolist() == [[1, 2], [2, 0]]


def test_the_cone_outlives_changes_to_its_graph_and_edges():
    graph = nx.DiGraph([(0, 1)])
    cone = Order(graph)
    graph.add_edge(1, 0)
    cone.edges[:] = 0
    np.testing.assert_array_equal(cone.project([0, 2]), [0, 2])
    np.testing.assert_array_equal(cone.project([2, 0]), [1, 1])


@pytest.mark.parametrize(
    ("graph", "nodelist", "cause"),
    [
        (nx.path_graph(2), None, "directed"),
        ([(0, 1)], None, "directed"),
        (nx.DiGraph(), None, "no nodes"),
        (nx.DiGraph([(0, 1)]), [0], "leaves out the node 1"),
        (nx.DiGraph([(0, 1)]), [0, 1, "x"], "'x', which is not a node"),
        (nx.DiGraph([(0, 1)]), [0, 1, 1], "more than once"),
        (nx.DiGraph([(0, 1)]), 2, "must list"),
    ],
)
def test_bad_graphs_are_refused(graph, nodelist, cause):
    with pytest.raises(InputError, match=cause):
        Order(graph, nodelist=nodelist)
