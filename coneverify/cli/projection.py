"""The result of `coneverify project`."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from coneverify.arrays import Array, norms
from coneverify.cones.base import Cone
from coneverify.files.table import Table
from coneverify.labels import Labels
from coneverify.report import Report, aligned

_MOST_ROWS, _MOST_COLUMNS = 100, 12


@dataclass(frozen=True, repr=False, eq=False)
class Projection(Report):
    """y = `point` + `polar_part`, for one point or a batch."""

    point: Array
    polar_part: Array
    distance: Array
    labels: Labels | None
    row_labels: Labels | None

    @classmethod
    def of(cls, y: Table, cone: Cone) -> Projection:
        point, polar_part = cone.moreau(y.values)
        lengths = norms(polar_part.reshape(*point.shape[: point.ndim - len(cone.shape)], -1))
        return cls(point, polar_part, lengths, y.labels, y.row_labels)

    def __str__(self) -> str:
        distance = f"{self.distance.max():.6g}"
        title = f"projection, at distance {distance}"
        if self.distance.ndim:
            title = f"projections of {self.distance.size} points, at distances up to {distance}"
        is_vector = self.point.ndim == 1
        table = self.point[:, None] if is_vector else self.point.reshape(-1, self.point.shape[-1])
        names = (self.labels if is_vector else self.row_labels) or range(len(table))
        shown = table[:_MOST_ROWS, :_MOST_COLUMNS]
        rows = [
            (str(name), [f"{value + 0:.10g}" for value in row])
            for name, row in zip(names, shown, strict=False)
        ]
        if self.labels and not is_vector:
            rows.insert(0, ("", [str(label) for label in self.labels[:_MOST_COLUMNS]]))
        width = max(len(cell) for _, cells in rows for cell in cells)
        lines = [(name, "  ".join(cell.rjust(width) for cell in cells)) for name, cells in rows]
        more = "\n  … and more: use -o or --json for all" * (shown.size < np.size(table))
        return aligned(title, lines) + more
