"""The `coneverify` command. Everything heavy is imported by the command that needs it."""

from __future__ import annotations

import os
import sys
from argparse import Namespace
from collections.abc import Sequence
from contextlib import redirect_stdout

from coneverify.cli.failure import explain
from coneverify.cli.output import as_json, progress, show
from coneverify.cli.parser import build_parser
from coneverify.cli.status import Status


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command and return its exit status."""
    words = list(sys.argv[1:] if argv is None else argv)
    try:
        return int(_run(words))
    except KeyboardInterrupt:
        show("coneverify: interrupted", sys.stderr)
        return int(Status.INTERRUPTED)
    except OSError as error:  # from printing; all others have been explained by now
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or it fails again at exit
        if isinstance(error, BrokenPipeError):
            return int(Status.CLOSED_PIPE)
        show(f"coneverify: the result could not be printed: {error.strerror}", sys.stderr)
        return int(Status.CRASH)


def _run(words: list[str]) -> Status:
    status: Status
    options = Namespace(json="--json" in words, cone=[])
    try:
        try:
            options = build_parser().parse_args(words)
        except SystemExit:  # after --help or --version
            return Status.YES
        # What a cone's own file prints must not get into the result.
        with progress(f"coneverify {options.command}"), redirect_stdout(sys.stderr):
            result, status = options.run(options)
            text = as_json(result) if options.json else str(result)
    except (Exception, SystemExit) as error:
        message, status = explain(error, options.cone or [])
        show(f"coneverify: {message}", sys.stderr)
        if not options.json:
            return status
        text = as_json({"error": message})
    show(text, sys.stdout)
    return status
