"""Under a cap on memory and time, input past a limit is refused and large input within it fits."""

import resource
import subprocess
import sys

PRELUDE = """
import numpy as np
from scipy import sparse
from coneverify import *
from coneverify.cli import main
from coneverify.cones import *
from coneverify.geometry import packing_numbers

def identity(n):
    return sparse.eye_array(n, format="csr")
"""
HUGE_CONES = [
    *(f"{family}(10**9)" for family in ("Orthant", "Monotone", "ConvexSequence", "SecondOrder")),
    "Circular(10**9, 0.5)",
    "PSD(10**4)",
]
ESTIMATORS = ["statistical_dimension", "gaussian_width", "intrinsic_volumes", "cross_check"]
PAST_A_LIMIT = [
    *HUGE_CONES,
    "Cone.from_cvxpy(__import__('cvxpy').Variable(10**9), [])",
    "PSD(300).derivative(np.diag(np.arange(300) - 149.5))",
    "type('Own', (Cone,), {'shape': (10**5,), 'project': lambda _, y: y})().derivative(np.ones(10**5))",
    *(f"{estimator}(ConvexSequence(5), samples=10**12)" for estimator in ESTIMATORS),
    *(f"{estimator}(ConvexSequence(10**6), samples=10**6)" for estimator in ESTIMATORS),
    "intrinsic_volumes(SecondOrder(10**6), method='monte_carlo')",
    "sweep_signal(Orthant(5), [1.0], trials=10**9)",
    "sweep_signal(ConvexSequence(10**6), [1.0])",
    "packing_numbers(Orthant(5), samples=10**9)",
    "maximize(identity(3), Orthant(3), restarts=10**9)",
    "maximize(identity(10**5), Orthant(10**5), restarts=10**4)",
    "maximize(identity(3), Orthant(3), n_jobs=10**6)",
    "stationary_points(identity(10**5), Orthant(10**5))",
    "copositivity(identity(10**5))",
]


def capped(code):
    """What the code prints, with 1 GB of memory and a minute of processor time."""

    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (10**9, 10**9))
        resource.setrlimit(resource.RLIMIT_CPU, (60, 60))

    command = [sys.executable, "-c", PRELUDE + code]
    result = subprocess.run(command, preexec_fn=cap, capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stderr
    return result


def test_calls_past_a_limit_are_refused():
    # One process runs them all, as imports take most of the time.
    code = f"""
for call in {PAST_A_LIMIT}:
    try:
        eval(call)
        print("nothing")
    except Exception as error:
        print(type(error).__name__)
"""
    raised = dict(zip(PAST_A_LIMIT, capped(code).stdout.split(), strict=True))
    assert {call: name for call, name in raised.items() if name != "LimitError"} == {}


def test_the_command_line_refuses_huge_cones():
    cones = [
        f"{name} --dim {10**9}" for name in ("orthant", "monotone", "convex", "soc", "circular:0.5")
    ]
    commands = [
        f"{job} --cone {cone}" for job in ("dimension", "check") for cone in [*cones, "psd:10000"]
    ]
    result = capped(f"for command in {commands}: print(int(main(command.split())))")
    assert result.stdout.split() == ["2"] * len(commands)
    assert result.stderr.count("limit") == len(commands)


def test_a_sparse_problem_of_100_000_coordinates_fits():
    # A nonnegative block beside smaller noise: the maximum is the block's Perron vector, of value 30.
    code = """
n, rng = 100_000, np.random.default_rng(0)
places = rng.integers(n - 30, size=(2, 3 * n))
half = sparse.csr_array((rng.uniform(-1, 1, 3 * n), places), (n - 30, n - 30))
X = sparse.block_diag([np.ones((30, 30)), half + half.T - 2 * identity(n - 30)], format="csr")
best = maximize(X, Orthant(n), restarts=2, rng=0)
found = certify(X, best.point, Orthant(n), time_limit=np.inf)
print(best.is_local_max, found.verdict, found.proved, round(found.value, 9))
"""
    assert capped(code).stdout.split() == ["True", "strict_local_max", "False", "30.0"]
