"""Tangent cones, block by block. Under Slater's condition these combine to the whole cone's."""

from __future__ import annotations

import numpy as np
from scipy import sparse

from coneverify.arrays import Array, Matrix, norms, unit
from coneverify.cones.base import Cone
from coneverify.cones.facial_reduction import regularised
from coneverify.cones.form import Block, ConicForm, triangle_index, triangle_metric
from coneverify.cones.slater import nearly_regularised
from coneverify.errors import AccuracyError, InputError

_MEMBERSHIP = 1e-9
_ACTIVE = 1e-11


def located(cone: Cone, x: Array) -> tuple[Array, float]:
    """A nonzero flat x as a unit point of the cone, and the slack that still counts as zero."""
    x = unit(x)
    point = cone.project_flat(x)
    distance = float(norms(x - point))
    if distance > _MEMBERSHIP:
        raise InputError(f"x is not in the cone: it is {distance:.3g}·‖x‖ away. Project it first")
    return point, _ACTIVE + 10 * distance


def tangent_form(cone: Cone, form: ConicForm, x: Array) -> ConicForm:
    """The form of the tangent cone at a nonzero flat vector of the cone."""
    point, activity = located(cone, x)
    regular = regularised(form) or nearly_regularised(form)
    if regular is None:
        raise AccuracyError(
            "the tangent cone cannot be found reliably: no point of the cone is clearly interior to "
            "its curved constraints. Describe the cone within the face that it lies in"
        )
    form, entries = regular, point / np.sqrt(form.metric)
    if form.auxiliary_dim:
        from coneverify.cones.general import FormProjector

        try:
            entries = np.r_[entries, FormProjector(form).lift(point)[1]]
        except AccuracyError as error:
            raise AccuracyError(
                "the tangent cone cannot be found reliably: no values of the auxiliary variables "
                "were found for x, which may be only a limit of the points that they describe"
            ) from error
    M = sparse.hstack([form.A, form.B], format="csr")
    slack, tolerance = M @ entries, activity * _row_sizes(form, entries[form.dim :])
    blocks, maps = [], [sparse.csr_array((0, 0))]
    for block, rows in form.spans():
        limit = tolerance[rows] if block.is_linear else tolerance[rows].max()
        new_block, combination = _linearised(block, slack[rows], limit)
        blocks.append(new_block)
        maps.append(sparse.csr_array(combination))
    T = sparse.block_diag(maps)
    return ConicForm.of(T @ form.A, blocks, T @ form.B, form.metric)


def _row_sizes(form: ConicForm, u: Array) -> Array:
    """How large each row's terms can be at a unit point. Auxiliary variables have their own units."""
    sizes = abs(form.A).max(axis=1).toarray().ravel()
    if not u.size:
        return np.asarray(sizes)
    per_size = sparse.diags_array(np.divide(1, sizes, out=np.zeros(sizes.size), where=sizes > 0))
    influence = abs(per_size @ form.B).max(axis=0).toarray().ravel()
    units = np.maximum(np.abs(u), 1 / np.where(influence, influence, 1.0))
    return np.asarray(sizes + abs(form.B) @ units)


def _linearised(block: Block, s: Array, tolerance: Array) -> tuple[Block, Matrix]:
    """The block's tangent cone at s, as a block on combinations of its rows."""
    identity = sparse.eye_array(block.size, format="csr")
    if block.kind == "nonneg":
        return Block("nonneg", int(np.sum(s <= tolerance))), identity[s <= tolerance]
    if block.kind == "zero" or np.abs(s).max() <= tolerance:
        return block, identity
    if block.kind == "psd":
        return _on_the_kernel(s[triangle_index(block.side)], float(tolerance))
    normals = unit(np.reshape(_inward_normals(block, s, float(tolerance)), (-1, block.size)))
    active = normals[normals @ s <= tolerance]
    return Block("nonneg", len(active)), active


def _on_the_kernel(S: Array, tolerance: float) -> tuple[Block, Array]:
    """NᵀZN ⪰ 0, for N a basis of the kernel of S."""
    values, vectors = np.linalg.eigh(S)
    N = vectors[:, values <= tolerance].T
    (a, b), (i, j) = np.triu_indices(len(N)), np.triu_indices(len(S))
    left, right = N[a], N[b]
    rows = (left[:, i] * right[:, j] + left[:, j] * right[:, i]) * (triangle_metric(len(S)) / 2)
    return Block("psd", a.size), rows


def _inward_normals(block: Block, s: Array, tolerance: float) -> list[Array]:
    """Normals of the supporting planes nearest to s, which is not the apex."""
    if block.kind == "soc":
        return [np.r_[1.0, -unit(s[1:])]] if s[1:].any() else []
    x, y, z = s
    axes = np.eye(3)
    if block.alpha is None:
        if y <= tolerance:
            return [axes[1], axes[2]]
        ratio = min(x / y, 300.0)
        return [np.array([-np.exp(ratio), (ratio - 1) * np.exp(ratio), 1.0])]
    if min(x, y) <= 0 or abs(z) <= tolerance:
        return [axes[0], axes[1]]
    # The plane that touches where (x, y, z) would reach the boundary by moving along its last axis.
    mean = x**block.alpha * y ** (1 - block.alpha)
    return [np.array([block.alpha * mean / x, (1 - block.alpha) * mean / y, -np.sign(z)])]
