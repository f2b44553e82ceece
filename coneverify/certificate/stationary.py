"""`stationary_points`: every stationary point on a small polyhedral cone, with its verdict."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

from coneverify.arrays import Array, unit
from coneverify.certificate.certify import certify
from coneverify.cones.base import Cone
from coneverify.labels import Labels
from coneverify.optimality.quadratic import Quadratic
from coneverify.parallel import parallel_map
from coneverify.report import Report, aligned
from coneverify.search.stationary_sets import Piece, stationary_sets

if TYPE_CHECKING:
    from coneverify.certificate.result import Certificate
    from coneverify.checker.document import Verdict

_LISTED = 12


@dataclass(frozen=True, repr=False, eq=False)
class StationaryPoint(Report):
    """A stationary point, or the representative of a connected set of them."""

    point: Array
    value: float
    verdict: Verdict
    dimension: int
    """Of the connected set, on the sphere: zero for an isolated point."""
    certificate: Certificate

    def __str__(self) -> str:
        entries = [f"{entry:.4g}" for entry in self.point.ravel().round(12) + 0.0]
        if labels := self.certificate.labels:
            entries = [f"{label}: {entry}" for label, entry in zip(labels, entries, strict=True)]
        extent = f", on a continuum of dimension {self.dimension}" if self.dimension else ""
        return f"{self.value:.10g}: {self.verdict} at ({', '.join(entries)}){extent}"


@dataclass(frozen=True, repr=False, eq=False)
class StationaryPoints(Report, Sequence[StationaryPoint]):
    """A sequence of stationary points, best first."""

    points: tuple[StationaryPoint, ...]
    labels: Labels | None
    """The names of each point's coordinates."""

    def __len__(self) -> int:
        return len(self.points)

    def __getitem__(self, index: Any) -> Any:
        return self.points[index]

    def __str__(self) -> str:
        counts = Counter(found.verdict for found in self.points)
        summary = ", ".join(f"{count} {verdict}" for verdict, count in counts.items())
        rows = [(str(index), str(found)) for index, found in enumerate(self.points[:_LISTED])]
        if len(self) > _LISTED:
            rows.append(("…", f"and {len(self) - _LISTED:,} more"))
        return aligned(f"Stationary points: {summary}", rows)


def stationary_points(X: Any, cone: Cone, n_jobs: int | None = 1) -> StationaryPoints:
    """All stationary points of ⟨v, Xv⟩ on the unit vectors of a polyhedral cone, best first.

    A continuum has one representative: a local maximum, if it holds one. The cone may have at most
    65,536 faces, as the orthant does in dimension 16.

    >>> from coneverify.cones import Orthant
    >>> stationary_points([[3, -1], [-1, 2]], Orthant(2))
    Stationary points: 2 strict_local_max, 1 not_local_max
      0  3: strict_local_max at (1, 0)
      1  2: strict_local_max at (0, 1)
      2  1.381966011: not_local_max at (0.5257, 0.8507)
    """
    quadratic = Quadratic(X, cone)
    found = parallel_map(
        partial(_represent, quadratic), stationary_sets(quadratic), n_jobs, "certifying"
    )
    return StationaryPoints(tuple(found), quadratic.labels)


def _represent(quadratic: Quadratic, pieces: list[Piece]) -> StationaryPoint:
    """If any point of a piece is a local maximum then its middle is, so only middles are tried."""
    cone, tried = quadratic.cone, []
    for piece in [piece for piece in pieces if piece.is_top] or pieces[:1]:
        point = cone.unflatten(unit(cone.project_flat(piece.point)))
        certificate = certify(quadratic.original, point, cone)
        value = float(quadratic.user_value(piece.value))
        tried.append(
            StationaryPoint(point, value, certificate.verdict, pieces[0].dimension, certificate)
        )
        if certificate.is_local_max:
            return tried[-1]
    return max(tried, key=lambda found: found.certificate.is_local_max is None)
