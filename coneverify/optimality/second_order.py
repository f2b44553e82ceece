"""The tangent-cone eigenvalue test at a stationary point, from projections alone.

Where the projection is differentiable at y = v − tμ, the margin is the least eigenvalue on one face.
At a kink the critical directions form a cone: the face that spans it bounds the margin from below,
and any critical direction bounds it from above.
"""

from __future__ import annotations

import time
from dataclasses import dataclass, replace

import numpy as np

from coneverify.arrays import Array, unit
from coneverify.cones.jacobian import Jacobian
from coneverify.optimality.face import Face, range_of
from coneverify.optimality.neighbours import STEPS, Neighbourhood
from coneverify.optimality.quadratic import ROUNDOFF, Quadratic

_SEARCH_STARTS, _SEARCH_STEPS = 4, 12
_SEARCH_LIMIT = 500  # in a larger space, a settled kink is not searched for its exact margin


@dataclass(frozen=True)
class SecondOrder:
    """What the test found, in the units of `Quadratic.matrix`."""

    margin: float
    """The least value found along a critical direction; infinite if there is none."""
    is_maximum: bool
    """The margin is positive beyond doubt."""
    is_flat: bool
    """A critical direction has a margin of zero to within rounding."""
    is_plateau: bool
    """It is flat, none is worse, and the cone is polyhedral."""
    is_kink: bool
    better_point: Array | None
    """For a saddle, a checked better feasible unit vector close by."""
    level_point: Array | None
    """If it is flat, a feasible unit vector a short way along the flat direction."""


@dataclass(frozen=True)
class _Direction:
    margin: float
    error: float
    push: Array
    """P(y + s·push) leaves the point along `move`."""
    move: Array


def examine(quadratic: Quadratic, point: Array, deadline: float = np.inf) -> SecondOrder:
    """Run the second-order test at a stationary flat unit vector."""
    return Probe(quadratic, point, deadline).examine()


class Probe(Neighbourhood):
    """The projection around y = v − tμ."""

    def __init__(self, quadratic: Quadratic, point: Array, deadline: float) -> None:
        super().__init__(quadratic, point)
        self._deadline = deadline
        self._cone, self._random = quadratic.cone, np.random.default_rng(0)
        self._pushed = point - self.multiplier / quadratic.norm
        self._base = self._cone.project_flat(self._pushed)
        self._here = self._cone.derivative_flat(self._pushed)
        # What polishing left behind gives multipliers that belong to no constraint.
        dust = np.linalg.norm(self._base - point) + np.linalg.norm(point[np.abs(point) < 1e-15])
        self._blur = 4 * quadratic.norm * min(dust, ROUNDOFF)
        self._projection_noise = 1e-15 + 2 * min(dust, 1e-14) + quadratic.shift_noise / quadratic.norm
        form = self._cone.form
        self._is_polyhedral = form is not None and form.is_polyhedral
        # Without a form, derivatives are differences, and a probe has to reach past their step.
        self._by_differences = form is None
        self._reach = 2e-5 if self._by_differences else 1e-8

    def examine(self) -> SecondOrder:
        self._at_kink = self._is_kink()
        if self._at_kink:
            self._lower, self._directions = self._explore_kink()
        else:
            self._lower = self._softest(self._here, off_point=False)
            self._directions = [self._lower]
        return self._conclusion()

    def reconsider(self, push: Array) -> SecondOrder:
        """The test again, after a search from a direction that an exact method has suggested."""
        self._directions += self._descend_from(push)
        return self._conclusion()

    def _conclusion(self) -> SecondOrder:
        lower, error = self._lower.margin, self._lower.error
        directions = sorted(self._directions, key=lambda direction: direction.margin)
        ascents = (self._better_along(d) for d in directions if d.margin < -d.error)
        better = next((found for found in ascents if found is not None), None)
        flat = next((d for d in directions if abs(d.margin) <= self.quadratic.noise), None)
        least = directions[0].margin if directions else np.inf
        return SecondOrder(
            margin=0.0 if abs(least) <= self.quadratic.noise else least,
            is_maximum=lower > error and better is None,
            is_flat=flat is not None,
            is_plateau=flat is not None
            and self._is_polyhedral
            and -np.inf < -error <= lower
            and better is None,
            is_kink=self._at_kink,
            better_point=better,
            level_point=None if flat is None else self._level_along(flat),
        )

    def _descend_from(self, push: Array) -> list[_Direction]:
        """Critical directions of falling margin, by gradient steps and jumps to eigenvectors."""
        found: list[_Direction] = []
        pushes = [push]
        for _ in range(_SEARCH_STEPS):
            pieces = [piece for piece in map(self._piece, pushes) if piece is not None]
            if not pieces or time.monotonic() > self._deadline:
                break
            best, jacobian = min(pieces, key=lambda piece: piece[0].margin)
            if found and best.margin >= found[-1].margin - self.quadratic.noise:
                break
            found.append(best)
            eigen = self._softest(jacobian)
            ahead = self._gradient_step(eigen)
            pushes = [self._gradient_step(best), ahead, -ahead, best.push + eigen.push / 2]
        return [direction for direction in found if self._is_critical(direction)]

    def _explore_kink(self) -> tuple[_Direction, list[_Direction]]:
        span, is_whole = self._extreme_piece(widest=True)
        lower = self._softest(span, curved=not self._by_differences)
        if not is_whole:
            lower = replace(lower, margin=min(lower.margin, 0.0), error=np.inf)
        if not np.isfinite(lower.margin):
            return lower, []
        is_settled = lower.margin > lower.error
        if is_settled and self.quadratic.size > _SEARCH_LIMIT:
            return lower, [lower]
        subspace = self._softest(self._extreme_piece(widest=False)[0])
        starts = [lower.push, -lower.push, subspace.push]
        directions: list[_Direction] = []
        for push in [*starts, *self._noise(_SEARCH_STARTS)]:
            directions += self._descend_from(push)
            least = min((direction.margin for direction in directions), default=np.inf)
            if least <= lower.margin + lower.error < np.inf or time.monotonic() > self._deadline:
                break
        if not directions or not is_settled:
            # Multipliers below the probe's reach look like kinks; the face at y itself knows better.
            here = self._softest(self._here)
            if np.isfinite(here.margin) and self._is_critical(here, tolerance=1e-3):
                directions.append(here)
        return lower, directions

    def _noise(self, count: int) -> Array:
        return self._random.standard_normal((count, self.quadratic.size))

    def _change(self, pushes: Array, step: Array | float) -> Array:
        return (self._cone.project_flat(self._pushed + step * pushes) - self._base) / step

    def _is_kink(self) -> bool:
        """Whether the derivative at y fails to predict P a short way off."""
        pushes = self._noise(3)
        pushes = np.vstack([pushes, -pushes])
        misfit = self._change(pushes, self._reach) - (self._here @ pushes.T).T
        return bool(np.abs(misfit).max() > (1e-2 if self._by_differences else 1e-4))

    def _derivative_towards(self, push: Array, stretch: float = 1.0) -> Jacobian:
        length = stretch * self._reach * np.sqrt(self.quadratic.size)
        return self._cone.derivative_flat(self._pushed + length * unit(push))

    def _extreme_piece(self, widest: bool) -> tuple[Jacobian, bool]:
        """The derivative inside the critical cone (its span) or inside its polar (its subspace).

        Also whether it accounts for everything that further probes see.
        """
        centre, jacobian, stretch = self.point.copy(), None, 1.0
        while True:
            pushes = self._noise(3)
            if jacobian is not None:  # ask only about directions that are still in doubt
                pushes = self._in_doubt(pushes, jacobian, widest)
            pushes = np.vstack([pushes, -pushes])
            moves = self._change(pushes, self._reach)
            news = moves if widest else pushes - moves
            if jacobian is not None and np.abs(self._in_doubt(news, jacobian, widest)).max() < 1e-3:
                return jacobian, True
            centre += news.sum(axis=0)
            previous, jacobian = jacobian, self._derivative_towards(centre, stretch)
            growth = 1 if previous is None else range_of(jacobian).trace() - range_of(previous).trace()
            # Multipliers about as large as the reach give way only to a longer push.
            stretch *= 10 if (growth if widest or previous is None else -growth) < 0.5 else 1.05
            if stretch > (1e4 if self._is_polyhedral else 10) or time.monotonic() > self._deadline:
                return jacobian, False

    @staticmethod
    def _in_doubt(vectors: Array, jacobian: Jacobian, widest: bool) -> Array:
        free = range_of(jacobian)
        return np.asarray((free.complement() if widest else free) @ vectors.T).T

    def _error(self, off_point: bool) -> float:
        """How far a margin may be off. Curvature is read a little way from the point at a kink."""
        if self._is_polyhedral:
            return self.quadratic.noise
        relative = 100 * self._reach if off_point else self._reach / 10
        return self.quadratic.noise + relative * self.quadratic.norm

    def _softest(self, jacobian: Jacobian, curved: bool = True, off_point: bool = True) -> _Direction:
        margin, error, push = Face(self.quadratic, self.point, self.value, jacobian, curved).softest(
            self._deadline
        )
        return _Direction(margin, error + self._error(off_point), push, jacobian @ push)

    def _gradient_step(self, direction: _Direction) -> Array:
        move = direction.move
        level = self.value - (direction.margin if np.isfinite(direction.margin) else 0.0)
        return move + (self.quadratic.apply(move) - level * move) / self.quadratic.norm

    def _piece(self, push: Array) -> tuple[_Direction, Jacobian] | None:
        """The critical direction into which `push` leads, and the derivative there."""
        push = push - (push @ self.point) * self.point
        if not np.linalg.norm(push) > 1e-9:
            return None
        jacobian = self._derivative_towards(push)
        move = jacobian @ push
        move -= (move @ self.point) * self.point
        length = np.linalg.norm(move)
        if length < 1e-3 * np.linalg.norm(push):
            return None
        push, move = push / length, move / length
        curvature = 0.0 if self._is_polyhedral else (push - move) @ move * self.quadratic.norm
        margin = self.value - move @ self.quadratic.apply(move) + curvature
        return _Direction(float(margin), self._error(off_point=True), push, move), jacobian

    def _is_critical(self, direction: _Direction, tolerance: float = 1e-2) -> bool:
        """Whether the direction is open at a far finer scale too: no small multiplier blocks it."""
        if self._is_polyhedral:
            # The part that leaves the face is judged alone, so that the rest cannot hide its slope.
            for part in (direction.move, direction.move - self._here @ direction.move):
                part = np.where(np.abs(part) > 1e-14, part, 0.0)
                if self.multiplier @ part > self.slope_noise(part) + self._blur * np.linalg.norm(part):
                    return False
        # A multiplier blocks the direction at steps below it, and may block only a small part.
        norm = self.quadratic.norm
        if direction.margin < -direction.error:
            tolerance = min(tolerance, -direction.margin / norm / 8 + 10 * self._reach)
        steps = 20 * self.quadratic.noise / norm * 10.0 ** np.arange(8)[:, None]
        steps = steps[: 1 + np.count_nonzero(steps[1:] < self._reach)]
        misfits = np.linalg.norm(self._change(direction.push[None], steps) - direction.move, axis=1)
        return bool((misfits <= tolerance + self._projection_noise / steps[:, 0]).all())

    def _level_along(self, direction: _Direction) -> Array:
        """Of the farthest few neighbours, the one that loses least for its distance."""
        others = np.vstack([self.along(self._pushed, sign * direction.push)[:3] for sign in (1, -1)])
        distances = np.linalg.norm(others - self.point, axis=1)
        gains, noise = self.gains(others)
        scores = np.where(distances > STEPS[2] / 2, np.minimum(gains + noise, 0), -np.inf)
        return np.array(others[np.argmax(scores)])

    def _better_along(self, direction: _Direction) -> Array | None:
        """A better neighbour whose gain is of the size that the margin predicts."""
        others = np.vstack([self.along(self._pushed, sign * direction.push) for sign in (1, -1)])
        predicted = -direction.margin * np.tile(STEPS, 2) ** 2
        near = np.linalg.norm(others - self.point, axis=1) < 2 * STEPS[0]
        others = others[near & (self.gains(others)[0] > predicted / 8)]
        return self.best_of(others) if len(others) else None
