"""Writing μ as a combination of active constraints, in the checker's terms."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from coneverify.arrays import Array, Indices
from coneverify.certificate.contact import Contact, Group, unpack
from coneverify.certificate.cuts import Cuts
from coneverify.checker.curved import CurvedMultiplier
from coneverify.checker.local import Multipliers, Normal


@dataclass(frozen=True)
class Support:
    """Multipliers, and the active rows whose weight is too small to hold the point in place."""

    multipliers: Multipliers
    weak_rows: list[int]
    pinned: Indices
    """The cone's rows that must be exactly zero for the weak rows to be."""


class Decomposition:
    """Multipliers of maximal support for the flat vector `target`, at a contact."""

    def __init__(self, contact: Contact, target: Array, noise: float, deadline: float) -> None:
        self._deadline = deadline
        self._contact, self._noise, geometry = contact, noise, contact.scaled.geometry
        self._weights = contact.multipliers(np.r_[target, np.zeros(geometry.B.shape[1])], noise)
        self._is_row = np.arange(len(self._weights)) < len(contact.rows)
        self._is_direct = np.zeros_like(self._is_row)
        self._is_direct[self._is_row] = geometry.is_direct[contact.rows]
        self._curved = []
        self.loose_apexes: list[int] = []
        """The second-order blocks that are at their apex with no multiplier."""
        for group, span in contact.spans():
            if group.kind != "nonneg" and geometry.is_direct[group.rows].all():
                self._is_direct[span] = True
                if (factor := _factor(group, self._weights[span], noise)).size:
                    self._curved.append(CurvedMultiplier(group.number, factor))
                elif group.kind == "soc":
                    self.loose_apexes.append(group.number)

    def count_weak(self, weak: float) -> int:
        """How many active inequalities have a weight of at most `weak`."""
        return int((self._is_row & ~self._contact.is_equality & (self._weights <= weak)).sum())

    def support(self, weak: float | None = None, spread: bool = True) -> Support:
        """Rows of weight up to `weak` are listed as weak. Without `spread` there is at most one cut."""
        contact, weights = self._contact, self._weights
        geometry, is_own = contact.scaled.geometry, self._is_row & self._is_direct
        is_held = contact.is_equality | (weights > self._noise / 8)
        is_weak = self._is_row & ~contact.is_equality & (weights <= (-np.inf if weak is None else weak))
        rows = contact.rows[(is_own & is_held)[self._is_row]].tolist()
        weak_rows = contact.rows[(is_own & is_weak)[self._is_row]].tolist()
        pinned, shares = np.array(weak_rows, dtype=np.intp), weights[is_own & is_held]
        if self._is_direct.all():
            return Support(Multipliers([], rows, shares, self._curved), weak_rows, pinned)

        cuts = Cuts(contact, weights, ~self._is_direct, self._noise)
        combinations, portions = cuts.around_multiplier(spread)
        at_kink = cuts.at_kink() if (is_weak & ~is_own).any() else combinations[:0]
        exact = cuts.strictly(combinations, self._deadline) + cuts.exactly(at_kink)
        numbers = list(range(len(geometry.kinds), len(geometry.kinds) + len(exact)))
        held, loose = numbers[: len(portions)], numbers[len(portions) :]
        # The checker rescales each cut, so its weight is read off the rescaled row.
        rescaled = Normal(geometry, Multipliers(exact, held, np.zeros(len(held)), [])).rows.matrix.mid
        normals = (combinations @ contact.normals)[:, : geometry.dim]
        portions = portions * (rescaled * normals).sum(axis=1) / (rescaled * rescaled).sum(axis=1)
        multipliers = Multipliers(exact, rows + held, np.r_[shares, portions], self._curved)
        return Support(multipliers, weak_rows + loose, contact.rows if loose else pinned)


def _factor(group: Group, weights: Array, noise: float) -> Array:
    """L with Y = LLᵀ, from the weights of a group's functionals."""
    if group.basis is not None:
        values, vectors = np.linalg.eigh(unpack(weights))
        kept = values > noise / 8
        return np.asarray(group.basis @ (vectors[:, kept] * np.sqrt(values[kept])))
    if weights[0] <= noise / 8:
        return np.zeros((len(weights), 0))
    # At the apex, (‖ℓ‖², 2ℓ₀ℓ₁…) must equal the weights.
    head = math.sqrt((weights[0] + math.sqrt(max(2 * weights[0] ** 2 - weights @ weights, 0.0))) / 2)
    return np.asarray(np.r_[head, weights[1:] / (2 * head)][:, None])
