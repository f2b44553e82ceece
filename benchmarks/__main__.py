"""Run the jobs beside their peers on fresh random inputs, and print a Markdown table.

The exit status is 1 if a job fails or gives a wrong answer. A missed goal only shows in the table.
"""

from __future__ import annotations

import argparse
import os
import sys
import time
import traceback


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("filter", nargs="?", default="", help="part of a job's or a module's name")
    parser.add_argument("--quick", action="store_true", help="fewer points and repeats")
    parser.add_argument("--seed", type=int, help="repeat the inputs of an earlier run")
    parser.add_argument(
        "--threads", type=int, default=1, help="for everyone; above 1, times are elapsed"
    )
    options = parser.parse_args()
    if options.threads < 1 or (options.seed or 0) < 0:
        parser.error("--threads must be positive, and --seed nonnegative")
    # Libraries read these as they load, and so do the commands that jobs start.
    for library in ("OMP", "OPENBLAS", "MKL", "RAYON"):
        os.environ[f"{library}_NUM_THREADS"] = str(options.threads)

    import joblib
    import numpy as np

    from benchmarks import table
    from benchmarks.harness import cpu_time, discover, measure

    jobs = [
        job for module, job in discover() if options.filter.lower() in f"{module} {job.name}".lower()
    ]
    if not jobs:
        parser.error(f"no job matches {options.filter!r}")
    seed = int(np.random.default_rng().integers(10**6)) if options.seed is None else options.seed
    clock, kind = (cpu_time, "CPU") if options.threads == 1 else (time.perf_counter, "Elapsed")
    print(f"{kind} time with --threads {options.threads} --seed {seed}.\n\n{table.header()}")
    sound = True
    for job in jobs:
        try:
            with joblib.parallel_config(n_jobs=options.threads):
                outcome = measure(job, np.random.default_rng(seed), options.quick, clock)
        except Exception as error:  # the other jobs are still worth their figures
            traceback.print_exc()
            print(table.failed_row(job, error), flush=True)
            sound = False
        else:
            print(table.row(outcome), flush=True)
            sound &= outcome.accurate
    return 0 if sound else 1


if __name__ == "__main__":
    sys.exit(main())
