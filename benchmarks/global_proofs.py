"""Global proofs beside the semidefinite relaxation, and copositivity beside pycoposit if installed.

Ours is `certify(..., scope="global")` from the best vector, with the checker's run. The relaxation
proves nothing; its error is the distance of its value from the maximum.
"""

from __future__ import annotations

import importlib.util
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from typing import Any

import networkx as nx
import numpy as np

from benchmarks.harness import Contest, Entrant, Job
from coneverify import certify, copositivity, maximize
from coneverify.arrays import Array
from coneverify.cones import Cone, Monotone, Orthant

Rng = np.random.Generator


def noise(n: int, rng: Rng) -> Array:
    X = rng.normal(size=(n, n))
    return (X + X.T) / np.sqrt(2 * n)


def primal_relaxation(X: Array) -> float:
    import cvxpy as cp

    V = cp.Variable(X.shape, PSD=True)
    problem = cp.Problem(cp.Maximize(cp.sum(cp.multiply(X, V))), [cp.trace(V) == 1, V >= 0])
    return problem.solve(solver=cp.SCS, eps=1e-6)


def dual_relaxation(X: Array) -> float:
    import cvxpy as cp
    from scipy import sparse

    A = sparse.csr_array(np.diff(np.eye(len(X)), axis=0))
    level, N = cp.Variable(), cp.Variable((len(X) - 1,) * 2, symmetric=True)
    problem = cp.Problem(cp.Minimize(level), [level * np.eye(len(X)) - X - A.T @ N @ A >> 0, N >= 0])
    return problem.solve(solver=cp.SCS, eps=1e-6)


def closed_draws(cone: Cone, rng: Rng) -> Iterator[tuple[Array, Any] | None]:
    """Noise with its best vector, or None where the gap stays open."""
    while True:
        X = noise(cone.ambient_dim, rng)
        found = maximize(X, cone, restarts=128, rng=rng)
        is_closed = certify(X, found.point, cone, scope="global", time_limit=4).is_global
        yield (X, found) if is_closed else None


def global_proof(cone: Cone, relaxation: Callable[[Array], float], rng: Rng, quick: bool) -> Contest:
    draws = 1 if quick else 3
    closed = filter(None, islice(closed_draws(cone, rng), 20))
    matrices, best = zip(*islice(closed, draws), strict=True)

    def ours() -> list[float]:
        pairs = zip(matrices, best, strict=True)
        certificates = [certify(X, found.point, cone, scope="global") for X, found in pairs]
        return [c.upper_bound if c.proved and c.is_global else np.inf for c in certificates]

    return Contest(
        ours=Entrant(ours, draws),
        peers={"CVXPY + SCS": Entrant(lambda: [relaxation(X) for X in matrices], draws)},
        error=lambda bounds: np.abs(np.subtract(bounds, [found.value for found in best])).max(),
        tolerance=4e-8,
    )


def decision(A: Array, verdict: str) -> Contest:
    def peer() -> str:
        import pycoposit

        entries = ",".join(map(repr, A[np.triu_indices(len(A))].tolist()))
        answer = pycoposit.check(f"{len(A)}#{entries}")
        copositive = "strict" if answer["is_strictly_copositive"] else "boundary"
        return copositive if answer["is_copositive"] else "not"

    return Contest(
        ours=Entrant(lambda: copositivity(A).verdict),
        peers={"pycoposit": Entrant(peer)} if importlib.util.find_spec("pycoposit") else {},
        error=lambda answer: float(answer != verdict),
    )


def shifted_noise(rng: Rng, quick: bool) -> Contest:
    n = 20 if quick else 30
    X = noise(n, rng)
    return decision(
        (maximize(X, Orthant(n), restarts=128, rng=rng).value + 1e-5) * np.eye(n) - X, "strict"
    )


def cliques(n: int, rng: Rng, _: bool) -> Contest:
    graph = nx.gnp_random_graph(n, 0.5, seed=int(rng.integers(10**6)))
    k, scales = max(map(len, nx.find_cliques(graph))), rng.integers(1, 30, n)
    A = k * (1 - nx.to_numpy_array(graph, dtype=int)) - 1
    return decision(A * np.outer(scales, scales), "boundary")


JOBS = [
    Job("global proof, orthant, 100", partial(global_proof, Orthant(100), primal_relaxation), goal=20),
    Job("global proof, orthant, 200", partial(global_proof, Orthant(200), primal_relaxation), goal=50),
    Job("global proof, monotone, 100", partial(global_proof, Monotone(100), dual_relaxation), goal=5),
    Job("copositivity, shifted noise, 30", shifted_noise, goal=50),
    Job("copositivity, clique matrix, 20", partial(cliques, 20)),
    Job("copositivity, clique matrix, 28", partial(cliques, 28)),
]

if __name__ == "__main__":
    for size, count in ((100, 100), (200, 20)):
        outcomes = islice(closed_draws(Orthant(size), np.random.default_rng(0)), count)
        print(f"orthant, n = {size}: {sum(o is not None for o in outcomes)} of {count} proved global")
