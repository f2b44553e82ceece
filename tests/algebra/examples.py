"""Every catalogue cone and combinator. One line here enrols a cone in the shared test."""

import cvxpy as cp
import networkx as nx
import numpy as np

from coneverify import Cone
from coneverify.cones import (
    PSD,
    Circular,
    ConvexSequence,
    Exponential,
    Generated,
    Monotone,
    Order,
    Orthant,
    Polyhedral,
    Power,
    SecondOrder,
    Subspace,
    descent,
)


def gaussian(*shape, seed=0):
    return np.random.default_rng(seed).standard_normal(shape)


def written(shape, constraints, **attributes):
    x = cp.Variable(shape, **attributes)
    return Cone.from_cvxpy(x, constraints(x))


def assert_same_cone(cone, other, count=8, atol=1e-11):
    y = gaussian(count, cone.ambient_dim, seed=7)
    np.testing.assert_allclose(cone.project_flat(y), other.project_flat(y), rtol=0, atol=atol)


def at_projection(cone, seed=3):
    return cone.project(cone.unflatten(gaussian(cone.ambient_dim, seed=seed)))


class Wedge(Cone):
    """|x₁| ≤ x₀, given only by its projection of single points."""

    shape = (2,)

    def project(self, y):
        a, b = y
        p, q = max(a + b, 0) / 2, max(a - b, 0) / 2
        return np.array([p + q, p - q])


ROTATION = np.linalg.qr(gaussian(4, 4))[0]

EXAMPLES = {
    "orthant": lambda: Orthant(4),
    "monotone": lambda: Monotone(5),
    "monotone, decreasing": lambda: Monotone(5, decreasing=True, nonnegative=True),
    "convex": lambda: ConvexSequence(6),
    "concave": lambda: ConvexSequence(6, concave=True),
    "order": lambda: Order(nx.DiGraph(["ab", "ac", "bd", "cd", "de", "ed"]), nonnegative=True),
    "polyhedral": lambda: Polyhedral(gaussian(4, 5), equalities=gaussian(1, 5, seed=1)),
    "generated": lambda: Generated(gaussian(5, 4)),
    "subspace": lambda: Subspace(gaussian(2, 4)),
    "second-order": lambda: SecondOrder(4),
    "circular": lambda: Circular(4, 0.4, axis=[1, 2, 0, -1]),
    "psd": lambda: PSD(3),
    "exponential": lambda: Exponential(),
    "power": lambda: Power(0.3),
    "descent, l1": lambda: descent(cp.norm1, [2.0, 0, -1, 0, 0]),
    "descent, l-infinity": lambda: descent(cp.norm_inf, [2.0, -2, 1, 0]),
    "descent, total variation": lambda: descent(cp.tv, [1.0, 1, 3, 3, 3, 0]),
    "descent, nuclear": lambda: descent(cp.normNuc, np.outer([1.0, 2, 0], [1.0, 0, -1, 1])),
    "descent, smooth": lambda: descent(cp.log_sum_exp, [1.0, 0, -1]),
    "dual": lambda: Monotone(5).dual(),
    "dual, exponential": lambda: Exponential().dual(),
    "dual, of an intersection": lambda: (PSD(3) & Orthant(6)).dual(),
    "polar, power": lambda: Power(0.3).polar(),
    "polar, psd": lambda: PSD(3).polar(),
    "polar, generated": lambda: Generated(gaussian(5, 4)).polar(),
    "tangent": lambda: SecondOrder(3).tangent([5, 3, 4]),
    "tangent, psd": lambda: PSD(3).tangent(np.ones((3, 3))),
    "normal": lambda: Monotone(4).normal([0, 1, 1, 2]),
    "intersection": lambda: SecondOrder(4) & Orthant(4),
    "sum": lambda: SecondOrder(3) + Generated([[0, 1, 0]]),
    "sum, polyhedral": lambda: Monotone(4) + Orthant(4),
    "product": lambda: PSD(2) * Monotone(3) * SecondOrder(3),
    "image": lambda: SecondOrder(4).image(gaussian(5, 4)),
    "image, psd": lambda: PSD(2).image(gaussian(3, 3)),
    "image, isometric": lambda: Monotone(3).image(ROTATION[:, :3]),
    "preimage": lambda: SecondOrder(3).preimage(gaussian(3, 4)),
    "preimage, rotated": lambda: SecondOrder(4).preimage(ROTATION),
    "cvxpy, signs": lambda: written(4, lambda x: [x[0] >= 0, x[1] <= 0, x[2] == 0]),
    "cvxpy, l1 cone": lambda: written(10, lambda x: [cp.norm1(x[1:]) <= x[0]]),
    "cvxpy, rows in order": lambda: written((3, 4), lambda x: [cp.diff(x, axis=1) <= 0]),
    "cvxpy, tied matrix": lambda: written((2, 2), lambda x: [x >> 0, x == x.T]),
    "own": Wedge,
    "own, combined": lambda: (Wedge().dual() * Orthant(2)).polar(),
}
