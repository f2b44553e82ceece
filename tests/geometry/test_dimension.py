import dataclasses
import math
import tracemalloc

import numpy as np
import pytest

from benchmarks.calibration import coverage, coverage_cases
from coneverify.cones import (
    PSD,
    Circular,
    Generated,
    Monotone,
    Orthant,
    Polyhedral,
    SecondOrder,
    Subspace,
)
from coneverify.errors import InputError
from coneverify.geometry import cross_check, gaussian_width, intrinsic_volumes, statistical_dimension
from tests.geometry.helpers import ByFunction, Rotated, RotatedWithForm, circular_dimension, harmonic

KNOWN = {
    "orthant": (lambda: Orthant(7), 3.5),
    "monotone": (lambda: Monotone(12), harmonic(12)),
    "nonnegative monotone": (lambda: Monotone(12, nonnegative=True), harmonic(12) / 2),
    "subspace": (lambda: Subspace(np.eye(6)[:2]), 2),
    "second-order": (lambda: SecondOrder(5), 2.5),
    "psd": (lambda: PSD(3), 3),
    "circular": (lambda: Circular(9, 0.4), circular_dimension(9, 0.4)),
    "product": (lambda: Monotone(4) * SecondOrder(3), harmonic(4) + 1.5),
    "polar": (lambda: Monotone(6).polar(), 6 - harmonic(6)),
}


@pytest.mark.parametrize("name", KNOWN)
def test_closed_forms(name):
    build, truth = KNOWN[name]
    result = statistical_dimension(build())
    assert (result.method, result.samples, result.stderr) == ("closed_form", 0, 0)
    assert result.value == pytest.approx(truth, rel=1e-8)
    assert result.normalized == pytest.approx(truth / build().ambient_dim, rel=1e-8)


@pytest.mark.parametrize("hide", [Rotated, RotatedWithForm])
@pytest.mark.parametrize("name", KNOWN)
def test_sampling_agrees_on_rotated_copies(name, hide):
    build, truth = KNOWN[name]
    result = statistical_dimension(hide(build()), rng=1)
    assert result.method == "monte_carlo"
    assert result.converged
    assert abs(result.value - truth) <= 4 * result.stderr
    assert result.interval[1] - result.value <= 0.01 * result.value


@pytest.mark.parametrize("case", [1, 2, 7, 9])
def test_intervals_cover_with_early_stopping(case):
    # Three standard errors of 200 runs around 95%.
    assert 0.903 <= coverage(*coverage_cases()[case][1:], runs=200) <= 0.997


def test_the_trace_needs_far_fewer_samples_than_the_squared_length():
    cone, samples = Monotone(100), 4000
    points = np.random.default_rng(0).normal(size=(samples, 100))
    plain = (cone.project(points) ** 2).sum(axis=1).var() / samples
    result = statistical_dimension(cone, samples=samples, method="monte_carlo", rng=0)
    assert result.samples == samples
    assert result.stderr**2 < plain / 7


def test_the_interval_allows_for_faces_that_no_sample_met():
    wedge = Generated([[1, 0], [math.cos(1e-4), math.sin(1e-4)]])
    low, high = statistical_dimension(wedge, method="monte_carlo", rng=0).interval
    assert low < 0.5 + 1e-4 / math.pi < high


def test_a_cone_with_only_a_projection_is_projected_once_a_sample():
    calls = []
    cone = ByFunction(30, lambda y: calls.append(1) or np.maximum(y, 0))
    assert statistical_dimension(cone, samples=100, rng=0).value == pytest.approx(15)
    assert len(calls) == 100


def test_a_subclass_with_its_own_projection_inherits_no_closed_form():
    class FirstFree(Orthant):
        def project(self, y):
            return np.r_[y[0], np.maximum(y[1:], 0)]

    result = statistical_dimension(FirstFree(4), rng=0)
    assert abs(result.value - 2.5) < 4 * result.stderr < 0.1


def test_the_zero_cone_and_the_whole_space():
    assert statistical_dimension(ByFunction(3, np.zeros_like), rng=0).value == 0
    assert statistical_dimension(Polyhedral(np.empty((0, 3))), method="monte_carlo", rng=0).value == 3


def test_the_cap_stops_sampling_and_is_reported():
    result = statistical_dimension(Rotated(Monotone(5)), rtol=1e-300, max_samples=3000, rng=0)
    assert (result.samples, result.converged) == (3000, False)
    assert "wider than rtol" in str(result)


def test_sampling_streams_in_chunks():
    tracemalloc.start()
    statistical_dimension(Orthant(10_000), samples=2000, method="monte_carlo", rng=0)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2000 * 10_000 * 8 / 5


def test_a_seed_sequence_is_not_used_up():
    seed, cone = np.random.SeedSequence(3), Rotated(Monotone(5))
    first, second = (dataclasses.astuple(statistical_dimension(cone, rng=seed)) for _ in range(2))
    assert first == second


@pytest.mark.parametrize(
    "estimator", [statistical_dimension, gaussian_width, cross_check, intrinsic_volumes]
)
@pytest.mark.parametrize(
    "bad",
    [
        {"cone": np.eye(2)},
        {"rtol": 0},
        {"rtol": math.nan},
        {"samples": 1},
        {"samples": 10.5},
        {"method": "exact"},
        {"rng": "seed"},
        {"n_jobs": 0},
        {"max_samples": -1},
    ],
)
def test_bad_arguments_are_named(estimator, bad):
    with pytest.raises(InputError, match=next(iter(bad))):
        estimator(**{"cone": Orthant(3), **bad})
