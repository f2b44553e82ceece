"""What `maximize` returns."""

from __future__ import annotations

from dataclasses import dataclass

from coneverify.arrays import Array
from coneverify.cones.base import Cone
from coneverify.labels import Labels
from coneverify.report import Report, aligned

_LISTED = 5
_TESTS = {
    True: "passed (numerical)",
    False: "failed: the point is a saddle",
    None: "undecided or not run",
}


@dataclass(frozen=True, repr=False, eq=False)
class LocalMaximum(Report):
    """A local maximum, and the `count` of starts that ended there."""

    point: Array
    value: float
    count: int

    def __str__(self) -> str:
        return f"local maximum of {self.value:.10g}, from {self.count} of the starts"


@dataclass(frozen=True, repr=False, eq=False)
class Maximum(Report):
    """The best unit vector that a search found. `certify` proves what it is."""

    point: Array
    """In the cone's shape."""
    value: float
    converged: bool
    """Whether `point` is stationary."""
    is_local_max: bool | None
    """What the numerical second-order test says of `point`."""
    iterations: int
    """The steps of the start that ended at `point`."""
    local_maxima: tuple[LocalMaximum, ...]
    """The distinct stationary points reached, best first, without those found to be saddles."""
    history: Array | None
    """For the power method, λₜ − ρ at each step: it rises to `value`."""
    shift: float | None
    """For the power method, ρ."""
    method: str
    restarts: int
    labels: Labels | None
    """The names of the coordinates of `point`."""
    cone: Cone

    def __str__(self) -> str:
        values = [f"{found.value:.6g} ({found.count})" for found in self.local_maxima[:_LISTED]]
        if len(self.local_maxima) > _LISTED:
            values.append(f"and {len(self.local_maxima) - _LISTED} more")
        rows = [
            ("cone", repr(self.cone)),
            ("converged", f"{'yes' if self.converged else 'NO'}, after {self.iterations:,} steps"),
            ("second-order test", _TESTS[self.is_local_max]),
            ("local maxima (starts)", ", ".join(values) or "none"),
        ]
        starts = "one start" if self.restarts == 1 else f"{self.restarts:,} starts"
        return aligned(f"Best value from {starts}: {self.value:.12g}", rows)
