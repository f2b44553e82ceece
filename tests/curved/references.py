"""Slow projections in high precision, which share no method with the kernels."""

import mpmath as mp
import numpy as np


def _nearest_ray(point, ray, normal, parameters):
    """Bisect for a boundary ray that, with its normal, sums to the point."""

    def weights(t):
        a, n = ray(t), normal(t)
        across = [a[1] * n[2] - a[2] * n[1], a[2] * n[0] - a[0] * n[2], a[0] * n[1] - a[1] * n[0]]
        return mp.fdot(point, a) / mp.fdot(a, a), mp.fdot(point, n), mp.fdot(point, across)

    signs = [weights(t)[2] > 0 for t in parameters]
    for i in np.flatnonzero(np.diff(signs)):
        low, high = parameters[i], parameters[i + 1]
        for _ in range(mp.mp.prec):
            middle = (low + high) / 2
            low, high = (middle, high) if (weights(middle)[2] > 0) == signs[i] else (low, middle)
        length, distance, _ = weights(low)
        if length > 0 and distance > 0:
            return [length * entry for entry in ray(low)]
    raise AssertionError(f"no ray found for {point}")


def _parameters():
    return [mp.sinh(mp.mpf(k) / 2 + mp.mpf(1) / 7) for k in range(-180, 180)]


def exponential(point):
    x, y, z = point = [mp.mpf(entry) for entry in point]
    if x <= 0 and y <= 0:
        return [x, 0, max(z, 0)]
    if y > 0 and y * mp.exp(x / y) <= z:
        return point
    if x > 0 and x * mp.exp(y / x - 1) <= -z:
        return [0, 0, 0]
    ends = [1 - y / x] * (x > 0) + [x / y] * (y > 0) if x and y else []
    parameters = sorted(_parameters() + [end + k * mp.mpf(10) ** -12 for end in ends for k in (-1, 1)])
    return _nearest_ray(
        point, lambda t: [t, 1, mp.exp(t)], lambda t: [1, 1 - t, -mp.exp(-t)], parameters
    )


def power(point, alpha):
    """Bisect on the kept height r; the other coordinates then solve quadratics."""
    (x, y, z), alpha = (mp.mpf(entry) for entry in point), mp.mpf(alpha)
    beta = 1 - alpha
    if x >= 0 and y >= 0 and x**alpha * y**beta >= abs(z):
        return [x, y, z]
    if x <= 0 and y <= 0 and (-x / alpha) ** alpha * (-y / beta) ** beta >= abs(z):
        return [0, 0, 0]

    def root(a, product):
        larger = (abs(a) + mp.sqrt(a * a + 4 * product)) / 2
        return larger if a >= 0 else product / larger

    low, high = mp.mpf(0), abs(z)
    for _ in range(mp.mp.prec - 10):
        r = (low + high) / 2
        p, q = root(x, alpha * r * (abs(z) - r)), root(y, beta * r * (abs(z) - r))
        low, high = (r, high) if p**alpha * q**beta > r else (low, r)
    return [p, q, mp.sign(z) * r]


def circular(point, angle, axis):
    point, axis = mp.matrix(list(point)), mp.matrix(list(axis))
    axis /= mp.norm(axis)
    height = mp.fdot(point, axis)
    radial = point - height * axis
    bearing = mp.atan2(mp.norm(radial), height)
    if bearing <= angle:
        return list(point)
    ray = mp.cos(angle) * axis + mp.sin(angle) * radial / (mp.norm(radial) or 1)
    return list(mp.norm(point) * max(mp.cos(bearing - angle), 0) * ray)


def semidefinite(matrix):
    values, vectors = mp.eigsy(mp.matrix(matrix.tolist()))
    return (vectors * mp.diag([max(value, 0) for value in values]) * vectors.T).tolist()


def jacobian(project, point):
    """Differences of a reference projection, with a step far below float resolution."""
    point, step = mp.matrix(list(point)), mp.mpf(10) ** -30
    centre = mp.matrix(project(point))
    moved = [project(point + step * mp.eye(len(point))[:, j]) for j in range(len(point))]
    return np.array([list((mp.matrix(column) - centre) / step) for column in moved], dtype=float)
