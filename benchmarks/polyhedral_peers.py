"""Other libraries' projections onto {x : Ax ≥ 0}, each set up once and then called point by point."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
from scipy import linalg, optimize, sparse

from coneverify.arrays import Array, Matrix, dense

Projector = Callable[[Array], Array]


def scipy_isotonic(_: Matrix) -> Projector:
    return lambda y: optimize.isotonic_regression(y).x


def nnls_dual(A: Matrix) -> Projector:
    columns = np.ascontiguousarray(dense(A).T)
    return lambda y: y + columns @ optimize.nnls(columns, -y, maxiter=30 * A.shape[0])[0]


def nnls_hinges(A: Matrix) -> Projector:
    """Convex regression as a line plus a nonnegative sum of hinges, with the line projected out."""
    grid = np.linspace(-1, 1, A.shape[1])
    line = linalg.orth(np.vander(grid, 2))
    hinges = np.maximum(grid[:, None] - grid[1:-1], 0)
    hinges -= line @ (line.T @ hinges)
    hinges /= np.linalg.norm(hinges, axis=0)
    return lambda y: line @ (line.T @ y) + hinges @ optimize.nnls(hinges, y)[0]


def daqp_primal(A: Matrix) -> Projector:
    m, n = A.shape
    solve = _daqp(np.eye(n), dense(A), m)
    return lambda y: solve(-y)


def daqp_dual(A: Matrix) -> Projector:
    """The multipliers as the unknowns, under simple bounds. It needs independent rows."""
    A = dense(A)
    solve = _daqp(A @ A.T, np.empty((0, len(A))), len(A))
    return lambda y: y + solve(A @ y) @ A


def _daqp(H: Array, A: Array, count: int) -> Projector:
    import daqp

    model, cold = daqp.Model(), np.zeros(count, np.int32)
    model.setup(H, np.zeros(len(H)), A.copy(), np.full(count, 1e30), np.zeros(count), cold.copy())
    model.settings = {"primal_tol": 1e-11}

    def solve(f: Array) -> Array:
        model.update(f=f, sense=cold)  # the last point's active set is a worse start than none
        return np.array(model.solve()[0])

    return solve


def piqp_sparse(A: Matrix) -> Projector:
    import piqp

    m, n = A.shape
    solver = piqp.SparseSolver()
    solver.setup(sparse.eye(n, format="csc"), np.zeros(n), G=sparse.csc_matrix(-A), h_u=np.zeros(m))

    def solve(y: Array) -> Array:
        solver.update(c=-y)
        solver.solve()
        return np.array(solver.result.x)

    return solve


def osqp_sparse(A: Matrix) -> Projector:
    import osqp

    m, n = A.shape
    solver = osqp.OSQP()
    data = (
        sparse.eye(n, format="csc"),
        np.zeros(n),
        sparse.csc_matrix(A),
        np.zeros(m),
        np.full(m, np.inf),
    )
    solver.setup(*data, eps_abs=1e-5, eps_rel=1e-5, verbose=False)

    def solve(y: Array) -> Array:
        solver.update(q=-y)
        return np.array(solver.solve(raise_error=False).x)

    return solve
