"""`maximize`: search for the best unit vector of a cone from many starts."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable
from functools import partial
from itertools import pairwise
from typing import Any, Literal

import numpy as np

from coneverify.arrays import Array, Seed, whole_number
from coneverify.cones.base import Cone
from coneverify.errors import InputError, LimitError
from coneverify.optimality.quadratic import Quadratic
from coneverify.parallel import Result, Task, generator, job_count, parallel_map
from coneverify.search.ascent import climb
from coneverify.search.grouping import leaders
from coneverify.search.power import iterate, safe_shift
from coneverify.search.result import LocalMaximum, Maximum
from coneverify.search.settling import Ending, resolution, settle, step_budget
from coneverify.search.starts import choose_starts
from coneverify.search.threads import one_blas_thread

MOST_RESTARTS = 100_000
MOST_ENTRIES = 2**28
"""The limit on restarts × dimension."""

_ROUGH_TOLERANCE = 1e-6
_SAME_BASIN = 1e-3
_BATCH_ENTRIES = 2**17
_LARGE = 300


def maximize(
    X: Any,
    cone: Cone,
    start: Any = None,
    restarts: int = 16,
    method: Literal["auto", "power"] = "auto",
    rng: Seed = None,
    n_jobs: int | None = 1,
) -> Maximum:
    """The largest ⟨v, Xv⟩ that a local search finds among the cone's unit vectors.

    X is a symmetric array, data frame, sparse matrix or `LinearOperator`. A `start` is projected onto
    the cone, and is the first of the `restarts`. The default method climbs with momentum, polishes
    and escapes saddles; `"power"` is the paper's plain iteration. `n_jobs` never changes the answer.

    >>> from coneverify.cones import Orthant
    >>> found = maximize([[3, -1], [-1, 2]], Orthant(2), rng=0)
    >>> found.point, [maximum.value for maximum in found.local_maxima]
    (array([1., 0.]), [3.0, 2.0])
    """
    if method not in ("auto", "power"):
        raise InputError(f"method must be 'auto' or 'power', not {method!r}")
    restarts, random, n_jobs = whole_number(restarts, "restarts"), generator(rng), job_count(n_jobs)
    with one_blas_thread():
        quadratic = Quadratic(X, cone)
        if restarts > (most := min(MOST_RESTARTS, MOST_ENTRIES // quadratic.size)):
            raise LimitError(f"restarts must be at most {most:,} for this size, not {restarts:,}")
        given, labels = (
            (None, quadratic.labels) if start is None else quadratic.read_point(start, "start")
        )
        starts = choose_starts(quadratic, given, restarts, random)
        width = min(1.0, float(np.linalg.norm(starts - starts[0], axis=1).max()) or 1.0)
        shift = safe_shift(quadratic, random) if method == "power" else None
        if shift is None:
            endings = _climb_and_settle(quadratic, starts, width, n_jobs)
        else:
            endings = _spread(partial(iterate, quadratic, shift), starts, n_jobs, "iterating")
        best, maxima = _ranked(quadratic, endings, width)
    return Maximum(
        point=cone.unflatten(best.point),
        value=float(quadratic.user_value(best.value)),
        converged=best.converged,
        is_local_max=best.is_local_max,
        iterations=best.steps,
        local_maxima=maxima,
        history=None if best.history is None else quadratic.user_value(best.history),
        shift=None if shift is None else -float(quadratic.user_value(-shift)),
        method=method,
        restarts=restarts,
        labels=labels,
        cone=cone,
    )


def _climb_and_settle(
    quadratic: Quadratic, starts: Array, width: float, n_jobs: int | None
) -> list[Ending]:
    """The ending of each start. Distances are judged against the `width` of the cone."""
    budget = step_budget(quadratic)
    rough = partial(climb, quadratic, max_steps=budget, tolerance=_ROUGH_TOLERANCE * width)
    climbs = _spread(rough, _batches(quadratic, starts), n_jobs, "climbing")
    points, values, steps = (np.concatenate(parts) for parts in zip(*climbs, strict=True))
    order = np.argsort(-values, kind="stable")
    basins = order[leaders(points[order], _SAME_BASIN * width)].tolist()
    endings = {i: Ending(points[i], values[i], False, int(steps[i])) for i in basins}
    # In a large problem a climb that is still crawling is costly to finish, so only the best one is.
    chosen = [i for i in endings if i == basins[0] or steps[i] < budget or quadratic.size <= _LARGE]
    settled = _spread(partial(settle, quadratic), [endings[i] for i in chosen], n_jobs, "polishing")
    endings.update(zip(chosen, settled, strict=True))
    return [endings[i] for i in basins]


def _batches(quadratic: Quadratic, starts: Array) -> list[Array]:
    """Batches that depend on the problem alone, never on the number of workers."""
    shares_products = isinstance(quadratic.matrix, np.ndarray) and quadratic.size > _LARGE
    rows = 16 if shares_products else min(max(8, len(starts) // 32), _BATCH_ENTRIES // quadratic.size)
    return np.array_split(starts, -(-len(starts) // max(rows, 1)))


def _spread(
    work: Callable[[Task], Result], tasks: Iterable[Task], n_jobs: int | None, name: str
) -> list[Result]:
    return parallel_map(partial(_on_one_thread, work), tasks, n_jobs, name)


def _on_one_thread(work: Callable[[Task], Result], task: Task) -> Result:
    with one_blas_thread():
        return work(task)


def _ranked(
    quadratic: Quadratic, endings: list[Ending], width: float
) -> tuple[Ending, tuple[LocalMaximum, ...]]:
    """The best ending, and the distinct maxima."""
    # Among values that rounding cannot tell apart, a maximum goes before an unfinished climb.
    endings = sorted(
        endings, key=lambda e: -e.value - quadratic.noise * (e.converged + bool(e.is_local_max))
    )
    kept = [e for e in endings if e.converged and e.is_local_max is not False]
    groups = leaders(np.array([e.point for e in kept]), _SAME_BASIN * width)
    for before, after in pairwise(np.unique(groups)):
        if _are_level(quadratic, kept[before], kept[after]):
            groups[groups == after] = groups[before]
    maxima = (
        LocalMaximum(
            quadratic.cone.unflatten(kept[i].point), float(quadratic.user_value(kept[i].value)), count
        )
        for i, count in Counter(groups.tolist()).items()
    )
    return endings[0], tuple(maxima)


def _are_level(quadratic: Quadratic, one: Ending, other: Ending) -> bool:
    """Whether two maxima have one value, and are both flat or have no dip between them."""
    if abs(one.value - other.value) > resolution(quadratic):
        return False
    middle = (one.point + other.point) / 2
    weight = middle @ middle
    dip = one.value * weight - middle @ quadratic.apply(middle)
    return (one.is_flat and other.is_flat) or bool(weight > 0.1 and dip <= resolution(quadratic))
