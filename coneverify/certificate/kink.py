"""The second-order test at a kink: copositivity in the weak rows, and the S-lemma at an apex."""

from __future__ import annotations

import numpy as np
from scipy import linalg

from coneverify.arrays import Array, Mask, dense
from coneverify.certificate.reach import Model
from coneverify.checker.ball import Product
from coneverify.checker.local import Kink
from coneverify.search.copositive import decide_copositive

_RANK_TOLERANCE = 1e-9
_LIMITING_REACH = 1e-8
_LARGEST_WEIGHT = 1e6
_PENALTIES = (1.0, 1e2, 1e4, 1e7)


def apex_weight(model: Model, is_firm: Mask, per_unit: Product) -> float:
    """The multiple of an apex's term that leaves the largest margin, which is concave in it."""
    form, weighted = (_on_critical_span(model, is_firm, extra)[1] for extra in ([], [per_unit]))
    term, low, high = weighted - form, 0.0, _LARGEST_WEIGHT
    for _ in range(60 if len(form) else 0):
        middle = np.sqrt(low * high) if low else high / 16
        softest = linalg.eigh(form + middle * term, subset_by_index=(0, 0))[1][:, 0]
        low, high = (middle, high) if softest @ term @ softest > 0 else (low, middle)
    return float(low)


def _on_critical_span(model: Model, is_firm: Mask, extra: list[Product]) -> tuple[Array, Array]:
    """A basis of the firm rows' null space across p, and λI − X + H on it."""
    curvature = [term.curvature(_LIMITING_REACH) for term in model.inequality.curved]
    space = linalg.null_space(np.vstack([model.firm_space(is_firm)[2], model.unit.mid.T]))
    return space, space.T @ model.matrix([*curvature, *extra]) @ space


def split_cases(
    model: Model, rows: list[int], is_firm: Mask, extra: list[Product], level: float, deadline: float
) -> Kink | Array | None:
    """A proof that the margin is at least `level`, or a direction that suggests otherwise.

    On the firm rows' null space, the least of ⟨d, (λI − X + H − level)d⟩ for given values z of the weak
    rows is ⟨z, Sz⟩, a Schur complement. The margin is at least `level` exactly if S is copositive.
    """
    space, form = _on_critical_span(model, is_firm, extra)
    form -= level * np.eye(len(form))
    left, sizes, right = np.linalg.svd(dense(model.inequality.normal.select(rows).matrix.mid) @ space)
    rank = int(np.count_nonzero(sizes > _RANK_TOLERANCE))
    lift, lines = right[:rank].T / sizes[:rank] @ left[:, :rank].T, right[rank:].T
    values, vectors = np.linalg.eigh(lines.T @ form @ lines)
    if values.size and values[0] <= 0:
        return np.asarray(space @ lines @ vectors[:, 0])
    lines = lines @ vectors
    lift -= lines @ (lines.T @ form @ lift / values[:, None])
    schur = lift.T @ form @ lift
    # Values that dependent rows cannot take may be penalised at no cost.
    impossible = left[:, rank:] @ left[:, rank:].T * (1 + np.abs(schur).max())
    for penalty in _PENALTIES[: 1 if rank == len(rows) else None]:
        penalised = schur + penalty * impossible
        penalised = (penalised + penalised.T) / 2
        decision = decide_copositive(penalised, deadline)
        if decision.proof is not None:
            return Kink(rows, penalised, decision.proof)
        if decision.witness is None:
            return None
    return np.asarray(space @ lift @ decision.witness)
