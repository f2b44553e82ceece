"""A slice of the campaign, and tests that its reference is right and its judge can say "wrong"."""

import subprocess
import sys
from dataclasses import replace
from decimal import Decimal

import mpmath
import numpy as np
import pytest

from campaign import __main__ as command
from campaign import boundaries, sites
from campaign.case import Case
from campaign.copositive import Question
from campaign.families import FAMILIES
from campaign.judge import judge
from campaign.planting import plant
from campaign.precise import eigenspaces, high_precision, identity, precise, unit
from campaign.reference import Reference
from campaign.region import Region
from campaign.run import run

TOL = Decimal("1e-3")


@pytest.fixture(autouse=True)
def _precision():
    with high_precision():
        yield


def on_orthant(X, v, **options):
    site = sites.orthant(np.random.default_rng(0), len(v))
    return Case(np.array(X, dtype=float), np.array(v, dtype=float), site, **options)


def true_margin(X, v, region):
    reference = Reference(np.array(X, dtype=float), region)
    nearest = reference.stationary_near(unit(precise(v)), TOL)[0]
    return float(nearest.margin * reference.scale)


@pytest.mark.parametrize("family", FAMILIES)
def test_slice_has_no_wrong_verdict(family):
    [(_, tally)] = run(12, 0, [family])
    assert [case for case in tally.notable if case[2].grade in ("wrong", "raised")] == []
    assert tally.counts["right"] > 0


def test_reference_does_not_import_the_product(pytestconfig):
    code = "import sys, campaign.reference; sys.exit(bool({'coneverify', 'flint'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", code], cwd=pytestconfig.rootpath).returncode == 0


def test_eigenvalues_agree_with_mpmath():
    noise = np.random.default_rng(0).normal(size=(5, 5))
    X = np.diag([1.0, 1, 1, 2, -3]) + 1e-15 * (noise + noise.T)
    with mpmath.workdps(90):
        expected = sorted(mpmath.eigsy(mpmath.matrix(X), eigvals_only=True), reverse=True)
        found = [mpmath.mpf(str(value)) for value, _ in eigenspaces(precise(X), identity(5))]
        assert max(abs(a - b) for a, b in zip(found, expected, strict=True)) < 1e-70


@pytest.mark.parametrize(("coupling", "margin"), [(2, -1), (-2, 1), (1, 0)])
def test_margin_at_a_kink(coupling, margin):
    X = [[3, 0, 0], [0, 2, coupling], [0, coupling, 2]]
    assert true_margin(X, [1, 0, 0], Region.of(3, np.eye(3))) == pytest.approx(margin, abs=1e-60)


@pytest.mark.parametrize("c", [1.5, 2.5])
def test_margin_has_the_curvature(c):
    region = Region.of(3, boundary=boundaries.Lorentz())
    assert true_margin(np.diag([0, 2, c]), [1, 1, 0], region) == pytest.approx(2 - c, abs=1e-15)


@pytest.mark.parametrize("maker", [sites.psd, sites.exponential, sites.power, sites.circular])
def test_curved_margin_is_the_second_derivative_along_the_boundary(maker):
    rng = np.random.default_rng(1)
    site = maker(rng, 3)
    reference = Reference(plant(rng, site, 0.25), site.region)
    [true] = reference.stationary_near(unit(precise(site.point)), TOL)
    normal, step = unit(site.region.gradients(true.point)[0]), Decimal("1e-12")
    moved = true.point + step * np.cross(normal, true.point)
    outside, inside = moved - step * normal, moved + step * normal
    for _ in range(80):
        middle = (outside + inside) / 2
        outside, inside = (outside, middle) if site.region.contains(middle, 0) else (middle, inside)
    loss = (reference.value(true.point) - reference.value(inside)) / step**2
    assert float(loss) == pytest.approx(float(true.margin), rel=1e-9)


def test_every_stationary_point_of_a_small_matrix():
    reference = Reference(np.array([[3.0, -1], [-1, 2]]), Region.of(2, np.eye(2)))
    found = reference.every_stationary(np.random.default_rng(0))
    values = {float(reference.value(s.point) * reference.scale + reference.shift): s for s in found}
    assert sorted(values) == pytest.approx([(5 - 5**0.5) / 2, 2, 3])
    assert [values[value].is_maximum for value in sorted(values)] == [False, True, True]


def test_horn_matrix_is_on_the_boundary():
    horn = np.array([np.roll([1, -1, 1, 1, -1], k) for k in range(5)])
    question = Question(horn, sites.orthant(np.random.default_rng(0), 5))
    answer = question.ask()
    assert (answer.verdict, question.judge(answer).grade) == ("boundary", "right")
    assert question.judge(replace(answer, verdict="strict")).grade == "wrong"
    assert (
        question.judge(replace(answer, zero=np.array([1, 0, 0, 0, 0], dtype=object))).grade == "wrong"
    )


SADDLE = on_orthant([[3, 0, 0], [0, 2, 2], [0, 2, 2]], [1, 0, 0])
SECOND_BEST = on_orthant([[3, -1], [-1, 2]], [0, 1], scope="global")
INTERIOR = on_orthant([[3, 1], [1, 2]], [0.8507, 0.5257], scope="global")


@pytest.mark.parametrize(
    ("case", "forgery", "fault"),
    [
        (SADDLE, {"verdict": "strict_local_max", "proved": False}, "the truth is margin -"),
        (SADDLE, {"verdict": "strict_local_max", "enclosure": 1e-9}, "no local maximum"),
        (SADDLE, {"verdict": "plateau"}, "the truth is margin -"),
        (SADDLE, {"better_point": np.array([1, 1e-3, 0])}, "better_point is worse"),
        (SADDLE, {"better_point": np.array([1, -1e-3, -1e-3])}, "better_point is infeasible"),
        (SADDLE, {"better_point": None}, "outside"),
        (SADDLE, {"margin": -0.5}, "margin is"),
        (SADDLE, {"value": 3 + 1e-11}, "value"),
        (SECOND_BEST, {"radius": 1.5}, "inside the radius"),
        (SECOND_BEST, {"upper_bound": np.nextafter(3, 0)}, "below the maximum"),
        (SECOND_BEST, {"is_global": True}, "not a global maximum"),
        (INTERIOR, {"enclosure": 1e-25}, "outside the enclosure"),
    ],
)
def test_judge_catches_a_false_claim(case, forgery, fault):
    certificate, reference = case.ask(), Reference(case.X, case.site.region)
    assert judge(case, certificate, reference, audit=True).grade == "right"
    if "verdict" in forgery:
        forgery = {**forgery, "verdict": type(certificate.verdict)(forgery["verdict"])}
    outcome = judge(case, replace(certificate, **forgery), reference, audit="radius" in forgery)
    assert outcome.grade == "wrong"
    assert fault in outcome.note


def test_command_fails_on_a_wrong_verdict_and_replays_it(monkeypatch, capsys):
    arguments = ["--family", "one-dimension"]
    assert command.main([*arguments, "--cases", "3"]) == 0
    assert "| one-dimension | 3 | 3 | 0 | 0 | 0 | 0 |" in capsys.readouterr().out
    honest = Case.ask
    monkeypatch.setattr(Case, "ask", lambda case: replace(honest(case), distance=0.5))
    assert command.main([*arguments, "--cases", "3"]) == 1
    assert "wrong: --family one-dimension --replay 2" in capsys.readouterr().err
    assert command.main([*arguments, "--replay", "2"]) == 1
    assert "distance is not the point's" in capsys.readouterr().out
