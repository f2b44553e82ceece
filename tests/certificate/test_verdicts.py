"""Cases with known answers: the corrections to the paper, kinks, plateaus and real data."""

import tracemalloc

import cvxpy as cp
import numpy as np
import pytest
from scipy import sparse
from scipy.linalg import block_diag, circulant
from scipy.sparse.linalg import aslinearoperator
from sklearn.datasets import load_digits

from coneverify import Cone, certify, maximize, verify
from coneverify.cones import (
    Exponential,
    Generated,
    Monotone,
    Orthant,
    Polyhedral,
    Power,
    SecondOrder,
    Subspace,
)
from tests.certificate.test_planted import OnlyProjection

HORN = circulant([1.0, -1, 1, 1, -1])


def test_the_supremum_is_taken_across_the_point():
    # The point itself attains λ, so the paper's strict inequality (3) could never hold.
    certificate = certify(np.diag([3.0, 1, 2]), [1, 0, 0], Subspace(np.eye(3)))
    assert certificate.verdict == "strict_local_max"
    assert certificate.margin == pytest.approx(1)


@pytest.mark.parametrize("c", [0.5, 1.5, 1.999, 2.001, 3])
def test_curvature_decides_on_the_second_order_cone(c):
    # Along the boundary the value is 1 + (c − 2)·sin²(t)/2.
    certificate = certify(np.diag([0, 2, c]), [1, 1, 0], SecondOrder(3))
    assert (certificate.is_local_max, certificate.proved) == (c < 2, True)
    assert certificate.margin == pytest.approx(2 - c)


def test_a_zero_margin_on_a_curved_cone_decides_nothing():
    certificate = certify(np.diag([0, 2, 2]), [1, 1, 0], SecondOrder(3))
    assert (certificate.verdict, certificate.is_local_max) == ("undecided", None)


def test_a_global_bound_settles_a_zero_margin_on_a_curved_cone():
    certificate = certify(np.diag([0, 2, 2]), [1, 1, 0], SecondOrder(3), scope="global")
    assert (certificate.verdict, certificate.proved, certificate.is_global) == ("plateau", True, True)


def test_a_negative_value_needs_no_shift():
    X, v = np.array([[-1.0, -2], [-2, -3]]), np.array([1.0, 0])
    assert not Orthant(2).project(X @ v).any()  # so λv = P(Xv) fails
    certificate = certify(X, v, Orthant(2))
    assert (certificate.verdict, certificate.value) == ("strict_local_max", -1)
    assert certificate.multiplier == pytest.approx([0, 2])


def test_the_radius_is_near_the_true_one():
    # On the arc the value is 2 + cos²t − sin 2t, which is below 2 until tan(π/2 − t) = 2.
    certificate = certify([[3, -1], [-1, 2]], [0, 1], Orthant(2))
    true_radius = 2 * np.sin(np.arctan(2) / 2)
    assert 0.75 * true_radius < certificate.radius < true_radius
    assert certificate.enclosure < 1e-13


@pytest.mark.parametrize("wrap", [lambda cone: cone, OnlyProjection])
def test_a_saddle_that_no_single_coordinate_shows(wrap):
    certificate = certify([[3, 0, 0], [0, 2, 2], [0, 2, 2]], [1, 0, 0], wrap(Orthant(3)))
    assert certificate.verdict == "not_local_max"
    assert certificate.margin == pytest.approx(-1, abs=1e-6)
    assert certificate.better_point[1] == pytest.approx(certificate.better_point[2])


def test_a_maximum_that_the_span_of_the_kink_hides():
    X = [[3, 0, 0], [0, 2, -2], [0, -2, 2]]
    certificate = certify(X, [1, 0, 0], Orthant(3))
    assert (certificate.verdict, certificate.proved) == ("strict_local_max", True)
    assert certificate.margin == pytest.approx(1)
    assert certify(X, [1, 0, 0], OnlyProjection(Orthant(3))).verdict == "undecided"


@pytest.mark.parametrize("multiplier", [1e-4, 1e-9, 1e-13, 1e-16])
def test_a_tiny_multiplier_is_never_mistaken_for_a_saddle(multiplier):
    X = np.array([[3, -multiplier, -multiplier], [-multiplier, 2, 2], [-multiplier, 2, 2]])
    assert certify(X, [1, 0, 0], Orthant(3)).is_local_max is not False


@pytest.mark.parametrize(
    "cone", [Orthant(6), Generated(np.eye(6)), Polyhedral(np.vstack([np.eye(6), np.ones(6)]))]
)
@pytest.mark.parametrize(
    ("shift", "verdict"), [(1e-9, "strict_local_max"), (0, "plateau"), (-1e-9, "not_local_max")]
)
def test_a_kink_is_a_question_of_copositivity(cone, shift, verdict):
    certificate = certify(block_diag(0, -HORN - shift * np.eye(5)), np.eye(6)[0], cone)
    assert (certificate.verdict, certificate.proved) == (verdict, True)
    assert certificate.margin == pytest.approx(shift, abs=1e-13)


def test_curved_constraints_that_meet_in_a_kink_are_not_refuted():
    x, constraints = cp.Variable(4), []
    for angle in np.radians([0, 120, 240]):
        reflection = np.array([[np.cos(angle), np.sin(angle)], [np.sin(angle), -np.cos(angle)]])
        root = np.linalg.cholesky(np.eye(2) + reflection / 2).T
        constraints.append(cp.norm(cp.hstack([x[1:2], root @ x[2:]])) <= x[0])
    certificate = certify(np.diag([0, 2, 2.1, 2.1]), [1, 1, 0, 0], Cone.from_cvxpy(x, constraints))
    assert certificate.is_local_max is not False


def test_a_plateau_says_how_much_better_a_neighbour_could_be():
    certificate = certify(4 * np.eye(5) - HORN, [1, 1, 0, 0, 0], Orthant(5), scope="global")
    assert (certificate.verdict, certificate.proved, certificate.is_global) == ("plateau", True, True)
    assert certificate.value == pytest.approx(4)
    assert 0 <= certificate.excess < 1e-11
    assert "no neighbour is better by more than" in str(certificate)


@pytest.mark.parametrize("level", [0.0, 7.0])
def test_a_multiple_of_the_identity_is_one_plateau(level):
    certificate = certify(level * np.eye(3), [2, 1, 0], SecondOrder(3), scope="global")
    assert (certificate.verdict, certificate.proved, certificate.is_global) == ("plateau", True, True)


def test_a_local_maximum_that_is_not_global():
    certificate = certify([[3, -1], [-1, 2]], [0, 1], Orthant(2), scope="global")
    assert (certificate.verdict, certificate.is_global) == ("strict_local_max", False)
    assert certificate.better_point == pytest.approx([1, 0])
    assert 3 <= certificate.upper_bound < 3 + 1e-7


@pytest.mark.parametrize("cone", [Orthant(3), Generated(np.eye(3)), SecondOrder(3), Power(0.3)])
def test_a_flipped_sign_is_named(cone):
    certificate = certify(np.eye(3), [-2, -1, -0.5], cone)
    assert (certificate.verdict, certificate.proved) == ("not_local_max", True)
    assert "sign" in certificate.reason


def test_a_point_that_is_not_stationary_is_not_moved():
    certificate = certify(np.diag([1.0, 2, 3]), [1, 1, 1], Orthant(3))
    assert (certificate.verdict, certificate.proved) == ("not_local_max", True)
    assert "not stationary" in certificate.reason
    assert certificate.value == pytest.approx(2)
    assert certificate.better_value > 2


def test_tol_decides_whether_a_candidate_stands_for_the_maximum():
    X, v = np.diag([3.0, 2, 1]), [1, 0.003, 0]
    assert certify(X, v, Orthant(3)).verdict == "not_local_max"
    assert certify(X, v, Orthant(3), tol=0.01).point == pytest.approx([1, 0, 0])


@pytest.mark.parametrize(("cone", "outside"), [(Exponential(), [1, 1, 1]), (Power(0.3), [0.2, 0.4, 1])])
def test_a_rank_one_matrix_peaks_at_the_projection(cone, outside):
    # ⟨y, v⟩ is largest at the projection of y, and curvature only helps.
    certificate = certify(np.outer(outside, outside), cone.project(outside).round(4), cone)
    assert (certificate.verdict, certificate.proved) == ("strict_local_max", True)
    assert certificate.value == pytest.approx(np.sum(cone.project(outside) ** 2))


def test_digits_is_proved_from_four_decimals():
    X = np.cov(load_digits().data.T)
    v = np.ones(64)
    for _ in range(2000):
        v = np.maximum(X @ v, 0)
        v /= np.linalg.norm(v)
    certificate = certify(X, v.round(4), Orthant(64))
    assert (certificate.verdict, certificate.proved) == ("strict_local_max", True)
    assert certificate.point == pytest.approx(v, abs=1e-12)
    assert certificate.radius > 0.05
    assert certificate.enclosure < 1e-11


@pytest.mark.parametrize("cone", [Orthant(700), Monotone(700)])
def test_a_dense_proof_takes_at_most_five_copies(cone):
    noise = np.random.default_rng(0).normal(size=(700, 700))
    X = noise + noise.T
    v = maximize(X, cone, restarts=1, rng=0).point
    certify(np.eye(2), [1, 0], Orthant(2))
    tracemalloc.start()
    certificate = certify(X, v, cone)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (certificate.verdict, certificate.proved) == ("strict_local_max", True)
    assert peak < 5 * X.nbytes


def test_a_large_sparse_matrix_is_certified_numerically():
    n = 100_000
    X = sparse.diags_array(np.r_[2.0, np.linspace(-1, 1, n - 1)])
    certificate = certify(X, np.eye(1, n)[0], Orthant(n))
    assert (certificate.verdict, certificate.proved) == ("strict_local_max", False)
    assert certificate.margin == pytest.approx(1, abs=1e-2)


@pytest.mark.parametrize("angle", [1e-9, 1e-11, 1e-13])
def test_nearly_parallel_rows_do_not_pass_for_an_edge(angle):
    # The second row binds only where x₂ > 1e-5, so x₂ is free to move, and the value rises with it.
    cone = Polyhedral([[0, 1, 0], [1e-5 * angle, 1, -angle]])
    X = np.array([[0.0, -1, 0], [-1, 0, 0], [0, 0, 1]])
    for matrix in (X, aslinearoperator(X)):
        assert certify(matrix, [1, 0, 0], cone).is_local_max is not True


@pytest.mark.parametrize("seed", range(5))
def test_a_direction_almost_in_the_face_cannot_hide_a_small_multiplier(seed):
    rotation = np.linalg.qr(np.random.default_rng(seed).normal(size=(3, 3)))[0]
    X = rotation.T @ [[0, 0, -3e-13], [0, -1e-4, 0.3], [-3e-13, 0.3, 0]] @ rotation
    assert certify(X, rotation[0], Polyhedral(rotation[2:])).is_local_max is not False


def test_rounding_on_a_multiple_of_the_identity_is_a_plateau():
    noise = np.random.default_rng(0).normal(size=(3, 3))
    assert certify(0.876 * np.eye(3) + 3e-17 * (noise + noise.T), [1, 2, 3], Orthant(3)).is_local_max


@pytest.mark.parametrize("multiplier", [1e-6, 1e-9, 1e-12])
def test_a_bare_projection_shows_a_small_multiplier_too(multiplier):
    X = np.array([[0, 0, -multiplier], [0, -1e-3, 0.3], [-multiplier, 0.3, -8]])
    cone = OnlyProjection(Polyhedral([[0, 0, 1]]))
    assert certify(X, [1, 0, 0], cone).is_local_max is not False


def test_dust_from_polishing_does_not_close_a_direction():
    certificate = certify([[0, 1, 0], [1, 0, 0], [0, 0, 0]], [1, 1 - 3e-8, 1.5e-8], Orthant(3))
    assert certificate.margin == pytest.approx(1)


def test_a_numerical_maximum_must_outlast_the_rounding_of_the_matrix():
    # The shift blurs the point by 1e-6 along a soft direction, far more than the multiplier of 1e-8.
    X = np.array([[0, 0, -1e-8], [0, -1e-4, 0.3], [-1e-8, 0.3, 0]]) + 1e6 * np.eye(3)
    assert certify(aslinearoperator(X), [1, 0, 0], Polyhedral([[0, 0, 1]])).verdict == "undecided"


def test_the_excess_on_a_tiny_multiple_of_the_identity_is_tiny_too():
    assert certify(1e-46 * np.eye(2), [1, 2], Monotone(2)).excess < 1e-58


@pytest.mark.parametrize("scale", [1e-320, 1e-300, 1e307])
def test_the_ends_of_the_floating_point_range(scale):
    certificate = certify(scale * np.array([[3, -1], [-1, 2]]), [0, scale], Orthant(2), scope="global")
    assert (certificate.verdict, certificate.is_global) == ("strict_local_max", False)


@pytest.mark.parametrize("c", [0.99, 1.01])
def test_a_kink_at_an_apex_is_settled_by_the_s_lemma(c):
    # Into the second-order factor the value changes by c‖z₁…‖² − z₀², which falls exactly if c < 1.
    certificate = certify(np.diag([0, -1, c, c]), [1, 0, 0, 0], Orthant(1) * SecondOrder(3))
    assert (certificate.is_local_max, certificate.proved) == (c < 1, True)
    assert certificate.margin == pytest.approx((1 - c) / 2, abs=1e-5)


def test_a_bound_is_given_even_with_no_time_at_all(tmp_path):
    noise = np.random.default_rng(0).normal(size=(30, 30))
    X = noise + noise.T
    best = maximize(X, Orthant(30), rng=0)
    certificate = certify(X, best.point, Orthant(30), scope="global", time_limit=1e-9)
    assert best.value <= certificate.upper_bound < np.inf
    assert certificate.is_local_max is not False and certificate.is_global is not False
    certificate.save(tmp_path / "c.json")
    assert verify(tmp_path / "c.json").status in ("verified", "unsupported")


def test_the_margin_at_a_kink_is_the_least_of_several_dips():
    # Every multiplier is zero. The critical directions are mixes of three steps, searched on a grid.
    X = np.array([[0.0, 0, 0, 1], [0, 0, 0, 1], [0, 0, 1, 0], [1, 1, 0, -1]])
    steps = np.array([[-3.0, 1, 1, 1], [-1, -1, 1, 1], [-1, -1, -1, 3]])
    mixes = np.stack(np.meshgrid(*[np.linspace(0, 1, 41)] * 3), axis=-1).reshape(-1, 3)[1:] @ steps
    best = np.max(np.sum(mixes @ X * mixes, axis=1) / np.sum(mixes**2, axis=1))
    assert certify(X, np.ones(4), Monotone(4)).margin == pytest.approx(1 - best, abs=1e-3)
