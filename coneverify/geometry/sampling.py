"""Means over Gaussian points: streamed in chunks, in parallel, until they are accurate enough."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial, reduce
from typing import TypeVar

import numpy as np
from scipy import special

from coneverify.arrays import Array, Seed, positive_number, whole_number
from coneverify.errors import InputError, LimitError
from coneverify.parallel import generator, job_count, parallel_map, spawn_seeds
from coneverify.search.threads import one_blas_thread

Summary = TypeVar("Summary")

MAX_SAMPLES = 2_000_000
_MOST_SAMPLES, _MOST_ENTRIES = 10**9, 10**11
_FIRST_PAIRS = 128  # fewer would let a lucky, small variance stop the run
_GROWTH = 16
_CHUNK_ENTRIES = 2**18
_CHUNK_POINTS = 64
_TASKS = 32
_MOST_TASKS = 4096
_CONTROLLED_PAIRS = 64
_UNSEEN = 1.5


@dataclass(frozen=True)
class Plan:
    """The checked arguments that the estimators share."""

    rtol: float
    samples: int | None
    max_samples: int
    closed_form_allowed: bool
    rng: np.random.Generator
    n_jobs: int | None

    @classmethod
    def of(
        cls,
        dim: int,
        rtol: float,
        samples: int | None,
        method: str,
        rng: Seed,
        n_jobs: int | None,
        max_samples: int,
    ) -> Plan:
        if method not in ("auto", "monte_carlo"):
            raise InputError(f"method must be 'auto' or 'monte_carlo', not {method!r}")
        most = min(_MOST_SAMPLES, _MOST_ENTRIES // dim)
        if samples is not None and (samples := whole_number(samples, "samples", least=4)) > most:
            raise LimitError(f"samples must be at most {most:,} in this dimension, not {samples:,}")
        return cls(
            positive_number(rtol, "rtol"),
            samples,
            min(whole_number(max_samples, "max_samples", least=4), most),
            method == "auto",
            generator(rng),
            job_count(n_jobs),
        )


def over_gaussians(
    summarise: Callable[[Array], Summary],
    merge: Callable[[Summary, Summary], Summary],
    count: int,
    dim: int,
    plan: Plan,
) -> Summary:
    """Summarise `count` standard Gaussian rows. How they are cut up never depends on the workers."""
    tasks = min(_TASKS * (1 + count // 2**16), math.ceil(count / _CHUNK_POINTS), _MOST_TASKS)
    sizes = [(count + task) // tasks for task in range(tasks)]
    work = zip(sizes, spawn_seeds(plan.rng, tasks), strict=True)
    stream = partial(_stream, summarise, merge, dim)
    return reduce(merge, parallel_map(stream, work, plan.n_jobs, "sampling"))


@one_blas_thread()
def _stream(
    summarise: Callable[[Array], Summary],
    merge: Callable[[Summary, Summary], Summary],
    dim: int,
    task: tuple[int, np.random.SeedSequence],
) -> Summary:
    count, rng = task[0], generator(task[1])
    step = max(2, _CHUNK_ENTRIES // dim)
    chunks = (rng.standard_normal((min(step, count - done), dim)) for done in range(0, count, step))
    return reduce(merge, map(summarise, chunks))


@dataclass(frozen=True)
class Tally:
    """Count, means and centred cross products of some columns, in two independent halves."""

    counts: Array
    means: Array
    products: Array

    @classmethod
    def of(cls, rows: Array) -> Tally:
        halves = rows[0::2], rows[1::2]
        means = np.array([half.sum(axis=0) / max(len(half), 1) for half in halves])
        centred = [half - mean for half, mean in zip(halves, means, strict=True)]
        counts = np.array([len(half) for half in halves], dtype=float)
        return cls(counts, means, np.array([half.T @ half for half in centred]))

    def merge(self, other: Tally) -> Tally:
        counts = self.counts + other.counts
        share, shift = other.counts / np.maximum(counts, 1), other.means - self.means
        between = np.einsum("h,hi,hj->hij", self.counts * share, shift, shift)
        products = self.products + other.products + between
        return Tally(counts, self.means + share[:, None] * shift, products)


@dataclass(frozen=True)
class Mean:
    """An estimated mean. Its expectation is below the truth by no more than `gap`."""

    value: float
    stderr: float
    gap: float
    pairs: int

    @property
    def half_width(self) -> float:
        return float(special.stdtrit(self.pairs - 1, 0.975)) * self.stderr


@dataclass(frozen=True)
class Integrand:
    """A function to average. `columns` maps Gaussian rows to (value, control, gap).

    The control has mean zero, and the true value lies in [value, value + gap]. `jump` is the size of
    a step that a rare event can cause, and `floor` the least value to which `rtol` is relative.
    """

    columns: Callable[[Array], Array]
    dim: int
    jump: float
    floor: float

    def average(self, plan: Plan) -> Mean:
        """Average over antithetic pairs ±g, in rounds, until the plan is met."""
        cap = plan.max_samples // 2 if plan.samples is None else math.ceil(plan.samples / 2)
        first = min(_FIRST_PAIRS, cap) if plan.samples is None else cap
        tally = self._draw(first, plan)
        while True:
            mean = self._mean(tally)
            excess = mean.half_width / self.tolerance(mean, plan)
            if mean.pairs >= cap or excess <= 1:
                return mean
            wanted = math.ceil(mean.pairs * min(1.1 * min(excess, _GROWTH) ** 2, _GROWTH))
            tally = tally.merge(self._draw(min(wanted, cap) - mean.pairs, plan))

    def tolerance(self, mean: Mean, plan: Plan) -> float:
        """The half-width at which sampling stops."""
        return plan.rtol * max(abs(mean.value), mean.gap, self.floor)

    def _draw(self, pairs: int, plan: Plan) -> Tally:
        return over_gaussians(self._tally, Tally.merge, pairs, self.dim, plan)

    def _tally(self, points: Array) -> Tally:
        both = self.columns(np.vstack([points, -points]))
        return Tally.of((both[: len(points)] + both[len(points) :]) / 2)

    def _mean(self, tally: Tally) -> Mean:
        pairs = tally.counts.sum()
        slopes = np.zeros(2)
        if pairs >= _CONTROLLED_PAIRS:
            # Each half uses the slope fitted to the other, which keeps the estimate unbiased.
            slopes = (tally.products[:, 0, 1] / (tally.products[:, 1, 1] + 1e-12 * pairs))[::-1]
        weights = np.column_stack([np.ones(2), -slopes, np.zeros(2)])
        halves = (weights * tally.means).sum(axis=1)
        value = tally.counts @ halves / pairs
        scatter = np.einsum("hi,hij,hj->", weights, tally.products, weights)
        variance = (max(scatter, 0.0) + tally.counts @ (halves - value) ** 2) / (pairs - 1)
        # An event of probability 3/pairs is missed one time in twenty, and shows in no variance.
        unseen = _UNSEEN * self.jump / pairs
        rounding = 1e-12 * max(abs(value), 1.0)
        stderr = math.hypot(math.sqrt(variance / pairs), unseen, rounding)
        return Mean(float(value), stderr, float(tally.counts @ tally.means[:, 2] / pairs), int(pairs))
