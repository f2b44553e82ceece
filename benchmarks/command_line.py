"""Start-up against `import cvxpy`, and reading text against `numpy.loadtxt`."""

from __future__ import annotations

import subprocess
import sys
from functools import cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

import coneverify
from benchmarks.harness import Contest, Entrant, Job

Rng = np.random.Generator


@cache
def _folder() -> TemporaryDirectory[str]:
    return TemporaryDirectory()


def _python(*arguments: str) -> Entrant:
    """A fresh process, whose answer is its exit status."""
    command = [sys.executable, *arguments]
    return Entrant(lambda: subprocess.run(command, capture_output=True, check=False).returncode)


def _against_cvxpy(*arguments: str) -> Contest:
    return Contest(_python(*arguments), {"import cvxpy": _python("-c", "import cvxpy")}, error=abs)


def importing(rng: Rng, quick: bool) -> Contest:
    return _against_cvxpy("-c", "import coneverify")


def verifying(rng: Rng, quick: bool) -> Contest:
    X, cone = np.cov(rng.normal(size=(20, 60))), coneverify.cones.Orthant(20)
    path = Path(_folder().name, "v.json")
    coneverify.certify(X, coneverify.maximize(X, cone, rng=rng).point, cone).save(path)
    return _against_cvxpy("-m", "coneverify", "verify", str(path))


def reading(labelled: bool, rng: Rng, quick: bool) -> Contest:
    from coneverify.files import read_matrix

    size = 200 if quick else 1000
    X, path = rng.normal(size=(size, size)), Path(_folder().name, "X.csv")
    rows = [",".join(map(repr, row)) for row in X.tolist()]
    layout = {}
    if labelled:
        names = [f"gene{index}" for index in range(size)]
        rows = [",".join(["", *names]), *map(",".join, zip(names, rows, strict=True))]
        layout = {"skiprows": 1, "usecols": range(1, size + 1)}
    path.write_text("\n".join(rows))
    return Contest(
        Entrant(lambda: read_matrix(path).values),
        {"numpy.loadtxt": Entrant(lambda: np.loadtxt(path, delimiter=",", **layout))},
        error=lambda values: np.abs(values - X).max(),
        tolerance=0,
    )


JOBS = [
    Job("import coneverify", importing, goal=1),
    Job("coneverify verify, n = 20", verifying, goal=1),
    Job("read a clean CSV, n = 1,000", partial(reading, False), goal=0.8),
    Job("read a labelled CSV, n = 1,000", partial(reading, True), goal=0.8),
]
