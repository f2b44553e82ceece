"""Projected ascent with momentum, on a batch of starts at once.

A step is v ← P(y − t·μ(y)), normalised, from the extrapolated point y. Each row has its own step
length and momentum. Images under X are extrapolated too: a step costs one product and one projection.
"""

from __future__ import annotations

import time
from typing import NamedTuple

import numpy as np

from coneverify.arrays import Array, Indices
from coneverify.optimality.quadratic import Quadratic

_GROWTH = 1.1
_LONGEST_STEP = 2.0**20  # over ‖X‖; longer steps would follow the rounding in μ
_LONGEST_REACH = 4.0  # of t·‖μ‖, because a projection's error grows with its argument
_LOST = 0.25  # without momentum a projection has length one or more; a short one is discarded


class Climb(NamedTuple):
    """Where each start ended, its value in the units of `Quadratic.matrix`, and the steps it took."""

    points: Array
    values: Array
    steps: Indices


def ascend(quadratic: Quadratic, starts: Array, max_steps: int = 500, tolerance: float = 1e-8) -> Array:
    """Climb from each row of feasible flat unit vectors; no row ends lower than it began."""
    return climb(quadratic, starts, max_steps, tolerance).points


def climb(
    quadratic: Quadratic, starts: Array, max_steps: int, tolerance: float, deadline: float = np.inf
) -> Climb:
    """`ascend`, with values and step counts. A row stops when a step moves it less than `tolerance`."""
    points, images = starts, quadratic.apply(starts)
    values = first_values = np.vecdot(points, images)
    ends = Climb(starts.copy(), values.copy(), np.zeros(len(starts), dtype=np.intp))
    rows, streak = np.arange(len(starts)), np.zeros(len(starts))
    ahead, ahead_images = points, images
    lengths = 1 / np.maximum(values + quadratic.norm, quadratic.norm / 4)
    for step in range(1, max_steps + 1):
        if not rows.size:
            break
        new, new_images, lengths = _step(quadratic, ahead, ahead_images, lengths)
        new_values, move = np.vecdot(new, new_images), new - ahead
        squares = np.vecdot(move, move)
        bending = new_values * squares - np.vecdot(move, new_images - ahead_images)
        fell = (new_values < values - quadratic.noise) | ~new.any(axis=1)
        new[fell], new_images[fell], new_values[fell] = points[fell], images[fell], values[fell]
        lengths = np.where(fell & (streak == 0), lengths / 2, lengths * _GROWTH)
        np.divide(squares, bending, out=lengths, where=lengths * bending > squares)

        velocity = new - points
        streak = np.where(fell | (np.vecdot(move, velocity) < 0), 0, streak + 1)
        momentum = (streak / (streak + 3))[:, None]
        ahead, ahead_images = new + momentum * velocity, new_images + momentum * (new_images - images)
        points, images, values = new, new_images, new_values

        done = (squares <= tolerance**2) | (step == max_steps or time.monotonic() > deadline)
        if done.any():
            risen = done & (values >= first_values[rows])
            ends.points[rows[risen]], ends.values[rows[risen]] = points[risen], values[risen]
            ends.steps[rows[done]] = step
            state = rows, streak, lengths, values, points, images, ahead, ahead_images
            rows, streak, lengths, values, points, images, ahead, ahead_images = (
                a[~done] for a in state
            )
    return ends


def _step(
    quadratic: Quadratic, points: Array, images: Array, lengths: Array
) -> tuple[Array, Array, Array]:
    """The next unit vectors, their images, and the step lengths used."""
    slopes = images - (np.vecdot(points, images) / np.vecdot(points, points))[:, None] * points
    steepness = np.sqrt(np.vecdot(slopes, slopes)) / _LONGEST_REACH
    lengths = np.minimum(lengths, 1 / np.maximum(steepness, quadratic.norm / _LONGEST_STEP))
    new = quadratic.cone.project_flat(points + lengths[:, None] * slopes)
    sizes = np.sqrt(np.vecdot(new, new))
    new = new / np.where(sizes > _LOST, sizes, np.inf)[:, None]
    return new, quadratic.apply(new), lengths
