"""A cone with labels matches labelled points by label, and answers in its own order."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest

from coneverify.cones import Order, Orthant
from coneverify.errors import InputError
from coneverify.geometry.chi_bar import cone_test
from coneverify.labels import Labelled

CHAIN = Order(nx.DiGraph([("a", "b"), ("b", "c")]))
SERIES = pd.Series({"c": 5.0, "a": 3.0, "b": 1.0})


@pytest.mark.parametrize("y", [SERIES, Labelled([5, 3, 1], "cab"), pd.Series([3.0, 1, 5])])
@pytest.mark.parametrize("cone", [CHAIN, Orthant(3) & CHAIN])
def test_one_point(cone, y):
    assert cone.flatten(y).tolist() == cone.unflatten(y).tolist() == [3, 1, 5]
    assert cone.project(y).tolist() == [2, 2, 5]
    assert cone.moreau(y)[1].tolist() == [1, -1, 0]
    assert cone.distance(y) == pytest.approx(np.sqrt(2))
    assert cone.derivative(y) @ np.array([1.0, 0, 0]) == pytest.approx([0.5, 0.5, 0])


def test_membership_tangents_and_tests():
    assert not CHAIN.contains(pd.Series({"c": 0.0, "b": 1.0, "a": 2.0}))
    x = pd.Series({"c": 2.0, "a": 1.0, "b": 1.0})
    assert CHAIN.tangent(x).contains([[0, 1, -5], [1, 0, 0]]).tolist() == [True, False]
    assert CHAIN.normal(x).contains(pd.Series({"c": 0, "b": -1, "a": 1}))
    assert cone_test(SERIES, CHAIN, sigma=1).statistic == pytest.approx(4 + 4 + 25)


@pytest.mark.parametrize("count", [1, 3, 5])
def test_batches(count):
    frame = pd.DataFrame([SERIES] * count, index=list("bcade")[:count])
    for batch in (frame, [SERIES] * count, Labelled(frame.to_numpy(), "cab")):
        assert CHAIN.project(batch).tolist() == [[2, 2, 5]] * count


def test_maps():
    rise = pd.DataFrame([{"c": 0, "b": 1, "a": -1}])
    assert CHAIN.image(rise).project([[-1], [1]]).ravel() == pytest.approx([0, 1])
    assert CHAIN.preimage(pd.DataFrame({"t": {"c": 3, "b": 2, "a": 1}})).contains([1])


@pytest.mark.parametrize(
    ("y", "cause"),
    [
        (SERIES.rename({"c": "d"}), "lacks"),
        (SERIES.rename({"c": "a"}), "twice"),
        (pd.concat([SERIES] * 3, axis=1), "transpose"),
        (Labelled([1, 2, 3, 4], "abc"), "3 labels"),
    ],
)
def test_labels_that_do_not_fit(y, cause):
    with pytest.raises(InputError, match=cause):
        CHAIN.project(y)
