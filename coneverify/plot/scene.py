"""Cones and arrows in two or three dimensions, seen from one side.

Space is projected here rather than by mplot3d: convex bodies then get exact outlines and dashed hidden
edges, and every picture fits ordinary axes.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, TypeAlias

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.colors import to_hex, to_rgb, to_rgba
from matplotlib.patches import FancyArrowPatch, Polygon
from matplotlib.patches import Patch as Swatch
from numpy.typing import ArrayLike
from scipy.spatial import ConvexHull

from coneverify.arrays import Array, Mask, real_array, unit
from coneverify.cones.base import Cone
from coneverify.errors import InputError
from coneverify.plot.patch import Patch, frame_about, padded
from coneverify.plot.style import GREY, INK, SMALL, legend, shortened, tag

View: TypeAlias = tuple[float, float]
"""Elevation and azimuth, in degrees."""

_AXIS_LENGTH = 1.25
_SHADES = 16
_LIGHT = unit(np.array([-0.6, 0.7, 0.4]))
_SUBSCRIPTS = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")


@dataclass(frozen=True, eq=False)
class Body:
    """A cone, cut off at `radius` from its `apex`."""

    name: str
    patch: Patch
    colour: str
    radius: float = 1.0
    apex: Array = field(default_factory=lambda: np.zeros(3))


class Scene:
    """Draws `bodies` in the space of `cone`. The default `view` also shows the vectors `sights`."""

    def __init__(
        self, ax: Axes, cone: Cone, bodies: list[Body], sights: Array, view: View | None
    ) -> None:
        self.ax = ax
        eye = np.eye(3)[2]
        if cone.ambient_dim == 3:
            eye = _best_eye(bodies, sights) if view is None else _eye(*_checked(view))
        self.camera = frame_about(eye)
        ax.set_aspect("equal")
        ax.set_axis_off()
        ax.margins(0.06)
        ax.update_datalim([(0, -0.2), (0, 0.2)])
        reached = np.vstack(
            [np.full(3, -0.2), sights, *(b.apex + b.radius * b.patch.rim for b in bodies)]
        )
        axes = zip(_axis_names(cone), _AXIS_LENGTH * np.eye(3), reached.min(axis=0), strict=False)
        for name, axis, lowest in axes:
            self.line(np.array([0.8 * lowest * axis, axis]), color=GREY, lw=0.9, zorder=0)
            tag(ax, name, self.seen(axis), self.seen(axis), color=GREY, fontsize=SMALL + 1)
        for body in bodies:
            self._draw(body)
        swatches = [Swatch(fc=to_rgba(b.colour, 0.35), ec=b.colour, lw=2) for b in bodies]
        legend(ax, list(zip(swatches, [body.name for body in bodies], strict=True)), is_below=True)

    def seen(self, points: Array) -> Array:
        """Where points of space fall on the page."""
        return padded(points) @ self.camera[:2].T

    def line(self, points: Array, **style: Any) -> None:
        self.ax.plot(*self.seen(points).T, **style)

    def arrow(self, tip: Array, name: str, colour: str) -> None:
        """A named arrow from the origin."""
        x, y = end = self.seen(tip)
        colour = to_hex(
            tuple(0.7 * np.array(to_rgb(colour)))
        )  # to stand out from a cone of that colour
        style: dict[str, Any] = {
            "color": colour,
            "lw": 3,
            "mutation_scale": 22,
            "shrinkA": 0,
            "shrinkB": 0,
        }
        self.ax.add_patch(
            FancyArrowPatch((0, 0), (x, y), arrowstyle="-|>", zorder=7, gid=name, **style)
        )
        tag(self.ax, name, end, end, color=colour, fontweight="bold")

    def dot(self, point: Array, name: str) -> None:
        self.line(point[None], marker="o", ms=10, color=INK, mec="white", zorder=8, gid=name)
        tag(self.ax, name, self.seen(point), np.array([1.0, -1.0]), fontweight="bold")

    def _draw(self, body: Body) -> None:
        patch, apex = body.patch, body.apex
        depth = 3 + float((apex + body.radius * patch.centre / 2) @ self.camera[2])
        stroke = {"color": body.colour, "zorder": depth, "gid": body.name, "solid_capstyle": "round"}
        if patch.span == 0:
            self.line(apex[None], marker="o", ms=12, **stroke)
            return
        surface = patch.mesh(24)[0] if patch.span == 3 else patch.rim
        page = self.seen(apex + body.radius * np.r_[np.zeros((1, 3)), surface])
        # Joggling lets Qhull outline a body that is seen edge on.
        outline = page[ConvexHull(page, qhull_options="QJ").vertices] if patch.span > 1 else page
        tint, weight = to_rgba(body.colour, 0.22), 1.5 if patch.span == 3 else 0.5
        self.ax.add_patch(
            Polygon(outline, fc=tint, ec=body.colour, lw=weight, zorder=depth, gid=body.name)
        )
        shown = np.ones(len(patch.corners), bool)
        if patch.span == 3 and len(patch.rim):
            shown = self._draw_sides(body, depth)
        for corner, is_shown in zip(patch.corners, shown, strict=True):
            ray = np.array([apex, apex + body.radius * corner])
            weight = 5 if patch.span == 1 else 3 if is_shown else 1.5
            self.line(ray, lw=weight, ls="-" if is_shown else "--", **stroke)

    def _draw_sides(self, body: Body, depth: float) -> Mask:
        """Shade the sides that face the viewer and draw the rim. Returns which corners are in view."""
        rim, eye = body.patch.rim, self.camera[2]
        normals = unit(np.cross(rim[1:], rim[:-1]))
        is_front = normals @ eye > 0
        page = self.seen(body.apex + body.radius * rim)
        darkness = np.ceil(_SHADES * (1.2 - normals @ self.camera.T @ _LIGHT) / 2.2) * is_front
        # A translucent layer for each shade covers all sides that dark: tiles would show seams.
        layers = [
            np.vstack([self.seen(body.apex), page[start : stop + 1]])
            for shade in range(_SHADES)
            for start, stop in np.flatnonzero(np.diff(np.r_[0, darkness > shade, 0])).reshape(-1, 2)
        ]
        tint = to_rgba(body.colour, 0.55 / _SHADES)
        self.ax.add_collection(PolyCollection(layers, fc=tint, ec="none", zorder=depth))
        is_beside_front = np.r_[is_front, is_front[0]] | np.r_[is_front[-1], is_front]
        is_shown = is_beside_front | (rim @ eye > 0)
        style: dict[str, Any] = {"color": body.colour, "zorder": depth, "gid": body.name}
        self.ax.plot(*page.T, lw=1.2, ls="--", **style)
        self.ax.plot(*np.where(is_shown, page.T, np.nan), lw=2, **style)
        return np.asarray(is_beside_front[(body.patch.corners @ rim.T).argmax(axis=1)])


def _axis_names(cone: Cone) -> list[str]:
    if cone.labels is not None:
        return [shortened(label) for label in cone.labels]
    if cone.symmetric:
        return ["x₀₀", "√2 x₀₁", "x₁₁"][: cone.ambient_dim]
    return [f"x{index}".translate(_SUBSCRIPTS) for index in range(cone.ambient_dim)]


def _checked(view: View) -> Array:
    if (angles := real_array(view, "view")).shape != (2,):
        raise InputError(f"view must be (elevation, azimuth) in degrees, not {view!r}")
    return angles


def _eye(elevation: ArrayLike, azimuth: ArrayLike) -> Array:
    up, around = np.radians(elevation), np.radians(azimuth)
    return np.stack([np.cos(up) * np.cos(around), np.cos(up) * np.sin(around), np.sin(up)], axis=-1)


def _best_eye(bodies: list[Body], sights: Array) -> Array:
    """The direction that hides the least: no ray end on or behind another, and no side edge on."""
    elevation, azimuth = (grid.ravel() for grid in np.meshgrid([15, 22, 30], np.arange(-175, 180, 5)))
    eyes = _eye(elevation, azimuth)
    rays = np.vstack(
        [np.eye(3), sights, *(b.patch.corners for b in bodies if len(b.patch.corners) < 7)]
    )
    rays = unit(rays[rays.any(axis=1)])
    planes = np.cross(rays[:, None], rays).reshape(-1, 3)
    planes = planes[np.linalg.norm(planes, axis=1) > 0.1]
    cost = np.mean(1 / (0.08 + np.abs(eyes @ unit(planes).T)), axis=1)
    cost += np.mean(0.5 / (1.02 - np.abs(eyes @ rays.T)), axis=1)
    for patch in (body.patch for body in bodies if body.patch.span > 1 and len(body.patch.rim)):
        if patch.span == 2:
            cost += 4 * (1 - np.abs(eyes @ unit(np.cross(patch.rim[0], patch.rim[1])))) ** 2
        else:  # from the side, so that the apex is seen, and a little from above the rim
            cost += 12 * (np.abs(eyes @ patch.centre) - 0.3) ** 2
        if patch.span == 3 and len(patch.corners) > 1:
            sides = unit(np.cross(patch.rim[1:], patch.rim[:-1]))
            cost += 12 * np.mean(np.exp(-((eyes @ sides.T / 0.2) ** 2)), axis=1)
    if bodies[0].patch.span == 3:
        cost -= eyes @ bodies[0].patch.centre
    return np.asarray(eyes[np.argmin(cost + 0.002 * np.abs(azimuth + 50))])
