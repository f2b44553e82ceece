"""Projection onto second-order and PSD cones, and their intersections. Times are per point.

Errors are relative to ‖y‖, against the first peer; SCS is run to a tighter tolerance for that.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import partial

import numpy as np
from scipy import sparse

from benchmarks.harness import Contest, Entrant, Job
from coneverify.arrays import Array
from coneverify.cones.base import Cone
from coneverify.cones.orthant import Orthant
from coneverify.cones.polyhedral import Polyhedral
from coneverify.cones.psd import PSD
from coneverify.cones.second_order import SecondOrder

Rng = np.random.Generator
Projection = Callable[[Array], Array]
Setting = tuple[Cone, dict[str, Projection], Projection]
"""A cone, its peers, and the reference."""


def numpy_second_order(y: Array) -> Array:
    radius = math.sqrt(y[1:] @ y[1:])
    if radius <= abs(y[0]):
        return y * (y[0] > 0)
    x = y * ((y[0] + radius) / (2 * radius))
    x[0] = (y[0] + radius) / 2
    return x


def numpy_psd(y: Array) -> Array:
    values, vectors = np.linalg.eigh(y)
    return np.asarray((vectors * np.maximum(values, 0)) @ vectors.T)


def scs_peer(cone: Cone, rows: Array, blocks: dict[str, object], **settings: float) -> Projection:
    """SCS on one factorisation, for rows·x ≥ 0 and x in one curved cone."""
    import scs

    identity = sparse.eye_array(cone.ambient_dim, format="csc")
    A = -sparse.vstack([sparse.csc_array(rows), identity], format="csc")
    data = {"P": identity, "A": A, "b": np.zeros(A.shape[0]), "c": np.zeros(cone.ambient_dim)}
    solver = scs.SCS(data, {"l": len(rows), **blocks}, verbose=False, max_iters=20_000, **settings)

    def project(y: Array) -> Array:
        solver.update(c=-cone.flatten(y))
        return cone.unflatten(solver.solve(warm_start=False)["x"])

    return project


def against_scs(cone: Cone, rows: Array, blocks: dict[str, object]) -> Setting:
    peer = partial(scs_peer, cone, rows, blocks, eps_abs=1e-13, eps_rel=1e-13)
    peers = {
        "SCS at 1e-13": peer(),
        "SCS at 1e-13, unaccelerated": peer(acceleration_lookback=0),
        "SCS at 1e-13, fixed scale": peer(scale=1.0, adaptive_scale=False),
    }
    return cone, peers, peer(eps_abs=2e-14, eps_rel=0.0)


def second_order(n: int, _: Rng) -> Setting:
    return SecondOrder(n), {"NumPy, looped": numpy_second_order}, numpy_second_order


def psd(k: int, _: Rng) -> Setting:
    return PSD(k), {"NumPy eigh": numpy_psd}, numpy_psd


def orthant_second_order(n: int, _: Rng) -> Setting:
    return against_scs(Orthant(n) & SecondOrder(n), np.eye(n), {"q": [n]})


def doubly_nonnegative(k: int, _: Rng) -> Setting:
    import cvxpy as cp

    Z = cp.Variable((k, k), symmetric=True)
    return against_scs(Cone.from_cvxpy(Z, [Z >> 0, Z >= 0]), np.eye(k * (k + 1) // 2), {"s": [k]})


def second_order_polyhedral(n: int, rng: Rng) -> Setting:
    rows = rng.normal(size=(2 * n // 5, n))
    return against_scs(SecondOrder(n) & Polyhedral(rows), rows, {"q": [n]})


def contest(
    setting: Callable[[int, Rng], Setting], size: int, count: int, single: bool, rng: Rng, quick: bool
) -> Contest:
    cone, peers, reference = setting(size, rng)
    count = max(count // 8, 2) if quick else count
    points = cone.unflatten(rng.normal(size=(count, cone.ambient_dim)))
    few = points[: max(count // 10, 2)]
    expected = [reference(y) for y in few]

    def looped(project: Projection) -> Entrant:
        return Entrant(lambda: [project(y) for y in few], len(few))

    def error(answers: Array) -> float:
        triples = zip(answers, expected, few, strict=False)
        return max(float(np.linalg.norm(got - x) / np.linalg.norm(y)) for got, x, y in triples)

    ours = looped(cone.project) if single else Entrant(lambda: cone.project(points), count)
    return Contest(ours, {name: looped(peer) for name, peer in peers.items()}, error)


ROWS = [  # name, setting, the usual size and a larger one, points in a batch, goal
    ("second-order", second_order, 100, 1_000, 2_000, 4),
    ("PSD", psd, 30, 100, 200, 0.9),
    ("orthant ∩ second-order", orthant_second_order, 100, 1_000, 100, 2),
    ("doubly nonnegative", doubly_nonnegative, 10, 30, 60, 2),
    ("second-order ∩ polyhedral", second_order_polyhedral, 50, 500, 100, 10),
]
JOBS = [
    job
    for name, setting, size, large, count, goal in ROWS
    for job in (
        Job(f"{name}, {size}", partial(contest, setting, size, count, False), goal),
        Job(f"{name}, {size}, one call", partial(contest, setting, size, count, True), 1, 10e-6),
        Job(f"{name}, {large}", partial(contest, setting, large, count // 10, False)),
    )
]
