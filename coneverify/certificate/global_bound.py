"""Bracket the maximum over the whole cone: a proof of an upper bound, and any better point."""

from __future__ import annotations

import contextlib
import math
from dataclasses import dataclass

import numpy as np

from coneverify.arrays import Array, dense, unit
from coneverify.certificate.bracket import Bracket
from coneverify.certificate.curved_bound import bound_curved
from coneverify.certificate.lifting import LiftedProblem, rounding_allowance
from coneverify.certificate.polyhedral_bound import bound_polyhedral
from coneverify.checker.ball import cholesky
from coneverify.checker.bound import MAX_ORDER, BoundProof
from coneverify.checker.outcome import Rejected, Unsupported
from coneverify.clock import CHOLESKY, can_finish, has_time
from coneverify.errors import AccuracyError
from coneverify.optimality.quadratic import ROUNDOFF, Quadratic
from coneverify.search.spectrum import ritz_pairs

_KRYLOV = 120


@dataclass(frozen=True)
class Bound:
    proof: BoundProof | None
    upper: float
    """In the units of `Quadratic.matrix`."""
    better_point: Array | None


def find_bound(quadratic: Quadratic, point: Array, deadline: float, goal: float | None = None) -> Bound:
    """Bound the maximum as closely as the time allows, given a feasible flat unit vector.

    With a `goal`, stop as soon as the maximum is known to lie above it or below it.
    """
    is_provable = quadratic.is_explicit and quadratic.size <= MAX_ORDER
    is_provable = is_provable and can_finish(quadratic.size, deadline, 4 * CHOLESKY)
    X = dense(quadratic.matrix) if is_provable else None
    bracket = Bracket(quadratic, point, _eigenvalue_bound(quadratic, X, deadline), deadline, goal)
    form = quadratic.cone.form
    # Whatever stops a stage, the bracket that it has reached stands.
    with contextlib.suppress(Rejected, Unsupported, AccuracyError, np.linalg.LinAlgError):
        if not bracket.is_closed:
            bracket.consider(point)
        if X is not None and form is not None and not bracket.is_closed:
            size = max(form.A.shape[0] - form.auxiliary_dim, form.dim + form.auxiliary_dim)
            if size <= MAX_ORDER and has_time(size, bracket.deadline, 4):
                problem = LiftedProblem(quadratic, form, X, bracket.deadline)
                (bound_polyhedral if form.is_polyhedral else bound_curved)(problem, bracket)
    with contextlib.suppress(AccuracyError):
        if not bracket.is_over:
            bracket.explore()
    better = bracket.point if bracket.is_beaten else None
    return Bound(bracket.proof if is_provable else None, bracket.proof.upper, better)


def _eigenvalue_bound(quadratic: Quadratic, X: Array | None, deadline: float) -> BoundProof:
    """A bound that holds on the whole space, with vectors near both ends of the spectrum."""
    if X is not None and not X.any():
        return BoundProof(0.0, unit(np.ones(len(X))), unit(np.ones(len(X))))
    high, low = _ends_of_spectrum(quadratic, deadline)
    top, residual = quadratic.value_and_multiplier(high)
    if X is None:
        return BoundProof(_row_sum_bound(quadratic) if quadratic.is_explicit else math.inf, high, low)

    def gap(level: float) -> Array:
        return np.asarray(np.diag(np.full(len(X), level)) - X).T

    slack = rounding_allowance(gap(top)) / 16
    while cholesky(gap(top + slack)) is None:
        slack = max(8 * slack, float(np.linalg.norm(residual)))
    return BoundProof(top + slack + rounding_allowance(gap(top + slack)), high, low)


def _ends_of_spectrum(quadratic: Quadratic, deadline: float) -> tuple[Array, Array]:
    """Unit vectors near the top and bottom eigenvectors, by Lanczos iteration if X is large."""
    if isinstance(quadratic.matrix, np.ndarray) and quadratic.size <= 2 * _KRYLOV:
        vectors = np.linalg.eigh(quadratic.matrix)[1]
        return vectors[:, -1].copy(), vectors[:, 0].copy()
    is_hurried = not can_finish(min(quadratic.size, MAX_ORDER), deadline, CHOLESKY)
    steps = min(_KRYLOV // 10 if is_hurried else _KRYLOV, 2 + 2 * 10**6 // quadratic.size)
    vectors = ritz_pairs(quadratic, steps, np.random.default_rng(0))[1]
    return unit(vectors[-1]), unit(vectors[0])


def _row_sum_bound(quadratic: Quadratic) -> float:
    """Gershgorin's bound, with room for the rounding of the sums and of the centred diagonal."""
    matrix = quadratic.matrix
    sums, diagonal = np.asarray(abs(matrix).sum(axis=1)), matrix.diagonal()
    rounding = 4 * (quadratic.size + 4) * ROUNDOFF * sums
    return float((sums + 2 * np.minimum(diagonal, 0) + rounding).max())
