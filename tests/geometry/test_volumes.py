import math

import numpy as np
import pytest
from scipy import stats

from coneverify.cones import Circular, Generated, Monotone, Orthant, SecondOrder, Subspace
from coneverify.errors import AccuracyError, InputError
from coneverify.geometry import chi_bar_squared, cone_test, intrinsic_volumes, phase_transition
from tests.geometry.helpers import ByFunction, Rotated, RotatedWithForm


def circular_3(angle):
    return np.array([1 - math.sin(angle), math.cos(angle), math.sin(angle), 1 - math.cos(angle)]) / 2


STIRLING_5 = np.array([0, 24, 50, 35, 10, 1]) / 120
KNOWN = {
    "orthant": (lambda: Orthant(12), stats.binom.pmf(range(13), 12, 0.5)),
    "monotone": (lambda: Monotone(5), STIRLING_5),
    "polar": (lambda: Monotone(5).polar(), STIRLING_5[::-1]),
    "subspace": (lambda: Subspace(np.eye(4)[:3]), np.eye(5)[3]),
    "circular": (lambda: Circular(3, 0.4), circular_3(0.4)),
    "product": (lambda: SecondOrder(3) * Monotone(5), np.convolve(circular_3(math.pi / 4), STIRLING_5)),
}


@pytest.mark.parametrize("name", KNOWN)
def test_closed_forms(name):
    build, truth = KNOWN[name]
    result = intrinsic_volumes(build())
    assert result.method == "closed_form"
    np.testing.assert_allclose(result.values, truth, atol=1e-14)


@pytest.mark.parametrize("hide", [Rotated, RotatedWithForm])
@pytest.mark.parametrize("name", KNOWN)
def test_sampling_agrees_on_rotated_copies(name, hide):
    build, truth = KNOWN[name]
    cone = hide(build())
    result = intrinsic_volumes(cone, rng=0)
    counted = hide is RotatedWithForm and name not in ("circular", "product")
    assert (result.method == "face_dimensions") == counted
    assert (np.abs(result.values - truth) <= 4 * result.stderr).all()
    assert result.stderr.max() < (0.0051 if counted else 0.03)
    assert result.values.sum() == pytest.approx(1)


def test_a_fit_copes_with_a_cone_that_has_no_interior():
    result = intrinsic_volumes(Rotated(Generated(np.eye(8)[:2])), rng=0)
    np.testing.assert_allclose(result.values, [0.25, 0.5, 0.25, *[0] * 6], atol=0.02)


def test_a_fit_refuses_what_is_no_projection():
    with pytest.raises(AccuracyError, match="cross_check"):
        intrinsic_volumes(ByFunction(6, lambda y: np.abs(y) / 2), samples=2000, rng=0)


def test_chi_bar_squared_is_the_law_of_the_squared_projection():
    cone = Monotone(6, nonnegative=True)
    lengths = (cone.project(np.random.default_rng(0).normal(size=(40_000, 6))) ** 2).sum(axis=1)
    law, levels = chi_bar_squared(cone), np.array([-1, 0, 0.5, 2, 6])
    np.testing.assert_allclose(law.sf(levels), (lengths > levels[:, None]).mean(axis=1), atol=0.01)
    assert law.cdf(law.critical_value(0.01)) == pytest.approx(0.99)
    assert law.critical_value(0.9) == 0


def test_two_ordered_means_give_the_one_sided_z_test():
    result = cone_test([1.0, 4.0], Monotone(2), null=Subspace([[1, 1]]), sigma=1.5)
    assert result.pvalue == pytest.approx(stats.norm.sf(3 / math.sqrt(2) / 1.5))


def test_a_ray_with_unknown_variance_gives_the_one_sided_t_test():
    y, ray = np.array([0.3, 1.2, -0.4, 2.0, 0.9]), Generated([np.ones(5)])
    result = cone_test(y, ray, rng=0)
    assert (
        abs(result.pvalue - stats.ttest_1samp(y, 0, alternative="greater").pvalue) < 4 * result.stderr
    )
    assert result.stderr < 2e-3


@pytest.mark.parametrize("sigma", [None, 2.0])
def test_the_order_test_has_its_level(sigma):
    cone, constants = Monotone(6), Subspace([np.ones(6)])
    data, volumes = np.random.default_rng(0).normal(7, 2, size=(600, 6)), intrinsic_volumes(cone)
    pvalues = np.array([cone_test(y, cone, constants, sigma, volumes, rng=0).pvalue for y in data])
    assert np.mean(pvalues <= 0.2) == pytest.approx(0.2, abs=0.05)
    assert np.mean(pvalues == 1) == pytest.approx(1 / 6, abs=0.05)


@pytest.mark.parametrize(
    ("null", "cause"),
    [
        (Monotone(3), "linear subspace"),
        (Subspace([[1, 2, 3]]), "inside the cone"),
        (Orthant(2), "shape"),
    ],
)
def test_a_bad_null_is_named(null, cause):
    with pytest.raises(InputError, match=cause):
        cone_test([1, 2, 3], Monotone(3), null=null)


def test_the_orthants_transition_is_wendels_theorem():
    transition = phase_transition(Orthant(15))
    np.testing.assert_allclose(transition.probability, stats.binom.cdf(np.arange(16) - 1, 14, 0.5))
    assert transition.needed(0.5) == 8
    sampled = phase_transition(RotatedWithForm(Orthant(15)), rng=0)
    np.testing.assert_allclose(sampled.probability, transition.probability, atol=0.03)


def test_a_subspace_needs_as_many_measurements_as_it_has_dimensions():
    assert phase_transition(Subspace(np.eye(4)[:2])).probability.tolist() == [0, 0, 1, 1, 1]
