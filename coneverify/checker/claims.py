"""Holding each part of a claim against the proof."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from flint import arb

from coneverify.checker.ball import Ball, at_least, at_most, float_above, float_below
from coneverify.checker.bound import check_bound
from coneverify.checker.comparison import gains_more_than
from coneverify.checker.cone import Geometry, Member, Point
from coneverify.checker.document import MAX_DIM, Claim, Problem, Proof, Verdict
from coneverify.checker.exact import as_integers
from coneverify.checker.fields import Integers, Vector
from coneverify.checker.local import Normal, check_local
from coneverify.checker.objective import Objective
from coneverify.checker.outcome import Rejected, Unsupported, expect, require

CLOSE = 2.0**-6
"""A better point refutes a local maximum only from within this distance."""
NOT_TOO_CLOSE = 2.0**-13
GLOBAL_GAP = 1e-8
_SAME_POINT = 2.0**-26


@dataclass
class Established:
    """What a proof shows about a point, in the user's units."""

    verdict: Verdict = Verdict.UNDECIDED
    enclosure: float | None = None
    radius: float | None = None
    excess: float | None = None
    upper_bound: float | None = None
    is_global: bool | None = None
    facts: list[str] = field(default_factory=list)


class Examination:
    """One problem and one point, about which proofs can be checked."""

    def __init__(self, problem: Problem, point: Vector) -> None:
        X, size = problem.X, len(point)
        if max(X.shape) > MAX_DIM:
            raise Unsupported(f"X is past the checker's limit of {MAX_DIM} rows")
        expect(size > 0 and X.shape == (size, size), "X is not square, or does not fit the point")
        expect(problem.candidate.shape == (size,), "the candidate does not fit X")
        self.geometry = None if problem.cone is None else Geometry(problem.cone)
        expect(self.geometry is None or self.geometry.dim == size, "the cone does not fit X")
        self.problem, self.objective, self.point = problem, Objective(X), _unit_column(point)
        self.distance = (self.point - _unit_column(problem.candidate)).norm()

    def establish(self, proof: Proof, better_point: Vector | None, known: Established) -> Established:
        """Check every part of the proof, and add what follows to what is known."""
        result = replace(known, facts=list(known.facts))
        member = None if proof.point is None else self._member(proof.point, self.point)
        if proof.bound is not None:
            self._bound(proof, member, result)
        if proof.local is not None:
            require(member is not None, "the local rule needs an exact point")
            assert member is not None
            self._local(proof, member, result)
        elif proof.level_point is not None:
            require(member is not None and proof.bound is not None, "a plateau needs a bound")
            assert member is not None
            excess = self._upper - self.objective.quotient(member.flat)
            self._plateau(proof, member, excess, arb(1), arb(2), result)
        if proof.better_point is not None:
            self._better(proof, better_point, result)
        if result.verdict is not Verdict.UNDECIDED and proof.separation is None:
            require(self.distance <= self.problem.tol + _SAME_POINT, "the point is not within tol")
        if proof.separation is not None:
            self._outside(proof, result)
        return result

    def hold(self, claim: Claim, established: Established) -> None:
        """Require the claim to say no more than has been established."""
        self._describes_point(claim)
        require(
            claim.is_local_max is claim.verdict.is_local_max, "is_local_max contradicts the verdict"
        )
        if claim.proved or established.verdict is not Verdict.UNDECIDED:
            is_shown = claim.verdict is established.verdict is not Verdict.UNDECIDED
            require(is_shown, f"the proof does not show the verdict {claim.verdict}")
        for name, sign in (("enclosure", 1), ("radius", -1), ("excess", 1), ("upper_bound", 1)):
            claimed, shown = getattr(claim, name), getattr(established, name)
            if claimed is not None and (claim.proved or shown is not None):
                require(shown is not None and sign * claimed >= sign * shown, f"{name} is not shown")
        if claim.is_global is not None and (claim.proved or established.is_global is not None):
            require(claim.is_global is established.is_global, "is_global is not shown")
        if claim.proved and claim.better_point is not None:
            require(established.is_global is False, "better_point is not shown to be better")

    @cached_property
    def _value(self) -> arb:
        return self.objective.quotient(self.point)

    def _describes_point(self, claim: Claim) -> None:
        objective, allowed = self.objective, self.objective.rounding()
        value = objective.from_user_units(claim.value)
        require(abs(value - self._value) <= allowed, "value is not ⟨v, Xv⟩ at the point")
        expect(claim.multiplier.shape == claim.point.shape, "the multiplier does not fit X")
        stated = Ball.rounded(np.ldexp(claim.multiplier, -objective.exponent)[:, None])
        error = self.point * self._value - objective.matrix @ self.point - stated
        require(error.norm() <= allowed, "multiplier is not λv − Xv at the point")
        require(abs(self.distance - claim.distance) <= _SAME_POINT, "distance is not the point's")
        if claim.gap is not None:
            upper = objective.from_user_units(
                np.nan if claim.upper_bound is None else claim.upper_bound
            )
            error_in_gap = abs(upper - value - claim.gap / objective.scale)
            require(error_in_gap <= allowed * (1 + abs(upper)), "gap is not upper_bound − value")

    def cone(self) -> Geometry:
        if self.geometry is None:
            raise Rejected("the proof needs a cone with a conic form")
        return self.geometry

    def _member(self, witness: Integers, rounded: Ball) -> Member:
        member = self.cone().member(witness)
        require((member.flat - rounded).norm() <= _SAME_POINT, "an exact point is not the claim's")
        return member

    def _bound(self, proof: Proof, member: Member | None, result: Established) -> None:
        assert proof.bound is not None
        self._upper, spread = check_bound(self.geometry, self.objective, proof.bound)
        result.upper_bound = float_above(self.objective.to_user_units(self._upper))
        result.facts.append(f"no feasible unit vector has a value above {result.upper_bound!r}")
        if member is not None:
            gap = self._upper - self.objective.quotient(member.flat)
            is_tight = gap <= GLOBAL_GAP * spread or not self.objective.matrix.mid.any()
            if is_tight and result.is_global is None:
                result.is_global = True
                result.facts.append("the point is a global maximum, to 1e-8 of λmax − λmin")

    def _local(self, proof: Proof, member: Member, result: Established) -> None:
        assert proof.local is not None
        bound = check_local(self.cone(), self.objective, member, proof.local)
        if proof.level_point is not None:
            self._plateau(proof, member, bound.excess(), bound.reach, bound.radius(), result)
            return
        offset = (member.flat - self.point).norm()
        result.verdict = Verdict.STRICT_LOCAL_MAX
        result.enclosure = float_above(bound.enclosure() + offset)
        result.radius = float_below(bound.radius() - offset)
        require(result.enclosure < result.radius, "rounding the point leaves no radius")
        result.facts.append(
            f"a local maximum lies within {at_least(result.enclosure)} of the point, and every feasible "
            f"unit vector beyond that, up to {at_most(result.radius)}, is worse"
        )

    def _plateau(
        self, proof: Proof, member: Member, excess: arb, reach: arb, radius: arb, result: Established
    ) -> None:
        assert proof.level_point is not None
        flatness = self.objective.flatness()
        require(excess <= flatness * reach * reach, "a neighbour could be better by more than rounding")
        level = self.cone().member(proof.level_point)
        distance = (level.flat - member.flat).norm()
        require(NOT_TOO_CLOSE <= distance <= CLOSE, "the level point is too near or too far")
        is_level = gains_more_than(self.objective, member, level, -flatness * CLOSE * distance)
        require(is_level, "the level point is worse by more than rounding")
        result.verdict = Verdict.PLATEAU
        result.radius = float_below(radius - (member.flat - self.point).norm())
        result.excess = float_above(excess.max(arb(0)) * self.objective.scale)
        result.facts.append(
            f"no feasible unit vector within {at_most(result.radius)} of the point is better by more "
            f"than {at_least(result.excess)}, and one close by is level with it to within rounding"
        )

    def _better(self, proof: Proof, better_point: Vector | None, result: Established) -> None:
        require(better_point is not None, "the claim has no better_point")
        assert better_point is not None and proof.better_point is not None
        expect(better_point.shape == self.problem.candidate.shape, "better_point does not fit X")
        better = self._member(proof.better_point, _unit_column(better_point))
        entries = as_integers(self.point.mid[:, 0])[0]
        point = Point(entries, np.ones(len(entries)), self.point)
        require(gains_more_than(self.objective, point, better, 0), "better_point is not better")
        distance = (better.flat - self.point).norm()
        result.is_global = False
        result.facts.append(f"a feasible unit vector {float(distance):.2g} from the point is better")
        if proof.is_ascent:
            require(distance <= CLOSE, "better_point is too far to refute a local maximum")
            require(result.verdict is Verdict.UNDECIDED, "the point is proved to be a local maximum")
            result.verdict = Verdict.NOT_LOCAL_MAX

    def _outside(self, proof: Proof, result: Established) -> None:
        assert proof.separation is not None
        normal = Normal(self.cone(), proof.separation).vector
        candidate = Ball(self.problem.candidate[:, None])
        depth = -(normal.T @ candidate).scalar() / (normal.norm() * candidate.norm())
        require(depth > self.problem.tol, "the candidate is not shown to be outside the cone")
        result.verdict, result.is_global = Verdict.NOT_LOCAL_MAX, False
        result.facts.append(f"the candidate is at least {at_most(float_below(depth))} outside the cone")


def _unit_column(vector: Vector) -> Ball:
    column = Ball(vector[:, None])
    require(abs((column.T @ column).scalar() - 1) <= _SAME_POINT / 256, "a point is not a unit vector")
    return column
