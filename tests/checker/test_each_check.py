"""One faulty edit for each check that no file in certificates/forged trips."""

import pytest

from tests.checker.editing import DROP, edited, exact, listed, load, restated, unit

MULTIPLIERS = "proof.local.multipliers"
NO_NUMBERS = {"claim.enclosure": None, "claim.radius": None}
TILTED = unit([1, 1e-4, 0])


def plus(amount):
    return lambda number: number + amount


def with_one_more(entries):
    return [*entries, entries[-1]]


MALFORMED = [
    ("rows", {"problem.X": [[1, 0], [0, 1]]}, "X is not square"),
    ("rows", {"problem.X": listed((3, 3), [(0, 0, 1), (0, 0, -1)])}, "a position twice"),
    ("rows", {"problem.labels": ["a"]}, "labels do not fit"),
    ("rows", {"problem.candidate": [1]}, "a point does not fit X"),
    ("rows", {"claim.multiplier": [0]}, "multiplier does not fit"),
    ("rows", {"problem.cone": load("outside")["problem"]["cone"]}, "the cone does not fit X"),
    ("rows", {"problem.cone.A.shape": [4, 3]}, "A does not fit"),
    ("rows", {"problem.cone.B.shape": [2, 0]}, "B does not fit"),
    ("rows", {"problem.cone.metric.1": -1}, "metric must hold"),
    ("rows", {"problem.cone.blocks.0.alpha": 0.5}, "only pow blocks"),
    ("power", {"problem.cone.blocks.0.alpha": DROP}, "only pow blocks"),
    ("kink", {"problem.cone.blocks.0.kind": "exp"}, "cannot have 6 rows"),
    ("rows", {"proof.point": with_one_more}, "wrong length"),
    ("rows", {f"{MULTIPLIERS}.weights": [1]}, "one weight"),
    ("rows", {f"{MULTIPLIERS}.rows": [1, 3]}, "rows must exist"),
    ("rows", {f"{MULTIPLIERS}.rows": [1, 1]}, "rows must exist"),
    ("cuts", {f"{MULTIPLIERS}.cuts.0": with_one_more}, "a cut has the wrong length"),
    ("psd", {f"{MULTIPLIERS}.curved": with_one_more}, "blocks must exist"),
    ("psd", {f"{MULTIPLIERS}.curved.0.factor": with_one_more}, "does not fit its block"),
    ("psd", {f"{MULTIPLIERS}.curved.0.factor": listed((2, 1))}, "Expected `array`"),
    ("couplings", {"proof.local.coupling": with_one_more}, "coupling does not fit"),
    ("kink", {"proof.local.kink.rows": [1, 2]}, "does not fit its rows"),
    ("kink", {"proof.local.kink.form.0.1": 0}, "symmetric"),
    ("kink", {"proof.local.kink.proof.steps": with_one_more}, "more steps"),
    ("kink-definite", {"proof.local.kink.proof.steps.0.N": [[0]]}, "N does not fit"),
    ("global", {"proof.bound.high": [1]}, "wrong length"),
    ("global", {"proof.bound.copositivity": DROP}, "without a proof"),
    ("global", {"proof.bound.lifting.rows.2": 3}, "that the cone lacks"),
    ("global", {"proof.bound.S": listed((3, 3))}, "Expected `array`"),
    ("cuts", {"proof.bound.lifting.auxiliary": with_one_more}, "a variable twice"),
    ("global", {"proof.bound.S": [[0]]}, "wrong shape"),
    ("global", {"problem.cone": None, "proof.point": DROP, "proof.local": DROP}, "problem has none"),
    ("psd", {"proof.bound.curvatures.0.block": 1}, "that the cone lacks"),
    ("psd", {"proof.bound.curvatures.0.values": [1]}, "does not fit its PSD block"),
    ("second-order", {"proof.bound.curvatures.0.values": with_one_more}, "one multiplier"),
]

REJECTED = [
    ("apex", {"proof.local.apex.block": 0}, "an apex needs"),
    ("apex", {"proof.local.apex.block": 2}, "an apex needs"),
    ("apex", {"proof.local.apex.weight": -1e-9}, "weight of an apex is negative"),
    ("second-order", {"proof.local.apex": {"block": 0, "weight": 1e-6}}, "enclosure"),
    ("rows", {"claim.value": plus(1e-12)}, "value is not"),
    ("rows", {"claim.multiplier.1": plus(1e-12)}, "multiplier is not"),
    ("rows", {"claim.distance": 1e-12}, "distance is not"),
    ("rows", {"claim.is_local_max": False}, "is_local_max"),
    ("rows", {"claim.proved": False}, "proved does not say"),
    ("rows", {"proof": {}, **NO_NUMBERS}, "proved does not say"),
    ("rows", {"claim.verdict": "plateau"}, "another verdict"),
    ("rows", {"claim.margin": -1}, "negative margin"),
    ("rows", {"claim.enclosure": 0}, "enclosure is not shown"),
    ("rows", {"claim.excess": 0}, "excess is not shown"),
    ("rows", {"claim.better_point": [0, 1, 0]}, "better_point is not shown"),
    ("outside", {"claim.better_point": [0, 1]}, "better_point is not shown"),
    ("rows", {"problem.candidate": [1, 0, 1e-3]}, "not a unit vector"),
    ("rows", {"problem.candidate": TILTED, "problem.tol": 9.9999e-5}, "not within tol"),
    ("rows", {"problem.cone": None}, "needs a cone"),
    ("rows", {"proof.point": DROP}, "lacks its exact point"),
    ("rows", {"proof.point": exact(TILTED)}, "not the claim's"),
    ("rows", {"proof.point": ["0x0"] * 3}, "is zero"),
    ("rows", {"proof.local.reach": -1}, "out of range"),
    ("rows", {"problem.cone.B": listed((3, 1), [(1, 0, 1)]), "proof.point": with_one_more}, "on x"),
    ("psd", {f"{MULTIPLIERS}.rows": [1], f"{MULTIPLIERS}.weights": [1]}, "not a linear constraint"),
    ("second-order", {"problem.cone.blocks.0.kind": "nonneg"}, "needs a second-order or PSD"),
    ("cuts", {f"{MULTIPLIERS}.cuts.0.0": "0x1"}, "does not cancel"),
    ("plateau", {"proof.level_point": exact([1, 0, 0, 0, 0, 0])}, "too near or too far"),
    ("plateau", {"proof.local.reach": 2.0**-100, "claim.radius": None}, "better by more than"),
    ("plateau", {"claim.excess": 0}, "excess is not shown"),
    ("plateau-by-bound", {"proof.bound": DROP}, "better by more than"),
    ("outside", {"problem.tol": 0.8}, "not shown to be outside"),
    ("outside", {"claim.point": unit([1, -1.0001])}, "not the candidate"),
    ("saddle", {"claim.better_point": None}, "has no better_point"),
    ("saddle-from-outside", {"proof.separation": DROP}, "is not better"),
    ("global", {"claim.gap": 0}, "gap is not"),
    ("global", {"claim.scope": "local"}, "local scope"),
    ("global", {"claim.is_global": False}, "is_global is not shown"),
    ("global", {"claim.upper_bound": plus(-1e-12), "claim.gap": None}, "upper_bound is not shown"),
    ("not-global", {"claim.is_global": True}, "shown to be false"),
    ("exponential", {"proof.point.2": "0x0"}, "not in the cone"),
    ("power", {"proof.point.0": "0x1"}, "not in the cone"),
    ("psd", {"proof.point.2": "0x0"}, "not in the cone"),
    ("second-order", {"proof.point.2": hex(2**130)}, "not in the cone"),
    ("equalities", {"proof.point.0": lambda entry: hex(int(entry, 16) + 1)}, "not in the cone"),
]


@pytest.mark.parametrize(("name", "changes", "reason"), MALFORMED)
def test_a_part_that_does_not_fit_is_malformed(name, changes, reason, check):
    report = check(edited(name, changes))
    assert report.status == "malformed" and reason in report.reason


@pytest.mark.parametrize(("name", "changes", "reason"), REJECTED)
def test_a_part_that_does_not_hold_is_rejected(name, changes, reason, check):
    report = check(edited(name, changes))
    assert report.status == "rejected" and reason in report.reason


def test_a_maximum_cannot_be_both_proved_and_refuted(check):
    outside = {"claim.point": unit([1, -1e-9, 0]), "problem.candidate": unit([1, -1e-9, 0])}
    separation = {"cuts": [], "rows": [1], "weights": [1], "curved": []}
    changes = {**outside, "problem.tol": 1e-10, "proof.separation": separation}
    assert "two verdicts" in check(restated(edited("rows", changes))).reason


def test_a_global_maximum_is_not_beaten_by_rounding_its_point_badly(check):
    point = unit([1, 1.4e-8, 0])
    changes = {"claim.point": point, "problem.candidate": point, **NO_NUMBERS}
    changes |= {"claim.scope": "global", "claim.is_global": False, "claim.better_point": [1, 0, 0]}
    document = restated(edited("rows", {**changes, "proof.better_point": exact([1, 0, 0])}))
    assert "inside the radius" in check(document).reason


def test_the_gap_is_taken_at_the_stated_point_too(check):
    # λmax − λmin is below 8. The bound is 4e-8 above the maximum, and the tilt loses 7e-8 more.
    loose = {"proof.bound.upper": plus(1e-8), "claim.upper_bound": plus(5e-8), **NO_NUMBERS}
    tilt = {"claim.point.2": 1.4e-8, "problem.candidate.2": 1.4e-8}
    assert check(restated(edited("global", loose))).is_global
    assert check(restated(edited("global", loose | tilt))).reason == "is_global is not shown"


def test_a_plateau_needs_a_radius_around_the_stated_point(check):
    point = unit([1, 1e-8, 0])
    changes = {"problem.X": [[1, 0, 0], [0, 1, 0], [0, 0, 1]], "claim.verdict": "plateau", **NO_NUMBERS}
    changes |= {
        "claim.point": point,
        "proof.level_point": exact([256, 1, 0]),
        "proof.local.floor": -1e-13,
    }
    changes |= {f"{MULTIPLIERS}.rows": [], f"{MULTIPLIERS}.weights": []}
    assert check(restated(edited("rows", changes | {"proof.local.reach": 1}))).status == "verified"
    assert "no radius" in check(restated(edited("rows", changes | {"proof.local.reach": 1e-9}))).reason


def test_a_numerical_verdict_is_not_verified_along_with_a_proved_one(check):
    relabelled = {"claim.verdict": "strict_local_max", "claim.proved": False, "proof.is_ascent": DROP}
    report = check(restated(edited("saddle", relabelled)))
    assert (report.status, report.verdict, report.is_global) == ("unsupported", None, False)
    report = check(restated(edited("saddle", relabelled | {"claim.verdict": "undecided"})))
    assert (report.status, report.verdict, report.is_global) == ("verified", None, False)


def test_a_proof_that_settles_nothing_is_unsupported(check):
    undecided = {"claim.verdict": "undecided", "claim.proved": False, **NO_NUMBERS}
    for proof in (None, {}):
        assert check(restated(edited("rows", undecided | {"proof": proof}))).status == "unsupported"
