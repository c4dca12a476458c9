"""A damaged file loads, or gives an error of ours and changes nothing."""

import gzip
import io
import random
import re
import zipfile
from pathlib import Path

import networkx as nx
import pandas as pd
import pyarrow as pa
import pyarrow.parquet
import pytest
import scipy.io
from soak import seeds

import graphalgo

PIECES = [
    b"",
    b"\0",
    b'"',
    b"'",
    b",",
    b";",
    b"\t",
    b" ",
    b"\r",
    b"\n",
    b"\xff",
    b"\xef\xbb\xbf",
    b"#",
    b"%",
    b"-",
    b":",
]
PIECES += [
    b"[",
    b"]",
    b"{",
    b"<",
    b"&",
    b"1e999",
    b"nan",
    b"9" * 30,
    b"0",
    b":int32",
    b":_ignore",
    b"_from",
    b"\xc2\xa0",
]


@pytest.fixture(scope="module")
def samples(tmp_path_factory):
    """The bytes of a small graph in each format, by file name."""
    folder = tmp_path_factory.mktemp("samples")
    network = nx.Graph([(u, (u * u + 1) % 7, {"weight": u + 0.5}) for u in range(7)])
    frame = nx.to_pandas_edgelist(network).assign(note='a "b"', on="2020-01-02")
    frame.to_csv(folder / "e.csv", index=False)
    frame.to_csv(folder / "e.tsv", sep=";", decimal=",", index=False)
    frame.to_json(folder / "e.jsonl", orient="records", lines=True)
    frame.to_parquet(folder / "e.parquet")
    frame.to_excel(folder / "e.xlsx", index=False)
    pd.DataFrame({"id:ID": ["a", "b"], "n:int": [1, 2], "l:string[]": "x;y", ":LABEL": "P"}).to_csv(folder / "n.csv")
    for suffix in "graphml", "gml", "adjlist", "edgelist":
        getattr(nx, f"write_{suffix}")(network, folder / f"e.{suffix}")
    scipy.io.mmwrite(folder / "e.mtx", nx.to_scipy_sparse_array(network))
    scipy.io.savemat(folder / "e.mat", {"network": nx.to_scipy_sparse_array(network)}, do_compression=True)
    (folder / "e.csv.gz").write_bytes(gzip.compress((folder / "e.csv").read_bytes(), mtime=0))
    undate(folder)
    with graphalgo.connect() as db:
        db.load_edges(frame)
        db.query("export().edges({file: $file})", file=str(folder / "exported.csv"))
    return {path.name: path.read_bytes() for path in sorted(folder.iterdir())}


def undate(folder):
    """So that a seed makes the same files on any day."""
    (folder / "e.mat").write_bytes(b"MATLAB 5.0 MAT-file".ljust(116) + (folder / "e.mat").read_bytes()[116:])
    with zipfile.ZipFile(folder / "e.xlsx") as dated:
        parts = {
            name: re.sub(rb"[\d-]+T[\d:]+Z", b"2020-01-01T00:00:00Z", dated.read(name)) for name in dated.namelist()
        }
    with zipfile.ZipFile(folder / "e.xlsx", "w") as book:
        for name, part in parts.items():
            book.writestr(zipfile.ZipInfo(name), part, zipfile.ZIP_DEFLATED)


def mutated(rng, data):
    data = bytearray(data)
    for _ in range(rng.choice([1, 1, 2, 5])):
        at, source = rng.randrange(len(data) + 1), rng.randrange(len(data) + 1)
        piece = rng.choice([rng.choice(PIECES), rng.choice(PIECES), data[source : source + rng.randrange(20)]])
        data[at : at + rng.choice([0, 1, len(piece), len(piece), 10, 10**6])] = piece
    return bytes(data)


def test_a_matlab_file_that_crashes_its_reader_is_an_error(db):
    file = io.BytesIO()
    scipy.io.savemat(file, {"a": [[0.0, 1.0], [1.0, 0.0]]})
    data = bytearray(file.getvalue())
    data[-40] = 0  # the type of the values
    Path("e.mat").write_bytes(data)
    with pytest.raises(graphalgo.DataError, match=r"e\.mat: cannot be read as a MATLAB file"):
        db.load_edges("e.mat")


def test_text_in_parquet_that_is_not_utf8_is_an_error(db):
    note = pa.array([b"caf\xe9"]).view(pa.string())
    pyarrow.parquet.write_table(pa.table({"source": ["a"], "target": ["b"], "note": note}), "e.parquet")
    with pytest.raises(graphalgo.DataError, match=r"e\.parquet: cannot be read as Parquet: .*UTF8"):
        db.load_edges("e.parquet")


@pytest.mark.parametrize("seed", seeds(1, 80))
def test_mutated_files(samples, seed):
    rng, loaded = random.Random(seed), 0
    for name, data in list(samples.items()) * 20:
        Path(name).write_bytes(damaged := mutated(rng, data))
        with graphalgo.connect() as db:
            load = db.load_nodes if name.startswith("n.") else db.load_edges
            try:
                load(name, **rng.choice([{}, {"on_error": "skip"}]))
                loaded += 1
            except graphalgo.Error:
                assert not db.query("find().nodes() as n return n"), (name, damaged)
            except Exception as error:
                raise AssertionError((name, damaged)) from error
    assert 20 < loaded < 20 * len(samples)
