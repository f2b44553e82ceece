"""Proof of an upper bound on ⟨x, Xx⟩/‖x‖² over the whole cone.

With w = (x, u), the form upper·‖x‖² − ⟨x, Xx⟩ stays positive definite in w after subtracting forms
that are nonnegative on the cone.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Annotated, Any

import msgspec
import numpy as np
from flint import arb, fmpz_mat
from scipy import sparse
from scipy.linalg import block_diag

from coneverify.checker.ball import Ball, Product, is_definite
from coneverify.checker.cone import Geometry, in_dual_block, symmetric_positions
from coneverify.checker.copositive import CopositivityProof, check_copositive
from coneverify.checker.exact import as_integers, bits
from coneverify.checker.fields import Dense, Index, Integers, Record, Vector
from coneverify.checker.objective import Objective
from coneverify.checker.outcome import BYTE, Meter, expect, limit, require

MAX_ORDER = 5000  # of the lifted space, of S, and of the equalities
_ENTRY = 24 * BYTE  # a stored entry, in both factors of a product
Exponent = Annotated[int, msgspec.Meta(ge=-4000, le=4000)]


class Term(Record, frozen=True):
    """Numbers that belong to one curved block."""

    block: Index
    values: Vector


class Lifting(Record, frozen=True, omit_defaults=True):
    """The part of the conic form that a bound uses."""

    rows: list[Index] = msgspec.field(default_factory=list)
    """The nonnegative rows that are kept."""
    auxiliary: list[tuple[Index, Exponent]] = msgspec.field(default_factory=list)
    """The auxiliary variables that are kept, each with the power of two that scales its column."""
    tight: Integers | None = None
    """Multipliers that sum the rows to zero: the rows that they weight hold with equality."""


class BoundProof(Record, frozen=True, omit_defaults=True):
    """Without a `lifting`, the bound is on the largest eigenvalue."""

    upper: float
    high: Vector
    low: Vector
    lifting: Lifting | None = None
    cuts: list[Term] = msgspec.field(default_factory=list)
    S: Dense | None = None
    copositivity: CopositivityProof | None = None
    curvatures: list[Term] = msgspec.field(default_factory=list)
    multipliers: Dense | None = None


def check_bound(geometry: Geometry | None, objective: Objective, proof: BoundProof) -> tuple[arb, arb]:
    """A bound above the quotient on the cone, and one below λmax − λmin, in units of `matrix`."""
    shape = objective.X.shape[:1]
    expect(proof.high.shape == proof.low.shape == shape, "a vector of the bound has the wrong length")
    if not objective.matrix.mid.any():  # X is exactly a multiple of I
        return arb(0), arb(0)
    require(dominates(geometry, objective, proof), "the bound does not follow from its multipliers")
    if proof.S is not None:
        expect(proof.copositivity is not None, "S comes without a proof of copositivity")
        check_copositive(proof.S, proof.copositivity)  # type: ignore[arg-type]
    high, low = (objective.quotient(Ball(vector[:, None])) for vector in (proof.high, proof.low))
    return arb(proof.upper), (high - low).lower() if high > low else arb(0)


def dominates(geometry: Geometry | None, objective: Objective, proof: BoundProof) -> bool:
    """Whether the bound holds, provided that S is copositive."""
    matrix, products = objective.matrix, []
    if proof.lifting is not None:
        expect(geometry is not None, "the bound speaks of a cone, but the problem has none")
        products = list(Lifted(geometry, proof.lifting).products(proof))  # type: ignore[arg-type]
        if extra := len(proof.lifting.auxiliary):
            matrix = Ball(block_diag(matrix.mid, proof.upper * np.eye(extra)), matrix.radius)
    return is_definite(matrix, products, arb(proof.upper))


class Lifted:
    """The rows of a conic form, scaled, as they act on flat vectors and the kept auxiliaries."""

    def __init__(self, geometry: Geometry, lifting: Lifting) -> None:
        self.geometry, self.meter, self.spans = geometry, Meter(), list(geometry.spans())
        kinds, rows = geometry.kinds, np.array(lifting.rows, dtype=int)
        columns, exponents = np.array(lifting.auxiliary, dtype=int).reshape(-1, 2).T
        fits = (rows < len(kinds)).all() and (columns < geometry.B.shape[1]).all()
        expect(fits, "the bound names a row or a variable that the cone lacks")
        expect(len(set(columns)) == len(columns), "the bound keeps a variable twice")
        require((kinds[rows] == "nonneg").all(), "a row of the bound is not a nonnegative one")
        is_equality = kinds == "zero"
        if lifting.tight is not None:
            remainder = geometry.implied_row(lifting.tight, self.meter)
            require(not remainder.any(), "the tight rows do not cancel")
            is_equality |= (kinds == "nonneg") & (lifting.tight != 0)
        self.rows, self.equalities = rows, np.flatnonzero(is_equality)
        self.width = geometry.dim + len(columns)
        order = max(self.width, len(rows), len(self.equalities))
        limit(order <= MAX_ORDER, f"the bound is past the limit of {MAX_ORDER} variables or rows")
        if len(columns) < geometry.B.shape[1]:
            used = geometry.B[np.union1d(rows, np.flatnonzero(is_equality | (kinds != "nonneg")))]
            spanning = self._rank(used[:, columns]) == self._rank(used)
            require(spanning, "the bound drops an auxiliary variable that it needs")
        self.scaled = geometry.scaled(columns, exponents)[0]

    def take(self, rows: Any) -> Ball:
        chosen = self.scaled[rows]
        per_column = chosen.shape[0] * (self.width // 8 + 200) + 4 * int(chosen.nnz) + 10 * self.width
        self.meter.spend(2_000_000 + per_column * self.width + _ENTRY * int(chosen.nnz))
        return Ball.rounded(chosen, self.geometry.roundings)

    def products(self, proof: BoundProof) -> Iterator[Product]:
        """Forms that are at most zero on the cone."""
        if proof.S is not None:
            parts = [self.take(self.rows), *map(self._cut, proof.cuts)]
            stacked = sparse.vstack([sparse.csr_array(part.mid) for part in parts], format="csr")
            rows = Ball(stacked, sum(part.radius for part in parts))
            S = _dense(proof.S, (stacked.shape[0],) * 2)
            self.meter.spend(int(stacked.nnz) * len(S.mid))
            yield rows, (rows.T @ S).T * -0.5
        yield from map(self._curvature, proof.curvatures)
        if proof.multipliers is not None:
            multipliers = _dense(proof.multipliers, (len(self.equalities), self.width))
            yield self.take(self.equalities), multipliers

    def _cut(self, term: Term) -> Ball:
        """The row ⟨y, z⟩ ≥ 0, for y in the dual of a block."""
        block, rows = self._block(term)
        y = _dense(term.values[:, None], (block.size, 1))
        is_inside = in_dual_block(block, as_integers(term.values)[0], self.meter)
        require(is_inside, "a cut of the bound is not in the dual cone")
        return (rows.T @ y).T

    def _curvature(self, term: Term) -> Product:
        """−2f²·⟨z, Jz⟩ for a second-order block, and −2⟨ZF, FZ⟩ for a PSD block."""
        block, rows = self._block(term)
        require(block.kind in ("soc", "psd"), "only second-order and PSD blocks have curvature")
        if block.kind == "soc":
            expect(len(term.values) == 1, "a second-order block has one multiplier")
            flipped = sparse.diags_array(np.where(np.arange(block.size), 1.0, -1.0)) @ rows.mid
            return rows, Ball(flipped, rows.radius) * arb(term.values[0]) ** 2
        expect(len(term.values) == block.side**2, "a factor does not fit its PSD block")
        entries = block.side**3 + min(block.side**2 * self.width, 2 * block.side * int(rows.mid.nnz))
        self.meter.spend(20 * block.side**3 * self.width + _ENTRY * entries)
        F, unit = term.values.reshape(block.side, -1), sparse.eye_array(block.side)
        Z = Ball(rows.mid[symmetric_positions(block.side).ravel()], 2 * rows.radius)
        left, right = (sparse.kron(*pair, format="csr") for pair in ((unit, F.T), (-F, unit)))
        return Ball(left) @ Z, Ball(right) @ Z

    def _block(self, term: Term) -> tuple[Any, Ball]:
        expect(term.block < len(self.spans), "the bound names a block that the cone lacks")
        block, span = self.spans[term.block]
        # Rows of a linear block may have been dropped, and then say nothing about the kept variables.
        require(not block.is_linear, "a term of the bound is not on a curved block")
        return block, self.take(span)

    def _rank(self, matrix: Any) -> int:
        length, (short, long) = bits(as_integers(matrix.data)[0]), sorted(map(int, matrix.shape))
        self.meter.spend(long * (short + 1) * (10_000 + short**2 * length * (1 + length // 64) // 4))
        return int(fmpz_mat(as_integers(matrix.toarray())[0].tolist()).rank()) if short else 0


def _dense(matrix: Any, shape: tuple[int, ...]) -> Ball:
    fits = isinstance(matrix, np.ndarray) and matrix.shape == shape
    expect(fits, "a matrix of the bound is sparse or has the wrong shape")
    return Ball(matrix)
