"""Problems with a stationary point of known margin, built from closed forms alone."""

from dataclasses import dataclass

import cvxpy as cp
import numpy as np
from scipy.linalg import block_diag, null_space

from coneverify import Cone, cones


@dataclass
class Site:
    """A point of a cone with a multiplier, the normals of its critical subspace, and the curvature."""

    cone: Cone
    point: np.ndarray
    multiplier: np.ndarray
    normals: np.ndarray
    curvature: np.ndarray | float = 0.0

    def pulled_back(self, M, point):
        curvature = M.T @ (self.curvature * np.ones((len(M),) * 2)) @ M
        return Site(self.cone.preimage(M), point, M.T @ self.multiplier, self.normals @ M, curvature)


def weights(rng, count):
    return rng.uniform(0.2, 1, count)


def on_rows(rng, cone, point, active):
    return Site(cone, point, weights(rng, len(active)) @ active, active)


def orthant(rng, n=8):
    zero = rng.permutation(n) < rng.integers(1, n - 2)
    return on_rows(rng, cones.Orthant(n), weights(rng, n) * ~zero, np.eye(n)[zero])


def monotone(rng, n=9):
    tied = rng.permutation(n - 1) < rng.integers(1, n - 3)
    point = np.cumsum(np.r_[rng.normal(), weights(rng, n - 1) * ~tied])
    return on_rows(rng, cones.Monotone(n), point, np.diff(np.eye(n), axis=0)[tied])


def rows_through(rng, point, active, inactive):
    rows = rng.normal(size=(active + inactive, len(point)))
    rows -= np.outer(rows @ point, point) / (point @ point)
    rows[active:] += np.outer(weights(rng, inactive), point) / np.linalg.norm(point)
    return rows


def polyhedral(rng, n=10):
    point, active = rng.normal(size=n), rng.integers(1, n - 3)
    rows = rows_through(rng, point, active, 8)
    scales = 10.0 ** rng.uniform(-6, 6, (len(rows), 1))
    return on_rows(rng, cones.Polyhedral(rows * scales), point, rows[:active])


def with_equalities(rng, n=10):
    point = rng.normal(size=n)
    rows = rows_through(rng, point, 5, 6)
    return on_rows(rng, cones.Polyhedral(rows[2:], equalities=rows[:2]), point, rows[:5])


def redundant(rng, n=8):
    """Repeated rows, a row that is the sum of two others, and an equality given as two rows."""
    point = np.r_[np.zeros(4), weights(rng, n - 4)]
    base = np.triu(rng.integers(1, 4, (4, n))) * (np.arange(n) < 4)
    rows = np.vstack([base, base[:2], base[1] + base[2], -base[3], np.eye(n)[4:]])
    return on_rows(rng, cones.Polyhedral(rows), point, base.astype(float))


def generated(rng, n=7):
    normal, on_face = rng.normal(size=n), rng.integers(2, n)
    rays = rows_through(rng, normal, on_face, 8)
    scales = 10.0 ** rng.uniform(-3, 3, (len(rays), 1))
    point = weights(rng, on_face) @ rays[:on_face]
    return Site(cones.Generated(rays * scales), point, normal / 3, null_space(rays[:on_face]).T)


def one_norm(rng, n=7):
    x = cp.Variable(n)
    tail = weights(rng, n - 1) * rng.choice([-1, 1], n - 1) * (np.arange(n - 1) >= 2)
    normals = np.vstack([np.r_[1, -np.sign(tail)], np.eye(n)[1:3]])
    multiplier = np.r_[0.5, rng.uniform(-0.3, 0.3, 2)] @ normals
    cone = Cone.from_cvxpy(x, [cp.norm1(x[1:]) <= x[0]])
    return Site(cone, np.r_[np.abs(tail).sum(), tail], multiplier, normals)


def circular(rng, n=6, angle=None):
    angle = angle or rng.uniform(0.3, 1.2)
    tail = rng.normal(size=n - 1)
    point = np.r_[np.cos(angle), np.sin(angle) * tail / np.linalg.norm(tail)]
    J = np.diag(np.r_[np.tan(angle) ** 2, -np.ones(n - 1)]) * rng.uniform(0.2, 1)
    cone = cones.SecondOrder(n) if angle == np.pi / 4 else cones.Circular(n, angle)
    return Site(cone, point, J @ point, (J @ point)[None], -J)


def second_order(rng, n=6):
    return circular(rng, n, np.pi / 4)


def psd(rng, k=4):
    cone, rank = cones.PSD(k), rng.integers(1, k)
    rotation = np.linalg.qr(rng.normal(size=(k, k)))[0]
    inside, null = rotation[:, :rank], rotation[:, rank:]
    spectrum = weights(rng, rank)
    S, inverse = (inside * spectrum @ inside.T, inside / spectrum @ inside.T)
    Y = null * weights(rng, k - rank) @ null.T
    basis = cone.unflatten(np.eye(cone.ambient_dim))
    normals = (null.T @ basis @ null).reshape(len(basis), -1).T
    curvature = np.einsum("ab,ibc,cd,jda->ij", Y, basis, inverse, basis, optimize=True)
    return Site(cone, cone.flatten(S), cone.flatten(Y), normals, curvature + curvature.T)


def intersection(rng, n=7):
    site = second_order(rng, n)
    rows = rows_through(rng, site.point, 2, 3)
    multiplier = site.multiplier + weights(rng, 2) @ rows[:2] / 3
    normals = np.vstack([site.normals, rows[:2]])
    return Site(site.cone & cones.Polyhedral(rows), site.point, multiplier, normals, site.curvature)


def product(rng):
    left, right = second_order(rng, 4), orthant(rng, 5)
    return Site(
        left.cone * right.cone,
        np.r_[left.point, right.point],
        np.r_[left.multiplier, right.multiplier],
        block_diag(left.normals, right.normals),
        block_diag(left.curvature, np.zeros((5, 5))),
    )


def apex(rng):
    """The second-order factor sits at its apex."""
    right = orthant(rng, 5)
    return Site(
        cones.SecondOrder(3) * right.cone,
        np.r_[np.zeros(3), right.point],
        np.r_[1, rng.uniform(-0.5, 0.5, 2), right.multiplier],
        block_diag(np.eye(3), right.normals),
    )


def preimage(rng):
    site = (second_order(rng, 5), psd(rng, 3))[rng.integers(2)]
    size = len(site.point)
    M = np.linalg.qr(rng.normal(size=(size + 2, size)))[0].T * rng.uniform(0.5, 2, (size, 1))
    return site.pulled_back(M, np.linalg.pinv(M) @ site.point + null_space(M) @ rng.normal(size=2) / 3)


FAMILIES = [
    orthant,
    monotone,
    polyhedral,
    with_equalities,
    redundant,
    generated,
    one_norm,
    second_order,
    circular,
    psd,
    intersection,
    product,
    apex,
    preimage,
]


def plant(site, rng, relative_margin):
    """X, the unit point and its margin, which is `relative_margin` times about ‖X‖."""
    length = np.linalg.norm(site.point)
    v, multiplier, n = site.point / length, site.multiplier, len(site.point)
    across = np.eye(n) - np.outer(v, v)
    noise = rng.normal(size=(n, n)) / np.sqrt(2 * n)
    value = rng.normal()
    X = across @ (noise + noise.T) @ across + value * np.outer(v, v)
    X -= np.outer(multiplier, v) + np.outer(v, multiplier)
    critical = null_space(np.vstack([site.normals, v]), 1e-10)
    top = np.linalg.eigvalsh(critical.T @ (X - site.curvature * length) @ critical)[-1]
    X += (value - top) * critical @ critical.T
    margin = relative_margin * np.linalg.norm(X, 2)
    X -= margin * critical @ critical.T
    return (X + X.T) / 2, v, margin
