import contextlib

import cvxpy as cp
import networkx as nx
import numpy as np
import pytest
from scipy import sparse

from coneverify import InputError, check_cone
from coneverify.cones import (
    PSD,
    Circular,
    Exponential,
    Generated,
    Monotone,
    Order,
    Orthant,
    Polyhedral,
    Power,
    SecondOrder,
    Subspace,
)
from coneverify.errors import AccuracyError
from tests.algebra.examples import EXAMPLES, Wedge, assert_same_cone, at_projection, gaussian, written


def test_known_identities():
    A = gaussian(3, 4)
    assert_same_cone(Orthant(3).preimage(sparse.csr_array(A)), Polyhedral(A))
    assert_same_cone(Orthant(3).image(A.T), Generated(A))
    assert_same_cone(Polyhedral(A).polar(), Generated(-A))
    assert_same_cone(Generated(A) + Generated(-A), Subspace(A))
    assert_same_cone(SecondOrder(3).image(np.diag([1, 2, 2])), Circular(3, np.arctan(2)))
    doubly = written((3, 3), lambda x: [x >= 0], PSD=True)
    assert_same_cone(PSD(3) & Orthant(6), doubly)
    assert_same_cone(PSD(3) + Orthant(6), doubly.dual())


def test_maps_act_on_flat_vectors():
    M = gaussian(3, 3)
    edge = PSD(2).flatten([[1, 2], [2, 4]])
    outside = PSD(2).flatten([[1, 2.001], [2.001, 4]])
    assert PSD(2).image(M).contains([M @ edge, M @ outside]).tolist() == [True, False]
    inverse = np.linalg.inv(M)
    assert PSD(2).preimage(M).contains([inverse @ edge, inverse @ outside]).tolist() == [True, False]


def test_sums_and_images_are_closed():
    half_space = Polyhedral([[1, 1, 0]])
    assert_same_cone(SecondOrder(3) + Subspace([[1, -1, 0]]), half_space)
    assert_same_cone(SecondOrder(3).image([[1, 1, 0], [0, 0, 1]]), Polyhedral([[1, 0]]))


@pytest.mark.parametrize(
    "cone", [SecondOrder(4), Circular(4, 0.3), PSD(3), Exponential(), Power(0.3)], ids=repr
)
def test_primitive_cones_need_no_auxiliary_variables(cone):
    M = gaussian(cone.ambient_dim, 7)
    for result in (cone.polar(), cone.dual(), cone & cone.dual(), cone * cone, cone.preimage(M)):
        assert result.form.auxiliary_dim == 0


def test_closed_forms_pass_through_products_and_polars():
    cone = (Monotone(3) * Orthant(2)).polar()
    assert cone.known_dimension() == pytest.approx(5 - 11 / 6 - 1)
    np.testing.assert_allclose(
        cone.known_volumes(), np.convolve([1, 3, 2, 0], [1, 2, 1]) / 24, atol=1e-15
    )
    assert cone.contains(cone.rays()).all()
    g = np.array([[-3.0, -2, -5, 1, 2]])
    assert (Orthant(2) * SecondOrder(3)).polar_support_flat(g) == pytest.approx((5**0.5 - 5) / 2**0.5)
    assert SecondOrder(3).polar().polar_support_flat(-g[:, 2:]) == pytest.approx((5**0.5 - 5) / 2**0.5)


def test_labels_are_matched_and_kept():
    first = Order(nx.DiGraph([("a", "b")]), nodelist="ab")
    second = Order(nx.DiGraph([("a", "b")]), nodelist="ba")
    both = first & second
    assert both.labels == first.dual().labels == (Orthant(2) & first).labels == ("a", "b")
    assert both.project([1, 2]).tolist() == [1, 2]
    other = Order(nx.DiGraph([("c", "d")]))
    assert (first * other).labels == tuple("abcd")
    assert (first * second).labels is None
    with pytest.raises(InputError, match="labels do not match"):
        first + other


def test_mismatches_are_named():
    with pytest.raises(InputError, match=r"\(3,\).*\(4,\)"):
        Orthant(3) & Orthant(4)
    with pytest.raises(InputError, match="needs 3 columns"):
        Orthant(3).image(np.ones((3, 2)))
    with pytest.raises(InputError, match="NaN"):
        Orthant(1).preimage([[np.nan]])
    with pytest.raises(InputError, match="not in the cone"):
        Orthant(2).tangent([1, -1e-6])
    with pytest.raises(InputError, match="shape"):
        Orthant(2).constraints(cp.Variable(3))
    for operation in (
        lambda c: c & Orthant(2),
        lambda c: c.tangent([1, 1]),
        lambda c: c.image([[1, 2]]),
    ):
        with pytest.raises(InputError, match="only a projection"):
            operation(Wedge())


@pytest.mark.parametrize("name", [name for name in EXAMPLES if not name.startswith("own")])
def test_tangent_projection_is_the_one_sided_derivative(name):
    cone = EXAMPLES[name]()
    x = at_projection(cone)
    w = cone.unflatten(gaussian(3, cone.ambient_dim, seed=5))
    t = 1e-7
    quotients = (cone.project(x + t * w) - x) / t
    np.testing.assert_allclose(cone.tangent(1e30 * x).project(w), quotients, atol=1e-4)


@pytest.mark.parametrize(
    ("cone", "x", "rows"),
    [
        (Exponential(), [-1, 0, 1], [[0, 1, 0]]),
        (Exponential(), [0, 0, 1], [[0, 1, 0]]),
        (Exponential(), [-1, 0, 0], [[0, 1, 0], [0, 0, 1]]),
        (Exponential(), [0, 1, 1], [[-1, -1, 1]]),
        (Exponential(), [0, 1, 2], [[0, 0, 0]]),
        (Power(0.3), [0, 1, 0], [[1, 0, 0]]),
        (Power(0.3), [1, 1, -1], [[0.3, 0.7, 1]]),
        (SecondOrder(3), [1, 0, 0], [[0, 0, 0]]),
        (Generated([[1, 0, 0], [1e9, 1e9, 0], [0, 0, 1e-9]]), [2, 1, 0], [[0, 0, 1]]),
    ],
)
def test_tangents_at_special_points(cone, x, rows):
    assert_same_cone(cone.tangent(x), Polyhedral(rows))


def test_tangents_without_a_constraint_qualification():
    ray = SecondOrder(3) & Polyhedral([[-5, 3, 4]])
    assert_same_cone(ray.tangent([5, 3, 4]), Subspace([[5, 3, 4]]))
    centred = written((3, 3), lambda x: [x >> 0, cp.sum(x) <= 0], symmetric=True)
    Q = np.linalg.qr(np.array([[1.0, 1], [-1, 1], [0, -2]]))[0]
    W = gaussian(3, 3) + gaussian(3, 3).T - 3 * np.eye(3)
    expected = Q.T @ W @ Q
    expected[1, 1] = max(expected[1, 1], 0)
    tangent = centred.tangent(np.outer(Q[:, 0], Q[:, 0]))
    np.testing.assert_allclose(tangent.project(W), Q @ expected @ Q.T, atol=1e-12)
    flat = Power(0.3) & Polyhedral([[-1, 0, 0]])
    assert_same_cone(flat.tangent([0, 1, 0]), Subspace([[0, 1, 0]]))


@pytest.mark.parametrize("angle", [0.5, 1.0, 2.0, 3.0])
def test_a_face_that_holds_only_to_rounding_leaves_the_form_alone(angle):
    c, s = np.cos(angle), np.sin(angle)
    ray = SecondOrder(3) & Polyhedral([[-1, c, s]])
    assert not ray.form.is_polyhedral
    assert_same_cone(ray.tangent([1, c, s]), Subspace([[1, c, s]]))


def random_cone(rng, n, depth):
    if depth == 0:
        leaves = [Orthant(n), Monotone(n), SecondOrder(n), Circular(n, 1.0)]
        leaves += [Polyhedral(rng.standard_normal((2, n))), Generated(rng.standard_normal((n + 1, n)))]
        return leaves[rng.integers(len(leaves))]
    cone, M = random_cone(rng, n, depth - 1), rng.standard_normal((n, n)) + 3 * np.eye(n)
    moves = [
        cone.dual,
        cone.polar,
        lambda: cone & random_cone(rng, n, 0),
        lambda: cone + random_cone(rng, n, 0),
        lambda: cone.image(M),
        lambda: cone.preimage(M),
        lambda: cone.tangent(cone.project(rng.standard_normal(n))),
        lambda: random_cone(rng, n - 1, depth - 1) * Orthant(1),
    ]
    return moves[rng.integers(len(moves))]()


@pytest.mark.parametrize("seed", range(20))
def test_random_compositions(seed):
    rng = np.random.default_rng(seed)
    cone, other = random_cone(rng, 4, 2), random_cone(rng, 4, 0)
    report = check_cone(cone, samples=6, rng=rng)
    assert report.ok, report
    assert_same_cone((cone & other).dual(), cone.dual() + other.dual(), count=3)


def test_no_tangent_is_guessed_at_a_point_that_is_only_a_limit():
    # The sum is the half-space x₀ ≥ x₁, but on that plane only a line is a sum of two points.
    cone = SecondOrder(3) + Generated([[-1, -1, 0]])
    with contextlib.suppress(AccuracyError):
        inside = cone.tangent([0, 0, 1]).contains([[1, 0, 0], [-1, -1, -5], [0, 1, 0]])
        assert inside.tolist() == [True, True, False]
