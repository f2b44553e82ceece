"""`check_cone`: test the laws that the projection onto any closed convex cone obeys."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from coneverify.arrays import Array, Seed, norms, positive_number, unit, whole_number
from coneverify.cones.base import Cone
from coneverify.errors import InputError
from coneverify.report import Report, aligned

_SCALES = (1e-150, 1e-8, 1e8, 1e150)
_DERIVATIVE_TOLERANCE = 1e-4
_STEPS = (1e-5, 1e-6, 1e-7)
_COSTLY_POINTS = 6
_WITNESSES = 200
_LARGEST_DIFFERENCED_DIM = 200


@dataclass(frozen=True, repr=False, eq=False)
class Law(Report):
    """One law: its largest `error` relative to ‖y‖, and the `point` y at which that occurred."""

    name: str
    ok: bool
    error: float
    point: Array | None
    detail: str

    def __str__(self) -> str:
        return f"{self.name}: {self.outcome}"

    @property
    def outcome(self) -> str:
        if self.ok:
            return f"holds (error {self.error:.1e})"
        where = "" if self.point is None else np.array2string(self.point, separator=", ", threshold=50)
        return f"FAILS: {self.detail} (error {self.error:.1e}) at y = {' '.join(where.split())}"


@dataclass(frozen=True, repr=False, eq=False)
class ConeCheck(Report):
    """Whether the cone obeyed every law at the points tried."""

    ok: bool
    cone: str
    laws: tuple[Law, ...]

    @property
    def failures(self) -> tuple[Law, ...]:
        return tuple(law for law in self.laws if not law.ok)

    def __bool__(self) -> bool:
        return self.ok

    def __str__(self) -> str:
        summary = "All laws hold" if self.ok else f"{len(self.failures)} of {len(self.laws)} laws fail"
        return aligned(f"{summary} for {self.cone}", ((law.name, law.outcome) for law in self.laws))


def check_cone(cone: Cone, *, samples: int = 40, tol: float = 1e-9, rng: Seed = None) -> ConeCheck:
    """Test a cone's projection and derivative at random points, and at points of its boundary.

    >>> from coneverify.cones import Orthant
    >>> check_cone(Orthant(3), rng=0).ok
    True
    """
    if not isinstance(cone, Cone):
        raise InputError(f"cone must be an instance of Cone, not {cone!r}")
    tol = positive_number(tol, "tol")
    # A stream of its own: a cone drawn from the same seed would have its kinks at these very points.
    stream = np.random.default_rng(np.random.default_rng(rng).integers(2**63))
    trial = _Trial(cone, whole_number(samples, "samples", 2), stream)
    laws = [
        ("idempotence", "P(P(y)) ≠ P(y)", trial.idempotence),
        ("Moreau orthogonality", "P(y) is not orthogonal to y − P(y)", trial.orthogonality),
        ("Moreau polarity", "y − P(y) is not in the polar cone", trial.polarity),
        ("convexity", "P(y) plus another point of the set lies outside it", trial.convexity),
        ("homogeneity", "P(ty) ≠ t·P(y)", trial.homogeneity),
        ("non-expansiveness", "P moves y and another point apart", trial.expansion),
        ("extreme scales", "P(ty) ≠ t·P(y) for a t from 1e-150 to 1e150", trial.scales),
        ("input untouched", "project changes its argument", trial.mutation),
    ]
    tests = [(*law, tol) for law in laws]
    if cone.as_declared().form is not None:
        tests.append(("conic form", "P(y) is not the projection onto the form", trial.form, tol))
    if trial.has_own_derivative or cone.ambient_dim <= _LARGEST_DIFFERENCED_DIM:
        tests.append(
            ("derivative", "it disagrees with differences", trial.derivative, _DERIVATIVE_TOLERANCE)
        )
    results = tuple(trial.run(*test) for test in tests)
    return ConeCheck(all(law.ok for law in results), repr(cone), results)


class _Trial:
    """Each law returns one error for each of the first so many points."""

    def __init__(self, cone: Cone, samples: int, rng: np.random.Generator) -> None:
        self.cone, self.rng, self.project = cone, rng, cone.project_flat
        points = rng.standard_normal((samples, cone.ambient_dim))
        self.gaussian = points.copy()
        # Small integers land on ties and faces, and uneven entries reach narrow regions.
        points[samples // 2 :: 2] = np.round(points[samples // 2 :: 2] * 1.5)
        points[samples // 2 + 1 :: 2] *= np.exp(
            2 * rng.standard_normal(points[samples // 2 + 1 :: 2].shape)
        )
        points[~points.any(axis=1)] = 1.0
        self.y = unit(points)
        self.few = self.y[:_COSTLY_POINTS]
        kind = type(cone)
        self.has_own_derivative = cone.form is not None or (
            kind.derivative is not Cone.derivative or kind._derivative is not Cone._derivative
        )

    def run(self, name: str, detail: str, law: Callable[[], Array], tol: float) -> Law:
        try:
            errors = np.nan_to_num(law(), nan=np.inf, posinf=np.inf)
        except (ArithmeticError, ValueError) as fault:
            return Law(name, False, np.inf, self._culprit(), f"{type(fault).__name__}: {fault}")
        worst = int(errors.argmax())
        error = max(float(errors[worst]), 0.0)
        return Law(name, error <= tol, error, self.cone.unflatten(self.y[worst]), detail)

    def _culprit(self) -> Array:
        """The first point whose projection raises, or else the first point."""
        for y in self.y:
            try:
                self.project(y)
            except (ArithmeticError, ValueError):
                return self.cone.unflatten(y)
        return self.cone.unflatten(self.y[0])

    @cached_property
    def p(self) -> Array:
        return self.project(self.y)

    def idempotence(self) -> Array:
        return norms(self.project(self.p) - self.p)

    def orthogonality(self) -> Array:
        return np.asarray(np.abs(np.sum(self.p * (self.y - self.p), axis=1)))

    def polarity(self) -> Array:
        rest = self.y - self.p
        return np.asarray(
            np.maximum(norms(self.project(rest)), (rest @ self.p[:_WITNESSES].T).max(axis=1))
        )

    def convexity(self) -> Array:
        sums = self.p + np.roll(self.p, 1, axis=0)
        return norms(self.project(sums) - sums)

    def homogeneity(self) -> Array:
        t = np.exp(self.rng.uniform(-3, 3, (len(self.y), 1)))
        at_zero = norms(self.project(np.zeros_like(self.y[0])))
        return norms(self.project(t * self.y) / t - self.p) + at_zero

    def expansion(self) -> Array:
        step = unit(self.gaussian[::-1]) * np.geomspace(1e-3, 1, len(self.y))[:, None]
        return norms(self.project(self.y + step) - self.p) - norms(step)

    def scales(self) -> Array:
        errors = [norms(self.project(t * self.few) / t - self.p[: len(self.few)]) for t in _SCALES]
        return np.asarray(np.max(errors, axis=0))

    def mutation(self) -> Array:
        points = self.cone.unflatten(self.few)
        for point in points:
            self.cone.project(point)
        return norms((points - self.cone.unflatten(self.few)).reshape(len(points), -1))

    def form(self) -> Array:
        from coneverify.cones.general import FormProjector

        general = FormProjector(self.cone.as_declared().required_form("this law"))
        return norms(general.project(self.few) - self.p[: len(self.few)])

    def derivative(self) -> Array:
        """A kink may fall inside one difference, so the best of several steps counts."""
        points = self.y[: min(len(self.y) // 2, 2 * _COSTLY_POINTS)]
        errors = []
        for y, w in zip(points, unit(self.rng.standard_normal(points.shape)), strict=True):
            moves = np.outer(_STEPS, w)
            differences = (self.project(y + moves) - self.project(y - moves)) / (
                2 * np.c_[list(_STEPS)]
            )
            claimed = np.asarray(self.cone.derivative(self.cone.unflatten(y)) @ w).ravel()
            errors.append(norms(differences - claimed).min())
        return np.array(errors)
