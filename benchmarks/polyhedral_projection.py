"""Projection onto chains, orders, polyhedra and convex sequences. Times are per point.

Errors are relative to ‖y‖. The reference is a fit to the face that our answer lies on, by other means
than ours; that it is the right face shows in the peers' errors, which are measured against it too.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial

import networkx as nx
import numpy as np
from scipy import linalg

from benchmarks import polyhedral_peers as peers
from benchmarks.harness import Contest, Entrant, Job
from coneverify.arrays import Array, Matrix, dense
from coneverify.cones.base import Cone
from coneverify.cones.convex_sequence import ConvexSequence
from coneverify.cones.monotone import Monotone
from coneverify.cones.order import Order
from coneverify.cones.polyhedral import Polyhedral

Rng = np.random.Generator


def grid(side: int, _: Rng) -> Cone:
    return Order(nx.DiGraph(nx.grid_2d_graph(side, side).edges))


def random_dag(n: int, rng: Rng) -> Cone:
    graph = nx.empty_graph(n, nx.DiGraph)
    graph.add_edges_from(np.sort(rng.integers(n, size=(3 * n, 2))).tolist())
    return Order(graph)


def chain_graph(n: int, forks: int, rng: Rng) -> Cone:
    graph = nx.DiGraph()
    nx.add_path(graph, rng.permutation(n).tolist())
    graph.add_edges_from((int(rng.integers(n)), n + leaf) for leaf in range(forks))
    return Order(graph)


def gaussian(m: int, n: int, rng: Rng) -> Cone:
    """Random rows. If there are enough to leave only the origin, all are turned to face one point."""
    A = rng.normal(size=(m, n))
    return Polyhedral(A * np.sign(A[:, :1]) if m >= 2 * n else A)


def repeated_rows(rng: Rng) -> Cone:
    A = rng.normal(size=(100, 200))
    return Polyhedral(np.vstack([A, A * rng.uniform(0.5, 2, (100, 1))]))


def implicit_equalities(rng: Rng) -> Cone:
    A = rng.integers(-9, 10, size=(100, 200))
    return Polyhedral(np.vstack([A, -A[:10] - A[10:20]]))


def ill_conditioned(rng: Rng) -> Cone:
    left, _, right = linalg.svd(rng.normal(size=(100, 200)), full_matrices=False)
    return Polyhedral(left * np.logspace(0, -6, 100) @ right)


def noise(rng: Rng, count: int, n: int) -> Array:
    return rng.normal(size=(count, n))


def ramp_with_spike(rng: Rng, count: int, n: int) -> Array:
    return np.arange(n) + np.eye(1, n) * rng.uniform(0.1, 0.4, (count, 1)) * n**2


def noisy_parabola(rng: Rng, count: int, n: int) -> Array:
    return np.linspace(-1, 1, n) ** 2 + 1e-3 * noise(rng, count, n)


def level_means(_: Matrix, y: Array, x: Array) -> Array:
    levels = np.unique(x, return_inverse=True)[1]
    sums = np.zeros(levels.max() + 1, np.longdouble)
    np.add.at(sums, levels, y.astype(np.longdouble))
    return np.asarray((sums / np.bincount(levels))[levels], float)


def fit_to_knots(A: Matrix, y: Array, x: Array) -> Array:
    knots = np.flatnonzero(np.r_[True, A @ x > 1e-14 * np.abs(x).max(), True])
    hats = np.column_stack([np.interp(np.arange(y.size), knots, peak) for peak in np.eye(knots.size)])
    return np.asarray(hats @ linalg.lstsq(hats, y)[0])


def fit_to_tight_rows(A: Matrix, y: Array, x: Array) -> Array:
    """Least squares with residuals in extended precision, which ill-conditioned rows need."""
    tight = dense(A)[A @ x <= 1e-13 * np.linalg.norm(y) * np.linalg.norm(dense(A), axis=1)]
    inverse, rows, fit = linalg.pinv(tight), tight.astype(np.longdouble), y.astype(np.longdouble)
    for _ in range(3):
        fit -= (inverse.T @ (inverse @ (rows @ fit))) @ rows
    return np.asarray(fit, float)


@dataclass(frozen=True)
class Case:
    """A cone and its inputs: `points` of them for us, and the first `peer_points` for each peer."""

    name: str
    cone: Callable[[Rng], Cone]
    peers: Mapping[str, Callable[[Matrix], peers.Projector]]
    reference: Callable[[Matrix, Array, Array], Array]
    points: int
    peer_points: int
    goal: float
    inputs: Callable[[Rng, int, int], Array] = noise

    def against_peers(self, single: bool, rng: Rng, quick: bool) -> Contest:
        cone, batch, error = self._set_up(rng, quick)
        few = batch[: self.peer_points]
        ours = _one_by_one(cone.project, few) if single else _at_once(cone, batch)
        rivals = {name: _one_by_one(peer(_rows(cone)), few) for name, peer in self.peers.items()}
        return Contest(ours, rivals, error)

    def against_twin(self, rng: Rng, quick: bool) -> Contest:
        import cvxpy as cp

        cone, batch, error = self._set_up(rng, quick)
        x = cp.Variable(cone.ambient_dim)
        written = Cone.from_cvxpy(x, [_rows(cone) @ x >= 0])
        return Contest(_at_once(written, batch), {"catalogue": _at_once(cone, batch)}, error)

    def _set_up(self, rng: Rng, quick: bool) -> tuple[Cone, Array, Callable[[Array], float]]:
        cone = self.cone(rng)
        batch = self.inputs(rng, max(1, self.points // (5 if quick else 1)), cone.ambient_dim)
        checked = batch[: min(self.peer_points, 5)]
        exact = np.array([self.reference(_rows(cone), y, cone.project(y)) for y in checked])

        def error(answers: Array) -> float:
            misses = np.linalg.norm(answers[: len(exact)] - exact, axis=1)
            return float((misses / np.linalg.norm(checked, axis=1)).max())

        return cone, batch, error


def _rows(cone: Cone) -> Matrix:
    return cone.required_form("a benchmark").A


def _at_once(cone: Cone, batch: Array) -> Entrant:
    return Entrant(lambda: cone.project(batch), len(batch))


def _one_by_one(project: peers.Projector, batch: Array) -> Entrant:
    return Entrant(lambda: [project(y) for y in batch], len(batch))


CHAIN = {"SciPy": peers.scipy_isotonic}, level_means
ORDER = {"PIQP": peers.piqp_sparse, "OSQP": peers.osqp_sparse}, level_means
LONG_ORDER = {"PIQP": peers.piqp_sparse}, level_means
CONVEX = {"nnls on hinges": peers.nnls_hinges}, fit_to_knots
ALONE: dict[str, Callable[[Matrix], peers.Projector]] = {}
TALL = {"DAQP": peers.daqp_primal, "nnls": peers.nnls_dual}, fit_to_tight_rows
WIDE = TALL[0] | {"DAQP on the dual": peers.daqp_dual}, fit_to_tight_rows

USUAL = [
    Case("monotone, 100", lambda _: Monotone(100), *CHAIN, 2000, 500, 4),
    Case("monotone, 100,000", lambda _: Monotone(100_000), *CHAIN, 10, 10, 2),
    Case("order, 32×32 grid", partial(grid, 32), *ORDER, 50, 10, 2.5),
    Case("order, 100×100 grid", partial(grid, 100), *LONG_ORDER, 5, 3, 4),
    Case("order, random DAG of 1,000", partial(random_dag, 1000), *ORDER, 50, 5, 8),
    Case("polyhedral, 100×200", partial(gaussian, 100, 200), *WIDE, 1000, 50, 5),
    Case("polyhedral, 300×200", partial(gaussian, 300, 200), *TALL, 200, 20, 4),
    Case("convex sequences, 1,000", lambda _: ConvexSequence(1000), *CONVEX, 200, 10, 5),
]
LARGE = [  # two run alone: their peers need half a minute a point, or 800 MB of hinges
    Case("monotone, 1,000,000", lambda _: Monotone(10**6), *CHAIN, 2, 2, 2),
    Case("order, 316×316 grid", partial(grid, 316), *LONG_ORDER, 1, 1, 4),
    Case("order, random DAG of 10,000", partial(random_dag, 10_000), ALONE, level_means, 5, 1, 8),
    Case(
        "polyhedral, 1000×2000",
        partial(gaussian, 1000, 2000),
        {"DAQP on the dual": peers.daqp_dual},
        fit_to_tight_rows,
        50,
        2,
        5,
    ),
    Case("convex sequences, 10,000", lambda _: ConvexSequence(10_000), ALONE, fit_to_knots, 20, 2, 5),
]
BAD = [
    Case(
        "monotone, ramp with a spike, 100,000",
        lambda _: Monotone(100_000),
        *CHAIN,
        10,
        10,
        1,
        ramp_with_spike,
    ),
    Case("order, chain of 100,000 as a graph", partial(chain_graph, 100_000, 0), *LONG_ORDER, 5, 1, 2),
    Case(
        "order, chain of 10,000 with 10 forks", partial(chain_graph, 10_000, 10), *LONG_ORDER, 5, 2, 2
    ),
    Case(
        "convex sequences, noisy parabola, 1,000",
        lambda _: ConvexSequence(1000),
        *CONVEX,
        50,
        2,
        5,
        noisy_parabola,
    ),
    Case("polyhedral, 1000×100", partial(gaussian, 1000, 100), *TALL, 50, 20, 0.8),
    Case("polyhedral, every row twice", repeated_rows, *TALL, 200, 50, 0.8),
    Case("polyhedral, implicit equalities", implicit_equalities, *TALL, 200, 50, 0.8),
    Case("polyhedral, condition 1e6", ill_conditioned, *WIDE, 200, 50, 0.8),
]

JOBS = [
    *(Job(case.name, partial(case.against_peers, False), case.goal) for case in USUAL + LARGE + BAD),
    *(Job(f"{case.name}, single calls", partial(case.against_peers, True), 1, 10e-6) for case in USUAL),
    *(Job(f"{case.name}, written in CVXPY", case.against_twin, 1 / 1.2) for case in USUAL),
]
