"""Proof that ⟨z, Sz⟩ ≥ 0 for every z ≥ 0, by cases on the support of a counterexample.

Among the counterexamples take one whose support is minimal. A case says which indices that support
must hold and which it may hold. Each step closes its case, or leaves smaller ones.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from flint import arb

from coneverify.checker.ball import Ball, is_definite
from coneverify.checker.exact import as_floats, as_integers, bits, is_semidefinite
from coneverify.checker.fields import Dense, Index, Integers, Record
from coneverify.checker.outcome import Meter, expect, require


class Nonnegative(Record, frozen=True, tag_field="rule", tag="nonnegative"):
    """S has no negative entry on the allowed indices."""


class Semidefinite(Record, frozen=True, tag_field="rule", tag="semidefinite"):
    """S is positive semidefinite on the allowed indices."""


class Definite(Record, frozen=True, tag_field="rule", tag="definite", omit_defaults=True):
    """S/2ᵉ − N is positive definite on the allowed indices, and N ≥ 0. Without N, it is zero."""

    N: Dense | None = None


class Direction(Record, frozen=True, tag_field="rule", tag="direction"):
    """A vector along which a counterexample can be moved until it loses an index."""

    support: list[Index]
    entries: Integers


Step = Nonnegative | Semidefinite | Definite | Direction


class CopositivityProof(Record, frozen=True, omit_defaults=True):
    """One step for each case, depth first. A `strict` proof shows ⟨z, Sz⟩ > 0 for z ≠ 0."""

    steps: list[Step]
    strict: bool = False


class Case(NamedTuple):
    """Two masks: the support holds all of `forced` and lies within `allowed`."""

    forced: Any
    allowed: Any


def check_copositive(S: Any, proof: CopositivityProof) -> None:
    """Raise unless S, a dense symmetric matrix of floats or Python integers, is copositive."""
    rules, steps = Rules(S, proof.strict), iter(proof.steps)

    def settle(case: Case) -> Iterable[Case]:
        step = next(steps, None)
        require(step is not None, "a case of the copositivity proof is missing")
        return rules.apply(case, step)

    walk(len(S), settle)
    expect(next(steps, None) is None, "the copositivity proof has more steps than cases")


def walk(size: int, settle: Callable[[Case], Iterable[Case]]) -> None:
    """Settle every case, depth first. Each level decides an index, so there are at most size + 1."""
    stack = [iter([Case(np.zeros(size, dtype=bool), np.ones(size, dtype=bool))])]
    while stack:
        case = next(stack[-1], None)
        if case is None:
            stack.pop()
        else:
            stack.append(iter(settle(case)))


class Rules:
    """The steps that apply to one matrix."""

    def __init__(self, S: Any, strict: bool) -> None:
        is_dense = isinstance(S, np.ndarray) and S.ndim == 2
        expect(is_dense and np.array_equal(S, S.T), "a copositive matrix must be dense and symmetric")
        expect(S.dtype == object or np.isfinite(S).all(), "a copositive matrix must be finite")
        fits = S.diagonal() > 0 if strict else S.diagonal() >= 0
        require(fits.all(), "a diagonal entry refutes copositivity")
        self.S, self.strict, self.meter = S, strict, Meter()
        self._partners: dict[int, Any] = {}

    @cached_property
    def integers(self) -> Integers:
        """A positive multiple of S."""
        self.meter.spend(10_000 * self.S.size)
        return self.S if self.S.dtype == object else as_integers(self.S)[0]

    @cached_property
    def floats(self) -> Any:
        """S/2ᵉ, rounded once, with its largest entry of size 1/2 to 1."""
        if self.S.dtype == object:
            return as_floats(self.S)[0]
        return np.ldexp(self.S, -np.frexp(np.abs(self.S).max(initial=0))[1])

    @cached_property
    def _words(self) -> int:
        return _words(self.integers)

    def apply(self, case: Case, step: Step | None) -> Iterable[Case]:
        """Check a step, and return the cases that it leaves."""
        self.meter.spend(30_000 + 100 * len(self.S))
        if isinstance(step, Direction):
            return self._split(case, step)
        size, block = int(case.allowed.sum()), np.ix_(case.allowed, case.allowed)
        self.meter.spend(50 * size**2)
        if isinstance(step, Definite):
            self.meter.spend(500_000 + size**3 // 4)
            N = np.zeros((size, size)) if step.N is None else step.N
            expect(isinstance(N, np.ndarray) and N.shape == (size, size), "N does not fit its case")
            require(size and (N >= 0).all(), "N has a negative entry")
            N = np.minimum(N, N.T)
            excess = Ball(N) - Ball.rounded(self.floats[block])
            require(is_definite(excess, [], arb(0)), "S − N is not positive definite")
        elif isinstance(step, Semidefinite):
            require(not self.strict, "a semidefinite matrix need not be strictly copositive")
            self.meter.spend(size**4 * self._words * (4 + self._words // 4))
            require(is_semidefinite(self.integers[block]), "S is not positive semidefinite")
        else:
            require((self.S[block] >= 0).all(), "S has a negative entry")
        return ()

    def _split(self, case: Case, step: Direction) -> Iterator[Case]:
        support, u, size = step.support, step.entries, len(self.S)
        distinct = len(set(support)) == len(support) == len(u) and (u != 0).all()
        inside = max(support, default=size) < size and case.allowed[support].all()
        expect(distinct and inside, "a direction does not fit its case")
        self.meter.spend(100 * len(u) * size * _words(u) * (self._words + _words(u) // size + 1))
        require((u > 0).any(), "a direction has no positive entry")
        image = u @ self.integers[support]
        curvature, is_mixed = image[support] @ u, (u < 0).any()
        require(is_mixed or curvature > 0 or not self.strict, "a direction refutes strictness")
        # The step covers the supports that hold the direction's own, and no index that is `left`.
        left = np.zeros(size, dtype=bool) if is_mixed and curvature <= 0 else image < 0
        applies = not (left[case.forced].any() or left[support].any())
        require(applies, "a direction covers no part of its case")
        return self._uncovered(case, support, left)

    def _uncovered(self, case: Case, support: list[int], left: Any) -> Iterator[Case]:
        for index in support:
            if not case.forced[index]:
                yield _drop(case, index)
                case = self._force(case, index)
                if not case.allowed[support].all():  # two of its indices exclude each other
                    yield case
                    return
        for index in np.flatnonzero(left & case.allowed).tolist():
            yield self._force(case, index)
            case = _drop(case, index)

    def _force(self, case: Case, index: int) -> Case:
        """No minimal support holds both i and j ≠ i if Sᵢⱼ > 0 and Sᵢⱼ² ≥ Sᵢᵢ·Sⱼⱼ."""
        if index not in self._partners:
            self.meter.spend(200 * len(self.S) * self._words**2)
            row = self.integers[index]
            self._partners[index] = (row <= 0) | (row * row < row[index] * self.integers.diagonal())
            self._partners[index][index] = True
        forced = case.forced.copy()
        forced[index] = True
        return Case(forced, case.allowed & self._partners[index])


def _drop(case: Case, index: int) -> Case:
    allowed = case.allowed.copy()
    allowed[index] = False
    return Case(case.forced, allowed)


def _words(integers: Integers) -> int:
    return 1 + bits(integers) // 256
