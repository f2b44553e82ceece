"""A conic form as a list of constraints that can be rewritten without rounding."""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from itertools import groupby, pairwise

import numpy as np
from scipy import sparse

from coneverify.arrays import Array
from coneverify.cones.form import Block, ConicForm

Row = dict[int, float]
"""Nonzero coefficients by column; auxiliary columns follow those of the point."""

EQUALITY, INEQUALITY = Block("zero", 1), Block("nonneg", 1)


class InexactError(ArithmeticError):
    """A step would round."""


def exact_product(a: float, b: float) -> float:
    """a·b for nonzero floats, unless it would round."""
    product = a * b
    if not 1e-300 < abs(product) < 1e300:
        raise InexactError
    shifts = abs(math.frexp(a)[0]) == 0.5 or abs(math.frexp(b)[0]) == 0.5
    if not shifts and Fraction(a) * Fraction(b) != product:
        raise InexactError
    return product


def combined(row: Row, scale: float, other: Row, factor: float) -> Row:
    """scale·row + factor·other, unless it would round."""
    result = dict(row) if scale == 1 else {j: exact_product(a, scale) for j, a in row.items()}
    for j, b in other.items() if factor else ():
        old, term = result.pop(j, 0.0), exact_product(b, factor)
        total = old + term
        if total - old != term or total - term != old:
            raise InexactError
        if total:
            result[j] = total
    return result


@dataclass(frozen=True, eq=False)
class Constraint:
    """One linear row, or one curved block."""

    block: Block
    rows: tuple[Row, ...]

    @property
    def columns(self) -> set[int]:
        return set().union(*self.rows)

    @property
    def entries(self) -> int:
        return sum(map(len, self.rows))

    def nonnegative_rows(self) -> list[int]:
        """The rows that are at least zero throughout the block's cone."""
        if self.block.kind == "psd":
            return np.flatnonzero(np.equal(*np.triu_indices(self.block.side))).tolist()
        return {"zero": [], "nonneg": [0], "soc": [0], "exp": [1, 2], "pow": [0, 1]}[self.block.kind]


def split(form: ConicForm) -> list[Constraint]:
    """The form's constraints, with a linear block taken row by row."""
    matrix = sparse.hstack([form.A, form.B], format="csr")
    columns, values = matrix.indices.tolist(), matrix.data.tolist()
    rows = [
        dict(zip(columns[a:b], values[a:b], strict=True)) for a, b in pairwise(matrix.indptr.tolist())
    ]
    constraints = []
    for block, span in form.spans():
        if block.is_linear:
            single = Block(block.kind, 1)
            constraints += [Constraint(single, (row,)) for row in rows[span]]
        else:
            constraints.append(Constraint(block, tuple(rows[span])))
    return constraints


def join(constraints: Iterable[Constraint], metric: Array) -> ConicForm:
    """The form of these constraints, linear rows first and without unused auxiliary columns."""
    ordered = sorted(constraints, key=lambda c: (not c.block.is_linear, c.block.kind != "zero"))
    blocks: list[Block] = []
    for block, run in groupby(c.block for c in ordered):
        count = len(list(run))
        blocks += [Block(block.kind, count)] if block.is_linear else [block] * count
    rows = [row for constraint in ordered for row in constraint.rows]
    columns = np.array([j for row in rows for j in row], dtype=np.intp)
    values = np.array([a for row in rows for a in row.values()], dtype=float)
    used = np.union1d(np.arange(metric.size), columns)
    starts = np.cumsum([0, *map(len, rows)])
    matrix = sparse.csr_array((values, np.searchsorted(used, columns), starts), (len(rows), used.size))
    return ConicForm.of(matrix[:, : metric.size], blocks, matrix[:, metric.size :], metric)


def tidy(constraints: Iterable[Constraint]) -> list[Constraint]:
    """The same set without empty, repeated or plainly implied rows; opposite rows become equalities."""
    curved: dict[Hashable, Constraint] = {}
    linear: dict[Hashable, Constraint] = {}
    parts = (part for whole in _without_zeros(list(constraints)) for part in _flattened(whole))
    for constraint in (part for part in parts if part.entries):
        if not constraint.block.is_linear:
            key = constraint.block, *(frozenset(row.items()) for row in constraint.rows)
            curved[key] = constraint
            continue
        line, sign = _direction(constraint.rows[0])
        earlier = linear.setdefault(line, constraint)
        if earlier is not constraint and (
            constraint.block == EQUALITY or _direction(earlier.rows[0])[1] != sign
        ):
            linear[line] = Constraint(EQUALITY, earlier.rows)
    for block in curved.values():
        for line, sign in (
            _direction(block.rows[i]) for i in block.nonnegative_rows() if block.rows[i]
        ):
            twin = linear.get(line)
            if twin and twin.block == INEQUALITY and _direction(twin.rows[0])[1] == sign:
                del linear[line]
    return [*linear.values(), *curved.values()]


def _without_zeros(constraints: list[Constraint]) -> Iterator[Constraint]:
    """Drop a variable that an equality sets to zero from the other constraints."""
    settles = {c for c in constraints if c.block == EQUALITY and c.entries == 1}
    zeros = {column for c in settles for column in c.columns}
    for c in constraints:
        if zeros and c not in settles:
            c = Constraint(
                c.block, tuple({j: a for j, a in r.items() if j not in zeros} for r in c.rows)
            )
        yield c


def _direction(row: Row) -> tuple[Hashable, bool]:
    """A key that only multiples of one row share, and the sign of this multiple."""
    lead = row[min(row)]
    if all(abs(a) == abs(lead) for a in row.values()):
        return frozenset((j, a / lead) for j, a in row.items()), lead > 0
    return frozenset((j, a if lead > 0 else -a) for j, a in row.items()), lead > 0


def _flattened(constraint: Constraint) -> Iterator[Constraint]:
    """Rewrite a curved block that is polyhedral as linear rows."""
    kind, rows = constraint.block.kind, constraint.rows
    if kind == "psd":
        diagonal = [rows[i] for i in constraint.nonnegative_rows()]
        if sum(map(len, diagonal)) == constraint.entries:
            yield from (Constraint(INEQUALITY, (row,)) for row in diagonal)
            return
    if kind == "soc":
        head, tail = rows[0], [row for row in rows[1:] if row]
        if not head:
            yield from (Constraint(EQUALITY, (row,)) for row in tail)
            return
        constraint = Constraint(Block("soc", 1 + len(tail)), (head, *tail))
        if len(tail) < 2:
            try:
                sides = [combined(head, 1, row, sign) for row in tail for sign in (1, -1)]
            except InexactError:
                pass
            else:
                yield from (Constraint(INEQUALITY, (row,)) for row in sides or [head])
                return
    yield constraint
