"""Work is charged by size: under a small budget, one job fits and a larger one does not."""

import numpy as np
import pytest
from scipy import sparse

from coneverify.checker.bound import BoundProof, Lifted, Lifting, Term
from coneverify.checker.cone import Block, Form, Geometry
from coneverify.checker.copositive import Case, Definite, Direction, Nonnegative, Rules
from coneverify.checker.outcome import Unsupported

NOTHING = np.zeros(0)


def lifted(A, blocks, B=None, **lifting):
    B = np.zeros((A.shape[0], 0)) if B is None else B
    return Lifted(Geometry(Form(A, B, blocks, np.ones(A.shape[1]))), Lifting(**lifting))


def products(rows, **terms):
    return list(rows.products(BoundProof(0.0, NOTHING, NOTHING, **terms)))


def many_terms(count):
    products(lifted(np.eye(3), [Block("soc", 3)]), curvatures=[Term(0, np.ones(1))] * count)


def psd_curvature(side):
    size = side * (side + 1) // 2
    rows = lifted(sparse.eye_array(size, 1), [Block("psd", size)])
    products(rows, curvatures=[Term(0, np.ones(side**2))])


def dense_form(size):
    rows = lifted(np.ones((size, 8)), [Block("nonneg", size)], rows=list(range(size)))
    products(rows, S=np.zeros((size, size)))


def exact_rank(size):
    lifted(np.ones((size, 1)), [Block("zero", size)], B=np.zeros((size, size)))


def steps(S, step, count=1):
    rules = Rules(S, strict=False)
    case = Case(np.zeros(len(S), bool), np.ones(len(S), bool))
    for _ in range(count):
        list(rules.apply(case, step))


def direction(*entries):
    return Direction(list(range(len(entries))), np.array(entries, dtype=object))


JOBS = {
    "terms": (many_terms, 10, 100),
    "a PSD term": (psd_curvature, 10, 50),
    "S on dense rows": (dense_form, 100, 2800),
    "an exact rank": (exact_rank, 10, 150),
    "S in integers": (lambda size: steps(np.eye(size), direction(1)), 10, 150),
    "small steps": (lambda count: steps(np.eye(1), Nonnegative(), count), 10, 5000),
    "a large case": (lambda size: steps(np.eye(size), Nonnegative()), 10, 1500),
    "a factorisation": (lambda size: steps(np.eye(size), Definite()), 10, 700),
    "a long direction": (lambda bits: steps(np.eye(9), direction(*[2**bits] * 9)), 10, 300_000),
    "a long S": (lambda bits: steps(np.eye(9, dtype=object) << bits, direction(1)), 10, 100_000),
}


@pytest.mark.parametrize("name", JOBS)
def test_a_job_is_charged_by_its_size(name, monkeypatch):
    monkeypatch.setattr("coneverify.checker.outcome.MAX_WORK", 10**8)
    job, small, large = JOBS[name]
    job(small)
    with pytest.raises(Unsupported, match="limit on work"):
        job(large)
