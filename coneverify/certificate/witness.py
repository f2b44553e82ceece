"""Exact points of a cone beside floating-point ones.

A rounded point is seldom feasible. It is refined onto its active constraints with exact residuals,
equalities are solved in rationals, and it is pushed inside by the least amount that works.
Where that fails, `Rejected` is raised, as the checker would.
"""

from __future__ import annotations

import math
import time

import numpy as np
from flint import fmpz_mat
from scipy import linalg

from coneverify.arrays import Array, Indices, Mask, Sparse
from coneverify.certificate.contact import Contact, pack
from coneverify.checker.curved import embedding
from coneverify.checker.exact import ExactMatrix, as_floats, as_integers
from coneverify.checker.fields import Integers
from coneverify.checker.outcome import Rejected, require

_BITS = 150
_PUSH_BITS = (112, 106, 100, 92, 80, 66, 56, 52, 48, 44, 40, 35)
_MAX_EQUATIONS = 1000


def exact_point(contact: Contact, pinned: Indices | None = None, tight: bool = True) -> Integers:
    """Integers (x, u) in the cone, along `contact.lifted`, with the `pinned` rows exactly zero.

    A tight point misses its active constraints by about the square of the rounding error.
    """
    geometry = contact.scaled.geometry
    rounded = as_integers(contact.lifted * contact.scaled.columns)[0]
    slack = geometry.exact @ rounded
    if (not tight or not (contact.groups or slack[contact.rows].any())) and geometry.holds(slack):
        return rounded
    return exact_points(contact, contact.lifted[None], pinned)[0]


def exact_points(
    contact: Contact, points: Array, pinned: Indices | None = None, deadline: float = math.inf
) -> list[Integers]:
    """A tight exact point for each row, all of which have the contact's active constraints."""
    scaled, geometry = contact.scaled, contact.scaled.geometry
    bits = _BITS - min(0, math.frexp(scaled.columns.min())[1])

    def refined(lifted: Array) -> Integers:
        point = _fixed(lifted * scaled.columns, bits)
        for _ in range(2):
            require(time.monotonic() < deadline, "time ran out")
            residual = _active_values(contact, geometry.exact @ point, geometry.exact.exponent - bits)
            point = point - _fixed(contact.solver.solve(residual) * scaled.columns, bits)
        return point

    zeros: Mask = contact.is_equality.copy()
    zeros[: len(contact.rows)] |= np.isin(contact.rows, [] if pinned is None else pinned)
    direction, zeros = contact.inward(zeros)
    rows = contact.rows[zeros[: len(contact.rows)]]
    vectors = np.array([_fixed(direction * scaled.columns, bits), *map(refined, points)])
    inward, *solved = onto_kernel(geometry.lifted[rows], scaled.matrix[rows], vectors)
    rise = geometry.exact @ inward

    def pushed(point: Integers) -> Integers:
        slack = geometry.exact @ point
        for push in _PUSH_BITS:
            if geometry.holds((slack << push) + rise):
                return _reduced((point << push) + inward)
        require(geometry.holds(slack), "no exact point was found")
        return _reduced(point)

    return [pushed(point) for point in solved]


def onto_kernel(matrix: Sparse, balanced: Sparse, vectors: Integers) -> Integers:
    """Rows near one multiple of `vectors` that `matrix` maps exactly to zero.

    `balanced` is the matrix with its rows and columns rescaled, from which pivots are chosen.
    """
    exact = ExactMatrix(matrix)
    residuals = np.array([exact @ vector for vector in vectors])
    if not residuals.any():
        return vectors
    require(matrix.shape[0] <= _MAX_EQUATIONS, "there are too many equalities to solve exactly")
    approximate = balanced.toarray()
    rows = independent_columns(approximate.T)
    # A variable that occurs in one equation is solved for without enlarging the numbers.
    preference = np.where(np.count_nonzero(approximate, axis=0) == 1, 1e3, 1.0)
    columns = independent_columns(approximate[rows] * preference, len(rows))
    pivots, exponent = as_integers(matrix[rows][:, columns].toarray())
    square = fmpz_mat((pivots << (exponent - exact.exponent)).tolist())
    try:
        steps, denominator = square.solve(fmpz_mat(residuals[:, rows].T.tolist())).numer_denom()
    except ZeroDivisionError:
        raise Rejected("the pivots are exactly dependent") from None
    solved: Integers = vectors * int(denominator)
    solved[:, columns] -= np.array([[int(k) for k in row] for row in steps.tolist()], dtype=object).T
    return solved


def independent_columns(matrix: Array, count: int | None = None) -> Indices:
    triangle, order = linalg.qr(matrix, mode="r", pivoting=True)
    sizes = np.abs(triangle.diagonal())
    return np.asarray(order[: np.count_nonzero(sizes > 1e-11 * sizes[0]) if count is None else count])


def _fixed(values: Array, bits: int) -> Integers:
    """values·2^bits, as integers."""
    integers, exponent = as_integers(values)
    shift = exponent + bits
    return np.asarray(integers << shift if shift >= 0 else integers >> -shift)


def _reduced(integers: Integers) -> Integers:
    return np.asarray(integers // max(math.gcd(*integers), 1))


def _active_values(contact: Contact, slack: Integers, exponent: int) -> Array:
    """The active functionals at the exact slack·2^exponent, each rounded once."""
    exponents = exponent - contact.scaled.exponents

    def rounded(integers: Integers, power: int) -> Array:
        floats, size = as_floats(integers)
        return np.ldexp(floats, power + size)

    powers = exponents[contact.rows]
    least = int(powers.min(initial=0))
    values = [rounded(slack[contact.rows] << (powers - least).astype(object), least)]
    for group in contact.groups:
        z, power = slack[group.rows], exponents[group.rows.start]
        if group.basis is None:
            exact = ExactMatrix(group.functionals)
            values.append(rounded(exact @ z, power + exact.exponent))
            continue
        order, embed = embedding(contact.scaled.geometry.blocks[group.number])
        basis, basis_power = as_integers(group.basis)
        entries, sources = embed.tocoo().coords
        i, j = np.divmod(entries, order)
        values.append(pack(rounded((basis[i].T * z[sources]) @ basis[j], power + 2 * basis_power)))
    return np.concatenate(values)
