"""How many Gaussian measurements ℓ1 minimisation needs: the prediction beside actual recoveries."""

import cvxpy as cp
import numpy as np

from coneverify.cones import descent
from coneverify.geometry import phase_transition


def recovery_rate(signal, measurements, trials, rng):
    """The share of random matrices A for which min ‖x‖₁ subject to Ax = A·signal returns the signal."""
    x, A = cp.Variable(signal.size), cp.Parameter((measurements, signal.size))
    problem = cp.Problem(cp.Minimize(cp.norm1(x)), [A @ x == A @ signal])
    recovered = 0
    for _ in range(trials):
        A.value = rng.standard_normal(A.shape)
        problem.solve(solver=cp.CLARABEL)
        recovered += np.linalg.norm(x.value - signal) < 1e-4
    return recovered / trials


def main(n=60, sparsity=6, trials=200, measurements=range(8, 34, 2)):
    rng = np.random.default_rng(0)
    signal = np.r_[np.ones(sparsity), np.zeros(n - sparsity)]
    transition = phase_transition(descent(cp.norm1, signal), rng=rng)
    predicted = transition.probability[list(measurements)]
    observed = np.array([recovery_rate(signal, m, trials, rng) for m in measurements])
    print(transition)
    print(f"{'measurements':>12}{'predicted':>11}{'recovered':>11}")
    for row in zip(measurements, predicted, observed, strict=True):
        print("{:12}{:11.3f}{:11.3f}".format(*row))
    return predicted, observed


if __name__ == "__main__":
    main()
