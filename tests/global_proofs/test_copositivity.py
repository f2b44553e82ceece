"""`copositivity` against definitions, exact brute force and closed forms."""

import itertools
from decimal import Decimal
from fractions import Fraction

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from flint import fmpz_mat
from scipy import sparse
from scipy.sparse.linalg import aslinearoperator

from coneverify import InputError, LimitError, cones, copositivity
from coneverify.search.copositive import decide_copositive
from tests.global_proofs.problems import (
    HOFFMAN_PEREIRA,
    HORN,
    best_on_faces,
    clique_matrix,
    noise,
    ray_faces,
    row_faces,
)


def verdict(A, cone=None):
    """The verdict, after checking its witness or its zero in rational arithmetic."""
    result = copositivity(A, cone, time_limit=np.inf)
    point = result.zero if result.verdict == "boundary" else result.exact_witness
    assert (point is None) == (result.verdict in ("strict", "undecided"))
    if point is not None:
        exact = np.vectorize(Fraction, otypes=[object])(np.array(A, dtype=object))
        assert point.any()
        assert (point @ exact @ point < 0) if result.verdict == "not" else (point @ exact @ point == 0)
        direction = (point / np.abs(point).max()).astype(float)
        assert (point >= 0).all() if cone is None else cone.contains(direction)
    return result.verdict


def by_principal_submatrices(A):
    """Cottle, Habetler and Lemke: a least bad submatrix has an adjugate of one sign."""
    worst = "strict"
    for size in range(1, len(A) + 1):
        for chosen in itertools.combinations(range(len(A)), size):
            block = A[np.ix_(chosen, chosen)]
            determinant = fmpz_mat(block.tolist()).det()
            minors = (np.delete(np.delete(block, i, 0), j, 1) for i, j in np.ndindex(size, size))
            signs = (-1) ** np.add.outer(np.arange(size), np.arange(size)).ravel()
            adjugate = signs * [int(fmpz_mat(m.tolist()).det()) if size > 1 else 1 for m in minors]
            if determinant < 0 and (adjugate >= 0).all():
                return "not"
            if determinant == 0 and (adjugate > 0).all():
                worst = "boundary"
    return worst


def test_small_integer_matrices_against_brute_force():
    rng, seen = np.random.default_rng(0), set()
    for _ in range(150):
        n = int(rng.integers(1, 6))
        A = np.triu(rng.integers(-1, 3, (n, n)), 1)
        A += A.T + np.diag(rng.choice([0, 1, 1, 1, 1, 2], n))
        seen.add(expected := by_principal_submatrices(A))
        assert verdict(A) == expected
    assert seen == {"strict", "boundary", "not"}


@pytest.mark.parametrize("A", [HORN, HOFFMAN_PEREIRA])
@pytest.mark.parametrize(("shift", "expected"), [(2e-16, "strict"), (0, "boundary"), (-2e-16, "not")])
def test_extreme_matrices_and_their_neighbours(A, shift, expected):
    shifted = A + shift * np.eye(len(A))
    scales = 2.0 ** np.linspace(-400, 400, len(A)).round()
    assert verdict(shifted) == verdict(shifted * scales * scales[:, None]) == expected


@pytest.mark.parametrize(("n", "density"), [(8, 0.5), (14, 0.7), (20, 0.5)])
@pytest.mark.parametrize(("excess", "expected"), [(1, "strict"), (0, "boundary"), (-1, "not")])
def test_rescaled_clique_matrices(n, density, excess, expected):
    assert verdict(clique_matrix(np.random.default_rng(n), n, excess, density)) == expected


def test_singular_semidefinite_matrices():
    assert verdict(nx.laplacian_matrix(nx.cycle_graph(30)).toarray()) == "boundary"
    B = np.random.default_rng(1).integers(-5, 6, (30, 3))
    B[0] = -B[1:].sum(axis=0)
    assert verdict(B @ B.T) == "boundary"
    B[:, 0] = np.abs(B[:, 0]) + 1
    assert verdict(B @ B.T) == "strict"


@pytest.mark.parametrize(("last", "expected"), [(1, "strict"), (0, "boundary"), (-1, "not")])
def test_numbers_that_floats_cannot_hold(last, expected):
    big = 2**60
    integers = [[big, -big], [-big, big + last]]
    thirds = [[Fraction(1, 9), Fraction(-1, 3)], [Fraction(-1, 3), 1 + Fraction(last, 10**40)]]
    decimals = [[Decimal("0.01"), Decimal("-0.1")], [Decimal("-0.1"), 1 + last * Decimal("1e-20")]]
    mixed = [[float(big), -big], [-big, big + last]]
    for A in (integers, thirds, decimals, mixed):
        assert verdict(A) == expected
    frame = pd.DataFrame({0: [float(big), -float(big)], 1: [-big, big + last]})
    for A in (np.array(integers), sparse.csr_array(integers), frame):
        assert copositivity(A).verdict == expected


def test_asymmetry_within_rounding_is_kept_exactly():
    assert verdict([[1, -1], [np.nextafter(-1, -2), 1]]) == "not"
    assert verdict([[1, -1], [np.nextafter(-1, 0), 1]]) == "strict"


def test_labels_are_matched():
    cone = cones.Order(nx.DiGraph([("low", "high")]), nonnegative=True)
    A = pd.DataFrame([[1, 0], [0, -1]], index=["high", "low"], columns=["high", "low"])
    assert copositivity(A, cone).verdict == "boundary"
    assert copositivity(-A, cone).verdict == "not"


@pytest.mark.parametrize("kind", ["rows", "rays"])
def test_polyhedral_cones_against_brute_force(kind):
    """Small integer data leave a minimum that is zero or far from it."""
    rng, seen = np.random.default_rng(2), set()
    for _ in range(60):
        vectors = rng.integers(-1, 2, (int(rng.integers(1, 6)), 3)) * 1.0
        A = np.triu(rng.integers(-1, 2, (3, 3)), 1)
        A += A.T + np.diag(rng.integers(0, 3, 3))
        cone = cones.Polyhedral(vectors) if kind == "rows" else cones.Generated(vectors)
        least = -best_on_faces(-A, cone, (row_faces if kind == "rows" else ray_faces)(vectors))[0]
        seen.add(expected := "boundary" if abs(least) < 1e-9 else "strict" if least > 0 else "not")
        assert verdict(A, cone) == expected
    assert seen == {"strict", "boundary", "not"}


def test_cone_with_too_many_rays_to_list():
    cone = cones.Order(nx.DiGraph(nx.complete_bipartite_graph(8, 8).edges))
    X = noise(np.random.default_rng(3), 16)
    assert verdict(X + 2.5 * np.eye(16), cone) == "strict"
    assert verdict(X, cone) == "not"


@pytest.mark.parametrize(("first", "expected"), [(1.001, "strict"), (1, "undecided"), (0.999, "not")])
def test_second_order_cone(first, expected):
    assert verdict(np.diag([first, -1, -1]), cones.SecondOrder(3)) == expected


def test_psd_cone():
    determinant = np.array([[0, 0, 1], [0, -1, 0], [1, 0, 0]])  # twice det Z, on flat vectors
    assert copositivity(determinant + 0.01 * np.eye(3), cones.PSD(2)).verdict == "strict"
    (a, b), (_, c) = copositivity(determinant - 0.01 * np.eye(3), cones.PSD(2)).exact_witness
    assert min(a, c) >= 0
    assert 0 <= 200 * (a * c - b * b) < a * a + 2 * b * b + c * c


def test_no_time_gives_no_verdict():
    assert copositivity(HORN, time_limit=1e-9).verdict == "undecided"


def test_float_witness_is_exactly_negative():
    S = HORN - 1e-13 * np.eye(5)
    z = np.array([Fraction(entry) for entry in decide_copositive(S, np.inf).witness])
    assert (z >= 0).all()
    assert z @ np.vectorize(Fraction, otypes=[object])(S) @ z < 0


def test_report_names_the_witness():
    assert "witness  [1. 1.]" in str(copositivity([[1, -2], [-2, 1]]))


@pytest.mark.parametrize(
    ("A", "cause"),
    [
        ([[1, 2, 3]], "square"),
        ([[1, 2], [3, 4]], "not symmetric"),
        ([[np.nan]], "NaN"),
        ([[1j]], "complex"),
        ([1, 2], "matrix"),
        (np.zeros((0, 0)), "empty"),
        (np.array([["1"]], dtype=object), "exact value"),
        (aslinearoperator(np.eye(2)), "entries"),
    ],
)
def test_bad_input(A, cause):
    with pytest.raises(InputError, match=cause):
        copositivity(A)


def test_limits():
    with pytest.raises(LimitError, match="5,000"):
        copositivity(sparse.eye_array(5001))
    with pytest.raises(LimitError, match="denominator"):
        copositivity([[Fraction(1, 3**20_000)]])
