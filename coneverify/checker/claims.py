"""What each part of a proof establishes, and holding a claim against that."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from flint import arb

from coneverify.checker.ball import (
    Ball,
    at_least,
    at_most,
    float_above,
    float_below,
    is_arithmetic_standard,
)
from coneverify.checker.bound import BoundProof, check_bound
from coneverify.checker.comparison import Move
from coneverify.checker.cone import Geometry, Member, Point
from coneverify.checker.document import MAX_DIM, Claim, Problem, Proof, Verdict
from coneverify.checker.fields import Integers, Vector
from coneverify.checker.local import LocalBound, Multipliers, Normal, check_local
from coneverify.checker.objective import Objective
from coneverify.checker.outcome import expect, limit, require

GLOBAL_GAP = 1e-8
_CLOSE = 2.0**-6  # the farthest that a level point, or a better point against a local maximum, may be
_NOT_TOO_CLOSE = 2.0**-13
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
    has_better_point: bool = False
    facts: list[str] = field(default_factory=list)

    def conclude(self, verdict: Verdict) -> None:
        require(self.verdict is Verdict.UNDECIDED, "the proof offers two verdicts")
        self.verdict = verdict


class Examination:
    """One problem and one point, about which proofs can be checked."""

    def __init__(self, problem: Problem, point: Vector) -> None:
        size = len(point)
        expect(problem.X.shape == (size, size), "X is not square, or does not fit the point")
        limit(size <= MAX_DIM, f"X is past the checker's limit of {MAX_DIM} rows")
        expect(problem.labels is None or len(problem.labels) == size, "the labels do not fit X")
        self.problem, self.geometry = problem, None if problem.cone is None else Geometry(problem.cone)
        expect(self.geometry is None or self.geometry.dim == size, "the cone does not fit X")
        self.point, self.candidate = self._unit(point), self._unit(problem.candidate)
        self.distance = (self.point - self.candidate).norm()
        self.objective = Objective(problem.X)

    def establish(self, proof: Proof, better_point: Vector | None, known: Established) -> Established:
        """Check every part of the proof, and add what follows to what is known."""
        limit(is_arithmetic_standard(), "this process has changed the floating-point mode")
        result = replace(known, facts=list(known.facts))
        require(self.distance <= self.problem.tol * (1 + _SAME_POINT), "the point is not within tol")
        needs_point = proof.local is not None or proof.level_point is not None
        require(proof.point is not None or not needs_point, "the proof lacks its exact point")
        member = None if proof.point is None else self._member(proof.point, self.point)
        if member is not None and proof.local is not None:
            local = check_local(self.cone(), self.objective, member, proof.local)
            if proof.level_point is None:
                self._strict(member, local, result)
            else:
                allowed = self.objective.flatness() * local.reach.min(arb(1)) ** 2
                self._plateau(
                    member, proof.level_point, local.excess(), allowed, local.radius(), result
                )
        depth = arb(0) if proof.separation is None else self._depth(proof.separation)
        if proof.better_point is not None:
            require(better_point is not None, "the claim has no better_point")
            better = self._member(proof.better_point, self._unit(better_point))  # type: ignore[arg-type]
            self._better(better, depth, bool(proof.is_ascent), result)
        elif proof.separation is not None:
            self._outside(depth, result)
        upper = arb("nan") if proof.bound is None else self._bound(proof.bound, member, result)
        if member is not None and proof.local is None and proof.level_point is not None:
            excess = upper - self.objective.quotient(member.flat)
            self._plateau(member, proof.level_point, excess, self.objective.flatness(), arb(2), result)
        return result

    def hold(self, claim: Claim, shown: Established) -> str | None:
        """Require the claim to agree with what is shown. Name what it states only numerically."""
        self._describes_point(claim)
        require(claim.is_local_max is claim.verdict.is_local_max, "is_local_max is not the verdict's")
        is_proved = shown.verdict is not Verdict.UNDECIDED
        require(claim.proved is is_proved, "proved does not say whether the proof shows a verdict")
        require(claim.verdict is shown.verdict or not is_proved, "the proof shows another verdict")
        for name, sign in (("enclosure", 1), ("radius", -1), ("excess", 1), ("upper_bound", 1)):
            claimed, known = getattr(claim, name), getattr(shown, name)
            is_shown = claimed is None or (known is not None and sign * claimed >= sign * known)
            require(is_shown, f"{name} is not shown")
        is_strict = shown.verdict is Verdict.STRICT_LOCAL_MAX
        require(not is_strict or (claim.margin or 0) >= 0, "a strict maximum has no negative margin")
        is_local = claim.upper_bound is None and claim.is_global is None
        require(is_local or claim.scope == "global", "a claim of local scope says more")
        require(not claim.is_global or shown.is_global is not False, "is_global is shown to be false")
        unproved = {
            "verdict": claim.verdict is not shown.verdict,
            "is_global": claim.is_global not in (None, shown.is_global),
            "better_point": claim.better_point is not None and not shown.has_better_point,
        }
        first = next((name for name, is_open in unproved.items() if is_open), None)
        require(first is None or not claim.proved, f"{first} is not shown")
        return first

    def cone(self) -> Geometry:
        require(self.geometry is not None, "the proof needs a cone with a conic form")
        return self.geometry  # type: ignore[return-value]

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
        is_near = abs(self.distance - claim.distance) <= _SAME_POINT * (self.distance + _SAME_POINT)
        require(is_near, "distance is not the point's")
        if claim.gap is not None:
            upper = objective.from_user_units(
                np.nan if claim.upper_bound is None else claim.upper_bound
            )
            error_in_gap = abs(upper - value - claim.gap / objective.scale)
            require(error_in_gap <= allowed * (1 + abs(upper)), "gap is not upper_bound − value")

    def _unit(self, vector: Vector) -> Ball:
        expect(vector.shape == self.problem.X.shape[:1], "a point does not fit X")
        column = Ball(vector[:, None])
        require(abs((column.T @ column).scalar() - 1) <= 2.0**-34, "a point is not a unit vector")
        return column

    def _member(self, witness: Integers, rounded: Ball) -> Member:
        member = self.cone().member(witness)
        require((member.flat - rounded).norm() <= _SAME_POINT, "an exact point is not the claim's")
        return member

    def _strict(self, member: Member, local: LocalBound, result: Established) -> None:
        offset = (member.flat - self.point).norm()
        result.conclude(Verdict.STRICT_LOCAL_MAX)
        result.enclosure = float_above(local.enclosure() + offset)
        result.radius = float_below(local.radius() - offset)
        require(result.enclosure < result.radius, "the enclosure is not inside the radius")
        result.facts.append(
            f"a local maximum lies within {at_least(result.enclosure)} of the point, and beats every "
            f"feasible unit vector beyond that, up to {at_most(result.radius)}"
        )

    def _plateau(
        self,
        member: Member,
        level: Integers,
        excess: arb,
        allowed: arb,
        reach: arb,
        result: Established,
    ) -> None:
        """Feasible unit vectors within `reach` of the member beat it by at most `excess`."""
        require(excess <= allowed, "a neighbour could be better by more than rounding")
        move = Move(self.objective, member, self.cone().member(level))
        require(_NOT_TOO_CLOSE <= move.length <= _CLOSE, "the level point is too near or too far")
        loss = self.objective.rounding() * move.length / 2
        require(move.gains_more_than(-loss), "the level point is worse by more than rounding")
        require(move.bend > -loss, "the way to the level point leads over a peak")
        offset = Move(self.objective, Point.of(self.point), member)
        result.conclude(Verdict.PLATEAU)
        result.radius = float_below(reach - offset.length)
        require(result.radius > 0, "rounding the point leaves no radius")
        result.excess = float_above((excess + offset.gain).max(arb(0)) * self.objective.scale)
        result.facts.append(
            f"no feasible unit vector within {at_most(result.radius)} of the point is better by more "
            f"than {at_least(result.excess)}, and one close by is level with it to within rounding"
        )

    def _depth(self, separation: Multipliers) -> arb:
        """The candidate is at least this far outside the cone."""
        normal = Normal(self.cone(), separation).vector
        depth = -(normal.T @ self.candidate).scalar() / (normal.norm() * self.candidate.norm())
        return depth.lower() if depth > 0 else arb(0)

    def _outside(self, depth: arb, result: Established) -> None:
        require(depth > self.problem.tol, "the candidate is not shown to be outside the cone")
        require((self.point.mid == self.candidate.mid).all(), "the point is not the candidate")
        result.conclude(Verdict.NOT_LOCAL_MAX)
        result.is_global = False
        result.facts.append(f"the candidate is at least {at_most(float_below(depth))} outside the cone")

    def _better(self, better: Member, depth: arb, is_ascent: bool, result: Established) -> None:
        move = self._beats(self.point, better, arb(0))
        if self.distance > _SAME_POINT**2:
            self._beats(self.candidate, better, depth)
        is_inside = result.verdict is Verdict.STRICT_LOCAL_MAX and move.length < result.radius
        require(not is_inside, "better_point is inside the radius of the maximum")
        result.is_global, result.has_better_point = False, True
        result.facts.append(f"a feasible unit vector {float(move.length):.2g} from the point is better")
        if is_ascent:
            require(move.length <= _CLOSE, "better_point is too far to refute a local maximum")
            is_far = move.length >= min(self.problem.tol / 4, 2.0**-10)
            require(is_far or move.bend > 0, "better_point could be a maximum within tol")
            dip = self.objective.flatness() * move.length + move.steepness * 2.0**-46
            rises = move.slope >= -dip or not self.cone().is_polyhedral
            require(rises, "the value falls before it rises to better_point")
            result.conclude(Verdict.NOT_LOCAL_MAX)

    def _beats(self, start: Ball, better: Member, depth: arb) -> Move:
        """Require a gain beyond rounding, less what `start` has won by lying outside the cone."""
        move = Move(self.objective, Point.of(start), better)
        require(move.length >= _SAME_POINT / 4, "better_point is the same point, rounded otherwise")
        unearned = 4 * depth * (move.steepness + self.objective.spread() * depth)
        require(
            move.gains_more_than(move.steepness * 2.0**-50 - unearned), "better_point is not better"
        )
        return move

    def _bound(self, proof: BoundProof, member: Member | None, result: Established) -> arb:
        upper, spread = check_bound(self.geometry, self.objective, proof)
        result.upper_bound = float_above(self.objective.to_user_units(upper))
        result.facts.append(f"no feasible unit vector has a value above {result.upper_bound!r}")
        if member is not None and result.is_global is None:
            gap = upper - self.objective.quotient(member.flat).min(self._value)
            if gap <= GLOBAL_GAP * spread or not self.objective.matrix.mid.any():
                result.is_global = True
                result.facts.append("the point is a global maximum, to 1e-8 of λmax − λmin")
        return upper
