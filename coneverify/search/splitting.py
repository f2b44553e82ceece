"""Find N ≥ 0 that leaves Q − UᵀNU positive definite, by Douglas–Rachford iteration."""

from __future__ import annotations

import numpy as np
from scipy.linalg import lapack

from coneverify.arrays import Array, unit
from coneverify.clock import has_time

_RELAXATION = 1.7
_MARGIN = 0.03  # aimed at first, on a matrix with a unit diagonal
_HALF_LIFE = 12  # of that margin, in steps
_ACTIVE = 1e-10
_ROUGH_SIZE, _ROUGH_STEPS = 64, 48
_NEWTON_STEPS = 12


class Splitting:
    """A search that can be resumed. U has orthonormal columns; None stands for the identity.

    An `anchor` is a point with U·anchor ≥ 0 at which the form is nearly zero. It fixes N·U·anchor, and
    the search then needs a margin only across the anchor, which makes it many times shorter.
    """

    def __init__(self, Q: Array, U: Array | None = None, anchor: Array | None = None) -> None:
        sizes = np.abs(Q.diagonal()) if U is None else np.full(len(Q), np.abs(Q.diagonal()).mean())
        roots = np.sqrt(np.maximum(sizes, 1e-14 * np.abs(Q).max() + 1e-300))
        self._scales = np.outer(roots, roots) if U is None else roots[0] ** 2
        self._Q, self._U, self._steps = Q / self._scales, U, 0
        self._across = np.eye(len(Q))
        self._state = np.zeros((len(Q if U is None else U),) * 2)
        self._anchor = None
        if anchor is not None and anchor.any():
            slack = anchor if U is None else U @ anchor
            self._free = slack > _ACTIVE * np.abs(slack).max()
            self._anchor = unit(anchor * roots)
            self._slack = (self._anchor if U is None else U @ self._anchor)[self._free]
            self._across -= np.outer(self._anchor, self._anchor)
            self._gradient = self._Q @ self._anchor
        self.N: Array = np.zeros_like(self._state)
        """The latest candidate, successful or not."""

    def run(self, steps: int, deadline: float) -> bool:
        """Take at most so many more steps; true as soon as `N` does its job."""
        for _ in range(steps):
            if not has_time(len(self._state), deadline):
                break
            N = self._nonnegative(self._state)
            self.N = N * self._scales
            if lapack.dpotrf(self._Q - self._compressed(N), lower=1, overwrite_a=1)[1] == 0:
                return True
            margin = _MARGIN / (1 + self._steps / _HALF_LIFE) ** (2 + self._steps / 100)
            reflected = 2 * N - self._state
            target = self._Q - self._compressed(reflected)
            inner = target
            if self._anchor is not None:
                half = np.outer(self._across @ (target @ self._anchor), self._anchor)
                along = (self._anchor @ target @ self._anchor) * np.outer(self._anchor, self._anchor)
                inner = target - half - half.T - along
            negative = self._negative_factor(inner - margin * self._across)
            excess = target - inner - negative @ negative.T
            lifted = excess if self._U is None else self._U @ excess @ self._U.T
            self._state += _RELAXATION * (reflected + (lifted + lifted.T) / 2 - N)
            self._steps += 1
        return False

    def _negative_factor(self, matrix: Array) -> Array:
        """F such that matrix + FFᵀ is the nearest PSD matrix; early steps need few digits."""
        is_rough = (
            len(matrix) >= _ROUGH_SIZE and self._steps < _ROUGH_STEPS and np.abs(matrix).max() < 100
        )
        values, vectors, _ = (lapack.ssyevd if is_rough else lapack.dsyevd)(matrix)
        return np.asarray(vectors[:, values < 0] * np.sqrt(-values[values < 0]), dtype=float)

    def _compressed(self, N: Array) -> Array:
        return N if self._U is None else self._U.T @ N @ self._U

    def _nonnegative(self, state: Array) -> Array:
        N = np.maximum(state, 0)
        if self._anchor is not None:
            free = self._free
            N[np.ix_(free, free)] = 0
            if free.any() and not free.all():
                block = np.ix_(~free, free)
                N[block] = N.T[block] = self._stationary(state[block])
        return N

    def _stationary(self, block: Array) -> Array:
        """The nearest nonnegative block whose product with the slack is a multiplier of the anchor."""
        slack, active = self._slack, ~self._free
        kept = np.ones(block.shape, dtype=bool)
        for _ in range(_NEWTON_STEPS):
            weights, sums = np.maximum(kept @ slack**2, 1e-14), (block * kept) @ slack
            if self._U is None:
                shifts = (sums - self._gradient[active]) / weights
            else:
                rows = self._U[active]
                normal = (rows.T * weights) @ rows + 1e-14 * np.eye(rows.shape[1])
                shifts = rows @ np.linalg.solve(normal, sums @ rows - self._gradient)
            moved = block - np.outer(shifts, slack)
            kept, before = moved > 0, kept
            if (kept == before).all():
                break
        return np.asarray(np.maximum(moved, 0))
