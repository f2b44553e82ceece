"""Stretched second-order cones, against planted projections and differences."""

import numpy as np
import pytest

from coneverify.arrays import norms, unit
from coneverify.cones import SecondOrder
from coneverify.cones.elliptic import Elliptic


@pytest.mark.parametrize("spread", [0.1, 3, 14])
def test_planted_projections(spread):
    rng = np.random.default_rng(0)
    for n in (1, 2, 5, 40):
        d = 10 ** rng.uniform(-spread, spread, n)
        u = unit(rng.normal(size=(300, n)) * 10 ** rng.uniform(-spread, 0, (300, n)))
        sizes = 10 ** -rng.choice([0.0, 0, 1, 8, 15], (2, 300, 1))
        x = sizes[0] * unit(np.c_[np.ones(300), u / d])
        y = x + sizes[1] * unit(np.c_[-np.ones(300), u * d])
        for scale in (1e-200, 1, 1e200):
            assert (norms(Elliptic(d).project(y * scale) / scale - x) <= 1e-14 * norms(y)).all()
            assert (norms(Elliptic(d).dual().project(-y) - (x - y)) <= 1e-14 * norms(y)).all()


def test_derivative_and_trace_match_differences():
    cone, steps = Elliptic(np.array([0.5, 3.0])), 1e-6 * np.eye(3)
    points = np.r_[np.random.default_rng(0).normal(size=(20, 3)), [[0, 1, 0], [9, 1, 1], [-9, 1, 1]]]
    for y, trace in zip(points, cone.project_with_trace_flat(points)[1], strict=True):
        differences = (cone.project(y + steps) - cone.project(y - steps)) / 2e-6
        assert np.abs(cone.derivative(y) @ np.eye(3) - differences).max() < 1e-6
        assert trace == pytest.approx(np.trace(differences), abs=1e-6)


def test_a_scaled_permutation_of_the_second_order_cone_is_recognised():
    M = np.diag([-2, 30, 0.01])[[2, 0, 1]]
    x, normal = M @ [5, 3, -4], np.linalg.solve(M.T, [-5, 3, -4])
    for cone in (SecondOrder(3).image(M), SecondOrder(3).preimage(np.linalg.inv(M))):
        assert "Elliptic" in repr(cone.engine)
        assert cone.project([x + normal, 0 * x]) == pytest.approx(np.array([x, 0 * x]), abs=1e-12)
