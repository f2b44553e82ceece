"""Moreau's decomposition."""

from __future__ import annotations

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from coneverify.arrays import Array, norms, unit
from coneverify.cones.base import Cone
from coneverify.geometry.oracles import checked_cone
from coneverify.plot.entries import draw_entries, read_point
from coneverify.plot.patch import padded, trace
from coneverify.plot.scene import Body, Scene, View
from coneverify.plot.solids import SIZE
from coneverify.plot.style import BLUE, GREY, INK, PINK, canvas, figure_of, number, panels

_ZERO = 1e-9


def moreau(cone: Cone, y: ArrayLike, *, view: View | None = None, ax: Axes | None = None) -> Figure:
    """y as the sum of its projections onto the cone and onto the polar cone.

    In up to three dimensions they are arrows; beyond that, the entries of each are drawn to one scale.
    """
    flat, labels = read_point(checked_cone(cone), y, "y")
    inside = cone.project_flat(flat)
    parts = np.array([flat, inside, flat - inside])
    if cone.ambient_dim <= 3:
        return _arrows(canvas(ax, SIZE), cone, padded(parts) / (norms(flat) or 1), view)
    points = cone.unflatten(parts)
    layout, size = ("abc", (14, 5)) if points.ndim == 3 else ("a;b;c", (9, 7.5))
    axes = list(panels(ax, layout, size).values())
    names = ("y", "P(y), in the cone", "y − P(y), in the polar")
    for panel, point, length, name, colour in zip(
        axes, points, norms(parts), names, (GREY, BLUE, PINK), strict=True
    ):
        title = name + ("\n" if points.ndim == 3 else ":  ") + f"length {number(length)}"
        draw_entries(panel, point, title, colour, labels, np.abs(points).max())
    if points.ndim != 3:
        limits = np.array([panel.get_ylim() for panel in axes])
        for panel in axes:
            panel.set_ylim(limits.min(), limits.max())
    return figure_of(axes[0])


def _arrows(ax: Axes, cone: Cone, parts: Array, view: View | None) -> Figure:
    bodies = [Body("cone C", trace(cone), BLUE), Body("polar C°", trace(cone.polar()), PINK)]
    scene = Scene(ax, cone, bodies, parts, view)
    y, inside, outside = parts
    lengths = norms(parts)
    if lengths.min() <= _ZERO:
        name = "y = P(y)" if lengths[2] <= _ZERO else "y, with P(y) = 0"
        if y.any():
            scene.arrow(y, name, INK)
        else:
            scene.dot(y, "y = 0")
        return figure_of(ax)
    scene.line(np.array([inside, y, outside]), color=INK, lw=1.5, ls=":", zorder=6)
    back, out = min(0.08, lengths.min() / 2) * unit(np.array([-inside, outside]))
    scene.line(inside + np.array([back, back + out, out]), color=INK, lw=1.2, zorder=6)
    for tip, name, colour in ((inside, "P(y)", BLUE), (outside, "y − P(y)", PINK), (y, "y", INK)):
        scene.arrow(tip, name, colour)
    return figure_of(ax)
