import json

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.sparse.linalg import aslinearoperator

from coneverify import InputError, certify, verify
from coneverify.cones import PSD, Order, Orthant

X = np.array([[3.0, -1], [-1, 2]])


@pytest.mark.parametrize(
    ("matrix", "v", "cause"),
    [
        ([[1, np.nan], [np.nan, 1]], [1, 0], r"X contains NaN at index \[0, 1\]"),
        ([[np.inf, 0], [0, 1]], [1, 0], "X contains an infinite value"),
        (np.full((2, 2), 1.7e308), [1, 0], "may overflow"),
        (X * 1j, [1, 0], "X is complex"),
        (np.ones((2, 3)), [1, 0], "X must be square"),
        ([1, 2], [1, 0], "X must be a matrix"),
        ([[1, 2], [3]], [1, 0], "rectangular"),
        ([["a", "b"], ["b", "a"]], [1, 0], "must hold numbers"),
        ([[1, 2], [2.001, 1]], [1, 0], r"not symmetric: X\[0, 1\] is 2.0"),
        ([[1e9, 2], [2.001, 1e9]], [1, 0], "not symmetric"),
        (sparse.csr_array([[1.0, 2], [0, 1]]), [1, 0], "not symmetric"),
        (aslinearoperator(np.array([[1.0, 2], [0, 1]])), [1, 0], "not symmetric"),
        (aslinearoperator(X * np.nan), [1, 0], "NaN"),
        (np.eye(3), [1, 0], "X is 3×3, but the cone"),
        (X, [1, 0, 0], r"v has shape \(3,\)"),
        (X, [0, 0], "v is zero"),
        (X, [np.nan, 1], "v contains NaN"),
        (X, [1j, 1], "v is complex"),
        (X, np.eye(2), "one point"),
    ],
)
def test_bad_input_names_its_cause(matrix, v, cause):
    with pytest.raises(InputError, match=cause):
        certify(matrix, v, Orthant(2))


@pytest.mark.parametrize(
    "option", [{"tol": 0}, {"tol": np.nan}, {"scope": "all"}, {"time_limit": -1}, {"cone": "orthant"}]
)
def test_bad_options_are_named(option):
    with pytest.raises(InputError, match=next(iter(option))):
        certify(X, [1, 0], **{"cone": Orthant(2), **option})


def test_asymmetry_from_rounding_is_accepted(tmp_path):
    for rounded in (X + 2e-16 * np.eye(2, k=1), (X + 2e-7 * np.eye(2, k=1)).astype(np.float32)):
        certify(rounded, [1, 0], Orthant(2)).save(tmp_path / "c.json")
        assert verify(tmp_path / "c.json", X=rounded).status == "verified"


def test_a_certificate_outlives_changes_to_its_inputs(tmp_path):
    matrix, v = X.copy(), np.array([2.0, 0])
    certificate = certify(matrix, v, Orthant(2))
    assert (matrix == X).all() and v[0] == 2
    matrix[:], v[:], certificate.point[:] = 0, 0, 0
    certificate.save(tmp_path / "c.json")
    assert verify(tmp_path / "c.json", X=X).status == "verified"


def test_labels_match_the_matrix_the_vector_and_the_graph(tmp_path):
    cone = Order(nx.DiGraph([("low", "high")]), nonnegative=True)
    frame = pd.DataFrame([[2.0, 0], [0, 1]], ["high", "low"], ["high", "low"])
    certificate = certify(frame.iloc[::-1], pd.Series({"high": 1.0, "low": 0.0}), cone)
    assert dict(zip(certificate.labels, certificate.point, strict=True)) == {"low": 0, "high": 1}
    assert (certificate.verdict, certificate.value) == ("strict_local_max", 2)
    assert "'high' 1" in str(certificate)
    certificate.save(tmp_path / "c.json")
    assert verify(tmp_path / "c.json", X=frame, cone=cone).status == "verified"
    with pytest.raises(InputError, match=r"v lacks \['low'\] and has extra \['lo'\]"):
        certify(frame, pd.Series({"high": 1.0, "lo": 0.0}), cone)


def test_labels_stay_text_in_a_notebook():
    frame = pd.DataFrame(X, ["<b>", "c"], ["<b>", "c"])
    assert "<b>" not in certify(frame, [1, 0], Orthant(2))._repr_html_()


def test_points_have_the_shape_of_the_cone():
    certificate = certify(np.diag([2.0, 0, 1]), [[1, 0], [0, 0]], PSD(2))
    assert certificate.point.tolist() == [[1, 0], [0, 0]]
    assert certificate.proved


def test_saving_round_trips_every_number(tmp_path):
    noise = np.random.default_rng(0).normal(size=(4, 4)) * 1e-7
    certificate = certify(noise + noise.T, [1, 2, 3, 4], Orthant(4))
    certificate.save(tmp_path / "c.json")
    saved = json.loads((tmp_path / "c.json").read_bytes())
    assert list(saved) == ["format_version", "problem", "claim", "proof"]
    assert saved["problem"]["X"] == (noise + noise.T).tolist()
    assert saved["claim"]["point"] == certificate.point.tolist()


def test_a_failed_save_leaves_the_old_file(tmp_path, monkeypatch):
    def full_disk(_):
        raise OSError(28, "No space left on device")

    (tmp_path / "c.json").write_text("old")
    monkeypatch.setattr("os.fsync", full_disk)
    with pytest.raises(OSError, match=r"c\.json"):
        certify(X, [1, 0], Orthant(2)).save(tmp_path / "c.json")
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]
