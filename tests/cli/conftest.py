import json
import shlex
import sys
from pathlib import Path
from typing import NamedTuple

import pytest

from coneverify.cli import main


class Run(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out, parse_constant=pytest.fail)


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Run a command in a folder of its own. `X_csv="…"` first writes X.csv."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    Path("X.csv").write_text("3,-1\n-1,2\n")  # on the orthant, e₀ is the global maximum, e₁ a local one
    Path("v.csv").write_text("1\n0\n")

    def run(command, **files):
        for name, text in files.items():
            Path(".".join(name.rsplit("_", 1))).write_text(text, encoding="utf-8")
        return Run(main(shlex.split(command, comments=True)), *capsys.readouterr())

    return run
