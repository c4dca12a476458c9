import pytest

import graphalgo
from benchmarks.datasets import DATA
from graphalgo.formats import inputs, numbering


@pytest.fixture
def db():
    with graphalgo.connect() as database:
        yield database


@pytest.fixture(autouse=True)
def scratch_folder(tmp_path, monkeypatch):
    """Relative paths and the shell's history land in a folder of the test's own."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / ".config"))


@pytest.fixture
def data():
    if not DATA.exists():
        pytest.skip(f"no labelled graphs in {DATA}; set GRAPHALGO_DATA")
    return DATA


@pytest.fixture
def small_blocks(monkeypatch):
    monkeypatch.setattr(inputs, "BLOCK_CHARACTERS", 64)
    monkeypatch.setattr(numbering, "_LEAST_GROUP", 8)
