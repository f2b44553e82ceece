"""`Certificate`: what `certify` found, how it prints, and how it is saved."""

from __future__ import annotations

import math
import os
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal

import msgspec
import numpy as np
from scipy.sparse.linalg import LinearOperator

from coneverify.arrays import Array
from coneverify.atomic import write_atomically
from coneverify.checker.ball import at_least, at_most
from coneverify.checker.document import (
    MAX_BYTES,
    MAX_DIM,
    Document,
    Verdict,
    encode,
)
from coneverify.cones.base import Cone
from coneverify.errors import LimitError
from coneverify.labels import Labels
from coneverify.report import Report, aligned

_TITLES = {
    Verdict.STRICT_LOCAL_MAX: "Strict local maximum",
    Verdict.PLATEAU: "Local maximum on a plateau",
    Verdict.NOT_LOCAL_MAX: "Not a local maximum",
    Verdict.UNDECIDED: "Undecided",
}
_SHOWN_ENTRIES = 6


@dataclass(frozen=True, repr=False, eq=False)
class Certificate(Report):
    """A verdict on a candidate. Points have the cone's shape; distances are between unit vectors."""

    verdict: Verdict
    is_local_max: bool | None
    proved: bool
    """Whether the checker accepted a proof of the verdict that covers every rounding error."""
    reason: str
    point: Array
    """The polished candidate, which the verdict is about."""
    distance: float
    """From the normalised candidate to `point`."""
    value: float
    """λ = ⟨v, Xv⟩ at `point`."""
    multiplier: Array
    """μ = λv − Xv at `point`."""
    margin: float | None
    """By how much the tangent-cone test passes; infinite at a vertex, None if not stationary."""
    enclosure: float | None
    """A true local maximum lies this close to `point`."""
    radius: float | None
    """How far from `point` the proof reaches."""
    excess: float | None
    """On a plateau, how much better a neighbour within `radius` could be."""
    better_point: Array | None
    better_value: float | None
    scope: Literal["local", "global"]
    upper_bound: float | None
    """No feasible unit vector has a larger value."""
    gap: float | None
    is_global: bool | None
    labels: Labels | None
    cone: Cone = field(metadata={"internal": True})
    _document: Document

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the problem, the claim and the proof as one JSON file, for `verify`."""
        document, X = self._document, self._document.problem.X
        if isinstance(X, LinearOperator):
            if X.shape[0] > MAX_DIM:
                raise LimitError(f"a LinearOperator of more than {MAX_DIM} rows cannot be saved")
            problem = msgspec.structs.replace(document.problem, X=np.asarray(X @ np.eye(X.shape[0])))
            document = msgspec.structs.replace(document, problem=problem)
        content = encode(document)
        if len(content) > MAX_BYTES:
            raise LimitError(f"the certificate is past the limit of {MAX_BYTES >> 20} MiB for a file")
        write_atomically(path, content)

    def __str__(self) -> str:
        title = _TITLES[self.verdict]
        if self.verdict is not Verdict.UNDECIDED:
            title += " (proved)" if self.proved else " (numerical, not proved)"
        rows: list[tuple[str, Any, Callable[[Any], str]]] = [
            ("why", self.reason, str),
            ("value", self.value, "{:.12g}".format),
            ("point", self._entries(), str),
            ("distance", self.distance, "{:.2g} from the candidate".format),
            ("margin", self.margin, "{:.4g}".format),
            ("enclosure", self.enclosure, lambda x: f"a true local maximum lies within {at_least(x)}"),
            ("radius", self.radius, lambda x: f"the proof reaches to a distance of {at_most(x)}"),
            ("excess", self.excess, lambda x: f"no neighbour is better by more than {at_least(x)}"),
            ("better point", self.better_value, "has the value {:.15g}".format),
            ("global", self._global_answer(), str),
        ]
        return aligned(title, [(name, show(x)) for name, x, show in rows if x is not None])

    def _entries(self) -> str:
        """The whole point if it is short, and otherwise its largest entries."""
        entries = self.point.ravel() + 0.0
        has_labels = self.labels is not None and len(self.labels) == entries.size
        if entries.size <= _SHOWN_ENTRIES and not has_labels:
            return f"({', '.join(f'{entry:.4g}' for entry in entries)})"
        largest = np.argsort(-np.abs(entries), kind="stable")[:_SHOWN_ENTRIES]
        names = [repr(str(self.labels[i])) if has_labels and self.labels else f"[{i}]" for i in largest]
        listed = ", ".join(f"{name} {entries[i]:.3g}" for name, i in zip(names, largest, strict=True))
        if entries.size <= _SHOWN_ENTRIES:
            return listed
        return f"{np.count_nonzero(entries)} of {entries.size} nonzero; largest: {listed}"

    def _global_answer(self) -> str | None:
        if self.upper_bound is None:
            return None
        answer = {True: "yes", False: "no", None: "undecided"}[self.is_global]
        if math.isinf(self.upper_bound):
            return f"{answer}; no upper bound is known"
        return (
            f"{answer}; no feasible value exceeds {at_least(self.upper_bound, 12)} (gap {self.gap:.1e})"
        )
