import cvxpy as cp
import numpy as np
import pytest

from coneverify import InputError, check_cone
from coneverify.cones import Polyhedral, Subspace, descent
from tests.algebra.examples import assert_same_cone, gaussian

A = gaussian(3, 4)
STEP = np.array([[0.0, 0, 1], [0, 0, 1], [0, 0, 2]])


@pytest.mark.parametrize(
    ("f", "at"),
    [
        (cp.norm1, [1.0, 0, 0, -2]),
        (cp.norm1, [[1.0, 0], [0, 0]]),
        (lambda x: cp.sum(cp.abs(x)), [1.0, 0, 0, -2]),
        (lambda x: cp.norm1(cp.diff(x)) + 2 * cp.norm1(x), [1.0, 1, 0, 0]),
        (cp.norm_inf, [1.0, -1, 0.5, 1]),
        (cp.tv, [1.0, 1, 2, 2]),
        (cp.tv, STEP),
        (cp.normNuc, np.outer([1.0, 2, 3], [1.0, -1, 0])),
        (lambda x: 2 * cp.normNuc(x), np.diag([1.0, 0, 0])),
        (cp.sigma_max, np.diag([1.0, 1, 0.5])),
        (lambda x: cp.sum(cp.norm(x, axis=1)), [[1.0, 2], [0, 0], [0, 0]]),
        (lambda x: cp.sum_squares(A @ x - 1) + cp.norm1(x), [1.0, 0, 0, 2]),
        (lambda x: cp.sum(cp.pos(x - 1)) + cp.max(x), [1.0, 2, 2, 0]),
        (lambda x: cp.sum_largest(x, 2) - cp.min(x), [3.0, 1, 1, 0, 0]),
        (lambda x: cp.pnorm(x, 3) - cp.sum(cp.log(x)), [1.0, 2, 3]),
        (lambda x: cp.quad_form(x, A.T @ A + np.eye(4)) + cp.sum(cp.huber(x)), [1.0, 2, 3, 0]),
    ],
)
def test_the_boundary_is_where_the_function_stops_falling(f, at):
    at = np.array(at)
    cone = descent(f, at)

    def slope(w):
        return (f(cp.Constant(at + 1e-7 * w)).value - f(cp.Constant(at)).value) / 1e-7

    directions = np.concatenate([gaussian(3, *at.shape), [at], 0.2 * gaussian(2, *at.shape) - at])
    for w, p in zip(directions, cone.project(directions), strict=True):
        if slope(w) < 0:
            np.testing.assert_allclose(p, w, atol=1e-11)
        else:
            assert slope(p) == pytest.approx(0, abs=1e-4)
            assert np.abs(p - w).max() > 1e-6


def test_closed_forms_agree_with_the_general_rule():
    x, X = [1.0, 0, 0, -2, 0], np.outer([1.0, 2, 3, 1], [1.0, -1, 0])
    assert_same_cone(descent(cp.norm1, x), descent(lambda v: 2 * cp.norm1(v), x))
    assert_same_cone(descent(cp.normNuc, X), descent(lambda v: 2 * cp.normNuc(v), X), count=3)
    assert check_cone(descent(cp.normNuc, np.eye(2, 3)), samples=6, rng=0).ok
    assert check_cone(descent(cp.norm1, [1.0, -1]), samples=6, rng=0).ok


def test_minimisers_of_norms():
    for norm in (cp.norm1, cp.norm2, cp.norm_inf):
        assert not descent(norm, np.zeros(3)).project(gaussian(3)).any()
    assert np.abs(descent(cp.normNuc, np.zeros((2, 2))).project(gaussian(2, 2))).max() < 1e-12
    assert_same_cone(descent(cp.tv, np.ones(4)), Subspace([np.ones(4)]))


def test_an_expression_stands_for_its_function():
    x = cp.Variable(2)
    assert_same_cone(descent(cp.sum_squares(x), [1, 2]), Polyhedral([[-1, -2]]))
    assert x.value is None


@pytest.mark.parametrize(
    ("f", "at", "words"),
    [
        (cp.sum_squares, [0, 0], "minimises"),
        (lambda x: cp.sum_squares(x - 1) + 2 * cp.norm1(x), [0, 0], "minimises"),
        (lambda x: -cp.norm1(x), [1, 0], "not convex"),
        (cp.abs, [1, 0], "scalar"),
        (lambda x: -cp.sum(cp.sqrt(x)), [1, 0], "domain"),
        (lambda x: -cp.sum(cp.log(x)), [1, -1], "domain"),
        (lambda x: cp.dotsort(x, np.array([1.0, 2])), [1, 1], "dotsort"),
        (cp.norm1, [np.nan, 0], "NaN"),
    ],
)
def test_refusals(f, at, words):
    with pytest.raises(InputError, match=words):
        descent(f, at)
