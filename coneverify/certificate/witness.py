"""Exact points of a cone beside floating-point ones.

A rounded point is seldom feasible. It is refined onto its active constraints with exact residuals,
equalities are solved in rationals, and it is pushed inside by the least amount that works.
"""

from __future__ import annotations

import math

import numpy as np
from flint import fmpz_mat
from scipy import linalg

from coneverify.arrays import Array, Indices, Mask, Sparse
from coneverify.certificate.contact import Contact, pack
from coneverify.checker.curved import embedding
from coneverify.checker.exact import ExactMatrix, as_floats, as_integers
from coneverify.checker.fields import Integers

_BITS = 150
_PUSH_BITS = (112, 106, 100, 92, 80, 66, 56, 52, 48, 44, 40, 35)
_MAX_EQUATIONS = 1000


def exact_point(contact: Contact, pinned: Indices | None = None, tight: bool = True) -> Integers | None:
    """Integers (x, u) in the cone, along `contact.lifted`, with the `pinned` rows exactly zero.

    A tight point misses its active constraints by about the square of the rounding error.
    """
    scaled = contact.scaled
    geometry = scaled.geometry
    rounded = as_integers(contact.lifted * scaled.columns)[0]
    slack = geometry.exact @ rounded
    if (not tight or not (contact.groups or slack[contact.rows].any())) and geometry.holds(slack):
        return rounded
    bits = _BITS - min(0, math.frexp(scaled.columns.min())[1])
    point = _fixed(contact.lifted * scaled.columns, bits)
    for _ in range(2):
        residual = _active_values(contact, geometry.exact @ point, geometry.exact.exponent - bits)
        point = point - _fixed(contact.solver.solve(residual) * scaled.columns, bits)
    zeros: Mask = contact.is_equality.copy()
    zeros[: len(contact.rows)] |= np.isin(contact.rows, [] if pinned is None else pinned)
    direction, zeros = contact.inward(zeros)
    rows = contact.rows[zeros[: len(contact.rows)]]
    pair = np.array([point, _fixed(direction * scaled.columns, bits)])
    solved = onto_kernel(geometry.lifted[rows], scaled.matrix[rows], pair)
    if solved is None:
        return None
    slack, rise = (geometry.exact @ vector for vector in solved)
    for push in _PUSH_BITS:
        if geometry.holds((slack << push) + rise):
            return _reduced((solved[0] << push) + solved[1])
    return _reduced(solved[0]) if geometry.holds(slack) else None


def onto_kernel(matrix: Sparse, balanced: Sparse, vectors: Integers) -> Integers | None:
    """Rows near one multiple of `vectors` that `matrix` maps exactly to zero, if there are such.

    `balanced` is the matrix with its rows and columns rescaled, from which pivots are chosen.
    """
    exact = ExactMatrix(matrix)
    residuals = np.array([exact @ vector for vector in vectors])
    if not residuals.any():
        return vectors
    if matrix.shape[0] > _MAX_EQUATIONS:
        return None
    approximate = balanced.toarray()
    rows = _independent_columns(approximate.T)
    # A variable that occurs in one equation is solved for without enlarging the numbers.
    preference = np.where(np.count_nonzero(approximate, axis=0) == 1, 1e3, 1.0)
    columns = _independent_columns(approximate[rows] * preference, len(rows))
    pivots, exponent = as_integers(matrix[rows][:, columns].toarray())
    square = fmpz_mat((pivots << (exponent - exact.exponent)).tolist())
    try:
        steps, denominator = square.solve(fmpz_mat(residuals[:, rows].T.tolist())).numer_denom()
    except ZeroDivisionError:
        return None
    solved = vectors * int(denominator)
    solved[:, columns] -= np.array([[int(k) for k in row] for row in steps.tolist()], dtype=object).T
    return solved


def _independent_columns(matrix: Array, count: int | None = None) -> Indices:
    triangle, order = linalg.qr(matrix, mode="r", pivoting=True)
    sizes = np.abs(triangle.diagonal())
    return np.asarray(order[: np.count_nonzero(sizes > 1e-11 * sizes[0]) if count is None else count])


def _fixed(values: Array, bits: int) -> Integers:
    """values·2^bits, as integers."""
    integers, exponent = as_integers(values)
    return integers << (exponent + bits) if exponent + bits >= 0 else integers >> -(exponent + bits)


def _reduced(integers: Integers) -> Integers:
    return integers // max(math.gcd(*integers), 1)


def _active_values(contact: Contact, slack: Integers, exponent: int) -> Array:
    """The active functionals at the exact slack·2^exponent, each rounded once."""
    exponents = exponent - contact.scaled.exponents

    def rounded(integers: Integers, power: int | Indices) -> Array:
        floats, size = as_floats(integers)
        return np.ldexp(floats, power + size)

    values = [np.array([rounded(slack[[i]], exponents[i])[0] for i in contact.rows])]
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
