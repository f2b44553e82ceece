"""Draw the pictures of the manual: python examples/gallery.py docs/images"""

import sys
from io import BytesIO
from pathlib import Path

import cvxpy as cp
import networkx as nx
import numpy as np
from PIL import Image

from coneverify import certify, plot
from coneverify.cones import Circular, Exponential, Monotone, Order, Orthant, SecondOrder, descent
from coneverify.geometry import phase_transition, sweep_signal

X = np.array([[3, -1, -1], [-1, 2, 2], [-1, 2, 2]])


def side_by_side(count, size):
    return plot.Picture(figsize=size, layout="constrained").subplots(1, count)


def readme():
    return plot.objective(X, Orthant(3))


def cones():
    left, middle, right = side_by_side(3, (15, 5.6))
    plot.cone(Exponential(), polar=True, ax=left)
    plot.cone(SecondOrder(3), tangent=[1, 0, 1], ax=middle)
    return plot.moreau(Circular(3, 0.6, [0, 0, 1]), [2, 1, 0.8], ax=right)


def results():
    left, right = side_by_side(2, (15, 7))
    plot.certificate(certify(X, [0, 1, 1], Orthant(3), scope="global"), ax=left)
    doses = Order(nx.DiGraph(nx.grid_2d_graph(4, 4).edges))
    response = np.sum(doses.labels, axis=1) + 1.5 * np.random.default_rng(0).standard_normal(16)
    return plot.order(doses, doses.project(response), ax=right)


def charts():
    left, middle, right = side_by_side(3, (16, 5))
    plot.volumes(Monotone(100), rng=0, ax=left)
    plot.transition(phase_transition(descent(cp.norm1, np.arange(40) < 4), rng=0), ax=middle)
    ramp, betas = np.linspace(0, 1, 60) ** 2, [0, 0.5, 1, 1.5, 2, 3]
    return plot.risk(sweep_signal(Monotone(60), betas, signal=ramp, trials=10, rng=0), ax=right)


def main(folder):
    for draw in (readme, cones, results, charts):
        draw().savefig(png := BytesIO(), format="png", dpi=120 if draw is readme else 75)
        image = Image.open(png).convert("RGB").quantize(256, Image.Quantize.MAXCOVERAGE)  # for size
        image.save(Path(folder, f"{draw.__name__}.png"), optimize=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
