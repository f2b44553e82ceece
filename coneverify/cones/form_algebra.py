"""The algebra of cones, carried out on conic forms."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy import sparse

from coneverify.arrays import Array, Matrix, Sparse
from coneverify.cones.form import Block, ConicForm

# (u, v, w) is in the dual of the exponential cone when (u − v, −u, w) is in the cone itself.
_EXPONENTIAL_DUAL = np.array([[1.0, -1.0, 0.0], [-1.0, 0.0, 0.0], [0.0, 0.0, 1.0]])


def negated_form(form: ConicForm) -> ConicForm:
    return replace(form, A=-form.A)


def dual_form(form: ConicForm) -> ConicForm:
    """{z : metric·z = AᵀWy, BᵀWy = 0, y ∈ K*}, with W the metric of the rows.

    Its closure is the dual cone if there are no auxiliary variables or if Slater's condition holds.
    """
    pairing = sparse.hstack([form.A, form.B]).T @ sparse.diags_array(form.row_metric())
    membership = sparse.block_diag([sparse.csr_array((0, 0)), *map(_dual_rows, form.blocks)])
    ties = pairing.shape[0]
    A = sparse.eye_array(ties + membership.shape[0], form.dim) @ sparse.diags_array(form.metric)
    blocks = [Block("zero", ties), *(block for block in form.blocks if block.kind != "zero")]
    return ConicForm.of(A, blocks, sparse.vstack([-pairing, membership]), form.metric)


def _dual_rows(block: Block) -> Sparse:
    """T such that y is in the dual of the block's cone when Ty is in that cone."""
    if block.kind == "exp":
        return sparse.csr_array(_EXPONENTIAL_DUAL)
    if block.alpha is not None:
        return sparse.diags_array([1 / block.alpha, 1 / (1 - block.alpha), 1.0])
    return sparse.eye_array(0 if block.kind == "zero" else block.size, block.size)


def intersection_form(forms: Sequence[ConicForm], metric: Array) -> ConicForm:
    A = sparse.vstack([in_metric(form, metric).A for form in forms])
    return _stacked(A, forms, metric)


def product_form(forms: Sequence[ConicForm]) -> ConicForm:
    A = sparse.block_diag([form.A for form in forms])
    return _stacked(A, forms, np.concatenate([form.metric for form in forms]))


def sum_form(forms: Sequence[ConicForm], metric: Array) -> ConicForm:
    pair = product_form([in_metric(form, metric) for form in forms])
    return _plain_image(pair, sparse.hstack([sparse.eye_array(metric.size)] * len(forms)), metric)


def image_form(form: ConicForm, M: Matrix) -> ConicForm:
    on_entries = sparse.csr_array(M) @ sparse.diags_array(np.sqrt(form.metric))
    return _plain_image(form, on_entries, np.ones(M.shape[0]))


def preimage_form(form: ConicForm, M: Matrix) -> ConicForm:
    entries = sparse.csr_array(M, copy=True)
    entries.data /= np.repeat(np.sqrt(form.metric), np.diff(entries.indptr))
    return ConicForm.of(form.A @ entries, form.blocks, form.B)


def in_metric(form: ConicForm, metric: Array) -> ConicForm:
    """The same flat vectors, written in the entries of another metric."""
    return replace(form, A=form.A @ sparse.diags_array(np.sqrt(metric / form.metric)), metric=metric)


def _stacked(A: Sparse, forms: Sequence[ConicForm], metric: Array) -> ConicForm:
    blocks = [block for form in forms for block in form.blocks]
    return ConicForm.of(A, blocks, sparse.block_diag([form.B for form in forms]), metric)


def _plain_image(form: ConicForm, M: Sparse, metric: Array) -> ConicForm:
    A = sparse.eye_array(metric.size + form.A.shape[0], metric.size)
    B = sparse.block_array([[-M, None], [form.A, form.B]])
    return ConicForm.of(A, [Block("zero", metric.size), *form.blocks], B, metric)
