"""Checked solutions of a `System`: the fast method first, and slower ones for the points it leaves."""

from __future__ import annotations

import itertools
from collections.abc import Iterator

import numpy as np

from coneverify.arrays import Array, Mask
from coneverify.errors import AccuracyError
from coneverify.kernels import interior
from coneverify.kernels.conic import Solution, System, lengths
from coneverify.kernels.newton import DAMPINGS, polish
from coneverify.kernels.scaling import level
from coneverify.kernels.splitting import Splitting

_EXACT = 2e-14
_MODERATE = 30.0
_CHUNK_ENTRIES = 12_000
_NEGLIGIBLE = 1e-13
_NEAR = 1e-4
_PUSHES = (1e-2, 1e-3)


class Solver:
    """Solves one system for many points."""

    def __init__(self, system: System) -> None:
        self.system, self._row_bits, self._column_bits = level(system)
        self._splitting = Splitting(self.system)
        # Nearly dependent rows turn a small residual into a large error.
        values = np.linalg.svd(self.system.matrix, compute_uv=False) if system.is_dense else np.ones(1)
        self._exact = min(_EXACT, 5e-13 * values[values > _NEGLIGIBLE].min(initial=1.0))
        # So does a very narrow or wide factor whose height is an auxiliary variable.
        slopes = self.system.product.slopes if system.rows.shape[1] > system.dim else np.ones(1)
        self._blur = max(_NEGLIGIBLE**-0.5, 10 * np.maximum(slopes, 1 / slopes).max(initial=1.0))

    def solve(self, batch: Array) -> Solution:
        """Solutions for rows of about unit length."""
        height, width = self.system.rows.shape
        result = Solution(np.empty((len(batch), width)), np.empty((len(batch), height)))
        chunk = max(_CHUNK_ENTRIES // max(height, 1), 8)
        for first in range(0, len(batch), chunk):
            part = slice(first, first + chunk)
            result.w[part], result.m[part] = rough = self._splitting.solve(batch[part])
            residual = self._residual(batch[part], rough)
            done = (residual <= self._exact) & (
                np.abs(np.concatenate(rough, axis=1)).max(axis=1) <= _MODERATE
            )
            done &= ~self._is_lopsided(batch[part], rough, residual)
            for i in first + np.flatnonzero(~done):
                result.w[i], result.m[i] = self._finish(batch[i], Solution(result.w[i], result.m[i]))
        return result

    def as_given(self, solution: Solution) -> Solution:
        """A solution for the system that was given, with its multipliers moved into K*."""
        inside = solution.m + self.system.product.project(-solution.m)
        return Solution(np.ldexp(solution.w, self._column_bits), np.ldexp(inside, self._row_bits))

    def _residual(self, y: Array, solution: Solution) -> Array:
        return lengths(np.concatenate(self.system.residuals(y, solution), axis=-1))

    def _smaller_part(self, y: Array, solution: Solution) -> Array:
        x = solution.w[..., : self.system.dim]
        return np.minimum(lengths(x), lengths(y - x))

    def _is_lopsided(self, y: Array, solution: Solution, residual: Array | None = None) -> Mask:
        """Whether x or y − x is too small for the residual to fix its direction, yet not negligible.

        On a curved factor, an angle θ in that direction can cost θ² in x.
        """
        residual = self._residual(y, solution) if residual is None else residual
        least = self._smaller_part(y, solution)
        blur = np.minimum(np.maximum(residual, 1e-16) * self._blur, _PUSHES[-1] / 2)
        return np.asarray((least > _NEGLIGIBLE) & (least < blur))

    def _finish(self, y: Array, rough: Solution) -> Solution:
        for start in self._starts(y, rough):
            if solution := self._by_pushing(y, start) or self._confirmed(y, self._polish(y, start)):
                return solution
        raise AccuracyError(
            "the projection could not be computed to 1e-12 of the point's length: the constraints "
            "are nearly dependent or nearly tangent there"
        )

    def _confirmed(self, y: Array, solution: Solution | None) -> Solution | None:
        if solution is None or not self._is_lopsided(y, solution):
            return solution
        return self._by_pushing(y, solution) or (None if self.system.product.curved else solution)

    def _starts(self, y: Array, rough: Solution) -> Iterator[Solution]:
        yield rough
        yield interior.by_clarabel(self.system, y)
        yield interior.by_scs(self.system, y)

    def _polish(self, y: Array, start: Solution) -> Solution | None:
        # Other dampings help near a degenerate solution, not far from any.
        dampings = DAMPINGS if self._residual(y, start) < _NEAR else DAMPINGS[:1]
        return next(
            filter(None, (polish(self.system, y, start, damping) for damping in dampings)), None
        )

    def _by_pushing(self, y: Array, near: Solution) -> Solution | None:
        """Solve beside the boundary of the cone or its polar, where Newton's method is slow.

        Pushing y along the smaller of its two parts makes the problem regular. The parts found there
        are exact for all their nonnegative combinations, and each round brings one nearer to y.
        """
        if self._smaller_part(y, near) > _PUSHES[-1]:
            return None
        return next(filter(None, (self._push(y, near, push) for push in _PUSHES)), None)

    def _push(self, y: Array, near: Solution, push: float) -> Solution | None:
        system, last = self.system, np.inf
        for _ in range(20):
            parts = np.array([near.w[: system.dim], system.normal(near)])
            sizes = lengths(parts)
            if not sizes.all():
                return None
            weights = np.maximum(parts @ y / sizes**2, 0.0)
            miss = np.linalg.norm(y - weights @ parts)
            fitted = Solution(weights[0] * near.w, weights[1] * near.m)
            if last < np.inf and miss <= (3 if miss > last / 2 else 0.1) * _NEGLIGIBLE:
                return fitted
            if miss > last / 2:
                # A point just inside the cone or its polar is no such combination.
                solution = self._polish(y, fitted)
                return None if solution is None or self._is_lopsided(y, solution) else solution
            last, smaller = miss if last < np.inf else 1.0, np.argmin(sizes)
            pushed = y + push * parts[smaller] / sizes[smaller]
            weights[smaller] += push / sizes[smaller]
            start = Solution(weights[0] * near.w, weights[1] * near.m)
            starts = itertools.islice(self._starts(pushed, start), 2)
            found = next(filter(None, (self._polish(pushed, start) for start in starts)), None)
            if found is None:
                return None
            near = found
        return None
