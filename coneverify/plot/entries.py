"""The entries of a point in any dimension: bars, a profile, or an image for a matrix."""

from __future__ import annotations

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from coneverify.arrays import Array
from coneverify.cones.base import Cone
from coneverify.labels import Labels, split_labels
from coneverify.plot.style import INK, PLAIN, SMALL, colour_bar, frame, heading, shortened

_MOST_BARS = 100
_MOST_NAMES = 30


def read_point(cone: Cone, point: Any, name: str) -> tuple[Array, Labels | None]:
    """A point as a flat vector, matched to the cone by label if both have labels, and its labels."""
    values, labels = (
        (point, cone.labels) if cone.labels or len(cone.shape) != 1 else split_labels(point, name)
    )
    return cone.flatten_one(values, name), labels


def draw_entries(
    ax: Axes, point: Array, title: str, colour: str, labels: Labels | None, least_range: float = 0.0
) -> None:
    """The scale reaches at least `least_range`, so that rounding errors are not blown up to fill it."""
    reach = max(float(np.abs(point).max()), least_range) or 1.0
    frame(ax)
    heading(ax, title)
    ax.xaxis.set_major_locator(MaxNLocator("auto", integer=True, min_n_ticks=1))
    if point.ndim == 2 and min(point.shape) > 1:
        aspect = "equal" if max(point.shape) <= 3 * min(point.shape) else "auto"
        image = ax.imshow(point, cmap="RdBu_r", vmin=-reach, vmax=reach, aspect=aspect)  # type: ignore[arg-type]
        ax.yaxis.set_major_locator(MaxNLocator("auto", integer=True))
        ax.spines[:].set_visible(True)
        colour_bar(ax, image)
        return
    values, places = point.ravel(), np.arange(point.size)
    if values.size <= _MOST_BARS:
        ax.bar(places, values, color=colour)
    else:  # a line, unlike thin bars, keeps a lone spike visible at any length
        ax.plot(places, values, color=colour, lw=1.5, drawstyle="steps-mid")
    ax.axhline(0, color=INK, lw=0.8)
    low, high = min(values.min(), 0.0), max(values.max(), 0.0)
    spare = max(reach - (high - low), 0) / 2 + 0.06 * reach
    ax.set_ylim(low - spare, high + spare)
    ax.margins(x=0.01)
    if labels is not None and len(labels) == values.size:
        named = _named_places(values)
        names = [shortened(labels[place]) for place in named]
        is_crowded = len(names) * max(map(len, names)) > 50
        slant: dict[str, Any] = (
            {"rotation": 45, "ha": "right", "rotation_mode": "anchor"} if is_crowded else {}
        )
        ax.set_xticks(named, names, **PLAIN, **slant)
        ax.tick_params(axis="x", labelsize=SMALL - 3 * (len(names) > 16))


def _named_places(values: Array) -> list[int]:
    """Every place if there are few, and otherwise the largest entries whose names do not collide."""
    if values.size <= _MOST_NAMES:
        return list(range(values.size))
    sizes, places, gap = np.abs(values), [], int(np.ceil(values.size / 16))
    while sizes.max() >= 0:
        places.append(place := int(sizes.argmax()))
        sizes[max(place - gap + 1, 0) : place + gap] = -1
    return sorted(places)
