"""Matrices and cones with known answers."""

import itertools
import time

import networkx as nx
import numpy as np
from scipy import linalg

from coneverify import cones
from coneverify.certificate.global_bound import find_bound
from coneverify.checker.bound import check_bound
from coneverify.checker.cone import Form, Geometry
from coneverify.checker.objective import Objective
from coneverify.optimality.quadratic import Quadratic

HORN = linalg.circulant([1.0, -1, 1, 1, -1])
HOFFMAN_PEREIRA = linalg.circulant([1.0, -1, 1, 0, 0, 1, -1])
FAMILIES = ("orthant", "monotone", "order", "generated")


def noise(rng, n):
    X = rng.standard_normal((n, n))
    return (X + X.T) / np.sqrt(2 * n)


def clique_matrix(rng, n, excess, density=0.5):
    """k(J − adjacency) − J is copositive exactly when k is at least the clique number."""
    graph = nx.gnp_random_graph(n, density, seed=int(rng.integers(10**6)))
    k = max(map(len, nx.find_cliques(graph))) + excess
    scales = rng.integers(1, 30, n)
    return (k * (1 - nx.to_numpy_array(graph, dtype=int)) - 1) * np.outer(scales, scales)


def best_on_faces(X, cone, bases):
    """A maximiser is the top eigenvector on the span of its face."""
    best = -np.inf, None
    for basis in bases:
        if basis.size:
            values, vectors = np.linalg.eigh(basis.T @ X @ basis)
            for point in (basis @ vectors[:, -1], -basis @ vectors[:, -1]):
                if values[-1] > best[0] and cone.contains(point):
                    best = values[-1], point
    return best


def subsets(rows, most):
    for size in range(min(most, len(rows)) + 1):
        for chosen in itertools.combinations(range(len(rows)), size):
            yield rows[list(chosen)]


def row_faces(rows):
    return (linalg.null_space(some) for some in subsets(rows, rows.shape[1] - 1))


def ray_faces(rays):
    return (linalg.orth(some.T) for some in subsets(rays, rays.shape[1]))


def random_cone(rng, family, n):
    """A cone, and the spans of its faces among other subspaces."""
    if family == "orthant":
        return cones.Orthant(n), row_faces(np.eye(n))
    if family == "monotone":
        return cones.Monotone(n), row_faces(np.diff(np.eye(n), axis=0))
    if family == "generated":
        rays = rng.standard_normal((int(rng.integers(1, min(n + 4, 12))), n))
        return cones.Generated(rays), ray_faces(rays)
    graph = nx.gnm_random_graph(n, int(rng.integers(1, n + 3)), int(rng.integers(10**6)), directed=True)
    rows = np.array([np.eye(n)[j] - np.eye(n)[i] for i, j in graph.edges])
    return cones.Order(graph), row_faces(rows)


def checked_bracket(X, cone, point, seconds=60):
    """The checker's bound, the best value found, and the tolerance, in the units of X."""
    quadratic, objective = Quadratic(X, cone), Objective(X)
    bound = find_bound(quadratic, point / np.linalg.norm(point), time.monotonic() + seconds)
    geometry = None if cone.form is None else Geometry(Form.of(cone.form))
    upper, spread = check_bound(geometry, objective, bound.proof)
    assert upper == bound.upper
    best = point if bound.better_point is None else bound.better_point
    assert cone.contains(cone.unflatten(best))
    tolerance = 1e-8 * float(spread * objective.scale)
    return float(objective.to_user_units(upper)), best @ X @ best / (best @ best), tolerance
