"""Slater's condition: some feasible point is interior to every curved block."""

from __future__ import annotations

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import lsmr

from coneverify.arrays import Array, Sparse
from coneverify.cones.form import Block, ConicForm, triangle_index, triangle_metric

_CLEAR_MARGIN = 1e-7
_LINEAR_ROUNDING = 1e-12


def obstruction(form: ConicForm, may_solve: bool = True) -> Array | None:
    """None if Slater's condition holds. Otherwise an estimate of y ∈ K* with [A B]ᵀWy = 0.

    The estimate is for rows divided by `row_scales`; it is zero if finding one would take a solver
    and `may_solve` is false.
    """
    if form.is_polyhedral:
        return None
    M = sparse.diags_array(1 / row_scales(form)) @ sparse.hstack([form.A, form.B], format="csr")
    widths = abs(M).max(axis=0).toarray().ravel()
    M = sparse.csr_array(M @ sparse.diags_array(1 / np.where(widths, widths, 1.0)))
    centre = np.concatenate([_centre(block) for block in form.blocks])
    for target in (centre, centre + form.rows_of("nonneg"), centre + 0.1 * form.rows_of("nonneg")):
        slack = M @ lsmr(M, target, atol=1e-15, btol=1e-15, maxiter=200)[0]
        if all(_is_inside(block, slack[rows]) for block, rows in form.spans()):
            return None
    return _solve(form, M, centre) if may_solve else np.zeros(centre.size)


def row_scales(form: ConicForm) -> Array:
    """The largest entry of each linear row, or of the curved block that holds the row."""
    scales: Array = abs(sparse.hstack([form.A, form.B], format="csr")).max(axis=1).toarray().ravel()
    for block, rows in form.spans():
        if not block.is_linear:
            scales[rows] = scales[rows].max()
    return np.where(scales, scales, 1.0)


def _centre(block: Block) -> Array:
    if block.is_linear:
        return np.zeros(block.size)
    if block.kind == "psd":
        return 2 - triangle_metric(block.side)
    return {"exp": np.array([-1.0, 1, 1]), "pow": np.array([1.0, 1, 0])}.get(
        block.kind, np.eye(1, block.size)[0]
    )


def _is_inside(block: Block, z: Array) -> bool:
    if block.is_linear:
        return bool((np.abs(z) if block.kind == "zero" else -z).max() <= _LINEAR_ROUNDING)
    if block.kind == "psd":
        return bool(np.linalg.eigvalsh(z[triangle_index(block.side)])[0] > 1e-3)
    if block.kind == "soc":
        return bool(z[0] - np.linalg.norm(z[1:]) > 1e-3)
    return bool(np.linalg.norm(z - _centre(block)) < 0.4)


def _solve(form: ConicForm, M: Sparse, centre: Array) -> Array | None:
    """Maximise t over Mv − t·centre ∈ K and |v| ≤ 1."""
    import clarabel

    order, factors = np.arange(M.shape[0]), []
    for block, rows in form.spans():
        if block.kind == "psd":
            order[rows] = rows.start + triangle_index(block.side)[np.tril_indices(block.side)]
        factors.append(
            {
                "zero": lambda b: clarabel.ZeroConeT(b.size),
                "nonneg": lambda b: clarabel.NonnegativeConeT(b.size),
                "soc": lambda b: clarabel.SecondOrderConeT(b.size),
                "psd": lambda b: clarabel.PSDTriangleConeT(b.side),
                "exp": lambda b: clarabel.ExponentialConeT(),
                "pow": lambda b: clarabel.PowerConeT(b.alpha),
            }[block.kind](block)
        )
    weights, n = np.sqrt(form.row_metric()), M.shape[1]
    conic = sparse.csr_array(sparse.diags_array(weights) @ sparse.hstack([-M, centre[:, None]]))[order]
    box = sparse.eye_array(n, n + 1)
    settings = clarabel.DefaultSettings()
    settings.verbose = False
    settings.chordal_decomposition_enable = False
    settings.tol_feas = settings.tol_gap_abs = settings.tol_gap_rel = 1e-11
    solution = clarabel.DefaultSolver(
        sparse.csc_matrix((n + 1, n + 1)),
        -np.eye(1, n + 1, n)[0],
        sparse.csc_matrix(sparse.vstack([conic, box, -box])),
        np.r_[np.zeros(order.size), np.ones(2 * n)],
        [*factors, clarabel.NonnegativeConeT(2 * n)],
        settings,
    ).solve()
    if solution.x[-1] > max(_CLEAR_MARGIN, 1e3 * solution.r_prim):
        return None
    y = np.empty(order.size)
    y[order] = solution.z[: order.size]
    return np.nan_to_num(y / weights)
