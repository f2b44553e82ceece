"""The circular, PSD, exponential and power cones against references in high precision."""

import math

import mpmath as mp
import numpy as np
import pytest

from coneverify.cones.exponential import Exponential
from coneverify.cones.general import FormProjector
from coneverify.cones.power import Power
from coneverify.cones.psd import PSD
from coneverify.cones.second_order import Circular, SecondOrder
from coneverify.errors import InputError
from tests.curved import references

AXIS = [1.0, -2.0, 0.0, 3.0]
ANGLES = (0, 1e-9, 0.01, 0.6, 1.5, math.pi / 2 - 1e-9, math.pi / 2)
CONES = [
    *(SecondOrder(n) for n in (1, 2, 5)),
    *(Circular(4, angle, axis) for angle in ANGLES for axis in (None, AXIS)),
    *(Circular(len(axis), 0.3, axis) for axis in ([-2], [1, 2], [0, -3, 0])),
    *(PSD(k) for k in (1, 2, 4)),
    Exponential(),
    Power(0.3),
]


@pytest.fixture(autouse=True)
def _precision():
    with mp.workdps(50):
        yield


def assert_matches(cone, reference, points):
    for point in points:
        error = cone.project(point) - np.array(reference(point), dtype=float)
        assert np.linalg.norm(error) <= 4e-15 * np.linalg.norm(point), point
    for point in points[:2]:
        expected = references.jacobian(reference, point)
        assert np.abs(cone.derivative(point) @ np.eye(point.size) - expected).max() < 1e-12


def uneven_points(count):
    rng = np.random.default_rng(count)
    exponents = rng.random((count, 3)) * np.linspace(0, 18, count)[:, None]
    return rng.normal(size=(count, 3)) * 10**-exponents


def test_exponential_beside_its_flat_face():
    beside = [[-1, 1e-9, -1], [1e-9, -1, 1], [-1, 0.02, -1e-9], [1, -30, 1e-12], [1e-3, 0, 1]]
    assert_matches(Exponential(), references.exponential, np.vstack([uneven_points(20), beside]))


@pytest.mark.parametrize("alpha", [0.5, 0.3, 1e-6, 1e-200, 1 - 1e-15])
def test_power_at_extreme_exponents(alpha):
    points = np.vstack([[-0.1, -0.2, 3], uneven_points(14)])
    assert_matches(Power(alpha), lambda point: references.power(point, alpha), points)


@pytest.mark.parametrize("angle", ANGLES)
def test_circular(angle):
    points = np.random.default_rng(0).normal(size=(12, 4))
    assert_matches(Circular(4, angle, AXIS), lambda p: references.circular(p, angle, AXIS), points)


def test_psd():
    for square in np.random.default_rng(0).normal(size=(4, 4, 4)):
        expected = np.array(references.semidefinite(square + square.T), dtype=float)
        assert np.abs(PSD(4).project(square + square.T) - expected).max() < 2e-14


def test_psd_keeps_the_rank_of_a_difference_of_orthogonal_squares():
    a, b = np.array([1.0, 2, 2]), np.array([2.0, 1, -2])
    y = np.outer(a, a) - np.outer(b, b)
    assert np.abs(PSD(3).project(y) - np.outer(a, a)).max() < 1e-14
    assert np.linalg.matrix_rank(PSD(3).project(y)) == 1
    assert PSD(3).derivative(y).trace() == pytest.approx(2.5, abs=1e-14)


@pytest.mark.parametrize("scale", [1.0, 1e-9])
def test_exponential_at_equal_coordinates(scale):
    point = np.full(3, scale)
    expected = [0.42630617230379414, 0.751672777431204, 1.3253666051274098]
    assert np.abs(Exponential().project(point) / scale - expected).max() < 1e-15
    jacobian = references.jacobian(references.exponential, np.ones(3))
    assert np.abs(Exponential().derivative(point) @ np.eye(3) - jacobian).max() < 1e-14


@pytest.mark.parametrize("cone", CONES, ids=repr)
def test_agrees_with_its_form_at_every_scale(cone):
    points = np.random.default_rng(1).normal(size=(8, cone.ambient_dim))
    nearest, traces = cone.project_with_trace_flat(points)
    general = FormProjector(cone.form)
    assert np.abs(general.project(points) - nearest).max() < 1e-12
    for scale in (1e-300, 1e-150, 1e150, 1e300):
        assert np.abs(cone.project_flat(points * scale) / scale - nearest).max() < 1e-14
    steps = 1e-6 * np.eye(cone.ambient_dim)
    for point, trace in zip(points[:3], traces, strict=False):
        differences = (cone.project_flat(point + steps) - cone.project_flat(point - steps)) / 2e-6
        assert np.abs(cone.derivative_flat(point * 1e-150) @ steps * 1e6 - differences).max() < 1e-7
        assert trace == pytest.approx(np.trace(differences), abs=1e-7)
    assert np.abs(cone.dual().project_flat(-points) - (nearest - points)).max() < 1e-12
    assert cone.project_flat(points[:0]).shape == (0, cone.ambient_dim)


@pytest.mark.parametrize(
    ("cone", "point", "expected"),
    [
        (SecondOrder(3), [0.7, 0.1, 0.3], [0.7, 0.1, 0.3]),
        (SecondOrder(3), [-5, 3, 4], [0, 0, 0]),
        (Circular(3, 0), [2, 1, 1], [2, 0, 0]),
        (Circular(3, math.pi / 2), [-2, 0.1, 0.3], [0, 0.1, 0.3]),
        (Exponential(), [-0.1, -2, 0.3], [-0.1, 0, 0.3]),
        (Exponential(), [1, -1, -1], [0, 0, 0]),
        (Power(0.3), [0.1, -1, 0], [0.1, 0, 0]),
        (PSD(2), [[-2, 1], [1, -2]], [[0, 0], [0, 0]]),
    ],
)
def test_exact_zeros(cone, point, expected):
    assert np.array_equal(cone.project(point), expected)


@pytest.mark.parametrize("cone", [c for c in CONES if c.known_dimension() is not None][::3], ids=repr)
def test_known_dimension_matches_sampling(cone):
    points = np.random.default_rng(2).normal(size=(20_000, cone.ambient_dim))
    squares = (cone.project_flat(points) ** 2).sum(axis=1)
    assert abs(squares.mean() - cone.known_dimension()) < 4 * squares.std() / math.sqrt(len(points))


def test_circular_volumes_in_space():
    cos, sin = math.cos(0.4), math.sin(0.4)
    assert Circular(3, 0.4).known_volumes() == pytest.approx(np.array([1 - sin, cos, sin, 1 - cos]) / 2)
    assert Circular(5000, 0.4).known_volumes().sum() == pytest.approx(1)


def test_polar_support():
    assert SecondOrder(3).polar_support_flat(np.array([[-7.0, 3, 4]])) == pytest.approx(-math.sqrt(2))
    assert PSD(2).polar_support_flat(PSD(2).flatten([[[-2, 1], [1, -2]]])) == pytest.approx(-1)


@pytest.mark.parametrize(
    ("build", "cause"),
    [
        (lambda: SecondOrder(0), "at least 1"),
        (lambda: PSD(2.5), "integer"),
        (lambda: Circular(3, 30), "radians"),
        (lambda: Circular(3, 1, [0, 0, 0]), "zero"),
        (lambda: Circular(3, 1, [1, 0]), "length 3"),
        (lambda: Power(1), "between 0 and 1"),
        (lambda: Power(math.nan), "NaN"),
    ],
)
def test_bad_input(build, cause):
    with pytest.raises(InputError, match=cause):
        build()
