"""Global bounds on a polyhedral cone: a copositive form in the values of its rows."""

from __future__ import annotations

from collections.abc import Iterator

import msgspec
import numpy as np
from scipy import linalg

from coneverify.arrays import Array
from coneverify.certificate.bracket import Bracket
from coneverify.certificate.lifting import LiftedProblem, inverse_and_kernel, rounding_allowance
from coneverify.checker.copositive import CopositivityProof, Nonnegative
from coneverify.checker.exact import as_floats
from coneverify.clock import has_time
from coneverify.search.copositive import decide_copositive
from coneverify.search.splitting import Splitting

_FIRST_STEPS = 20
_USUAL_STEPS = 150  # nearly every tight relaxation is solved by then
_MORE_STEPS = 400
_LEVEL_STEPS = 60
_BISECTIONS = 12
_FEW_ROWS = 16  # the exact method comes first
_MOST_ROWS = 150  # the exact method is hopeless
_PENALTIES = (1.0, 16.0, 256.0, 4096.0, 65536.0)


def bound_polyhedral(problem: LiftedProblem, bracket: Bracket) -> None:
    """The cheap witness first, then the relaxation, then cases; a better point starts it afresh."""
    prover = _Prover(problem, bracket)
    if prover.U is not None:
        problem.find_tight_rows()
        if 0 < len(problem.rows) <= _MOST_ROWS and problem.width == problem.dim and prover.U.size:
            problem.drop_redundant_rows()
        prover = _Prover(problem, bracket)
    while not bracket.is_over:
        best = bracket.value + bracket.noise
        for _ in prover.stages():
            if bracket.is_over or bracket.value > best:
                break
        else:
            return


class _Prover:
    """The rows have values z = U·y at w = T·y + (a line of the cone); U is None for the identity."""

    def __init__(self, problem: LiftedProblem, bracket: Bracket) -> None:
        self.problem, self.bracket, self.count = problem, bracket, len(problem.rows)
        rows, basis = problem.rows, problem.basis
        pattern = rows != 0
        self.is_plain = basis is None and problem.width == problem.dim
        self.is_plain &= bool((pattern.sum(axis=1) == 1).all() and (pattern.sum(axis=0) <= 1).all())
        self.U: Array | None = None
        if self.is_plain:
            self.T = rows.T / (rows**2).sum(axis=1)
            self.lines = np.eye(problem.width)[:, ~pattern.any(axis=0)]
            return
        self.T, self.lines = inverse_and_kernel(rows if basis is None else rows @ basis)
        if basis is not None:
            self.T, self.lines = basis @ self.T, basis @ self.lines
        rank = (problem.width if basis is None else basis.shape[1]) - self.lines.shape[1]
        if rank < self.count:
            self.U = np.linalg.svd(rows @ self.T)[0][:, :rank]
            self.T = self.T @ self.U

    def stages(self) -> Iterator[object]:
        """Ever dearer attempts to close the bracket at its present point, with a pause after each."""
        bracket, problem = self.bracket, self.problem
        lifted = problem.lift(bracket.point)
        self._weight = 1 / (4 + 4 * float(lifted @ lifted))
        slack = problem.rows @ lifted
        is_in_line = np.abs(slack).max(initial=0) < 1e-9
        anchor = None if is_in_line else slack if self.U is None else slack @ self.U
        tight = rounding_allowance(problem.gap_form(bracket.value)) / 2
        tight = bracket.value + (tight if self.is_plain else max(tight, bracket.tolerance / 8))
        loose = max(tight, bracket.value + bracket.tolerance / 2)
        if not has_time(self.count, bracket.share(0.2), _FIRST_STEPS):  # secure a fair bracket first
            self._bisect(bracket.share(0.6))
        steps = _FIRST_STEPS if self.count <= _FEW_ROWS else _USUAL_STEPS
        yield (N := self._split(tight, steps, bracket.share(0.2), anchor))
        bracket.explore()
        yield None
        if self.count > _FEW_ROWS:
            yield (N := self._split(loose, _MORE_STEPS, bracket.share(0.4), anchor))
            for _ in range(4):
                bracket.explore()
                yield None
            self._bisect(bracket.share(1.0 if self.count > _MOST_ROWS else 0.4))
            yield None
        if self.count <= _MOST_ROWS:
            yield from self._by_cases(loose, N, bracket.share(0.9))
            self._bisect(bracket.deadline)

    def _form(self, level: float) -> tuple[Array, Array] | None:
        """The form in y, minimised along the lines, and the map from y to that minimum."""
        reserve = (level - self.bracket.value) * self._weight
        Q, T = self.problem.gap_form(level, min(reserve, self.bracket.tolerance)), self.T
        if self.lines.size:
            along = self.lines.T @ Q
            try:
                T = T - self.lines @ linalg.cho_solve(linalg.cho_factor(along @ self.lines), along @ T)
            except linalg.LinAlgError:
                top = np.linalg.eigh(along @ self.lines)[1][:, 0]
                self.bracket.explore((self.lines @ top)[None, : self.problem.dim])
                return None
        form = T.T @ Q @ T
        return (form + form.T) / 2, T

    def _split(self, level: float, steps: int, deadline: float, anchor: Array | None = None) -> Array:
        """Look for N ≥ 0 that proves the level, and return the last one tried."""
        problem, N = self.problem, np.zeros((self.count, self.count))
        if not has_time(max(self.count, problem.width), deadline, 2) or not (
            found := self._form(level)
        ):
            return N
        if found[0].size:
            splitting = Splitting(found[0], self.U, anchor)
            succeeded, N = splitting.run(steps, deadline), splitting.N
            if not succeeded:
                if problem.width > problem.dim:
                    return N
                level = problem.top_eigenvalue(problem.rows.T @ N @ problem.rows)  # any N gives a bound
        self._submit(level, N, CopositivityProof([Nonnegative()]))
        return N

    def _bisect(self, deadline: float) -> None:
        """Lower the bound towards the value of the relaxation."""
        bracket, floor = self.bracket, self.bracket.value
        for _ in range(_BISECTIONS):
            if bracket.is_over:
                return
            level = (floor + bracket.proof.upper) / 2
            self._split(level, _LEVEL_STEPS, deadline)
            floor = level if bracket.proof.upper > level + bracket.tolerance else floor

    def _by_cases(self, level: float, N: Array, deadline: float) -> Iterator[None]:
        """Decide the level exactly. A witness leads to a better point, or to a steeper penalty."""
        if not (found := self._form(level)):
            yield
            return
        (form, T), U = found, self.U
        for penalty in _PENALTIES[: 1 if U is None else None]:
            S = form
            if U is not None:
                # Off the range of U any form will do: one that is stationary at the point, and steep.
                off = np.eye(self.count) - U @ U.T
                S = N + U @ (form - U.T @ N @ U) @ U.T + penalty * np.abs(form).max() * off
                S = (S + S.T) / 2
            decision = decide_copositive(S, deadline)
            if decision.exact_witness is None:
                if decision.proof is not None:
                    self._submit(level, S, decision.proof)
                yield
                return
            z = as_floats(decision.exact_witness)[0]
            hint = (T @ (z if U is None else z @ U))[None, : self.problem.dim]
            self.bracket.explore(hint)
            yield

    def _submit(self, level: float, S: Array, proof: CopositivityProof) -> None:
        problem, bracket = self.problem, self.bracket
        terms = {"S": S, "copositivity": proof} if self.count else {}
        draft, subtracted = bracket.draft(level, **terms), problem.rows.T @ S @ problem.rows
        if self.is_plain and not self.lines.size:  # here the rounding is known, so no trial is needed
            upper = level + rounding_allowance(problem.gap_form(level), subtracted)
            bracket.offer(msgspec.structs.replace(draft, upper=upper, lifting=problem.lifting))
        else:
            bracket.offer(problem.confirmed(draft, subtracted, bracket.proof.upper))
