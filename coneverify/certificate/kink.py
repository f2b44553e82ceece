"""The second-order test at a kink, as a question of copositivity in the values of the weak rows."""

from __future__ import annotations

import numpy as np
from scipy import linalg

from coneverify.arrays import Array, Mask, dense
from coneverify.certificate.reach import Model
from coneverify.checker.local import Kink
from coneverify.search.copositive import decide_copositive

_RANK_TOLERANCE = 1e-9
_LIMITING_REACH = 1e-8
_PENALTIES = (1.0, 1e2, 1e4, 1e7)


def split_cases(
    model: Model, rows: list[int], is_firm: Mask, level: float, deadline: float
) -> Kink | Array | None:
    """A proof that the margin is at least `level`, or a direction that suggests otherwise.

    On the firm rows' null space, the least of ⟨d, (λI − X + H − level)d⟩ for given values z of the weak
    rows is ⟨z, Sz⟩, a Schur complement. The margin is at least `level` exactly if S is copositive.
    """
    curvature = [term.curvature(_LIMITING_REACH) for term in model.inequality.curved]
    space = linalg.null_space(np.vstack([model.firm_space(is_firm)[2], model.unit.mid.T]))
    form = space.T @ model.matrix(curvature) @ space - level * np.eye(space.shape[1])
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
