"""What holds for every polyhedral cone of the catalogue."""

import pickle
import subprocess
import sys
import threading

import joblib
import networkx as nx
import numpy as np
import pytest

from coneverify.cones import ConvexSequence, Generated, Monotone, Order, Orthant, Polyhedral, Subspace
from coneverify.kernels.batches import over_rows

ROWS = np.random.default_rng(0).normal(size=(30, 20))
DIAMOND = nx.DiGraph([(0, 1), (0, 2), (1, 3), (2, 3), (4, 3)])
CONES = [
    Orthant(1),
    Orthant(6),
    Monotone(1, nonnegative=True),
    Monotone(7, decreasing=True),
    Monotone(7, nonnegative=True),
    Monotone(7, decreasing=True, nonnegative=True),
    ConvexSequence(2),
    ConvexSequence(9, concave=True),
    Order(DIAMOND),
    Order(DIAMOND, nonnegative=True),
    Order(nx.DiGraph([(2, 0), (0, 3), (3, 1)]), nonnegative=True),
    Polyhedral([[-2]]),
    Polyhedral(ROWS),
    Polyhedral(ROWS[:5], ROWS[5:9]),
    Polyhedral([], ROWS[:25:2]),
    Generated(ROWS[:6]),
    Generated(ROWS[3:], ROWS[:3]),
    Subspace(ROWS[:3]),
]
each_cone = pytest.mark.parametrize("cone", CONES, ids=repr)


def points(cone, count=12):
    return np.random.default_rng(1).normal(size=(count, cone.ambient_dim))


@each_cone
def test_scales_may_be_mixed_in_a_batch(cone):
    scales = 2.0 ** np.array([-1000, -498, -30, 0, 498, 1021])[:, None]
    batch = points(cone, 6)
    np.testing.assert_allclose(
        cone.project(batch * scales) / scales, cone.project(batch), rtol=0, atol=1e-14
    )
    assert not cone.project(0 * batch).any()
    assert cone.project(batch[:0]).shape == batch[:0].shape


@each_cone
def test_derivatives_and_traces_match_differences(cone):
    batch, steps = points(cone), 1e-7 * np.eye(cone.ambient_dim)
    projections, traces = cone.project_with_trace_flat(batch)
    np.testing.assert_array_equal(projections, cone.project(batch))
    for y, trace in zip(batch, traces, strict=True):
        expected = (cone.project(y + steps) - cone.project(y - steps)) / 2e-7
        np.testing.assert_allclose(cone.derivative(y) @ np.eye(y.size), expected, atol=1e-7)
        assert trace == round(np.trace(expected))


@each_cone
def test_the_form_and_the_rays_describe_the_same_set(cone):
    batch, form = points(cone), cone.form
    rows, equal = form.A.toarray(), form.rows_of("zero")
    twins = [] if form.auxiliary_dim else [Polyhedral(rows[~equal], rows[equal])]
    twins += [] if cone.rays() is None else [Generated(cone.rays())]
    assert twins
    for twin in twins:
        np.testing.assert_allclose(twin.project(batch), cone.project(batch), atol=1e-13)


@pytest.mark.parametrize("cone", [cone for cone in CONES if cone.rays() is not None], ids=repr)
def test_polar_support_is_the_best_ray(cone):
    polar, rays = cone.moreau(points(cone))[1], cone.rays()
    expected = (polar @ rays.T / np.linalg.norm(rays, axis=1)).max(axis=1)
    np.testing.assert_allclose(cone.polar_support_flat(polar), expected, atol=1e-13)


@each_cone
def test_any_layout_is_read_and_left_alone(cone):
    batch = points(cone)
    frozen = np.asfortranarray(batch)
    frozen.flags.writeable = False
    restored = pickle.loads(pickle.dumps(cone))
    np.testing.assert_allclose(restored.project(frozen), cone.project(batch), rtol=0, atol=1e-14)
    np.testing.assert_array_equal(batch, points(cone))


@pytest.mark.parametrize(
    "cone", [Monotone(9), ConvexSequence(9), Order(DIAMOND), Polyhedral(ROWS)], ids=repr
)
def test_threads_give_the_same_answers(cone):
    batch = points(cone, 70_001 // cone.ambient_dim)
    with joblib.parallel_config(n_jobs=2):
        threaded = cone.project(batch)
    np.testing.assert_allclose(threaded, cone.project(batch), rtol=0, atol=1e-13)


def test_threads_are_used_only_where_they_are_allowed(monkeypatch):
    monkeypatch.setattr(joblib, "cpu_count", lambda: 2)
    calls, batch = [], np.zeros((1000, 100))

    def record(rows):
        calls.append((len(rows), threading.current_thread() is threading.main_thread()))

    over_rows(record, (), batch)
    with joblib.parallel_config(n_jobs=8):
        over_rows(record, (), batch[:10])
        over_rows(record, (), batch)
    assert [size for size, _ in calls] == [1000, 10, 500, 500]
    assert not any(on_main for _, on_main in calls[2:])


def test_the_orthant_and_subspaces_need_no_compiler():
    program = (
        "import sys; from coneverify.cones import Monotone, Orthant, Subspace; Monotone(3).form;"
        "Orthant(2).derivative([1, -1]); Subspace([[1, 2]]).project([1, 0]);"
        "print('numba' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "False"
