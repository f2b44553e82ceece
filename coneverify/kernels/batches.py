"""Run a kernel over the rows of a batch, on several threads where the user allows it."""

from __future__ import annotations

import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np

from coneverify.arrays import Array

_WORTH_THREADS = 2**16  # entries in a batch


def over_rows(
    kernel: Callable[..., None], shared: tuple[Any, ...], batch: Array, *outputs: Any
) -> None:
    """Call `kernel(*shared, batch, *outputs)`, where row i of each output depends on row i alone.

    A large batch is split among threads inside `joblib.parallel_config(n_jobs=...)`.
    """
    if not batch.flags.carray:  # any other layout would be compiled afresh
        batch = batch.copy()
    threads = min(len(batch), _allowed_threads()) if batch.size >= _WORTH_THREADS else 1
    if threads == 1:
        kernel(*shared, batch, *outputs)
        return
    shares = zip(*(np.array_split(array, threads) for array in (batch, *outputs)), strict=True)
    with ThreadPoolExecutor(threads) as pool:
        list(pool.map(lambda share: kernel(*shared, *share), shares))


def _allowed_threads() -> int:
    # A program that has not imported joblib has not configured it.
    joblib = sys.modules.get("joblib")
    jobs = 1 if joblib is None else int(joblib.effective_n_jobs(None))
    return 1 if joblib is None or jobs <= 1 else min(jobs, int(joblib.cpu_count()))
