"""Drawing numbered problems, judging them, and counting the outcomes."""

from __future__ import annotations

import zlib
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, get_args

import numpy as np
from joblib import Parallel, delayed
from threadpoolctl import threadpool_limits

from campaign.case import Case, Grade, Outcome
from campaign.copositive import Question
from campaign.families import FAMILIES
from campaign.judge import has_clear_margin, judge
from campaign.precise import high_precision
from campaign.reference import Reference

_BATCH = 100
_AUDITED = 0.1
_GRADES = get_args(Grade)


def problem(seed: int, family: str, number: int) -> list[tuple[Case | Question, Any, Outcome]]:
    """Each case of one problem, with the product's answer and its outcome."""
    rng = np.random.default_rng([seed, zlib.crc32(family.encode()), number])
    with high_precision():
        drawn = FAMILIES[family].draw(rng)
        cases: Sequence[Case | Question] = drawn if isinstance(drawn, Sequence) else [drawn]
        reference = Reference(cases[0].X, cases[0].site.region)
        return [(case, *_tried(case, reference, rng.random() < _AUDITED)) for case in cases]


def _tried(case: Case | Question, reference: Reference, audit: bool) -> tuple[Any, Outcome]:
    try:
        answer = case.ask()
    except (
        Exception
    ) as error:  # whatever the product raises is counted; the judge's errors are not caught
        is_clear = isinstance(case, Question) or has_clear_margin(case, reference)
        return error, Outcome("raised", repr(error), is_clear)
    return answer, case.judge(answer) if isinstance(case, Question) else judge(
        case, answer, reference, audit
    )


@dataclass
class Tally:
    counts: Counter[str] = field(default_factory=Counter)
    notable: list[tuple[str, int, Outcome]] = field(default_factory=list)
    """The family and number of each case that is wrong, raised, or undecided with a clear margin."""

    def add(self, family: str, number: int, outcome: Outcome) -> None:
        is_open = outcome.is_clear and outcome.grade in ("undecided", "raised")
        self.counts.update(cases=1, clear=outcome.is_clear, open=is_open, proved=outcome.is_proved)
        self.counts[outcome.grade] += 1
        if is_open or outcome.grade in ("wrong", "raised"):
            self.notable.append((family, number, outcome))

    def __add__(self, other: Tally) -> Tally:
        return Tally(self.counts + other.counts, self.notable + other.notable)


def run(cases: int, seed: int, families: Sequence[str], jobs: int = 1) -> Iterator[tuple[str, Tally]]:
    """At least `cases` cases, split by the families' shares, a batch at a time."""
    total = sum(FAMILIES[family].share for family in families)
    quotas = {family: -(-cases * FAMILIES[family].share // total) for family in families}
    batches = (
        delayed(_batch)(seed, family, first, min(_BATCH, quota - first))
        for family, quota in quotas.items()
        for first in range(0, quota, _BATCH)
    )
    yield from Parallel(jobs, return_as="generator")(batches)


def _batch(seed: int, family: str, number: int, quota: int) -> tuple[str, Tally]:
    tally = Tally()
    with threadpool_limits(1):
        while tally.counts["cases"] < quota:
            try:
                for _, _, outcome in problem(seed, family, number):
                    tally.add(family, number, outcome)
            except Exception as error:
                error.add_note(f"while judging {family} {number}")
                raise
            number += 1
    return family, tally


def table(tallies: dict[str, Tally]) -> str:
    """A Markdown table with a row for each family, and their sum."""
    rows = [["family", "cases", *_GRADES, "open at a clear margin", "proved"], ["---", *["--:"] * 8]]
    for name, tally in {**tallies, "**all**": sum(tallies.values(), Tally())}.items():
        counts = tally.counts
        open_share = f"{counts['open']:,} ({counts['open'] / max(counts['clear'], 1):.2%})"
        numbers = [f"{counts[key]:,}" for key in ("cases", *_GRADES)]
        rows.append([name, *numbers, open_share, f"{counts['proved'] / counts['cases']:.1%}"])
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)
