"""Whether ⟨x, Ax⟩ ≥ 0 on a cone, decided exactly for the numbers given."""

from __future__ import annotations

import contextlib
import math
import numbers
import time
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

import numpy as np
from flint import arb
from scipy import sparse

from coneverify.arrays import Array, dense, real_matrix
from coneverify.certificate.contact import Contact, Scaled
from coneverify.certificate.global_bound import find_bound
from coneverify.certificate.ray_reduction import (
    decide_on_generators,
    decide_on_orthant,
    exact_generators,
)
from coneverify.certificate.witness import exact_point
from coneverify.checker.bound import MAX_ORDER, check_bound
from coneverify.checker.cone import Form, Geometry
from coneverify.checker.exact import as_floats, as_integers
from coneverify.checker.fields import Integers
from coneverify.checker.objective import Objective
from coneverify.checker.outcome import Rejected, Unsupported
from coneverify.clock import CHOLESKY, can_finish, deadline_after
from coneverify.cones.base import Cone
from coneverify.cones.form import ConicForm
from coneverify.cones.orthant import Orthant
from coneverify.errors import AccuracyError, InputError, LimitError
from coneverify.labels import Labelled, Labels, align, split_labels
from coneverify.optimality.quadratic import ROUNDOFF, Quadratic
from coneverify.report import Report, aligned
from coneverify.search.copositive import Decision
from coneverify.search.double_description import reduced
from coneverify.search.starts import directions

MAX_DENOMINATOR_BITS = 20_000
_FEW_RAYS = 40


class CopositivityVerdict(StrEnum):
    STRICT = "strict"
    BOUNDARY = "boundary"
    NOT = "not"
    UNDECIDED = "undecided"


@dataclass(frozen=True, repr=False, eq=False)
class Copositivity(Report):
    """The answer of `copositivity`. Points have the cone's shape; exact ones hold Python ints."""

    verdict: CopositivityVerdict
    reason: str
    witness: Array | None = None
    """For "not": a multiple of `exact_witness` in floats, rounded only past 53 bits."""
    exact_witness: Integers | None = None
    """For "not": a point of the cone with ⟨x, Ax⟩ < 0."""
    zero: Integers | None = None
    """For "boundary": a nonzero point of the cone with ⟨x, Ax⟩ = 0."""
    labels: Labels | None = None

    def __str__(self) -> str:
        points = (
            ("witness", self.witness),
            ("zero", None if self.zero is None else _floats(self.zero)),
        )
        rows = [(name, np.array2string(x, threshold=12)) for name, x in points if x is not None]
        return aligned(f"Copositivity: {self.verdict}", [("reason", self.reason), *rows])


def copositivity(A: Any, cone: Cone | None = None, time_limit: float = 10) -> Copositivity:
    """Decide whether ⟨x, Ax⟩ ≥ 0 for every x in the cone, which is the orthant by default.

    Floats, integers of any length, `Fraction` and `Decimal` entries are all taken exactly.

    >>> print(copositivity([[1, -1], [-1, 1]]).verdict)
    boundary
    >>> print(copositivity([[10**20, -(10**20)], [-(10**20), 10**20 + 1]]).verdict)
    strict
    """
    deadline = deadline_after(time_limit)
    values, labels = split_labels(A.astype(object) if hasattr(A, "axes") else A, "A")
    if hasattr(values, "matvec"):
        raise InputError("A must be given by its entries, not as a LinearOperator")
    floats = real_matrix(values, "A")
    if not floats.shape[0]:
        raise InputError("A is empty")
    if floats.shape[0] > MAX_ORDER:
        raise LimitError(f"A has {floats.shape[0]:,} rows, and the limit is {MAX_ORDER:,}")
    cone = Orthant(floats.shape[0]) if cone is None else cone
    single = getattr(values, "dtype", None) == np.float32
    quadratic = Quadratic(Labelled(values if single else floats, labels), cone, "A")
    exact = _exact_entries(values, dense(floats))
    if labels is not None and cone.labels is not None:
        order = align(labels, cone.labels, "A")
        exact = exact[np.ix_(order, order)]
    if cone.form is None:
        return Copositivity(
            CopositivityVerdict.UNDECIDED, "The cone has no conic form to reason about."
        )
    return _report(_decide(exact, quadratic, cone.form, deadline), quadratic, cone.form)


def _decide(A: Any, quadratic: Quadratic, form: ConicForm, deadline: float) -> Decision | None:
    """None stands for a strict verdict that a global bound has proved."""
    if not can_finish(len(A), deadline, 2 * CHOLESKY):
        return Decision()
    if _is_orthant(form):
        return decide_on_orthant(A, deadline)
    single = form.metric == 1
    vectors = None
    if form.is_polyhedral and not A[np.ix_(single, ~single)].any():  # or else the form holds √2
        vectors = exact_generators(form, (deadline - time.monotonic()) / 2)
    if vectors is None or len(vectors[1]) > _FEW_RAYS:
        share = deadline if vectors is None else (time.monotonic() + deadline) / 2
        decision: Decision | None = Decision()
        with contextlib.suppress(Rejected, Unsupported, AccuracyError):
            decision = _by_bound(A, quadratic, form, share)
        if vectors is None or decision is None or decision.exact_witness is not None:
            return decision
    return decide_on_generators(
        _integers(A) * np.where(single, 1, 2).astype(object), *vectors, deadline
    )


def _by_bound(A: Any, positive: Quadratic, form: ConicForm, deadline: float) -> Decision | None:
    """Bracket the maximum of −A, which settles every case that is not within rounding of zero."""
    X, cone = -dense(positive.original), positive.cone
    quadratic, objective, geometry = Quadratic(X, cone), Objective(X), Geometry(Form.of(form))
    starts = directions(cone, np.random.default_rng(0).standard_normal((8, form.dim)))
    if not len(starts):
        return Decision()
    goal = objective.from_user_units(0.0)
    bound = find_bound(quadratic, starts[0], deadline, goal=float(goal))
    if bound.proof is not None and bound.upper < goal:
        rounding = (arb(4 * ROUNDOFF) * np.abs(X).max() + 2.0**-1070) * len(X)  # of A to floats
        upper = objective.to_user_units(check_bound(geometry, objective, bound.proof)[0])
        return None if upper + rounding < 0 else Decision()
    best = starts[0] if bound.better_point is None else bound.better_point
    if quadratic.value_and_multiplier(best)[0] < goal - quadratic.noise:
        return Decision()
    scaled, lifted = Scaled(geometry), best
    if form.auxiliary_dim:
        lifted = np.r_[best, cone.auxiliary_values_flat(best) / scaled.columns[form.dim :]]
    point = exact_point(Contact(scaled, lifted), tight=False)
    if not geometry.holds(geometry.exact @ point):
        return Decision()
    x = point[: form.dim]
    return Decision(exact_witness=x if _is_negative(_integers(A), x, form.metric == 1) else None)


def _is_negative(A: Integers, x: Integers, single: Any) -> bool:
    """The sign of the form at a point's flat vector, where entries that are not `single` carry √2."""
    one, two = np.where(single, x, 0), np.where(single, 0, x)
    whole, root = one @ A @ one + 2 * (two @ A @ two), 2 * (one @ A @ two)
    return bool(whole * abs(whole) + 2 * root * abs(root) < 0)


def _report(decision: Decision | None, quadratic: Quadratic, form: ConicForm) -> Copositivity:
    def shaped(entries: Integers) -> Integers:
        places = quadratic.cone.unflatten(np.arange(form.dim) * np.sqrt(form.metric))
        return np.asarray(reduced(entries[None])[0][np.rint(places).astype(int)])

    verdicts, labels = CopositivityVerdict, quadratic.labels
    if decision is None or (decision.proof is not None and decision.zero is None):
        return Copositivity(verdicts.STRICT, "⟨x, Ax⟩ > 0 at every nonzero point of the cone.")
    if decision.exact_witness is not None:
        witness = shaped(decision.exact_witness)
        reason = "⟨x, Ax⟩ < 0 at the witness, which lies in the cone."
        return Copositivity(verdicts.NOT, reason, _floats(witness), witness, labels=labels)
    if decision.proof is not None and decision.zero is not None:
        reason = "⟨x, Ax⟩ ≥ 0 on the cone, with equality at a nonzero point."
        return Copositivity(verdicts.BOUNDARY, reason, zero=shaped(decision.zero), labels=labels)
    cause = (
        "a limit on time or size" if form.is_polyhedral else "a zero margin, a loose bound or a limit"
    )
    return Copositivity(
        verdicts.UNDECIDED, f"Neither a proof nor a witness was found, owing to {cause}."
    )


def _exact_entries(values: Any, floats: Array) -> Any:
    """A positive multiple of the symmetric part: the floats if they are exact, or else integers."""
    entries = values.toarray() if sparse.issparse(values) else values
    kind = entries.dtype.kind if isinstance(entries, np.ndarray) else "O"
    if (kind == "f" and entries.itemsize <= 8) or (kind in "biu" and np.abs(floats).max() < 2**53):
        exact = floats
    else:
        ratios = [_ratio(entry) for entry in np.array(entries, dtype=object).flat]
        common = 1
        for denominator in {denominator for _, denominator in ratios}:
            common = math.lcm(common, denominator)
            if common.bit_length() > MAX_DENOMINATOR_BITS:
                raise LimitError(f"A needs a common denominator of over {MAX_DENOMINATOR_BITS:,} bits")
        exact = np.array([k * (common // d) for k, d in ratios], dtype=object).reshape(floats.shape)
    return exact if np.array_equal(exact, exact.T) else _integers(exact) + _integers(exact).T


def _ratio(entry: Any) -> tuple[int, int]:
    if isinstance(entry, numbers.Rational):
        return int(entry.numerator), int(entry.denominator)
    if not hasattr(entry, "as_integer_ratio"):
        raise InputError(f"A holds {entry!r}, which has no exact value as a ratio of integers")
    return entry.as_integer_ratio()  # type: ignore[no-any-return]


def _integers(A: Any) -> Integers:
    return A if A.dtype == object else as_integers(A)[0]


def _floats(point: Integers) -> Array:
    return point.astype(float) if np.abs(point).max() < 2**53 else as_floats(point)[0]


def _is_orthant(form: ConicForm) -> bool:
    rows = form.A
    is_coordinates = (np.diff(rows.indptr) == 1).all() and len(set(rows.indices)) == form.dim
    is_plain = not form.auxiliary_dim and (form.metric == 1).all() and form.rows_of("nonneg").all()
    return bool(is_coordinates and is_plain and (rows.data > 0).all())
