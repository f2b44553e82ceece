"""Global bounds against brute force and closed forms. Every bound goes through the checker."""

import os
import time

import cvxpy as cp
import numpy as np
import pytest
from scipy import sparse
from scipy.sparse.linalg import aslinearoperator
from sklearn import datasets

from coneverify import Cone, certify, cones, maximize, verify
from coneverify.certificate.global_bound import find_bound
from coneverify.optimality.quadratic import Quadratic
from tests.global_proofs.problems import (
    FAMILIES,
    HOFFMAN_PEREIRA,
    HORN,
    best_on_faces,
    checked_bracket,
    noise,
    random_cone,
    ray_faces,
    row_faces,
)

PROBLEMS = int(os.environ.get("CONEVERIFY_GLOBAL_PROBLEMS", 48))


def assert_proves(X, cone, maximum, start):
    upper, value, tolerance = checked_bracket(X, cone, start)
    assert maximum - 1e-5 * tolerance <= upper <= maximum + tolerance
    assert value == pytest.approx(maximum, abs=tolerance)


def assert_closes(X, cone):
    upper, value, tolerance = checked_bracket(X, cone, cone.flatten(maximize(X, cone, rng=0).point))
    assert 0 <= upper - value <= tolerance


@pytest.mark.parametrize("seed", range(PROBLEMS))
def test_proved_maximum_equals_brute_force(seed):
    rng = np.random.default_rng(seed)
    n = int(rng.integers(2, 11))
    cone, faces = random_cone(rng, FAMILIES[seed % 4], n)
    X = noise(rng, n)
    maximum, point = best_on_faces(X, cone, faces)
    poor = cone.project(rng.standard_normal(n))
    assert_proves(X, cone, maximum, poor if seed % 8 >= 4 and poor @ poor > 1e-6 else point)


@pytest.mark.parametrize("A", [HORN, HOFFMAN_PEREIRA])
@pytest.mark.parametrize("kind", [cones.Polyhedral, cones.Generated])
def test_maximum_where_the_relaxation_is_loose(A, kind):
    n = len(A)
    redundant = np.vstack([np.eye(n), np.random.default_rng(0).random((2, n))])
    for cone in (cones.Orthant(n), kind(redundant)):
        assert_proves(-A, cone, 0.0, np.r_[1.0, 1, np.zeros(n - 2)])


def test_cases_on_dependent_rows():
    rows = np.vstack([np.eye(5), [1, 1, -0.2, 1, 1]])
    X, cone = noise(np.random.default_rng(0), 5) / 50 - HORN, cones.Polyhedral(rows)
    assert_proves(X, cone, *best_on_faces(X, cone, row_faces(rows)))


RAYS = np.random.default_rng(0).standard_normal((4, 5))
CYCLE = np.array([[-1.0, -3, 0, 0, 0], [1, 0, 2, 0, 0], [0, 3, -2, 0, 0], [0, 0, 1, 1, 0]])
SCALES = np.array([[1e-9], [1], [1e6], [1e-30]])


@pytest.mark.parametrize(
    ("cone", "faces"),
    [
        (cones.Generated(np.vstack([RAYS, np.zeros(5), -RAYS[0]])), ray_faces(RAYS)),
        (cones.Generated(RAYS[1:], lines=RAYS[:1]), ray_faces(RAYS)),
        (cones.Generated(RAYS * SCALES), ray_faces(RAYS)),
        (cones.Subspace(RAYS), ray_faces(RAYS)),
        (cones.Polyhedral(RAYS * SCALES), row_faces(RAYS)),
        (cones.Polyhedral(RAYS[1:], RAYS[:1]), row_faces(RAYS)),
        (cones.Polyhedral(CYCLE), row_faces(CYCLE)),
    ],
    ids=["opposite", "line", "ray scales", "subspace", "row scales", "equality", "implicit equalities"],
)
def test_every_polyhedral_form(cone, faces):
    rng, faces = np.random.default_rng(1), list(faces)
    for _ in range(3):
        X = noise(rng, 5)
        assert_proves(X, cone, *best_on_faces(X, cone, faces))


@pytest.mark.parametrize(("scale", "shift"), [(1e-200, 0), (1e200, 0), (1, 1e5)])
def test_scale_and_shift(scale, shift):
    X = np.array([[3.0, -1], [-1, 2]]) * scale + shift * np.eye(2)
    assert_proves(X, cones.Orthant(2), X[0, 0], np.array([0.0, 1]))


@pytest.mark.parametrize("name", ["digits", "wine", "breast_cancer"])
def test_real_covariances_are_proved_and_verify(name, tmp_path):
    X = np.cov(getattr(datasets, f"load_{name}")().data.T)
    cone = cones.Orthant(len(X))
    certificate = certify(X, maximize(X, cone, rng=0).point, cone, scope="global")
    assert certificate.is_global
    certificate.save(tmp_path / "proof.json")
    assert verify(tmp_path / "proof.json", X=X, cone=cone).status == "verified"


@pytest.mark.parametrize("spike", [0, 1.5])
@pytest.mark.parametrize("cone", [cones.Orthant(100), cones.Monotone(100)], ids=repr)
def test_hundred_dimensions(cone, spike):
    rng = np.random.default_rng(2)
    v = cone.project(rng.standard_normal(100))
    assert_closes(noise(rng, 100) + spike * np.outer(v, v) / (v @ v), cone)


@pytest.mark.parametrize("angle", [0.01, 0.6, np.pi / 4, 1.4])
def test_circular_cone_against_its_closed_form(angle):
    """The axis has eigenvalue −1 and the best radial direction 2, so the maximum is on the rim."""
    basis = np.linalg.qr(np.random.default_rng(3).standard_normal((6, 6)))[0]
    X = (basis * [-1, 2, 1, 0, 1.9, -3]) @ basis.T
    maximum = 2 * np.sin(angle) ** 2 - np.cos(angle) ** 2
    assert_proves((X + X.T) / 2, cones.Circular(6, angle, basis[:, 0]), maximum, basis[:, 0])


def sum_of_norms():
    x = cp.Variable(5)
    return Cone.from_cvxpy(x, [cp.norm(x[1:3]) + cp.norm(x[3:]) <= x[0]])


@pytest.mark.parametrize(
    "make",
    [
        lambda: cones.PSD(3),
        lambda: cones.SecondOrder(5) & cones.Orthant(5),
        lambda: cones.PSD(2) * cones.Orthant(2),
        cones.Exponential,
        lambda: cones.Power(0.3),
        sum_of_norms,
    ],
)
def test_relaxation_on_curved_cones(make, tmp_path):
    cone, rng = make(), np.random.default_rng(4)
    outside = rng.standard_normal(cone.ambient_dim)
    while min(cone.distance(cone.unflatten(sign * outside)) for sign in (1, -1)) < 0.3:
        outside = rng.standard_normal(cone.ambient_dim)
    X = np.outer(outside, outside) + noise(rng, cone.ambient_dim) / 10
    certificate = certify(X, maximize(X, cone, rng=0).point, cone, scope="global", time_limit=60)
    assert certificate.is_global
    assert certificate.upper_bound < np.linalg.eigvalsh(X)[-1] - 1e-3
    certificate.save(tmp_path / "proof.json")
    assert verify(tmp_path / "proof.json").status == "verified"


@pytest.mark.parametrize("n", [5, 300])
def test_bracket_with_no_time(n):
    X = noise(np.random.default_rng(5), n)
    upper, value, _ = checked_bracket(X, cones.Orthant(n), np.ones(n), seconds=-1)
    assert value < upper == pytest.approx(np.linalg.eigvalsh(X)[-1], abs=1e-6)


def test_large_sparse_matrix_gets_row_sums():
    n = 6000
    X = sparse.diags_array([np.ones(n - 1)] * 2, offsets=[-1, 1])
    quadratic = Quadratic(X, cones.Orthant(n))
    bound = find_bound(quadratic, np.eye(1, n)[0], time.monotonic() + 60)
    assert bound.proof is None
    assert 2 <= quadratic.user_value(bound.upper) < 2 + 1e-9
    assert bound.better_point @ X @ bound.better_point > 1.9


def test_operator_gets_no_bound_but_a_better_point():
    quadratic = Quadratic(aslinearoperator(np.array([[3.0, -1], [-1, 2]])), cones.Orthant(2))
    bound = find_bound(quadratic, np.array([0.0, 1]), np.inf)
    assert (bound.proof, bound.upper) == (None, np.inf)
    assert bound.better_point == pytest.approx([1, 0])
