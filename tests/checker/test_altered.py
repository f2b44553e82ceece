"""Alter each part of the valid certificates at random: what is still verified must still be true."""

import os
from collections import Counter

import numpy as np
import pytest

from tests.checker.editing import VALID, dense, exact, load, places, restated, unit
from tests.checker.judge import faults

ROUNDS = int(os.environ.get("CONEVERIFY_ROUNDS", "3"))
VERDICTS = ["strict_local_max", "plateau", "not_local_max", "undecided"]


def amount(rng):
    return float(rng.choice([-1, 1]) * 10.0 ** rng.choice([-14, -9, -5, -2, -1, 0, 0, 1]))


def alter_an_entry(node, rng):
    """Change one number or flag, or drop one item or key."""
    if not (options := list(places(node))):
        return
    parent, key = options[rng.integers(len(options))]
    old = parent[key]
    if isinstance(old, bool):
        parent[key] = not old
    elif isinstance(old, int):
        parent[key] = max(old + int(rng.choice([-1, 1])), 0)
    elif isinstance(old, float):
        parent[key] = [old + amount(rng), old * (1 + amount(rng)), -old, 0.0][rng.integers(4)]
    elif isinstance(old, str) and "0x" in old:
        parent[key] = hex(int(old, 16) + int(amount(rng) * max(abs(int(old, 16)), 1)))
    else:
        del parent[key]


def matrix(document, rng):
    X = dense(document["problem"]["X"])
    point, direction = np.array(document["claim"]["point"]), rng.normal(size=len(X))
    if rng.random() < 0.7:  # the point stays stationary, so only the second-order test can object
        direction -= (direction @ point) * point
    document["problem"]["X"] = (X + amount(rng) * np.outer(direction, direction)).tolist()


def cone(document, rng):
    form = document["problem"]["cone"]
    if rng.random() < 0.3:
        form["blocks"][-1]["kind"] = str(rng.choice(["zero", "nonneg", "soc"]))
    else:
        form["A"] = dense(form["A"]).tolist()
        alter_an_entry(form[rng.choice(["A", "A", "metric"])], rng)


def point(document, rng):
    moved = unit(document["claim"]["point"] + amount(rng) * rng.random(len(document["claim"]["point"])))
    document["claim"]["point"] = document["problem"]["candidate"] = moved
    if "point" in document["proof"] and rng.random() < 0.7:
        document["proof"]["point"][: len(moved)] = exact(moved)


def numbers(document, rng):
    for name in ("radius", "enclosure", "excess", "upper_bound"):
        if document["claim"][name] is not None and rng.random() < 0.5:
            document["claim"][name] *= 1 + amount(rng)


def verdict(document, rng):
    document["claim"]["verdict"] = str(rng.choice(VERDICTS))
    document["claim"]["proved"] = bool(rng.random() < 0.8)


def global_answer(document, rng):
    document["claim"] |= {"is_global": bool(rng.integers(2)), "scope": "global", "better_point": None}
    document["proof"].pop("better_point", None)


def multipliers(document, rng):
    proof = document["proof"]
    alter_an_entry(proof.get("local") or proof.get("separation") or proof, rng)


def bound(document, rng):
    alter_an_entry(document["proof"].get("bound") or document["proof"], rng)


def dropped_case(document, rng):
    for steps in [parent[key] for parent, key in places(document["proof"]) if key == "steps"]:
        del steps[rng.integers(len(steps))]


def claim(document, rng):
    alter_an_entry(document["claim"], rng)


PARTS = [matrix, cone, point, numbers, verdict, global_answer, multipliers, bound, dropped_case, claim]


def altered(name, parts, rng):
    document = load(name)
    for part in parts:
        part(document, rng)
    if claim in parts:
        return document
    if numbers not in parts:  # claim little, so that the proof alone decides
        document["claim"]["enclosure"] = document["claim"]["enclosure"] and 1e-4
        document["claim"]["excess"] = document["claim"]["excess"] and 1e-9
    return restated(document)


@pytest.mark.parametrize("part", PARTS)
def test_seeded_alterations_leave_no_false_claim_verified(part, check):
    rng, statuses = np.random.default_rng(PARTS.index(part)), Counter()
    for name in VALID * ROUNDS:
        # A false problem with a doctored proof is the likelier forgery, so half have both.
        parts = [matrix, part] if rng.random() < 0.5 else [part]
        document = altered(name, parts, rng)
        statuses[status := check(document).status] += 1
        assert status != "verified" or not faults(document, rng), (name, document)
    assert statuses["rejected"] > 0 and statuses["verified"] > 0


@pytest.mark.parametrize("name", VALID)
def test_the_judge_finds_no_fault_in_a_valid_certificate(name):
    assert not faults(load(name), np.random.default_rng(0))


@pytest.mark.parametrize(
    ("name", "fault"),
    [
        ("saddle-with-tiny-reach", "maximum"),
        ("radius-too-large", "maximum"),
        ("point-outside-the-cone", "feasible"),
        ("bound-below-the-maximum", "upper_bound"),
        ("local-maximum-as-global", "is_global"),
        ("maximum-as-plateau", "flat"),
    ],
)
def test_the_judge_finds_the_fault_in_a_forgery(name, fault):
    assert fault in faults(load(name, "forged"), np.random.default_rng(0))
