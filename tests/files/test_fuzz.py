"""Damaged files give finite numbers or an InputError. Set FUZZ_ROUNDS for a longer run."""

import gzip
import io
import os
import random
import zipfile
from contextlib import suppress

import numpy as np
import pandas as pd
import pytest
import scipy.io
from scipy import sparse

from coneverify import InputError
from coneverify.files import read_data, read_graph, read_matrix, read_points, read_rows, read_vector

ROUNDS = int(os.environ.get("FUZZ_ROUNDS", "60"))
X = np.array([[2.5, 0, -3], [0, 4, 1], [-3, 1, 7]])
PIECES = [
    *(bytes([byte]) for byte in b"\n\n\t,,;; .\"'#-019eN\0\xff"),
    b"NA",
    b"id",
    b"9" * 30,
    b"\xc2\xa0",
]
TEXTS = [
    b"Title\n\n,a,b,c\na,2.5,0,-3\nb,0,4,1\nc,-3,1,7\n",
    b"0;1;2\n2,5;0;-3\n0;4;1\n-3;1;7\n",
    b'"x"\n"1" 0.5\n"2" 1\n"3" 2\n',
    b"0,5\n1,25\n0\n",
    b",from,w,to\n0,a,1,b\n1,b,2,c\n",
    b"0 1\n1 2\n",
]


def written(save):
    file = io.BytesIO()
    save(file)
    return file.getvalue()


def samples(suffix):
    both = (X, sparse.csc_array(X))
    return {
        "csv": lambda: TEXTS,
        "csv.gz": lambda: [gzip.compress(TEXTS[0])],
        "npy": lambda: [written(lambda file: np.save(file, X))],
        "npz": lambda: [
            written(lambda file: np.savez(file, X=X)),
            *(
                written(lambda file, kind=kind: sparse.save_npz(file, both[1].asformat(kind)))
                for kind in ("csr", "coo", "dia", "bsr")
            ),
        ],
        "mtx": lambda: [written(lambda file, A=A: scipy.io.mmwrite(file, A)) for A in both],
        "mat": lambda: [
            written(lambda file, A=A, style=style: scipy.io.savemat(file, {"X": A}, **style))
            for A in both
            for style in ({}, {"do_compression": True}, {"format": "4"})
        ],
        "xlsx": lambda: [written(pd.DataFrame(X, list("abc"), list("abc")).to_excel)],
    }[suffix]()


def damaged(content, rng):
    if content.startswith(b"PK") and rng.random() < 0.8:  # get past the archive's checksums
        whole, result = zipfile.ZipFile(io.BytesIO(content)), io.BytesIO()
        victim = rng.choice(whole.namelist())
        with zipfile.ZipFile(result, "w") as archive:
            for name in whole.namelist():
                archive.writestr(
                    name, damaged(whole.read(name), rng) if name == victim else whole.read(name)
                )
        return result.getvalue()
    result = bytearray(content)
    for _ in range(rng.randint(1, 3)):
        place = rng.randint(len(result) // 2 * rng.randint(0, 1), len(result))
        piece = rng.choice([rng.choice(PIECES), rng.choice(PIECES), rng.randbytes(1), b""])
        result[place : place + rng.choice([len(piece), len(piece), 0, 4])] = piece
    return bytes(result)


@pytest.mark.parametrize("suffix", ["csv", "csv.gz", "npy", "npz", "mtx", "mat", "xlsx"])
def test_damaged_files(saved, suffix):
    rng, originals = random.Random(suffix), samples(suffix)
    for _ in range(ROUNDS * (20 if suffix == "csv" else 1)):
        path = saved(damaged(rng.choice(originals), rng), f"file.{suffix}")
        size = rng.choice([None, 3])
        read = rng.choice([read_matrix, read_vector, read_points, read_rows, read_data, read_graph])
        with suppress(InputError):
            if read is read_graph:
                assert len(read(path, size, rng.choice([None, tuple("abc")]))) > 0
            else:
                table = read(path, size)
                assert np.isfinite(
                    table.values.data if sparse.issparse(table.values) else table.values
                ).all()
                assert table.labels is None or len(table.labels) == table.values.shape[-1]


@pytest.mark.parametrize("hole", ["", "NA", "#DIV/0!", "12%"])
@pytest.mark.parametrize("separator", [",", ";", "\t"])
@pytest.mark.parametrize("labelled", [False, True])
def test_no_hole_goes_unnoticed(saved, hole, separator, labelled):
    for place in np.ndindex(3, 3):
        rows = X.astype(str).astype(object)
        rows[place] = hole
        if labelled:
            rows = [["", *"abc"], *([name, *row] for name, row in zip("abc", rows, strict=True))]
        path = saved("\n".join(map(separator.join, rows)))
        for read in (read_matrix, read_data, read_rows, read_points):
            with pytest.raises(InputError):
                read(path)
