"""The local rule: no feasible direction near an exact point p is much better than p.

Write a direction as w = p + d with p of unit length, d ⟂ p and ‖d‖ ≤ R. Each constraint gives an
inequality 2⟨μ, d⟩ ≥ ⟨d, Hd⟩ − κ. With their sum, r = λp − Xp − μ and λI − X + H ⪰ γI on p^⊥,

    ⟨w, (λI − X)w⟩ ≥ γ‖d‖² − 2‖r‖‖d‖ − κ.

`certificates/local-maximum.md` derives every step.
"""

from __future__ import annotations

from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from flint import arb
from scipy import sparse

from coneverify.checker.ball import Ball, Product, is_definite
from coneverify.checker.cone import Geometry, Member
from coneverify.checker.copositive import CopositivityProof, check_copositive
from coneverify.checker.curved import Apex, CurvedMultiplier, CurvedNormal, CurvedTerm, apex_term
from coneverify.checker.exact import as_floats, dot_work
from coneverify.checker.fields import Dense, Index, Integers, Matrix, Record, Vector
from coneverify.checker.objective import Objective
from coneverify.checker.outcome import Meter, expect, require

_SHRINK = 1 - 2.0**-18  # covers the rounding of a row's norm


class Kink(Record, frozen=True):
    """Rows that vanish at p, and a copositive form in their values."""

    rows: list[Index]
    form: Dense
    proof: CopositivityProof


class Multipliers(Record, frozen=True, omit_defaults=True):
    """Rows are numbered through the cone's rows and then the cuts."""

    cuts: list[Integers]
    rows: list[Index]
    weights: Vector
    curved: list[CurvedMultiplier]


class LocalProof(Record, frozen=True, omit_defaults=True):
    multipliers: Multipliers
    reach: float
    """R."""
    floor: float
    """γ."""
    coupling: Matrix | None = None
    kink: Kink | None = None
    apex: Apex | None = None


@dataclass(frozen=True)
class Rows:
    """Linear constraints on flat vectors, each divided by 2ᵉ for a largest entry of 1/2 to 1."""

    matrix: Ball
    exponents: list[int]
    is_equality: np.ndarray[Any, Any]
    own: list[int]
    cuts: list[Integers]

    def slack(self, member: Member) -> list[arb]:
        """Each row's value at a member."""
        Meter().spend(sum(dot_work(cut, member.entries) for cut in self.cuts))
        values = [member.slack_scale * s for s in member.slack[self.own]]
        values += [member.scale * int(cut @ member.entries) for cut in self.cuts]
        return [value / arb(2) ** e for value, e in zip(values, self.exponents, strict=True)]


class Normal:
    """A combination μ of the constraints. With no negative weight on an inequality, μ ∈ C*."""

    def __init__(self, geometry: Geometry, multipliers: Multipliers) -> None:
        self._geometry, meter = geometry, Meter()
        self._cuts = [geometry.implied_row(cut, meter) for cut in multipliers.cuts]
        self.rows, self.weights = self.select(multipliers.rows), multipliers.weights
        expect(self.weights.shape == (len(multipliers.rows),), "each row needs one weight")
        require((self.rows.is_equality | (self.weights >= 0)).all(), "a weight is negative")
        named, spans = [given.block for given in multipliers.curved], list(geometry.spans())
        expect(_are_increasing_below(named, len(spans)), "blocks must exist, in increasing order")
        self.curved = [
            CurvedNormal(geometry, *spans[m.block], m.factor, meter) for m in multipliers.curved
        ]
        linear = self.rows.matrix.T @ Ball(self.weights[:, None])
        self.vector = sum((part.vector for part in self.curved), linear)

    def select(self, numbers: list[int]) -> Rows:
        geometry, height = self._geometry, len(self._geometry.kinds)
        is_valid = _are_increasing_below(numbers, height + len(self._cuts))
        expect(is_valid, "rows must exist, in increasing order")
        own = [i for i in numbers if i < height]
        cuts = [self._cuts[i - height] for i in numbers[len(own) :]]
        is_linear = np.isin(geometry.kinds[own], ("zero", "nonneg"))
        require((is_linear & geometry.is_direct[own]).all(), "a row is not a linear constraint on x")
        scaled, exponents = geometry.direct
        matrix, rounded = scaled[own], [as_floats(cut) for cut in cuts]
        if cuts:
            implied = np.array([row for row, _ in rounded]) / np.sqrt(geometry.metric)
            matrix = sparse.vstack([matrix, sparse.csr_array(implied)], format="csr")
        return Rows(
            Ball.rounded(matrix, geometry.roundings),
            [*exponents[own].tolist(), *(exponent for _, exponent in rounded)],
            np.r_[geometry.kinds[own] == "zero", np.zeros(len(cuts), bool)],
            own,
            cuts,
        )


class Inequality:
    """2⟨μ, d⟩ ≥ ⟨d, Hd⟩ − κ at one point, for any reach."""

    def __init__(self, normal: Normal, member: Member) -> None:
        self.normal, self._member = normal, member
        self.rows, self.weights = normal.rows, normal.weights
        self.curved = [CurvedTerm(part, member) for part in normal.curved]

    def deficit(self, reach: float) -> arb:
        """κ."""
        pairs = zip(self.weights.tolist(), self.rows.slack(self._member), strict=True)
        total = 4 * sum((slack * weight for weight, slack in pairs), arb(0))
        return sum((term.deficit(reach) for term in self.curved), total)

    def curvature(self, reach: float, coupling: Any = None) -> list[Product]:
        """H. A row a with weight y gives 2⟨a, d⟩⟨c, d⟩ for a row c with R‖c‖ ≤ y."""
        rows, is_equality = self.rows.matrix, self.rows.is_equality
        if coupling is None:
            sizes = np.where(is_equality, 1.0, self.weights * _SHRINK) / reach
            coupling = sparse.diags_array(sizes / _row_norms(rows.mid)) @ rows.mid
        expect(coupling.shape == rows.mid.shape, "the coupling does not fit the rows")
        is_short = _row_norms(coupling) * reach * (1 + 2.0**-20) <= self.weights
        require((is_equality | is_short).all(), "a row's weight does not cover its coupling")
        coupling = sparse.csr_array(coupling) if sparse.issparse(coupling) else coupling
        return [(rows, Ball(coupling)), *(term.curvature(reach) for term in self.curved)]

    def kink_term(self, rows: list[int], form: Any) -> Product:
        """−⟨z, Sz⟩ for z = Ad. The rows vanish at p, so z ≥ 0."""
        selected = self.normal.select(rows)
        vanish = all(slack == 0 for slack in selected.slack(self._member))
        require(vanish, "a kink's row does not vanish at the point")
        return selected.matrix, Ball(form) @ selected.matrix * -0.5


@dataclass(frozen=True)
class LocalBound:
    """⟨w, (λI − X)w⟩ ≥ floor·‖d‖² − 2·residual·‖d‖ − deficit for feasible w with ‖d‖ ≤ reach."""

    reach: arb
    floor: arb
    residual: arb
    deficit: arb

    def radius(self) -> arb:
        """Unit vectors this close to p have ‖d‖ ≤ reach."""
        return self.reach / (1 + self.reach * self.reach).sqrt()

    def enclosure(self) -> arb:
        """ε: the right side is positive beyond it, so if ε < R a local maximum lies within it."""
        require(self.floor > 0, "the proof has no positive margin")
        root = (self.residual * self.residual + self.floor * self.deficit).sqrt()
        return (self.residual + root) / self.floor

    def excess(self) -> arb:
        """How much better than p a feasible unit vector within the radius could be."""
        sag = (-self.floor).max(arb(0)) * self.reach
        return self.deficit + (2 * self.residual + sag) * self.reach


def across(objective: Objective, unit: Ball, value: float, products: list[Product]) -> Product:
    """A term pbᵀ + bpᵀ, which vanishes on p^⊥, with b chosen to make p a harmless eigenvector."""
    p = unit.mid
    image = value * p - objective.matrix.mid @ p
    for left, right in products:
        image += left.mid.T @ (right.mid @ p) + right.mid.T @ (left.mid @ p)
    return unit.T, Ball((((p.T @ image).item() + 1) / 2 * p - image).T)


def check_local(
    geometry: Geometry, objective: Objective, member: Member, proof: LocalProof
) -> LocalBound:
    require(2.0**-100 <= proof.reach <= 2.0**10, "the reach is out of range")
    inequality = Inequality(Normal(geometry, proof.multipliers), member)
    products = inequality.curvature(proof.reach, proof.coupling)
    if (kink := proof.kink) is not None:
        expect(len(kink.form) == len(kink.rows), "a kink's form does not fit its rows")
        check_copositive(kink.form, kink.proof)
        products.append(inequality.kink_term(kink.rows, kink.form))
    deficit = inequality.deficit(proof.reach)
    if proof.apex is not None:
        product, lost = apex_term(geometry, member, proof.apex, proof.reach)
        products, deficit = [*products, product], deficit + lost
    image = objective.matrix @ member.flat
    value = (member.flat.T @ image).scalar()
    near = float(value.mid())
    products.append(across(objective, member.flat, near, products))
    is_held = is_definite(objective.matrix, products, value - proof.floor)
    require(is_held, "λI − X + H is not positive definite beyond the stated floor")
    # Multiples of p do not count against d ⟂ p, so any number will do for λ here.
    residual = (member.flat * near - image - inequality.normal.vector).norm()
    return LocalBound(arb(proof.reach), arb(proof.floor), residual, deficit.upper())


def _row_norms(matrix: Any) -> Vector:
    """Each row's norm to a relative 2⁻²⁸, and never less through underflow."""
    return np.asarray(np.sqrt((matrix * matrix).sum(axis=1) + 2.0**-900))


def _are_increasing_below(numbers: list[int], end: int) -> bool:
    return all(a < b for a, b in pairwise([-1, *numbers, end]))
