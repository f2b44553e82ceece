"""One call of `copositivity`, judged by the least value over every face."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from campaign.case import Outcome
from campaign.precise import ZERO, precise, unit
from campaign.reference import Reference
from campaign.sites import Site
from coneverify import copositivity


@dataclass(frozen=True)
class Question:
    X: np.ndarray
    """Integers."""
    site: Site

    def ask(self) -> Any:
        return copositivity(self.X, self.site.cone, time_limit=2)

    def judge(self, answer: Any) -> Outcome:
        reference = Reference(-self.X, self.site.region)
        least = reference.from_user(0) - reference.maximum
        truth = "strict" if least > ZERO else "not" if least < -ZERO else "boundary"
        if answer.verdict == "undecided":
            return Outcome("undecided", answer.reason)
        if answer.verdict != truth:
            return Outcome("wrong", f"{answer.verdict}: the truth is {truth}")
        if truth != "strict":
            x = answer.exact_witness if truth == "not" else answer.zero
            value = x @ self.X.astype(object) @ x
            is_inside = x.any() and self.site.region.contains(unit(precise(x)), ZERO)
            if not is_inside or value > 0 or (value == 0) != (truth == "boundary"):
                return Outcome("wrong", f"{truth}: the witness does not show it")
        return Outcome("right", is_proved=True)

    def __str__(self) -> str:
        return f"A = {self.X.tolist()}\ncone = {self.site.name}"
