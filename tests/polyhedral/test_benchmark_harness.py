"""The harness ranks and judges correctly, on a clock that the entrants themselves advance."""

import numpy as np
import pytest

from benchmarks import table
from benchmarks.harness import Contest, Entrant, Job, discover, measure


def outcome(answer=0.0, goal=None, allowance=0.0, peer_answer=1e-6):
    now = [0.0]

    def entrant(seconds, result, count=1):
        def run():
            now[0] += seconds
            return result

        return Entrant(run, count)

    peers = {
        "slow": entrant(9, peer_answer),
        "quick": entrant(8, peer_answer, 2),
        "wrong": entrant(1, 0.5),
    }
    contest = Contest(entrant(10, answer, 10), peers, abs)
    job = Job("a|b", lambda rng, quick: contest, goal, allowance)
    return measure(job, np.random.default_rng(0), clock=lambda: now[0])


def test_the_fastest_peer_that_agrees_sets_the_ratio():
    result = outcome(goal=4)
    assert (result.peer, result.ratio) == ("quick", 4)
    assert table.row(result).startswith(
        r"| a\|b | 1.00 s | 0 | quick 4.0 s, error 1e-06 | 4.0× | 4× | met |"
    )


@pytest.mark.parametrize(
    ("settings", "status"),
    [
        ({}, "agrees"),
        ({"goal": 5}, "missed"),
        ({"goal": 5, "allowance": 0.25}, "met"),
        ({"goal": 1, "answer": 1e-9}, "WRONG"),
        ({"goal": 1, "answer": np.nan}, "WRONG"),
        ({"goal": 1, "peer_answer": 0.1}, "no peer agrees"),
    ],
)
def test_statuses(settings, status):
    assert outcome(**settings).status == status


def test_jobs_are_found_and_have_distinct_names():
    names = [job.name for _, job in discover()]
    assert "monotone, 100" in names
    assert len(set(names)) == len(names)
