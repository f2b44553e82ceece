"""Cones that hide their closed forms, and those forms from independent formulas."""

import math

import numpy as np
from scipy import integrate, stats

from coneverify.cones.base import Cone
from coneverify.cones.form import ConicForm


class Rotated(Cone):
    """A randomly rotated copy that offers nothing but its projection."""

    def __init__(self, cone, seed=0):
        self.cone, self.shape = cone, (cone.ambient_dim,)
        self.rotation = np.linalg.qr(np.random.default_rng(seed).normal(size=self.shape * 2))[0]

    def _project(self, batch):
        return self.cone.project_flat(batch @ self.rotation.T) @ self.rotation


class RotatedWithForm(Rotated):
    """The same, with a conic form and a trace."""

    @property
    def form(self):
        inner = self.cone.form
        return ConicForm.of(
            (inner.A.toarray() / np.sqrt(inner.metric)) @ self.rotation, inner.blocks, inner.B
        )

    def project_with_trace_flat(self, batch):
        inside, traces = self.cone.project_with_trace_flat(batch @ self.rotation.T)
        return inside @ self.rotation, traces


class ByFunction(Cone):
    """A user's cone: a shape and a function that projects one point."""

    def __init__(self, n, function):
        self.shape, self.function = (n,), function

    def project(self, y):
        return self.function(np.asarray(y, float))


def harmonic(n):
    return sum(1 / k for k in range(1, n + 1))


def chi_mean(n):
    return stats.chi.mean(n)


def _over_angles(function, n, kinks):
    """The mean of a function of the angle between a random direction and a fixed axis."""
    total = integrate.quad(lambda t: function(t) * math.sin(t) ** (n - 2), 0, math.pi, points=kinks)[0]
    return total / integrate.quad(lambda t: math.sin(t) ** (n - 2), 0, math.pi)[0]


def circular_dimension(n, angle):
    kinks = [angle, angle + math.pi / 2]
    return n * _over_angles(lambda t: max(math.cos(max(t - angle, 0)), 0) ** 2, n, kinks)


def circular_width(n, angle):
    return chi_mean(n) * _over_angles(lambda t: math.cos(max(t - angle, 0)), n, [angle])


def orthant_width(n):
    """E‖g₊‖, less the smallest |gᵢ| when every coordinate is negative."""
    positive = sum(math.comb(n, k) * chi_mean(k) for k in range(1, n + 1))
    smallest = integrate.quad(lambda x: (2 * stats.norm.sf(x)) ** n, 0, np.inf)[0]
    return (positive - smallest) / 2**n
