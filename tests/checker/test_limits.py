"""Small files that ask for much time or memory are refused before either is spent."""

import ctypes
import platform
import tracemalloc

import numpy as np
import pytest

from coneverify import verify
from coneverify.checker.document import MAX_BYTES
from tests.checker.editing import edited, exact, listed, load

HUGE = 10_000_000
NO_MULTIPLIERS = {"cuts": [], "rows": [], "weights": [], "curved": []}


def problem(size, blocks, entries, point=None, **multipliers):
    """X = 0 at e₀, with a local proof that has these multipliers."""
    first, height = np.eye(1, size)[0].tolist(), sum(block["size"] for block in blocks)
    cone = {"A": listed((height, size), entries), "B": listed((height, 0)), "blocks": blocks}
    changes = {"problem.X": listed((size, size)), "problem.cone": {**cone, "metric": [1] * size}}
    changes |= {"problem.candidate": first, "claim.point": first, "proof.point": point or exact(first)}
    changes |= {"proof.local.floor": -1}
    return edited("rows", changes | {"proof.local.multipliers": NO_MULTIPLIERS | multipliers})


def block(kind, size):
    return [{"kind": kind, "size": size}]


def column(height):
    return [(row, 0, 1) for row in range(height)]


def long(bits):
    return hex(2**bits + 1)


def wide_factor(side):
    factor = np.ones((side, side))
    factor[0, :2] = 1e-300, 1e100
    return [{"block": 0, "factor": factor.tolist()}]


def undecided_gain():
    """Two points that rounding cannot tell apart, so that they are compared in integers."""
    size, bits = 300, 150_000
    document = problem(size, [], [])
    document["problem"]["X"] = np.pad(np.ones((size - 2, size - 2)), (2, 0)).tolist()
    better = [long(bits), long(bits - 7), *["0x0"] * (size - 2)]
    document["claim"]["better_point"] = (np.r_[128, 1, np.zeros(size - 2)] / np.hypot(128, 1)).tolist()
    return {**document, "proof": {"better_point": better}}


PAST_A_LIMIT = {
    "a later format": lambda: {"format_version": 2, "anything": []},
    "n": lambda: problem(5001, [], []),
    "empty rows": lambda: problem(3, block("nonneg", HUGE), []),
    "empty columns": lambda: edited("rows", {"problem.cone.B.shape": [3, HUGE]}),
    "a long point": lambda: problem(1, [], [], [long(10**7)]),
    "many long cuts": lambda: problem(5000, block("nonneg", 1), column(1), cuts=[[long(10**5)]] * 20),
    "a long point in many rows": lambda: problem(
        1, block("nonneg", 20_000), column(20_000), [long(10**6)]
    ),
    "a long point in a second-order block": lambda: problem(
        1, block("soc", 200), column(200), [long(10**6)]
    ),
    "a long cut in many columns": lambda: problem(
        1000, block("nonneg", 1), [(0, j, 1) for j in range(1000)], cuts=[[long(10**7)]]
    ),
    "a long cut at a long point": lambda: problem(
        100,
        block("nonneg", 1),
        [(0, 0, 1)],
        [long(500_000), *["0x0"] * 99],
        cuts=[[long(2 * 10**6)]],
        rows=[1],
        weights=[1],
    ),
    "an exact PSD test": lambda: problem(1, block("psd", 300 * 301 // 2), column(1), [long(100)]),
    "the order of a block": lambda: problem(
        1, block("soc", 10**5), column(1), curved=[{"block": 0, "factor": [[1]] * 10**5}]
    ),
    "a curved multiplier": lambda: problem(
        1, block("soc", 5000), column(1), curved=[{"block": 0, "factor": [[1] * 4] * 5000}]
    ),
    "a factor of wide range": lambda: problem(
        1, block("psd", 150 * 151 // 2), [], curved=wide_factor(150)
    ),
    "an exact comparison": undecided_gain,
}


@pytest.mark.parametrize("name", PAST_A_LIMIT)
def test_work_past_a_limit_is_refused(name, check):
    report = check(PAST_A_LIMIT[name]())
    assert report.status == "unsupported"
    assert "limit" in report.reason or "later" in report.reason


@pytest.mark.parametrize(
    "path", ["problem.X", "problem.cone.A", "problem.cone.B", "proof.local.coupling", "proof.bound.S"]
)
def test_a_declared_shape_takes_no_memory(path, check):
    check(load("equalities"))
    tracemalloc.start()
    report = check(edited("equalities", {path: listed((HUGE, HUGE))}))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert report.status == "malformed"
    assert peak < 10**6


def test_an_oversized_file_is_not_read(tmp_path):
    with (tmp_path / "large.json").open("wb") as file:
        file.truncate(MAX_BYTES + 1)
    assert verify(tmp_path / "large.json").reason == "the file is past the limit of 1024 MiB"


@pytest.mark.skipif(platform.system() + platform.machine() != "Linuxx86_64", reason="x86 mode numbers")
@pytest.mark.parametrize("mode", [0x400, 0x800, 0xC00])
def test_another_rounding_mode_is_refused(mode, check):
    document, library = load("rows"), ctypes.CDLL("libm.so.6")
    library.fesetround(mode)
    try:
        report = check(document)
    finally:
        library.fesetround(0)
    assert report.status == "unsupported" and "floating-point mode" in report.reason
