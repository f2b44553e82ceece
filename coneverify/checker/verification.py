"""`verify`: read a certificate, check it, and say what was proved about which problem."""

from __future__ import annotations

import hashlib
import html
import os
from collections import Counter
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from scipy import sparse

from coneverify.checker.claims import Established, Examination
from coneverify.checker.cone import Form
from coneverify.checker.document import Document, Problem, Verdict, read
from coneverify.checker.objective import symmetrised
from coneverify.checker.outcome import Malformed, Rejected, Unsupported, require

Status = Literal["verified", "rejected", "malformed", "unsupported"]
_FAILURES: dict[type[Exception], Status] = {
    Rejected: "rejected",
    Malformed: "malformed",
    Unsupported: "unsupported",
}
_BLOCK_NAMES = {"soc": "second-order", "psd": "PSD", "exp": "exponential", "pow": "power"}


@dataclass(frozen=True, repr=False)
class Verification:
    """The checker's answer. It repeats no text from the file, and no number that it has not checked."""

    status: Status
    reason: str
    problem: str | None = None
    """The problem in the file, in words."""
    verdict: Verdict | None = None
    """The verdict, if it was proved."""
    value: float | None = None
    enclosure: float | None = None
    radius: float | None = None
    upper_bound: float | None = None
    is_global: bool | None = None
    facts: tuple[str, ...] = ()
    """What was proved, a sentence each."""

    def __repr__(self) -> str:
        rows = [("problem", self.problem), ("value", self.value), *(("proved", f) for f in self.facts)]
        lines = [f"  {name:<7}  {text}" for name, text in rows if text is not None]
        return "\n".join([f"{self.status}: {self.reason}", *lines])

    def _repr_html_(self) -> str:
        return f"<pre>{html.escape(repr(self))}</pre>"


def verify(path: str | os.PathLike[str], X: Any = None, cone: Any = None) -> Verification:
    """Check the certificate at `path`. Given `X` or `cone`, also check that the problem is yours."""
    try:
        document = read(path)
        with np.errstate(all="ignore"):  # an overflow fails the comparison that it feeds
            return _verified(document, X, cone)
    except (Rejected, Malformed, Unsupported) as failure:
        return Verification(_FAILURES[type(failure)], str(failure))


def _verified(document: Document, X: Any, cone: Any) -> Verification:
    problem, claim, proof = document.problem, document.claim, document.proof
    if X is not None:
        require(_is_same_matrix(problem, X), "the certificate is about another matrix")
    if cone is not None:
        failure = "the certificate is about another cone, or another description of it"
        require(_is_same_cone(problem.cone, cone.form), failure)
    if proof is None:
        raise Unsupported("the certificate holds no proof; its verdict is numerical")
    examination = Examination(problem, claim.point)
    require(_are_equal(problem.X, problem.X.T), "X is not symmetric")
    shown = examination.establish(proof, claim.better_point, Established())
    examination.hold(claim, shown)
    verdict = None if shown.verdict is Verdict.UNDECIDED else shown.verdict
    is_settled = verdict is not None or shown.is_global is not None
    return Verification(
        "verified" if is_settled else "unsupported",
        f"the verdict {verdict} is proved" if verdict else "the local verdict has no proof",
        _describe(problem),
        verdict,
        claim.value,
        shown.enclosure,
        shown.radius,
        shown.upper_bound,
        shown.is_global,
        tuple(shown.facts),
    )


def _are_equal(left: Any, right: Any) -> bool:
    if left.shape != right.shape:
        return False
    if sparse.issparse(left) or sparse.issparse(right):
        return bool((sparse.csr_array(left) != sparse.csr_array(right)).nnz == 0)
    return bool((left == right).all())


def _is_same_matrix(problem: Problem, X: Any) -> bool:
    matrix = sparse.csr_array(X, dtype=float) if sparse.issparse(X) else np.asarray(X, dtype=float)
    if matrix.shape != problem.X.shape:
        return False
    for axis, names in enumerate(getattr(X, "axes", ())):  # a data frame is matched by label
        place = {str(name): position for position, name in enumerate(names)}
        if problem.labels is not None and sorted(place) == sorted(problem.labels):
            matrix = matrix.take([place[label] for label in problem.labels], axis=axis)
    return _are_equal(problem.X, matrix if _are_equal(matrix, matrix.T) else symmetrised(matrix))


def _is_same_cone(stored: Form | None, form: Any) -> bool:
    if stored is None or form is None:
        return False
    yours = Form.of(form)
    pairs = (stored.A, yours.A), (stored.B, yours.B), (stored.metric, yours.metric)
    return stored.blocks == yours.blocks and all(_are_equal(*pair) for pair in pairs)


def _describe(problem: Problem) -> str:
    size, form = len(problem.candidate), problem.cone
    entries = problem.X.toarray() if sparse.issparse(problem.X) else problem.X
    digest = hashlib.sha256((entries + 0.0).astype("<f8").tobytes()).hexdigest()[:16]
    matrix = f"a {size}×{size} matrix (SHA-256 {digest}…)"
    if form is None:
        return f"{matrix} on an unspecified cone"
    counts: Counter[str] = Counter()
    for block in form.blocks:
        linear = {"zero": "equalities", "nonneg": "inequalities"}.get(block.kind)
        counts[linear or f"{_BLOCK_NAMES[block.kind]} blocks"] += block.size if linear else 1
    counts["auxiliary variables"] = form.B.shape[1]
    parts = ", ".join(f"{name}: {count}" for name, count in counts.items() if count)
    if parts == f"inequalities: {size}" and _are_equal(form.A, sparse.eye_array(size)):
        return f"{matrix} on the nonnegative orthant"
    return f"{matrix} on a cone with {parts or 'no constraints'}"
