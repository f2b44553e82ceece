"""Work that is spread over joblib's workers, and the randomness that it uses.

Every task gets a seed of its own before any work starts, and results come back in order, so an
answer depends on `rng` and never on the workers.
"""

from __future__ import annotations

import operator
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any, TypeVar

import numpy as np

from coneverify.arrays import Seed
from coneverify.errors import InputError, LimitError

_MAX_JOBS = 4096

Task = TypeVar("Task")
Result = TypeVar("Result")

_QUIET_SECONDS = 1.0


def generator(rng: Seed) -> np.random.Generator:
    """Turn an `rng=` argument into a generator."""
    try:
        return np.random.default_rng(rng)
    except (TypeError, ValueError):
        raise InputError(
            f"rng must be None, a nonnegative integer or a NumPy Generator, not {rng!r}"
        ) from None


def spawn_seeds(rng: Seed, count: int) -> list[np.random.SeedSequence]:
    """Independent seeds, one a task. The first k do not depend on `count`."""
    # Spawning from the caller's own SeedSequence would change it, and so the next answer.
    return np.random.SeedSequence(generator(rng).integers(2**63, size=4).tolist()).spawn(count)


def job_count(n_jobs: Any) -> int | None:
    """Check an `n_jobs=` argument: as in joblib, −1 is every core and None the configured number."""
    if n_jobs is None:
        return None
    if not hasattr(n_jobs, "__index__") or n_jobs == 0:
        raise InputError(f"n_jobs must be a nonzero integer (-1 for every core), not {n_jobs!r}")
    if n_jobs > _MAX_JOBS:
        raise LimitError(f"n_jobs is {n_jobs:,}, and the limit is {_MAX_JOBS:,}")
    return operator.index(n_jobs)


def parallel_map(
    function: Callable[[Task], Result],
    tasks: Iterable[Task],
    n_jobs: int | None = 1,
    description: str = "working",
) -> list[Result]:
    """`[function(task) for task in tasks]` on the active joblib backend.

    >>> parallel_map(abs, [-1, 2, -3])
    [1, 2, 3]
    """
    from joblib import Parallel, delayed

    listed = list(tasks)
    workers = Parallel(n_jobs=job_count(n_jobs), return_as="generator", mmap_mode="c")
    # Dask scatters large arguments, and loses them with their worker; it sends a callable again.
    results = workers(delayed(partial(function, task))() for task in listed)
    return list(_with_progress(results, len(listed), description))


def _with_progress(results: Iterator[Result], total: int, description: str) -> Iterator[Result]:
    """Pass results on; once that has taken a while, draw a bar if stderr is a terminal."""
    started = time.monotonic()
    for done, result in enumerate(results, start=1):
        yield result
        if time.monotonic() - started > _QUIET_SECONDS and sys.stderr and sys.stderr.isatty():
            yield from _under_bar(results, done, total, description)


def _under_bar(results: Iterator[Result], done: int, total: int, description: str) -> Iterator[Result]:
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        yield from bar.track(results, total=total, completed=done, description=description)
