"""Slater's condition: some feasible point is interior to every curved block."""

from __future__ import annotations

from typing import TYPE_CHECKING, cast

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import lsmr

from coneverify.arrays import Array, Indices, Sparse
from coneverify.cones.form import Block, ConicForm, Kind, triangle_index, triangle_metric

if TYPE_CHECKING:
    from coneverify.kernels.conic import System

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


def nearly_regularised(form: ConicForm) -> ConicForm | None:
    """The form on the face that the general projection works in. Its data are rounded."""
    from coneverify.kernels.facial_reduction import reduce

    rows = sparse.diags_array(1 / row_scales(form)) @ sparse.hstack(form.isometric())
    system = reduce(_system(form, rows, form.dim)[0])
    K = system.product
    blocks = [Block("zero", K.zeros), Block("nonneg", K.linear - K.zeros)]
    blocks += [Block(cast(Kind, factor.kind), factor.size, factor.alpha) for factor in K.curved]
    plain = sparse.diags_array(ConicForm.of(system.rows, blocks).row_metric() ** -0.5) @ system.rows
    A = plain[:, : form.dim] @ sparse.diags_array(np.sqrt(form.metric))
    reduced = ConicForm.of(A, blocks, plain[:, form.dim :], form.metric)
    return reduced if obstruction(reduced) is None else None


def _system(form: ConicForm, rows: Sparse, dim: int) -> tuple[System, Indices]:
    """Isometric rows under the form's blocks, as the kernels take them, and the order of those rows."""
    from coneverify.kernels import conic, product

    K, order = product.arrange([product.Factor(b.kind, int(b.size), b.alpha) for b in form.blocks])
    return conic.System(sparse.csr_array(rows)[order], dim, K), order


def _solve(form: ConicForm, M: Sparse, centre: Array) -> Array | None:
    """Project 1 onto the t for which some Mv − t·centre is in K: that gives 1 under Slater, else 0."""
    from coneverify.kernels.interior import by_clarabel

    weights = np.sqrt(form.row_metric())
    system, order = _system(form, sparse.diags_array(weights) @ sparse.hstack([-centre[:, None], M]), 1)
    w, multipliers = by_clarabel(system, np.ones(1))
    slack = system.rows @ w
    violation = np.abs(system.product.project(slack) - slack).max()
    if w[0] > max(0.5, _CLEAR_MARGIN * np.abs(w).max()) and violation < 1e-9:
        return None
    return np.asarray(multipliers[np.argsort(order)] / weights)
