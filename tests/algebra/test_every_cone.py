import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import cvxpy as cp
import numpy as np
import pytest

from coneverify import Cone, check_cone
from coneverify.cones import Orthant
from tests.algebra.examples import EXAMPLES, assert_same_cone, gaussian


@pytest.mark.parametrize("name", EXAMPLES)
def test_cone_obeys_the_laws_and_agrees_with_cvxpy(name):
    cone = EXAMPLES[name]()
    report = check_cone(cone, samples=12, tol=1e-11, rng=0)
    assert report.ok, report
    y = gaussian(4, cone.ambient_dim)
    inside, traces = cone.project_with_trace_flat(y)
    np.testing.assert_allclose(inside, cone.project_flat(y), rtol=0, atol=1e-12)
    np.testing.assert_allclose(traces, [cone.derivative_flat(row).trace() for row in y], atol=1e-6)
    assert_same_cone(pickle.loads(pickle.dumps(cone)), cone, count=2)
    if cone.form is not None:
        assert cone.project(np.empty((0, *cone.shape))).shape == (0, *cone.shape)
        x = cp.Variable(cone.shape, symmetric=cone.symmetric)
        constraints = cone.constraints(x)
        target = cone.unflatten(y[0])
        cp.Problem(cp.Minimize(cp.sum_squares(x - target)), constraints).solve(cp.CLARABEL)
        np.testing.assert_allclose(x.value, cone.project(target), atol=5e-4)
        assert_same_cone(Cone.from_cvxpy(x, constraints), cone, count=2)


@pytest.mark.parametrize("name", ["intersection", "product", "cvxpy, l1 cone", "order", "sum"])
def test_four_threads_share_a_fresh_cone(name):
    cone = EXAMPLES[name]()
    y = gaussian(8, 2, cone.ambient_dim)
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(cone.project, y))
    np.testing.assert_allclose(results, EXAMPLES[name]().project(y), rtol=0, atol=1e-12)


FRESH_PROCESS = """
import pickle, sys
import coneverify.cones
assert not {"cvxpy", "numba", "networkx"} & set(sys.modules)
cone, others = pickle.load(sys.stdin.buffer)
results = [other.project_flat(y) for other, y in others]
assert "cvxpy" not in sys.modules
import cvxpy as cp
free = coneverify.Cone.from_cvxpy(cp.Variable(3), [])
pickle.dump(((cone * free).project([1, 1, 1, -5, -5, -5]), results), sys.stdout.buffer)
"""


def test_cones_work_in_a_fresh_process_where_variable_ids_start_again():
    x = cp.Variable(3)
    cone = Cone.from_cvxpy(x, [x >= 0])
    names = ["cvxpy, signs", "cvxpy, tied matrix", "polar, psd", "descent, nuclear", "tangent, psd"]
    others = [(other, gaussian(other.ambient_dim)) for other in (EXAMPLES[name]() for name in names)]
    command = [sys.executable, "-c", FRESH_PROCESS]
    done = subprocess.run(command, input=pickle.dumps((cone, others)), capture_output=True)
    assert done.returncode == 0, done.stderr.decode()
    joined, results = pickle.loads(done.stdout)
    assert joined.tolist() == [1, 1, 1, -5, -5, -5]
    for (other, y), result in zip(others, results, strict=True):
        np.testing.assert_allclose(result, other.project_flat(y), rtol=0, atol=1e-13)
    assert_same_cone(cone, Orthant(3))
