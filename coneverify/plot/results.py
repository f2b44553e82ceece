"""What `certify` and `maximize` found, in any dimension."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from coneverify.certificate.result import Certificate
from coneverify.checker.document import Verdict
from coneverify.plot.entries import draw_entries
from coneverify.plot.style import (
    BLUE,
    GREEN,
    GREY,
    INK,
    LARGE,
    ORANGE,
    RED,
    expect,
    figure_of,
    frame,
    heading,
    number,
    numbers,
    panels,
    tag,
)
from coneverify.search.result import Maximum

_MOST_MAXIMA = 6
_ROUNDING = 1e-12


def certificate(certificate: Certificate, *, ax: Axes | None = None) -> Figure:
    """The verdict, the entries of v and of μ = λv − Xv, and λ beside the values it is compared with."""
    expect(certificate, Certificate, "certificate", "certify")
    c, is_matrix = certificate, certificate.point.ndim == 2
    layout, heights = ("ss;vm", (2, 4)) if is_matrix else ("s;v;m", (3, 3, 3))
    axes = panels(ax, layout, (10, 7.5 + 2 * (c.labels is not None)), height_ratios=heights)
    draw_entries(axes["v"], c.point, "the point v", BLUE, c.labels)
    margin = c.margin if c.margin is not None and math.isfinite(c.margin) else None
    size, title = float(np.abs(c.multiplier).max()), "the multiplier μ = λv − Xv"
    is_zero = size <= _ROUNDING * (abs(c.value) + abs(margin or 0))
    if is_zero and size:
        title += (
            f"\n(no entry above {number(size, 1)})" if is_matrix else f" (at most {number(size, 1)})"
        )
    draw_entries(axes["m"], c.multiplier, title, ORANGE, c.labels, float(is_zero))

    rows = [
        ("upper bound", c.upper_bound, GREY),
        ("a better point", c.better_value, RED),
        ("λ at v", c.value, BLUE),
        ("λ − margin", None if margin is None else c.value - margin, GREEN),
    ]
    finite = [row for row in rows if row[1] is not None and math.isfinite(row[1])]
    _ladder(axes["s"], finite, c.value, size)
    notes = ["no margin" if c.margin is None else f"margin {number(c.margin).replace('inf', '∞')}"]
    if c.verdict is Verdict.PLATEAU:
        notes = ["margin 0 to within rounding"]
    if c.scope == "global":
        notes.append({True: "global", False: "not global", None: "global undecided"}[c.is_global])
    heading(axes["s"], f"{str(c).splitlines()[0]}\n{', '.join(notes)}")
    axes["s"].title.set_fontweight("bold")
    return figure_of(axes["s"])


def maximum(result: Maximum, *, ax: Axes | None = None) -> Figure:
    """The best point, the local maxima with the starts that reached each, and any history."""
    expect(result, Maximum, "result", "maximize")
    axes = panels(ax, "v;s" if result.history is None else "vv;sh", (10, 7.5))
    fault = "" if result.is_local_max is not False else " (a saddle)"
    title = f"best point found: λ = {number(result.value, 8)}"
    title += fault if result.converged else " (not converged)"
    draw_entries(axes["v"], result.point, title, BLUE, result.labels)
    found = result.local_maxima[:_MOST_MAXIMA]
    rows = [
        (f"{peak.count} start{'s' * (peak.count != 1)}", peak.value, GREY if rank else BLUE)
        for rank, peak in enumerate(found)
    ]
    _ladder(axes["s"], rows, result.value)
    count = len(result.local_maxima)
    title = f"{count or 'no'} local maxim{'um' if count == 1 else 'a'} found"
    heading(axes["s"], title + f"; the best {len(found)}" * (count > len(found)))
    if result.history is not None:
        axes["h"].plot(result.history, color=BLUE, lw=3)
        axes["h"].xaxis.set_major_locator(MaxNLocator(5, integer=True))
        frame(axes["h"], "step", "λ")
        heading(axes["h"], "the power iteration")
    return figure_of(axes["v"])


def _ladder(ax: Axes, rows: list[tuple[str, Any, str]], reference: float, scale: float = 0.0) -> None:
    """Named values, each joined to the line at `reference`. Gaps far below `scale` stay small."""
    offsets = [value - reference for _, value, _ in rows]
    spread = max(map(abs, offsets), default=0.0)
    scale = max(scale, abs(reference))
    reach = spread if spread > 1e-6 * scale else scale or 1.0
    plain, *texts = numbers([reference, *(value for _, value, _ in rows)], reach)
    for height, ((name, _, colour), offset, text) in enumerate(zip(rows, offsets, texts, strict=True)):
        if offset and text == plain:
            text += f" {'+' if offset > 0 else '−'} {number(abs(offset), 1)}"
        place = np.array([offset / reach, height])
        ax.plot(
            [0, place[0]],
            [height, height],
            color=colour,
            lw=4,
            marker="o",
            ms=13,
            markevery=[1],
            gid=name,
        )
        tag(
            ax,
            text,
            place,
            np.array([-1.0 if place[0] < -0.01 else 1.0, 0.0]),
            gap=12,
            fontsize=LARGE - 2,
        )
    ax.axvline(0, color=INK, lw=0.8, zorder=0)
    low, high = min([0, *offsets]) / reach, max([0, *offsets]) / reach
    ax.set(xlim=(low - 0.4, high + 0.4), ylim=(max(len(rows), 1) - 0.4, -0.6), xticks=[])
    frame(ax)
    ax.set_yticks(range(len(rows)), [name for name, _, _ in rows])
    ax.tick_params(length=0)
    ax.spines[:].set_visible(False)
