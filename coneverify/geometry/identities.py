"""`cross_check`: identities that a true projection satisfies and a wrong one breaks."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from scipy import special

from coneverify.arrays import Array, Seed
from coneverify.cones.base import Cone
from coneverify.errors import AccuracyError
from coneverify.geometry.dimension import energy, statistical_dimension
from coneverify.geometry.estimate import Estimate
from coneverify.geometry.oracles import checked_cone, squares, vanishes
from coneverify.geometry.sampling import MAX_SAMPLES, Integrand, Plan
from coneverify.geometry.width import gaussian_width
from coneverify.report import Report, aligned

_FALSE_ALARM = 1e-7  # of each test were it Gaussian; the slack down from 1e-3 is for skewed ones
_FEWEST_SAMPLES = 256
_TEST_SAMPLES = 2000
_POINTS = 256
_POINT_ENTRIES = 2**21
_POINT_TOLERANCE = 1e-6
_FORM_ENTRIES = 3000
_PROBE_STEP = 1e-3


@dataclass(frozen=True)
class Identity:
    """One test. `ok` says whether `violation` is within `allowed`, or is None if it was not run."""

    name: str
    ok: bool | None
    violation: float | None = None
    allowed: float | None = None

    def describe(self) -> tuple[str, str]:
        if self.ok is None:
            return self.name, "not tested: the form is too large or too hard to solve"
        verdict = "holds" if self.ok else "FAILS"
        return self.name, f"{verdict} (off by {self.violation:.2g}, allowed {self.allowed:.2g})"


@dataclass(frozen=True, repr=False, eq=False)
class CrossCheck(Report):
    """δ and w from independent samples, and the identities tested. {0} has no `width`."""

    ok: bool
    ambient_dim: int
    dimension: Estimate
    width: Estimate | None
    identities: tuple[Identity, ...]

    def __bool__(self) -> bool:
        return self.ok

    def __str__(self) -> str:
        delta, n = self.dimension, self.ambient_dim
        rows = [("δ", f"{delta.value:.5g} ± {delta.stderr:.2g}")]
        if self.width is None:
            rows.append(("w", "none: the cone holds no unit vector"))
        else:
            w = self.width
            bracket = f", or up to {w.bracket:.2g} more" if w.bracket > w.stderr / 10 else ""
            rows.append(("w", f"{w.value:.5g} ± {w.stderr:.2g}{bracket}"))
            for name, scale in (("w² ≤ δ ≤ w² + 1", 1), ("ω² ≤ δ/n ≤ ω² + 1/n", n)):
                sides = np.array([w.value**2, delta.value, w.value**2 + 1]) / scale
                rows.append((name, " ≤ ".join(f"{side:.5g}" for side in sides)))
        title = "passed" if self.ok else "FAILED: the projection is not that of this convex cone"
        tests = [identity.describe() for identity in self.identities]
        return aligned(f"Cross-check in dimension {n} {title}", rows + tests)


def cross_check(
    cone: Cone,
    rtol: float = 0.01,
    samples: int | None = None,
    method: str = "monte_carlo",
    rng: Seed = None,
    n_jobs: int | None = 1,
    max_samples: int = MAX_SAMPLES,
) -> CrossCheck:
    """Test a cone's projection against Lemma 2.4, Stein's identity, its closed form and conic form.

    The arguments are `statistical_dimension`'s, but the default is to sample, and fewer than 256
    samples are never used. A correct cone fails less than one run in a thousand.

    >>> from coneverify.cones import Monotone
    >>> cross_check(Monotone(5), rng=0).ok
    True
    """
    dim = checked_cone(cone).ambient_dim
    plan = Plan.of(dim, rtol, samples, method, rng, n_jobs, max_samples)
    samples = None if plan.samples is None else max(plan.samples, _FEWEST_SAMPLES)
    half = plan.rng.standard_normal((min(_POINTS, max(_POINT_ENTRIES // dim, 16)) // 2, dim))
    points = np.stack([half, -half], axis=1).reshape(-1, dim)
    inside = cone.project_flat(points)
    identities = [*_pointwise(cone, points, inside), *_against_form(cone, points, inside)]
    identities += _in_the_mean(cone, replace(plan, samples=samples or _TEST_SAMPLES))
    # Estimates from a projection already known to be wrong are not worth a long run.
    cap = plan.max_samples if _none_fail(identities) else min(plan.max_samples, _TEST_SAMPLES)
    options = rtol, samples, method, plan.rng, n_jobs, max(cap, _FEWEST_SAMPLES)
    dimension, width = statistical_dimension(cone, *options), None
    # Only {0} sends both g and −g to zero.
    if vanishes(inside, points).reshape(-1, 2).all(axis=1).mean() < 0.5:
        width = gaussian_width(cone, *options)
        identities += _width_bounds(dimension, width)
    return CrossCheck(_none_fail(identities), dim, dimension, width, tuple(identities))


def _none_fail(identities: list[Identity]) -> bool:
    return all(identity.ok is not False for identity in identities)


def _tested(name: str, violation: float, allowed: float) -> Identity:
    return Identity(name, bool(violation <= allowed), max(float(violation), 0.0), float(allowed))


def _deviations(samples: int) -> float:
    """How many standard errors a test on this many samples allows."""
    return float(-special.stdtrit(max(samples, _FEWEST_SAMPLES) // 2 - 1, _FALSE_ALARM))


def _width_bounds(dimension: Estimate, width: Estimate) -> list[Identity]:
    deviations = _deviations(min(dimension.samples, width.samples))
    error = deviations * math.hypot(dimension.stderr, 2 * (width.value + width.stderr) * width.stderr)
    allowed = error + _POINT_TOLERANCE * dimension.value
    return [
        _tested("w² ≤ δ", width.value**2 - dimension.value, allowed),
        _tested("δ ≤ w² + 1", dimension.value - (width.value + width.bracket) ** 2 - 1, allowed),
    ]


def _largest_error(errors: Array, points: Array) -> float:
    return math.sqrt((squares(errors) / squares(points[: len(errors)])).max())


def _pointwise(cone: Cone, points: Array, inside: Array) -> list[Identity]:
    """Together these say that P projects onto the cone that its values generate."""
    lengths = np.sqrt(squares(points))
    angles = (points - inside) @ inside.T / np.outer(lengths, lengths)
    scales = np.geomspace(1e-3, 1e3, len(points))[:, None]
    rescaled = cone.project_flat(scales * points) / scales
    mixed = inside + np.roll(inside, 1, axis=0)
    violations = {
        "⟨g − Pg, Pg⟩ = 0": np.abs(angles.diagonal()).max(),
        "⟨g − Pg, Ph⟩ ≤ 0": angles.max(),
        "P(Pg + Ph) = Pg + Ph": _largest_error(cone.project_flat(mixed) - mixed, points),
        "P(tg) = tPg": _largest_error(rescaled - inside, points),
    }
    return [_tested(name, value, _POINT_TOLERANCE) for name, value in violations.items()]


def _against_form(cone: Cone, points: Array, inside: Array) -> list[Identity]:
    """Pg is in the form's cone and g − Pg in its polar exactly when Pg is the form's projection."""
    from coneverify.cones.general import FormProjector

    name, form = "Pg agrees with the conic form", cone.as_declared().form
    if form is None:
        return []
    size = max(form.dim + form.auxiliary_dim, form.A.shape[0])
    if size > _FORM_ENTRIES:
        return [Identity(name, None)]
    count = min(max(_FORM_ENTRIES // (2 * size), 2), _POINTS // 4)
    try:
        solved = FormProjector(form).project(points[:count])
    except AccuracyError:
        return [Identity(name, None)]
    return [_tested(name, _largest_error(solved - inside[:count], points), _POINT_TOLERANCE)]


def _in_the_mean(cone: Cone, plan: Plan) -> list[Identity]:
    """E‖Pg‖² against the derivative and the closed form, whether these are inherited or not."""
    rivals: dict[str, float | None] = {"E‖Pg‖² = E tr D": None}
    if (known := cone.as_declared().known_dimension()) is not None:
        rivals["E‖Pg‖² = closed form"] = known
    identities = []
    for name, rival in rivals.items():
        excess = Integrand(partial(_excess, cone, rival), cone.ambient_dim, jump=1.0, floor=1.0)
        mean = excess.average(plan)
        identities.append(_tested(name, abs(mean.value), _deviations(2 * mean.pairs) * mean.stderr))
    return identities


def _excess(cone: Cone, known: float | None, points: Array) -> Array:
    inside = cone.project_flat(points)
    rival = _traces(cone, points, inside) if known is None else known
    return np.column_stack([energy(points, inside) - rival, np.zeros((len(points), 2))])


def _traces(cone: Cone, points: Array, inside: Array) -> Array:
    if (declared := cone.as_declared()).form is not None:
        return declared.project_with_trace_flat(points)[1]
    # For a Gaussian z independent of g, ⟨z, P(g + sz) − Pg⟩/s has mean E tr D whatever the step s.
    # The probes are seeded by the chunk, so that they too are the same on any worker.
    probes = np.random.default_rng(points[0, :4].view(np.uint64)).standard_normal(points.shape)
    change = cone.project_flat(points + _PROBE_STEP * probes) - inside
    traces: Array = (probes * change).sum(axis=1) / _PROBE_STEP
    return traces
