import re

import cvxpy as cp
import numpy as np
import pytest

from coneverify import Cone
from coneverify.cones import PSD, Exponential, Generated, Monotone, Orthant, SecondOrder
from coneverify.cones.described import General
from tests.algebra.examples import assert_same_cone, gaussian, written

SHUFFLE = [2, 0, 3, 1]
SCALES = np.array([1e-9, 3, 0.1, 1e7])


@pytest.mark.parametrize(
    ("words", "constraints"),
    [
        ("^Orthant: nonnegative", lambda x: [cp.multiply(SCALES, x[SHUFFLE]) >= 0]),
        ("^Orthant: nonnegative", lambda x: [cp.min(x) >= 0, x[0] >= 0]),
        ("^Orthant: nonnegative", lambda x: [x == cp.Variable(4, nonneg=True)]),
        ("^Orthant.*1 nonnegative, 2 nonpositive, 1 free", lambda x: [x[0] >= 0, x[2:] <= 0]),
        ("^Monotone: nondecreasing", lambda x: [cp.multiply(SCALES[1:], cp.diff(x)) >= 0]),
        ("^Monotone: nondecreasing", lambda x: [x[i] <= x[j] for j in range(4) for i in range(j)]),
        ("^Monotone: nonnegative nonincreasing", lambda x: [cp.diff(x) <= 0, x >= 0]),
        ("^Monotone: nonnegative", lambda x: [x == cp.cumsum(cp.Variable(4, nonneg=True))]),
        ("^Monotone.*up to", lambda x: [cp.diff(x[SHUFFLE]) >= 0]),
        ("^Monotone.*up to", lambda x: [cp.diff(x) >= 0, x[3] <= 0]),
        ("^Order", lambda x: [x[0] <= x[1:]]),
        ("^Order", lambda x: [x[0] <= x[1], x[1] == x[2], x[3] <= x[2], x >= 0]),
        ("^Order", lambda x: [x[0] <= x[1:3]]),
        ("^ConvexSequence: convex", lambda x: [cp.diff(x, 2) >= 0]),
        ("^ConvexSequence: concave", lambda x: [x[1:-1] >= (x[2:] + x[:-2]) / 2]),
        ("^Generated", lambda x: [x == gaussian(4, 6) @ cp.Variable(6, nonneg=True)]),
        ("^SecondOrder", lambda x: [cp.norm(3 * x[1:]) <= 3 * x[0], x[0] >= 0]),
        ("^SecondOrder.*up to", lambda x: [cp.norm(x[:3]) <= -x[3]]),
        ("^Circular", lambda x: [cp.norm(x[1:]) <= 2 * x[0]]),
        ("^Circular", lambda x: [cp.norm(x) <= cp.sum(x)]),
        (
            "^Product.*Exponential.*Orthant|^Product.*Orthant.*Exponential",
            lambda x: [cp.ExpCone(x[3], x[1], x[2]), x[0] >= 0],
        ),
        ("^Product.*Power", lambda x: [cp.PowCone3D(x[3], x[1], -x[2], 0.2)]),
        ("^Product of 2 × .Monotone", lambda x: [x[:2] <= x[2:]]),
        # Near misses must not be taken for the family beside them.
        ("^Polyhedral", lambda x: [x[1:] >= (1 + 1e-9) * x[:-1]]),
        ("^Polyhedral", lambda x: [cp.diff(x) >= 0, x[1] >= 0]),
        ("^Polyhedral", lambda x: [cp.diff(x, 2)[0] >= 0, cp.diff(x, 2)[1] <= 0]),
        ("^Elliptic", lambda x: [cp.norm(cp.multiply([1, 1, 1 + 1e-9], x[1:])) <= x[0]]),
    ],
)
def test_spelling_does_not_matter(words, constraints):
    cone = written(4, constraints)
    assert re.search(words, repr(cone)), cone
    assert_same_cone(cone, General(cone.form))


def test_results_of_the_algebra_are_recognised():
    assert repr(Monotone(5) & Orthant(5)) == repr(Monotone(5, nonnegative=True))
    assert repr(Orthant(3).preimage(np.diff(np.eye(4), axis=0))) == repr(Monotone(4))
    assert repr(Generated(gaussian(3, 4)) + Generated(gaussian(3, 4, seed=1))).startswith("Generated")
    assert repr(SecondOrder(3) & SecondOrder(3)) == repr(SecondOrder(3))
    assert "PSD" in repr(PSD(4).tangent(np.ones((4, 4))).engine)


def test_the_metric_of_symmetric_matrices_is_respected():
    for constraints in (
        lambda x: [x[0, 0] <= x[0, 1], x[0, 1] <= x[1, 1]],
        lambda x: [cp.norm(cp.hstack([x[0, 1], x[1, 1]])) <= x[0, 0]],
        lambda x: [cp.norm(x, "fro") <= cp.trace(x)],
    ):
        x, Y = cp.Variable((2, 2), symmetric=True), np.array([[1.0, -2], [-2, 0.5]])
        cp.Problem(cp.Minimize(cp.sum_squares(x - Y)), constraints(x)).solve(cp.CLARABEL)
        np.testing.assert_allclose(
            written((2, 2), constraints, symmetric=True).project(Y), x.value, atol=1e-4
        )


@pytest.mark.parametrize("seed", range(25))
def test_simplifying_and_recognising_never_change_a_sparse_system(seed):
    rng = np.random.default_rng(seed)
    x, u = cp.Variable(4), cp.Variable(3)
    rows = rng.choice([0, 0, 0, 0, 0, 1, -1, 1, -1, 2, 0.3], (8, 7)) @ cp.hstack([x, u])
    rules = [rows[0] == 0, rows[1:5] >= 0, cp.SOC(rows[5] + u[0], rows[6:])][: 2 + seed % 2]
    cone = Cone.from_cvxpy(x, rules)
    assert_same_cone(cone, General(cone.source), count=4)


def test_derived_cones_say_what_they_are():
    image = SecondOrder(3).image(np.eye(3) + np.triu(gaussian(3, 3)))
    assert repr(SecondOrder(3).tangent([1, 0, 1])).startswith("Half-space")
    assert repr(Exponential() + Orthant(3)).startswith("Sum of cones")
    assert repr(image).startswith("Linear image")
    assert repr(image.dual()) == f"Dual of [{image!r}]"


def test_a_refused_constraint_is_shown_as_written():
    x, t = cp.Variable(3), cp.Variable()
    with pytest.raises(ValueError, match=re.escape("(norm(x, 2) <= u1 + 1.0)")):
        Cone.from_cvxpy(x, [cp.norm(x) <= t + 1])
