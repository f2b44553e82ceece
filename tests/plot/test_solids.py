import cvxpy as cp
import numpy as np
import pytest
from matplotlib.patches import Polygon
from scipy.spatial import ConvexHull

from coneverify import Cone, InputError, plot
from coneverify.arrays import unit
from coneverify.cones import (
    PSD,
    Circular,
    Exponential,
    Generated,
    Monotone,
    Orthant,
    Polyhedral,
    Subspace,
)
from coneverify.plot.patch import trace
from tests.plot.helpers import drawn, heights, same_rows, texts


class Clipped(Cone):
    shape = (3,)

    def project(self, y):
        return np.maximum(y, 0)


def norm_cone(p):
    x = cp.Variable(3)
    return Cone.from_cvxpy(x, [cp.norm(x[:2], p) <= x[2]])


def area(patch):
    """Of the drawn mesh on the sphere, by Van Oosterom and Strackee's formula for a solid angle."""
    points, triangles = patch.mesh(12)
    a, b, c = points[triangles.T]
    below = 1 + np.vecdot(a, b) + np.vecdot(b, c) + np.vecdot(c, a)
    return 2 * np.arctan2(np.vecdot(a, np.cross(b, c)), below).sum()


def cap(angle):
    return 4 * np.pi * np.sin(angle / 2) ** 2


@pytest.mark.parametrize(
    ("cone", "solid_angle", "corners"),
    [
        (Orthant(3), np.pi / 2, np.eye(3)),
        (Clipped(), np.pi / 2, np.eye(3)),
        (Monotone(3), 4 * np.pi / 6, [[1, 1, 1], [-1, -1, -1]]),
        (norm_cone(np.inf), 4 * np.pi / 6, [[1, 1, 1], [1, -1, 1], [-1, 1, 1], [-1, -1, 1]]),
        (Polyhedral([[1, 2, 3]]), 2 * np.pi, []),
        (Subspace(np.eye(3)), 4 * np.pi, []),
        (PSD(2), cap(np.pi / 4), []),
        *((Circular(3, angle, [1, 2, 3]), cap(angle), []) for angle in (1e-4, 0.3, 1.57)),
    ],
)
def test_the_mesh_lies_in_the_cone_and_fills_it(cone, solid_angle, corners):
    patch = trace(cone)
    points = patch.mesh(2)[0]
    assert np.allclose(np.linalg.norm(points, axis=1), 1)
    assert np.abs(cone.project_flat(points) - points).max() < 1e-9
    assert area(patch) == pytest.approx(solid_angle, rel=1e-3)
    assert len(patch.corners) == len(corners)
    assert not len(corners) or same_rows(patch.corners, unit(np.array(corners, float)))


def test_curved_rims_lie_on_the_boundary():
    x, y, z = trace(norm_cone(3)).rim.T
    assert np.abs(np.cbrt(np.abs(x) ** 3 + np.abs(y) ** 3) - z).max() < 3e-4
    x, y, z = trace(Exponential()).rim.T
    is_curved = y > 0.1
    assert np.abs(y * np.exp(x / np.maximum(y, 0.1)) - z)[is_curved].max() < 1e-3
    assert np.any(np.abs(y) < 1e-9), "the flat face y = 0 is drawn too"


@pytest.mark.parametrize("seed", range(10))
def test_every_extreme_ray_is_on_the_rim(seed):
    rng = np.random.default_rng(seed)
    section = rng.normal(size=(9, 2)) * 10 ** rng.uniform(-2, 1, 2)
    rays = unit(np.c_[section, np.ones(9)] @ np.linalg.qr(rng.normal(size=(3, 3)))[0])
    patch = trace(Generated(rays))
    extreme = rays[ConvexHull(section).vertices]
    assert np.linalg.norm(extreme[:, None] - patch.rim, axis=2).min(axis=1).max() < 1e-6
    assert np.linalg.norm(patch.corners[:, None] - extreme, axis=2).min(axis=1).max() < 1e-6


@pytest.mark.parametrize(
    ("cone", "span", "ends"),
    [
        (Orthant(1), 1, [[1, 0, 0]]),
        (Generated([[0, 3, 4]]), 1, [[0, 0.6, 0.8]]),
        (Subspace([[3, 4]]), 1, [[0.6, 0.8, 0], [-0.6, -0.8, 0]]),
        (Generated([[1, 0, 0], [0, 3, 4]]), 2, [[1, 0, 0], [0, 0.6, 0.8]]),
        (Polyhedral([[0, 1]]), 2, [[1, 0, 0], [-1, 0, 0]]),
        (Subspace([[1, 0, 0], [0, 1, 1]]), 2, []),
        (Subspace(np.eye(2)), 2, []),
        (Subspace(np.eye(3)).dual(), 0, []),
    ],
)
def test_flat_cones(cone, span, ends):
    patch = trace(cone)
    assert (patch.span, len(patch.corners)) == (span, len(ends))
    assert not ends or same_rows(patch.corners, ends)
    assert not span or cone.contains(patch.rim[:, : cone.ambient_dim]).all()
    figure = plot.cone(cone, polar=True)
    assert drawn(figure, "cone C") and drawn(figure, "polar C°")


def outline(figure, name):
    (polygon,) = [artist for artist in drawn(figure, name) if isinstance(artist, Polygon)]
    return polygon.get_xy()


def test_related_cones_are_drawn_where_they_belong():
    rays = np.array([[1.0, 0.0], [1.0, 1.0]])
    figure = plot.cone(Generated(rays), dual=True, polar=True, tangent=[5, 0], normal=[5, 0])
    x, y = outline(figure, "cone C").T
    assert y.min() > -1e-12 and (x - y).min() > -1e-12 and np.hypot(x, y).max() == pytest.approx(1)
    assert (outline(figure, "dual C*") @ rays.T).min() > -1e-12
    assert (outline(figure, "polar C°") @ rays.T).max() < 1e-12
    (contact,) = drawn(figure, "x")[0].get_xydata()
    feasible = outline(figure, "tangent cone") - contact
    assert feasible[:, 1].min() > -1e-12 and feasible[:, 0].min() < -0.3
    assert same_rows(unit(outline(figure, "normal cone")[1:2] - contact), [[0, -1]])


def test_the_view_turns_the_picture():
    page = outline(plot.cone(Circular(3, 0.5, [0, 0, 1]), view=(90, 0)), "cone C")
    assert np.allclose(np.hypot(*page.T), np.sin(0.5), atol=1e-3)


def test_moreau_in_the_plane():
    figure = plot.moreau(Orthant(2), [-3e200, 4e200])
    tips = {text.get_text(): text.xy for text in figure.axes[0].texts}
    assert np.allclose([tips["y"], tips["P(y)"], tips["y − P(y)"]], [[-0.6, 0.8], [0, 0.8], [-0.6, 0]])


@pytest.mark.parametrize(
    ("y", "name"), [([1, 2], "y = P(y)"), ([-1, -2], "y, with P(y) = 0"), ([0, 0], "y = 0")]
)
def test_moreau_with_a_zero_part(y, name):
    assert name in texts(plot.moreau(Orthant(2), y))


def test_moreau_in_high_dimension():
    whole, inside, outside = plot.moreau(Monotone(4), [1, 3, 2, 4]).axes
    assert np.allclose(heights(inside), [1, 2.5, 2.5, 4])
    assert np.allclose(heights(outside), [0, 0.5, -0.5, 0])
    assert whole.get_ylim() == outside.get_ylim()
    images = [ax.images[0] for ax in plot.moreau(PSD(3), np.diag([2, -1, 1])).axes[:3]]
    assert np.allclose(images[2].get_array(), np.diag([0, -1, 0]))
    assert {image.get_clim() for image in images} == {(-2, 2)}


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: plot.cone(Orthant(4)), "preimage"),
        (lambda: plot.cone("orthant"), "must be a Cone"),
        (lambda: plot.cone(Orthant(3), view=(1, 2, 3)), "elevation"),
        (lambda: plot.cone(Orthant(3), ax=3), "axes"),
        (lambda: plot.cones({"a": Orthant(2), "b": Orthant(3)}), "one space"),
        (lambda: plot.cones([Orthant(2)]), "dictionary"),
        (lambda: plot.moreau(Orthant(2), np.eye(2)), "one point"),
    ],
)
def test_bad_input(call, cause):
    with pytest.raises(InputError, match=cause):
        call()
