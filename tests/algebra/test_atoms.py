"""Homogeneous atoms: the cone f(x) ≤ t must end where CVXPY's own evaluation of f says."""

import cvxpy as cp
import numpy as np
import pytest
from scipy import sparse

from coneverify import Cone
from tests.algebra.examples import gaussian


def square(x):
    return cp.reshape(x, (2, 2), order="C")


def symmetric(x):
    return square(x) + square(x).T


def positive(x):
    return cp.diag(x[:2])


ATOMS = {
    "nuclear": lambda x: cp.normNuc(square(x)),
    "largest": lambda x: cp.sum_largest(x, 2),
    "largest eigenvalues": lambda x: cp.lambda_sum_largest(symmetric(x), 1),
    "matrix fraction": lambda x: cp.matrix_frac(x[2:], positive(x)),
    "divergence": lambda x: cp.sum(cp.kl_div(x[:2], x[2:])),
    "harmonic mean": lambda x: -cp.harmonic_mean(x),
    "geometric mean": lambda x: -cp.geo_mean(x[:3]),
    "running maximum": lambda x: cp.sum(cp.cummax(x)),
    "running sum": lambda x: cp.norm_inf(cp.cumsum(square(x), axis=1)[0]),
    "sorted weights": lambda x: cp.dotsort(x, np.array([3.0, 1, -1])),
    "mixed norm": lambda x: cp.mixed_norm(square(x), 2, 1),
    "range": cp.ptp,
    "deviation": cp.std,
    "convolution": lambda x: cp.norm1(cp.convolve(np.array([1.0, -2]), x)),
    "kronecker": lambda x: cp.sigma_max(cp.kron(gaussian(1, 2), square(x))),
    "sparse data": lambda x: cp.norm(sparse.eye_array(3, 4) @ x),
    "fraction by rows": lambda x: cp.sum(cp.quad_over_lin(square(x), x[0], axis=1)),
}


@pytest.mark.parametrize("name", ATOMS)
def test_epigraph(name):
    f, point, x = ATOMS[name], np.array([1.0, 3, 2, 0.5]), cp.Variable(5)
    cone = Cone.from_cvxpy(x, [f(x[:4]) <= x[4]])
    value = np.asarray(f(cp.Constant(point)).value).item()
    assert cone.contains([np.r_[point, value + 1e-4], np.r_[point, value - 1e-4]]).tolist() == [
        True,
        False,
    ]
