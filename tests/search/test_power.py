"""Section 4 of the paper."""

from itertools import islice

import numpy as np
import pytest

from coneverify import cones, maximize
from coneverify.optimality.quadratic import Quadratic
from coneverify.search.power import power_steps
from tests.search.helpers import KINK_SADDLE, noise

N = 10
START = np.arange(1.0, N + 1) ** 2 + 5
CONES = [cones.Orthant(N), cones.Monotone(N), cones.Circular(N, 1.0, axis=START)]


@pytest.fixture(params=CONES, ids=lambda cone: type(cone).__name__)
def run(request):
    X = 7 * noise(N, 2) - 20 * np.eye(N)
    return X, request.param, maximize(X, request.param, START, restarts=1, method="power", rng=0)


def test_history_is_that_of_equations_14_to_17(run):
    X, cone, found = run
    v = START / np.linalg.norm(START)
    for entry in found.history:
        projected = cone.project(X @ v + found.shift * v)
        assert entry + found.shift == pytest.approx(np.linalg.norm(projected), rel=1e-12)
        v = projected / np.linalg.norm(projected)
    np.testing.assert_allclose(found.point, v, atol=1e-12)
    assert found.iterations == len(found.history)


@pytest.mark.parametrize("cone", CONES)
def test_lemma_4_1(cone):
    quadratic, shift = Quadratic(noise(N, 2), cone), 6.0
    steps = power_steps(quadratic, shift, START / np.linalg.norm(START))
    v, lam = zip(*islice(steps, 30), strict=True)
    for t in range(1, 29):
        mu = -cone.moreau(quadratic.matrix @ v[t] + shift * v[t])[1]
        assert lam[t] == pytest.approx(lam[t + 1] * v[t + 1] @ v[t - 1] - mu @ v[t - 1], rel=1e-12)
        assert lam[t] <= lam[t + 1] * v[t + 1] @ v[t - 1] + 1e-12


def test_lemma_4_2(run):
    X, _, found = run
    spectrum = np.linalg.eigvalsh(X)
    assert spectrum[0] <= found.history.min() and found.history.max() <= spectrum[-1]


def test_proposition_4_3(run):
    X, cone, found = run
    assert found.converged and np.diff(found.history).min() > -1e-13
    assert found.history[-1] == pytest.approx(found.point @ X @ found.point, rel=1e-13)
    multiplier = found.value * found.point - X @ found.point
    assert np.linalg.norm(cone.project(-multiplier)) < 1e-9


def test_the_limit_can_be_a_saddle():
    X = np.pad(KINK_SADDLE, (0, 1))
    found = maximize(X, cones.Orthant(4), [1, 0, 0, 1], restarts=1, method="power", rng=0)
    assert found.value == pytest.approx(3) and found.converged
    assert found.is_local_max is False and not found.local_maxima
    assert maximize(X, cones.Orthant(4), [1, 0, 0, 1], restarts=1).value == pytest.approx(4)


@pytest.mark.parametrize("X", [noise(300, 0), -np.ones((300, 300)), np.zeros((300, 300))])
def test_the_shift_makes_the_matrix_definite(X):
    found = maximize(X, cones.Orthant(300), restarts=1, method="power", rng=0)
    assert found.shift + np.linalg.eigvalsh(X)[0] > 0
