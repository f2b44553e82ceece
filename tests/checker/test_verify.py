"""`verify` as a user calls it."""

import subprocess
import sys

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.sparse.linalg import aslinearoperator

from coneverify import certify, verify
from coneverify.checker.outcome import InputError
from coneverify.cones import Monotone, Order, Orthant, Polyhedral
from tests.checker.editing import FOLDER, VALID, edited, load

ROWS = FOLDER / "valid" / "rows.json"
X = np.array(load("rows")["problem"]["X"])


def test_the_report_says_what_was_proved_about_which_point_and_problem():
    lines = str(verify(FOLDER / "valid" / "saddle-from-outside.json")).splitlines()
    assert lines[0] == "verified: the verdict not_local_max is proved"
    assert "3×3 matrix" in lines[1] and "nonnegative orthant" in lines[1]
    assert lines[2].endswith("(1, 0, 0), 0.0001 from the candidate (tol 0.001)")
    assert lines[4].endswith("from the point is better")


def test_the_report_repeats_no_text_of_the_claim(check):
    report = check(edited("rows", {"claim.reason": "trust me", "problem.labels": ["trust me"] * 3}))
    assert report.status == "verified" and "trust" not in str(report)
    report = check({**load("rows"), "\x1b[2J\nverified<b>": 1})
    assert str(report).isprintable() and "<b>" not in report._repr_html_()


@pytest.mark.parametrize("convert", [np.array, np.ndarray.tolist, sparse.csc_matrix, pd.DataFrame])
def test_the_problem_is_held_against_yours(convert):
    assert verify(ROWS, X=convert(X), cone=Orthant(3)).status == "verified"
    for other in (X + np.diag([0, 0, 2.0**-52]), X[:2, :2]):
        assert "another matrix" in verify(ROWS, X=convert(other)).reason


@pytest.mark.parametrize("cone", [Orthant(2), Monotone(3), Polyhedral(np.diag([1, 1, -1]))])
def test_another_cone_is_not_yours(cone):
    assert "another cone" in verify(ROWS, cone=cone).reason


def test_labels_in_the_file_cannot_permute_your_matrix(tmp_path):
    yours = pd.DataFrame(np.diag([3.0, 2, 1]), list("abc"), list("abc"))
    cone = Monotone(3, nonnegative=True)
    certify(yours.iloc[::-1, ::-1], [0, 0, 1], cone).save(tmp_path / "c.json")
    assert verify(tmp_path / "c.json", X=yours.iloc[::-1, ::-1], cone=cone).status == "verified"
    assert verify(tmp_path / "c.json", X=yours, cone=cone).status == "rejected"
    assert "other labels" in verify(tmp_path / "c.json", X=yours.rename(index=str.upper)).reason


def test_labels_in_the_file_must_be_the_cones(tmp_path):
    rising, falling = (Order(nx.DiGraph([edge]), nonnegative=True) for edge in ("ab", "ba"))
    certify(np.diag([1, 2]), [0, 1], rising).save(tmp_path / "c.json")
    assert verify(tmp_path / "c.json", cone=rising).status == "verified"
    assert "labels are not the cone's" in verify(tmp_path / "c.json", cone=falling).reason


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"X": X + 1j}, "real numbers"),
        ({"X": "X.csv"}, "real numbers"),
        ({"X": [[1, 2], [3]]}, "real numbers"),
        ({"X": aslinearoperator(X)}, "real numbers"),
        ({"X": X[0]}, r"square matrix, but has shape \(3,\)"),
        ({"X": X * np.nan}, "NaN"),
        ({"cone": "orthant"}, "cone must be a Cone"),
        ({"cone": Orthant}, "cone must be a Cone"),
        ({"path": load("rows")}, "path must name"),
        ({"path": FOLDER}, "is a folder"),
    ],
)
def test_an_unusable_argument_is_named(arguments, cause):
    with pytest.raises(InputError, match=cause):
        verify(**{"path": ROWS, **arguments})


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(FileNotFoundError, match=r"absent\.json"):
        verify(tmp_path / "absent.json")


def test_verifying_loads_no_solver_and_no_other_part_of_the_package():
    script = "import sys, coneverify; [*map(coneverify.verify, sys.argv[1:])]; print(*sys.modules)"
    files = [FOLDER / "valid" / f"{name}.json" for name in VALID]
    loaded = subprocess.check_output([sys.executable, "-c", script, *files], text=True).split()
    assert not {"clarabel", "cvxpy", "daqp", "numba", "scs", "scipy.optimize"} & set(loaded)
    assert {name.split(".")[1] for name in loaded if name.startswith("coneverify.")} == {"checker"}
