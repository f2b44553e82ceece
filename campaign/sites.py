"""Random cones, built once in the product and once for the reference, with a boundary point."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import networkx as nx
import numpy as np
from numpy.random import Generator

from campaign import boundaries
from campaign.precise import fit, identity, precise
from campaign.region import Region
from coneverify import Cone, cones


@dataclass(frozen=True)
class Site:
    name: str
    cone: Cone
    region: Region
    point: np.ndarray
    is_rounded: bool = False
    """Whether the product rounds the cone's data, as it must for an angle or a product of maps."""


def from_rows(
    name: str, rows: np.ndarray, point: np.ndarray, equalities: np.ndarray | None = None
) -> Site:
    region = Region.of(len(point), rows, () if equalities is None else equalities)
    name += f"({rows.tolist()}, {None if equalities is None else equalities.tolist()})"
    return Site(name, cones.Polyhedral(rows, equalities), region, point)


def orthant(rng: Generator, n: int) -> Site:
    return Site(f"Orthant({n})", cones.Orthant(n), Region.of(n, np.eye(n)), _with_zeros(rng, n))


def monotone(rng: Generator, n: int) -> Site:
    is_nonnegative = bool(rng.integers(2))
    rows = np.diff(np.eye(n + 1), axis=0)[0 if is_nonnegative else 1 :, 1:]
    point = np.cumsum(_with_zeros(rng, n)) - (0 if is_nonnegative else rng.random())
    cone = cones.Monotone(n, nonnegative=is_nonnegative)
    return Site(f"Monotone({n}, nonnegative={is_nonnegative})", cone, Region.of(n, rows), point)


def convex_sequence(rng: Generator, n: int) -> Site:
    point = np.cumsum(np.cumsum(_with_zeros(rng, n)) - rng.random()) - rng.random()
    region = Region.of(n, np.diff(np.eye(n), 2, axis=0))
    return Site(f"ConvexSequence({n})", cones.ConvexSequence(n), region, point)


def order(rng: Generator, n: int) -> Site:
    point = rng.integers(3, size=n) - rng.random()
    pairs = [(i, j) for i in range(n) for j in range(n) if i != j and point[i] <= point[j]]
    edges = [pairs[k] for k in rng.permutation(len(pairs))[:n]]
    graph = nx.empty_graph(n, nx.DiGraph)
    graph.add_edges_from(edges)
    rows = [np.eye(n)[j] - np.eye(n)[i] for i, j in edges]
    return Site(f"Order({n} nodes, {edges})", cones.Order(graph), Region.of(n, rows), point)


def polyhedral(rng: Generator, n: int) -> Site:
    """Dense rows of very different lengths, one of them perhaps an equality."""
    point, active = rng.normal(size=n), int(rng.integers(1, max(n, 2)))
    rows = rows_through(rng, point, active, 2) * 10.0 ** rng.uniform(-6, 6, (active + 2, 1))
    if rng.random() < 0.3:
        return from_rows("Polyhedral", rows[1:], point, rows[:1])
    return from_rows("Polyhedral", rows, point)


def integer_rows(rng: Generator, n: int) -> Site:
    """Small integer rows, which may be dependent or repeated."""
    point = integer_point(rng, n)
    rows = rng.integers(-2, 3, (rng.integers(1, n + 2), n))
    return from_rows("Polyhedral", rows * np.where(rows @ point < 0, -1, 1)[:, None], point)


def nearly_parallel(rng: Generator, n: int) -> Site:
    """Two rows through the point at a tiny angle, or at a tiny angle from opposite."""
    point = rng.normal(size=n) if rng.integers(2) else np.eye(n)[0]
    rows = rows_through(rng, point, 2 + int(n > 3 and rng.integers(2)), 1)
    rows[1] = rng.choice([1, 1, -1]) * rows[0] + 10.0 ** -rng.uniform(1, 12) * rows[1]
    return from_rows("Polyhedral", rows, point)


def no_interior(rng: Generator, n: int) -> Site:
    """Inequalities that sum to zero, and so are all equalities."""
    point = integer_point(rng, n)
    rows = rng.integers(-2, 3, (4, n))
    rows[:3] = rows[:3] * (point @ point) - np.outer(rows[:3] @ point, point)
    rows[3] *= -1 if rows[3] @ point < 0 else 1
    return from_rows("Polyhedral", np.vstack([rows, -rows[: rng.integers(1, 3)].sum(axis=0)]), point)


def generated(rng: Generator, n: int, count: int | None = None) -> Site:
    """The same cone as generators, as a dual, as a sum, or as an image of the orthant."""
    count = count or int(rng.integers(n, n + 2))
    rays = np.c_[rng.integers(1, 3, count), rng.integers(-2, 3, (count, n - 1))]
    rays = rays * 2.0 ** rng.integers(-8, 8, (count, 1))
    ways: dict[str, Callable[[], Cone]] = {
        "Generated": lambda: cones.Generated(rays),
        "dual of Polyhedral": lambda: cones.Polyhedral(rays).dual(),
        "sum of Generated": lambda: (
            cones.Generated(rays[:1]) + cones.Generated(rays[min(1, count - 1) :])
        ),
        "image of Orthant": lambda: cones.Orthant(count).image(rays.T),
    }
    way = list(ways)[rng.integers(len(ways))]
    point = _with_zeros(rng, count) @ (rays / rays[:, :1])
    return Site(f"{way}({rays.tolist()})", ways[way](), Region.generated(rays), point)


def few_rays(rng: Generator, n: int) -> Site:
    return generated(rng, n, int(rng.integers(1, n)))


def subspace(rng: Generator, n: int) -> Site:
    basis = np.array([integer_point(rng, n) for _ in range(rng.integers(1, max(n, 2)))])
    region, point = Region.generated(np.r_[basis, -basis]), rng.normal(size=len(basis)) @ basis
    return Site(f"Subspace({basis.tolist()})", cones.Subspace(basis), region, point)


def one_norm(rng: Generator, n: int) -> Site:
    """Read from CVXPY, with auxiliary variables."""
    import cvxpy as cp

    n = min(n, 4)
    x, tail = cp.Variable(n), _with_zeros(rng, n - 1) * rng.choice([-1, 1], n - 1)
    rows = [[1, *(2 * np.array(signs) - 1)] for signs in np.ndindex((2,) * (n - 1))]
    cone = Cone.from_cvxpy(x, [cp.norm1(x[1:]) <= x[0]])
    return Site(f"norm1 cone({n})", cone, Region.of(n, rows), np.r_[abs(tail).sum(), tail])


def second_order(rng: Generator, n: int) -> Site:
    tail, region = rng.normal(size=n - 1), Region.of(n, boundary=boundaries.Lorentz())
    return Site(
        f"SecondOrder({n})", cones.SecondOrder(n), region, np.r_[1, tail / np.linalg.norm(tail)]
    )


def circular(rng: Generator, n: int) -> Site:
    angle, site = rng.uniform(0.1, 1.45), second_order(rng, n)
    stretch = np.r_[math.tan(angle), np.ones(n - 1)]
    region = site.region.preimage(precise(np.diag(stretch)))
    return Site(f"Circular({n}, {angle})", cones.Circular(n, angle), region, site.point / stretch, True)


def psd(rng: Generator, n: int) -> Site:
    side = 2 if n < 5 else 3
    frame = np.linalg.qr(rng.normal(size=(side, side)))[0]
    inside, null = np.split(frame, [rng.integers(1, side)])
    point = boundaries.flat(precise(inside.T * rng.uniform(0.3, 1, len(inside)) @ inside)).astype(float)
    region = Region.of(len(point), boundary=boundaries.Semidefinite(inside, null))
    return Site(f"PSD({side})", cones.PSD(side), region, point, True)


def exponential(rng: Generator, n: int) -> Site:
    x, region = rng.uniform(-1.5, 1.5), Region.of(3, boundary=boundaries.Exponential())
    return Site("Exponential()", cones.Exponential(), region, np.array([x, 1, math.exp(x)]))


def power(rng: Generator, n: int) -> Site:
    alpha, x = int(rng.integers(1, 8)) / 8, rng.uniform(0.3, 3)
    point = np.array([x, 1, rng.choice([-1, 1]) * x**alpha])
    return Site(
        f"Power({alpha})", cones.Power(alpha), Region.of(3, boundary=boundaries.Power(alpha)), point
    )


def product(rng: Generator, site: Site) -> Site:
    if rng.random() < 0.25:
        region = Region.of(3, boundary=boundaries.Apex(3))
        other = Site("SecondOrder(3)", cones.SecondOrder(3), region, np.zeros(3))
    else:
        other = (
            second_order(rng, 3) if rng.random() < 0.3 else (orthant, monotone)[rng.integers(2)](rng, 2)
        )
    name, point = f"({site.name} * {other.name})", np.r_[site.point, other.point]
    return Site(name, site.cone * other.cone, site.region * other.region, point, site.is_rounded)


def intersection(rng: Generator, site: Site) -> Site:
    """With half-spaces, one of them through the point if the face has room for it."""
    x = precise(site.point)
    has_room = np.count_nonzero(site.region.gradients(x) @ x < 1e-9) < len(x) - 1
    other = from_rows("Polyhedral", rows_through(rng, site.point, int(has_room), 1), site.point)
    name = f"({site.name} & {other.name})"
    return replace(site, name=name, cone=site.cone & other.cone, region=site.region & other.region)


def mapped(rng: Generator, site: Site) -> Site:
    """The preimage under a well-conditioned map, or the image under it."""
    n = len(site.point)
    M = np.linalg.qr(rng.normal(size=(n, n)))[0] * rng.uniform(0.5, 2, n)
    if rng.integers(2):
        cone, region = site.cone.preimage(M), site.region.preimage(precise(M))
        return Site(
            f"{site.name}.preimage({M.tolist()})", cone, region, np.linalg.solve(M, site.point), True
        )
    region = site.region.preimage(np.array([fit(precise(M), row) for row in identity(n)]))
    return Site(f"{site.name}.image({M.tolist()})", site.cone.image(M), region, M @ site.point, True)


def composition(rng: Generator, n: int) -> Site:
    leaves = (
        orthant,
        monotone,
        polyhedral,
        second_order,
        second_order,
        circular,
        exponential,
        power,
        psd,
    )
    site = leaves[rng.integers(len(leaves))](rng, min(n, 4))
    if len(site.cone.shape) > 1:
        site = product(rng, site)
    for _ in range(rng.integers(1, 3)):
        steps = (intersection, mapped, product)[: 3 if len(site.point) < 5 else 2]
        site = steps[rng.integers(len(steps))](rng, site)
    return site


def rows_through(rng: Generator, point: np.ndarray, active: int, inactive: int) -> np.ndarray:
    direction = point / np.linalg.norm(point)
    rows = rng.normal(size=(active + inactive, len(point)))
    heights = np.r_[np.zeros(active), rng.uniform(0.2, 1, inactive)]
    return np.asarray(rows + np.outer(heights - rows @ direction, direction))


def integer_point(rng: Generator, n: int) -> np.ndarray:
    return rng.permutation(np.r_[rng.choice([-1, 1]), rng.integers(-1, 3, n - 1)])


def _with_zeros(rng: Generator, n: int) -> np.ndarray:
    return rng.uniform(0.2, 1, n) * (rng.permutation(n) >= rng.integers(min(n, 5)))
