"""One call of `certify`, and what became of it."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import aslinearoperator

from campaign.sites import Site
from coneverify import Cone, certify

Grade = Literal["right", "borderline", "undecided", "raised", "wrong"]
Given = Literal["array", "sparse", "operator", "projection"]
TOL = 1e-3


@dataclass(frozen=True)
class Outcome:
    grade: Grade
    note: str = ""
    is_clear: bool = True
    """Whether the true margin is at least 1e-6·‖X‖ in size, or nothing near is stationary."""
    is_proved: bool = False


class ProjectionOnly(Cone):
    """A user's cone, which has no conic form and no derivative."""

    def __init__(self, hidden: Cone) -> None:
        self.shape, self._hidden = (hidden.ambient_dim,), hidden

    def project(self, y: Any) -> Any:
        return self._hidden.flatten(self._hidden.project(self._hidden.unflatten(y)))


@dataclass(frozen=True)
class Case:
    X: np.ndarray
    candidate: np.ndarray
    site: Site
    scope: Literal["local", "global"] = "local"
    given_as: Given = "array"

    def ask(self) -> Any:
        wrap = {"sparse": sparse.csr_array, "operator": aslinearoperator}.get(self.given_as, np.array)
        cone = ProjectionOnly(self.site.cone) if self.given_as == "projection" else self.site.cone
        return certify(wrap(self.X), self.candidate, cone, TOL, self.scope, time_limit=2)

    def __str__(self) -> str:
        return (
            f"X = {self.X.tolist()}\nv = {self.candidate.tolist()}\ncone = {self.site.name}\n"
            f"scope = {self.scope}, given as {self.given_as}"
        )
