"""Checked solutions of a `System`: the fast method first, and slower ones for the points it leaves."""

from __future__ import annotations

import itertools
from collections.abc import Iterator

import numpy as np

from coneverify.arrays import Array, Mask
from coneverify.errors import AccuracyError
from coneverify.kernels import interior
from coneverify.kernels.conditioning import DAMPING, amplified, noise
from coneverify.kernels.conic import Solution, System, lengths
from coneverify.kernels.newton import DAMPINGS, polish
from coneverify.kernels.scaling import level
from coneverify.kernels.splitting import Splitting

_EXACT = 2e-14
_HIDDEN = 5e-13
_SMALL_ORDER, _SMALL_BLOCK = 1000, 600
_MODERATE = 30.0
_CHUNK_ENTRIES = 12_000
_NEGLIGIBLE = 1e-13
_NEAR = 1e-4
_BESIDE = 1e-3
_PUSHES = (1e-2, 1e-4, 1e-7)


class Solver:
    """Solves one system for many points."""

    def __init__(self, system: System) -> None:
        self.system, self._row_bits, self._column_bits = level(system)
        self._splitting = Splitting(self.system)
        # In a very narrow or wide factor, part of the slack or multiplier is smaller by the slope.
        slopes = self.system.product.slopes
        self._blur = _NEGLIGIBLE**-0.5 * np.maximum(slopes, 1 / slopes).max(initial=1.0)

    def solve(self, batch: Array) -> Solution:
        """Solutions for rows of about unit length."""
        height, width = self.system.rows.shape
        result = Solution(np.empty((len(batch), width)), np.empty((len(batch), height)))
        chunk = max(_CHUNK_ENTRIES // max(height, 1), 8)
        for first in range(0, len(batch), chunk):
            part = slice(first, first + chunk)
            result.w[part], result.m[part] = rough = self._splitting.solve(batch[part])
            residual = self._residual(batch[part], rough)
            done = (residual <= _EXACT) & (
                np.abs(np.concatenate(rough, axis=1)).max(axis=1) <= _MODERATE
            )
            done &= ~self._is_lopsided(batch[part], rough, residual)
            if done.any():
                passed = Solution(rough.w[done], rough.m[done])
                done[done] = self._hidden_error(batch[part][done], passed, residual[done]) <= _HIDDEN
            for i in first + np.flatnonzero(~done):
                result.w[i], result.m[i] = self._finish(batch[i], Solution(result.w[i], result.m[i]))
        return result

    def as_given(self, solution: Solution) -> Solution:
        """A solution for the system that was given, with its multipliers moved into K*."""
        inside = solution.m + self.system.product.project(-solution.m)
        return Solution(np.ldexp(solution.w, self._column_bits), np.ldexp(inside, self._row_bits))

    def _residual(self, y: Array, solution: Solution) -> Array:
        return lengths(np.concatenate(self.system.residuals(y, solution), axis=-1))

    def _hidden_error(self, batch: Array, solutions: Solution, residual: Array) -> Array:
        """Estimate the error in x, which nearly dependent active rows keep out of the residual."""
        system, (height, width) = self.system, self.system.rows.shape
        x = solutions.w[:, : system.dim]
        # With no auxiliary variables, x = 0 and m ∈ K* put y in the polar cone, whatever the rows.
        errors, doubtful = np.zeros(len(x)), (lengths(x) > _NEGLIGIBLE) | (width > system.dim)
        if not doubtful.any():
            return errors
        if max(height, width) <= _SMALL_ORDER:
            hidden = amplified(system, system.kink_point(solutions)[doubtful])
            errors[doubtful] = hidden * np.maximum(residual[doubtful] / DAMPING, 0.5)
        elif not system.is_dense and system.product.basis_entries <= _SMALL_BLOCK**2:
            errors[doubtful] = np.inf  # left to Newton's method, whose factors are sparse
        else:  # a second run costs far less than a factorisation
            again = self._splitting.solve(batch[doubtful], noise(height) / np.sqrt(height))
            errors[doubtful] = 5 * lengths(again.w[:, : system.dim] - x[doubtful])
        return errors

    def _smaller_part(self, y: Array, solution: Solution) -> Array:
        x = solution.w[..., : self.system.dim]
        return np.minimum(lengths(x), lengths(y - x))

    def _is_lopsided(self, y: Array, solution: Solution, residual: Array | None = None) -> Mask:
        """Whether x or y − x is too small for the residual to fix its direction, yet not negligible.

        On a curved factor, an angle θ in that direction can cost θ² in x.
        """
        residual = self._residual(y, solution) if residual is None else residual
        least = self._smaller_part(y, solution)
        blur = np.minimum(np.maximum(residual, 1e-16) * self._blur, _BESIDE / 2)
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
        # A part that is itself within the promised accuracy needs no confirmation.
        harmless = self._smaller_part(y, solution) < 7 * _NEGLIGIBLE
        return self._by_pushing(y, solution) or (solution if harmless else None)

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
        if self._smaller_part(y, near) > _BESIDE:
            return None
        return next(filter(None, (self._push(y, near, push) for push in _PUSHES)), None)

    def _push(self, y: Array, near: Solution, push: float) -> Solution | None:
        last, restarts = np.inf, 0
        for _ in range(20):
            pushed = self._pushed(y, near, push)
            if pushed is None:
                return None
            parts = self._parts(pushed)
            weights = np.maximum(parts @ y, 0.0) / np.maximum(lengths(parts), _NEGLIGIBLE) ** 2
            miss = float(lengths(y - weights @ parts))
            fitted, stalled = Solution(weights[0] * pushed.w, weights[1] * pushed.m), miss > last / 2
            if miss <= _NEGLIGIBLE * (4 if stalled else 0.1):
                return fitted
            near, last = pushed, miss
            if stalled:
                # Either y lies just inside, or the smaller part must turn within a face.
                polished = self._polish(y, fitted)
                if polished is None or not self._is_lopsided(y, polished):
                    return polished
                near, last, restarts = polished, np.inf, restarts + 1
                if restarts > 2:
                    break
        return None

    def _pushed(self, y: Array, near: Solution, push: float) -> Solution | None:
        """The solution for y moved by `push` along the smaller part of `near`."""
        parts = self._parts(near)
        sizes = lengths(parts)
        if not sizes.all():
            return None
        smaller, weights = np.argmin(sizes), np.ones(2)
        weights[smaller] = push / sizes[smaller]
        moved = y + weights[smaller] * parts[smaller]
        starts = self._starts(moved, Solution(weights[0] * near.w, weights[1] * near.m))
        return next(filter(None, (self._polish(moved, s) for s in itertools.islice(starts, 2))), None)

    def _parts(self, solution: Solution) -> Array:
        return np.array([solution.w[: self.system.dim], self.system.normal(solution)])
