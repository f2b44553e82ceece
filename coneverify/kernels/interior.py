"""Clarabel and SCS on a `System`. Their answers are starting points, whatever status they report."""

from __future__ import annotations

import math
from typing import Any

import clarabel
import numpy as np
import scs
from scipy import sparse

from coneverify.arrays import Array, Sparse
from coneverify.kernels.conic import Solution, System


def by_clarabel(system: System, y: Array) -> Solution:
    """An interior-point solution: it lies inside the set of solutions, not on its edge."""
    product = system.product
    cones = [
        clarabel.ZeroConeT(product.zeros),
        clarabel.NonnegativeConeT(product.linear - product.zeros),
    ]
    order = np.arange(product.size)
    for factor, rows in product.spans():
        if factor.kind == "psd":
            side = math.isqrt(2 * factor.size)
            # Clarabel reads the upper triangle column by column.
            order[rows] = rows.start + np.lexsort(np.triu_indices(side))
            cones.append(clarabel.PSDTriangleConeT(side))
        elif factor.kind == "soc":
            cones.append(clarabel.SecondOrderConeT(factor.size))
        else:
            exponential = factor.kind == "exp"
            cones.append(
                clarabel.ExponentialConeT() if exponential else clarabel.PowerConeT(factor.alpha)
            )
    settings = clarabel.DefaultSettings()
    settings.verbose = settings.chordal_decomposition_enable = False
    settings.max_threads = 1
    settings.tol_gap_abs = settings.tol_gap_rel = settings.tol_feas = 1e-11
    hessian, rows = (
        sparse.diags_array(system.curvature, format="csc"),
        _negated_rows(system)[order].tocsc(),
    )
    cost, zero = _cost(system, y), np.zeros(product.size)
    result = clarabel.DefaultSolver(hessian, cost, rows, zero, cones, settings).solve()
    multipliers = np.empty(product.size)
    multipliers[order] = result.z
    return Solution(np.nan_to_num(result.x), np.nan_to_num(multipliers) * product.slopes)


def by_scs(system: System, y: Array) -> Solution:
    """A first-order solution, for where the interior-point method stalls."""
    result = _run_scs(system, _cost(system, y), np.zeros(system.product.size), 1e-13, 20_000)
    return Solution(np.nan_to_num(result["x"]), np.nan_to_num(result["y"]) * system.product.slopes)


def has_interior(system: System, of_multipliers: bool) -> bool:
    """Whether SCS quickly finds a slack, or a multiplier with Mᵀm = 0, inside every curved factor."""
    centre = system.product.centre
    cost, offset = -centre @ system.rows * of_multipliers, -centre * (not of_multipliers)
    return bool(_run_scs(system, cost, offset, 1e-5, 300)["info"]["status"] == "solved")


def _negated_rows(system: System) -> Sparse:
    return sparse.diags_array(-system.product.slopes) @ system.rows


def _cost(system: System, y: Array) -> Array:
    return np.concatenate([-y, np.zeros(system.rows.shape[1] - system.dim)])


def _run_scs(
    system: System, cost: Array, offset: Array, tolerance: float, steps: int
) -> dict[str, Any]:
    product = system.product
    cones = {
        "z": product.zeros,
        "l": product.linear - product.zeros,
        "q": [factor.size for factor in product.curved if factor.kind == "soc"],
        "s": [math.isqrt(2 * factor.size) for factor in product.curved if factor.kind == "psd"],
        "ep": sum(factor.kind == "exp" for factor in product.curved),
        "p": [factor.alpha for factor in product.curved if factor.kind == "pow"],
    }
    hessian = sparse.diags_array(system.curvature, format="csc")
    data = {"P": hessian, "A": _negated_rows(system).tocsc(), "b": offset, "c": cost}
    solver = scs.SCS(data, cones, eps_abs=tolerance, eps_rel=0.0, max_iters=steps, verbose=False)
    return dict(solver.solve())
