"""The places where the paper cannot be coded as printed, from Lemma 2.3 to Theorem 2."""

import math

import numpy as np
import pytest
from scipy import stats

from coneverify import maximize
from coneverify.cones import Generated, Monotone, Orthant, Subspace
from coneverify.geometry import (
    gaussian_width,
    noise_matrix,
    packing_numbers,
    risk,
    spiked_bounds,
    statistical_dimension,
)


def test_lemma_2_4_is_about_the_sphere_and_divides_by_n():
    cone = Monotone(2, nonnegative=True)
    width, dimension = gaussian_width(cone, rtol=0.003, rng=0), statistical_dimension(cone)
    assert width.value == pytest.approx(0.3093, abs=2e-3)
    points = np.random.default_rng(0).normal(size=(200_000, 2))
    assert np.linalg.norm(cone.project(points), axis=1).mean() == pytest.approx(0.5556, abs=6e-3)
    assert (dimension.normalized, width.normalized**2) == pytest.approx((0.75 / 2, width.value**2 / 2))
    assert width.normalized**2 <= dimension.normalized <= width.normalized**2 + 1 / 2


def test_lemma_3_1_needs_the_tail_of_the_goe():
    n = 100
    along_ray = stats.norm(scale=math.sqrt(2 / n))  # the law of ⟨v, Zv⟩
    printed = 2 * math.sqrt(0.5 / n) + math.sqrt(10 * math.log(n) / n)
    assert along_ray.sf(printed) == pytest.approx(3e-9, rel=0.2)
    bounds = spiked_bounds(Generated([np.ones(n)]), alpha=n**-5.0, rng=0)
    assert bounds.noise_bound == pytest.approx(
        2 * math.sqrt(0.5 / n) + math.sqrt(20 * math.log(n) / n), 1e-3
    )
    assert along_ray.sf(bounds.noise_bound) < n**-5.0


def test_the_noise_has_the_variances_of_the_proof():
    Z = noise_matrix(600, rng=0)
    assert np.array_equal(Z, Z.T)
    assert 600 * Z[np.triu_indices(600, 1)].var() == pytest.approx(1, abs=0.02)
    assert 600 * Z.diagonal().var() == pytest.approx(2, abs=0.4)


def test_theorem_2_second_bound_needs_the_constant_4():
    beta, signal, Z = 1.0, np.array([1.0, 0.0]), np.diag([-0.51, 0.51])
    loss = risk(maximize(beta * np.outer(signal, signal) + Z, Orthant(2), rng=0).point, signal)
    ratio = np.linalg.norm(Z, 2) ** 2 / beta**2
    assert 2 * ratio < loss <= 4 * ratio
    norm_bound = 2 + math.sqrt(4 * math.log(2 / 0.05) / 50)
    assert spiked_bounds(Orthant(50)).spectral_bound(10) == pytest.approx(4 * norm_bound**2 / 10**2)


def test_theorem_2_first_bound_needs_the_noise_bound_for_minus_z():
    beta, signal, Z = 1.0, np.array([1.0, 0.0]), np.diag([-2.0, 0.01])
    loss = risk(maximize(beta * np.outer(signal, signal) + Z, Orthant(2), rng=0).point, signal)
    up, down = (maximize(sign * Z, Orthant(2), rng=0).value for sign in (1, -1))
    assert 2 * up / beta < loss <= (up + down) / beta
    halved = spiked_bounds(Orthant(50), alpha=0.05).noise_bound
    assert spiked_bounds(Orthant(50), alpha=0.1).cone_bound(10) == pytest.approx(2 * halved / 10)


def test_theorem_1_and_lemma_2_3_are_labelled_as_rates():
    bounds = spiked_bounds(Subspace(np.eye(100)[:4]))
    assert (bounds.threshold_rate, bounds.minimax_rate) == pytest.approx((0.2, 0.04 / math.log(25)))
    packing = packing_numbers(Subspace([[1, 0]]), epsilons=[0.01, 1.9], rng=0)
    assert packing.sudakov_rate == pytest.approx(1.9 * math.sqrt(math.log(2)))
    tail = 2 * math.sqrt(2) * 0.01 * (1 + math.sqrt(math.log(200)))
    assert packing.dudley_rate == pytest.approx(tail + 1.99 * math.sqrt(math.log(2)))
    assert all("constants unknown" in str(report) for report in (bounds, packing))
