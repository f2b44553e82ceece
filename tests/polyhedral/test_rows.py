"""Polyhedral, Generated and Subspace against exact arithmetic."""

import numpy as np
import pytest
from scipy import linalg, optimize, sparse

from coneverify.cones import ConvexSequence, Generated, Monotone, Polyhedral, Subspace
from coneverify.errors import AccuracyError, InputError
from coneverify.kernels import active_set
from tests.polyhedral import hard_rows
from tests.polyhedral.exact import project_exactly, relative_error

CHAIN = np.diff(np.eye(5), axis=0)
LONG_AND_SHORT = np.array([[1, 1, 0, 2], [2, -1, 1, 0], [0, 1, 3, 1]]) * [[2.0**30], [1], [2.0**-20]]


@pytest.mark.parametrize(
    ("cone", "y", "expected"),
    [
        pytest.param(
            Generated(
                [
                    [-1, 0, 0, -1],
                    [-2, 0, 2, -1],
                    [1, 2, 0, 0],
                    [1, -2, -2, -1],
                    [1, 0, -2, 0],
                    [0, 1, 1, 0],
                ]
            ),
            [-3, 1, -3, 0],
            [-1, 0, -2, -2],
            id="where nnls is silently wrong",
        ),
        pytest.param(
            Generated(LONG_AND_SHORT.astype(np.float32)),
            np.float32([3, 1, 4, 1]),
            np.array([817, 59, 1296, 519]) / 319,
            id="single-precision rays of many lengths",
        ),
        pytest.param(
            Polyhedral(CHAIN), [3e-7, 1e-7, 2e-7, 6e-7, 4e-7], [2e-7] * 3 + [5e-7] * 2, id="tiny data"
        ),
        pytest.param(
            Polyhedral(CHAIN * [[1e-9], [1], [1e6], [1e-9]]),
            [3, 1, 2, 6, 4],
            [2, 2, 2, 5, 5],
            id="row scales",
        ),
        pytest.param(
            Polyhedral([[-1, -3, 0], [1, 0, 2], [0, 3, -2]]),
            [1, 5, 1],
            np.array([-6, 2, 3]) / 7,
            id="rows that sum to zero",
        ),
        pytest.param(
            Polyhedral(np.eye(3, 6)), [1, 1, 1, -5, -5, -5], [1, 1, 1, -5, -5, -5], id="free entries"
        ),
        pytest.param(
            Polyhedral([*np.eye(3), [-1, 1, 0]]), [3, 1, -2], [2, 2, 0], id="bounds and a tie"
        ),
    ],
)
def test_cases_that_other_solvers_get_wrong(cone, y, expected):
    np.testing.assert_allclose(cone.project(y), expected, rtol=4e-16, atol=0)


@pytest.mark.parametrize("family", hard_rows.FAMILIES)
@pytest.mark.parametrize("generated", [False, True])
def test_hard_rows_match_exact_arithmetic(family, generated):
    rng = np.random.default_rng(1)
    medium = [(28, 15)] * (family is not hard_rows.wild_scales)  # whose rationals are too long
    for trial, (m, n) in enumerate([*rng.integers(1, [12, 7], size=(9, 2)), *medium]):
        E, A = np.split(family(rng, m, n), [trial % 3])
        cone = (Generated if generated else Polyhedral)(A, E)
        y = rng.normal(size=n)
        x = project_exactly(A, y, E, generated)
        assert relative_error(cone.project(y), x, y) <= 1e-12
        for kink in (x, y - x):
            expected = project_exactly(A, kink, E, generated)
            assert relative_error(cone.project(kink), expected, kink) <= 1e-12


@pytest.mark.parametrize("shape", [(40, 80), (90, 60), (300, 30)])
@pytest.mark.parametrize("family", hard_rows.FAMILIES)
def test_larger_cones_return_a_planted_point(family, shape):
    """If x is feasible and y − x is a negative sum of rows tight at x, then y projects to x."""
    rng = np.random.default_rng(2)
    A = family(rng, *shape)
    A[:, 0] = np.where(np.arange(len(A)) % 4, np.abs(A).max(axis=1), 0)
    x = np.eye(shape[1])[0]
    tight = A[::4][A[::4].any(axis=1)]
    batch = x - rng.uniform(size=(5, len(tight))) @ (tight / np.abs(tight).max(axis=1, keepdims=True))
    for y, answer in zip(batch, Polyhedral(A).project(batch), strict=True):
        assert relative_error(answer, x, y) <= 1e-12


@pytest.mark.parametrize("shape", [(30, 60), (70, 50)])
def test_the_quick_pass_matches_nnls_on_well_conditioned_rows(shape):
    rng = np.random.default_rng(3)
    A, batch = rng.normal(size=shape), rng.normal(size=(100, shape[1]))
    expected = np.array([A.T @ optimize.nnls(A.T, y)[0] for y in batch])
    np.testing.assert_allclose(Generated(A).project(batch), expected, rtol=0, atol=1e-12)
    np.testing.assert_allclose(Polyhedral(-A).project(batch), batch - expected, rtol=0, atol=1e-12)


@pytest.mark.parametrize("m", [6, 60])
def test_rows_that_are_dependent_to_within_rounding_count_as_dependent(m):
    rng = np.random.default_rng(4)
    A, batch = rng.normal(size=(m, 2 * m)), rng.normal(size=(20, 2 * m))
    free = linalg.null_space(A)
    for cone, expected in [
        (Polyhedral([*A, -rng.uniform(0.5, 2, m) @ A]), batch @ free @ free.T),
        (Polyhedral(np.vstack([A, 0.3 * A, 0.1 * A[1:] + 0.7 * A[:-1]])), Polyhedral(A).project(batch)),
    ]:
        np.testing.assert_allclose(cone.project(batch), expected, rtol=0, atol=1e-12)


def test_rounding_in_low_rank_rows_is_not_amplified():
    rng = np.random.default_rng(9)
    mixing, basis, batch = (rng.normal(size=shape) for shape in [(150, 15), (15, 45), (40, 45)])
    free = linalg.null_space(basis)  # so many rows span their space positively, and all are tight
    inside = batch @ free @ free.T
    for y in (batch, inside):
        np.testing.assert_allclose(Polyhedral(mixing @ basis).project(y), inside, rtol=0, atol=1e-12)


def test_bounds_and_ties_hold_exactly():
    batch = np.random.default_rng(5).normal(size=(200, 30))
    points = Polyhedral([*np.diff(np.eye(30), axis=0), np.eye(30)[0]]).project(batch)
    expected = Monotone(30, nonnegative=True).project(batch)
    np.testing.assert_array_equal(
        np.sign(np.diff(points, prepend=0)), np.sign(np.diff(expected, prepend=0))
    )


def test_the_apex_and_inner_points_are_exact():
    rng = np.random.default_rng(6)
    A, batch = rng.normal(size=(120, 30)), rng.normal(size=(10, 30))
    assert not Polyhedral(A).project(batch).any()
    np.testing.assert_array_equal(Generated(A).project(batch), batch)


@pytest.mark.parametrize("rows", [np.empty((0, 3)), np.zeros((2, 3)), sparse.csr_array((0, 3))])
def test_no_rows(rows):
    y = np.array([1.0, -2.0, 3.0])
    np.testing.assert_array_equal(Polyhedral(rows).project(y), y)
    assert Polyhedral(rows).known_dimension() == Polyhedral(rows).derivative(y).trace() == 3
    for cone in (Generated(rows), Subspace(rows)):
        assert not cone.project(y).any()
        assert cone.known_dimension() == cone.derivative(y).trace() == 0
        assert cone.rays() is None


def test_implicit_equalities_bind_the_derivative_at_a_kink():
    line = np.array([-6, 2, 3]) / 7
    cone = Polyhedral([[-1, -3, 0], [1, 0, 2], [0, 3, -2]])
    np.testing.assert_allclose(
        cone.derivative([-6, 2, 3]) @ np.eye(3), np.outer(line, line), atol=1e-15
    )
    assert cone.project_with_trace_flat(np.array([[-6.0, 2, 3]]))[1] == [1]


@pytest.mark.parametrize("gap", [1, 1e-3, 1e-7, 1e-12])
def test_a_subspace_is_accurate_whatever_its_basis(gap):
    rng = np.random.default_rng(7)
    basis, y = 1 + gap * rng.normal(size=(4, 9)), rng.normal(size=9)
    cone = Subspace([*basis, 2 * basis[0]])
    assert relative_error(cone.project(y), project_exactly([], y, basis, generated=True), y) <= 1e-13
    assert (cone.known_dimension(), cone.dual().known_dimension()) == (4, 5)


def test_duals_swap_the_two_families_and_stay_sparse():
    n = 100_000
    cone = Polyhedral(ConvexSequence(n).form.A)
    assert isinstance(cone.dual(), Generated)
    assert isinstance(cone.dual().dual(), Polyhedral)
    assert (cone.dual().dual().form.A != cone.form.A).nnz == 0
    y = np.random.default_rng(8).normal(size=n)
    np.testing.assert_array_equal(cone.project(y), ConvexSequence(n).project(y))
    np.testing.assert_allclose(cone.dual().project(-y), cone.project(y) - y, atol=1e-14)
    assert cone.dual().rays() is None


def test_forms_hold_the_given_numbers():
    A, E = [[0.1, 3e9], [0, -7]], [[1 / 3, 1]]
    np.testing.assert_array_equal(Polyhedral(A, E).form.A.toarray(), A + E)
    form = Generated(A, E).form
    np.testing.assert_array_equal(form.B.toarray(), [*-np.transpose(A + E), [1, 0, 0], [0, 1, 0]])
    assert [(block.kind, block.size) for block in form.blocks] == [("zero", 2), ("nonneg", 2)]


@pytest.mark.parametrize("kind", [np.array, sparse.csr_array])
@pytest.mark.parametrize("family", [Polyhedral, Generated, Subspace])
def test_rows_are_copied(family, kind):
    rows = kind([[1.0, 0.0]])
    cone = family(rows)
    rows[0, 0] = 0
    assert cone.project([-1 if family is Polyhedral else 1, 0])[0] == (family is not Polyhedral)


def test_a_failed_solve_raises(monkeypatch):
    monkeypatch.setattr(
        active_set, "project_rows", lambda *arguments: arguments[-1].fill(active_set.FAILED)
    )
    with pytest.raises(AccuracyError, match="dependent"):
        Polyhedral([[1, 2]]).project([-1, -1])


@pytest.mark.parametrize(
    ("build", "cause"),
    [
        (lambda: Polyhedral([1, 2]), "A must be a matrix"),
        (lambda: Polyhedral([]), "at least one column"),
        (lambda: Polyhedral([[1, np.nan]]), "NaN"),
        (lambda: Polyhedral([[1, 2]], [[1, 2, 3]]), "A has 2 columns, but equalities has 3"),
        (lambda: Generated([[1j, 2]]), "rays is complex"),
        (lambda: Subspace(np.empty((2, 0))), "basis needs at least one column"),
    ],
)
def test_bad_rows_are_refused(build, cause):
    with pytest.raises(InputError, match=cause):
        build()
