"""Text as programs and people write it reads as the clean file does, or is refused with its place."""

import itertools
import re

import numpy as np
import pandas as pd
import pytest

from coneverify import InputError
from coneverify.files import read_data, read_graph, read_matrix, read_points, read_rows, read_vector
from coneverify.files.matching import order

X = [[2.5, 1, -3], [1, 4, 0.25], [-3, 0.25, 7]]
V = [0.5, -1.25, 2]
ABC = ("a", "b", "c")


@pytest.mark.parametrize(
    ("text", "labels"),
    [
        ("2.5,1,-3\n1,4,.25\n-3,0.25,7", None),
        ("\ufeff2,5;1;-3\r\n\r\n1;4;0,25\r\n-3;0,25;7\r\n;;\r\n", None),
        ("2,5 1 -3\r1 4 0,25\r-3 0,25 7\r", None),
        ("  2.5   1  −3\n  1\t4  2.5E-1\n -3 0.25 +7\n", None),
        ("2.5,\t1,\t-3,\n1,\t4,\t0.25,\n-3,\t0.25,\t7,\n", None),
        ('"2,5","1","-3"\n"1","4","0,25"\n"-3","0,25","7"\n', None),
        ("# name: X\n# rows: 3\n# columns: 3\n 2.5 1 -3\n 1 4 0.25\n -3 0.25 7\n", None),
        ("# a,b,c\n2.5,1,-3\n1,4,0.25\n-3,0.25,7\n", ABC),
        ("sep=;\nRun 7, 2024;;\nSamples;12\n\n;a;b;c\na;2,5;1;-3\nb;1;4;0,25\nc;-3;0,25;7\n", ABC),
        (",,,,\n,Title\n,,a,b,c\n,a,2.5,1,-3\n,b,1,4,0.25\n,c,-3,0.25,7\n", ABC),
        ('"a" "b" "c"\n"a" 2.5 1 -3\n"b" 1 4 0.25\n"c" -3 0.25 7\n', ABC),
        ('"a" "b" "c"\n"a" 2,5 1 -3\n"b" 1 4 0,25\n"c" -3 0,25 7\n', ABC),
        ('"","a","b","c"\n"1",2.5,1,-3\n"2",1,4,0.25\n"3",-3,0.25,7\n', ABC),
        ('"V1" "V2" "V3"\n"1" 2.5 1 -3\n"2" 1 4 0.25\n"3" -3 0.25 7\n', ("V1", "V2", "V3")),
        (",a,b,c\nC,-3,0.25,7\nA,2.5,1,-3\nB,1,4,0.25\n", ABC),
        ("a,b,c,name\n2.5,1,-3,a\n1,4,0.25,b\n-3,0.25,7,c\n", ABC),
        ("year,2001,2005,2010\n2001,2.5,1,-3\n2005,1,4,0.25\n2010,-3,0.25,7\n", (2001, 2005, 2010)),
        (",0.5,1.5,2.5\n0.5,2.5,1,-3\n1.5,1,4,0.25\n2.5,-3,0.25,7\n", ("0.5", "1.5", "2.5")),
        ("0,1,2\n2.5,1,-3\n1,4,0.25\n-3,0.25,7\n", (0, 1, 2)),
        ("1,2.5,1,-3\n2,1,4,0.25\n3,-3,0.25,7\n", (1, 2, 3)),
        (",a,2,3\na,2.5,1,-3\n2,1,4,0.25\n3,-3,0.25,7\n", ("a", 2, 3)),
        (
            '"x, y","two\nlines","say ""z"""\n2.5,1,-3\n1,4,0.25\n-3,0.25,7\n',
            ("x, y", "two lines", 'say "z"'),
        ),
    ],
)
def test_matrix(saved, text, labels):
    table = read_matrix(saved(text))
    assert (table.values.tolist(), table.labels) == (X, labels)


@pytest.mark.parametrize(
    ("text", "labels"),
    [
        ("0.5\n-1.25\n2\n", None),
        ("0.5 -1.25 2", None),
        ("0,5\n\n-1,25\n2\n", None),
        ('"x"\n0,5\n-1,25\n2,0\n', None),
        ("Weights, PC 1\n0.5\n-1.25\n2\n", None),
        ("0\n0.5\n-1.25\n2.0\n", None),
        (",0\n0,0.5\n1,-1.25\n2,2.0\n", (0, 1, 2)),
        ('"x"\n"1" 0.5\n"2" -1.25\n"3" 2\n', (1, 2, 3)),
        ("a;0,5\nb;-1,25\nc;2\n", ABC),
        ("a,b,c\n0.5,-1.25,2\n", ABC),
        (",a,b,c\nPC1,0.5,-1.25,2\n", ABC),
        (",name,weight,note\n0,a,0.5,ok\n1,b,-1.25,\n2,c,2,ok\n", ABC),
        ("year,weight\n2010,0.5\n2001,-1.25\n2005,2\n", (2010, 2001, 2005)),
    ],
)
def test_vector(saved, text, labels):
    table = read_vector(saved(text), 3)
    assert (table.values.tolist(), table.labels) == (V, labels)


@pytest.mark.parametrize(
    ("read", "text", "message"),
    [
        (read_matrix, "", "the file is empty"),
        (read_matrix, "a,b\n", "no row down to here is a row of numbers"),
        (read_matrix, "1,2\n,3\n", "line 2, column 1: the cell is empty"),
        (read_matrix, "1,2,3\n2,5,\n3,1,4\n", "line 2, column 3: the cell is empty"),
        (read_matrix, ",0.3,0.2\n0.3,1,0.1\n0.2,0.1,1\n", "line 1, column 1: the cell is empty"),
        (read_matrix, "1\n2,3\n4,5,6\n", "line 1, column 2: the cell is empty"),
        (read_matrix, "#N/A,1\n1,2\n", "line 1, column 1: '#N/A' is a missing"),
        (read_matrix, "1,2\n2,nan\n", "line 2, column 2: 'nan' is a missing"),
        (read_matrix, "1,2\n2,1e999\n", "too large"),
        (read_matrix, "1,2\n2,1_0\n", "'1_0' is not a plain real number"),
        (read_matrix, "1,2\n2,1+2j\n", "'1+2j' is not a plain real number"),
        (read_matrix, "1,2,3\n2,1,000,5\n3,5,1\n", "line 2: this row has 4 cells"),
        (read_matrix, "1\t1,234\n1,234\t5\n", "line 1, column 2: '1,234' may have three decimals"),
        (read_matrix, "1;1.234\n1.234;5\n", "'1.234' may have three decimals"),
        (read_matrix, "1,5;2\n2;0.25\n", "line 2, column 2: '0.25' does not use ','"),
        (read_matrix, "1,2,3\n2,5,6\n", "2 rows of 3 numbers, but a square"),
        (read_matrix, ",a,b\na,1,2\nc,2,5\n", "and 'b' only in its header"),
        (read_matrix, "a,a\n1,2\n2,5\n", "'a' occurs 2 times"),
        (read_matrix, "a,,c\n1,2,3\n2,5,6\n3,6,1\n", "line 1: the header has 2 names for 3 columns"),
        (read_matrix, '1,"2\n2,5\n', "line 1: the quotes do not pair up"),
        (read_matrix, "é,b\n1,2\n2,5".encode("cp1252"), "not UTF-8"),
        (read_matrix, "1,2\n2,5".encode("utf-16-le"), "not UTF-8"),
        (read_vector, "0,5\n1,3\n2,7\n", "two cells or one number with a decimal comma"),
        (read_vector, "a 0,5\nb 0,3\n", "put the labels in quotes"),
        (read_vector, "0.1,0.2\n0.3,0.4\n0.5,0.1\n", "one row or column is needed"),
        (read_points, "0\n0.5\n1.5\n", "may be a header or data"),
        (read_points, "a,\nb,1.5\nc,2\n", "line 1: 'a' may be a title or the label of a row"),
        (read_points, "a\nb,1.5\nc,2\n", "line 1: 'a' may be a title or the label of a row"),
        (read_points, "b,1\n# a,\nc,2\n", "line 2: this may be a comment or a row"),
        (read_points, "id,y\n# 1,0.5\n2,0.7\n3,0.1\n", "line 2: this may be a comment or a row"),
        (read_data, "x;;\ny;1.5;2\nz;3;1\n", "line 1: 'x' may be a title or the label of a row"),
        (read_points, "a,1\n# of b,1.5\nc,2\n", "line 2: this may be a comment or a row"),
        (read_points, "name,y\n% fat,1\nb,1.5\nc,2\n", "line 2: this may be a comment or a row"),
        (read_points, "a 1\nb 1.5\n# 2\n", "line 3: this may be a comment or a row"),
        (read_data, ",a,b\nx,1,2\ny,3,1\n# 3,5,5\n", "line 4: this may be a comment or a row"),
        (read_graph, "a,b\nb,c\n# of d,c\n", "line 3: this may be a comment or a row"),
        (read_points, "0.5\n\n1.5\n", "line 2: this blank row may be a missing value"),
        (read_points, 'y\n""\n1.5\n2.5\n', "line 2: this blank row may be a missing value"),
        (read_points, ",1.5,2.5\n", "may be a missing value"),
        (read_points, "about 0.5\n1.5\n2.5\n", "neither a number nor a name"),
        (read_rows, "0,1,2\n1,-1,0\n0,1,-1\n", "line 1: these whole numbers may be a header or data"),
        (read_data, "2001,2002,2003\n1.5,2.5,1.0\n0.5,1.5,2.0\n", "may be a header or data"),
        (read_data, "t,a,b\n1,5,3\n2,4,4\n3,1,7\n", "column 1: this column of whole numbers"),
        (read_data, "a,b\nkg,m\n1.5,2\n3,1\n", "line 2: this row and the one above"),
        (read_data, "a,b\n12%,2\n15%,1\n", "'12%' is not a plain real number"),
        (read_data, "a,b\n2,5 kg\n1,7 kg\n", "'5 kg' is not a plain real number"),
        (read_data, "a,b\nNA,NA\n1,2\n3,1\n", "line 2, column 1: 'NA' is a missing"),
        (read_data, ",a,b\nx,1,2\ny,3,1\nTotal,4,3\n", "'Total', is a summary"),
        (read_data, "a,b\n5,2\n3,1\n1,1\n9,4\n", "the sum of the others"),
        (read_data, ",a,b\nx,,\ny,1.5,2\nz,3,1\n", "line 2: this row, below the header"),
        (read_data, "a,b\n1,5,2,5\n2,5,3,5\n", "the header has 2 names for 4 columns"),
        (read_data, "a,b,c\nTRUE,1.5,2\nFALSE,3,1\n", "'TRUE' is not a plain real number"),
        (read_data, "a,b,c\n15 kg,1,2\n25 kg,3,1\n", "'15 kg' is not a plain real number"),
        (read_rows, "1,1/2,2\n2,1/3,1\n", "'1/2' is not a plain real number"),
        (read_rows, "1,-1,0,>=\n0,1,-1,<=\n", "'>=' is not a plain real number"),
        (read_rows, "eq,1,-1,0\nge,0,1,-1\n", "a row is marked 'eq'"),
        (read_points, "1+2j\n3\n4\n", "'1+2j' is not a plain real number"),
        (read_points, "1D+00 2 3\n", "'1D+00' is not a plain real number"),
        (read_points, "name,y\na,\nb,1.5\nc,2\n", "line 2: this row, below the header"),
        (read_data, "a,b\n5,2\n", "at least two"),
    ],
)
def test_refusals(saved, read, text, message):
    with pytest.raises(InputError, match=rf"file\.csv.*{re.escape(message)}"):
        read(saved(text))


@pytest.mark.parametrize(
    "text",
    [
        "1,234.5\t2\n2\t1,000\n",
        "1.234,5;2\n2;1.000\n",
        "1\u00a0234,5;2\n2;1\u202f000\n",
        "1'234.5;2\n2;1'000\n",
    ],
)
def test_thousands_where_the_file_settles_the_decimal_mark(saved, text):
    assert read_matrix(saved(text)).values.tolist() == [[1234.5, 2], [2, 1000]]


def test_numbers_that_only_look_like_labels(saved):
    assert read_matrix(saved("0,1,2\n1,0,1\n2,1,0\n")).values.shape == (3, 3)
    assert read_vector(saved("0\n1\n2\n"), 3).values.tolist() == [0, 1, 2]
    assert read_rows(saved("1,2,3\n2,0,1\n3,1,1\n"), 3).values.shape == (3, 3)
    with pytest.raises(InputError, match="holds 4 numbers"):
        read_vector(saved("0\n1\n0\n0\n"), 3)
    with pytest.raises(InputError, match="points have 3 coordinates"):
        read_rows(saved("-1,1,0,0\n0,-1,1,0\n"), 3)


@pytest.mark.parametrize("column", [[0, 1, 1], [0, 0.5, 2], [0, *[0.5] * 30, 0], [0.0, 0.5, 1.5]])
def test_a_column_may_start_with_zero(saved, column):
    assert read_points(saved("\n".join(map(str, column)))).values.tolist() == column


@pytest.mark.parametrize(
    ("text", "labels"),
    [
        ("Survey\n# a,b\n1.5,2\n3,1\n", ("a", "b")),
        ("# a,b\n\n1.5,2\n3,1\n", ("a", "b")),
        ("% fat,% salt\n1.5,2\n3,1\n", ("% fat", "% salt")),
        ('"# of rooms",b\n1.5,2\n3,1\n', ("# of rooms", "b")),
        ("# seed 3\na,b\n1.5,2\n# 7,7\n3,1\n", ("a", "b")),
        ("Survey,,\n\nx,1.5,2\ny,3,1\n", None),
    ],
)
def test_comments_and_titles_hide_no_header(saved, text, labels):
    table = read_data(saved(text))
    assert (table.values.tolist(), table.labels) == ([[1.5, 2], [3, 1]], labels)


def test_a_vector_from_r_needs_no_size(saved):
    assert read_points(saved('"x"\n"a" 0.5\n"b" -1.25\n"c" 2\n')).values.tolist() == V


def test_the_size_settles_a_counting_column(saved):
    path = saved("t,a,b\n1,5,3\n2,4,4\n3,1,7\n")
    assert read_data(path, 2).labels == ("a", "b")
    assert read_data(path, 3).labels == ("t", "a", "b")


def test_text_columns_are_no_variables(saved):
    table = read_data(saved("sample_id,kind,a,b,seen\n17,oak,1.5,2,2020-01-02\n4,oak,3,1,2020-01-03\n"))
    assert (table.values.tolist(), table.labels) == ([[1.5, 2], [3, 1]], ("a", "b"))


@pytest.mark.parametrize("size", [2, 3, 6, 40])
@pytest.mark.parametrize("kind", ["default", "names", "years"])
def test_whatever_pandas_writes(tmp_path, size, kind):
    rng = np.random.default_rng(size)
    names = {
        "default": None,
        "names": [f"g{i}" for i in range(size)],
        "years": range(2000, 2000 + size),
    }
    half = rng.normal(size=(size, size))
    matrix = pd.DataFrame(half + half.T, names[kind], names[kind])
    path = tmp_path / "file.txt"
    dialects = [(",", "."), (";", ","), (";", "."), ("\t", "."), ("\t", ","), (" ", "."), (",", ",")]
    for (sep, decimal), index, header in itertools.product(dialects, (True, False), (True, False)):
        style = {"sep": sep, "decimal": decimal, "index": index, "header": header}
        matrix.to_csv(path, **style)
        assert np.array_equal(read_matrix(path).values, matrix), style
        matrix.iloc[0].rename(None).to_csv(path, **style)
        assert np.array_equal(read_vector(path, size).values, matrix.iloc[0]), style


@pytest.mark.parametrize(
    ("labels", "wanted", "index"),
    [
        (["b", "A"], ["a", "B"], [1, 0]),
        (["a", "A"], ["A", "a"], [1, 0]),
        (["X1990", "a.b"], ["a b", 1990], [1, 0]),
        ([2, 0, 1], ["V1", "V2", "V3"], [1, 2, 0]),
        ([1, 2], ["b", "a"], None),
        (["b", "a"], [0, 1], None),
        (["b", "a"], None, None),
    ],
)
def test_matching(labels, wanted, index):
    assert order(labels, wanted, "v", "X") == index


@pytest.mark.parametrize(("labels", "wanted"), [([1, 0], None), ([1, 0], "ab"), ("ab", "ac")])
def test_labels_that_cannot_be_matched(labels, wanted):
    with pytest.raises(InputError, match=r"out of order|labels differ"):
        order(labels, wanted, "v", "X")
