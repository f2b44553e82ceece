"""Forged global bounds. Each forgery is stopped by one check alone."""

import numpy as np
import pytest
from msgspec.structs import replace

from coneverify import cones
from coneverify.checker.bound import BoundProof, Lifting, Term, check_bound
from coneverify.checker.cone import Form, Geometry
from coneverify.checker.copositive import CopositivityProof, Nonnegative
from coneverify.checker.objective import Objective
from coneverify.checker.outcome import Malformed, Rejected, Unsupported
from coneverify.cones.form import Block, ConicForm

# Already centred and scaled, with eigenvalues ±1/2. On the orthant its maximum is 0.
X = np.array([[0, -0.5], [-0.5, 0]])
SWAP = np.array([[0.0, 2], [2, 0]])
TRIVIAL = CopositivityProof([Nonnegative()])
PLAIN = BoundProof(0.01, np.array([1.0, -1]), np.array([1.0, 1]))
VALID = replace(PLAIN, lifting=Lifting([0, 1]), S=SWAP, copositivity=TRIVIAL)
ORTHANT, LORENTZ = cones.Orthant(2).form, ConicForm.of(np.eye(2), [Block("soc", 2)])
RAYS = cones.Generated(np.eye(2)).form


def check(form, proof, matrix=X):
    return check_bound(form and Geometry(Form.of(form)), Objective(matrix), proof)


def integers(*values):
    return np.array(values, dtype=object)


def term(*values):
    return Term(0, np.array(values, dtype=float))


def test_valid_bound_and_spread():
    upper, spread = check(ORTHANT, VALID)
    assert upper == 0.01
    assert 1 - 1e-14 < spread <= 1


def test_useless_vectors_give_no_spread():
    for high in (np.zeros(2), PLAIN.low):
        assert check(ORTHANT, replace(VALID, high=high, low=PLAIN.high))[1] == 0


def test_multiple_of_the_identity():
    assert check(None, PLAIN, 3 * np.eye(2)) == (0, 0)


# The whole plane, with a row on u that can always be met.
SLACK = ConicForm.of(np.eye(2), [Block("nonneg", 2)], np.eye(2))
FORGERIES = [
    (None, PLAIN, X, "does not follow"),
    (ORTHANT, replace(VALID, upper=-1e-12), X, "does not follow"),
    (ORTHANT, replace(VALID, S=SWAP * 1e307), X, "does not follow"),
    (ORTHANT, replace(VALID, S=-SWAP), -X, "S has a negative entry"),
    (LORENTZ, VALID, X, "not a nonnegative one"),
    (SLACK, VALID, X, "drops an auxiliary variable"),
    (
        ORTHANT,
        replace(PLAIN, lifting=Lifting(tight=integers(1, 1)), multipliers=np.eye(2)),
        -X,
        "do not cancel",
    ),
    (
        LORENTZ,
        replace(VALID, lifting=Lifting(), cuts=[term(1, 0), term(0, 1)]),
        X,
        "not in the dual cone",
    ),
    (SLACK, replace(VALID, lifting=Lifting(), cuts=[term(1, 0), term(0, 1)]), X, "not on a curved"),
    (
        cones.Exponential().form,
        BoundProof(0.6, np.ones(3), np.ones(3), Lifting(), curvatures=[term(1)]),
        np.pad(X, (0, 1)),
        "have curvature",
    ),
]


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize(("form", "proof", "matrix", "failure"), FORGERIES)
def test_forgery_is_rejected(form, proof, matrix, failure):
    with pytest.raises(Rejected, match=failure):
        check(form, proof, matrix)


@pytest.mark.parametrize(
    ("form", "proof", "failure"),
    [
        (ORTHANT, replace(VALID, high=np.ones(3)), "wrong length"),
        (ORTHANT, replace(VALID, copositivity=None), "without a proof"),
        (None, VALID, "has none"),
        (ORTHANT, replace(VALID, lifting=Lifting([0, 2])), "lacks"),
        (RAYS, replace(VALID, lifting=Lifting([2, 3], [(2, 0)])), "lacks"),
        (ORTHANT, replace(VALID, S=np.eye(3)), "wrong shape"),
        (ORTHANT, replace(VALID, multipliers=np.eye(2)), "wrong shape"),
        (ORTHANT, replace(VALID, cuts=[Term(1, np.ones(2))]), "block that the cone lacks"),
        (LORENTZ, replace(PLAIN, lifting=Lifting(), curvatures=[term(1, 1)]), "one multiplier"),
        (
            ConicForm.of(np.eye(3, 2), [Block("psd", 3)]),
            replace(PLAIN, lifting=Lifting(), curvatures=[term(1)]),
            "does not fit its PSD",
        ),
    ],
)
def test_malformed_bound(form, proof, failure):
    with pytest.raises(Malformed, match=failure):
        check(form, proof)


def test_oversized_bound_is_refused():
    with pytest.raises(Unsupported, match="5000"):
        check(ORTHANT, replace(VALID, lifting=Lifting([0] * 5001)))


@pytest.mark.parametrize("cone", [cones.SecondOrder(3), cones.PSD(2), cones.PSD(3)], ids=repr)
def test_curvature_terms_are_never_positive_on_the_cone(cone):
    from coneverify.checker.bound import Lifted

    rng = np.random.default_rng(0)
    block, lifted = cone.form.blocks[0], Lifted(Geometry(Form.of(cone.form)), Lifting())
    points = cone.project_flat(rng.standard_normal((200, cone.ambient_dim))).T
    for _ in range(10):
        values = rng.standard_normal(1 if block.kind == "soc" else block.side**2)
        ((left, right),) = lifted.products(replace(PLAIN, curvatures=[Term(0, values)]))
        products = ((left.mid @ points) * (right.mid @ points)).sum(axis=0)
        assert products.min() < -1e-6
        assert products.max() < 1e-13
