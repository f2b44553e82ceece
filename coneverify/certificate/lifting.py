"""A conic form as the global bound sees it, and the step from multipliers to a proof."""

from __future__ import annotations

import time
from typing import Any

import msgspec
import numpy as np
from scipy import sparse

from coneverify.arrays import Array, Mask, Sparse
from coneverify.certificate.contact import Scaled
from coneverify.certificate.witness import independent_columns
from coneverify.checker.bound import BoundProof, Lifted, Lifting, dominates
from coneverify.checker.cone import Form, Geometry
from coneverify.checker.exact import as_integers
from coneverify.checker.fields import Integers
from coneverify.checker.objective import Objective
from coneverify.clock import has_time
from coneverify.cones.form import ConicForm
from coneverify.optimality.quadratic import ROUNDOFF, Quadratic
from coneverify.search.integer_algebra import is_quick, kernel_vector, shortened

RANK_TOLERANCE = 1e-11


class LiftedProblem:
    """The cone in the variables w = (flat x, u), with the checker's own scaled rows."""

    def __init__(self, quadratic: Quadratic, form: ConicForm, X: Array, deadline: float) -> None:
        self.quadratic, self.form, self.X, self.deadline = quadratic, form, X, deadline
        self.geometry, self.dim = Geometry(Form.of(form)), form.dim
        self._use(_choose_variables(self.geometry, deadline))

    def _use(self, lifting: Lifting) -> None:
        self.lifting, lifted = lifting, Lifted(self.geometry, lifting)
        self.scaled, self.width = lifted.scaled, lifted.width
        self.rows = self.scaled[lifted.rows].toarray()
        equalities = self.scaled[lifted.equalities].toarray()
        self.basis: Array | None = None
        """Orthonormal columns that span the solutions of the equalities; None without equalities."""
        if len(equalities):
            self._inverse, self.basis = inverse_and_kernel(equalities)

    def find_tight_rows(self) -> None:
        """Turn into equalities the rows that vanish on the whole cone."""
        rows, zero = np.array(self.lifting.rows), np.flatnonzero(self.form.rows_of("zero"))
        used = np.concatenate([rows, zero])
        weights = widest_solution(self.scaled[used].T, len(rows), self.deadline)
        if not (weights[: len(rows)] > 0.5).any():
            return
        keep = np.concatenate([weights[: len(rows)] > 0.5, np.ones(len(zero), dtype=bool)])
        plain = self.geometry.lifted[used[keep]].toarray()
        sizes = np.abs(self.scaled[used[keep]].toarray()).max(axis=1)
        plain_sizes = np.abs(plain).max(axis=1)
        near = shortened(weights[keep], 20) * sizes / np.where(plain_sizes > 0, plain_sizes, 1)
        matrix = as_integers(plain.T)[0]
        if not is_quick(matrix, self.deadline - time.monotonic()):
            return
        tight: Integers = np.zeros(len(self.geometry.kinds), dtype=object)
        tight[used[keep]] = kernel_vector(matrix, np.where(plain_sizes > 0, near, 1))
        if (tight[rows] < 0).any() or not tight[rows].any():
            return
        self._use(Lifting(rows[tight[rows] == 0].tolist(), self.lifting.auxiliary, tight))

    def drop_redundant_rows(self) -> None:
        """Drop each row that is a nonnegative sum of others. A bound without a row is still valid."""
        from scipy.optimize import nnls

        rows = self.rows if self.basis is None else self.rows @ self.basis
        kept = np.ones(len(rows), dtype=bool)
        for index, row in enumerate(rows):
            kept[index] = False
            others = np.vstack([rows[kept], np.zeros_like(row)]).T
            try:
                kept[index] = np.abs(others @ nnls(others, row)[0] - row).max() > 1e-13
            except RuntimeError:
                kept[index] = True
        self._use(
            msgspec.structs.replace(self.lifting, rows=np.array(self.lifting.rows)[kept].tolist())
        )

    def lift(self, point: Array) -> Array:
        """The vector w above a flat point of the cone."""
        if not self.lifting.auxiliary:
            return point
        columns, exponents = np.array(self.lifting.auxiliary).T
        u = self.quadratic.cone.auxiliary_values_flat(point)
        if len(columns) < len(u):
            used = np.union1d(self.lifting.rows, np.flatnonzero(~self.form.rows_of("nonneg")))
            B = self.form.B[used.astype(int)].toarray()
            kept = np.linalg.lstsq(np.ldexp(B[:, columns], exponents), B @ u)[0]
            return np.concatenate([point, kept])
        return np.concatenate([point, np.ldexp(u, -exponents)])

    def gap_form(self, level: float, reserve: float = 0.0) -> Array:
        """level·‖x‖² − ⟨x, Xx⟩ − reserve·‖u‖². The reserve keeps the checker's matrix definite in u."""
        Q = np.diag(np.where(np.arange(self.width) < self.dim, level, -reserve))
        Q[: self.dim, : self.dim] -= self.X
        return Q

    def restricted(self, Q: Array) -> Array:
        """A form on the solutions of the equalities."""
        return Q if self.basis is None else self.basis.T @ Q @ self.basis

    def top_eigenvalue(self, subtracted: Array) -> float:
        """The bound that a nonnegative form gives, where there are no auxiliary variables."""
        return float(np.linalg.eigvalsh(self.restricted(self.X + subtracted))[-1])

    def confirmed(self, draft: BoundProof, subtracted: Array, ceiling: float) -> BoundProof | None:
        """Raise a draft's bound, below the ceiling, until the checker's test of definiteness passes.

        `subtracted` is the nonnegative form that the draft's terms add up to.
        """
        objective = Objective(self.quadratic.original)
        slack = rounding_allowance(self.gap_form(draft.upper), subtracted) / 16
        while draft.upper + slack < ceiling and has_time(self.width, self.deadline + 0.5, 0.5):
            upper, multipliers = draft.upper + slack, None
            if self.basis is not None:
                # These replace the form by the identity across the equalities, and leave it along them.
                Q = self.gap_form(upper) - subtracted
                across = np.eye(self.width) - self.basis @ self.basis.T
                multipliers = self._inverse.T @ (Q @ across / 2 - Q + np.eye(self.width) / 2)
            proof = msgspec.structs.replace(
                draft, upper=upper, lifting=self.lifting, multipliers=multipliers
            )
            if dominates(self.geometry, objective, proof):
                return proof
            slack *= 4
        return None


def rounding_allowance(Q: Array, subtracted: Any = 0.0) -> float:
    """More than the checker loses to rounding, if its rows are distinct coordinates."""
    sizes = np.abs(Q.diagonal()).sum() + np.linalg.norm(Q) + 64 * np.linalg.norm(subtracted) + 1
    return float(3.5 * (len(Q) + 24) * ROUNDOFF * sizes)


def inverse_and_kernel(matrix: Array) -> tuple[Array, Array]:
    """The pseudoinverse, and orthonormal columns that span the kernel."""
    left, values, right = np.linalg.svd(matrix, full_matrices=len(matrix) < matrix.shape[1])
    rank = int((values > RANK_TOLERANCE).sum())
    return right[:rank].T / values[:rank] @ left[:, :rank].T, right[rank:].T


def widest_solution(matrix: Sparse, count: int, deadline: float) -> Array:
    """Solve Mz = 0 with the first `count` entries nonnegative, and at least 1 wherever they can be."""
    from scipy.optimize import linprog

    size, seconds = matrix.shape[1], max(deadline - time.monotonic(), 0.01)
    result = linprog(
        np.r_[np.zeros(size), -np.ones(count)],
        A_eq=sparse.hstack([matrix, matrix[:, :count]]),
        b_eq=np.zeros(matrix.shape[0]),
        bounds=[(0, None)] * count + [(None, None)] * (size - count) + [(0, 1)] * count,
        options={"time_limit": seconds},
    )
    if not result.success:
        return np.zeros(size)
    return np.asarray(result.x[:size] + np.pad(result.x[size:], (0, size - count)))


def _choose_variables(geometry: Geometry, deadline: float) -> Lifting:
    """Drop the rows that u can satisfy at no cost, and then the variables that repeat others."""
    is_kept: Mask = np.ones(len(geometry.kinds), dtype=bool)
    is_row = geometry.kinds == "nonneg"
    if not geometry.B.shape[1]:
        return Lifting(np.flatnonzero(is_row).tolist())
    scaled = Scaled(geometry)
    B = scaled.matrix[:, geometry.dim :].toarray()
    exponents = np.frexp(scaled.columns[geometry.dim :])[1] - 1
    if count := int(is_row.sum()):
        slacks = -sparse.eye_array(len(B), format="csc")[:, np.flatnonzero(is_row)]
        free = widest_solution(sparse.hstack([slacks, sparse.csc_array(B)], "csc"), count, deadline)
        is_kept[is_row] = free[:count] < 0.5
    columns = np.sort(independent_columns(B[is_kept])) if B[is_kept].any() else np.arange(0)
    auxiliary = list(zip(columns.tolist(), exponents[columns].tolist(), strict=True))
    return Lifting(np.flatnonzero(is_row & is_kept).tolist(), auxiliary)
