"""Holding a certificate against the reference. docs/campaign.md states each rule in words."""

from __future__ import annotations

import tempfile
from decimal import Decimal
from pathlib import Path
from typing import Any

import numpy as np

from campaign.boundaries import flat
from campaign.case import TOL, Case, Outcome
from campaign.precise import ZERO, Precise, norm, precise, unit
from campaign.reference import Reference, Stationary
from coneverify import verify

_TOL = Decimal(TOL)
_CLEAR = Decimal("1e-6")
_BLURS = [Decimal(10) ** -k for k in (3, 6, 9, 12)]
_FEASIBLE = Decimal("1e-9")
_LAST_BITS = Decimal("1e-15")
_CLOSE = Decimal(2) ** -6
_GLOBAL_GAP = Decimal("2e-8")  # λmax − λmin is at most 2 in the reference's units


class Wrong(Exception):
    """A claim that the reference refutes."""


def require(holds: Any, fault: str) -> None:
    if not holds:
        raise Wrong(fault)


def judge(case: Case, certificate: Any, reference: Reference, audit: bool) -> Outcome:
    """With `audit`, the whole radius is searched, and the certificate is saved and verified."""
    trial = _Trial(case, certificate, reference)
    is_clear = trial.is_outside or has_clear_margin(case, reference, trial.nearby)
    is_proved = certificate.proved
    try:
        trial.check_numbers()
        if audit:
            trial.check_radius()
            trial.check_file()
        if certificate.verdict == "undecided":
            return Outcome("undecided", certificate.reason, is_clear)
        getattr(trial, certificate.verdict.value)()
    except Wrong as fault:
        return Outcome("wrong", f"{certificate.verdict}: {fault}", is_clear, is_proved)
    if case.scope == "global" and certificate.is_global is None:
        return Outcome("undecided", "is_global is open", is_clear, is_proved)
    return Outcome("borderline" if trial.doubt else "right", trial.doubt, is_clear, is_proved)


def has_clear_margin(case: Case, reference: Reference, nearby: list[Stationary] | None = None) -> bool:
    if nearby is None:
        nearby = reference.stationary_near(unit(precise(case.candidate)), _TOL)
    if reference.rounding > _CLEAR:
        return False
    if nearby:
        return abs(nearby[0].margin) >= _CLEAR
    # Where the margin is tiny, a tiny change in X carries the stationary point far away.
    point = unit(precise(case.site.point))
    margins = (reference.margin(point, slack) for slack in _BLURS)
    return all(margin is None or abs(margin) >= _CLEAR for margin in margins)


class _Trial:
    def __init__(self, case: Case, certificate: Any, reference: Reference) -> None:
        self.case, self.claim, self.reference, self.region = (
            case,
            certificate,
            reference,
            reference.region,
        )
        self.candidate, self.point = unit(precise(case.candidate)), _read(certificate.point)
        self.is_outside = certificate.verdict == "not_local_max" and certificate.better_point is None
        self.nearby = [] if self.is_outside else reference.stationary_near(self.point, _TOL)
        self.doubt = ""
        """Why the claim holds only for data within rounding of those given."""

    def strict_local_max(self) -> None:
        if self.claim.proved:
            maxima = (found for found in self.nearby if found.is_maximum)
            if self.claim.enclosure > TOL:
                reach = Decimal(self.claim.enclosure)
                maxima = (s for s in self.reference.stationary_near(self.point, reach) if s.is_maximum)
            best = next(maxima, None)
            require(best, "no local maximum is near")
            assert best is not None
            excess = self._away(best) - Decimal(self.claim.enclosure)
            allowed = (
                10 * _LAST_BITS / min(best.margin + ZERO, Decimal(1))
                if self.case.site.is_rounded
                else 0
            )
            if allowed < excess <= allowed * Decimal(self._sensitivity(best)):
                self.doubt = "the enclosure holds for the rounded rows of the conic form"
                return
            require(excess <= allowed, f"the maximiser is {excess:.1e} outside the enclosure")
        elif not (self.nearby and self.nearby[0].margin > ZERO):
            margin = self._rounded_margin()
            require(margin is not None and margin > 0, f"the truth is {self._truth()}")
            self.doubt = "strict only after rounding"

    def plateau(self) -> None:
        rounding = self.reference.rounding
        require(
            not self.region.curved or self.claim.proved, "a zero margin on a curved cone is no proof"
        )
        if not (self.nearby and abs(self.nearby[0].margin) <= rounding):
            margins = (self._rounded_margin(share) for share in (1, 10, 100))
            require(
                any(m is not None and abs(m) <= rounding for m in margins),
                f"the truth is {self._truth()}",
            )
            self.doubt = "a plateau only after rounding"

    def not_local_max(self) -> None:
        if self.is_outside:
            outer = self.region.outer(unit(precise(self.case.site.point)))
            distance = norm(outer.project(self.candidate) - self.candidate)
            require(distance > _TOL - _LAST_BITS, f"the candidate is only {distance:.3e} outside")
            return
        require(norm(_read(self.claim.better_point) - self.point) <= _CLOSE, "better_point is far away")
        is_saddle = self.claim.margin is not None
        nearby = self.nearby if is_saddle else self.reference.stationary_near(self.candidate, _TOL)
        if nearby and nearby[0].is_maximum:
            true, rounding = nearby[0], self.reference.rounding
            margins = (self.reference.margin(x, rounding) for x in (true.point, self.point))
            is_fragile = any(margin is not None and margin < -rounding for margin in margins)
            require(is_fragile or ZERO < true.margin <= rounding, f"the truth is {self._truth()}")
            self.doubt = "a maximum that rounding could undo"

    def check_numbers(self) -> None:
        claim, reference = self.claim, self.reference
        error = reference.from_user(claim.value) - reference.value(self.point)
        require(abs(error) <= reference.rounding, "value is not that of the point")
        error = _read(claim.multiplier, as_unit=False) / reference.scale - reference.multiplier(
            self.point
        )
        require(norm(error) <= reference.rounding, "multiplier is not that of the point")
        distance = norm(self.point - self.candidate)
        require(
            abs(distance - Decimal(claim.distance)) <= 10 * _LAST_BITS, "distance is not the point's"
        )
        require(
            claim.is_local_max is not True or distance <= _TOL + _LAST_BITS, "the point is past tol"
        )
        require(
            self.is_outside or self.region.contains(self.point, _FEASIBLE), "the point is infeasible"
        )
        require(
            not claim.proved or self.case.given_as in ("array", "sparse"), "a proof without the data"
        )
        if claim.better_point is not None:
            self._check_better_point()
        if claim.margin is not None and claim.verdict != "undecided" and self.nearby:
            self._check_margin(self.nearby[0])
        if claim.upper_bound is not None:
            self._check_bound()

    def check_radius(self) -> None:
        claim, reference = self.claim, self.reference
        if claim.radius is None:
            return
        radius, inner = Decimal(claim.radius), Decimal(claim.enclosure or 0)
        ceiling = reference.value(self.point) + Decimal(claim.excess or 0) / reference.scale
        rivals = self._climbed(claim.radius)
        if not self.region.curved:
            rivals += [found.point for found in reference.stationary_near(self.point, radius)]
        for rival in rivals:
            gain = reference.value(rival) - ceiling
            if gain > 10 * _LAST_BITS and inner < norm(rival - self.point) <= radius:
                require(
                    not self.region.contains(rival, gain / 10**4), "a better point is inside the radius"
                )

    def check_file(self) -> None:
        with tempfile.TemporaryDirectory() as folder:
            self.claim.save(path := Path(folder, "certificate.json"))
            report = (
                verify(path, X=self.case.X, cone=self.case.site.cone)
                if self.claim.proved
                else verify(path)
            )
        if self.claim.proved:
            require(report.status == "verified", f"the file is {report.status}: {report.reason}")
            require(report.verdict == self.claim.verdict, "the file shows another verdict")
        else:
            require(report.status in ("verified", "unsupported"), f"the file is {report.status}")
            require(report.verdict in (None, "undecided"), "the file proves what the claim does not")

    def _check_better_point(self) -> None:
        points = [_read(self.claim.better_point), self.point]
        require(self.region.contains(points[0], _FEASIBLE), "better_point is infeasible")
        if not self.region.curved:  # so that no gain is owed to a step outside
            points = [self.region.project(x) for x in points]
            require(points[0].any(), "better_point is infeasible")
        gain = self.reference.value(points[0]) - self.reference.value(points[1])
        require(gain > -_LAST_BITS, f"better_point is worse by {-gain:.1e}")
        if gain <= 0:
            self.doubt = "better_point is better only before it is rounded"

    def _check_margin(self, true: Stationary) -> None:
        """A margin jumps where a row or a multiplier nears zero, so those cases are left out."""
        claimed = Decimal(self.claim.margin) / self.reference.scale
        allowed = Decimal("1e-3") * (1 + min(abs(true.margin), Decimal(100))) + self.reference.rounding
        if (
            self._away(true) < _CLEAR
            and claimed != true.margin
            and abs(claimed - true.margin) > allowed
        ):
            slacks = self.region.gradients(true.point) @ true.point
            blurred = (self.reference.margin(true.point, slack) for slack in _BLURS)
            is_steady = not any(ZERO < slack < _CLEAR for slack in slacks) and all(
                m is not None and (m == true.margin or abs(m - true.margin) < _CLEAR) for m in blurred
            )
            if is_steady and self._sensitivity(true) > 1e9:
                self.doubt = "the margin of a face that nearly parallel rows blur"
                return
            require(not is_steady, f"margin is {claimed:.4g}, not {true.margin:.4g}")

    def _sensitivity(self, true: Stationary) -> float:
        """How far the active constraints move the point, for each unit by which they change."""
        gradients = self.region.gradients(true.point)
        active = gradients[abs(gradients @ true.point) < ZERO].astype(float)
        sizes = np.linalg.svd(active, compute_uv=False)
        return float(1 / sizes[sizes > 1e-14].min(initial=1.0))

    def _check_bound(self) -> None:
        claim, reference = self.claim, self.reference
        slack = 10 * _LAST_BITS if self.case.site.is_rounded or self.region.curved else ZERO
        if self.region.curved:
            feasible = [x for x in self._climbed(2.0) if self.region.contains(x, _LAST_BITS)]
            known = [*feasible, *(found.point for found in self.nearby)]
            best = max(map(reference.value, known), default=Decimal(-1))
        else:
            best = reference.maximum
        shortfall = best - reference.from_user(claim.upper_bound)
        require(shortfall <= slack, f"upper_bound is {shortfall:.1e} below the maximum")
        if claim.is_global:
            require(
                best - reference.value(self.point) <= _GLOBAL_GAP, "the point is not a global maximum"
            )
        elif claim.is_global is False:
            require(
                self.is_outside or claim.better_point is not None, "is_global is False for no reason"
            )

    def _climbed(self, radius: float) -> list[Precise]:
        """Suspects from projected ascent inside the radius. The product only suggests them."""
        cone, X, centre = (
            self.case.site.cone,
            self.reference.matrix.astype(float),
            self.point.astype(float),
        )
        rng = np.random.default_rng(0)
        moves = rng.normal(size=(6, len(X))) * radius
        for _ in range(4):
            moves *= np.minimum(
                1, 0.95 * radius / (np.linalg.norm(moves, axis=1, keepdims=True) + 1e-300)
            )
            points = cone.flatten(cone.project(cone.unflatten(centre + moves)))
            points = points[np.linalg.norm(points, axis=1) > 1e-3]
            points /= np.linalg.norm(points, axis=1, keepdims=True)
            moves = (
                points
                - centre
                + points @ X
                - np.sum(points @ X * points, axis=1, keepdims=True) * points
            )
        return [unit(point) for point in precise(points)]

    def _rounded_margin(self, share: int = 1) -> Decimal | None:
        return self.reference.margin(self.point, self.reference.rounding / share)

    def _away(self, found: Stationary) -> Decimal:
        return norm(found.point - self.point)

    def _truth(self) -> str:
        listed = [f"margin {found.margin:.2e} at {self._away(found):.1e}" for found in self.nearby[:3]]
        return ", ".join(listed) or "that nothing within tol is stationary"


def _read(point: np.ndarray, as_unit: bool = True) -> Precise:
    vector = precise(point) if point.ndim == 1 else flat(precise(point))
    return unit(vector) if as_unit else vector
