import cvxpy as cp
import numpy as np
import pytest
from scipy import sparse
from scipy.sparse.linalg import aslinearoperator
from scipy.stats import ortho_group

from coneverify import Cone, InputError, LimitError, cones, stationary_points
from coneverify.search.faces import Faces
from tests.search.helpers import HORN, KINK_SADDLE, Positive, by_supports, by_tight_rows, noise

MAXIMUM, PLATEAU, SADDLE = "strict_local_max", "plateau", "not_local_max"


def assert_same(found, expected):
    assert len(found) == len(expected)
    distances = np.array([[np.linalg.norm(f.point - e) for e in expected] for f in found])
    assert distances.min(axis=0).max() < 1e-8 and distances.min(axis=1).max() < 1e-8


def summary(found):
    return [(round(f.value, 9), f.verdict, f.dimension) for f in found]


def pyramid(n):
    """{‖x₁…‖₁ ≤ x₀}, written with auxiliary variables, and its rays."""
    x, axes = cp.Variable(n), np.eye(n)
    return Cone.from_cvxpy(x, [cp.norm1(x[1:]) <= x[0]]), axes[0] + np.vstack([axes[1:], -axes[1:]])


@pytest.mark.parametrize("seed", range(4))
def test_against_brute_force(seed):
    X, rng = noise(5, seed), np.random.default_rng(seed + 100)
    A, E = rng.normal(size=(7, 5)), rng.normal(size=(1, 5))
    A[:, 0] = np.abs(A[:, 0]) + 1
    assert_same(stationary_points(X, cones.Orthant(5)), by_supports(X, np.eye(5)))
    assert_same(stationary_points(X, cones.Polyhedral(A)), by_tight_rows(X, A))
    assert_same(stationary_points(X, cones.Polyhedral(A[:2], E)), by_tight_rows(X, A[:2], E))
    assert_same(stationary_points(X, cones.Generated(A)), by_supports(X, A))


def test_auxiliary_variables():
    X, (cone, rays) = noise(3, 0), pyramid(3)
    assert_same(stationary_points(X, cone), by_supports(X, rays))


def test_symmetric_matrices_as_points():
    Z = cp.Variable((2, 2), symmetric=True)
    cone = Cone.from_cvxpy(Z, [Z[0, 1] >= 0, Z[0, 0] >= Z[0, 1], Z[1, 1] >= Z[0, 1]])
    X, rays = noise(3, 1), cone.flatten([np.diag([1, 0]), np.diag([0, 1]), np.ones((2, 2))])
    assert_same(stationary_points(X, cone), cone.unflatten(by_supports(X, rays)))


def test_the_description_does_not_matter():
    X, A = noise(4, 7), np.diff(np.eye(4), axis=0)
    messy = np.vstack([A * [[1e-150], [1], [1e150]], A[0] + A[1], np.zeros(4), A[2]])
    steps = np.vstack([np.triu(np.ones((4, 4))), -np.ones(4), [0, 1, 2, 2]])
    for cone in cones.Monotone(4), cones.Polyhedral(messy), cones.Generated(steps):
        assert_same(stationary_points(X, cone), by_tight_rows(X, A))
    for wrapped in sparse.csr_array(X), aslinearoperator(X):
        assert_same(stationary_points(wrapped, cones.Monotone(4)), by_tight_rows(X, A))


def test_a_polygon_that_rounding_has_made_solid():
    X, turn = noise(3, 2), ortho_group.rvs(5, random_state=0)[:3]
    rays = np.array([[1, np.cos(a), np.sin(a)] for a in range(6)])
    found = stationary_points(turn.T @ X @ turn, cones.Generated(rays @ turn))
    assert_same(found, by_supports(X, rays) @ turn)


def test_a_thin_face():
    turn = ortho_group.rvs(3, random_state=1)
    cone = cones.Generated(np.array([[1, 1e-5, 0], [1, -1e-5, 0]]) @ turn)
    found = stationary_points(turn.T @ np.diag([0.0, 1, 2]) @ turn, cone)
    assert [f.value for f in found] == pytest.approx([1e-10, 1e-10, 0], abs=1e-14)


@pytest.mark.parametrize(
    ("cone", "count"),
    [(cones.Orthant(6), 2**6 - 1), (cones.Monotone(6), 2**5), (pyramid(5)[0], 3**4)],
)
def test_the_number_of_faces(cone, count):
    assert len(list(Faces(cone).spans())) == count


@pytest.mark.parametrize(
    ("X", "cone", "expected"),
    [
        (np.eye(4), cones.Orthant(4), [(1, PLATEAU, 3)]),
        (np.diag([2.0, 2, 1]), cones.Orthant(3), [(2, PLATEAU, 1), (1, SADDLE, 0)]),
        (np.diag([2.0, 1, 1]), cones.Orthant(3), [(2, MAXIMUM, 0), (1, SADDLE, 1)]),
        (KINK_SADDLE, cones.Orthant(3), [(4, MAXIMUM, 0), (3, SADDLE, 0)]),
        (np.diag([2.0, 1, 1]), cones.Subspace(np.eye(3)), [(2, MAXIMUM, 0)] * 2 + [(1, SADDLE, 1)]),
        (np.eye(3), cones.Polyhedral([[1, 0, 0]]), [(1, PLATEAU, 2)]),
        (np.eye(2), cones.Polyhedral([[1, 0], [-1, 0]]), [(1, MAXIMUM, 0)] * 2),
        (
            -np.ones((3, 3)),
            cones.Orthant(3),
            [(-1, MAXIMUM, 0)] * 3 + [(-2, SADDLE, 0)] * 3 + [(-3, SADDLE, 0)],
        ),
    ],
)
def test_repeated_eigenvalues(X, cone, expected):
    assert summary(stationary_points(X, cone)) == expected


def test_two_continua_of_one_value_stay_apart():
    X, turn = np.kron(np.eye(2) - 1, np.ones((2, 2))), ortho_group.rvs(4, random_state=0)
    for found in (
        stationary_points(X, cones.Orthant(4)),
        stationary_points(turn.T @ X @ turn, cones.Generated(turn)),
    ):
        # The others are complete bipartite graphs, with the value −√(ab).
        assert [f.value for f in found] == pytest.approx([0, 0, *-np.sqrt([1] * 4 + [2] * 4 + [4])])
        assert [f.dimension for f in found] == [1, 1] + [0] * 9


def test_the_five_arcs_of_the_horn_matrix_are_one_continuum():
    found = stationary_points(-HORN, cones.Orthant(5))
    assert summary(found)[0] == (0, PLATEAU, 1) and found[1].value < -0.1


def test_a_continuum_is_shown_by_a_maximum_if_it_has_one():
    # The arc from e₁ to e₂ is level, and e₃ ascends from its second end alone.
    X = np.array([[0, 0, -1], [0, 0, 0], [-1, 0, 1.0]])
    assert summary(stationary_points(X, cones.Orthant(3)))[:2] == [(1, MAXIMUM, 0), (0, PLATEAU, 1)]


@pytest.mark.parametrize(
    ("cone", "error", "message"),
    [
        (cones.Orthant(17), LimitError, "65,536 faces"),
        (cones.Orthant(1000), LimitError, "32 coordinates"),
        (cones.Polyhedral(np.random.default_rng(0).random((60, 12))), LimitError, "1,000 rays"),
        (cones.SecondOrder(3), InputError, "curved"),
        (Positive(3), InputError, "only by its projection"),
        (cones.Polyhedral([[1, 0], [0, 1], [-1, -1]]), InputError, r"\{0\}"),
    ],
)
def test_refusals(cone, error, message):
    with pytest.raises(error, match=message):
        stationary_points(sparse.eye_array(cone.ambient_dim), cone)
