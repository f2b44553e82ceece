"""Time and peak memory of large jobs, each in a process of its own: `python -m benchmarks.limits`."""

from __future__ import annotations

import argparse
import multiprocessing
import resource
import time
from collections.abc import Callable
from functools import partial
from typing import Any
from unittest import mock

import numpy as np
from scipy import sparse
from threadpoolctl import threadpool_limits

from coneverify import certify, cones, copositivity, maximize, statistical_dimension

Run = Callable[[float], Any]
"""A prepared job: it takes the time limit, and returns its outcome."""

_MEMORY_CAP = 8 << 30
_WARM_SIZE = 40


def noise(n: int) -> Any:
    entries = np.random.default_rng(0).standard_normal((n, n))
    return (entries + entries.T) / np.sqrt(2 * n)


def sparse_noise(n: int) -> Any:
    """About ten Gaussian entries a row."""
    rng = np.random.default_rng(0)
    half = sparse.csr_array((rng.standard_normal(5 * n), rng.integers(n, size=(2, 5 * n))), (n, n))
    return half + half.T


def sparse_spike(n: int) -> Any:
    spike = sparse.csr_array(np.where(np.arange(n) < 100, 0.1, 0.0)[None])
    return sparse_noise(n) + 12 * spike.T @ spike


def generated(n: int) -> Any:
    """Five rays for each coordinate."""
    return cones.Generated(np.random.default_rng(1).standard_normal((5 * n, n)) + 0.3)


def verdict(X: Any, v: Any, cone: Any, scope: Any, seconds: float) -> str:
    found = certify(X, v, cone, scope=scope, time_limit=seconds)
    overall = f", is_global {found.is_global}" * (scope == "global")
    return f"{found.verdict}, {'proved' if found.proved else 'numerical'}{overall}"


def searching(matrix: Any, family: Any, n: int) -> Run:
    X, cone = matrix(n), family(n)
    return lambda _: f"is_local_max {maximize(X, cone, rng=0).is_local_max}"


def certifying(matrix: Any, family: Any, scope: str, n: int) -> Run:
    X, cone = matrix(n), family(n)
    return partial(verdict, X, maximize(X, cone, restarts=1, rng=0).point, cone, scope)


def barely_copositive(n: int) -> Any:
    """A matrix that no simple rule settles."""
    X = noise(n)
    return (maximize(X, cones.Orthant(n), restarts=2, rng=0).value + 1e-3) * np.eye(n) - X


def at_a_kink(n: int) -> Run:
    """Every multiplier is zero, so the verdict is a question of copositivity."""
    X = -np.pad(barely_copositive(n - 1), (1, 0))
    return partial(verdict, X, np.eye(1, n)[0], cones.Orthant(n), "local")


def deciding(n: int) -> Run:
    A = barely_copositive(n)
    return lambda seconds: copositivity(A, time_limit=seconds).verdict


def sampling(n: int) -> Run:
    cone = cones.Monotone(n)
    return lambda _: statistical_dimension(cone, samples=1000, method="monte_carlo", rng=0).method


JOBS_BY_SIZE: dict[str, tuple[Callable[[int], Run], tuple[int, ...]]] = {
    "maximize, dense": (partial(searching, noise, cones.Orthant), (200, 2000)),
    "maximize, sparse": (partial(searching, sparse_noise, cones.Orthant), (10_000, 100_000)),
    "maximize, sparse spiked": (partial(searching, sparse_spike, cones.Orthant), (100_000,)),
    "certify, dense": (partial(certifying, noise, cones.Orthant, "local"), (200, 2000, 5000)),
    "certify, monotone": (partial(certifying, noise, cones.Monotone, "local"), (200, 2000)),
    "certify, sparse": (partial(certifying, sparse_noise, cones.Orthant, "local"), (10_000, 100_000)),
    "certify, sparse spiked": (partial(certifying, sparse_spike, cones.Orthant, "local"), (100_000,)),
    "certify, 5n rays": (partial(certifying, noise, generated, "local"), (100,)),
    "certify, kink": (at_a_kink, (20, 200, 2000)),
    "global, dense": (partial(certifying, noise, cones.Orthant, "global"), (200, 2000)),
    "global, sparse": (partial(certifying, sparse_spike, cones.Orthant, "global"), ()),
    "global, 5n rays": (partial(certifying, noise, generated, "global"), (100,)),
    "copositivity": (deciding, (200, 2000)),
    "dimension, 1,000 samples": (sampling, (10_000, 100_000)),
}


def measure(name: str, size: int, seconds: float) -> None:
    resource.setrlimit(resource.RLIMIT_AS, (_MEMORY_CAP, _MEMORY_CAP))
    prepare = JOBS_BY_SIZE[name][0]
    # Deadlines run on the CPU clock here, so that other work on the machine changes nothing.
    with threadpool_limits(1), mock.patch("time.monotonic", time.process_time):
        prepare(_WARM_SIZE)(0.5)
        run = prepare(size)
        started = time.process_time()
        outcome = run(seconds)
        spent = time.process_time() - started
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1000
    print(f"| {name} | {size:,} | {spent:.2f} | {peak:,.0f} | {outcome} |", flush=True)


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.limits", description=__doc__)
    parser.add_argument("filter", nargs="?", default="", help="part of a job's name")
    parser.add_argument("--size", type=int, help="in place of the usual sizes")
    parser.add_argument("--time-limit", type=float, default=10.0)
    options = parser.parse_args()
    print("| job | n | seconds | peak MB | outcome |\n|---|--:|--:|--:|---|", flush=True)
    failed = False
    for name in (name for name in JOBS_BY_SIZE if options.filter in name):
        for size in [options.size] if options.size else JOBS_BY_SIZE[name][1]:
            process = multiprocessing.Process(target=measure, args=(name, size, options.time_limit))
            process.start()
            process.join()
            failed |= process.exitcode != 0
    return int(failed)


if __name__ == "__main__":
    raise SystemExit(main())
