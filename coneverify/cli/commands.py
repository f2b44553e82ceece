"""What each command does. It returns its result and its exit status; its docstring is its help."""

from __future__ import annotations

from argparse import Namespace
from typing import Any, Literal, TypeAlias

import coneverify
from coneverify.cli.status import Status
from coneverify.errors import InputError

Outcome: TypeAlias = tuple[Any, Status]

_VERIFIED = {
    "verified": Status.YES,
    "rejected": Status.NO,
    "malformed": Status.BAD_INPUT,
    "unsupported": Status.UNDECIDED,
}


def certify(options: Namespace) -> Outcome:
    """Prove or refute that a vector is a local or global maximum."""
    from coneverify.cli import problem, saving

    saving.check_outputs(options, options.matrix, options.vector, is_table=False)
    X, v, cone = problem.load(options, options.vector)
    scope: Literal["local", "global"] = "global" if options.is_global else "local"
    result = coneverify.certify(X, v, cone, tol=options.tol, scope=scope, time_limit=options.time_limit)
    if options.output:
        result.save(options.output)
    saving.save_plot(options, lambda plot: plot.certificate(result))
    if result.is_local_max is False or result.is_global is False:
        return result, Status.NO
    # A global bound is rigorous even where the local verdict has no proof.
    is_proved = result.is_global if options.is_global else result.is_local_max and result.proved
    return result, Status.YES if is_proved else Status.UNDECIDED


def verify(options: Namespace) -> Outcome:
    """Check a saved certificate, with no solver."""
    yours: dict[str, Any] = {}
    if options.data and not options.matrix:
        raise InputError("--data describes the file of --matrix, which is not given")
    if options.matrix or options.cone:
        from coneverify.cli import problem
        from coneverify.cli.certified import load_as_certified

        if not options.matrix:
            yours["cone"] = problem.load_cone(options)
        else:
            yours["X"], yours["cone"] = load_as_certified(options)
    result = coneverify.verify(options.certificate, **yours)
    return result, _VERIFIED[result.status]


def maximize(options: Namespace) -> Outcome:
    """Search for the best unit vector in the cone."""
    from coneverify.cli import problem, saving

    saving.check_outputs(options, options.matrix, options.start)
    X, start, cone = problem.load(options, options.start)
    result = coneverify.maximize(
        X,
        cone,
        start=start,
        restarts=options.restarts,
        method=options.method,
        rng=options.seed,
        n_jobs=options.jobs,
    )
    saving.save_points(options, result.point, result.labels if result.point.ndim == 1 else None)
    saving.save_plot(options, lambda plot: plot.maximum(result))
    return result, Status.YES if result.converged else Status.UNDECIDED


def project(options: Namespace) -> Outcome:
    """Find the nearest point of the cone."""
    from coneverify.cli import problem, saving
    from coneverify.cli.projection import Projection

    saving.check_outputs(options, options.points)
    y, cone = problem.load_points(options)
    if options.plot and y.values.shape != cone.shape:
        raise InputError(f"--plot draws one point, but {options.points} holds a batch")
    result = Projection.of(y, cone)
    saving.save_points(options, result.point, result.labels, result.row_labels)
    saving.save_plot(options, lambda plot: plot.moreau(cone, y.values))
    return result, Status.YES


def dimension(options: Namespace) -> Outcome:
    """Compute the cone's statistical dimension."""
    from coneverify.cli import problem, saving

    saving.check_outputs(options)
    cone = problem.load_cone(options)
    plan = {
        "rtol": options.rtol,
        "samples": options.samples,
        "rng": options.seed,
        "n_jobs": options.jobs,
    }
    if options.method:
        plan["method"] = options.method
    outcome: Outcome
    if options.cross_check:
        report = coneverify.cross_check(cone, **plan)
        outcome = report, Status.YES if report.ok else Status.NO
    else:
        estimate = coneverify.statistical_dimension(cone, **plan)
        outcome = estimate, Status.YES if estimate.converged or options.samples else Status.UNDECIDED
    saving.save_plot(options, lambda plot: plot.volumes(cone, rng=options.seed))
    return outcome


def check(options: Namespace) -> Outcome:
    """Test that a cone obeys the laws of every cone."""
    from coneverify.cli import problem

    result = coneverify.check_cone(problem.load_cone(options), rng=options.seed)
    return result, Status.YES if result.ok else Status.NO
