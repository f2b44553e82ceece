"""Risk against signal strength in the spiked model, for the orthant and the monotone cone.

Plain PCA finds nothing below β = 1. The smaller the cone, the weaker the signal that it recovers.
"""

import numpy as np

from coneverify.cones import Monotone, Orthant
from coneverify.geometry import sweep_signal


def main(n=200, trials=20, betas=(0, 0.25, 0.5, 0.75, 1, 1.5, 2, 4, 8)):
    ramp = np.linspace(0, 1, n) ** 2
    sweeps = []
    for cone in (Orthant(n), Monotone(n)):
        sweeps.append(sweep_signal(cone, betas, signal=ramp, trials=trials, rng=0))
        print(cone, sweeps[-1], sep="\n", end="\n\n")
    return sweeps


if __name__ == "__main__":
    main()
