"""No failure looks like a verdict, and no mistake of the user's ends in a traceback."""

import io
import os
import signal
import subprocess
import sys
import threading
from pathlib import Path

import pytest

import coneverify
from coneverify.cli import output

COMMAND = [sys.executable, "-m", "coneverify"]


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("", "required: COMMAND"),
        ("certify X.csv v.csv", "required: --cone"),
        ("certify X.csv v.csv --cone orthant --tol nan", "'nan' is not a number above 0"),
        ("certify X.csv absent.csv --cone orthant", "absent.csv: No such file"),
        ("certify X.csv . --cone orthant", "directory"),
        ("certify v.csv X.csv --cone orthant", "a square matrix is needed"),
        ("certify X.csv v.csv --cone ortant", "no cone called 'ortant'"),
        ("certify X.csv v.csv --cone monotone:down", "no cone called"),
        ("certify X.csv v.csv --cone circular:wide", "must be a number"),
        ("certify X.csv v.csv --cone exponential", "has dimension 3, but 2"),
        ("certify X.csv v.csv --cone psd", "k(k+1)/2"),
        ("certify X.csv v.csv --cone order", "needs a file"),
        ("certify X.csv v.csv --cone absent.py:cone", "no such file"),
        ("certify X.csv v.csv --cone orthant -o absent/v.json", "folder does not exist"),
        ("maximize X.csv --cone orthant -o v.doc", "must end in"),
        ("maximize X.csv --cone orthant --plot v.doc", "must end in"),
        ("dimension --cone orthant", "--dim"),
        ("dimension --cone psd --dim 3", "psd:K"),
        ("dimension --cone orthant --dim 99999999999", "limit"),
        ("check --cone psd:999999", "limit"),
        ("verify v.json --data", "--matrix"),
    ],
)
def test_mistakes(run, command, message):
    result = run(command)
    assert (result.status, result.out) == (2, "")
    assert message in result.err
    assert "Traceback" not in result.err


@pytest.mark.parametrize(
    ("script", "message"),
    [
        ("x = (", "own.py, line 1"),
        ("x = 1\n1 / 0", "own.py, line 2: ZeroDivisionError"),
        ("import sys\nsys.exit(0)", "own.py, line 2: SystemExit"),
        ("from coneverify.cones import *\nC = Orthant(2)", "its cones are C"),
        ("from coneverify.cones import *\ncone = Orthant(-1)", "own.py, line 2"),
        ("from coneverify.cones import *\ncone = Orthant(3)", "3×3 matrix is needed"),
        ("cone = [1]", "not a list"),
        ("def cone(a, b): ...", "one argument"),
        ("from coneverify import Cone\nclass cone(Cone): ...", "`shape`"),
        (
            "from coneverify import Cone\nclass cone(Cone):\n shape = (2,)\n def project(_, y): y.no",
            "own.py, line 4: AttributeError",
        ),
    ],
)
def test_mistakes_in_a_cone_file(run, script, message):
    result = run("maximize X.csv --cone own.py:cone --json", own_py=script)
    assert result.status == 2
    assert message in result.json["error"]
    assert "Traceback" not in result.err


def test_a_data_file_is_not_run_whatever_its_name(run):
    assert run("project v.csv --cone polyhedral:A.py", A_py="open('ran', 'w')").status == 2
    assert not Path("ran").exists()


@pytest.mark.parametrize(
    ("error", "status"),
    [(coneverify.AccuracyError, 3), (MemoryError, 3), (ValueError, 4), (SystemExit, 4), (OSError, 4)],
)
def test_failures_of_the_library(run, monkeypatch, error, status):
    def fail(*_, **__):
        raise error

    monkeypatch.setattr(coneverify, "maximize", fail, raising=False)
    assert run("maximize X.csv --cone orthant").status == status


@pytest.mark.parametrize(
    "command",
    [
        "certify X.csv v.csv --cone orthant -o v.csv",
        "certify X.csv v.csv --cone own.py:cone -o own.py",
        "maximize X.csv --cone polyhedral:v.csv -o ./v.csv",
        "maximize X.csv --cone orthant --start v.csv -o v.csv",
        "maximize X.csv --cone orthant --plot link.png",
        "certify X.csv v.csv --cone orthant -o both.png --plot both.png",
    ],
)
def test_inputs_are_never_overwritten(run, command):
    Path("link.png").symlink_to("X.csv")
    Path("own.py").touch()
    before = {path: path.read_bytes() for path in Path().iterdir()}
    assert "would overwrite" in run(command).err
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_a_missing_extra_is_reported_before_the_work(run, monkeypatch):
    for name in [name for name in sys.modules if name.startswith(("coneverify.plot", "matplotlib."))]:
        monkeypatch.delitem(sys.modules, name)
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    result = run("maximize X.csv --cone orthant -o w.csv --plot w.png")
    assert (result.status, "install" in result.err, Path("w.csv").exists()) == (2, True, False)


def test_labels_cannot_steer_the_terminal(run):
    result = run("project y.csv --cone orthant", y_csv="[bold]a,1.5\n\x1b[2Jb,2\n")
    assert "[bold]a" in result.out
    assert "\\x1b[2Jb" in result.out


def test_json_is_strict():
    assert output.as_json({"gap": float("inf"), "label": "\x1b"}) == '{"gap": null, "label": "\\u001b"}'


def test_progress_shows_on_a_terminal_and_is_erased(monkeypatch):
    ticked = threading.Event()

    class Terminal(io.StringIO):
        def isatty(self):
            return True

        def flush(self):
            ticked.set()

    monkeypatch.setattr(sys, "stderr", terminal := Terminal())
    monkeypatch.setattr(output, "_TICK_SECONDS", 0.001)
    with output.progress("task"):
        ticked.wait(60)
    first, *_, last, _ = terminal.getvalue().split("\r")
    assert (first.startswith("task: working"), last.strip()) == (True, "")


@pytest.mark.parametrize(
    "command", ["", "certify", "verify", "maximize", "project", "dimension", "check"]
)
def test_help(run, command):
    result = run(f"{command} --help")
    assert (result.status, f"  coneverify {command}" in result.out) == (0, True)
    assert not command or "run as Python code" in result.out


@pytest.mark.skipif(os.name != "posix", reason="sends a POSIX signal")
def test_ctrl_c(run):
    Path("slow.py").write_text(
        "import time\nprint('started', flush=True)\nwhile True: time.sleep(0.01)"
    )
    with subprocess.Popen(
        [*COMMAND, "check", "--cone", "slow.py"],
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a background job ignores it
    ) as child:
        assert child.stderr.readline() == "started\n"
        child.send_signal(signal.SIGINT)
        assert (child.stderr.read(), child.wait()) == ("coneverify: interrupted\n", 130)


def test_a_closed_pipe_is_no_verdict():
    reader, writer = os.pipe()
    os.close(reader)
    arguments = ["dimension", "--cone", "orthant", "--dim", "2"]
    result = subprocess.run([*COMMAND, *arguments], stdout=writer, stderr=subprocess.PIPE, check=False)
    os.close(writer)
    assert (result.returncode, result.stderr) == (141, b"")


def test_verify_loads_no_solver_and_prints_in_any_encoding(run):
    run("certify X.csv v.csv --cone orthant -o v.json")
    environment = os.environ | {"PYTHONIOENCODING": "ascii", "PYTHONPROFILEIMPORTTIME": "1"}
    result = subprocess.run(
        [*COMMAND, "verify", "v.json"], capture_output=True, env=environment, text=True
    )
    loaded = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert (result.returncode, "numpy" in loaded) == (0, True)
    assert not loaded & {"cvxpy", "numba", "networkx", "openpyxl", "rich", "scs", "clarabel"}
