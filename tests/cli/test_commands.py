import json
import math
from pathlib import Path

import numpy as np
import pytest

from coneverify.files import read_points, read_vector

OWN_ORTHANT = """
import numpy as np
from coneverify import Cone

class Own(Cone):
    def __init__(self, n):
        self.shape = (n,)

    def project(self, y):
        return np.maximum(y, 0)

print("loaded")
cone = Own(2)
"""
LABELLED = ",a,b,c\na,4,1,-1\nb,1,4,-1\nc,-1,-1,2\n"  # (1, 1, 0) is the maximum on the orthant, with 5


@pytest.mark.parametrize(
    ("v", "option", "status", "verdict"),
    [
        ("2 0", "", 0, "strict_local_max"),
        ("0 1", "", 0, "strict_local_max"),
        ("1 0", "--global", 0, "strict_local_max"),
        ("0 1", "--global", 1, "strict_local_max"),
        ("1 1", "", 1, "not_local_max"),
        ("-1 0", "--global", 1, "not_local_max"),
        ("1 0.01", "", 1, "not_local_max"),
        ("1 0.01", "--tol 0.1", 0, "strict_local_max"),
    ],
)
def test_certify(run, v, option, status, verdict):
    result = run(f"certify X.csv v.csv --cone orthant --json {option}", v_csv=v)
    assert (result.status, result.json["verdict"]) == (status, verdict)
    assert {"point", "value", "margin", "proved", "is_local_max", "is_global"} <= result.json.keys()


@pytest.mark.parametrize(("v", "name", "status"), [("1 0", "cone", 3), ("1 1", "Own", 1)])
def test_numerical_verdicts(run, v, name, status):
    result = run(
        f"certify X.csv v.csv --cone own.py:{name} --json -o v.json", own_py=OWN_ORTHANT, v_csv=v
    )
    assert (result.status, result.json["proved"], result.err) == (status, False, "loaded\n")
    assert run("verify v.json").status == 3


def test_a_numerical_maximum_is_not_called_global(run):
    assert run("certify X.csv v.csv --cone own.py --global", own_py=OWN_ORTHANT).status == 3


def test_verify(run):
    run("certify X.csv v.csv --cone orthant -o v.json")
    assert run("verify v.json --json").json["status"] == "verified"
    assert run("verify v.json --matrix X.csv --cone orthant").status == 0
    assert run("verify v.json --cone orthant --dim 2").status == 0
    assert run("verify v.json --matrix Y.csv", Y_csv="3,-1\n-1,2.5").status == 1
    assert run("verify v.json --matrix X.csv --cone monotone").status == 1
    forged = json.loads(Path("v.json").read_text(encoding="utf-8"))
    forged["claim"]["value"] = 4.0
    assert run("verify f.json", f_json=json.dumps(forged)).status == 1
    assert run("verify f.json", f_json="{").status == 2
    assert run("verify absent.json").status == 2


@pytest.mark.parametrize("cone", ["orthant", "polyhedral:A.csv", "order:E.csv"])
def test_verify_matches_the_matrix_by_label(run, cone):
    files = {"A_csv": "a,b\n1,-1\n0,1\n", "E_csv": "b,a\n", "Y_csv": "B,A\n2,-1\n-1,3\n"}
    run(f"certify X.csv v.csv --cone {cone} -o v.json", X_csv="a,b\n3,-1\n-1,2\n", **files)
    for given in ("", f"--cone {cone}"):
        assert run(f"verify v.json --matrix Y.csv {given}").status == 0
        assert run(f"verify v.json --matrix Z.csv {given}", Z_csv="b,a\n3,-1\n-1,2\n").status == 1
    assert "'c' is only in Z.csv" in run("verify v.json --matrix Z.csv", Z_csv="a,c\n3,-1\n-1,2\n").err


def test_verify_keeps_the_order_that_a_cone_depends_on(run):
    run("certify X.csv v.csv --cone monotone -o v.json", X_csv="a,b\n3,-1\n-1,2\n")
    result = run("verify v.json --matrix Y.csv --cone monotone", Y_csv="b,a\n2,-1\n-1,3\n")
    assert result.status == 2
    assert "in another order" in result.err


def test_labels_are_matched(run):
    result = run("certify X.csv v.csv --cone orthant --json", X_csv=LABELLED, v_csv="C,0\nA,1\nB,1\n")
    assert (result.status, result.json["labels"]) == (0, ["a", "b", "c"])
    assert result.json["value"] == pytest.approx(5)
    assert run("certify X.csv v.csv --cone polyhedral:A.csv", A_csv="c,b,a\n1,0,0\n").status == 0
    assert (
        "'d' is only in v.csv" in run("certify X.csv v.csv --cone orthant", v_csv="d,0\na,1\nb,1").err
    )


@pytest.mark.parametrize(
    ("X", "v"),
    [(LABELLED, "1 1 0"), (LABELLED, "b,1\nc,0\na,1"), ("2,-1,-1\n-1,4,1\n-1,1,4", "a,1\nb,1\nc,0")],
)
def test_a_cone_with_its_own_labels_sets_the_order(run, X, v):
    script = (
        "import networkx as nx\nfrom coneverify.cones import Order\n"
        "cone = Order(nx.DiGraph([('c', 'a'), ('c', 'b')]), nonnegative=True)"
    )
    result = run("certify X.csv v.csv --cone own.py --json", own_py=script, X_csv=X, v_csv=v)
    assert (result.status, result.json["labels"]) == (0, ["c", "a", "b"])
    assert result.json["point"] == pytest.approx([0, 0.5**0.5, 0.5**0.5])


def test_maximize_a_covariance(run):
    table = "t,a,b\n1,-2,1\n2,0,0\n3,2,-1\n"  # the covariance of a and b is [[4, -2], [-2, 1]]
    result = run("maximize d.csv --data --dim 2 --cone orthant -o w.csv --json", d_csv=table)
    assert (result.status, result.json["value"]) == (0, pytest.approx(4))
    saved = read_vector("w.csv")
    assert (saved.values.tolist(), saved.labels) == ([1, 0], ("a", "b"))
    assert run("certify d.csv w.csv --data --cone orthant").status == 0  # v's length settles column t


@pytest.mark.parametrize(
    ("cone", "y", "expected"),
    [
        ("Orthant", "1 -2", [1, 0]),
        ("monotone", "3 1 5", [2, 2, 5]),
        ("monotone:nonnegative,decreasing", "1 3 -1", [2, 2, 0]),
        ("monotone --cone orthant", "-1 3 1", [0, 2, 2]),
        ("convex", "0 3 0", [1, 1, 1]),
        ("concave", "0 3 0", [0, 3, 0]),
        ("second_order", "0 2", [1, 1]),
        ("circular:45deg", "0 2", [1, 1]),
        (f"circular:angle={math.pi / 4}", "0 2", [1, 1]),
        ("psd", "0 2\n2 0", [[1, 1], [1, 1]]),
        ("exponential", "-1 0 -1", [-1, 0, 0]),
        ("power:0.5", "0 0 3", [1, 1, 1]),
        ("polyhedral:A.csv", "3 1", [2, 2]),
        ("generated:A.csv", "3 1", [0, 0]),
        ("subspace:A.csv", "3 1", [1, -1]),
        ("order:e.csv", "b,1\nc,0\na,3", [2, 0, 2]),
        ("monotone", "3 1 5\n1 0 2", [[2, 2, 5], [0.5, 0.5, 2]]),
    ],
)
def test_project(run, cone, y, expected):
    result = run(f"project y.txt --cone {cone} --json -o p.csv", y_txt=y, A_csv="-1,1", e_csv="a,b")
    assert result.status == 0
    np.testing.assert_allclose(result.json["point"], expected, atol=1e-12)
    assert read_points("p.csv", np.shape(expected)[-1]).values.tolist() == result.json["point"]
    assert "distance" in run(f"project y.txt --cone {cone}").out


def test_matrix_points(run):
    # ⟨V, XV⟩ = 3·V₀₀² + 2·V₀₁² + 2·V₁₁² is largest at V = e₀e₀ᵀ.
    assert run("maximize X.csv --cone psd -o V.csv", X_csv="3 0 0\n0 1 0\n0 0 2").status == 0
    np.testing.assert_allclose(read_points("V.csv").values, [[1, 0], [0, 0]], atol=1e-8)
    for name in ("V.csv", "flat.csv"):
        assert run(f"certify X.csv {name} --cone psd --json", flat_csv="1 0 0").json["is_local_max"]


def test_dimension(run):
    harmonic = 1 + 1 / 2 + 1 / 3 + 1 / 4
    assert run("dimension --cone monotone --dim 4 --json").json["value"] == pytest.approx(harmonic)
    assert run("dimension --cone psd:3 --json").json["value"] == pytest.approx(3)
    sampled = "dimension --cone monotone --dim 4 --method monte_carlo --samples 400 --json --seed"
    first, again, other = (run(f"{sampled} {seed}").json["value"] for seed in (1, 1, 2))
    assert first == again != other
    assert run("dimension --cone orthant --dim 4 --cross-check --json").json["ok"] is True


def test_check(run):
    assert run("check --cone own.py:Own --dim 3", own_py=OWN_ORTHANT).status == 0
    result = run("check --cone own.py --json", own_py=OWN_ORTHANT.replace("maximum(y, 0)", "abs(y)"))
    assert (result.status, result.json["ok"]) == (1, False)


@pytest.mark.parametrize(
    "command", ["certify X.csv v.csv", "maximize X.csv", "project v.csv", "dimension --dim 2"]
)
def test_plot(run, command):
    assert run(f"{command} --cone orthant --plot picture.SVG").status == 0
    assert b"<svg" in Path("picture.SVG").read_bytes()
