"""The search for a local proof: which constraints to lean on, and how far the rule then reaches."""

from __future__ import annotations

import time
from collections.abc import Iterator
from typing import Any

import numpy as np

from coneverify.arrays import Array, Mask
from coneverify.certificate.contact import Contact
from coneverify.certificate.kink import apex_weight, split_cases
from coneverify.certificate.multipliers import Decomposition, Support
from coneverify.certificate.reach import Model
from coneverify.certificate.witness import exact_point
from coneverify.checker.ball import Product
from coneverify.checker.curved import Apex, apex_term
from coneverify.checker.fields import Integers
from coneverify.checker.local import Inequality, Kink, LocalProof, Normal
from coneverify.checker.objective import Objective
from coneverify.checker.outcome import require
from coneverify.clock import CHOLESKY, can_finish, has_time
from coneverify.optimality.quadratic import Quadratic

_WEAK = 1e-7
# Couplings cost an SVD: they are tried for a longer reach in small problems, else as a last resort.
_SMALL, _MEDIUM, _SHORT_REACH = 40, 300, 1e-4


class LocalSearch:
    """Drafts for the checker, the most promising first."""

    def __init__(
        self, quadratic: Quadratic, objective: Objective, contact: Contact, deadline: float
    ) -> None:
        self._quadratic, self._objective = quadratic, objective
        self._contact, self._deadline = contact, deadline
        self.hint: Array | None = None
        """After a failure at a kink, a direction whose margin may be below the one assumed."""

    def drafts(self, floors: list[float]) -> Iterator[tuple[Integers, LocalProof]]:
        """An exact point and a proof at it, for each floor γ in turn."""
        quadratic, contact, geometry = self._quadratic, self._contact, self._contact.scaled.geometry
        require(can_finish(quadratic.size, self._deadline, 2 * CHOLESKY), "time ran out")
        value, multiplier = quadratic.value_and_multiplier(contact.lifted[: quadratic.size])
        decomposition = Decomposition(contact, multiplier, quadratic.noise, self._deadline)
        can_split = can_finish(quadratic.size, self._deadline, 2)
        # First as if there were no kink; then by cases on the rows with no weight, or with little.
        thresholds: dict[int, float | None] = {0: None}
        for weak in (quadratic.noise, _WEAK) if can_split else ():
            thresholds.setdefault(decomposition.count_weak(weak), weak)
        for threshold in thresholds.values():
            support = decomposition.support(threshold)
            if threshold is not None and not support.weak_rows:
                continue
            point = exact_point(contact, support.pinned)
            member = geometry.member(point)
            inequality = Inequality(Normal(geometry, support.multipliers), member)
            model = Model(self._objective, inequality, member.flat, value)
            is_firm = ~np.isin(support.multipliers.rows, support.weak_rows)
            apex, extra = None, []
            if decomposition.loose_apexes and has_time(quadratic.size, self._deadline, 30):
                block = decomposition.loose_apexes[0]
                per_unit = apex_term(geometry, member, Apex(block, 1.0), 1.0)[0]
                apex = Apex(block, apex_weight(model, is_firm, per_unit))
                extra = [apex_term(geometry, member, apex, 1.0)[0]]
            for floor in floors:
                for reach, coupling, kink in self._tuned(model, support, is_firm, extra, floor):
                    reach = reach if floor > 0 else min(reach, 1.0)
                    yield point, LocalProof(support.multipliers, reach, floor, coupling, kink, apex)
                if self.hint is not None or time.monotonic() > self._deadline:
                    return

    def _tuned(
        self, model: Model, support: Support, is_firm: Mask, extra: list[Product], floor: float
    ) -> Iterator[tuple[float, Any, Kink | None]]:
        """A reach, its couplings and the case split, for one floor; the longest reach first."""
        kink, size = None, self._quadratic.size
        if support.weak_rows:
            level = 2 * floor if floor > 0 else floor / 2
            found = split_cases(model, support.weak_rows, is_firm, extra, level, self._deadline)
            if not isinstance(found, Kink):
                self.hint = found
                return
            kink, extra = found, [*extra, model.inequality.kink_term(found.rows, found.form)]
        plain = model.plain_reach(floor, extra, self._deadline)
        options: list[tuple[float, Any]] = [(plain, None)]
        is_worthwhile = size <= _SMALL or plain < (_SHORT_REACH if size <= _MEDIUM else 0)
        can_couple = not model.inequality.curved and is_firm.any()
        if can_couple and is_worthwhile:
            options.append(model.coupled_reach(floor, extra, is_firm))
            # Couplings enlarge the file, so they have to earn their place.
            options.sort(key=lambda option: -option[0] * (2 if option[1] is None else 1))
        yield from ((reach, coupling, kink) for reach, coupling in options if reach > 0)
        if can_couple and not is_worthwhile and has_time(size, self._deadline):
            yield *model.coupled_reach(floor, extra, is_firm), kink
