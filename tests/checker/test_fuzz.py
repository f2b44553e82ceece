"""Whatever a file holds, `verify` answers with a report."""

import json
import os

import numpy as np
import pytest

from tests.checker.editing import FOLDER, VALID, listed, load, places

ROUNDS = int(os.environ.get("CONEVERIFY_ROUNDS", "3"))
ROWS = (FOLDER / "valid" / "rows.json").read_bytes()
FLOATS = [0.0, -0.0, 5e-324, -1e-310, 1e-160, 1e154, -1e300, 1.7976931348623157e308]
INTEGERS = [-1, 0, 1, 2, 4000, 10**7, 2**31, 2**63, -(2**63), 10**400]
STRINGS = ["", "0x", "0x0", "-0x1", "0x1\n", "0x" + "f" * 3000, "nonneg", "zero", "soc", "psd", "exp"]
SHAPES = [None, True, [], [[]], [[], []], [1.0], [[1.0]], [[1.0], [1.0, 2.0]], [[[1.0]]], {}]
SHAPES += [listed((0, 0)), listed((3, 3)), listed((10**7, 10**7)), listed((1, 1), [(5, 5, 1.0)])]


@pytest.mark.parametrize(
    "content",
    [
        b"",
        b" ",
        b"null",
        b"[]",
        b"{}",
        b"\xef\xbb\xbf" + ROWS,
        ROWS.decode().encode("utf-16"),
        ROWS + ROWS,
        ROWS.replace(b"stationary", b"\xff"),
        ROWS.replace(b"stationary", b"\\ud800"),
        *(
            ROWS.replace(b"3.0", x, 1)
            for x in (b"NaN", b"Infinity", b"1e999", b"9" * 400, b"9" * 10**5)
        ),
        *(ROWS.replace(b":1,", x, 1) for x in (b":0,", b":1.5,", b':"1",', b":true,")),
        b"[" * 10**6,
        b'{"a":' * 10**5,
        ROWS.replace(b"3.0", b"[" * 10**5 + b"]" * 10**5, 1),
    ],
    ids=lambda content: f"{len(content)} bytes",
)
def test_what_is_not_a_certificate_is_malformed(content, check):
    assert check(content).status == "malformed"


def test_a_truncated_file_is_malformed(check):
    assert {check(ROWS[:end]).status for end in range(len(ROWS) - 2, 0, -7)} == {"malformed"}


def pick(options, rng):
    return options[rng.integers(len(options))]


def damage(document, rng):
    parent, key = pick(list(places(document)), rng)
    old = parent[key]
    if isinstance(old, list) and old and rng.random() < 0.6:
        factor = pick(FLOATS, rng)
        parent[key] = pick([old[:-1], old * 2, old[::-1], [], scaled(old, factor)], rng)
    else:
        alike = {float: FLOATS, int: INTEGERS, str: STRINGS}.get(type(old), SHAPES)
        options = alike if rng.random() < 0.8 else FLOATS + INTEGERS + STRINGS + SHAPES
        parent[key] = json.loads(json.dumps(pick(options, rng)))


def scaled(node, factor):
    if isinstance(node, list):
        return [scaled(child, factor) for child in node]
    return min(max(node * factor, -1.7e308), 1.7e308) if isinstance(node, float) else node


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", VALID)
def test_seeded_damage_gets_a_report_and_changes_no_verdict(name, check):
    rng, verdict = np.random.default_rng(VALID.index(name)), load(name)["claim"]["verdict"]
    for _ in range(20 * ROUNDS):
        document = load(name)
        for _ in range(pick([1, 1, 1, 2, 3], rng)):
            damage(document, rng)
        report = check(document)
        assert report.status != "verified" or report.verdict == verdict
        assert str(report).startswith(report.status)
