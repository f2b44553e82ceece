"""Time a job beside its peers.

A job module is any file of this folder that lists its jobs in `JOBS`:

    def sorting(rng, quick):
        values = rng.normal(size=1_000 if quick else 100_000)
        return Contest(
            ours=Entrant(lambda: np.sort(values)),
            peers={"sorted": Entrant(lambda: sorted(values))},
            error=lambda answer: np.abs(answer - np.array(sorted(values))).max(),
        )

    JOBS = [Job("sort", sorting, goal=2)]

Set-up belongs in the job's function, which is not timed. Import peers there too.
"""

from __future__ import annotations

import importlib
import pkgutil
import resource
import time
import tracemalloc
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

Clock = Callable[[], float]


@dataclass(frozen=True)
class Entrant:
    """One way to do a job. Its time is divided by `count`, so a slow peer can be given fewer points."""

    run: Callable[[], Any]
    count: float = 1


@dataclass(frozen=True)
class Contest:
    """A job, set up on fresh inputs. `error` measures any entrant's answer against a reference.

    Our answer must be within `tolerance`. A peer beyond `peer_tolerance` is not ranked.
    """

    ours: Entrant
    peers: Mapping[str, Entrant]
    error: Callable[[Any], float]
    tolerance: float = 1e-12
    peer_tolerance: float = 1e-3


@dataclass(frozen=True)
class Job:
    """`build(rng, quick)` sets up a contest, which is to be won by the ratio `goal`.

    `allowance` is the seconds by which we may miss that, for goals such as "at most 10 µs slower".
    """

    name: str
    build: Callable[[np.random.Generator, bool], Contest]
    goal: float | None = None
    allowance: float = 0.0


@dataclass(frozen=True)
class Score:
    seconds: float
    error: float


@dataclass(frozen=True)
class Outcome:
    """What one job measured. `peer` is the fastest peer that agrees with the reference, if any does."""

    job: Job
    ours: Score
    peers: Mapping[str, Score]
    peer: str | None
    accurate: bool
    peak_bytes: int

    @property
    def ratio(self) -> float | None:
        return None if self.peer is None else self.peers[self.peer].seconds / self.ours.seconds

    @property
    def status(self) -> str:
        if not self.accurate:
            return "WRONG"
        if self.peers and self.peer is None:
            return "no peer agrees"
        if self.peer is None or self.job.goal is None:
            return "agrees"
        allowed = self.peers[self.peer].seconds / self.job.goal + self.job.allowance
        return "met" if self.ours.seconds <= allowed else "missed"


def discover() -> Iterator[tuple[str, Job]]:
    """Every job of this folder, with the name of its module."""
    for module in pkgutil.iter_modules([str(Path(__file__).parent)]):
        if not module.name.startswith("_"):
            for job in getattr(importlib.import_module(f"benchmarks.{module.name}"), "JOBS", ()):
                yield module.name, job


def cpu_time() -> float:
    """The CPU seconds of this process and of the commands that it has run."""
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def measure(
    job: Job, rng: np.random.Generator, quick: bool = False, clock: Clock = cpu_time
) -> Outcome:
    """Run a job and its peers by turns, so that all meet the same load; keep each one's best time."""
    contest = job.build(rng, quick)
    entrants = [contest.ours, *contest.peers.values()]
    contest.ours.run()  # compilation and imports are timed by jobs of their own
    answers, times = map(list, zip(*(_timed(entrant, 1, clock) for entrant in entrants), strict=True))
    budget = 0.1 if quick else 0.6  # seconds an entrant
    for turn in range(1, 8):
        for index, entrant in enumerate(entrants):
            if turn * times[index] < budget:
                repeats = 1 + int(budget / 50 / max(times[index], 1e-6))
                times[index] = min(times[index], _timed(entrant, repeats, clock)[1])
    ours, *others = (
        Score(seconds / entrant.count, float(contest.error(answer)))
        for entrant, answer, seconds in zip(entrants, answers, times, strict=True)
    )
    peers = dict(zip(contest.peers, others, strict=True))
    agreeing = [name for name, score in peers.items() if score.error <= contest.peer_tolerance]
    fastest = min(agreeing, key=lambda name: peers[name].seconds, default=None)
    return Outcome(
        job, ours, peers, fastest, ours.error <= contest.tolerance, _peak_bytes(contest.ours)
    )


def _timed(entrant: Entrant, repeats: int, clock: Clock) -> tuple[Any, float]:
    started = clock()
    for _ in range(repeats):
        answer = entrant.run()
    return answer, (clock() - started) / repeats


def _peak_bytes(entrant: Entrant) -> int:
    """The most that Python, NumPy and numba hold during one run, beyond its inputs."""
    tracemalloc.start()
    try:
        entrant.run()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
