import pickle

import cvxpy as cp
import numpy as np
import pytest

from coneverify import Cone, InputError, NotAConeError
from coneverify.cones import PSD, Exponential, Orthant, Power, SecondOrder
from tests.algebra.examples import assert_same_cone, gaussian, written


def kinds(cone):
    return [block.kind for block in cone.form.blocks], cone.form.auxiliary_dim


def assert_boundary(cone, point, outward):
    """The point is in the cone, and a small step from it is not."""
    assert cone.contains(point)
    assert not cone.contains(np.add(point, 1e-5 * np.array(outward)))


def test_attribute_variable_keeps_its_columns():
    cone = written(3, lambda x: [x[0] <= x[1]], nonneg=True)
    assert cone.project([3, 1, -2]).tolist() == [2, 2, 0]


@pytest.mark.parametrize(
    ("attributes", "expected"),
    [
        ({"nonneg": True}, [[1, 0], [3, 0]]),
        ({"pos": True}, [[1, 0], [3, 0]]),
        ({"nonpos": True}, [[0, -2], [0, -4]]),
        ({"diag": True}, [[1, 0], [0, -4]]),
        ({"sparsity": ([0, 1], [1, 1])}, [[0, -2], [0, -4]]),
        ({"bounds": [np.array([[0, 0], [-np.inf, -np.inf]]), np.inf]}, [[1, 0], [3, -4]]),
        ({"bounds": [None, 0]}, [[0, -2], [0, -4]]),
    ],
)
def test_attributes(attributes, expected):
    assert written((2, 2), lambda x: [], **attributes).project([[1, -2], [3, -4]]).tolist() == expected


def test_semidefinite_attributes_give_exact_data():
    cone = written((3, 3), lambda x: [x >> 0], PSD=True)
    assert (cone.symmetric, cone.ambient_dim, kinds(cone)) == (True, 6, (["psd"], 0))
    assert cone.form.A.toarray().tolist() == np.eye(6).tolist()
    assert cone.form.metric.tolist() == [1, 2, 2, 1, 2, 1]
    assert_same_cone(written((3, 3), lambda x: [], NSD=True), PSD(3).polar())


def test_arrays_are_read_row_by_row():
    cone = written((2, 3), lambda x: [x[0, 1] >= 0, x[1, 0] <= 0])
    assert cone.form.A.toarray().tolist() == [[0, 1, 0, 0, 0, 0], [0, 0, 0, -1, 0, 0]]
    y = gaussian(2, 3, 2)
    expected = y.copy()
    expected[1, :, 0] = np.maximum(y[1, :, 0], 0)
    assert (written((2, 3, 2), lambda x: [x[1, :, 0] >= 0]).project(y) == expected).all()
    assert written((), lambda x: [x >= 0]).project([-1, 2]).tolist() == [0, 2]


def test_batches_of_blocks_keep_their_rows_together():
    y = gaussian(2, 3)
    for cone, constraint in [
        (SecondOrder(3), lambda x: cp.SOC(x[:, 0], x[:, 1:], axis=1)),
        (SecondOrder(3), lambda x: cp.SOC(x[:, 0], x[:, 1:].T)),
        (SecondOrder(3), lambda x: cp.norm(x[:, 1:], axis=1) <= x[:, 0]),
        (Exponential(), lambda x: cp.ExpCone(x[:, 0], x[:, 1], x[:, 2])),
        (Power(0.3), lambda x: cp.PowCone3D(x[:, 0], x[:, 1], x[:, 2], 0.3)),
    ]:
        x = cp.Variable((2, 3))
        np.testing.assert_allclose(Cone.from_cvxpy(x, [constraint(x)]).project(y), cone.project(y))
    Y = gaussian(2, 3, 3)
    stack = written((2, 3, 3), lambda x: [cp.PSD(x)], symmetric=True)
    np.testing.assert_allclose(stack.project(Y), PSD(3).project(Y + Y.swapaxes(1, 2)) / 2, atol=1e-13)


def test_rotated_second_order_constraint_matches_cvxpy():
    x = cp.Variable(4)
    constraint = cp.constraints.RSOC(x[0], x[1], x[2:])
    x.value = np.array([2.5, 5, 3, 4])
    assert constraint.value()
    assert_boundary(Cone.from_cvxpy(x, [constraint]), x.value, [-1, 0, 0, 0])


@pytest.mark.parametrize(
    ("constraints", "expected"),
    [
        (lambda x: [cp.norm(x[1:]) <= x[0]], ["soc"]),
        (lambda x: [3 * cp.norm(x[1:]) <= 0.7 * x[0] + x[1]], ["soc"]),
        (lambda x: [cp.norm(gaussian(3, 4) @ x) <= (gaussian(4) + 5) @ x], ["soc"]),
        (lambda x: [cp.norm(x[2:]) <= cp.minimum(x[0], x[1])], ["soc", "soc"]),
        (lambda x: [cp.quad_over_lin(x[2:], x[0]) <= x[1]], ["soc"]),
        (lambda x: [cp.geo_mean(x[:2]) >= cp.abs(x[2])], ["soc"]),
        (lambda x: [cp.norm(cp.abs(x[1:])) <= x[0]], ["soc"]),
        (lambda x: [cp.rel_entr(x[0], x[1]) <= x[2]], ["exp"]),
        (lambda x: [cp.norm_inf(x[1:]) <= x[0]], ["nonneg"]),
        (lambda x: [cp.abs(x[1:]) <= x[0], cp.max(x) <= 2 * cp.min(x)], ["nonneg"]),
        (lambda x: [cp.cumsum(x) >= 0], ["nonneg"]),
        (lambda x: [cp.sigma_max(cp.reshape(x, (2, 2), order="C")) <= x[0] + x[3]], ["psd"]),
    ],
)
def test_auxiliary_variables_are_eliminated(constraints, expected):
    x = cp.Variable(4)
    rules = constraints(x)
    cone = Cone.from_cvxpy(x, rules)
    assert kinds(cone) == (expected, 0)
    y = gaussian(4, seed=2)
    cp.Problem(cp.Minimize(cp.sum_squares(x - y)), rules).solve(cp.CLARABEL)
    np.testing.assert_allclose(cone.project(y), x.value, atol=5e-4)


def test_eigenvalue_bounds_become_one_block():
    cone = written((3, 3), lambda x: [2 * cp.lambda_max(x) <= cp.trace(x)], symmetric=True)
    assert kinds(cone) == (["psd"], 0)
    assert_boundary(cone, np.diag([2.0, 1, 1]), np.diag([1.0, 0, 0]))


def test_a_step_that_would_round_is_not_taken():
    cone = written(3, lambda x: [0.3 * cp.norm(0.7 * x[1:]) <= x[0]])
    assert cone.form.auxiliary_dim == 1
    assert_boundary(cone, [1.05, 3, 4], [-1, 0, 0])


def test_perspective_of_a_sum_of_cubes():
    x, z, s = cp.Variable(5), cp.Variable(3), cp.Variable(nonneg=True)
    rules = [cp.perspective(cp.sum(cp.power(z, 3)), s) <= x[4], z == x[:3], s == x[3]]
    cone = Cone.from_cvxpy(x, rules)
    assert_boundary(cone, [1, 2, 3, 1, 36], [1, 1, 1, -1, -1])
    assert_boundary(cone, [1, 2, 3, 2, 9], [1, 1, 1, -1, -1])


def test_perspective_of_a_concave_function():
    x, z, s = cp.Variable(3), cp.Variable(), cp.Variable(nonneg=True)
    cone = Cone.from_cvxpy(x, [cp.perspective(cp.log(z), s) >= x[0], s == x[1], z == x[2]])
    assert_same_cone(cone, Exponential())


@pytest.mark.parametrize("p", [1.5, np.pi])
def test_exponents_are_not_rounded(p):
    cone = written(3, lambda x: [cp.pnorm(x[1:], p) <= x[0]])
    point = np.array([np.linalg.norm([1, 2], p), 1, 2])
    outward = np.r_[-1, (point[1:] / point[0]) ** (p - 1)]
    np.testing.assert_allclose(cone.project(point + outward), point, rtol=0, atol=1e-12)


def test_weighted_means_and_many_dimensional_power_cones():
    weights = np.array([1, np.pi, np.e]) / (1 + np.pi + np.e)
    point = np.r_[1, 2, 3, np.prod([1, 2, 3] ** weights)]
    outward = np.r_[-weights * point[3] / point[:3], 1]
    for rule in (
        lambda x: [cp.geo_mean(x[:3], weights) >= x[3]],
        lambda x: [cp.PowConeND(x[:3], x[3], weights)],
    ):
        np.testing.assert_allclose(written(4, rule).project(point + outward), point, rtol=0, atol=1e-12)


def test_support_functions_of_a_ball_and_of_a_spectraplex():
    z, Z = cp.Variable(2), cp.Variable((2, 2))
    norm, largest = (
        cp.suppfunc(z, [cp.norm(z) <= 1]),
        cp.suppfunc(Z, [Z >> 0, Z == Z.T, cp.trace(Z) == 1]),
    )
    assert_same_cone(written(3, lambda x: [norm(x[1:]) <= x[0]]), SecondOrder(3))
    assert_same_cone(written((2, 2), lambda x: [largest(-x) <= 0], symmetric=True), PSD(2))


def test_parameters_are_fixed_when_read_and_inputs_are_untouched():
    x, a = cp.Variable(2, value=np.array([7.0, 8])), cp.Parameter(2, name="a")
    with pytest.raises(InputError, match=r"constraints\[0\].*parameter a has no value"):
        Cone.from_cvxpy(x, [a @ x >= 0])
    a.value = np.array([1.0, 0])
    rules = [a @ x >= 0]
    cone = Cone.from_cvxpy(x, rules)
    a.value = np.array([0, 1.0])
    assert cone.project([-1, -1]).tolist() == [0, -1]
    assert len(rules) == 1
    assert x.value.tolist() == [7, 8]
    assert b"cvxpy" not in pickle.dumps(cone)


@pytest.mark.parametrize(
    ("rule", "fault", "words"),
    [
        (lambda x: x >= 1e-300, NotAConeError, "not homogeneous"),
        (lambda x: cp.sum_squares(x) <= 0, NotAConeError, "norm in place of sum_squares"),
        (lambda x: cp.exp(x[0]) <= x[1], NotAConeError, "not homogeneous"),
        (lambda x: cp.norm(x) >= x[0], NotAConeError, "DCP"),
        (lambda x: x == cp.Variable(2, integer=True), NotAConeError, "integer"),
        (lambda x: x == cp.Variable(2, boolean=True), NotAConeError, "boolean"),
        (lambda x: cp.FiniteSet(x, [0, 1]), NotAConeError, "FiniteSet"),
        (lambda x: x == cp.real(cp.Variable(2, complex=True)), InputError, "complex"),
        (lambda x: cp.abs(1j * x[0]) <= x[1], InputError, "complex"),
        (lambda x: np.array([np.inf, 1]) @ x >= 0, InputError, "infinite"),
        (lambda x: x[0], InputError, "not a CVXPY constraint"),
        (lambda x: cp.bmat([[x[0], x[1]], [0, x[0]]]) >> 0, InputError, "skew part"),
    ],
)
def test_refusals_name_the_constraint(rule, fault, words):
    with pytest.raises(fault, match=rf"(?s)constraints\[1\].*{words}"):
        written(2, lambda x: [x[0] >= 0, rule(x)])


def test_bad_variables_are_refused():
    x = cp.Variable(2)
    with pytest.raises(InputError, match="must be a CVXPY Variable"):
        Cone.from_cvxpy(2 * x, [x >= 0])
    with pytest.raises(InputError, match="no constraint mentions x"):
        Cone.from_cvxpy(cp.Variable(2), [x >= 0])
    with pytest.raises(InputError, match="share the id"):
        Cone.from_cvxpy(x, [pickle.loads(pickle.dumps(x)) >= 0])
    with pytest.raises(NotAConeError, match="bounds other than 0"):
        written(2, lambda x: [], bounds=[0, 1])


def test_skew_part_may_be_fixed_elsewhere():
    Y, M = gaussian(3, 3), gaussian(3, 3, seed=1)
    expected = PSD(3).project((Y + Y.T) / 2)
    for rules in (
        lambda x: [x >> 0, x == x.T],
        lambda x: [x >> 0, x <= x.T],
        lambda x: [x >> 0, x == cp.Variable((3, 3), symmetric=True)],
        lambda x: [cp.lambda_min(x) >= 0],
    ):
        np.testing.assert_allclose(written((3, 3), rules).project(Y), expected, atol=1e-12)
    assert_same_cone(written((3, 3), lambda x: [M.T @ x @ M >> 0], symmetric=True), PSD(3))
    assert kinds(written((3, 3), lambda x: [x >> 0], diag=True)) == (["zero", "nonneg"], 0)
    assert_same_cone(written(3, lambda x: [cp.diag(x) >> 0]), Orthant(3))
