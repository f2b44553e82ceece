"""Every Python example of the README and the docs runs, and the demo does what it says."""

import re
import runpy
from pathlib import Path

import pytest
from matplotlib import pyplot

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"), re.M | re.S)


def without_rounding(text):
    """Digits at the level of rounding differ from machine to machine."""
    return re.sub(r"\d(\.\d+)?e-\d\d|0(?= from)|(?<=\.\d{6})\d+", "", text)


@pytest.mark.parametrize(
    "page", [page for page in PAGES if blocks(page, "python")], ids=lambda p: p.name
)
def test_the_examples_run(page, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    namespace = {"__name__": "example"}
    for block in blocks(page, "python"):
        exec(compile(block, page.name, "exec"), namespace)
    pyplot.close("all")
    if page.name == "README.md":
        assert without_rounding(blocks(page, "text")[0]) in without_rounding(capsys.readouterr().out)


def test_the_demo(capsys):
    runpy.run_path(str(ROOT / "examples" / "demo.py"))
    printed = capsys.readouterr().out
    for line in (
        "Strict local maximum (proved)",
        "verified:",
        "Not a local maximum (proved)",
        "passed",
    ):
        assert line in printed
