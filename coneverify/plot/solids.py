"""Cones in two or three dimensions."""

from __future__ import annotations

from collections.abc import Mapping
from itertools import cycle

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from coneverify.arrays import Array, unit
from coneverify.cones.base import Cone
from coneverify.errors import InputError
from coneverify.plot.entries import read_point
from coneverify.plot.patch import padded, trace
from coneverify.plot.scene import Body, Scene, View
from coneverify.plot.style import BLUE, GREEN, ORANGE, PALETTE, PINK, RED, canvas, figure_of

SIZE = (6.5, 6.5)
_CONTACT, _LOCAL_RADIUS = 0.62, 0.36


def cone(
    cone: Cone,
    *,
    dual: bool = False,
    polar: bool = False,
    tangent: ArrayLike | None = None,
    normal: ArrayLike | None = None,
    view: View | None = None,
    ax: Axes | None = None,
) -> Figure:
    """A cone in up to three dimensions, cut off at the unit sphere.

    Args:
        cone: Any cone; only its projection is used.
        dual: Also draw the dual cone.
        polar: Also draw the polar cone.
        tangent: A point of the cone. Its tangent cone is drawn, attached to the point's ray.
        normal: The same, for the normal cone.
        view: Elevation and azimuth in degrees. By default, the view that hides the least.
        ax: Axes to draw in.
    """
    bodies = [Body("cone C", trace(cone), BLUE)]
    if dual:
        bodies.append(Body("dual C*", trace(cone.dual()), ORANGE, 0.8))
    if polar:
        bodies.append(Body("polar C°", trace(cone.polar()), PINK, 0.8))
    contacts: list[Array] = []
    for name, x, colour, local in (
        ("tangent", tangent, GREEN, cone.tangent),
        ("normal", normal, RED, cone.normal),
    ):
        if x is not None:
            point = read_point(cone, x, name)[0]
            flat, attached = padded(point), trace(local(cone.unflatten(point)))
            contacts.append(_CONTACT * unit(flat) if flat.any() else flat)
            bodies.append(Body(f"{name} cone", attached, colour, _LOCAL_RADIUS, contacts[-1]))
    points = np.unique(np.reshape(contacts, (-1, 3)), axis=0)
    scene = Scene(canvas(ax, SIZE), cone, bodies, points, view)
    for point in points:
        scene.dot(point, "x")
    return figure_of(scene.ax)


def cones(named: Mapping[str, Cone], *, view: View | None = None, ax: Axes | None = None) -> Figure:
    """Several cones of one space, by name. Each is cut shorter than the last, so that all show."""
    if not isinstance(named, Mapping) or not named:
        raise InputError('named must be a dictionary of cones, such as {"C": cone}')
    radii = np.linspace(1, max(0.5, 1.2 - 0.2 * len(named)), len(named))
    bodies = [
        Body(str(name), trace(member), colour, radius)
        for (name, member), colour, radius in zip(named.items(), cycle(PALETTE), radii, strict=False)
    ]
    if len(dims := {member.ambient_dim for member in named.values()}) > 1:
        raise InputError(f"the cones must lie in one space, but have the dimensions {sorted(dims)}")
    first = next(iter(named.values()))
    return figure_of(Scene(canvas(ax, SIZE), first, bodies, np.empty((0, 3)), view).ax)
