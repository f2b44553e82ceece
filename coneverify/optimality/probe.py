"""What the projection shows, a short way around y = v − tμ, of the directions that leave v freely."""

from __future__ import annotations

import time
from dataclasses import dataclass, replace

import numpy as np

from coneverify.arrays import Array, unit
from coneverify.cones.jacobian import Jacobian
from coneverify.optimality.face import Face, range_of
from coneverify.optimality.neighbours import STEPS, Neighbourhood
from coneverify.optimality.quadratic import ROUNDOFF, Quadratic

_SCREENED, _SCREENING_STEPS = 96, 12


@dataclass(frozen=True)
class Direction:
    margin: float
    error: float
    push: Array
    """P(y + s·push) leaves the point along `move`."""
    move: Array


class Probe(Neighbourhood):
    """The projection around y = v − tμ."""

    def __init__(self, quadratic: Quadratic, point: Array, deadline: float, reach: float = 0.0) -> None:
        super().__init__(quadratic, point)
        self.deadline = deadline
        self._cone, self._random = quadratic.cone, np.random.default_rng(0)
        self._pushed = point - self.multiplier / quadratic.norm
        self.base = self._cone.project_flat(self._pushed)
        self.here = self._cone.derivative_flat(self._pushed)
        # What polishing left behind gives multipliers that belong to no constraint.
        dust = np.linalg.norm(self.base - point) + np.linalg.norm(point[np.abs(point) < 1e-15])
        self._blur = 4 * quadratic.norm * min(float(dust), ROUNDOFF)
        self._projection_noise = (
            1e-15 + 2 * min(float(dust), 1e-14) + quadratic.shift_noise / quadratic.norm
        )
        form = self._cone.form
        self.is_polyhedral = form is not None and form.is_polyhedral
        # Without a form, derivatives are differences, and a probe has to reach past their step.
        self._by_differences = form is None
        self.reach = max(reach, 2e-5 if self._by_differences else 1e-8)

    def on_span(self) -> Direction:
        """The softest direction in the span of the critical cone: a lower bound on the margin."""
        span, is_whole = self.extreme_piece(widest=True)
        lower = self.softest(span, curved=not self._by_differences)
        return lower if is_whole else replace(lower, margin=min(lower.margin, 0.0), error=np.inf)

    def random_pushes(self, count: int) -> Array:
        return self._random.standard_normal((count, self.quadratic.size))

    def _change(self, pushes: Array, step: Array | float) -> Array:
        return (self._cone.project_flat(self._pushed + step * pushes) - self.base) / step

    def is_kink(self) -> bool:
        """Whether the derivative at y fails to predict P a short way off."""
        pushes = self.random_pushes(3)
        pushes = np.vstack([pushes, -pushes])
        misfit = self._change(pushes, self.reach) - (self.here @ pushes.T).T
        return bool(np.abs(misfit).max() > (1e-2 if self._by_differences else 1e-4))

    def _derivative_towards(self, push: Array, stretch: float = 1.0) -> Jacobian:
        length = stretch * self.reach * np.sqrt(self.quadratic.size)
        return self._cone.derivative_flat(self._pushed + length * unit(push))

    def extreme_piece(self, widest: bool) -> tuple[Jacobian, bool]:
        """The derivative inside the critical cone (its span) or inside its polar (its subspace).

        Also whether it accounts for everything that further probes see.
        """
        centre, jacobian, stretch = self.point.copy(), None, 1.0
        while True:
            pushes = self.random_pushes(3)
            if jacobian is not None:  # ask only about directions that are still in doubt
                pushes = self._in_doubt(pushes, jacobian, widest)
            pushes = np.vstack([pushes, -pushes])
            moves = self._change(pushes, self.reach)
            news = moves if widest else pushes - moves
            if jacobian is not None and np.abs(self._in_doubt(news, jacobian, widest)).max() < 1e-3:
                return jacobian, True
            centre += news.sum(axis=0)
            previous, jacobian = jacobian, self._derivative_towards(centre, stretch)
            growth = 1 if previous is None else range_of(jacobian).trace() - range_of(previous).trace()
            # Multipliers about as large as the reach give way only to a longer push.
            stretch *= 10 if (growth if widest or previous is None else -growth) < 0.5 else 1.05
            if stretch > (1e4 if self.is_polyhedral else 10) or time.monotonic() > self.deadline:
                return jacobian, False

    @staticmethod
    def _in_doubt(vectors: Array, jacobian: Jacobian, widest: bool) -> Array:
        free = range_of(jacobian)
        return np.asarray((free.complement() if widest else free) @ vectors.T).T

    def _error(self, off_point: bool) -> float:
        """How far a margin may be off. Curvature is read a little way from the point at a kink."""
        if self.is_polyhedral:
            return self.quadratic.noise
        relative = 100 * self.reach if off_point else self.reach / 10
        return self.quadratic.noise + relative * self.quadratic.norm

    def softest(self, jacobian: Jacobian, curved: bool = True, off_point: bool = True) -> Direction:
        face = Face(self.quadratic, self.point, self.value, jacobian, curved)
        margin, error, push = face.softest(self.deadline)
        return Direction(margin, error + self._error(off_point), push, jacobian @ push)

    def promising_pushes(self, count: int) -> Array:
        """The best distinct ends of many random directions, after gradient steps as one batch."""
        pushes, norm = self.random_pushes(_SCREENED), self.quadratic.norm
        for _ in range(_SCREENING_STEPS):
            moves = self._change(pushes, self.reach)
            moves -= np.outer(moves @ self.point, self.point)
            lengths = np.linalg.norm(moves, axis=1, keepdims=True)
            is_open = lengths[:, 0] > 1e-3
            pushes, moves = pushes[is_open] / lengths[is_open], moves[is_open] / lengths[is_open]
            images = self.quadratic.apply(moves)
            levels = np.vecdot(moves, images - norm * (pushes - moves))
            order = np.argsort(-levels)
            ranked, closeness = pushes[order], moves[order] @ moves[order].T
            if not len(pushes) or time.monotonic() > self.deadline:
                break
            pushes = (
                moves + (images - levels[:, None] * moves) / np.maximum(levels + norm, norm)[:, None]
            )
        is_repeat = np.tril(closeness > 0.999, -1).any(axis=1)
        return np.asarray(ranked[~is_repeat][:count])

    def gradient_step(self, direction: Direction) -> Array:
        move = direction.move
        level = self.value - (direction.margin if np.isfinite(direction.margin) else 0.0)
        return move + (self.quadratic.apply(move) - level * move) / self.quadratic.norm

    def piece(self, push: Array) -> tuple[Direction, Jacobian] | None:
        """The critical direction into which `push` leads, and the derivative there."""
        push = push - (push @ self.point) * self.point
        if not np.linalg.norm(push) > 1e-9:
            return None
        jacobian = self._derivative_towards(push)
        move = jacobian @ push
        if self._by_differences:  # differences across a kink would mix two pieces, and leave the cone
            move = self._change(push, self.reach / float(np.linalg.norm(push)))
        move -= (move @ self.point) * self.point
        length = np.linalg.norm(move)
        if length < 1e-3 * np.linalg.norm(push):
            return None
        push, move = push / length, move / length
        curvature = 0.0 if self.is_polyhedral else (push - move) @ move * self.quadratic.norm
        margin = self.value - move @ self.quadratic.apply(move) + curvature
        return Direction(float(margin), self._error(off_point=True), push, move), jacobian

    def is_critical(self, direction: Direction, tolerance: float = 1e-2) -> bool:
        """Whether the direction is open at a far finer scale too: no small multiplier blocks it."""
        if self.is_polyhedral:
            # The part that leaves the face is judged alone, so that the rest cannot hide its slope.
            for part in (direction.move, direction.move - self.here @ direction.move):
                part = np.where(np.abs(part) > 1e-14, part, 0.0)
                if self.multiplier @ part > self.slope_noise(part) + self._blur * np.linalg.norm(part):
                    return False
        # A multiplier blocks the direction at steps below it, and may block only a small part.
        norm = self.quadratic.norm
        if direction.margin < -direction.error:
            tolerance = min(tolerance, -direction.margin / norm / 8 + 10 * self.reach)
        # Where the slope has been read, the finest steps would only add the projection's own error.
        finest = (2000 if self.is_polyhedral else 20) * self.quadratic.noise / norm
        steps = finest * 10.0 ** np.arange(8)[:, None]
        steps = steps[: 1 + np.count_nonzero(steps[1:] < self.reach)]
        misfits = np.linalg.norm(self._change(direction.push[None], steps) - direction.move, axis=1)
        return bool((misfits <= tolerance + self._projection_noise / steps[:, 0]).all())

    def level_along(self, direction: Direction) -> Array:
        """Of the farthest few neighbours, the one that loses least for its distance."""
        others = np.vstack([self.along(self._pushed, sign * direction.push)[:3] for sign in (1, -1)])
        distances = np.linalg.norm(others - self.point, axis=1)
        gains, noise = self.gains(others)
        scores = np.where(distances > STEPS[2] / 2, np.minimum(gains + noise, 0), -np.inf)
        return np.array(others[np.argmax(scores)])

    def better_along(self, direction: Direction) -> Array | None:
        """A better neighbour whose gain is of the size that the margin predicts."""
        others = np.vstack([self.along(self._pushed, sign * direction.push) for sign in (1, -1)])
        predicted = -direction.margin * np.tile(STEPS, 2) ** 2
        near = np.linalg.norm(others - self.point, axis=1) < 2 * STEPS[0]
        others = others[near & (self.gains(others)[0] > predicted / 8)]
        return self.best_of(others) if len(others) else None
