"""The cone {x : Ax + Bu ∈ K for some u} of a certificate, with exact tests of membership."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Any, Literal

import msgspec
import numpy as np
from flint import arb, ctx
from scipy import sparse

from coneverify.checker.ball import Ball
from coneverify.checker.exact import ExactMatrix, as_floats, is_semidefinite
from coneverify.checker.fields import MAX_SIDE, Integers, Matrix, Record, Vector
from coneverify.checker.outcome import Unsupported, expect, require

MAX_PSD_WORK = 10**11  # side⁴ × bits: an exact test of a few seconds


class Block(Record, frozen=True, omit_defaults=True):
    """One factor of K, over `size` consecutive rows."""

    kind: Literal["zero", "nonneg", "soc", "psd", "exp", "pow"]
    size: Annotated[int, msgspec.Meta(ge=1, le=MAX_SIDE)]
    alpha: Annotated[float, msgspec.Meta(gt=0, lt=1)] | None = None

    @property
    def side(self) -> int:
        """The order of a PSD block's matrix."""
        return math.isqrt(2 * self.size)


class Form(Record, frozen=True):
    """A conic form. A point with entries x has the flat vector √metric·x, on which X acts."""

    A: Matrix
    B: Matrix
    blocks: list[Block]
    metric: Vector

    @staticmethod
    def of(form: Any) -> Form:
        """Copy the like-named fields of a cone's `form`."""
        blocks = [Block(b.kind, int(b.size), b.alpha and float(b.alpha)) for b in form.blocks]
        return Form(form.A, form.B, blocks, form.metric)


@dataclass(frozen=True)
class Point:
    """A direction, exactly as √metric·entries, and as a ball around a flat column of length near 1."""

    entries: Integers
    metric: Vector
    flat: Ball


@dataclass(frozen=True)
class Member(Point):
    """A point of the cone; `flat` encloses its unit vector."""

    scale: arb
    """The unit vector's entries are `entries`·`scale`."""
    slack: Integers
    slack_scale: arb
    """The unit vector's Ax + Bu is `slack`·`slack_scale`."""


class Geometry:
    """A validated conic form."""

    def __init__(self, form: Form) -> None:
        self.blocks, self.metric = form.blocks, form.metric
        height, self.dim = sum(block.size for block in form.blocks), len(form.metric)
        expect(height <= MAX_SIDE, "the cone has too many rows")
        expect(form.A.shape == (height, self.dim), "A does not fit the blocks and the metric")
        expect(form.B.ndim == 2 and form.B.shape[0] == height, "B does not fit the blocks")
        expect(np.isin(form.metric, (1, 2)).all(), "the metric must hold 1 or 2")
        for block in form.blocks:
            triangle = block.side * (block.side + 1) // 2
            size = {"psd": triangle, "exp": 3, "pow": 3}.get(block.kind, block.size)
            expect(block.size == size, f"a {block.kind} block cannot have {block.size} rows")
            expect((block.alpha is not None) == (block.kind == "pow"), "only pow blocks have alpha")
        self.A, self.B = sparse.csr_array(form.A), sparse.csr_array(form.B)
        self.lifted = sparse.hstack([self.A, self.B], format="csr")
        kinds = np.array([block.kind for block in form.blocks], dtype=str)
        self.kinds = np.repeat(kinds, np.array([b.size for b in form.blocks], dtype=int))
        self.is_direct = np.diff(self.B.indptr) == 0  # rows with no auxiliary variable

    def spans(self) -> Iterator[tuple[Block, slice]]:
        start = 0
        for block in self.blocks:
            yield block, slice(start, start + block.size)
            start += block.size

    @cached_property
    def exact(self) -> ExactMatrix:
        return ExactMatrix(self.lifted)

    @cached_property
    def exact_transpose(self) -> ExactMatrix:
        return ExactMatrix(self.lifted.T)

    def holds(self, slack: Integers) -> bool:
        """Whether Ax + Bu = slack lies in K."""
        return all(_in_block(block, slack[rows]) for block, rows in self.spans())

    def member(self, witness: Integers) -> Member:
        """Check that witness = (x, u) shows x to be a nonzero point of the cone."""
        expect(witness.shape == self.lifted.shape[1:], "a point of the proof has the wrong length")
        slack, entries = self.exact @ witness, witness[: self.dim]
        require(self.holds(slack), "a point of the proof is not in the cone")
        length = arb(int(entries**2 @ self.metric.astype(int).astype(object))).sqrt()
        require(length > 0, "a point of the proof is zero")
        floats, exponent = as_floats(entries)
        flat = Ball.rounded((floats * np.sqrt(self.metric))[:, None], self._roundings + 1)
        unit = flat * (arb(2) ** exponent / length)
        return Member(
            entries, self.metric, unit, 1 / length, slack, arb(2) ** self.exact.exponent / length
        )

    def implied_row(self, multipliers: Integers) -> Integers:
        """Check that y ∈ K* and Bᵀy = 0. Then ⟨a, x⟩ ≥ 0 on the cone for a = Aᵀy: return a."""
        expect(multipliers.shape == self.kinds.shape, "a cut has the wrong length")
        inside = all(_in_dual_block(block, multipliers[rows]) for block, rows in self.spans())
        require(inside, "the multipliers of a cut are not in the dual cone")
        row = self.exact_transpose @ multipliers
        require(not row[self.dim :].any(), "a cut does not cancel the auxiliary variables")
        return row[: self.dim]

    def on_flat_vectors(self, rows: Any) -> Ball:
        """Rows that act on entries, each at most once rounded, as rows that act on flat vectors."""
        scaled = sparse.csr_array(rows) @ sparse.diags_array(1 / np.sqrt(self.metric))
        return Ball.rounded(scaled, 2 * self._roundings + 1)

    @cached_property
    def _roundings(self) -> int:
        return 0 if (self.metric == 1).all() else 2


def symmetric_positions(side: int) -> np.ndarray[Any, Any]:
    """For each entry of a symmetric matrix, its place in the upper triangle."""
    positions = np.zeros((side, side), dtype=int)
    rows, columns = np.triu_indices(side)
    positions[rows, columns] = positions[columns, rows] = np.arange(len(rows))
    return positions


def _in_block(block: Block, z: Integers) -> bool:
    if not z.any():
        return True
    match block.kind:
        case "zero":
            return False
        case "nonneg":
            return bool((z >= 0).all())
        case "soc":
            return bool(z[0] >= 0 and 2 * z[0] ** 2 >= z @ z)
        case "psd":
            if block.side**4 * int(np.abs(z).max()).bit_length() > MAX_PSD_WORK:
                raise Unsupported("a PSD block is past the limit of the exact test")
            return is_semidefinite(z[symmetric_positions(block.side)])
        case "exp":
            return _in_exponential(*z)
        case "pow":
            return _in_power(*z, block.alpha, dual=False)


def _in_dual_block(block: Block, y: Integers) -> bool:
    match block.kind:
        case "zero":
            return True
        case "psd":  # an off-diagonal multiplier stands for two entries
            rows, columns = np.triu_indices(block.side)
            return _in_block(block, np.where(rows == columns, 2 * y, y))
        case "exp":
            return _in_exponential(y[0] - y[1], -y[0], y[2])
        case "pow":
            return _in_power(*y, block.alpha, dual=True)
        case _:
            return _in_block(block, y)


def _in_exponential(x: int, y: int, z: int) -> bool:
    if y == 0:
        return x <= 0 <= z
    with ctx.workprec(256):
        return y > 0 and z > 0 and bool(arb(x) / y <= (arb(z) / y).log())


def _in_power(x: int, y: int, z: int, alpha: Any, dual: bool) -> bool:
    if min(x, y) <= 0 or z == 0:
        return min(x, y) >= 0 and z == 0
    with ctx.workprec(256):
        weights = arb(alpha), 1 - arb(alpha)
        terms = zip(weights, (x, y), strict=True)
        return bool(sum(w * (arb(t) / abs(z) / (w if dual else 1)).log() for w, t in terms) >= 0)
