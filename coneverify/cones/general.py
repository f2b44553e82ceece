"""The exact projection onto any conic form, and its derivative."""

from __future__ import annotations

from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from coneverify.arrays import Array, Indices
from coneverify.cones.form import ConicForm
from coneverify.cones.jacobian import Jacobian
from coneverify.errors import AccuracyError
from coneverify.kernels.conditioning import KINK_WIDTH
from coneverify.kernels.conic import Solution, lengths
from coneverify.kernels.facial_reduction import reduce
from coneverify.kernels.nearest import Solver
from coneverify.kernels.product import Factor, arrange
from coneverify.kernels.scaling import balance
from coneverify.kernels.sensitivity import derivative_defect

_ROUNDING = 1e-13
_NUDGES = (1e-9, 1e-7, 1e-5)


class FormProjector:
    """Projects flat vectors onto a form to within 1e-12 of their length, or raises `AccuracyError`.

    >>> from coneverify.cones.form import Block
    >>> rows = np.vstack([np.eye(3), [0, 0, 1]])
    >>> half = FormProjector(ConicForm.of(rows, [Block("soc", 3), Block("nonneg", 1)]))
    >>> half.project(np.array([[0.0, 2.0, -5.0]])).round(12)
    array([[1., 1., 0.]])
    """

    def __init__(self, form: ConicForm) -> None:
        self._form = form
        product, self._order = arrange([Factor(b.kind, int(b.size), b.alpha) for b in form.blocks])
        rows = sparse.hstack(form.isometric(), format="csr")[self._order]
        self._system, self._row_bits, self._column_bits = balance(rows, form.dim, product)
        linear = rows[: product.linear]
        self._bounded = np.zeros(rows.shape[1], dtype=bool)
        self._bounded[linear[np.diff(linear.indptr) == 1].indices] = True

    def __reduce__(self) -> tuple[Any, ...]:
        return FormProjector, (self._form,)

    def project(self, batch: Array) -> Array:
        """The projection of each row."""
        points, bits = _normalised(batch)
        return np.ldexp(self._tidy(points, self._solver.solve(points)), bits)

    def project_with_trace(self, batch: Array) -> tuple[Array, Array]:
        """Each row's projection, and the trace of the derivative there."""
        points, bits = _normalised(batch)
        solutions = self._solver.solve(points)
        kinks = self._solver.system.kink_point(solutions)
        traces = [y.size - np.sum(self._defect(y, z) ** 2) for y, z in zip(points, kinks, strict=True)]
        return np.ldexp(self._tidy(points, solutions), bits), np.array(traces)

    def derivative(self, y: Array) -> Jacobian:
        """The derivative of the projection at y; at a kink, one of its limits."""
        points = _normalised(y[None])[0]
        z = self._solver.system.kink_point(self._solver.solve(points))[0]
        basis, roots, _ = np.linalg.svd(self._defect(points[0], z), full_matrices=False)
        weights = 1 - roots**2
        weights[weights < _ROUNDING] = 0.0
        weights[weights > 1 - _ROUNDING] = 1.0
        return Jacobian(basis, weights, 1.0)

    def lift(self, y: Array) -> tuple[Array, Array, Array]:
        """The projection x, auxiliary values u, and multipliers m for the rows of `form.isometric()`.

        Ax + Bu is in K, m is in K* and orthogonal to it, x − y = Aᵀm and Bᵀm = 0. Where a curved block
        has no interior, or x is only a limit of the form's points, u or m may not exist: that raises.
        """
        points, bits = _normalised(y[None])
        solution = self._solver.solve(points)
        x, dim = self._tidy(points, solution)[0], y.size
        if self._solver is not self._unreduced_solver:
            solution = self._unreduced_solver.solve(points)
            if np.linalg.norm(solution.w[0, :dim] - x) > 5 * _ROUNDING:
                raise AccuracyError(
                    "the form has no multipliers or auxiliary values for this projection"
                )
        multipliers = np.empty(self._order.size)
        w, m = self._unreduced_solver.as_given(solution)
        multipliers[self._order] = np.ldexp(m[0], self._row_bits + bits[0])
        u = np.ldexp(w[0], self._column_bits + bits[0])[dim:]
        return np.ldexp(x, bits[0]), u, multipliers

    @cached_property
    def _unreduced_solver(self) -> Solver:
        return Solver(self._system)

    @cached_property
    def _solver(self) -> Solver:
        reduced = reduce(self._system)
        return self._unreduced_solver if reduced is self._system else Solver(reduced)

    def _tidy(self, points: Array, solutions: Solution) -> Array:
        """Make the apex, the cone's own points and coordinates at their bounds exact."""
        x = solutions.w[:, : points.shape[1]].copy()
        x[self._bounded[: points.shape[1]] & (np.abs(x) < _ROUNDING / 20)] = 0.0
        x[lengths(x) < _ROUNDING] = 0.0
        return np.where(lengths(x - points)[:, None] < _ROUNDING, points, x)

    def _defect(self, y: Array, z: Array) -> Array:
        """W with derivative I − WWᵀ. Where weakly active constraints matter, y steps off the kink."""
        system = self._solver.system
        for nudge in _NUDGES:
            free, bound = system.product.either_side(z, KINK_WIDTH)
            if (
                np.abs(system.product.eigenvalues(free) - system.product.eigenvalues(bound)).sum()
                < 0.01
            ):
                return derivative_defect(system, z)
            loose, tight = derivative_defect(system, free), derivative_defect(system, bound)
            if np.sum(tight**2) - np.sum(loose**2) < 1e-6:
                return derivative_defect(system, z)
            direction = np.random.default_rng(0).standard_normal((1, y.size))
            try:
                z = system.kink_point(self._solver.solve(y + nudge * direction))[0]
            except AccuracyError:
                continue
        return derivative_defect(system, z)


def _normalised(batch: Array) -> tuple[Array, Indices]:
    """Rows scaled exactly to a length between 1 and 2, or zero, and the exponents that undo that."""
    bits = np.frexp(np.abs(batch).max(axis=1, keepdims=True))[1]
    bits += np.frexp(lengths(np.ldexp(batch, -bits)))[1][:, None] - 1
    return np.ldexp(batch, -bits), bits
