"""Forged proofs of copositivity. Each forgery is stopped by one check alone."""

import msgspec
import numpy as np
import pytest
from scipy import sparse

from coneverify.checker import copositive
from coneverify.checker.copositive import (
    CopositivityProof,
    Definite,
    Direction,
    Nonnegative,
    Semidefinite,
    check_copositive,
)
from coneverify.checker.fields import decode_field, encode_field
from coneverify.checker.outcome import Malformed, Rejected, Unsupported
from coneverify.search.copositive import decide_copositive
from tests.global_proofs.problems import HOFFMAN_PEREIRA, HORN, clique_matrix

NEGATIVE = np.array([[1.0, -2], [-2, 1]])
SINGULAR = np.array([[1.0, -1], [-1, 1]])


def direction(support, entries):
    return Direction(support, np.array(entries, dtype=object))


def steps_for(S):
    return decide_copositive(S, np.inf).proof.steps


FORGERIES = [
    (NEGATIVE, [], False, "missing"),
    (NEGATIVE, [Nonnegative()], False, "S has a negative entry"),
    (NEGATIVE, [Semidefinite()], False, "not positive semidefinite"),
    (NEGATIVE, [Definite()], False, "not positive definite"),
    (NEGATIVE, [Definite(np.array([[0, -0.5], [-0.5, 0]]))], False, "N has a negative entry"),
    (NEGATIVE, [Definite(np.full((2, 2), 1e308))], False, "not positive definite"),
    (NEGATIVE, [direction([0, 1], [-1, -1]), *[Nonnegative()] * 2], False, "no positive entry"),
    (NEGATIVE, [direction([0, 1], [1, 1]), *[Nonnegative()] * 4], False, "covers no part"),
    (SINGULAR, [Definite()], False, "not positive definite"),
    (SINGULAR, [Semidefinite()], True, "need not be strictly"),
    (SINGULAR, [direction([0, 1], [1, 1]), *[Nonnegative()] * 2], True, "refutes strictness"),
    (np.diag([1.0, 0]), [Nonnegative()], True, "diagonal"),
    (np.diag([1.0, -1]), [Nonnegative()], False, "diagonal"),
]


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize(("S", "steps", "strict", "failure"), FORGERIES)
def test_forgery_is_rejected(S, steps, strict, failure):
    with pytest.raises(Rejected, match=failure):
        check_copositive(S, CopositivityProof(steps, strict))


@pytest.mark.parametrize(
    ("S", "steps", "failure"),
    [
        (np.array([[1.0, -9], [0, 1]]), [Definite()], "symmetric"),
        (sparse.eye_array(2, format="csr"), [Nonnegative()], "dense"),
        (np.full((1, 1), np.inf), [Nonnegative()], "finite"),
        (np.eye(2), [Nonnegative()] * 2, "more steps"),
        (np.eye(2), [Definite(np.zeros((3, 3)))], "N does not fit"),
        (NEGATIVE, [direction([0, 0], [1, -1]), Nonnegative()], "direction does not fit"),
        (NEGATIVE, [direction([2], [1])], "direction does not fit"),
        (NEGATIVE, [direction([], [])], "direction does not fit"),
        (NEGATIVE, [direction([0], [1, 1])], "direction does not fit"),
        (NEGATIVE, [direction([0], [1])] * 2, "direction does not fit"),
    ],
)
def test_malformed_proof(S, steps, failure):
    with pytest.raises(Malformed, match=failure):
        check_copositive(S, CopositivityProof(steps))


@pytest.mark.parametrize("S", [HORN, HOFFMAN_PEREIRA])
def test_no_case_can_be_dropped(S):
    steps = steps_for(S)
    for place in range(len(steps)):
        with pytest.raises((Rejected, Malformed)):
            check_copositive(S, CopositivityProof(steps[:place] + steps[place + 1 :]))


@pytest.mark.parametrize(
    "S", [HORN, HOFFMAN_PEREIRA, clique_matrix(np.random.default_rng(0), 9, 0) * 1.0]
)
def test_proof_fails_for_a_matrix_just_outside(S):
    decision = decide_copositive(S, np.inf)
    for index in np.flatnonzero(decision.zero):
        lowered = S.copy()
        lowered[index, index] = np.nextafter(S[index, index], 0)
        with pytest.raises((Rejected, Malformed)):
            check_copositive(lowered, decision.proof)


def test_cases_cover_every_support_that_a_direction_does_not():
    """Compared with the definition, over all supports."""
    rng = np.random.default_rng(0)
    supports = (np.arange(1, 32)[:, None] >> np.arange(5) & 1).astype(bool)
    tested = 0
    for _ in range(400):
        S = np.triu(rng.integers(-2, 4, (5, 5)), 1) * 1.0
        S += S.T + np.diag(rng.integers(0, 5, 5))
        u = rng.integers(-1, 3, 5) * rng.integers(0, 2, 5)
        root = copositive.Case(np.zeros(5, dtype=bool), np.ones(5, dtype=bool))
        step = direction(np.flatnonzero(u).tolist(), u[u != 0].tolist())
        try:
            cases = list(copositive.Rules(S, False).apply(root, step))
        except (Rejected, Malformed):
            continue
        tested += 1
        excluded = (S > 0) & (np.outer(S.diagonal(), S.diagonal()) <= S**2) & ~np.eye(5, dtype=bool)
        for held in supports:
            slides = ((S @ u)[held] >= 0).all() or (u.min() < 0 and u @ S @ u <= 0)
            covered = (held[u != 0].all() and slides) or excluded[np.ix_(held, held)].any()
            assert covered or any(held[c.forced].all() and c.allowed[held].all() for c in cases)
    assert tested > 150


def test_proof_survives_json():
    S = clique_matrix(np.random.default_rng(1), 14, 0) * 1.0
    text = msgspec.json.encode(decide_copositive(S, np.inf).proof, enc_hook=encode_field)
    proof = msgspec.json.decode(text, type=CopositivityProof, dec_hook=decode_field)
    check_copositive(S, proof)
    assert msgspec.json.encode(proof, enc_hook=encode_field) == text


def test_costly_step_is_refused_before_it_runs():
    with pytest.raises(Unsupported, match="limit on work"):
        check_copositive(np.eye(500), CopositivityProof([Semidefinite()]))
