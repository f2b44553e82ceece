import numpy as np
import pytest

from coneverify import Cone, InputError, plot
from coneverify.cones import Circular, Generated, Orthant, SecondOrder, Subspace
from coneverify.optimality.quadratic import Quadratic
from coneverify.plot.patch import trace
from coneverify.plot.stationary import certified_points
from tests.plot.helpers import drawn, same_rows, texts

X = np.array([[3, -1, -1], [-1, 2, 2], [-1, 2, 2]])


class OnlyProjection(Cone):
    shape = (3,)

    def __init__(self, cone):
        self.cone = cone

    def project(self, y):
        return self.cone.project(y)


def markers(figure, verdict):
    return np.reshape([line.get_xydata() for line in drawn(figure, verdict)], (-1, 2))


def found(X, cone):
    return certified_points(Quadratic(X, cone), trace(cone))


def test_two_maxima_and_the_saddle_between_them():
    figure = plot.objective(X, Orthant(3))
    assert [len(markers(figure, name)) for name in ("strict_local_max", "not_local_max")] == [2, 1]
    labels = {text.get_text(): np.array(text.xy) for text in figure.axes[0].texts}
    assert same_rows(markers(figure, "strict_local_max"), [labels["(1, 0, 0)"], labels["4"]])
    assert same_rows(markers(figure, "not_local_max"), [labels["2"]])
    # On an equal-area map, the distance from the middle is the chord from the middle of the patch.
    assert np.hypot(*labels["2"]) == pytest.approx(
        np.linalg.norm(np.array([2, 1, 1]) / 6**0.5 - 3**-0.5)
    )
    levels = figure.axes[0].collections[0].levels
    assert levels[0] <= (5 - 5**0.5) / 2 < levels[1] and levels[-2] < 4 <= levels[-1]


@pytest.mark.parametrize(("c", "axis"), [(1.5, 1), (2.5, 2)])
def test_curvature_decides_on_the_second_order_cone(c, axis):
    certificates = found(np.diag([0, 2, c]), SecondOrder(3))
    peaks = [each.point for each in certificates if each.is_local_max]
    assert len(certificates) == 5
    assert same_rows(peaks, (np.eye(3)[0] + np.outer([1, -1], np.eye(3)[axis])) / 2**0.5)


@pytest.mark.parametrize("seed", range(5))
def test_the_scan_finds_what_enumeration_finds(seed):
    rng = np.random.default_rng(seed)
    cone, noise = Generated(np.c_[rng.normal(size=(5, 2)), np.ones(5)]), rng.normal(size=(3, 3))
    exact, scanned = found(noise + noise.T, cone), found(noise + noise.T, OnlyProjection(cone))
    assert same_rows([each.point for each in scanned], [each.point for each in exact])
    assert [each.verdict for each in scanned] == [each.verdict for each in exact]


def test_an_arc_is_a_graph():
    figure = plot.objective([[3, -1], [-1, 2]], Orthant(2))
    degrees, values = figure.axes[0].lines[0].get_data()
    turns = np.radians(degrees)
    assert np.allclose(values, 2 + np.cos(turns) ** 2 - np.sin(2 * turns))
    assert same_rows(markers(figure, "strict_local_max"), [[0, 3], [90, 2]])


def test_a_shift_keeps_the_values_apart():
    assert {"1000002", "1000003", "1000004"} <= set(
        texts(plot.objective(X + 1e6 * np.eye(3), Orthant(3)))
    )


@pytest.mark.parametrize(
    "cone", [Orthant(3), Circular(3, 0.4), Subspace(np.eye(3)), Subspace([[1, 1, 0]])]
)
def test_a_constant_objective_has_no_saddle(cone):
    figure = plot.objective(np.eye(3), cone)
    assert "1" in texts(figure) and not len(markers(figure, "not_local_max"))


def test_the_zero_cone_is_refused():
    with pytest.raises(InputError, match="no unit vector"):
        plot.objective(np.eye(2), Subspace(np.eye(2)).dual())
