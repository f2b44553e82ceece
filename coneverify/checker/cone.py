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
from coneverify.checker.exact import (
    ExactMatrix,
    as_floats,
    as_integers,
    bits,
    dot_work,
    is_semidefinite,
)
from coneverify.checker.fields import MAX_SIDE, Integers, Matrix, Record, Vector
from coneverify.checker.outcome import Meter, expect, limit, require

MAX_EMPTY = 200_000  # rows, and auxiliary variables, beyond one for each stored entry
_NO_ENTRY = -(2**20)


class Block(Record, frozen=True, omit_defaults=True):
    """One factor of K, over `size` consecutive rows."""

    kind: Literal["zero", "nonneg", "soc", "psd", "exp", "pow"]
    size: Annotated[int, msgspec.Meta(ge=1, le=MAX_SIDE)]
    alpha: Annotated[float, msgspec.Meta(gt=0, lt=1)] | None = None

    @property
    def side(self) -> int:
        """The order of a PSD block's matrix."""
        return math.isqrt(2 * self.size)

    @property
    def is_linear(self) -> bool:
        return self.kind in ("zero", "nonneg")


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

    @staticmethod
    def of(flat: Ball) -> Point:
        """A column of floats, taken exactly."""
        return Point(as_integers(flat.mid[:, 0])[0], np.ones(len(flat.mid)), flat)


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
        expect(form.A.shape == (height, self.dim), "A does not fit the blocks and the metric")
        expect(form.B.shape[0] == height, "B does not fit the blocks")
        expect(np.isin(form.metric, (1, 2)).all(), "the metric must hold 1 or 2")
        allowed = form.A.size + form.B.size + MAX_EMPTY
        limit(max(form.B.shape) <= allowed, "the cone is past the limit on empty rows and columns")
        for block in form.blocks:
            triangle = block.side * (block.side + 1) // 2
            size = {"psd": triangle, "exp": 3, "pow": 3}.get(block.kind, block.size)
            expect(block.size == size, f"a {block.kind} block cannot have {block.size} rows")
            expect((block.alpha is not None) == (block.kind == "pow"), "only pow blocks have alpha")
        self.A, self.B = sparse.csr_array(form.A), sparse.csr_array(form.B)
        self.lifted = sparse.hstack([self.A, self.B], format="csr")
        self.is_polyhedral = all(block.is_linear for block in form.blocks)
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
        meter = Meter()
        return all(_in_block(block, slack[rows], meter) for block, rows in self.spans())

    def member(self, witness: Integers) -> Member:
        """Check that witness = (x, u) shows x to be a nonzero point of the cone."""
        expect(witness.shape == self.lifted.shape[1:], "a point of the proof has the wrong length")
        Meter().spend(dot_work(witness, witness))
        slack, entries = self.exact.times(witness, Meter()), witness[: self.dim]
        require(self.holds(slack), "a point of the proof is not in the cone")
        length = arb(int(entries**2 @ self.metric.astype(int).astype(object))).sqrt()
        require(length > 0, "a point of the proof is zero")
        floats, exponent = as_floats(entries)
        flat = Ball.rounded((floats * np.sqrt(self.metric))[:, None], self.roundings)
        unit = flat * (arb(2) ** exponent / length)
        return Member(
            entries, self.metric, unit, 1 / length, slack, arb(2) ** self.exact.exponent / length
        )

    def implied_row(self, multipliers: Integers, meter: Meter) -> Integers:
        """Check that y ∈ K* and Bᵀy = 0. Then ⟨a, x⟩ ≥ 0 on the cone for a = Aᵀy: return a."""
        expect(multipliers.shape == self.kinds.shape, "a cut has the wrong length")
        inside = all(in_dual_block(block, multipliers[rows], meter) for block, rows in self.spans())
        require(inside, "the multipliers of a cut are not in the dual cone")
        row = self.exact_transpose.times(multipliers, meter)
        require(not row[self.dim :].any(), "a cut does not cancel the auxiliary variables")
        return row[: self.dim]

    def scaled(self, columns: Any, powers: Any) -> tuple[Any, Any]:
        """The rows on flat vectors, each linear row and curved block divided by 2ᵉ, and each row's e.

        The largest entry gets a size of 1/2 to 1 before the metric is applied. The chosen columns
        of B, each times its power of two, count as more columns of A.
        """
        matrix = sparse.hstack([self.A, self.B[:, columns]], format="csr") if len(columns) else self.A
        matrix = matrix.copy()
        matrix.eliminate_zeros()
        groups = np.arange(len(self.kinds))
        for block, span in self.spans():
            if not block.is_linear:
                groups[span] = span.start
        owners = np.repeat(groups, np.diff(matrix.indptr))
        shifts = np.concatenate([np.zeros(self.dim), powers]).astype(int)[matrix.indices]
        largest = np.full(len(groups), _NO_ENTRY)
        np.maximum.at(largest, owners, np.frexp(matrix.data)[1] + shifts)
        roots = np.sqrt(np.concatenate([self.metric, np.ones(len(columns))]))[matrix.indices]
        matrix.data = np.ldexp(matrix.data, shifts - largest[owners]) / roots
        return matrix, np.where(largest == _NO_ENTRY, 0, largest)[groups]

    @cached_property
    def direct(self) -> tuple[Any, Any]:
        """`scaled`, for the rules that use no auxiliary variable."""
        return self.scaled([], [])

    @cached_property
    def roundings(self) -> int:
        """How often an entry is rounded on its way to flat vectors: to a float, and by √metric."""
        return 1 if (self.metric == 1).all() else 3


def symmetric_positions(side: int) -> np.ndarray[Any, Any]:
    """For each entry of a symmetric matrix, its place in the upper triangle."""
    positions = np.zeros((side, side), dtype=int)
    rows, columns = np.triu_indices(side)
    positions[rows, columns] = positions[columns, rows] = np.arange(len(rows))
    return positions


def _in_block(block: Block, z: Integers, meter: Meter) -> bool:
    if not z.any():
        return True
    match block.kind:
        case "zero":
            return False
        case "nonneg":
            return bool((z >= 0).all())
        case "soc":
            meter.spend(dot_work(z, z))
            return bool(z[0] >= 0 and 2 * z[0] ** 2 >= z @ z)
        case "psd":
            meter.spend(block.side**4 * bits(z) * (1 + bits(z) // 10_000))
            return is_semidefinite(z[symmetric_positions(block.side)])
        case "exp":
            return _in_exponential(*z)
        case "pow":
            return _in_power(z[0], z[1], z[2], block.alpha, dual=False)


def in_dual_block(block: Block, y: Integers, meter: Meter) -> bool:
    match block.kind:
        case "zero":
            return True
        case "psd":  # an off-diagonal multiplier stands for two entries
            rows, columns = np.triu_indices(block.side)
            return _in_block(block, np.where(rows == columns, 2 * y, y), meter)
        case "exp":
            return _in_exponential(y[0] - y[1], -y[0], y[2])
        case "pow":
            return _in_power(y[0], y[1], y[2], block.alpha, dual=True)
        case _:
            return _in_block(block, y, meter)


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
