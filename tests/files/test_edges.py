import networkx as nx
import numpy as np
import pytest
from scipy import sparse

from coneverify import InputError
from coneverify.files import read_graph

NAMES = ("d", "c", "b", "a")


@pytest.mark.parametrize(
    "text",
    [
        "a,b\nb,c\n",
        "# edges\nA b {}\nb C {'weight': 2}\n",
        "My order\n\nsmall;large\na;b\nb;c\nd\n",
        "Target,weight,Source\nb,0.5,a\nc,2,b\n",
        ",0,1\n0,a,b\n1,b,c\n",
        "0,1\na,b\nb,c\n",
        '"from" "to"\n"1" "a" "b"\n"2" "b" "c"\n',
    ],
)
def test_named_nodes_follow_the_labels(saved, text):
    graph = read_graph(saved(text), labels=NAMES)
    assert (tuple(graph), set(graph.edges)) == (NAMES, {("a", "b"), ("b", "c")})


@pytest.mark.parametrize(
    "text", ["2,0\n0,1\n", "i j\n3 1\n1 2\n4\n", "2.0e+00 0.0e+00\n0.0e+00 1.0e+00\n"]
)
def test_numbered_nodes(saved, text):
    assert set(read_graph(saved(text), 4).edges) == {(2, 0), (0, 1)}
    assert set(read_graph(saved(text), labels=NAMES).edges) == {("b", "d"), ("d", "c")}


def test_without_data_the_nodes_are_those_of_the_file(saved):
    assert list(read_graph(saved("10,2\n2,7\n"))) == [2, 7, 10]
    assert list(read_graph(saved("from,to\nb,a\nc,d\n"))) == ["b", "a", "c", "d"]


def test_stored_edges(tmp_path):
    np.save(tmp_path / "e.npy", [[2, 0], [0, 1]])
    adjacency = nx.to_scipy_sparse_array(nx.DiGraph([(2, 0), (0, 1)]), [0, 1, 2])
    sparse.save_npz(tmp_path / "e.npz", adjacency)
    for name in ("e.npy", "e.npz"):
        assert set(read_graph(tmp_path / name, 3).edges) == {(2, 0), (0, 1)}


@pytest.mark.parametrize(
    ("text", "known", "message"),
    [
        ("1,2\n2,3\n", {"size": 4}, "from 0 or from 1"),
        ("0,2\n2,4\n", {"size": 4}, "from 0 to 4"),
        ("0,2\n2,9\n", {"size": 4}, "line 2: the node '9'"),
        ("0,2\n2,\n", {"size": 4}, "line 2: an end of the edge is missing"),
        ("a,b\nb,c\n", {"size": 4}, "the data have no names"),
        ("a,x\nb,c\n", {"labels": NAMES}, "line 1: the node 'x' is not among"),
        ("0,1,0\n0,0,1\n0,0,0\n", {"size": 3}, "3 cells instead of 2"),
        ("a\nb\n", {"labels": NAMES}, "no edge"),
        ("x,y\na,b\nb,c\n", {}, "may be a header"),
    ],
)
def test_refusals(saved, text, known, message):
    with pytest.raises(InputError, match=message):
        read_graph(saved(text), **known)
