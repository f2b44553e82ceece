"""The general projection on planted, degenerate and badly scaled forms."""

import contextlib
import os
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from scipy import sparse
from scipy.optimize import isotonic_regression

from coneverify.arrays import norms
from coneverify.cones.form import Block, ConicForm, triangle_metric
from coneverify.cones.form_algebra import dual_form, intersection_form
from coneverify.cones.general import FormProjector
from coneverify.cones.psd import PSD
from coneverify.cones.second_order import Circular, SecondOrder
from coneverify.errors import AccuracyError
from coneverify.kernels import interior
from coneverify.kernels.product import Factor, arrange
from tests.curved.ill_conditioned import nearly_parallel_rows, stretched_block
from tests.curved.planted import planted

COUNT = int(os.environ.get("CONEVERIFY_PLANTED_FORMS", "40"))


def assert_projects(projector, y, expected):
    y = np.asarray(y, dtype=float)
    assert norms(projector.project(y[None])[0] - expected) <= 1e-12 * norms(y)


def inequalities(rows):
    return ConicForm.of(rows, [Block("nonneg", np.shape(rows)[0])])


def cut(block, rows, metric=None):
    """One standard cone, with the further inequalities rows·x ≥ 0."""
    blocks = [block, Block("nonneg", len(rows))]
    return ConicForm.of(np.vstack([np.eye(block.size), rows]), blocks, metric=metric)


@pytest.mark.parametrize(("weak", "scales"), [(0, 0), (0.4, 0), (0.4, 12)])
def test_planted_forms(weak, scales):
    for seed in range(COUNT):
        form, y, x = planted(np.random.default_rng(seed), weak, scales=scales)
        projector = FormProjector(form)
        for scale in (1e-150, 1e150):
            error = projector.project(y[None] * scale)[0] / scale - x
            assert np.linalg.norm(error) <= 1e-12 * np.linalg.norm(y), seed


@pytest.mark.parametrize(
    ("seed", "weak", "scales"), [(910, 0.4, 0), (1228, 0.3, 1), (1688, 0.3, 1), (2952, 0.4, 0)]
)
def test_planted_forms_whose_residual_hides_an_error(seed, weak, scales):
    form, y, x = planted(np.random.default_rng(seed), weak, scales=scales)
    for scale in (1e-150, 1, 1e150):
        assert_projects(FormProjector(form), y * scale, x * scale)


@pytest.mark.parametrize("family", [nearly_parallel_rows, stretched_block])
def test_ill_conditioned_forms_are_right_or_refused(family):
    for seed in (*range(COUNT), 808, 1117, 1324, 1822):
        form, y, x = family(np.random.default_rng(seed))
        with contextlib.suppress(AccuracyError):
            assert_projects(FormProjector(form), y, x)


def test_rows_a_thousandth_apart_are_resolved():
    for seed in range(COUNT):
        form, y, x = nearly_parallel_rows(np.random.default_rng(seed), bits=(5, 11))
        assert_projects(FormProjector(form), y, x)


def test_lift_meets_the_optimality_conditions():
    for seed in range(COUNT):
        form, y, expected = planted(np.random.default_rng(seed), 0.3, scales=1)
        x, u, m = FormProjector(form).lift(y)
        A, B = form.isometric()
        product, order = arrange([Factor(b.kind, b.size, b.alpha) for b in form.blocks])
        s = (A @ x + B @ u)[order]
        errors = np.r_[x - expected, x - y - A.T @ m, B.T @ m, s - product.project(s - m[order])]
        assert np.linalg.norm(errors) <= 1e-11 * np.linalg.norm(y), seed


def test_derivative_and_trace_match_differences():
    for seed in range(COUNT):
        rng = np.random.default_rng(seed)
        form = planted(rng, 0.3)[0]
        projector = FormProjector(form)
        y, steps = rng.normal(size=form.dim), 1e-5 * np.eye(form.dim)
        differences = (projector.project(y + steps) - projector.project(y - steps)) / 2e-5
        assert np.abs(projector.derivative(y) @ np.eye(form.dim) - differences).max() < 1e-6, seed
        assert projector.project_with_trace(y[None])[1] == pytest.approx(
            np.trace(differences), abs=1e-6
        )


def test_derivative_at_a_kink_is_a_limit():
    # The three rows force equalities, so the cone is a line and the derivative is the same everywhere.
    line = np.array([-6.0, 2, 3]) / 7
    projector = FormProjector(inequalities([[-1, -3, 0], [1, 0, 2], [0, 3, -2]]))
    for y in (line, 0 * line):
        assert np.abs(projector.derivative(y) @ np.eye(3) - np.outer(line, line)).max() < 1e-14
    # A redundant row touches the orthant's face, and must not be counted as well.
    projector = FormProjector(inequalities([[1, 0, 0], [0, 1, 0], [1, 1, 0], [1, 2, 0]]))
    limit = projector.derivative(np.array([0.0, 0, 1])) @ np.eye(3)
    assert np.abs(limit - np.diag(np.round(np.diag(limit)))).max() < 1e-14


def test_boundary_points_with_auxiliary_variables():
    # This dual is a sum of cones: on its boundary the summands are barely feasible.
    form = cut(Block("psd", 10), np.eye(10), triangle_metric(4))
    cone, dual = FormProjector(form), FormProjector(dual_form(form))
    points = np.random.default_rng(0).normal(size=(4, 10))
    for y, x in zip(points, cone.project(points), strict=True):
        assert_projects(dual, -y, x - y)
        assert_projects(dual, x - y, x - y)
        assert_projects(cone, y - x, 0 * x)
        for share in (0, 1e-10, 1e-7):
            assert_projects(cone, x + share * (y - x), x)
            assert_projects(cone, share * x + y - x, share * x)


@pytest.mark.parametrize(
    ("form", "ray"),
    [
        (cut(Block("soc", 3), [[-5, 3, 4]]), [5, 3, 4]),
        (cut(Block("exp", 3), [[1, 1, -1]]), [0, 1, 1]),
        (cut(Block("exp", 3), [[0, -1, 0], [1, 0, 0]]), [0, 0, 1]),
        (cut(Block("pow", 3, 0.25), [[-1, -3, 4]]), [1, 1, 1]),
        (cut(Block("pow", 3, 0.25), [[-1, 0, 0]]), [0, 1, 0]),
        (cut(Block("psd", 3), [[-1, -2, -1]], triangle_metric(2)), [1, -np.sqrt(2), 1]),
        # Z₀₀ = 0 forces Z₀₂ = 0, and only then does Z₁₁ ≤ Z₀₂ force the second row to vanish.
        (
            cut(Block("psd", 6), [[-1, 0, 0, 0, 0, 0], [0, 0, 1, -1, 0, 0]], triangle_metric(3)),
            np.eye(6)[5],
        ),
    ],
)
def test_rays_cut_from_curved_cones_have_no_interior(form, ray):
    ray = np.array(ray) / np.linalg.norm(ray)
    cone, dual = FormProjector(form), FormProjector(dual_form(form))
    noise = np.random.default_rng(0).normal(size=(4, ray.size))
    for y in (*noise, ray + 1e-8 * noise[0]):
        assert_projects(cone, y, max(y @ ray, 0) * ray)
        assert_projects(dual, y, y - min(y @ ray, 0) * ray)
    assert (
        np.abs(cone.derivative(ray + noise[0] / 9) @ np.eye(ray.size) - np.outer(ray, ray)).max()
        < 1e-12
    )


def test_lift_refuses_where_no_multiplier_exists():
    projector = FormProjector(cut(Block("soc", 3), [[-1, 1, 0]]))
    assert projector.lift(np.array([1.0, 3, 0]))[0] == pytest.approx([2, 2, 0])
    with pytest.raises(AccuracyError):
        projector.lift(np.array([1.0, 1, 1]))


@pytest.mark.parametrize("slope", [1e-10, 1e-6, 1e6])
def test_narrow_and_wide_cones_with_an_auxiliary_height(slope):
    rows, heights = np.diag([0.0, 1, 1, 0])[:, :3], np.array([[1.0], [0], [0], [-1]])
    rows[3, 0] = slope
    projector = FormProjector(ConicForm.of(rows, [Block("soc", 3), Block("nonneg", 1)], heights))
    points = np.random.default_rng(0).normal(size=(8, 3))
    for y, x in zip(points, Circular(3, np.arctan(slope)).project(points), strict=True):
        assert_projects(projector, y, x)
        assert_projects(projector, x, x)


def test_badly_scaled_rows_and_generators():
    chain = np.diff(np.eye(5), axis=0) * np.array([[1e-9], [1], [1e6], [1e-200]])
    assert_projects(FormProjector(inequalities(chain)), [3, 1, 2, 6, 4], [2, 2, 2, 5, 5])
    rays = np.array([[1, 1, 0, 2], [2, -1, 1, 0], [0, 1, 3, 1]]) * np.array(
        [[2.0**30], [1], [2.0**-20]]
    )
    generated = FormProjector(dual_form(inequalities(rays)))
    assert_projects(generated, [3, 1, 4, 1], np.array([817, 59, 1296, 519]) / 319)


def test_a_long_sparse_chain():
    y = np.random.default_rng(0).normal(size=600) + np.linspace(0, 9, 600)
    chain = sparse.diags_array([-1.0, 1.0], offsets=[0, 1], shape=(599, 600))
    assert_projects(FormProjector(inequalities(chain)), y, isotonic_regression(y).x)


def test_empty_forms_and_exact_answers():
    points = np.array([[0.3, 0.1, 0.2], [-3.0, 1, 1], [0, 0, 0]])
    for form in (ConicForm.of(np.zeros((0, 3)), []), ConicForm.of(np.zeros((3, 3)), [Block("soc", 3)])):
        nearest, traces = FormProjector(form).project_with_trace(points)
        assert np.array_equal(nearest, points) and traces == pytest.approx([3] * 3)
    projector = FormProjector(cut(Block("soc", 3), np.eye(3)))
    assert np.array_equal(projector.project(points), points * [[1], [0], [0]])
    assert projector.project(np.array([[1.0, -1, 2]]))[0, 1] == 0
    assert projector.project(points[:0]).shape == (0, 3)


@pytest.mark.parametrize("solve", [interior.by_clarabel, interior.by_scs])
def test_solvers_read_every_kind_of_block(solve):
    for seed in range(12):
        form, y, x = planted(np.random.default_rng(seed))
        found = solve(FormProjector(form)._system, y)
        assert np.linalg.norm(found.w[: form.dim] - x) <= 1e-4 * np.linalg.norm(y)


def test_pickling_and_threads():
    form = intersection_form([PSD(3).form, SecondOrder(6).form], triangle_metric(3))
    projector, points = FormProjector(form), np.random.default_rng(0).normal(size=(4, 5, 6))
    expected = [projector.project(batch) for batch in points]
    with ThreadPoolExecutor(4) as pool:
        assert np.array_equal(
            list(pool.map(pickle.loads(pickle.dumps(projector)).project, points)), expected
        )


def test_a_narrow_cone_cut_in_half_beside_its_apex():
    form = intersection_form([Circular(5, 1e-6).form, inequalities([[0, 1, 0, 0, 0]])], np.ones(5))
    projector, points = FormProjector(form), np.random.default_rng(0).normal(size=(12, 5))
    mirrored = np.where((np.arange(5) == 1) & (points < 0), 0.0, points)
    for y, x in zip(points, Circular(5, 1e-6).project(mirrored), strict=True):
        for share in (1, 1e-6, 1e-10):
            assert_projects(projector, share * x + y - x, share * x)
