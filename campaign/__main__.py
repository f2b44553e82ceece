"""`python -m campaign`: print the table, and exit with 1 if any verdict is wrong."""

from __future__ import annotations

import argparse
import sys
import traceback
from collections import defaultdict
from collections.abc import Sequence

from campaign.families import FAMILIES
from campaign.run import Tally, problem, run, table


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="python -m campaign", description="Look for wrong verdicts.")
    parser.add_argument(
        "--cases", type=int, default=100_000, help="at least so many (default: %(default)s)"
    )
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument(
        "--family", action="append", choices=FAMILIES, help="only this one; may be repeated"
    )
    parser.add_argument("--jobs", type=int, default=1, help="processes; -1 for one a core")
    parser.add_argument("--replay", type=int, metavar="NUMBER", help="show one problem of one --family")
    options = parser.parse_args(arguments)
    if options.cases < 1 or options.seed < 0 or options.jobs == 0 or (options.replay or 0) < 0:
        parser.error("--cases must be positive, --jobs nonzero, and --seed and --replay nonnegative")
    if options.replay is not None:
        if len(options.family or ()) != 1:
            parser.error("--replay needs exactly one --family")
        return _replay(options.seed, options.family[0], options.replay)

    tallies: dict[str, Tally] = defaultdict(Tally)
    for name, tally in run(options.cases, options.seed, options.family or list(FAMILIES), options.jobs):
        tallies[name] += tally
        for family, number, outcome in tally.notable:
            print(
                f"{outcome.grade}: --family {family} --replay {number}: {outcome.note}", file=sys.stderr
            )
    print(table(tallies))
    return int(any(tally.counts["wrong"] for tally in tallies.values()))


def _replay(seed: int, family: str, number: int) -> int:
    results = problem(seed, family, number)
    for case, answer, outcome in results:
        shown = "".join(traceback.format_exception(answer)) if isinstance(answer, Exception) else answer
        print(case, shown, f"Judged {outcome.grade}. {outcome.note}\n", sep="\n")
    return int(any(outcome.grade == "wrong" for _, _, outcome in results))


if __name__ == "__main__":
    sys.exit(main())
