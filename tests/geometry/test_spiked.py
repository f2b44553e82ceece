import math

import numpy as np
import pytest
from scipy.spatial.distance import pdist

from coneverify.cones import PSD, Monotone, Orthant, Subspace
from coneverify.errors import InputError, LimitError
from coneverify.geometry import (
    noise_matrix,
    packing_numbers,
    risk,
    spiked_bounds,
    spiked_matrix,
    sweep_signal,
)
from examples import l1_phase_transition, risk_against_signal


def test_the_sampler_adds_a_spike_of_the_given_size():
    spike = spiked_matrix([3, 4], 5, rng=0) - noise_matrix(2, rng=0)
    np.testing.assert_allclose(spike, [[1.8, 2.4], [2.4, 3.2]])


def test_the_risk_ignores_sign_and_keeps_small_angles():
    assert risk([-1, 0], [5, 0]) == 0
    assert risk([1, 1e-10], [1, 0]) == pytest.approx(5e-21, rel=1e-9, abs=0)


def test_the_bounds_invert_each_other():
    bounds = spiked_bounds(Monotone(400), alpha=0.01)
    assert bounds.noise_pvalue(3 * bounds.noise_bound, scale=3) == pytest.approx(0.01)
    assert bounds.noise_pvalue(-1) == 1
    for wanted in (0.5, 1e-4):
        beta = bounds.required_signal(wanted)
        assert min(bounds.cone_bound(beta), bounds.spectral_bound(beta)) == pytest.approx(wanted)


def test_a_sweep_over_the_whole_space_is_pca_and_follows_its_limit_law():
    sweep = sweep_signal(Subspace(np.eye(80)), [0, 3], trials=10, restarts=2, rng=0)
    np.testing.assert_allclose(sweep.risk, sweep.pca_risk, atol=1e-5)
    assert sweep.risk[1] == pytest.approx(1 - math.sqrt(1 - 1 / 9), abs=0.02)
    assert sweep.value[1] == pytest.approx(3 + 1 / 3, abs=0.2)
    assert sweep.value[0] < sweep.bounds.noise_bound


def test_a_sweep_takes_a_matrix_as_its_signal():
    sweep = sweep_signal(PSD(3), 30, signal=np.eye(3), trials=3, rng=0)
    assert sweep.risk[0] < sweep.spectral_bound[0] < 0.1


def test_the_risk_example(capsys):
    for sweep in risk_against_signal.main(n=40, trials=6, betas=[0, 1, 8]):
        assert sweep.risk[1] < sweep.pca_risk[1]
        assert (sweep.risk <= np.minimum(sweep.cone_bound, sweep.spectral_bound)).all()
        assert sweep.reached.min() == 1
    assert "PCA risk" in capsys.readouterr().out


def test_the_l1_example_matches_actual_recoveries():
    predicted, observed = l1_phase_transition.main(n=16, sparsity=2, trials=60, measurements=[2, 6, 12])
    assert predicted[0] < 0.1 < predicted[1] < 0.9 < predicted[2]
    assert (
        np.abs(observed - predicted) <= 3 * np.sqrt(predicted * (1 - predicted) / 60) + 1 / 60
    ).all()


def test_packing_a_quarter_circle():
    epsilons = np.array([0.05, 0.3, 1.0, 1.5])
    packing = packing_numbers(Orthant(2), epsilons, rng=0)
    most = np.ceil(math.pi / 2 / (2 * np.arcsin(epsilons / 2)))
    assert (most / 2 <= packing.counts).all()
    assert (packing.counts <= most).all()
    assert not packing.saturated.any()
    assert Orthant(2).contains(packing.points).all()
    for epsilon, count in zip(epsilons, packing.counts, strict=True):
        assert (pdist(packing.points[:count]) > epsilon).all()


def test_a_packing_says_when_it_ran_out_of_samples():
    packing = packing_numbers(Orthant(50), [0.5], samples=200, rng=0)
    assert (packing.counts.tolist(), packing.saturated.tolist()) == ([200], [True])
    with pytest.raises(LimitError, match="at most"):
        packing_numbers(Orthant(50), samples=10**9)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: spiked_matrix([0, 0], 1), "signal is zero"),
        (lambda: spiked_matrix([1, 0], -1), "negative"),
        (lambda: spiked_matrix(np.ones(10**6), 1), "limited to"),
        (lambda: risk([1, 0], [1, 0, 0]), "length"),
        (lambda: spiked_bounds(Orthant(2), alpha=1), "alpha"),
        (lambda: spiked_bounds(Subspace([[0, 0]])), "no unit vector"),
        (lambda: sweep_signal(Orthant(2), []), "betas"),
        (lambda: sweep_signal(Orthant(2), [1], signal=[1, -1]), "point of the cone"),
        (lambda: packing_numbers(Orthant(2), [0]), "epsilons"),
    ],
)
def test_bad_arguments_are_named(call, cause):
    with pytest.raises(InputError, match=cause):
        call()
