"""Global bounds on cones with curved blocks: the S-lemma, or else a semidefinite relaxation."""

from __future__ import annotations

import contextlib
import math
import time
import warnings
from typing import Any

import numpy as np
from scipy import linalg, sparse

from coneverify.arrays import Array, unit
from coneverify.certificate.bracket import Bracket
from coneverify.certificate.lifting import LiftedProblem
from coneverify.checker.bound import Term
from coneverify.checker.cone import symmetric_positions
from coneverify.checker.copositive import CopositivityProof, Nonnegative
from coneverify.clock import has_time
from coneverify.cones.form import Block, triangle_metric

MAX_RELAXED = 120  # variables, and rows with cuts
MAX_PSD_SIDE = 12  # for the products of a PSD block with itself
_MAX_COEFFICIENTS = 2_000_000
_INTERIOR_POINT = 40
_INSIDE = 1e-13
_TANGENTS = (-4.0, -2.0, -1.0, 0.0, 1.0, 2.0, 4.0)


def bound_curved(problem: LiftedProblem, bracket: Bracket) -> None:
    blocks = [
        (index, block, problem.scaled[span].toarray())
        for index, (block, span) in enumerate(problem.form.spans())
        if not block.is_linear
    ]
    if problem.width == problem.dim:
        for index, block, rows in blocks[:4]:
            if block.kind == "soc" and not bracket.is_over:
                _s_lemma(problem, bracket, index, rows)
    if not bracket.is_over:
        bracket.explore()
    if not bracket.is_over and max(problem.width, len(problem.rows)) <= MAX_RELAXED:
        _Relaxation(problem, bracket, blocks).solve()


def _lorentz(rows: Array) -> Array:
    """The form z₀² − ‖z₁…‖² of a second-order block."""
    return np.asarray(np.outer(rows[0], rows[0]) - rows[1:].T @ rows[1:])


def _s_lemma(problem: LiftedProblem, bracket: Bracket, index: int, rows: Array) -> None:
    """Minimise the convex function τ ↦ λmax(X + τ·J), which is exact for a single block."""
    form = _lorentz(rows)
    X, J = problem.restricted(problem.X), problem.restricted(form)
    basis = np.eye(len(X)) if problem.basis is None else problem.basis
    point = bracket.point @ basis
    normal = J @ point
    guess = normal @ (bracket.value * point - X @ point) / max(float(normal @ normal), 1e-300)
    tau, low, high, best, ends = max(float(guess), 0.0), 0.0, math.inf, (math.inf, 0.0), {}
    for _ in range(100):
        if not has_time(len(X), bracket.deadline):
            break
        values, vectors = linalg.eigh(X + tau * J, subset_by_index=[len(X) - 1] * 2)
        best, top = min(best, (float(values[0]), tau)), vectors[:, 0]
        rises = bool(top @ J @ top > 0)
        ends[rises] = top
        low, high = (low, tau) if rises else (tau, high)
        if best[0] <= bracket.value + bracket.quadratic.noise or high - low <= 1e-15 * max(low, 1):
            break
        tau = (low + high) / 2 if high < math.inf else 4 * low + 1
    if ends:
        draft = bracket.draft(best[0], curvatures=[Term(index, np.sqrt([best[1] / 2]))])
        bracket.offer(problem.confirmed(draft, best[1] * form, bracket.proof.upper))
    if ends and not bracket.is_over:
        # The maximiser lies between the top eigenvectors on the two sides of the best multiplier.
        tops = np.array(list(ends.values())) @ basis.T
        hints = np.vstack([tops, tops[0] + tops[-1] / 2, tops[0] - tops[-1] / 2])
        bracket.explore(np.vstack([hints, -hints]))


class _Relaxation:
    """The best sum of: products of rows and cuts, each of those times a cut that is yet to be chosen,
    and the quadratic inequalities of second-order and PSD blocks."""

    def __init__(self, problem: LiftedProblem, bracket: Bracket, blocks: list[Any]) -> None:
        self.problem, self.bracket, self.blocks = problem, bracket, blocks
        lifted = problem.lift(bracket.point)
        self.reserve = bracket.tolerance / (8 + 8 * float(lifted @ lifted))
        cuts = [(i, y, y @ rows) for i, block, rows in blocks for y in _cuts(block, rows @ lifted)]
        cuts = cuts[: MAX_RELAXED - len(problem.rows)]
        self.cuts = [Term(index, y) for index, y, _ in cuts]
        self.rows = np.vstack([problem.rows, *(row for _, _, row in cuts)])

    def solve(self) -> None:
        import cvxpy as cp

        problem, rows, count = self.problem, self.rows, len(self.rows)
        basis = np.eye(problem.width) if problem.basis is None else problem.basis
        size, linear = basis.shape[1], sparse.csr_array(rows @ basis)
        level, N = cp.Variable(), cp.Variable((count, count), symmetric=True)
        constraints, partners, curvatures = [N >= 0], {}, {}
        budget = _MAX_COEFFICIENTS - linear.nnz**2
        if budget < 0:
            return
        total = linear.T @ N @ linear
        for index, block, block_rows in self.blocks:
            z = sparse.csr_array(block_rows @ basis)
            if block.kind == "soc":
                curvatures[index] = cp.Variable(nonneg=True)
                total += curvatures[index] * _lorentz(z.toarray())
            elif block.kind == "psd" and block.side <= MAX_PSD_SIDE and 4 * z.nnz**2 < budget:
                side, budget = block.side, budget - 4 * z.nnz**2
                W = curvatures[index] = cp.Variable((side**2, side**2), PSD=True)
                Z = z[symmetric_positions(side).ravel()]
                total += Z.T @ cp.reshape(cp.vec(W, "C")[_shuffle(side)], W.shape, "C") @ Z
            if (
                block.kind in ("soc", "psd")
                and z.nnz * linear.nnz < budget
                and count * block.size < 4000
            ):
                budget -= z.nnz * linear.nnz
                Y = partners[index] = cp.Variable((count, block.size))
                total += linear.T @ Y @ z
                if block.kind == "soc":
                    constraints.append(cp.SOC(Y[:, 0], Y[:, 1:], axis=1) if block.size > 1 else Y >= 0)
                else:
                    halves, places = 1 / triangle_metric(block.side), symmetric_positions(block.side)
                    for y in Y:
                        entries = cp.multiply(y, halves)[places.ravel()]
                        constraints.append(cp.reshape(entries, places.shape, "C") >> 0)
        fixed = problem.restricted(problem.gap_form(0.0, self.reserve))
        metric = basis[: problem.dim].T @ basis[: problem.dim]
        constraints.append(level * metric + fixed - total >> 0)
        program = cp.Problem(cp.Minimize(level), [*constraints, level >= self.bracket.value - 1])
        first_order = cp.SCS, "time_limit_secs", {"eps": 1e-10, "max_iters": 20_000}
        tolerances = dict.fromkeys(("tol_gap_abs", "tol_gap_rel", "tol_feas"), 1e-12)
        is_small = max([size**2, *(v.size for v in curvatures.values())]) <= _INTERIOR_POINT**2
        for solver, limit, options in [(cp.CLARABEL, "time_limit", tolerances)] * is_small + [
            first_order
        ]:
            seconds = min(0.8 * (self.bracket.deadline - time.monotonic()), 1e6)
            if self.bracket.is_over or seconds <= 0:
                return
            # The solver's status and warnings mean nothing: the bound is recomputed from its answer.
            with warnings.catch_warnings(action="ignore"), contextlib.suppress(cp.SolverError):
                program.solve(solver=solver, **{limit: seconds}, **options)
            if level.value is None or not np.isfinite(level.value):
                continue
            values = ({i: v.value for i, v in group.items()} for group in (partners, curvatures))
            self._submit(float(level.value), np.maximum(N.value, 0), *values)
            if not self.bracket.is_over and (moments := constraints[-1].dual_value) is not None:
                hints = (basis @ np.linalg.eigh(moments)[1][:, -2:]).T[:, : problem.dim]
                self.bracket.explore(np.vstack([hints, -hints]))
            if level.value > self.bracket.value + 1e3 * self.bracket.tolerance:
                return  # the relaxation is loose, and more digits will not help

    def _submit(self, level: float, N: Array, partners: Any, curvatures: Any) -> None:
        """Move the solver's answer into its cones, and let the checker's test find the bound."""
        problem, cuts, terms = self.problem, list(self.cuts), []
        rows, pairs, total = [self.rows], [], np.zeros((problem.width,) * 2)
        for index, block, z in self.blocks:
            for row, y in enumerate(partners.get(index, ())):
                if (length := np.abs(y).max()) > 1e-13:
                    cuts.append(Term(index, _inside(block, y / length)))
                    rows.append(cuts[-1].values @ z)
                    pairs.append((row, length / 2))
            if index in curvatures and block.kind == "soc":
                tau = max(float(curvatures[index]), 0.0)
                terms.append(Term(index, np.sqrt([tau / 2])))
                total += tau * _lorentz(z)
            elif index in curvatures:
                values, vectors = np.linalg.eigh(curvatures[index])
                factors = vectors[:, values > 1e-13] * np.sqrt(values[values > 1e-13])
                terms += [Term(index, factor / math.sqrt(2)) for factor in factors.T]
                Z = z[symmetric_positions(block.side).ravel()]
                total += (
                    Z.T @ (factors @ factors.T).ravel()[_shuffle(block.side)].reshape(len(Z), -1) @ Z
                )
        S = np.pad((N + N.T) / 2, (0, len(pairs)))
        for place, (row, weight) in enumerate(pairs, len(N)):
            S[row, place] = S[place, row] = weight
        stacked = np.vstack(rows)
        total += stacked.T @ S @ stacked
        total = (total + total.T) / 2
        if problem.width == problem.dim:
            level = problem.top_eigenvalue(total)
        proof = CopositivityProof([Nonnegative()])
        draft = self.bracket.draft(level, cuts=cuts, S=S, copositivity=proof, curvatures=terms)
        self.bracket.offer(problem.confirmed(draft, total, self.bracket.proof.upper))


def _shuffle(side: int) -> Any:
    """Reorders the entries of vec(F)·vec(F)ᵀ into the matrix of the form Z ↦ ⟨ZF, FZ⟩."""
    return np.arange(side**4).reshape((side,) * 4).transpose(2, 0, 3, 1).ravel()


def _inside(block: Block, y: Array) -> Array:
    """A vector beside y, of size about one, that is exactly in the dual of a self-dual block."""
    if block.kind == "soc":
        return np.append(max(y[0], np.linalg.norm(y[1:])) + _INSIDE, y[1:])
    metric = triangle_metric(block.side)
    lowest = np.linalg.eigvalsh((y / metric)[symmetric_positions(block.side)])[0]
    return np.asarray(y + (metric == 1) * (max(-lowest, 0) + block.side * _INSIDE))


def _cuts(block: Block, z: Array) -> list[Array]:
    """Vectors of a block's dual cone, chosen for its slack z at the best point."""
    if block.kind == "soc":  # the axis, and the normal at z
        normal = np.r_[np.linalg.norm(z[1:]), -z[1:]]
        return [np.eye(1, len(z))[0], *([_inside(block, unit(normal))] if normal.any() else [])]
    if block.kind == "psd":  # the trace, and z itself
        metric = triangle_metric(block.side)
        return [2 - metric, *([_inside(block, unit(z * metric))] if z.any() else [])]
    safe = 1 - _INSIDE
    cuts: list[Any]
    if block.kind == "exp":
        here = [np.clip(z[0] / z[1], -20, 20)] if z[1] > 0 else []
        cuts = [[-1, t - 1, math.exp(-t) / safe] for t in (*here, *_TANGENTS)] + [[0, 1, 0], [0, 0, 1]]
    else:
        a = float(block.alpha or 0)
        here = [np.clip(math.log(z[1] / z[0]), -20, 20)] if min(z[:2]) > 0 else []
        cuts = [[1, 0, 0], [0, 1, 0]] + [
            [a * math.exp((1 - a) * t), (1 - a) * math.exp(-a * t), sign * safe]
            for t in (*here, *_TANGENTS[1:-1])
            for sign in (1, -1)
        ]
    return list(unit(np.array(cuts, dtype=float)))
