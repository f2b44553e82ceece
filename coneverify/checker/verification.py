"""`verify`: read a certificate, check it, and say what was proved about which problem."""

from __future__ import annotations

import html
import os
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from coneverify.checker.claims import Established, Examination
from coneverify.checker.document import Document, Verdict, read
from coneverify.checker.identity import Yours, are_equal, describe
from coneverify.checker.outcome import Malformed, Rejected, Unsupported, require

Status = Literal["verified", "rejected", "malformed", "unsupported"]
_FAILURES: dict[type[Exception], Status] = {
    Rejected: "rejected",
    Malformed: "malformed",
    Unsupported: "unsupported",
}
_SHOWN_ENTRIES = 6


@dataclass(frozen=True, repr=False)
class Verification:
    """The checker's answer. It repeats no text of the claim, and no number that it has not checked."""

    status: Status
    reason: str
    problem: str | None = None
    """The problem in the file, in words."""
    verdict: Verdict | None = None
    """The verdict, if it was proved."""
    point: tuple[float, ...] | None = None
    """The flat unit vector that the facts are about."""
    distance: float | None = None
    """From the file's candidate to `point`."""
    tol: float | None = None
    value: float | None = None
    enclosure: float | None = None
    radius: float | None = None
    upper_bound: float | None = None
    is_global: bool | None = None
    facts: tuple[str, ...] = ()
    """What was proved, a sentence each."""

    def __repr__(self) -> str:
        rows = [("problem", self.problem), ("point", self._place()), ("value", self.value)]
        rows += [("proved", fact) for fact in self.facts]
        lines = [f"  {name:<7}  {text}" for name, text in rows if text is not None]
        return "\n".join([f"{self.status}: {self.reason}", *lines])

    def _repr_html_(self) -> str:
        return f"<pre>{html.escape(repr(self))}</pre>"

    def _place(self) -> str | None:
        if self.point is None:
            return None
        entries = [f"{entry + 0.0:.4g}" for entry in self.point[:_SHOWN_ENTRIES]]
        entries += ["…"] * (len(self.point) > _SHOWN_ENTRIES)
        return f"({', '.join(entries)}), {self.distance:.2g} from the candidate (tol {self.tol:g})"


def verify(path: str | os.PathLike[str], X: Any = None, cone: Any = None) -> Verification:
    """Check the certificate at `path`. Given `X` or `cone`, also check that the problem is yours.

    Whatever the file holds, the answer is a report. An unusable argument raises `InputError`, and a
    file that cannot be opened `OSError`.
    """
    yours = Yours(X, cone)
    try:
        with np.errstate(all="ignore"):  # an overflow fails the comparison that it feeds
            document = read(path)
            yours.compare(document.problem)
            return _verified(document)
    except (Rejected, Malformed, Unsupported) as failure:
        return Verification(_FAILURES[type(failure)], str(failure))


def _verified(document: Document) -> Verification:
    problem, claim, proof = document.problem, document.claim, document.proof
    if proof is None:
        return Verification("unsupported", "the certificate holds no proof; its verdict is numerical")
    examination = Examination(problem, claim.point)
    require(are_equal(problem.X, problem.X.T), "X is not symmetric")
    shown = examination.establish(proof, claim.better_point, Established())
    status, reason = _summary(shown, examination.hold(claim, shown))
    return Verification(
        status,
        reason,
        describe(problem),
        None if shown.verdict is Verdict.UNDECIDED else shown.verdict,
        tuple(claim.point.tolist()),
        claim.distance,
        problem.tol,
        claim.value,
        shown.enclosure,
        shown.radius,
        shown.upper_bound,
        shown.is_global,
        tuple(shown.facts),
    )


def _summary(shown: Established, unproved: str | None) -> tuple[Status, str]:
    """A certificate is verified if it settles a question, and claims nothing that is not shown."""
    if unproved is not None:
        return "unsupported", f"the claim's {unproved} is numerical, and has no proof"
    if shown.verdict is not Verdict.UNDECIDED:
        return "verified", f"the verdict {shown.verdict} is proved"
    if shown.is_global is not None:
        return "verified", "the global question is settled; the local one is left undecided"
    return "unsupported", "the proof settles neither the local nor the global question"
