"""Remove auxiliary variables from a conic form, by steps that round nothing.

A variable goes if an equality defines it, or if every constraint is monotone in it and those on one
side are linear bounds: then it may as well equal the tightest bound (Fourier–Motzkin).
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator

from coneverify.cones.constraints import (
    EQUALITY,
    INEQUALITY,
    Constraint,
    InexactError,
    combined,
    exact_product,
    join,
    split,
    tidy,
)
from coneverify.cones.form import ConicForm

_GROWTH = 4
_SPARE_ROWS = 128
_SPARE_WORK = 200_000
_PIVOTS_TRIED = 4


def simplified(form: ConicForm) -> ConicForm:
    """The same set with tidy rows, and without auxiliary variables where they can all go.

    Otherwise a polyhedral form keeps its structure, and a curved one loses those that cost nothing.
    """
    original = tidy(split(form))
    if not form.auxiliary_dim:
        return join(original, form.metric)
    system = _System(original, form.dim)
    system.eliminate(may_grow=False)
    fallback = original if form.is_polyhedral else list(system.constraints)
    system.eliminate(may_grow=True)
    return join(tidy(fallback if any(system.users.values()) else system.constraints), form.metric)


class _System:
    """Constraints, indexed by the auxiliary variables in them. Dictionaries serve as ordered sets."""

    def __init__(self, constraints: list[Constraint], dim: int) -> None:
        self.dim = dim
        self.constraints: dict[Constraint, None] = {}
        self.users: dict[int, dict[Constraint, None]] = defaultdict(dict)
        self.rows = 0
        self._replace([], constraints)
        self.most_rows = _GROWTH * self.rows + _SPARE_ROWS
        self.work_left = _SPARE_WORK + _GROWTH * sum(c.entries for c in constraints)

    def eliminate(self, may_grow: bool) -> None:
        while sum(self._remove(variable, may_grow) for variable in sorted(self.users, reverse=True)):
            pass

    def _remove(self, variable: int, may_grow: bool) -> bool:
        users = list(self.users[variable])
        for targets, definitions in _plans(variable, users):
            rows = len(definitions) * sum(len(c.rows) for c in targets)
            growth = rows - sum(len(c.rows) for c in users)
            uses = sum(variable in row for c in targets for row in c.rows)
            fill = uses * sum(c.entries - 1 for c in definitions)
            work = fill + len(definitions) * sum(c.entries for c in targets)
            if may_grow:
                if self.rows + growth > self.most_rows or work > self.work_left:
                    continue
                self.work_left -= work
            elif growth > 0 or fill > uses + sum(c.entries for c in definitions):
                continue
            try:
                new = [_substituted(c, variable, d) for c in targets for d in definitions]
            except InexactError:
                continue
            self._replace(users, new)
            return True
        return False

    def _replace(self, old: list[Constraint], new: list[Constraint]) -> None:
        for constraint in old:
            del self.constraints[constraint]
            self.rows -= len(constraint.rows)
            for column in constraint.columns:
                if column >= self.dim:
                    del self.users[column][constraint]
        for constraint in new:
            self.constraints[constraint] = None
            self.rows += len(constraint.rows)
            for column in constraint.columns:
                if column >= self.dim:
                    self.users[column][constraint] = None


def _plans(
    variable: int, users: list[Constraint]
) -> Iterator[tuple[list[Constraint], list[Constraint]]]:
    """Pairs (targets, definitions): the users may become each target under each definition."""
    equalities = sorted((c for c in users if c.block == EQUALITY), key=lambda c: c.entries)
    for pivot in equalities[:_PIVOTS_TRIED]:
        yield [c for c in users if c is not pivot], [pivot]
    if equalities or not users:
        return
    linear = [c for c in users if c.block.is_linear]
    curved = [c for c in users if not c.block.is_linear]
    if _bounds_a_modulus(linear, variable) and all(_sees_only_modulus(c, variable) for c in curved):
        yield curved, linear[:1]
    trends = [_trend(c, variable) for c in users]
    for sign in (1, -1) if all(trends) else ():
        eased = [c for c, trend in zip(users, trends, strict=True) if trend == sign]
        bounds = [c for c, trend in zip(users, trends, strict=True) if trend != sign]
        unbounded_is_enough = all(_can_be_satisfied(c, variable) for c in eased)
        if all(c.block == INEQUALITY for c in bounds) and (bounds or unbounded_is_enough):
            yield eased, bounds


def _bounds_a_modulus(linear: list[Constraint], variable: int) -> bool:
    """Whether the rows are u ≥ r and u ≥ −r."""
    if len(linear) != 2:
        return False
    (first,), (second,) = (c.rows for c in linear)
    return second == {j: a if j == variable else -a for j, a in first.items()}


def _sees_only_modulus(constraint: Constraint, variable: int) -> bool:
    """Whether the variable stands alone inside the block's norm, so that a smaller |u| does no harm."""
    signed = constraint.nonnegative_rows()
    own = [(i, row) for i, row in enumerate(constraint.rows) if variable in row]
    return constraint.block.kind in ("soc", "pow") and all(
        i not in signed and len(r) == 1 for i, r in own
    )


def _trend(constraint: Constraint, variable: int) -> int:
    """1 if raising the variable never breaks the constraint, −1 if lowering never does, else 0."""
    if constraint.block.kind == "soc":
        head, *tail = (row.get(variable, 0.0) for row in constraint.rows)
        moved = [a for a in tail if a]
        inside = head and len(moved) <= 1 and all(abs(a) <= abs(head) for a in moved)
        return (1 if head > 0 else -1) if inside else 0
    slack = {0: -1, 2: 1} if constraint.block.kind == "exp" else None
    slack = slack or dict.fromkeys(constraint.nonnegative_rows(), 1)
    trends = {
        slack.get(i, 0) * (1 if row[variable] > 0 else -1)
        for i, row in enumerate(constraint.rows)
        if variable in row
    }
    return trends.pop() if len(trends) == 1 else 0


def _can_be_satisfied(constraint: Constraint, variable: int) -> bool:
    """Whether a monotone variable alone leads into the interior of the block's cone."""
    rows = {i for i, row in enumerate(constraint.rows) if variable in row}
    return rows == set(constraint.nonnegative_rows())


def _substituted(target: Constraint, variable: int, definition: Constraint) -> Constraint:
    """The target with the variable solved from the definition, rescaled if dividing would round."""
    (row,) = definition.rows
    pivot = row[variable]
    coefficients = [own.get(variable, 0.0) for own in target.rows]
    try:
        divides = all(exact_product(a / pivot, pivot) == a for a in coefficients if a)
    except InexactError:
        divides = False
    scale = 1.0 if divides else abs(pivot)
    rest = {j: a for j, a in row.items() if j != variable}
    rows = (
        combined({j: b for j, b in own.items() if j != variable}, scale, rest, -a / (pivot / scale))
        for own, a in zip(target.rows, coefficients, strict=True)
    )
    return Constraint(target.block, tuple(rows))
