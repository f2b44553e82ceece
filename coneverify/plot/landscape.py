"""The objective over a cone's patch of the sphere."""

from __future__ import annotations

from collections.abc import Callable
from itertools import product
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from matplotlib.tri import Triangulation

from coneverify.arrays import Array, unit
from coneverify.certificate.result import Certificate
from coneverify.checker.document import Verdict
from coneverify.cones.base import Cone
from coneverify.errors import InputError
from coneverify.optimality.quadratic import Quadratic
from coneverify.plot import style
from coneverify.plot.patch import Patch, angle, frame_about, padded, trace
from coneverify.plot.stationary import certified_points
from coneverify.search.starts import ZERO_CONE

_MARKERS = {
    Verdict.STRICT_LOCAL_MAX: ("strict local maximum", "*", 26, "white"),
    Verdict.PLATEAU: ("plateau", "s", 14, style.SKY),
    Verdict.NOT_LOCAL_MAX: ("stationary, not a maximum", "X", 17, style.RED),
    Verdict.UNDECIDED: ("undecided", "o", 15, style.PINK),
}
_MOST_CORNERS = 8
_SIDES = unit(np.array([[0.0, 1], [0, -1], [1, 0], [-1, 0], [1, 1], [-1, 1], [1, -1], [-1, -1]]))
_OBJECTIVE = "⟨v, Xv⟩"

_Placer = Callable[[Array], Array]


def objective(X: Any, cone: Cone, *, ax: Axes | None = None) -> Figure:
    """⟨v, Xv⟩ over the unit vectors of a cone in up to three dimensions, with its stationary points.

    A solid cone's patch is an equal-area map, and a flat cone's is a graph along its arc. Each
    stationary point carries its value and the verdict of `certify`. A continuum is not outlined.
    """
    patch, quadratic = trace(cone), Quadratic(X, cone)
    if patch.span == 0:
        raise InputError(ZERO_CONE)
    certificates = certified_points(quadratic, patch)
    ax = style.canvas(ax, (7.5, 6.2))
    place, spread = (_map if patch.span == 3 else _graph)(ax, quadratic, patch)
    _mark(ax, certificates, place, spread, is_map=patch.span == 3)
    return style.figure_of(ax)


def _values(quadratic: Quadratic, points: Array) -> Array:
    flat = points[:, : quadratic.size]
    return np.asarray(quadratic.user_value(np.vecdot(flat, quadratic.apply(flat))))


def _map(ax: Axes, quadratic: Quadratic, patch: Patch) -> tuple[_Placer, float]:
    camera = frame_about(patch.centre)

    def place(points: Array) -> Array:
        x, y, _ = camera @ points.T
        bearing, radius = np.arctan2(y, x), 2 * np.sin(angle(points, patch.centre) / 2)
        return np.asarray(np.c_[radius * np.cos(bearing), radius * np.sin(bearing)])

    points, triangles = patch.mesh(40)
    page, values = place(points), _values(quadratic, points)
    mesh, spread = Triangulation(page[:, 0], page[:, 1], triangles), float(np.ptp(values))
    if spread <= 1e-13 * np.abs(values).max():  # constant, but for rounding
        values, spread = np.full_like(values, values[0]), 0.0
        levels = values[0] + (abs(values[0]) or 1) * np.array([-0.5, 0.5])
    else:
        levels = np.asarray(
            MaxNLocator(18, steps=[1, 2, 2.5, 5, 10]).tick_values(values.min(), values.max())
        )
    style.colour_bar(ax, ax.tricontourf(mesh, values, levels, cmap="viridis"), _OBJECTIVE)
    ax.plot(*place(patch.rim).T, color=style.INK, lw=2)
    landmarks = _landmarks(patch)
    for point, spot in zip(landmarks, place(landmarks), strict=True):
        ax.plot(*spot, "o", color=style.INK, ms=5)
        away = np.array([0.0, np.sign(spot[1] + 1e-9)]) if abs(spot[1]) > 0.3 * abs(spot[0]) else spot
        style.tag(ax, _direction(point, quadratic, patch), spot, away, gap=16, fontsize=style.SMALL)
    ax.use_sticky_edges = False
    ax.margins(0.13)
    ax.set_aspect("equal")
    ax.set_axis_off()
    return place, spread


def _landmarks(patch: Patch) -> Array:
    """Points to name on a map: its corners, then simple directions that lie well apart on its rim."""
    if not len(patch.rim):
        return np.eye(3)
    chosen = list(patch.corners[:: 1 + len(patch.corners) // (_MOST_CORNERS + 1)])
    size = patch.size
    simple = unit(np.array(sorted(product((1.0, 0.0, -1.0), repeat=3), key=np.count_nonzero)[1:]))
    is_on_rim = angle(simple[:, None], patch.rim).min(axis=1) < size / 50
    for wanted, candidates in ((4, simple[is_on_rim]), (2, patch.rim[[0, len(patch.rim) // 2]])):
        for point in candidates if len(patch.corners) < 3 else ():
            if len(chosen) < wanted and all(angle(point, other) > size for other in chosen):
                chosen.append(point)
    return np.array(chosen)


def _graph(ax: Axes, quadratic: Quadratic, patch: Patch) -> tuple[_Placer, float]:
    arc = patch.rim
    along = np.degrees(np.r_[0, np.cumsum(angle(arc[1:], arc[:-1]))])

    def place(points: Array) -> Array:
        nearest = (points @ arc.T).argmax(axis=1)
        return np.asarray(np.c_[along[nearest], _values(quadratic, points)])

    values = _values(quadratic, arc)
    ax.plot(along, values, "-" if patch.span == 2 else "o", color=style.BLUE, lw=3.5)
    ticks = np.unique(np.linspace(0, len(arc) - 1, 3 if quadratic.size == 3 else 5).astype(int))
    style.frame(ax, "the direction of v", _OBJECTIVE)
    ax.set_xticks(along[ticks], [_direction(point, quadratic, patch) for point in arc[ticks]])
    ax.margins(0.08, 0.3)
    return place, float(np.ptp(values))


def _mark(
    ax: Axes, certificates: list[Certificate], place: _Placer, spread: float, is_map: bool
) -> None:
    points = np.reshape([padded(c.cone.flatten(c.point)) for c in certificates], (-1, 3))
    spots = place(points)
    entries: list[tuple[Artist, str]] = []
    for verdict, (name, marker, size, colour) in _MARKERS.items():
        if chosen := [i for i, c in enumerate(certificates) if c.verdict is verdict]:
            look = {"ms": size, "mfc": colour, "mec": style.INK, "mew": 1.5, "zorder": 10}
            entries.append((ax.plot(*spots[chosen].T, marker, gid=verdict.value, **look)[0], name))  # type: ignore[arg-type]
    taken, step = list(spots), 0.06 * ax.dataLim.width
    for spot, text in zip(spots, style.numbers([c.value for c in certificates], spread), strict=True):
        away = _free_side(spot, np.array(taken), step) if is_map else _SIDES[0]
        taken.append(spot + 1.3 * step * away)
        style.tag(ax, text, spot, away, gap=15, fontweight="bold")
    style.legend(ax, entries, is_below=is_map)


def _free_side(spot: Array, taken: Array, step: float) -> Array:
    """Where to write beside a marker: clear of other marks, and away from the names on the rim."""
    places = spot + 1.3 * step * _SIDES
    others = taken[(taken != spot).any(axis=1)]
    room = np.linalg.norm(places[:, None] - others, axis=2).min(axis=1, initial=2 * step)
    return np.asarray(_SIDES[np.argmax(4 * room - np.maximum(np.hypot(*places.T), 4 * step))])


def _direction(point: Array, quadratic: Quadratic, patch: Patch) -> str:
    """The name of the axis that the point lies on, or else its entries, scaled to a largest of 1."""
    entries = quadratic.cone.unflatten(point[: quadratic.size])
    decimals = max(2, int(1.5 - np.log10(patch.size or 1)))
    entries = np.round(entries / np.abs(entries).max(), decimals)
    if quadratic.labels is not None and np.count_nonzero(entries) == 1:
        name = quadratic.labels[int(np.abs(point).argmax())]
        return "−" * bool(entries.sum() < 0) + style.shortened(name)
    rows = (", ".join(style.number(x, decimals + 1) for x in row) for row in np.atleast_2d(entries))
    return f"({'; '.join(rows)})"
