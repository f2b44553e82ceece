"""The commands, their options and their help."""

from __future__ import annotations

import math
from argparse import ArgumentParser, ArgumentTypeError, RawDescriptionHelpFormatter
from collections.abc import Callable
from typing import Any, NoReturn

from coneverify import __version__
from coneverify.cli import commands
from coneverify.cli.spec import FILE_KINDS, ConeSpec
from coneverify.errors import InputError

_STATUSES = """\
exit status:
  0  proved or verified; for maximize, project and dimension, done
  1  refuted or rejected
  2  bad input
  3  undecided, unsupported, not converged, or a maximum that is only numerical
  4  internal error"""

_FILES = """\
files:
  .csv and other text, .xlsx, .npy, .npz, .mat and .mtx. Pick one sheet or
  variable with FILE:NAME. Where files carry labels they are matched by label."""


class _Parser(ArgumentParser):
    def __init__(self, **settings: Any) -> None:
        super().__init__(formatter_class=RawDescriptionHelpFormatter, allow_abbrev=False, **settings)

    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}\nSee '{self.prog} --help'.")

    def format_help(self) -> str:
        cones = self.get_default("run") is not None
        return "\n".join([super().format_help(), *[_cone_help(), ""] * cones, _STATUSES, ""])


def _cone_help() -> str:
    from coneverify.cones.names import NAMES

    kinds = NAMES | {f"{kind}:FILE": meaning for kind, meaning in FILE_KINDS.items()}
    kinds["FILE.py:NAME"] = "a Cone, or a function of the dimension that returns one"
    lines = [
        f"  {name:<18}{meaning}" if len(name) < 18 else f"  {name}\n{'':20}{meaning}"
        for name, meaning in kinds.items()
    ]
    warning = "  FILE.py is run as Python code, so use only one that you trust. No other file is run."
    return "\n".join(["cones (repeat --cone for an intersection):", *lines, warning, "", _FILES])


def _number(convert: Callable[[str], float], wanted: str, least: float) -> Callable[[str], float]:
    def parse(text: str) -> float:
        try:
            if least <= convert(text) < math.inf:
                return convert(text)
        except ValueError:
            pass
        raise ArgumentTypeError(f"{text!r} is not {wanted}")

    return parse


_COUNT: dict[str, Any] = {"type": _number(int, "a whole number above 0", 1), "metavar": "N"}
_POSITIVE = _number(float, "a number above 0", math.ulp(0))
_OPTIONS: dict[str, dict[str, Any]] = {
    "--dim": _COUNT | {"help": "the number of coordinates, where no file tells it"},
    "--data": {
        "action": "store_true",
        "help": "the matrix file holds observations, one a row; X is their covariance",
    },
    "--seed": {
        "type": _number(int, "a whole number from 0", 0),
        "default": 0,
        "metavar": "N",
        "help": "for the random numbers (default: 0)",
    },
    "--jobs": _COUNT | {"default": 1, "help": "how many workers to use (default: 1)"},
    "--plot": {"metavar": "FILE", "help": "draw the result as .png, .svg or .pdf"},
    "--json": {"action": "store_true", "help": "print the result as one JSON object"},
}


def build_parser() -> ArgumentParser:
    parser = _Parser(
        prog="coneverify",
        description="Maximise <v, Xv> over the unit vectors of a convex cone, and prove the result.",
        epilog=_examples(
            "maximize X.csv --cone orthant -o v.csv",
            "certify X.csv v.csv --cone orthant -o v.json",
            "verify v.json",
            "certify --help",
        ),
    )
    parser.add_argument("--version", action="version", version=f"coneverify {__version__}")
    group = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(run: Callable[..., Any], shared: str, *examples: str) -> Callable[..., Any]:
        name, summary = run.__name__, run.__doc__
        epilog = _examples(*(f"{name} {example}" for example in examples))
        sub = group.add_parser(name, help=summary, description=summary, epilog=epilog)
        sub.set_defaults(run=run, output=None, plot=None)
        sub.add_argument(
            "--cone",
            type=ConeSpec.parse,
            action="append",
            required=name != "verify",
            help="one of those below",
        )
        for option in [*shared.split(), "--dim", "--json"]:
            sub.add_argument(option, **_OPTIONS[option])
        return sub.add_argument

    add = command(
        commands.certify,
        "--data --plot",
        "X.csv v.csv --cone orthant -o v.json",
        "X.npy v.npy --cone monotone:nonnegative --global --time-limit 60",
        "study.xlsx:samples study.xlsx:weights --data --cone order:edges.csv",
    )
    add("matrix", metavar="X", help="a file with a symmetric matrix")
    add("vector", metavar="v", help="a file with the candidate, of any positive length")
    add("--global", dest="is_global", action="store_true", help="status 0 only for a global maximum")
    add(
        "--tol", type=_POSITIVE, default=1e-3, help="how far v may be from the maximum (default: 0.001)"
    )
    add(
        "--time-limit",
        type=_POSITIVE,
        default=10.0,
        metavar="SECONDS",
        help="for the proof (default: 10)",
    )
    add("-o", "--output", metavar="FILE", help="save the certificate, as JSON")

    add = command(commands.verify, "--data", "v.json", "v.json --matrix X.csv --cone orthant")
    add("certificate", metavar="FILE", help="a file written by certify -o")
    add("--matrix", metavar="X", help="also check that the certificate is about this matrix")

    add = command(
        commands.maximize,
        "--data --seed --jobs --plot",
        "X.csv --cone monotone -o v.csv",
        "samples.csv --data --cone orthant --restarts 64",
    )
    add("matrix", metavar="X", help="a file with a symmetric matrix")
    add("--start", metavar="FILE", help="a vector to start from")
    add("--restarts", **_COUNT, default=16, help="how many starts (default: 16)")
    add("--method", choices=["auto", "power"], default="auto", help="power: the plain iteration")
    add("-o", "--output", metavar="FILE", help="save the best vector")

    add = command(
        commands.project, "--plot", "y.csv --cone order:edges.csv", "Y.npy --cone psd -o nearest.npy"
    )
    add("points", metavar="y", help="a file with one point, or with one point a row")
    add("-o", "--output", metavar="FILE", help="save the projection")

    add = command(
        commands.dimension,
        "--seed --jobs --plot",
        "--cone monotone --dim 50",
        "--cone my_cone.py:cone --cross-check",
    )
    add("--rtol", type=_POSITIVE, default=0.01, help="relative half-width to reach (default: 0.01)")
    add("--samples", **_COUNT, help="a fixed number of samples instead")
    add("--method", choices=["auto", "monte_carlo"], help="auto uses a closed form where there is one")
    add("--cross-check", action="store_true", help="also the Gaussian width, and the identities")

    command(commands.check, "--seed", "--cone my_cone.py:cone", "--cone circular:30deg --dim 4")
    return parser


def _examples(*lines: str) -> str:
    return "\n".join(["examples:", *(f"  coneverify {line}" for line in lines)])
