"""Orthant, Monotone and ConvexSequence against exact arithmetic and closed forms."""

import math
from fractions import Fraction

import numpy as np
import pytest
from scipy import optimize

from coneverify.cones import ConvexSequence, Monotone, Orthant
from coneverify.errors import InputError, LimitError
from coneverify.kernels import convex_fit
from tests.polyhedral.exact import isotonic_exactly, project_exactly, relative_error


def signals(rng, n):
    t = np.linspace(-1, 1, n)
    noise = rng.normal(size=n)
    spike = n * np.eye(1, n)[0]
    return [noise, np.round(noise), t + spike, t - spike[::-1], -t, t**2 + 1e-4 * noise, np.sin(9 * t)]


@pytest.mark.parametrize("n", [1, 2, 3, 9, 40])
def test_monotone_matches_the_min_max_formula(n):
    for y in signals(np.random.default_rng(n), n):
        expected = isotonic_exactly(y)
        x = Monotone(n).project(y)
        assert relative_error(x, expected, y) <= 1e-15
        assert (np.diff(x) >= 0).all()
        x = Monotone(n, decreasing=True, nonnegative=True).project(y[::-1])
        assert relative_error(x[::-1], np.maximum(expected, 0), y) <= 1e-15


@pytest.mark.parametrize("n", [1023, 1024, 1025, 5000])
def test_monotone_matches_scipy_across_tiles(n):
    for y in signals(np.random.default_rng(n), n):
        x = Monotone(n).project(y)
        assert relative_error(x, optimize.isotonic_regression(y).x, y) <= 1e-13
        np.testing.assert_array_equal(Monotone(n).project(x), x)


def test_a_long_block_has_an_accurate_mean():
    y = np.r_[1.0, np.full(999_999, 0.1)]
    mean = float((1 + 999_999 * Fraction(0.1)) / 10**6)
    np.testing.assert_allclose(Monotone(y.size).project(y), mean, rtol=1e-14)


@pytest.mark.parametrize("n", [1, 2, 3, 4, 11, 30])
@pytest.mark.parametrize("concave", [False, True])
def test_convex_fits_match_exact_arithmetic(n, concave):
    rows = np.diff(np.eye(n), 2, axis=0) * (-1 if concave else 1)
    for y in signals(np.random.default_rng(n), n):
        assert (
            relative_error(ConvexSequence(n, concave).project(y), project_exactly(rows, y), y) <= 1e-14
        )


def test_the_cautious_convex_rounds_reach_the_same_fit(monkeypatch):
    monkeypatch.setattr(convex_fit, "_BOLD_ROUNDS", 0)
    n = 25
    for y in signals(np.random.default_rng(0), n):
        x, marks = np.empty((1, n)), np.empty((1, n), bool)
        convex_fit.project_convex.py_func(1.0, y[None], x, marks)
        assert relative_error(x[0], project_exactly(np.diff(np.eye(n), 2, axis=0), y), y) <= 1e-14


@pytest.mark.parametrize("n", [1000, 100_000])
def test_a_long_convex_fit_finds_a_planted_one(n):
    """Integers keep the planted answer exact: the multipliers vanish at its knots."""
    rng = np.random.default_rng(n)
    bends = (rng.uniform(size=n - 2) < 30 / n) * rng.integers(1, 9, n - 2)
    x = np.cumsum(np.cumsum(np.r_[0, -60, bends])).astype(float)
    multipliers = (bends == 0) * rng.integers(0, n, n - 2)
    y = x - np.convolve(multipliers, [1, -2, 1])
    assert relative_error(ConvexSequence(n).project(y), x, y) <= 1e-13


def test_a_smooth_signal_with_many_knots_meets_the_optimality_conditions():
    y = np.linspace(-1, 1, 20_000) ** 3
    x = ConvexSequence(y.size).project(y)
    multipliers = np.cumsum(np.cumsum(x - y)) / y.size**1.5  # products with hinges of length near 1
    assert np.diff(x, 2).min() >= -1e-15
    assert multipliers.min() >= -1e-13
    assert np.abs(multipliers[-2:]).max() <= 1e-13
    assert abs(x @ (y - x)) <= 1e-14 * (y @ y)


def test_a_huge_dense_derivative_is_refused():
    y = np.arange(20_000.0) ** 2
    assert ConvexSequence(y.size).derivative(y).trace() == y.size
    y[5] += 9
    with pytest.raises(LimitError, match="dense"):
        ConvexSequence(y.size).derivative(y)


def test_volumes_of_small_cones():
    np.testing.assert_allclose(Orthant(3).known_volumes(), np.array([1, 3, 3, 1]) / 8)
    np.testing.assert_allclose(Monotone(4).known_volumes(), np.array([0, 6, 11, 6, 1]) / 24)  # Stirling
    np.testing.assert_allclose(Monotone(2, nonnegative=True).known_volumes(), [3 / 8, 1 / 2, 1 / 8])


@pytest.mark.parametrize("family", [Orthant, Monotone, lambda n: Monotone(n, nonnegative=True)])
def test_large_cones_need_no_square_array(family):
    n = 100_000
    cone, y = family(n), np.random.default_rng(0).normal(size=n)
    harmonic = math.log(n) + np.euler_gamma + 0.5 / n
    expected = n / 2 if family is Orthant else harmonic if family is Monotone else harmonic / 2
    volumes = cone.known_volumes()
    assert volumes.sum() == pytest.approx(1, abs=1e-11)
    assert cone.known_dimension() == pytest.approx(expected, rel=1e-11)
    assert volumes @ np.arange(n + 1) == pytest.approx(expected, rel=1e-10)
    np.testing.assert_allclose(cone.derivative(y) @ y, cone.project(y), atol=1e-13)
    assert cone.rays() is None
    assert cone.polar_support_flat((y - cone.project(y))[None])[0] <= 1e-12


@pytest.mark.parametrize("family", [Orthant, Monotone, ConvexSequence])
@pytest.mark.parametrize("n", [0, -1, 2.5, "3"])
def test_bad_sizes_are_refused(family, n):
    with pytest.raises(InputError, match="n must be"):
        family(n)
