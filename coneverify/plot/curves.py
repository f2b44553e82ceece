"""Charts of a cone's size and of what it implies: volumes, the phase transition, and risk."""

from __future__ import annotations

from collections.abc import Mapping
from itertools import cycle

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from coneverify.arrays import Array, Indices, Seed, real_array
from coneverify.cones.base import Cone
from coneverify.errors import InputError
from coneverify.geometry import (
    PhaseTransition,
    SignalSweep,
    gaussian_width,
    intrinsic_volumes,
    statistical_dimension,
)
from coneverify.parallel import generator
from coneverify.plot import style
from coneverify.plot.style import GREY, INK, PALETTE, RED, SKY, number

_MOST_BARS = 80
_Z95 = 1.96


def volumes(
    cone: Cone, *, samples: int | None = None, rng: Seed = None, ax: Axes | None = None
) -> Figure:
    """The intrinsic volumes, their mean δ, and the squared Gaussian width ω², with 95% intervals.

    `samples` is the number of Gaussian points for each quantity that has no closed form.
    """
    rng = generator(rng)
    found = intrinsic_volumes(cone, samples=samples, rng=rng)
    delta = statistical_dimension(cone, samples=samples, rng=rng)
    ax, shown = style.canvas(ax), _bulk(found.values)
    heights, errors = found.values[shown], _Z95 * found.stderr[shown]
    bars: Artist
    if shown.size <= _MOST_BARS:
        bars = ax.bar(shown, heights, color=SKY)[0]
    else:
        bars = ax.stairs(heights, np.r_[shown, shown[-1] + 1] - 0.5, color=SKY, fill=True)
    if found.samples:
        ax.vlines(shown, np.maximum(heights - errors, 0), heights + errors, color=GREY, lw=1.2)
    source = {"closed_form": "exact", "face_dimensions": "sampled"}.get(found.method, "fitted")
    line = ax.axvline(delta.value, color=INK, lw=2.5, gid="δ")
    entries = [(bars, f"volumes ({source})"), (line, "δ = " + _within(delta.value, delta.interval))]
    if delta.value > 0:  # {0} has no unit vector, and so no width
        width = gaussian_width(cone, samples=samples or found.samples or 10_000, rng=rng)
        line = ax.axvline(width.value**2, color=RED, lw=2.5, ls="--", gid="ω²")
        entries.append((line, "ω² = " + _within(width.value**2, np.square(width.interval))))
    ax.set_ylim(0, 1.4 * (heights + errors).max())
    ax.xaxis.set_major_locator(MaxNLocator(7, integer=True))
    style.frame(ax, f"dimension k, of {cone.ambient_dim:,}", "intrinsic volume vₖ")
    style.legend(ax, entries)
    return style.figure_of(ax)


def transition(
    predicted: PhaseTransition, observed: Mapping[int, float] | None = None, *, ax: Axes | None = None
) -> Figure:
    """The chance of recovery against the number of measurements, with any `observed` success rates."""
    style.expect(predicted, PhaseTransition, "predicted", "geometry.phase_transition")
    trials = real_array(list(dict({} if observed is None else observed).items()), "observed")
    if trials.size and not (0 <= trials[:, 1].min() <= trials[:, 1].max() <= 1):
        raise InputError("observed must map numbers of measurements to success rates from 0 to 1")
    ax = style.canvas(ax)
    curve = ax.plot(predicted.measurements, predicted.probability, color=PALETTE[0], lw=3.5)[0]
    line = ax.axvline(predicted.dimension, color=INK, lw=2, ls="--")
    entries = [(curve, "predicted"), (line, f"δ = {number(predicted.dimension, 3)}")]
    if trials.size:
        entries.append((ax.plot(*trials.T, "o", ms=10, mfc=PALETTE[1], mec=INK)[0], "observed"))
    ax.xaxis.set_major_locator(MaxNLocator(7, integer=True))
    style.frame(ax, "measurements m", "chance of recovery")
    style.legend(ax, entries)
    return style.figure_of(ax)


def risk(
    sweeps: SignalSweep | Mapping[str, SignalSweep], *, bounds: bool = False, ax: Axes | None = None
) -> Figure:
    """Risk against the signal strength β, for one sweep or several by name, beside plain PCA.

    Bands are 95% intervals, and plain PCA is that of the first sweep. `bounds` adds the smaller of
    Theorem 2's two bounds.
    """
    named = sweeps if isinstance(sweeps, Mapping) and sweeps else {"in the cone": sweeps}
    ax = style.canvas(ax)
    entries: list[tuple[Artist, str]] = []
    for (name, sweep), colour, marker in zip(
        named.items(), cycle(PALETTE), cycle("osD^v"), strict=False
    ):
        style.expect(sweep, SignalSweep, "each sweep", "geometry.sweep_signal")
        assert isinstance(sweep, SignalSweep)
        if not entries:
            line = _band(ax, sweep.betas, sweep.pca_risk, sweep.pca_risk_stderr, GREY, "x--")
            entries.append((line, "plain PCA"))
        entries.append(
            (_band(ax, sweep.betas, sweep.risk, sweep.risk_stderr, colour, marker + "-"), str(name))
        )
        if bounds:
            betas = np.linspace(sweep.betas.min(), sweep.betas.max(), 200)
            least = np.minimum(sweep.bounds.cone_bound(betas), sweep.bounds.spectral_bound(betas))
            entries.append((ax.plot(betas, least, ":", color=colour, lw=2.5)[0], f"bound, {name}"))
    ax.set_ylim(0, 1.04)
    style.frame(ax, "signal strength β", "risk  1 − |⟨v, v₀⟩|")
    style.legend(ax, entries)
    return style.figure_of(ax)


def _band(ax: Axes, betas: Array, means: Array, errors: Array, colour: str, look: str) -> Artist:
    betas, means, errors = np.array([betas, means, _Z95 * errors])[:, np.argsort(betas)]
    ax.fill_between(betas, means - errors, means + errors, color=colour, alpha=0.18, lw=0)
    return ax.plot(betas, means, look, color=colour, lw=3, ms=8, mew=2)[0]


def _bulk(values: Array) -> Indices:
    """Every dimension if there are few, and otherwise those around all but a sliver of the mass."""
    if values.size <= 25:
        return np.arange(values.size)
    low, high = np.searchsorted(np.cumsum(values), [1e-4, 1 - 1e-4])
    return np.arange(max(low - 3, 0), min(high + 4, values.size))


def _within(value: float, interval: tuple[float, float] | Array) -> str:
    error = max(value - interval[0], interval[1] - value)
    if not error > 1e-9 * value:
        return number(value, max(4, len(str(int(value))) + 1))
    decimals = max(-int(np.floor(np.log10(error))), 0)
    return f"{value:.{decimals}f} ± {error:.{decimals}f}"
