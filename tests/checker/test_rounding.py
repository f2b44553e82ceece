"""The rounding bounds against rational arithmetic, through underflow and overflow."""

from fractions import Fraction

import numpy as np
import pytest
from flint import arb
from scipy import sparse

from coneverify.checker.ball import Ball, at_least, at_most, frobenius, is_definite
from coneverify.checker.exact import as_floats, as_integers, is_semidefinite
from coneverify.checker.objective import Objective

SCALES = [1.0, 1e-160, 1e-308, 1e-322, 1e150]
rational = np.vectorize(Fraction, otypes=[object])


def encloses(ball, truth):
    mid = ball.mid.toarray() if sparse.issparse(ball.mid) else ball.mid
    if not arb(ball.radius).is_finite():  # an overflow, which claims nothing
        return not ball.norm() < np.inf
    mantissa, exponent = map(int, arb(ball.radius).upper().man_exp())
    return ((rational(mid) - truth) ** 2).sum() <= (mantissa * Fraction(2) ** exponent) ** 2


@pytest.mark.parametrize("scale", SCALES)
@pytest.mark.parametrize("store", [np.array, sparse.csr_array])
@pytest.mark.parametrize("small_product", [0, 10**6])
def test_a_ball_encloses_the_exact_result(scale, store, small_product, monkeypatch):
    monkeypatch.setattr("coneverify.checker.ball._SMALL_PRODUCT", small_product)
    rng = np.random.default_rng(0)
    a, b = scale * rng.normal(size=(2, 5, 5)) * 10.0 ** rng.integers(-8, 2, (2, 5, 5))
    A, B, left, right = rational(a), rational(b), Ball(store(a)), Ball(b)
    with np.errstate(all="ignore"):
        assert encloses(left @ right, A @ B)
        assert encloses((left + right) @ (right - left).T, (A + B) @ (B - A).T)
        assert encloses(left * (arb(1) / 3) @ right * 1e100, A @ B / 3 * Fraction(1e100))


def test_an_overflowed_norm_fails_every_comparison():
    with np.errstate(all="ignore"):
        norm = frobenius(np.array([1e200]))
    assert not (norm > 0 or norm < 1 or 1 / norm < 1)


def exactly_definite(matrix):
    while len(matrix) and matrix[0, 0] > 0:
        matrix = matrix[1:, 1:] - np.outer(matrix[0, 1:], matrix[0, 1:]) / matrix[0, 0]
    return not len(matrix)


@pytest.mark.parametrize("scale", SCALES)
def test_no_matrix_on_the_edge_is_wrongly_called_definite(scale):
    rng, accepted = np.random.default_rng(1), 0
    for _ in range(60):
        factor, stiff = rng.normal(size=(4, 3)), rng.normal(size=(1, 4)) * 10.0 ** rng.integers(0, 7)
        factor = factor[:, : rng.integers(2, 4)]
        gram, stiff = scale * (factor @ factor.T), stiff * np.sqrt(scale)
        shift = scale * rng.choice([-1, 0, 1]) * 10.0 ** rng.integers(-18, -9)
        truth = rational(gram) + 2 * rational(stiff).T @ rational(stiff) + rational(shift * np.eye(4))
        with np.errstate(all="ignore"):
            is_accepted = is_definite(Ball(-gram), [(Ball(stiff), Ball(stiff))], arb(shift))
        assert exactly_definite(truth) or not is_accepted
        accepted += is_accepted
    assert accepted > 10 or scale != 1


@pytest.mark.parametrize("poison", [np.nan, np.inf, -np.inf, 1e308])
def test_a_poisoned_entry_is_never_definite(poison):
    matrix = -np.eye(70)
    matrix[69, 0] = matrix[0, 69] = poison
    with np.errstate(all="ignore"):
        assert not is_definite(Ball(matrix), [], arb(0))


@pytest.mark.parametrize(
    "entries", [[1.7e308, 5e-324, -1.7e308], [5e-324, 0, 1e-323], [1e6, 1e-300, 1e6]]
)
def test_centring_and_integers_are_exact_at_the_ends_of_the_range(entries):
    X = np.array([entries[:2], entries[1:]])
    with np.errstate(all="ignore"):
        objective = Objective(X)
    truth = (rational(X) - rational(objective.shift * np.eye(2))) / Fraction(2) ** objective.exponent
    assert encloses(objective.matrix, truth) and 0.5 <= np.abs(objective.matrix.mid).max() < 1
    integers, exponent = as_integers(X)
    assert (integers * Fraction(2) ** exponent == rational(X)).all()
    floats, size = as_floats(integers)
    assert encloses(Ball.rounded(floats), integers / Fraction(2) ** size)


def test_the_exact_test_tells_singular_from_indefinite():
    big = 10**40
    assert is_semidefinite(np.array([[1, big], [big, big**2]], dtype=object))
    assert not is_semidefinite(np.array([[1, big], [big, big**2 - 1]], dtype=object))


def test_printed_bounds_round_outwards():
    assert (at_least(0.991), at_most(0.999), at_least(1.01e-13)) == ("1", "0.99", "1.1e-13")
