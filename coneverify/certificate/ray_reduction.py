"""Copositivity on a polyhedral cone, reduced to the orthant in integer arithmetic."""

from __future__ import annotations

import time
from typing import Any

import numpy as np
from scipy import sparse

from coneverify.certificate.lifting import widest_solution
from coneverify.checker.copositive import check_copositive
from coneverify.checker.exact import as_floats, as_integers
from coneverify.checker.fields import Integers
from coneverify.cones.form import ConicForm
from coneverify.errors import LimitError
from coneverify.search.copositive import Decision, decide_copositive
from coneverify.search.double_description import MOST_RAYS, generators, reduced
from coneverify.search.integer_algebra import is_quick, kernel_vector, shortened


def decide_on_orthant(S: Any, deadline: float) -> Decision:
    """Decide after evening out the diagonal by powers of two, and run the checker on the proof."""
    if S.dtype == object:
        sizes = np.array([entry.bit_length() for entry in S.diagonal()], dtype=int)
    else:
        sizes = np.frexp(S.diagonal())[1]
    shifts = np.where(S.diagonal() > 0, (sizes.max(initial=-2000) - sizes) // 2, 0)
    both = shifts + shifts[:, None]
    with np.errstate(over="ignore"):
        even = S << both.astype(object) if S.dtype == object else np.ldexp(S, both)
    if S.dtype != object and not np.isfinite(even).all():
        even = as_integers(S)[0] << both.astype(object)
    decision = decide_copositive(even, deadline)
    if decision.proof is not None:
        check_copositive(even, decision.proof)
    zero, witness = (
        None if z is None else z << shifts.astype(object)
        for z in (decision.zero, decision.exact_witness)
    )
    return Decision(decision.proof, zero, witness)


def exact_generators(form: ConicForm, seconds: float) -> tuple[Integers, Integers] | None:
    """The lines and the rays of a polyhedral cone, unless listing them would take too long."""
    matrix = sparse.hstack([form.A, form.B], format="csr")
    height, width = matrix.shape
    count = width if height <= width else min(MOST_RAYS, 2 ** int(form.rows_of("nonneg").sum()) + width)
    operations = (height + form.dim) * count * width
    if operations * 1e-7 > seconds:
        return None
    rows = np.array([as_integers(row)[0] for row in matrix.toarray()], dtype=object).reshape(-1, width)
    words = (int(np.abs(rows).max(initial=1)).bit_length() - 1) * min(height, width) / 64
    if operations * (1e-7 + 2e-9 * words**2) > seconds:
        return None
    try:
        lines, rays = generators(rows[form.rows_of("zero")], rows[form.rows_of("nonneg")])
    except LimitError:
        return None
    return lines[:, : form.dim], rays[:, : form.dim]


def decide_on_generators(A: Integers, lines: Integers, rays: Integers, deadline: float) -> Decision:
    """Decide on the cone that the rows generate. The zero and the witness are points of that cone."""
    zero = None
    while time.monotonic() < deadline:
        lines, rays = _nonzero(lines), _nonzero(rays)
        if len(lines):
            line, others = lines[0], np.vstack([lines[1:], rays])
            image = A @ line
            curvature, couplings = line @ image, others @ image
            if curvature < 0:
                return Decision(exact_witness=line)
            if curvature > 0:  # the least value along the line is where the coupling vanishes
                others = curvature * others - np.outer(couplings, line)
            elif couplings.any():
                other = others[np.flatnonzero(couplings)[0]]
                steps = (abs(other @ A @ other) + 1) * (1 if other @ image > 0 else -1)
                return Decision(exact_witness=other - steps * line)
            else:
                zero = line
            lines, rays = others[: len(lines) - 1], others[len(lines) - 1 :]
            continue
        weights = _cancelling_weights(rays, deadline)
        if weights is None:
            decision = decide_on_orthant(rays @ A @ rays.T, deadline)
            if decision.exact_witness is not None:
                return Decision(exact_witness=decision.exact_witness @ rays)
            weights = decision.zero
            if weights is None or (weights @ rays).any():
                return Decision(decision.proof, zero if weights is None else weights @ rays)
        lines, rays = rays[weights != 0], rays[weights == 0]
    return Decision()


def _cancelling_weights(rays: Integers, deadline: float) -> Integers | None:
    """Nonnegative weights that sum some rays to zero, which makes each of those a line."""
    if len(rays) < 2:
        return None
    floats, exponents = zip(*map(as_floats, rays), strict=True)
    near = widest_solution(sparse.csc_array(np.array(floats).T), len(rays), deadline)
    used = near > 0.5
    shifts = (max(exponents) - np.array(exponents)).astype(object)
    matrix = (rays << shifts[:, None])[used].T
    if not used.any() or not is_quick(matrix, deadline - time.monotonic()):
        return None
    weights = np.zeros(len(rays), dtype=object)
    weights[used] = kernel_vector(matrix, shortened(near[used], 20))
    return weights if weights.any() and (weights >= 0).all() else None


def _nonzero(vectors: Integers) -> Integers:
    kept = vectors[(vectors != 0).any(axis=1)]
    return reduced(kept) if len(kept) else kept
