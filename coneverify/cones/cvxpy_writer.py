"""Write a cone as CVXPY constraints."""

from __future__ import annotations

import cvxpy as cp
import numpy as np
from scipy import sparse

from coneverify.cones.base import Cone
from coneverify.cones.form import Block, triangle_index
from coneverify.errors import InputError


def write_constraints(cone: Cone, x: cp.Expression) -> list[cp.Constraint]:
    """Constraints that hold when `x` is in the cone, with auxiliary variables of their own."""
    form = cone.required_form("writing CVXPY constraints")
    if not isinstance(x, cp.Expression) or not x.is_affine() or x.is_complex():
        raise InputError(f"x must be a real affine CVXPY expression, not {x!r}")
    if x.shape != tuple(cone.shape):
        raise InputError(f"x has shape {x.shape}, but the cone's points have shape {cone.shape}")
    constraints = []
    if cone.symmetric:
        entries = x[np.triu_indices(cone.shape[0])]
        if not x.is_symmetric() and x.size > 1:
            constraints.append(cp.upper_tri(x) == cp.upper_tri(x.T))
        A = form.A
    else:
        entries = cp.vec(x, order="C")
        A = form.A @ sparse.diags_array(1 / np.sqrt(form.metric))
    auxiliary = cp.Variable(form.auxiliary_dim) if form.auxiliary_dim else None
    for block, rows in form.spans():
        z = A[rows] @ entries
        constraints.append(_membership(z if auxiliary is None else z + form.B[rows] @ auxiliary, block))
    return constraints


def _membership(z: cp.Expression, block: Block) -> cp.Constraint:
    if block.kind == "zero":
        return z == 0
    if block.kind == "nonneg" or block.size == 1:
        return z >= 0
    if block.kind == "soc":
        return cp.SOC(z[0], z[1:])
    if block.kind == "exp":
        return cp.ExpCone(z[0], z[1], z[2])
    if block.kind == "pow":
        return cp.PowCone3D(z[0], z[1], z[2], block.alpha)
    return cp.reshape(z[triangle_index(block.side).ravel()], (block.side,) * 2, order="C") >> 0
