"""`certify`: is this candidate a maximum, and can that be proved?"""

from __future__ import annotations

import math
import time
from dataclasses import replace
from typing import Any, Literal

import msgspec
import numpy as np

from coneverify.arrays import Array, norms, positive_number, unit
from coneverify.certificate.global_bound import find_bound
from coneverify.certificate.locating import Finding, has_rival, locate
from coneverify.certificate.prover import Prover
from coneverify.certificate.result import Certificate
from coneverify.checker.claims import Established
from coneverify.checker.cone import Form
from coneverify.checker.document import FORMAT_VERSION, MAX_DIM, Claim, Document, Problem, Verdict
from coneverify.clock import deadline_after
from coneverify.cones.base import Cone
from coneverify.errors import AccuracyError, InputError
from coneverify.labels import Labels
from coneverify.optimality.neighbours import Neighbourhood
from coneverify.optimality.quadratic import Quadratic
from coneverify.optimality.second_order import SecondOrder, SecondOrderTest

_MAX_REVISIONS = 12
_BOUND_TIME_IF_REFUTED = 1.0
_INACCURATE = "the cone is too ill-conditioned near v for an exact projection"


def certify(
    X: Any,
    v: Any,
    cone: Cone,
    tol: float = 1e-3,
    scope: Literal["local", "global"] = "local",
    time_limit: float = 10,
) -> Certificate:
    """Decide whether `v` maximises ⟨v, Xv⟩ over the cone's unit vectors, with a proof if possible.

    Args:
        X: A symmetric array, data frame, sparse matrix or `LinearOperator` that acts on flat vectors.
        v: The candidate, of any positive length. It is polished to the stationary point beside it.
        cone: The cone.
        tol: How far that point may be from the normalised candidate.
        scope: `"global"` also bounds the maximum over the whole cone.
        time_limit: Seconds after which an open question is left undecided.

    >>> from coneverify.cones import Orthant
    >>> certificate = certify([[3, -1], [-1, 2]], [0, 1], Orthant(2), scope="global")
    >>> certificate.verdict.value, certificate.proved, certificate.is_global
    ('strict_local_max', True, False)
    """
    if scope not in ("local", "global"):
        raise InputError(f"scope must be 'local' or 'global', not {scope!r}")
    tol = positive_number(tol, "tol")
    deadline = deadline_after(time_limit)
    quadratic = Quadratic(X, cone)
    flat, labels = quadratic.read_point(v, "v")
    case = _Case(quadratic, unit(flat), labels, tol, deadline)
    case.decide_locally()
    if scope == "global":
        case.decide_globally()
    return case.certificate(scope)


class _Case:
    """One candidate on its way to a certificate."""

    def __init__(
        self, quadratic: Quadratic, candidate: Array, labels: Labels | None, tol: float, deadline: float
    ) -> None:
        self.quadratic, self.labels = quadratic, labels
        form = None if quadratic.cone.form is None else Form.of(quadratic.cone.form)
        names = None if labels is None else [str(label) for label in labels]
        self.problem = Problem(quadratic.original, form, candidate, tol, names)
        # The first projection may compile a kernel, which must not use up the time for the verdict.
        started = time.monotonic()
        nearest = quadratic.cone.project_flat(candidate)
        self.deadline = deadline + time.monotonic() - started
        try:
            self.finding = locate(quadratic, candidate, nearest, tol, self.deadline)
        except AccuracyError:
            self.finding = Finding(candidate, reason=_INACCURATE)
        self.prover: Prover | None = None
        if quadratic.is_explicit and quadratic.size <= MAX_DIM:
            self.prover = Prover(quadratic, self.problem, self.finding.point, self.deadline)
        self.test: SecondOrder | None = None
        self.upper_bound: float | None = None

    def decide_locally(self) -> None:
        prover, finding = self.prover, self.finding
        if finding.residual is not None:
            self.finding = finding = self._at_stationary_point()
        if prover is not None and not finding.is_feasible:
            prover.outside()
        elif finding.better_point is not None and not self._confirms(finding.better_point, True):
            reason = "the value seems to rise near v, but by no more than a projection's error"
            self.finding = Finding(finding.point, reason=reason, margin=finding.margin)

    def _at_stationary_point(self) -> Finding:
        try:
            self.test = self._second_order()
            finding = _judged(self.finding, self.test, self.quadratic, self.problem.tol, self.deadline)
            if not has_rival(self.quadratic, self.problem.candidate, finding, self.deadline):
                return finding
        except AccuracyError:
            return Finding(self.finding.point, reason=_INACCURATE)
        reason = "v is too rough to tell a saddle from a maximum beside it; give more digits"
        return Finding(finding.point, reason=reason, margin=finding.margin)

    def _confirms(self, better_point: Array, is_ascent: bool) -> bool:
        """Prove the point better or, where the verdict is numerical anyway, see that it clearly is."""
        if self.prover is not None and self.prover.better(better_point, is_ascent):
            return True
        around = Neighbourhood(self.quadratic, self.finding.point)
        return not self._is_proved() and around.is_clearly_beaten_by(better_point)

    def _second_order(self) -> SecondOrder:
        """Test, and try to prove. A failed case split points to a direction that the test missed."""
        search, prover = SecondOrderTest(self.quadratic, self.finding.point, self.deadline), self.prover
        test = search.examine()
        for _ in range(_MAX_REVISIONS):
            if prover is None or test.better_point is not None:
                break
            if test.margin > self.quadratic.noise and prover.strict(test):
                break
            if self._is_level(test) and prover.hint is None and prover.plateau(test):
                break
            if prover.hint is None or time.monotonic() > self.deadline:
                break
            previous, test, prover.hint = test, search.reconsider(prover.hint), None
            if test.margin >= previous.margin:
                break
        return test

    def decide_globally(self) -> None:
        quadratic, prover, finding = self.quadratic, self.prover, self.finding
        start, deadline = finding.point, self.deadline
        if finding.verdict is Verdict.NOT_LOCAL_MAX:
            deadline = min(deadline, time.monotonic() + _BOUND_TIME_IF_REFUTED)
        self.upper_bound = math.inf
        if not finding.is_feasible:
            start = max(quadratic.cone.project_flat(np.array([start, -start])), key=norms)
            if not start.any():
                return
        search = find_bound(quadratic, start if finding.is_feasible else unit(start), deadline)
        is_open = finding.is_feasible and finding.better_point is None
        if is_open and search.better_point is not None and self._confirms(search.better_point, False):
            self.finding = replace(finding, better_point=search.better_point)
        if prover is None or search.proof is None:
            self.upper_bound = math.nextafter(float(quadratic.user_value(search.upper)), math.inf)
        elif prover.bound(search.proof, finding.is_feasible):
            self.upper_bound = prover.established.upper_bound
            is_unsettled = not self._is_proved() and self.finding.better_point is None
            if is_unsettled and self.test is not None and self._is_level(self.test):
                prover.plateau_by_bound(self.test)

    def _is_level(self, test: SecondOrder) -> bool:
        return test.is_flat and self.finding.is_stationary_to_rounding(self.quadratic)

    def _is_proved(self) -> bool:
        return self.prover is not None and self.prover.established.verdict is not Verdict.UNDECIDED

    def certificate(self, scope: Literal["local", "global"]) -> Certificate:
        quadratic, finding, prover = self.quadratic, self.finding, self.prover
        shown = Established() if prover is None else prover.established
        verdict, reason = finding.verdict, finding.reason
        if self._is_proved() and shown.verdict is not verdict:
            verdict, reason = shown.verdict, _REASONS[shown.verdict]
            finding = replace(finding, margin=finding.margin if self.test is None else self.test.margin)
        value, multiplier = quadratic.value_and_multiplier(finding.point)
        value, better = float(quadratic.user_value(value)), finding.better_point
        is_global = False if better is not None or not finding.is_feasible else shown.is_global
        claim = Claim(
            verdict=verdict,
            is_local_max=verdict.is_local_max,
            proved=self._is_proved(),
            reason=reason,
            point=finding.point,
            distance=float(norms(finding.point - self.problem.candidate)),
            value=value,
            multiplier=quadratic.user_difference(multiplier),
            margin=None if finding.margin is None else float(quadratic.user_difference(finding.margin)),
            enclosure=shown.enclosure,
            radius=shown.radius,
            excess=shown.excess,
            better_point=better,
            scope=scope,
            upper_bound=self.upper_bound,
            gap=None if self.upper_bound is None else self.upper_bound - value,
            is_global=is_global if scope == "global" else None,
        )
        stored = _without_infinities(claim)
        proof = prover.proof if prover is not None and shown.facts else None
        if prover is not None and proof is not None:
            if shown.upper_bound is None:  # a bound by row sums is rigorous, but has no proof to save
                stored = msgspec.structs.replace(stored, upper_bound=None, gap=None)
            prover.examination.hold(stored, shown)
        fields = msgspec.structs.asdict(claim)
        for name in ("point", "multiplier", "better_point"):
            fields[name] = None if fields[name] is None else quadratic.cone.unflatten(fields[name])
        better_value = None if better is None else quadratic.value_and_multiplier(better)[0]
        return Certificate(
            **fields,
            better_value=None if better_value is None else float(quadratic.user_value(better_value)),
            labels=self.labels,
            cone=quadratic.cone,
            _document=Document(FORMAT_VERSION, self.problem, stored, proof),
        )


_REASONS = {
    Verdict.STRICT_LOCAL_MAX: "v is stationary, and the value falls in every feasible direction",
    Verdict.PLATEAU: "v is stationary, no feasible direction ascends, and one is level",
    Verdict.NOT_LOCAL_MAX: "v is stationary but a saddle: the value rises in a feasible direction",
}


def _judged(
    finding: Finding, test: SecondOrder, quadratic: Quadratic, tol: float, deadline: float
) -> Finding:
    """The numerical verdict at a stationary point."""
    assert finding.residual is not None
    verdict = Verdict.UNDECIDED
    if test.better_point is not None:
        verdict = Verdict.NOT_LOCAL_MAX
    elif test.is_maximum and finding.residual * quadratic.norm < tol * test.margin:
        verdict = Verdict.STRICT_LOCAL_MAX
    elif test.is_plateau and finding.is_stationary_to_rounding(quadratic):
        verdict = Verdict.PLATEAU
    open_question = "v is stationary, but the margin is too near zero to decide"
    if time.monotonic() > deadline:
        open_question = "v is stationary, but the time limit passed before the margin was settled"
    elif test.is_kink and not test.is_flat:
        open_question = "v is stationary at a kink of the cone that could not be settled"
    reason = _REASONS.get(verdict, open_question)
    margin = None if test.margin == math.inf and not test.is_maximum else test.margin
    return replace(
        finding, verdict=verdict, reason=reason, margin=margin, better_point=test.better_point
    )


def _without_infinities(claim: Claim) -> Claim:
    fields = msgspec.structs.asdict(claim)
    infinite = [name for name, x in fields.items() if isinstance(x, float) and np.isinf(x)]
    return msgspec.structs.replace(claim, **dict.fromkeys(infinite))
