"""Binary formats, spreadsheets, limits, and writing."""

import gzip
import io
import os
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest
import scipy.io
from scipy import sparse

from coneverify import InputError, LimitError
from coneverify.files import Table, read_matrix, read_points, read_vector, source, write_table
from coneverify.files.writers import check_output

X = np.array([[2.5, 0, -3], [0, 4, 0], [-3, 0, 7]])
BANNER = "%%MatrixMarket matrix coordinate real "


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    ("name", "save"),
    [
        ("X.npy", lambda name: np.save(name, np.asfortranarray(X, ">f4"))),
        ("X.npz", lambda name: np.savez_compressed(name, v=X[0], X=X)),
        ("X.mat", lambda name: scipy.io.savemat(name, {"C": X, "note": "text"}, do_compression=True)),
        ("X.mat", lambda name: scipy.io.savemat(name, {"C": X}, format="4")),
        ("X.mtx", lambda name: scipy.io.mmwrite(name, X)),
        ("X.txt.gz", lambda name: np.savetxt(name, X)),
        ("X.xlsx", lambda name: pd.DataFrame(X).to_excel(name, startrow=2, startcol=1)),
    ],
)
def test_dense_formats(name, save):
    save(name)
    assert np.array_equal(read_matrix(name).values, X)


@pytest.mark.parametrize(
    ("name", "save"),
    [
        ("X.npz", sparse.save_npz),
        ("X.mtx", scipy.io.mmwrite),
        ("X.mat", lambda name, matrix: scipy.io.savemat(name, {"X": matrix})),
    ],
)
def test_sparse_stays_sparse(name, save):
    matrix = sparse.block_diag([X, sparse.csr_array((100_000, 100_000))], format="csc")
    save(name, matrix)
    values = read_matrix(name).values
    assert sparse.issparse(values)
    assert not (values != matrix).nnz


def test_members_are_chosen_by_name():
    np.savez("both.npz", first=X, second=2 * X)
    assert np.array_equal(read_matrix("both.npz:second").values, 2 * X)
    with pytest.raises(InputError, match=r"name one, as in both\.npz:first"):
        read_matrix("both.npz")
    with pd.ExcelWriter("book.xlsx") as book:
        pd.DataFrame(["Read me"]).to_excel(book, sheet_name="notes", index=False, header=False)
        pd.DataFrame(X, list("abc"), list("abc")).to_excel(book, sheet_name="x")
        pd.Series(X[0], list("abc")).to_excel(book, sheet_name="v")
    assert read_matrix("book.xlsx").labels == ("a", "b", "c")
    assert read_vector("book.xlsx", 3).values.tolist() == [2.5, 0, -3]


@pytest.mark.parametrize(("value", "message"), [(None, "empty"), ("=1+1", "formula"), (True, "'True'")])
def test_a_bad_cell_of_a_sheet_is_named(value, message):
    book = openpyxl.Workbook()
    for row in ([1, 2], [2, value]):
        book.active.append([None, *row])
    book.save("X.xlsx")
    with pytest.raises(InputError, match=f"cell C2: .*{message}"):
        read_matrix("X.xlsx")


def test_pickles_are_not_run():
    class Marker:
        def __reduce__(self):
            return os.mkdir, ("ran",)

    np.save("X.npy", np.array([Marker()]))
    np.savez("X.npz", X=np.array([Marker()]))
    for name in ("X.npy", "X.npz"):
        with pytest.raises(InputError, match="pickled"):
            read_matrix(name)
    assert sorted(os.listdir()) == ["X.npy", "X.npz"]  # noqa: PTH208


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (BANNER + "general\n1 1 1\n1 1 2,5\n", "2,5"),
        (BANNER + "general\n2 2 2\n1 1 2\n", "declares 2 entries"),
        (BANNER + "general\n2 2 1\n1 1\n", "not a readable"),
        (BANNER + "general\n2 2 1\n1 1 nan\n", "NaN"),
        (BANNER + "symmetric\n2 2 2\n2 1 5\n1 2 5\n", "given twice"),
        (BANNER.replace("real", "integer") + "general\n1 1 1\n1 1 2.5\n", "2.5"),
        (BANNER.replace("real", "complex") + "general\n1 1 1\n1 1 2 1\n", "complex"),
    ],
)
def test_faulty_matrix_market(saved, text, message):
    with pytest.raises(InputError, match=message):
        read_matrix(saved(text, "X.mtx"))


def test_declared_sizes_are_refused_before_they_are_allocated(saved):
    header = io.BytesIO()
    declared = {"descr": "<f8", "fortran_order": False, "shape": (10**6, 10**6)}
    np.lib.format.write_array_header_1_0(header, declared)
    for path in (
        saved(header.getvalue(), "X.npy"),
        saved(BANNER + f"general\n{10**11} {10**11} 1\n1 1 1\n", "wide.mtx"),
        saved(BANNER + f"general\n2 2 {10**11}\n1 1 1\n", "full.mtx"),
    ):
        with pytest.raises(LimitError):
            read_matrix(path)
    with pytest.raises(LimitError):
        read_points(saved(BANNER + "general\n100000 100000 1\n1 1 1\n", "batch.mtx"))


def test_large_and_packed_files_are_refused(saved, monkeypatch):
    with zipfile.ZipFile("X.xlsx", "w", zipfile.ZIP_DEFLATED) as book, book.open("sheet", "w") as sheet:
        sheet.write(bytes(10**5))
    monkeypatch.setattr("coneverify.files.grid.MAX_BYTES", 10**4)
    monkeypatch.setattr(source, "MAX_BYTES", 10**4)
    text = b"1\n" * 10**4
    understated = gzip.compress(text) + gzip.compress(b"1")
    for path in (saved(text), saved(gzip.compress(text), "a.gz"), saved(understated, "b.gz"), "X.xlsx"):
        with pytest.raises(LimitError):
            read_vector(path)


@pytest.mark.parametrize("suffix", ["csv", "tsv", "txt", "xlsx", "npy", "npz", "mat", "mtx"])
def test_every_number_reads_back(suffix):
    rng = np.random.default_rng(0)
    vector = np.r_[
        0, 5e-324, 1.7976931348623157e308, rng.normal(size=21) * 10.0 ** rng.integers(-99, 99, 21)
    ]
    for values in (vector, vector.reshape(4, 6), np.array([0.0, 1, 2])):
        write_table(f"v.{suffix}", Table(values))
        assert np.array_equal(read_points(f"v.{suffix}", values.shape[-1]).values, values)


@pytest.mark.parametrize("suffix", ["csv", "tsv", "txt", "xlsx"])
@pytest.mark.parametrize(
    "labels",
    [
        ("=1+1", "+x", "-y", "@z", "'q"),
        ("a,b", 'c"d', "e; f", "# g", "é"),
        ("NA", "1.50", "007", 3, "5%"),
        (9, 2, 7, 1, 4),
    ],
)
def test_labels_stay_text_and_read_back(suffix, labels):
    name = f"v.{suffix}"
    for values in (np.arange(5.0) / 3, np.arange(10.0).reshape(2, 5) / 3):
        write_table(name, Table(values, labels))
        table = read_points(name, 5)
        assert (table.values.tolist(), table.labels) == (values.tolist(), labels)
        if suffix == "xlsx":
            assert {
                cell.data_type for row in openpyxl.load_workbook(name).active for cell in row
            } <= set("sn") | {"inlineStr"}
        if suffix == "csv":
            cells = pd.read_csv(name, header=None, dtype=str).fillna("").to_numpy().ravel()
            assert not any(cell.startswith(tuple("=+-@")) for cell in cells)


def test_an_input_is_recognised_under_any_name(saved, tmp_path):
    path = saved("1", "book.xlsx")
    (tmp_path / "soft.xlsx").symlink_to(path)
    (tmp_path / "hard.xlsx").hardlink_to(path)
    for name in ("./book.xlsx", "soft.xlsx", "hard.xlsx"):
        with pytest.raises(InputError, match="would overwrite"):
            check_output(name, [f"{path}:X"])
