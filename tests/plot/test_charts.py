import subprocess
import sys
from io import BytesIO

import matplotlib as mpl
import networkx as nx
import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from matplotlib.text import Text

from coneverify import InputError, certify, maximize, plot
from coneverify.cones import PSD, Monotone, Order, Orthant, Subspace
from coneverify.geometry import phase_transition, sweep_signal
from tests.plot.helpers import drawn, heights, texts

X = np.array([[3, -1, -1], [-1, 2, 2], [-1, 2, 2]])


def test_a_certificate_shows_v_and_mu_and_the_better_point():
    figure = plot.certificate(certify(X, [1, 0, 0], Orthant(3), scope="global"))
    summary, point, multiplier = figure.axes
    assert summary.get_title() == "Strict local maximum (proved)\nmargin ∞, not global"
    assert np.allclose([heights(point), heights(multiplier)], [[1, 0, 0], [0, 1, 1]])
    assert [text.get_text() for text in summary.texts][1:] == ["4", "3"]


def test_a_saddle_shows_its_negative_margin_and_no_rounding_noise():
    figure = plot.certificate(certify(X, [2, 1, 1], Orthant(3)))
    assert drawn(figure, "λ − margin")[0].get_xdata()[1] > 0
    assert "5" in texts(figure), "the largest eigenvalue across v"
    assert np.ptp(figure.axes[2].get_ylim()) >= 1


def test_a_candidate_outside_the_cone_has_no_margin():
    assert "no margin" in plot.certificate(certify(X, [1, -1, 0], Orthant(3))).axes[0].get_title()


def test_a_maximum_lists_the_local_maxima_and_the_history():
    result = maximize(X, Orthant(3), method="power", rng=0)
    point, peaks, history = plot.maximum(result).axes
    assert np.allclose(heights(point), [0, 0.5**0.5, 0.5**0.5], atol=1e-6)
    assert [text.get_text() for text in peaks.texts] == ["4", "3"]
    assert np.array_equal(history.lines[0].get_ydata(), result.history)


def test_large_and_matrix_points():
    result = maximize(np.diag(np.arange(500.0)), Orthant(500), rng=0)
    assert plot.maximum(result).axes[0].lines[0].get_ydata().argmax() == 499
    result = maximize(np.diag([2.0, 0, 0, 1, 0, 0]), PSD(3), rng=0)
    assert np.allclose(plot.maximum(result).axes[0].images[0].get_array(), np.diag([1, 0, 0]))


def test_an_order_marks_each_kind_of_edge_and_matches_labels():
    graph = nx.DiGraph([("a", "b"), ("a", "c"), ("b", "d"), ("c", "d")])
    figure = plot.order(graph, pd.Series({"d": 2.0, "c": 3.0, "b": 1.0, "a": 1.0}))
    edges = {name: drawn(figure, name)[0].get_segments() for name in ("rises", "tied", "violated")}
    assert [len(segments) for segments in edges.values()] == [2, 1, 1]
    assert all(head[1] > tail[1] for segments in edges.values() for tail, head in segments)
    assert list(figure.axes[0].collections[-1].get_array()) == [1, 1, 3, 2]


def test_moreau_matches_a_series_by_label():
    chain = Order(nx.path_graph("abcd", nx.DiGraph))
    inside = plot.moreau(chain, pd.Series({"d": 4.0, "c": 2.0, "b": 3.0, "a": 1.0})).axes[1]
    assert np.allclose(heights(inside), [1, 2.5, 2.5, 4])
    assert [name.get_text() for name in inside.get_xticklabels()] == list("abcd")


def test_an_order_with_a_cycle_or_positions_or_no_edges():
    cone = Order(nx.DiGraph([(0, 1), (1, 0), (1, 2)]))
    assert list(plot.order(cone, [1, 1, 2]).axes[0].collections[-1].get_offsets()[:, 1]) == [0, 0, 1]
    places = {0: (5, 0), 1: (6, 1), 2: (7, 0)}
    dots = plot.order(cone, [1, 1, 2], positions=places).axes[0].collections[-1]
    assert np.array_equal(dots.get_offsets(), list(places.values()))
    assert len(plot.order(nx.empty_graph(2, nx.DiGraph), [0, 0]).axes[0].collections) == 1


def test_volumes_with_the_dimension_and_the_width():
    figure = plot.volumes(Orthant(3), rng=0)
    assert np.allclose(heights(figure.axes[0]), np.array([1, 3, 3, 1]) / 8)
    assert drawn(figure, "δ")[0].get_xdata()[0] == 1.5
    line = plot.volumes(Subspace([[1, 1, 0]]), rng=0)
    assert drawn(line, "ω²")[0].get_xdata()[0] == pytest.approx(2 / np.pi, rel=0.05)
    low, high = plot.volumes(Orthant(2000), rng=0).axes[0].get_xlim()
    assert 850 < low < 950 and 1050 < high < 1150


def test_the_transition_and_the_risk():
    curve, _, dots = plot.transition(phase_transition(Orthant(3)), {1: 0.3}).axes[0].lines
    assert np.allclose(curve.get_ydata(), [0, 0.25, 0.75, 1]) and dots.get_xydata().tolist() == [
        [1, 0.3]
    ]
    sweep = sweep_signal(Monotone(8), [4, 0], trials=2, restarts=2, rng=0)
    pca, constrained, bound = plot.risk(sweep, bounds=True).axes[0].lines
    assert np.array_equal(pca.get_ydata(), sweep.pca_risk[::-1])
    assert np.array_equal(constrained.get_xydata(), [[0, sweep.risk[1]], [4, sweep.risk[0]]])
    assert bound.get_ydata()[-1] == pytest.approx(min(sweep.cone_bound[0], sweep.spectral_bound[0]))


def test_labels_stay_text_and_no_setting_changes():
    names = ["$\\broken{$", "_under", "$1 to $2"]
    frame, order = pd.DataFrame(X, names, names), Order(nx.path_graph(names, nx.DiGraph))
    settings = mpl.rcParams.copy()
    for figure in (
        plot.certificate(certify(frame, [1, 0, 0], Orthant(3))),
        plot.objective(frame, Orthant(3)),
        plot.order(order, [1, 2, 3]),
        plot.cone(order),
        plot.cones(dict.fromkeys(names, Orthant(2))),
    ):
        figure.savefig(BytesIO(), format="svg")
        shown = [text for text in figure.findobj(Text) if text.get_text() in names]
        assert {text.get_text() for text in shown} == set(names)
        assert not any(text.get_parse_math() for text in shown)
    assert mpl.rcParams == settings


def test_pictures_go_in_the_axes_given_and_show_in_notebooks():
    figure = Figure()
    left, right = figure.subplots(1, 2)
    assert plot.cone(Orthant(2), ax=left) is figure and left.patches
    assert plot.moreau(Orthant(4), [1, -1, 2, 0], ax=right) is figure
    assert len(figure.axes) == 4 and all(ax.get_position().x0 > 0.5 for ax in figure.axes[1:])
    assert plot.cone(Orthant(2))._repr_png_().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: plot.certificate(X), "result of certify"),
        (lambda: plot.maximum(X), "result of maximize"),
        (lambda: plot.risk({}), "sweep_signal"),
        (lambda: plot.transition(Orthant(3)), "phase_transition"),
        (lambda: plot.transition(phase_transition(Orthant(3)), {1: 30}), "from 0 to 1"),
        (lambda: plot.order(Orthant(2), [1, 2]), "Order cone"),
        (lambda: plot.order(nx.DiGraph([(0, 1)]), [1, 2, 3]), "shape"),
        (lambda: plot.order(nx.DiGraph([(0, 1)]), [1, 2], positions={0: (0, 0)}), "lacks the node 1"),
    ],
)
def test_bad_input(call, cause):
    with pytest.raises(InputError, match=cause):
        call()


def test_without_matplotlib_the_error_says_what_to_install():
    code = "import sys; sys.modules['matplotlib'] = None; import coneverify; coneverify.plot"
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert 'pip install ".[plot]"' in result.stderr
