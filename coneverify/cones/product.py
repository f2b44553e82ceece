"""Products of cones, each factor on coordinates of its own."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property, reduce

import numpy as np
from scipy import sparse

from coneverify.arrays import Array, Indices
from coneverify.cones.base import MOST_RAY_ENTRIES, Cone
from coneverify.cones.jacobian import Jacobian

_FACTORS_SHOWN = 6


class Factor:
    """Copies of one cone: row k of `columns` holds the coordinates of copy k, each times its sign."""

    def __init__(self, cone: Cone, columns: Indices, signs: Array | None = None) -> None:
        self.cone = cone
        self.columns = columns
        self.signs = None if signs is None or (signs > 0).all() else signs

    def __repr__(self) -> str:
        copies = f"{len(self.columns)} × " * (len(self.columns) > 1)
        return f"{copies}[{self.cone!r}]" + " with signs flipped" * (self.signs is not None)

    def take(self, batch: Array) -> Array:
        """One row for each copy in each point."""
        return self.signed(batch.take(self.columns, 1, mode="clip").reshape(-1, self.columns.shape[1]))

    def signed(self, rows: Array) -> Array:
        return rows if self.signs is None else rows * self.signs + 0.0


class Product(Cone):
    """The flat vectors whose every factor lies in its cone."""

    def __init__(self, factors: Sequence[Factor]) -> None:
        self.factors = tuple(factors)
        self._is_named = all(factor.cone._is_named for factor in factors)
        self._columns = np.concatenate([factor.columns.ravel() for factor in factors])
        self.shape = self._columns.shape
        self._places = None if (np.diff(self._columns) == 1).all() else np.argsort(self._columns)

    def __repr__(self) -> str:
        if len(self._copies) == 1:
            return f"{self.factors[0].cone!r}, up to the order and signs of coordinates"
        more = len(self.factors) - _FACTORS_SHOWN
        shown = ", ".join(map(repr, self.factors[:_FACTORS_SHOWN]))
        return f"Product of {shown}" + f" and {more} more" * (more > 0)

    @cached_property
    def _copies(self) -> list[tuple[Factor, Indices]]:
        return [(factor, columns) for factor in self.factors for columns in factor.columns]

    def rays(self) -> Array | None:
        pieces, count = [], 0
        for factor, columns in self._copies:
            rays = factor.cone.rays()
            if rays is None or (count := count + len(rays)) * self.ambient_dim > MOST_RAY_ENTRIES:
                return None
            pieces.append(np.zeros((len(rays), self.ambient_dim)))
            pieces[-1][:, columns] = factor.signed(rays)
        return np.vstack(pieces)

    def polar_support_flat(self, batch: Array) -> Array | None:
        # No factor's support is positive, so the best unit vector lies in a single factor.
        best = np.full(len(batch), -np.inf)
        for factor in self.factors:
            support = factor.cone.polar_support_flat(factor.take(batch))
            if support is None:
                return None
            best = np.maximum(best, support.reshape(len(batch), len(factor.columns)).max(axis=1))
        return best

    def known_volumes(self) -> Array | None:
        volumes = []
        for factor in self.factors:
            if (own := factor.cone.known_volumes()) is None:
                return None
            volumes += [own] * len(factor.columns)
        return reduce(np.convolve, volumes)

    def known_dimension(self) -> float | None:
        total = 0.0
        for factor in self.factors:
            if (own := factor.cone.known_dimension()) is None:
                return None
            total += own * len(factor.columns)
        return total

    def project_with_trace_flat(self, batch: Array) -> tuple[Array, Array]:
        parts, total = [], np.zeros(len(batch))
        for factor in self.factors:
            inside, traces = factor.cone.project_with_trace_flat(factor.take(batch))
            parts.append(factor.signed(inside).reshape(len(batch), factor.columns.size))
            total += traces.reshape(len(batch), len(factor.columns)).sum(axis=1)
        return self._assembled(parts), total

    def _project(self, batch: Array) -> Array:
        return self._assembled(
            [
                f.signed(f.cone.project_flat(f.take(batch))).reshape(-1, f.columns.size)
                for f in self.factors
            ]
        )

    def _assembled(self, parts: list[Array]) -> Array:
        joined = parts[0] if len(parts) == 1 else np.concatenate(parts, axis=1)
        return joined if self._places is None else joined.take(self._places, axis=1, mode="clip")

    def _derivative(self, y: Array) -> Jacobian:
        parts = [f.cone.derivative_flat(row) for f in self.factors for row in f.take(y[None])]
        # The largest part keeps its implicit eigenvalue; the others are written out against it.
        rest = max(parts, key=lambda part: part.shape[0] - part.weights.size).rest
        spectra = [(p.basis, p.weights) if p.rest == rest else p.spectrum(-1.0) for p in parts]
        signs = np.concatenate([f.signed(np.ones(f.columns.shape)).ravel() for f in self.factors])
        placement = sparse.csr_array((signs, (self._columns, np.arange(y.size))))
        basis = placement @ sparse.block_diag([sparse.csr_array(basis) for basis, _ in spectra])
        return Jacobian(
            sparse.csc_array(basis), np.concatenate([weights for _, weights in spectra]), rest
        )
