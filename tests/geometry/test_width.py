import math

import numpy as np
import pytest

from coneverify.cones import Circular, Generated, Monotone, Orthant, Polyhedral, Subspace
from coneverify.errors import InputError
from coneverify.geometry import gaussian_width
from tests.geometry.helpers import ByFunction, Rotated, chi_mean, circular_width, orthant_width

KNOWN = {
    "orthant": (lambda: Orthant(3), orthant_width(3)),
    "subspace": (lambda: Subspace(np.eye(5)[:3]), chi_mean(3)),
    "half-plane": (lambda: Polyhedral([[1, 0]]), circular_width(2, math.pi / 2 - 1e-9)),
    "wedge": (lambda: Monotone(2, nonnegative=True), circular_width(2, math.pi / 8)),
    "wedge by rows": (lambda: Polyhedral([[1, 0], [-1, 1], [0, 1]]), circular_width(2, math.pi / 8)),
    "circular": (lambda: Circular(10, 0.5), circular_width(10, 0.5)),
    "narrow": (lambda: Circular(20, 1e-3), circular_width(20, 1e-3)),
    "ray": (lambda: Generated([[1, 2, 3]]), 0),
    "ray by rows": (lambda: Polyhedral([[1, 0], [0, 1], [0, -1]]), 0),
}


@pytest.mark.parametrize("hide", [lambda cone: cone, Rotated], ids=["plain", "rotated"])
@pytest.mark.parametrize("name", KNOWN)
def test_widths(name, hide):
    build, truth = KNOWN[name]
    cone = hide(build())
    result = gaussian_width(cone, method="monte_carlo", rng=2)
    assert abs(result.value - truth) <= 4 * result.stderr <= 0.021 * truth + 1e-10
    assert result.normalized == pytest.approx(result.value / math.sqrt(cone.ambient_dim))
    assert result.bracket <= (0.05 * truth + 1e-12 if hide is Rotated else 0)


@pytest.mark.parametrize(
    ("cone", "truth"), [(Subspace(np.eye(5)[:3]), chi_mean(3)), (Orthant(60), orthant_width(60))]
)
def test_closed_form_where_the_polar_is_negligible(cone, truth):
    result = gaussian_width(cone)
    assert (result.method, result.value) == ("closed_form", pytest.approx(truth, rel=1e-11))


def test_unknown_rays_widen_the_interval_upwards():
    cone = Monotone(40, nonnegative=True)
    truth = gaussian_width(cone, rtol=0.002, rng=0).value
    hidden = gaussian_width(Rotated(cone), rng=0)
    low, high = hidden.interval
    assert low < truth < high
    assert (high - hidden.value) - (hidden.value - low) == pytest.approx(hidden.bracket)
    assert hidden.bracket > hidden.stderr
    assert "extreme rays are unknown" in str(hidden)


@pytest.mark.parametrize(
    "cone", [ByFunction(3, np.zeros_like), Polyhedral([[1, 0], [0, 1], [-1, -1]]), Subspace([[0, 0]])]
)
def test_the_zero_cone_has_no_width(cone):
    with pytest.raises(InputError, match=r"the cone is \{0\}"):
        gaussian_width(cone, rng=0)


def test_a_pyramid_has_the_same_width_by_rows_as_by_rays():
    rows = [[1, 0, 1, 0], [-1, 0, 1, 0], [0, 1e9, 1e9, 0], [0, -1, 1, 0], [0, 0, 1, 0]]
    by_rows = gaussian_width(Polyhedral(rows, equalities=[[0, 0, 0, 1]]), rng=0)
    by_rays = gaussian_width(Generated([(x, y, 1, 0) for x in (1, -1) for y in (1, -1)]), rng=0)
    assert (by_rows.value, by_rows.bracket) == (pytest.approx(by_rays.value, rel=1e-10), 0)
