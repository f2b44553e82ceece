"""What the pictures share. Styles are set artist by artist, so matplotlib's settings never change."""

from __future__ import annotations

from collections.abc import Sequence
from io import BytesIO
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.figure import Figure
from matplotlib.patheffects import withStroke
from matplotlib.ticker import MaxNLocator

from coneverify.arrays import Array
from coneverify.errors import InputError

# Okabe and Ito's colours, which stay distinct under the common kinds of colour blindness.
BLUE, ORANGE, GREEN, PINK, RED, SKY = "#0072B2", "#E69F00", "#009E73", "#CC79A7", "#D55E00", "#56B4E9"
PALETTE = (BLUE, ORANGE, GREEN, PINK, RED, SKY)
INK, GREY = "#1A1A1A", "#707070"
SMALL, LARGE = 14, 17

PLAIN: dict[str, Any] = {"parse_math": False, "usetex": False}
"""Text properties under which a `$` in a user's label is a dollar sign."""

_LONGEST_NAME = 24


class Picture(Figure):
    """A figure that shows itself in a notebook. Pyplot does not hold it, so it needs no closing."""

    def _repr_png_(self) -> bytes:
        self.savefig(png := BytesIO(), format="png")
        return png.getvalue()


def canvas(ax: Axes | None, size: tuple[float, float] = (7.5, 5.5)) -> Axes:
    """The axes given, or those of a new figure."""
    if ax is None:
        return Picture(figsize=size, layout="constrained").add_subplot()
    if not isinstance(ax, Axes) or ax.name != "rectilinear":
        raise InputError(f"ax must be ordinary two-dimensional matplotlib axes, not {ax!r}")
    return ax


def panels(
    ax: Axes | None,
    layout: str,
    size: tuple[float, float],
    height_ratios: Sequence[float] | None = None,
) -> dict[Any, Axes]:
    """Several axes in the place of one; `layout` is a mosaic, such as "ab;cc"."""
    host = canvas(ax, size)
    if (place := host.get_subplotspec()) is None:
        raise InputError("this picture has several panels, so ax must come from subplots")
    figure, cells = figure_of(host), np.array([list(row) for row in layout.split(";")])
    host.remove()
    grid, axes = place.subgridspec(len(cells), cells.shape[1], height_ratios=height_ratios), {}
    for name in dict.fromkeys(cells.flat):
        rows, columns = np.nonzero(cells == name)
        axes[name] = figure.add_subplot(grid[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1])
    return axes


def figure_of(ax: Axes) -> Figure:
    figure = ax.figure.figure
    assert isinstance(figure, Figure)
    return figure


def frame(ax: Axes, xlabel: str = "", ylabel: str = "") -> None:
    """Large type, and no box."""
    ax.spines[["top", "right"]].set_visible(False)
    ax.tick_params(labelsize=SMALL)
    for axis, label in ((ax.xaxis, xlabel), (ax.yaxis, ylabel)):
        axis.set_label_text(label, fontsize=LARGE, **PLAIN)
        axis.get_offset_text().set_fontsize(SMALL)


def heading(ax: Axes, text: str) -> None:
    ax.set_title(text, fontsize=LARGE, **PLAIN)


def legend(ax: Axes, entries: Sequence[tuple[Artist, str]], is_below: bool = False) -> None:
    """A legend inside a chart, or below a drawing."""
    if not entries:
        return
    handles, names = zip(*entries, strict=True)
    columns = 3 if len(names) == 3 and sum(map(len, names)) < 32 else 2
    below = {"loc": "upper center", "bbox_to_anchor": (0.5, 0), "ncols": columns, "frameon": False}
    style: dict[str, Any] = below if is_below else {"edgecolor": "none", "framealpha": 0.9}
    box = ax.legend(handles, names, fontsize=SMALL, columnspacing=1.2, handletextpad=0.5, **style)
    for text in box.get_texts():
        text.set(**PLAIN)


def colour_bar(ax: Axes, colours: ScalarMappable, label: str = "") -> None:
    bar = ax.figure.colorbar(colours, ax=ax, shrink=0.8)
    bar.locator = MaxNLocator(6, steps=[1, 2, 5, 10])
    frame(bar.ax, ylabel=label)


def tag(ax: Axes, text: str, place: Array, away: Array, gap: float = 6, **style: Any) -> None:
    """Write beside `place`, `gap` points off in the direction `away`, legibly on any background."""
    x, y = away / np.hypot(*away) if away.any() else (0.0, -1.0)
    ax.annotate(
        text,
        (place[0], place[1]),
        (gap * x, gap * y),
        textcoords="offset points",
        ha="left" if x > 0.4 else "right" if x < -0.4 else "center",
        va="bottom" if y > 0.4 else "top" if y < -0.4 else "center",
        path_effects=[withStroke(linewidth=3.5, foreground="white")],
        annotation_clip=False,
        **{"fontsize": LARGE, "color": INK, "zorder": 9, **PLAIN, **style},
    )


def shortened(label: object) -> str:
    """A user's label, cut so that it cannot crowd out the picture."""
    text = " ".join(str(label).split())
    return text if len(text) <= _LONGEST_NAME else text[: _LONGEST_NAME - 1] + "…"


def number(value: float, digits: int = 4) -> str:
    return f"{value + 0.0:.{digits}g}".replace("-", "−")


def numbers(values: Sequence[float], spread: float) -> list[str]:
    """Values with enough digits to show a thousandth of `spread`, and none of rounding's."""
    if not spread > 0:
        return [number(value) for value in values]
    last = int(np.floor(np.log10(spread))) - 2
    rounded = [round(float(value), -last) for value in values]
    return [number(x, min(max(int(np.log10(abs(x) or 1)) - last + 1, 4), 16)) for x in rounded]


def expect(value: Any, kind: type, name: str, source: str) -> None:
    """Refuse an argument that is not the result of the function `source`."""
    if not isinstance(value, kind):
        raise InputError(f"{name} must be a result of {source}, not {type(value).__name__}")
