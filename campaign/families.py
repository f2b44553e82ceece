"""The families. Each draws one problem, and returns one or more cases about it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np
from numpy.random import Generator

from campaign import sites
from campaign.case import TOL, Case, Given
from campaign.copositive import Question
from campaign.planting import plant
from campaign.precise import precise
from campaign.reference import Reference
from campaign.sites import Site

Maker = Callable[[Generator, int], Site]
Item = TypeVar("Item")
SIMPLE: list[Maker] = [sites.orthant, sites.monotone]
FLAT: list[Maker] = [
    *(SIMPLE * 3),
    *([sites.polyhedral, sites.integer_rows] * 2),
    *(sites.order, sites.convex_sequence, sites.generated),
]
CURVED: list[Maker] = [
    *([sites.second_order] * 3),
    sites.circular,
    sites.psd,
    sites.exponential,
    sites.power,
]
ANY = FLAT + CURVED[2:]


def _pick(rng: Generator, items: Sequence[Item]) -> Item:
    return items[int(rng.integers(len(items)))]


def _small(rng: Generator, decades: float = 16) -> float:
    return float(rng.choice([-1, 1]) * 10 ** -rng.uniform(0, decades))


def _margin(rng: Generator) -> float:
    """Mostly clear of zero, and more often positive."""
    size = abs(_small(rng, 16 if rng.random() < 0.2 else 5))
    return size if rng.random() < 0.6 else -size


def _planted(
    rng: Generator,
    makers: Sequence[Maker],
    margin: float | None = None,
    weak: tuple[float, ...] = (),
    repeats: int = 1,
) -> Case:
    site = _pick(rng, makers)(rng, int(rng.integers(3, 6)))
    X = plant(rng, site, _margin(rng) if margin is None else margin, weak, repeats)
    return Case(X, site.point, site)


def _symmetric_integers(rng: Generator, n: int) -> np.ndarray:
    """Small entries and many zeros, so that kinks and ties are common."""
    largest = rng.integers(1, 4)
    upper = np.triu(
        rng.integers(-largest, largest + 1, (n, n)) * (rng.random((n, n)) < rng.uniform(0.4, 1.2))
    )
    return np.asarray(upper + np.triu(upper, 1).T)


def _every_stationary(*makers: Maker) -> Callable[[Generator], list[Case]]:
    def draw(rng: Generator) -> list[Case]:
        site = _pick(rng, makers)(rng, int(rng.integers(2, 5)))
        X = _symmetric_integers(rng, len(site.point)).astype(float)
        points = [
            found.point.astype(float) for found in Reference(X, site.region).every_stationary(rng)
        ]
        return [Case(X, np.where(abs(point) > 1e-40, point, 0), site) for point in points]

    return draw


def _weak(rng: Generator) -> tuple[float, ...]:
    return tuple(_small(rng) * (rng.random() < 0.85) for _ in range(rng.integers(1, 4)))


def _mixed(rng: Generator, makers: Sequence[Maker] = ANY) -> Case:
    """A planted point, perhaps with weak multipliers, or a stationary point of an integer matrix."""
    if rng.random() < 0.15:
        return _pick(rng, _every_stationary(*SIMPLE)(rng))
    return _planted(rng, makers, weak=_weak(rng) if rng.random() < 0.2 else ())


def _scaled(rng: Generator) -> Case:
    case, (scale, length) = _mixed(rng), 10.0 ** rng.integers(-150, 151, 2)
    return replace(case, X=case.X * scale, candidate=case.candidate * length)


def _shifted(rng: Generator) -> Case:
    case = _mixed(rng)
    return replace(case, X=case.X + rng.choice([-1e6, 1e6]) * np.eye(len(case.X)))


def _one_dimension(rng: Generator) -> Case:
    site = _pick(rng, [*SIMPLE, sites.integer_rows, sites.generated, sites.subspace])(rng, 1)
    X = np.array([[rng.integers(-2, 3) * 10.0 ** rng.integers(-150, 151)]])
    return Case(X, np.array([_small(rng)]), site, "global" if rng.integers(2) else "local")


def _roughened(rng: Generator, case: Case) -> Case:
    v, noise = case.candidate / np.linalg.norm(case.candidate), rng.normal(size=len(case.X))
    noise *= 0.9 * TOL * abs(_small(rng, 7)) / np.linalg.norm(noise)
    return replace(case, candidate=_pick(rng, [v + noise, v + noise, v.round(4), v.astype(np.float32)]))


def _rough(rng: Generator) -> Case:
    return _roughened(rng, _mixed(rng))


def _rough_integer(rng: Generator) -> list[Case]:
    """Polishing has to find a kink here, and leaves dust where the zeros were."""
    cases = _every_stationary(sites.orthant, *SIMPLE, sites.integer_rows)(rng)
    ways: list[Given] = ["array", "array", "operator", "projection"]
    return [replace(_roughened(rng, case), given_as=_pick(rng, ways)) for case in cases]


def _infeasible(rng: Generator) -> Case:
    """Out along a normal, by a distance on either side of tol."""
    case = _planted(rng, ANY)
    v = case.candidate / np.linalg.norm(case.candidate)
    rows = case.site.region.outer(precise(v)).rows.astype(float)
    normal = (rows @ v < 1e-13) * rng.uniform(0.2, 1, len(rows)) @ rows
    distance = TOL * _pick(rng, [10 ** rng.uniform(-2, 2), 1 + _small(rng, 6) / 2])
    return replace(case, candidate=v - distance * normal / max(float(np.linalg.norm(normal)), 1e-3))


def _not_stationary(rng: Generator) -> Case:
    """X is disturbed, so that the stationary point moves a little or a lot."""
    case = _planted(rng, ANY)
    noise = rng.normal(size=case.X.shape) * _small(rng, 5) / 20
    return replace(case, X=case.X + (noise + noise.T))


def _global(rng: Generator) -> Case:
    case = _pick(rng, [_mixed, _mixed, _mixed, _mixed, _scaled, _shifted, _rough])(rng)
    return replace(case, scope="global")


def _copositivity(rng: Generator) -> Question:
    n = int(rng.integers(1, 7))
    site = sites.orthant(rng, n)
    if 1 < n < 5 and rng.integers(2):
        site = _pick(rng, [sites.monotone, sites.integer_rows, sites.generated, sites.no_interior])(
            rng, n
        )
    factor = rng.integers(-1, 2, (n, rng.integers(1, n + 1)))
    entries = _symmetric_integers(rng, n)
    near_boundary = factor @ factor.T + _pick(rng, [0, 1]) * np.maximum(entries, 0)
    np.fill_diagonal(entries, abs(entries.diagonal()) + rng.integers(2))
    beyond_floats = near_boundary.astype(object) * 10**20 + _symmetric_integers(rng, n).astype(object)
    return Question(_pick(rng, [entries, entries, near_boundary, beyond_floats]), site)


@dataclass(frozen=True)
class Family:
    share: int
    """Of every hundred cases."""
    draw: Callable[[Generator], Sequence[Case] | Case | Question]


_NO_INTERIOR: list[Maker] = [sites.no_interior, sites.no_interior, sites.few_rays, sites.subspace]
FAMILIES = {
    "integer-orthant": Family(14, _every_stationary(sites.orthant)),
    "integer-monotone": Family(11, _every_stationary(sites.monotone)),
    "integer-polyhedral": Family(
        9, _every_stationary(*[sites.integer_rows] * 3, sites.order, sites.generated)
    ),
    "compositions": Family(3, lambda rng: _planted(rng, [sites.composition] * 7 + [sites.one_norm])),
    "margins-flat": Family(6, lambda rng: _planted(rng, FLAT, _small(rng))),
    "margins-curved": Family(2, lambda rng: _planted(rng, CURVED, _small(rng))),
    "multipliers": Family(6, lambda rng: _planted(rng, ANY, weak=_weak(rng))),
    "repeated": Family(
        3, lambda rng: _planted(rng, ANY, _pick(rng, [0, _margin(rng), _small(rng)]), repeats=3)
    ),
    "scales": Family(3, _scaled),
    "shifts": Family(3, _shifted),
    "nearly-parallel": Family(2, lambda rng: _planted(rng, [sites.nearly_parallel])),
    "no-interior": Family(2, lambda rng: _planted(rng, _NO_INTERIOR)),
    "one-dimension": Family(1, _one_dimension),
    "rough": Family(4, _rough),
    "rough-integer": Family(4, _rough_integer),
    "infeasible": Family(2, _infeasible),
    "not-stationary": Family(2, _not_stationary),
    "global": Family(2, _global),
    "sparse": Family(1, lambda rng: replace(_mixed(rng), given_as="sparse")),
    "operator": Family(
        5, lambda rng: replace(_pick(rng, [_mixed, _shifted])(rng), given_as="operator")
    ),
    "projection-only": Family(3, lambda rng: replace(_mixed(rng), given_as="projection")),
    "copositivity": Family(12, _copositivity),
}
