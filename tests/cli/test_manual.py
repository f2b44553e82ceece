"""The shell examples of the manual, on the files that it shows."""

import re
from pathlib import Path

import pytest

DOCS = Path(__file__).parents[2] / "docs"


@pytest.mark.parametrize("page", ["command-line.md", "files.md"])
def test_shell_examples(run, page):
    text = (DOCS / page).read_text(encoding="utf-8")
    for name, content in re.findall(r"^`([\w.]+)`:\n\n```\w+\n(.*?)^```", text, re.M | re.S):
        Path(name).write_text(content, encoding="utf-8")
    commands = "".join(re.findall(r"^```sh\n(.*?)^```", text, re.M | re.S)).splitlines()
    assert commands
    for command in commands:
        stated = re.search(r"# status (\d)", command)
        result = run(command.removeprefix("coneverify "))
        assert result.status == (int(stated[1]) if stated else 0), (command, result)
