import cvxpy as cp
import numpy as np
import pytest

from benchmarks.calibration import alarm_cases, alarms
from coneverify import Cone
from coneverify.cones import Circular, Monotone, Orthant, SecondOrder
from coneverify.geometry import cross_check
from tests.geometry.helpers import ByFunction


def failures(report):
    assert report.ok is bool(report) is False
    return {identity.name for identity in report.identities if identity.ok is False}


def test_a_cvxpy_cone_passes_and_prints_both_normalisations():
    x = cp.Variable(4)
    report = cross_check(
        Cone.from_cvxpy(x, [cp.norm(x[1:]) <= 2 * x[0], x[1] >= 0]), samples=256, rng=0
    )
    assert report.ok
    assert all(identity.ok for identity in report.identities)
    delta, w = report.dimension.value, report.width.value
    for text in (f"{w**2:.5g} ≤ {delta:.5g} ≤", f"{w**2 / 4:.5g} ≤ {delta / 4:.5g} ≤", "conic form"):
        assert text in str(report)


@pytest.mark.parametrize("name", alarm_cases())
def test_correct_cones_raise_no_alarm(name):
    assert alarms(alarm_cases()[name], runs=4) == 0


def keep_two_largest(y):
    return np.where(np.abs(y) >= np.sort(np.abs(y))[-2], y, 0)


WRONG = {
    "running maximum": np.maximum.accumulate,
    "sorting": np.sort,
    "absolute value": np.abs,
    "shrunk a little": lambda y: 0.9999 * np.maximum(y, 0),
    "raising the height": lambda y: np.r_[max(y[0], np.linalg.norm(y[1:])), y[1:]],
    "one pass of alternating projections": lambda y: np.maximum(y - y.mean(), 0),
    "a box": lambda y: np.clip(y, 0, 50),
    "a cone that is not convex": keep_two_largest,
    "all or nothing": lambda y: y * (y[0] > 0),
}


@pytest.mark.parametrize("name", WRONG)
def test_wrong_projections_are_caught(name):
    report = cross_check(ByFunction(5, WRONG[name]), samples=256, rng=0)
    assert failures(report)
    assert "FAILS" in str(report)


def impostor(parent, other, *arguments):
    """A catalogue cone whose projection is correct, but for another cone."""
    return type("Impostor", (parent,), {"project": lambda self, y: other(y)})(*arguments)


def test_a_subclass_is_held_to_the_closed_form_it_inherits():
    report = cross_check(impostor(Monotone, Orthant(8).project, 8), samples=256, rng=0)
    assert {"E‖Pg‖² = closed form", "E‖Pg‖² = E tr D"} <= failures(report)
    assert report.dimension.value == pytest.approx(4)


@pytest.mark.parametrize(
    "cone",
    [
        impostor(Orthant, lambda y: np.minimum(y, 0), 4),
        impostor(Orthant, np.zeros_like, 4),
        impostor(SecondOrder, Circular(4, np.pi / 4 + 1e-4).project, 4),
    ],
)
def test_the_projection_onto_another_cone_is_caught_by_the_form(cone):
    assert "Pg agrees with the conic form" in failures(cross_check(cone, samples=256, rng=0))


def test_a_wrong_trace_is_caught():
    class OffByOne(Monotone):
        def project_with_trace_flat(self, batch):
            inside, traces = super().project_with_trace_flat(batch)
            return inside, traces - 1

    assert "E‖Pg‖² = E tr D" in failures(cross_check(OffByOne(10), rng=0))


def test_the_zero_cone_passes_without_a_width():
    report = cross_check(ByFunction(2, np.zeros_like), samples=256, rng=0)
    assert (report.ok, report.width, report.dimension.value) == (True, None, 0)
    assert "holds no unit vector" in str(report)
