import pickle
import tracemalloc

import cvxpy as cp
import joblib
import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.sparse.linalg import aslinearoperator, eigsh
from sklearn import datasets
from threadpoolctl import threadpool_info, threadpool_limits

from coneverify import Cone, InputError, LimitError, cones, maximize
from coneverify.arrays import unit
from coneverify.optimality.quadratic import Quadratic
from coneverify.search.ascent import ascend, climb
from tests.search.helpers import HORN, KINK_SADDLE, Positive, by_supports, by_tight_rows, noise


@pytest.mark.parametrize("seed", range(8))
def test_the_value_is_that_of_brute_force(seed):
    X, rows = noise(6, seed), np.random.default_rng(seed + 100).normal(size=(6, 6))
    for cone, best in [
        (cones.Orthant(6), by_supports(X, np.eye(6))[0]),
        (cones.Monotone(6), by_tight_rows(X, np.diff(np.eye(6), axis=0))[0]),
        (cones.Generated(rows), by_supports(X, rows)[0]),
        (cones.Polyhedral(rows), by_tight_rows(X, rows)[0]),
    ]:
        found = maximize(X, cone, rng=seed)
        assert found.converged and found.is_local_max
        assert found.value == pytest.approx(best @ X @ best, abs=1e-12)
        np.testing.assert_allclose(found.point, best, atol=1e-10)


@pytest.mark.parametrize("steps", [0, 1, 2, 7, 500])
def test_ascent_stays_feasible_and_never_loses(steps):
    X, starts = noise(20, 0), unit(np.random.default_rng(1).random((30, 20)) ** 8)
    before = starts.copy()
    ends = ascend(Quadratic(X, cones.Orthant(20)), starts, steps)
    assert (starts == before).all() and (ends >= 0).all()
    np.testing.assert_allclose(np.linalg.norm(ends, axis=1), 1)
    assert (np.vecdot(ends, ends @ X) >= np.vecdot(starts, starts @ X)).all()


@pytest.mark.parametrize("method", ["auto", "power"])
@pytest.mark.parametrize("wrap", [sparse.csr_array, sparse.coo_matrix, aslinearoperator, pd.DataFrame])
def test_every_kind_of_matrix(wrap, method):
    X = noise(7, 3)
    found = maximize(wrap(X), cones.Orthant(7), restarts=4, method=method, rng=0)
    np.testing.assert_allclose(found.point, by_supports(X, np.eye(7))[0], atol=1e-9)


@pytest.mark.parametrize(("scale", "shift"), [(1e-200, 0), (1e200, 0), (1, 1e6), (1, -1e6)])
def test_scale_and_shift_change_nothing(scale, shift):
    X = noise(7, 4)
    found = maximize(scale * X + shift * np.eye(7), cones.Orthant(7), rng=0)
    np.testing.assert_allclose(found.point, by_supports(X, np.eye(7))[0], atol=1e-8)


@pytest.mark.parametrize(
    ("X", "cone", "start", "value"),
    [
        (KINK_SADDLE, cones.Orthant(3), [1, 0, 0], 4),
        (KINK_SADDLE, Positive(3), [1, 0, 0], 4),
        (np.diag([1.0, 2, 3]), cones.Subspace(np.eye(3)), [0, 1, 0], 3),
        ([[3, -1], [-1, 2]], cones.Orthant(2), [1, (1 + 5**0.5) / 2], None),
        (np.diag([0, 2, 2.5]), cones.SecondOrder(3), [1, 1, 0], 1.25),
        (np.diag(np.r_[1, 2, np.zeros(400)]), Positive(402), np.eye(402)[0], 2),
    ],
)
def test_a_start_on_a_saddle_escapes(X, cone, start, value):
    found = maximize(X, cone, start, restarts=1)
    assert found.converged
    assert found.value in ((2, 3) if value is None else (pytest.approx(value, abs=1e-12),))


def test_a_given_start_is_the_first():
    X, cone = [[3, -1], [-1, 2]], cones.Orthant(2)
    assert maximize(X, cone, [-5, 1e3], restarts=1).value == 2
    found = maximize(X, cone, [0, 1], restarts=2, rng=0)
    assert [(m.value, m.count) for m in found.local_maxima] == [(3, 1), (2, 1)]


@pytest.mark.parametrize("method", ["auto", "power"])
def test_a_negative_matrix_and_a_start_in_the_polar(method):
    X = -np.ones((40, 40)) - np.diag(np.abs(np.arange(40) - 17) / 100)
    found = maximize(X, cones.Orthant(40), -np.ones(40), restarts=2, method=method, rng=0)
    assert found.value == pytest.approx(-1) and found.point.argmax() == 17


@pytest.mark.parametrize("seed", range(4))
def test_narrow_cones(seed):
    X, angle = np.array([[0, 0, 0], [0, 1, 0], [0, 0, -1.0]]), 1e-4
    found = maximize(X, cones.Circular(3, angle), rng=seed)
    assert found.value == pytest.approx(np.sin(angle) ** 2, rel=1e-6)
    assert len(found.local_maxima) == 2
    ray = maximize(X, cones.Generated([[1, 2, 2]]), restarts=3, rng=seed)
    np.testing.assert_allclose(ray.point, np.array([1, 2, 2]) / 3)


def test_matrices_as_points():
    cone, target = cones.PSD(3), np.diag([3.0, 4, -12])
    flat = cone.flatten(target)
    found = maximize(np.outer(flat, flat), cone, rng=0)
    assert [m.value for m in found.local_maxima] == pytest.approx([144, 25])
    np.testing.assert_allclose(found.point, np.diag([0, 0, 1]), atol=1e-12)


def test_a_general_cone():
    x, a = cp.Variable(4), np.array([0.0, 3, 4, -1])
    cone = Cone.from_cvxpy(x, [cp.norm(x[1:]) <= x[0], x >= 0])
    found = maximize(np.outer(a, a), cone, restarts=4, rng=0)
    np.testing.assert_allclose(found.point, np.array([5, 3, 4, 0]) / 50**0.5, atol=1e-9)


@pytest.mark.parametrize(("X", "value"), [(-HORN, 0), (np.eye(5), 1), (np.zeros((5, 5)), 0)])
def test_a_plateau_is_one_maximum(X, value):
    found = maximize(X, cones.Orthant(5), rng=0)
    assert found.value == pytest.approx(value, abs=1e-14) and found.converged
    assert len(found.local_maxima) == 1


@pytest.mark.parametrize("load", [datasets.load_wine, datasets.load_breast_cancer])
def test_badly_scaled_data(load):
    X = np.cov(load().data.T)
    found = maximize(X, cones.Orthant(len(X)), rng=0)
    support = np.flatnonzero(found.point)
    assert found.value == pytest.approx(np.linalg.eigvalsh(X[np.ix_(support, support)])[-1], rel=1e-13)
    assert found.value > 0.999 * np.linalg.eigvalsh(X)[-1]


def test_an_ill_conditioned_valley():
    X = -np.cov(datasets.load_wine().data[:, 4:].T)
    found = maximize(X, cones.Orthant(9), restarts=2, rng=0)
    np.testing.assert_allclose(found.point, by_supports(X, np.eye(9))[0], atol=1e-7)


def test_a_large_sparse_matrix_is_never_dense():
    n = 20_000
    half = sparse.random_array((n, n), density=5 / n, rng=0)
    X = half + half.T
    tracemalloc.start()
    found = maximize(X, cones.Orthant(n), restarts=2, rng=0)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 50e6 and found.converged
    assert found.value == pytest.approx(eigsh(X, 1, which="LA")[0][0], rel=1e-12)  # Perron–Frobenius


@pytest.mark.parametrize("backend", ["threading", "loky"])
def test_workers_change_nothing(backend):
    X, cone = noise(320, 0), cones.Orthant(320)
    with threadpool_limits(2):
        threads = threadpool_info()
        alone = maximize(X, cone, restarts=20, rng=5)
        with joblib.parallel_config(backend):
            shared = maximize(X, cone, restarts=20, rng=5, n_jobs=2)
        assert threadpool_info()[: len(threads)] == threads
    assert alone.point.tobytes() == shared.point.tobytes() and str(alone) == str(shared)


def test_labels_are_matched():
    cone = cones.Order(nx.DiGraph([("low", "high")]), nonnegative=True)
    X = pd.DataFrame(np.diag([1.0, 3]), ["high", "low"], ["high", "low"])
    found = pickle.loads(pickle.dumps(maximize(X, cone, rng=0)))
    assert dict(zip(found.labels, found.point, strict=True)) == pytest.approx(
        {"low": 0.5**0.5, "high": 0.5**0.5}
    )
    assert "Best value from 16 starts: 2" in str(found)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"cone": cones.Polyhedral([[1, 0], [0, 1], [-1, -1]])}, r"\{0\}"),
        ({"cone": cones.Polyhedral([[1, 0], [0, 1], [-1, -1]]), "start": [1, 1]}, r"\{0\}"),
        ({"cone": cones.Orthant(3)}, "dimension 3"),
        ({"X": [[0, 1], [0, 0]]}, "not symmetric"),
        ({"start": [0, 0]}, "start is zero"),
        ({"start": [1, np.nan]}, "NaN"),
        ({"restarts": 0}, "restarts"),
        ({"method": "newton"}, "method"),
        ({"n_jobs": 0}, "n_jobs"),
        ({"rng": "seed"}, "rng"),
    ],
)
def test_bad_input(change, message):
    with pytest.raises(InputError, match=message):
        maximize(**{"X": np.eye(2), "cone": cones.Orthant(2)} | change)


def test_too_many_restarts():
    with pytest.raises(LimitError, match="restarts"):
        maximize(np.eye(2), cones.Orthant(2), restarts=10**9)


def test_an_inexact_projection_is_not_called_converged():
    class Single(Positive):
        def project(self, y):
            return super().project(y).astype(np.float32)

    X = -noise(8, 1) @ noise(8, 1)
    found = maximize(X, Single(8), restarts=2, rng=0)
    assert not found.converged and "NO" in str(found)
    np.testing.assert_allclose(found.point, by_supports(X, np.eye(8))[0], atol=1e-2)


def test_a_climb_past_its_deadline_takes_one_step():
    quadratic = Quadratic(np.diag([3.0, 2.0, 1.0]), cones.Orthant(3))
    starts = np.full((1, 3), 3**-0.5)
    assert climb(quadratic, starts, 100, 1e-12).steps[0] > 1
    assert climb(quadratic, starts, 100, 1e-12, deadline=-np.inf).steps[0] == 1
