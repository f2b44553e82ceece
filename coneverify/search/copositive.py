"""Decide whether a matrix is copositive on the orthant, with a proof or a witness.

The exact method grows supports one index at a time. Whenever it has worked for a while, it tries to
close its widest open case at a stroke, as a positive definite matrix plus a nonnegative one.
"""

from __future__ import annotations

import time
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from flint import fmpz_mat

from coneverify.arrays import Array, Indices, unit
from coneverify.checker.copositive import (
    Case,
    CopositivityProof,
    Definite,
    Direction,
    Nonnegative,
    Rules,
    Semidefinite,
    Step,
)
from coneverify.checker.exact import as_floats, as_integers
from coneverify.checker.fields import Integers
from coneverify.checker.outcome import Rejected, Unsupported
from coneverify.clock import has_time
from coneverify.cones.orthant import Orthant
from coneverify.optimality.polish import polish
from coneverify.optimality.quadratic import ROUNDOFF, Quadratic
from coneverify.search.ascent import climb
from coneverify.search.double_description import reduced
from coneverify.search.integer_algebra import from_flint, is_quick, kernel_vector, shortened
from coneverify.search.splitting import Splitting

MAX_STEPS = 200_000
_SMALL = 7  # so few indices are settled faster by the exact method
_MEDIUM = 60  # up to here a few splitting steps cost less than a local search
_PATIENCE = 40  # exact steps between two attempts on a whole case
_NEARLY_ZERO = 1e-9


@dataclass(frozen=True)
class Decision:
    """With neither a proof nor an exact witness, a limit was reached."""

    proof: CopositivityProof | None = None
    """It is strict unless there is a `zero`."""
    zero: Integers | None = None
    """A nonzero z ≥ 0 with ⟨z, Sz⟩ = 0."""
    exact_witness: Integers | None = None
    """A z ≥ 0 with ⟨z, Sz⟩ < 0."""
    witness: Array | None = None
    """The same in floats, unless rounding spoils it."""


class _Refuted(Exception):
    """Carries an exact witness out of the search."""


def decide_copositive(S: Any, deadline: float) -> Decision:
    """Decide exactly, for a dense symmetric matrix of floats or Python integers."""
    try:
        if (S.diagonal() < 0).any():
            raise _Refuted(_spread(len(S), [int(S.diagonal().argmin())], [1]))
        return _Search(S, deadline).run()
    except Unsupported:
        return Decision()
    except _Refuted as refuted:
        exact = refuted.args[0]
        rounded = as_floats(exact)[0]
        holds = _exact_value(S, as_integers(rounded)[0]) < 0
        return Decision(exact_witness=exact, witness=rounded if holds else None)


@dataclass
class _Frame:
    """An open case, the place of its step in the proof, and the cases which that step leaves."""

    case: Case
    start: int
    rest: Iterator[Case]
    tried: bool


class _Search:
    def __init__(self, S: Any, deadline: float) -> None:
        self.rules, self.deadline, self.size = Rules(S, strict=False), deadline, len(S)
        self.S, self.floats = S, self.rules.floats
        self.steps: list[Step] = []
        self.stack: list[_Frame] = []
        empty = np.flatnonzero(S.diagonal() == 0)
        self.zero = _spread(self.size, empty[:1], [1]) if empty.size else None
        self.rng = np.random.default_rng(0)
        exponents = np.frexp(np.maximum(self.floats.diagonal(), 2.0**-200))[1]
        self.scales = np.ldexp(1.0, -(exponents // 2) * (self.floats.diagonal() > 0))
        self.balanced = self.floats * self.scales * self.scales[:, None]

    def run(self) -> Decision:
        root = Case(np.zeros(self.size, dtype=bool), np.ones(self.size, dtype=bool))
        if not self._at_once(root, effort=8):
            if not has_time(self.size, self.deadline - 1e-6 * self.size**2, 0):
                return Decision()
            self._grow(root)
            self.stack[0].tried = True
        credit = 0
        while self.stack:
            if len(self.steps) > MAX_STEPS or time.monotonic() > self.deadline:
                return Decision()
            credit += 1
            if credit > _PATIENCE:
                credit = self._revisit()
            elif (case := next(self.stack[-1].rest, None)) is None:
                self.stack.pop()
            else:
                self._grow(case)
        return Decision(CopositivityProof(self.steps, strict=self.zero is None), self.zero)

    def _revisit(self) -> int:
        """Try the widest untried case at a stroke, and return the credit that is left."""
        depth = next((i for i, frame in enumerate(self.stack) if not frame.tried), None)
        if depth is None:
            return 0
        frame = self.stack[depth]
        frame.tried = True
        if depth and (frame.case.allowed == self.stack[depth - 1].case.allowed).all():
            return _PATIENCE
        stack, steps = self.stack[depth:], self.steps[frame.start :]
        del self.stack[depth:], self.steps[frame.start :]
        if self._at_once(frame.case, effort=1):
            return _PATIENCE - 2
        self.stack += stack
        self.steps += steps
        return -2 * _PATIENCE

    def _take(self, case: Case, step: Step, tried: bool = False) -> bool:
        """Add a step to the proof if the checker's rule accepts it."""
        try:
            rest = self.rules.apply(case, step)
        except Rejected:
            return False
        self.stack.append(_Frame(case, len(self.steps), iter(rest), tried or rest == ()))
        self.steps.append(step)
        return True

    def _at_once(self, case: Case, effort: int) -> bool:
        """The sufficient tests, from the cheapest on, with a search for a witness among them."""
        if self._take(case, Nonnegative()):
            return True
        allowed = np.flatnonzero(case.allowed)
        size, block = len(allowed), self.floats[np.ix_(allowed, allowed)]
        if not has_time(size, self.deadline, 0.1):
            return False
        positive = np.maximum(block - np.diag(block.diagonal()), 0)
        if self._take(case, Definite()) or (positive.any() and self._take(case, Definite(positive))):
            return True
        if size <= _SMALL or not has_time(size, self.deadline, 0.3):
            return False
        safe = block - 8 * (size + 8) * ROUNDOFF * np.linalg.norm(block) * np.eye(size)
        free = Splitting(safe)
        if size <= _MEDIUM and self._by_splitting(case, free, 12):
            return True
        lowest, value = self._lowest(allowed, effort)
        if value > 8 * size**2 * ROUNDOFF:
            anchored = Splitting(safe, anchor=lowest * self.scales[allowed])
            if any(self._by_splitting(case, each, 25 * effort) for each in (anchored, free)):
                return True
        return value < _NEARLY_ZERO and self._around_zero(case, allowed, lowest)

    def _by_splitting(self, case: Case, splitting: Splitting, steps: int) -> bool:
        return splitting.run(steps, self.deadline) and self._take(case, Definite(splitting.N))

    def _lowest(self, allowed: Indices, effort: int) -> tuple[Array, float]:
        """A local minimum of the balanced form on the sphere; a negative one ends the search."""
        block = self.balanced[np.ix_(allowed, allowed)]
        quadratic = Quadratic(-block, Orthant(len(block)))
        points = unit(self.rng.random((4 * effort, len(block))) ** 8)
        for _ in range(3):
            points, values, _ = climb(quadratic, points, 25, 1e-4)
            best = points[values.argmax()]
            self._try_witness(allowed, best)
            if time.monotonic() > self.deadline:
                return best, 1.0
        best = polish(quadratic, best, self.deadline).point
        self._try_witness(allowed, best)
        return best, float(best @ block @ best)

    def _try_witness(self, indices: Indices, point: Array) -> None:
        """Raise if the point, in balanced coordinates, is exactly a witness."""
        if point @ self.balanced[np.ix_(indices, indices)] @ point < 0:
            for bits in (4, 16, 52):
                entries = as_integers(shortened(np.abs(point), bits) * self.scales[indices])[0]
                witness = _spread(self.size, indices, entries)
                if _exact_value(self.S, witness) < 0:
                    raise _Refuted(witness)

    def _around_zero(self, case: Case, allowed: Indices, lowest: Array) -> bool:
        """Split on the support of a minimum that is too close to zero for floating point."""
        support = allowed[lowest > _NEARLY_ZERO]
        if not is_quick(self._block(support), self.deadline - time.monotonic()):
            return False
        step = self._exact_direction(support, lowest[lowest > _NEARLY_ZERO] * self.scales[support])
        if self.zero is not None and is_quick(
            self._block(allowed), (self.deadline - time.monotonic()) / 8
        ):
            nearly = np.linalg.eigvalsh(self.balanced[np.ix_(allowed, allowed)])[0] > -_NEARLY_ZERO
            if nearly and self._take(case, Semidefinite()):
                return True
        return len(support) > _SMALL and self._take(case, step, tried=True)

    def _grow(self, case: Case) -> None:
        """A step that rules out the forced support, and as many larger ones as it can."""
        forced, allowed = np.flatnonzero(case.forced), np.flatnonzero(case.allowed)
        if forced.size:
            step = self._rounded_direction(forced, allowed)
            if step is None or not self._take(case, step):
                self._take(case, self._exact_direction(forced, np.ones(len(forced))))
        elif not self._take(case, Nonnegative()):
            negatives = (self.floats[np.ix_(allowed, allowed)] < 0).sum(axis=1)
            self._take(case, _direction(allowed[[negatives.argmin()]], np.ones(1, dtype=object)))

    def _rounded_direction(self, forced: Indices, allowed: Indices) -> Direction | None:
        rows = self.balanced[forced]
        values, vectors = np.linalg.eigh(rows[:, forced])
        if abs(values[0]) < _NEARLY_ZERO:
            return None
        if values[0] < 0:
            vector = vectors[:, 0]
            if (vector >= 0).all() or (vector <= 0).all():
                return None
        else:
            # Any positive image on the forced indices will do: take one seldom negative elsewhere.
            images = np.vstack([np.ones(len(forced)), np.eye(len(forced)) + 1e-3])
            choices = images @ (vectors / values) @ vectors.T
            vector = choices[(choices @ rows[:, allowed] < 0).sum(axis=1).argmin()]
        return _direction(forced, as_integers(shortened(vector, 26) * self.scales[forced])[0])

    def _exact_direction(self, support: Indices, near: Array) -> Direction:
        """Solve Su = 1 on the support, or Su = 0 if it is singular. Either always gives a step."""
        block = self._block(support)
        try:
            solution = fmpz_mat(block.tolist()).solve(fmpz_mat([[1]] * len(block)))
            u = from_flint(solution.numer_denom()[0]).ravel()
            if (u <= 0).all():
                raise _Refuted(_spread(self.size, support, reduced(-u[None])[0]))
        except ZeroDivisionError:
            u = kernel_vector(block, near)
            u = reduced((u if (u > 0).any() else -u)[None])[0]
            if self.zero is None and (u >= 0).all():
                self.zero = _spread(self.size, support, u)
        return _direction(support, reduced(u[None])[0])

    def _block(self, indices: Indices) -> Integers:
        return _integer_block(self.S, indices)


def _integer_block(S: Any, indices: Indices) -> Integers:
    block = S[np.ix_(indices, indices)]
    return block if S.dtype == object else as_integers(block)[0]


def _exact_value(S: Any, z: Integers) -> int:
    """A number with the sign of ⟨z, Sz⟩."""
    support = np.flatnonzero(z)
    return int(z[support] @ _integer_block(S, support) @ z[support])


def _direction(indices: Indices, entries: Integers) -> Direction:
    return Direction(indices[entries != 0].tolist(), entries[entries != 0])


def _spread(size: int, indices: Any, entries: Any) -> Integers:
    vector = np.zeros(size, dtype=object)
    vector[indices] = entries
    return vector
