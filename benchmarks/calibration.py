"""How often 95% intervals cover, and how often `cross_check` alarms on a correct cone.

Run from the project's root: python -m benchmarks.calibration [coverage | alarms | volumes] [RUNS]
"""

import math
import sys

import numpy as np

from coneverify.cones import PSD, Circular, Monotone, Orthant
from coneverify.geometry import cross_check, gaussian_width, intrinsic_volumes, statistical_dimension
from tests.geometry.helpers import (
    Rotated,
    RotatedWithForm,
    circular_dimension,
    circular_width,
    harmonic,
    orthant_width,
)


def coverage_cases():
    """Name, estimator, cone, true value and rtol. The looser the rtol, the earlier a run stops."""
    delta, width = statistical_dimension, gaussian_width
    steps = Monotone(2, nonnegative=True)
    return [
        ("δ monotone 20, trace", delta, Monotone(20), harmonic(20), 0.01),
        ("δ monotone 20, trace, first round", delta, Monotone(20), harmonic(20), 0.1),
        ("δ monotone 20, projection only", delta, Rotated(Monotone(20)), harmonic(20), 0.02),
        ("δ nonnegative monotone 30", delta, Monotone(30, nonnegative=True), harmonic(30) / 2, 0.04),
        ("δ circular 10, 0.5", delta, Circular(10, 0.5), circular_dimension(10, 0.5), 0.005),
        ("δ circular 4, 0.3", delta, Circular(4, 0.3), circular_dimension(4, 0.3), 0.01),
        (
            "δ circular 10, projection only",
            delta,
            Rotated(Circular(10, 0.5)),
            circular_dimension(10, 0.5),
            0.01,
        ),
        ("w orthant 5", width, Orthant(5), orthant_width(5), 0.01),
        ("w 0 ≤ x₁ ≤ x₂", width, steps, circular_width(2, math.pi / 8), 0.02),
        ("w circular 10, 0.5", width, Circular(10, 0.5), circular_width(10, 0.5), 0.01),
        ("w circular 20, 0.01", width, Circular(20, 0.01), circular_width(20, 0.01), 0.01),
    ]


def coverage(estimator, cone, truth, rtol, runs):
    results = (estimator(cone, rtol, method="monte_carlo", rng=seed) for seed in range(runs))
    return np.mean([result.interval[0] <= truth <= result.interval[1] for result in results])


def alarm_cases():
    return {
        "orthant 3": Orthant(3),
        "monotone 8": Monotone(8),
        "circular 4, 0.1": Circular(4, 0.1),
        "PSD 3, projection only": Rotated(PSD(3)),
        "ray, projection only": Rotated(Monotone(1, nonnegative=True)),
    }


def alarms(cone, runs):
    """Runs take turns between the fewest samples and the default."""
    return sum(
        not cross_check(cone, samples=(256, None)[seed % 2], rng=seed).ok for seed in range(runs)
    )


def volume_errors(cone, hidden, runs):
    """The largest error, and the share of volumes above 0.01 that are within two standard errors."""
    truth = cone.known_volumes()
    fits = [intrinsic_volumes(hidden, rng=seed) for seed in range(runs)]
    errors = np.array([np.abs(fit.values - truth) for fit in fits])
    within = errors <= 2 * np.array([fit.stderr for fit in fits])
    return errors.max(), within[:, truth > 0.01].mean()


def main(study="coverage", runs="1000"):
    runs = int(runs)
    if study == "coverage":
        for name, *case in coverage_cases():
            print(f"{name:36}{coverage(*case, runs):.1%}", flush=True)
    elif study == "alarms":
        for name, cone in alarm_cases().items():
            print(f"{name:36}{alarms(cone, runs)} of {runs}", flush=True)
    else:
        cones = [Orthant(6), Orthant(100), Monotone(30), Circular(5, 0.4), Circular(40, 0.6)]
        for cone in cones:
            for hidden in (Rotated(cone), RotatedWithForm(cone))[: 1 + cone.form.is_polyhedral]:
                error, within = volume_errors(cone, hidden, runs)
                print(f"{error:.4f}  {within:6.1%}  {type(hidden).__name__:16}{cone!r}", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
