"""The paper's projected power iteration (14)–(15): v ← P((X + ρI)v), normalised."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice

import numpy as np

from coneverify.arrays import Array
from coneverify.optimality.quadratic import Quadratic
from coneverify.search.settling import Ending, judge
from coneverify.search.spectrum import ritz_pairs

MOST_STEPS = 20_000
_TOLERANCE = 1e-11

# After 48 Lanczos steps from a random start, the chance that λmin is missed by 5% of the spread is
# below 1e-6 for n up to a million (Kuczyński and Woźniakowski, 1992).
_LANCZOS_STEPS, _MARGIN = 48, 0.06


def safe_shift(quadratic: Quadratic, rng: np.random.Generator) -> float:
    """A ρ with ρ + λmin > 0, in the units of `quadratic.matrix`. A small one converges fastest."""
    values = ritz_pairs(quadratic, _LANCZOS_STEPS, rng)[0]
    return float(_MARGIN * max(values[-1] - values[0], quadratic.norm) - values[0])


def power_steps(quadratic: Quadratic, shift: float, point: Array) -> Iterator[tuple[Array, float]]:
    """The iterates vᵗ and the numbers λₜ = ‖P((X + ρI)vᵗ⁻¹)‖, for t = 1, 2, …"""
    while True:
        projected = quadratic.cone.project_flat(quadratic.apply(point) + shift * point)
        length = float(np.linalg.norm(projected))
        point = projected / length
        yield point, length


def iterate(quadratic: Quadratic, shift: float, start: Array) -> Ending:
    """Run the iteration to its limit, which is left as it is, even if it is a saddle."""
    point, lengths, converged = start, [], False
    for new, length in islice(power_steps(quadratic, shift, start), MOST_STEPS):
        converged = bool(np.linalg.norm(new - point) <= _TOLERANCE + quadratic.noise / length)
        point = new
        lengths.append(length)
        if converged:
            break
    ending = judge(quadratic, point, converged, len(lengths))
    return ending._replace(history=np.array(lengths) - shift)
