"""A subclass that replaces `project` is the set that it projects onto, not its parent."""

import numpy as np
import pytest

from coneverify import certify, check_cone, statistical_dimension
from coneverify.cones import Orthant


class FirstFree(Orthant):
    def project(self, y):
        return np.r_[y[0], super().project(y)[1:]]


def test_the_algebra_uses_the_new_projection():
    cone = FirstFree(4)
    assert cone.dual().project([1.0, 1, -1, 1]).tolist() == [0, 1, 0, 1]
    for composite, dimension in ((cone * Orthant(2), 3.5), (cone.polar(), 1.5)):
        assert statistical_dimension(composite, rng=0).value == pytest.approx(dimension, rel=0.03)


def test_nothing_is_proved_about_the_parent():
    # On the orthant this is a strict maximum, but here the first entry may turn negative.
    X = np.array([[2.0, 0, -2], [0, 3, 0], [-2, 0, 2]])
    certificate = certify(X, [0, 1, 0], FirstFree(3))
    assert (certificate.verdict, certificate.proved) == ("not_local_max", False)


def test_check_cone_still_compares_it_with_the_parent():
    assert not check_cone(FirstFree(3)).ok
