"""Checked solutions of a `System`: the fast method first, and slower ones for the points it leaves."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from coneverify.arrays import Array
from coneverify.errors import AccuracyError
from coneverify.kernels import interior
from coneverify.kernels.conic import Solution, System
from coneverify.kernels.newton import polish
from coneverify.kernels.splitting import Splitting

_EXACT = 2e-14
_MODERATE = 30.0
_CHUNK_ENTRIES = 12_000


class Solver:
    """Solves one system for many points."""

    def __init__(self, system: System) -> None:
        self.system = system
        self._splitting = Splitting(system)

    def solve(self, batch: Array) -> Solution:
        """Solutions for rows of about unit length."""
        height, width = self.system.rows.shape
        result = Solution(np.empty((len(batch), width)), np.empty((len(batch), height)))
        chunk = max(_CHUNK_ENTRIES // max(height, 1), 8)
        for first in range(0, len(batch), chunk):
            part = slice(first, first + chunk)
            result.w[part], result.m[part] = rough = self._splitting.solve(batch[part])
            errors = np.linalg.norm(np.hstack(self.system.residuals(batch[part], rough)), axis=1)
            # Large unknowns betray nearly dependent rows, where residuals understate the error.
            sizes = np.abs(np.hstack(rough)).max(axis=1)
            for i in first + np.flatnonzero(~((errors <= _EXACT) & (sizes <= _MODERATE))):
                result.w[i], result.m[i] = self._finish(batch[i], Solution(result.w[i], result.m[i]))
        return result

    def _finish(self, y: Array, rough: Solution) -> Solution:
        for start in self._starts(y, rough):
            if solution := polish(self.system, y, start):
                return solution
        raise AccuracyError(
            "the projection could not be computed to 1e-12 of the point's length: the constraints are "
            "nearly dependent or nearly tangent there"
        )

    def _starts(self, y: Array, rough: Solution) -> Iterator[Solution]:
        yield rough
        yield interior.by_clarabel(self.system, y)
        yield interior.by_scs(self.system, y)
