"""The text of a `--cone` option."""

from __future__ import annotations

from pathlib import Path
from typing import NamedTuple

FILE_KINDS = {
    "polyhedral": "Ax >= 0, with one row of A a line",
    "generated": "nonnegative combinations of the file's rows",
    "subspace": "the span of the file's rows",
    "order": "x_i <= x_j for each line 'i,j' of an edge list",
}


class ConeSpec(NamedTuple):
    kind: str
    """"catalogue", "script", or one of `FILE_KINDS`."""
    name: str = ""
    file: str = ""

    @classmethod
    def parse(cls, text: str) -> ConeSpec:
        # First, so that polyhedral:FILE.py is read as data and never run.
        kind, _, file = text.partition(":")
        if kind.lower() in FILE_KINDS:
            return cls(kind.lower(), file=file)
        file, _, name = (text + ":cone" * text.lower().endswith(".py")).rpartition(":")
        if file.lower().endswith(".py"):
            return cls("script", name, str(Path(file).expanduser()))
        return cls("catalogue", text)
