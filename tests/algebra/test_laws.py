import numpy as np
import pytest

from coneverify import Cone, InputError, check_cone
from coneverify.cones import Monotone, Orthant
from tests.algebra.examples import Wedge


def cone_with(project, **members):
    return type("Own", (Cone,), {"shape": (3,), "project": staticmethod(project), **members})()


def positive_part(y):
    return np.maximum(y, 0)


def largest_entry(y):
    return np.where(np.arange(3) == np.argmax(y), positive_part(y), 0)


@pytest.mark.parametrize(
    ("law", "cone"),
    [
        ("Moreau orthogonality", cone_with(np.abs)),
        ("Moreau polarity", cone_with(np.sort)),
        ("convexity", cone_with(largest_entry)),
        ("non-expansiveness", cone_with(lambda y: 2 * y)),
        ("homogeneity", cone_with(lambda y: np.clip(y, 0, 1))),
        ("idempotence", cone_with(lambda y: positive_part(y) * (1 - 1e-7))),
        ("extreme scales", cone_with(lambda y: np.where(y > 1e-12, y, 0))),
        ("input untouched", cone_with(lambda y: np.maximum(y, 0, out=y))),
        ("derivative", cone_with(positive_part, derivative=lambda self, y: np.eye(3))),
        ("derivative", cone_with(positive_part, derivative=lambda self, y: 2 * np.diag(y > 0))),
        ("conic form", cone_with(positive_part, form=Monotone(3).form)),
        ("idempotence", cone_with(lambda y: y * np.nan)),
        ("idempotence", cone_with(lambda y: y[:2])),
    ],
)
def test_a_failure_names_the_law_and_the_point(law, cone):
    report = check_cone(cone, rng=0)
    assert not report.ok
    (failure,) = [failure for failure in report.failures if failure.name == law]
    assert failure.point.shape == (3,)
    assert failure.outcome in str(report)


class ByInstance(Cone):
    def __init__(self, n):
        self.shape = (n, 2)

    def project(self, y):
        assert y.shape == self.shape
        return positive_part(y).tolist()


class ByProperty(Cone):
    @property
    def shape(self):
        return (3,)

    def project(self, y):
        return positive_part(y)


@pytest.mark.parametrize("cone", [Wedge(), ByInstance(2), ByProperty()], ids=repr)
def test_a_subclass_needs_only_shape_and_project(cone):
    assert check_cone(cone, rng=1).ok
    batch = -np.ones((5, *cone.shape))
    assert cone.distance(batch) == pytest.approx([cone.ambient_dim**0.5] * 5)
    assert cone.polar().contains(batch).all()


def test_a_subclass_of_a_catalogue_cone_is_judged_by_its_own_projection():
    wrong = type("Wrong", (Orthant,), {"project": lambda self, y: np.abs(y)})(3)
    assert not check_cone(wrong, rng=0).ok


def test_incomplete_subclasses_are_told_what_is_missing():
    with pytest.raises(InputError, match="shape"):
        check_cone(type("Own", (Cone,), {})())
    with pytest.raises(InputError, match="shape"):
        check_cone(cone_with(positive_part, shape=3))
    with pytest.raises(InputError, match="must define `project`"):
        type("Own", (Cone,), {"shape": (2,)})().project([1, 2])
