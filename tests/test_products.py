"""The threaded sparse product, and the threads under it."""

import threading

import numpy as np
import pytest
from scipy import sparse

from graphalgo.kernels import products
from graphalgo.kernels.panels import panel
from graphalgo.kernels.team import Team


@pytest.mark.parametrize(
    ("rows", "columns"), [*((3000, columns) for columns in range(1, 180, 16)), (50, 1000), (40_000, 128)]
)
def test_the_product_matches_scipy(rows, columns):
    rng = np.random.default_rng(columns)
    ends = rng.integers(0, rows, (2, 20 * rows)) // [[2], [1]] * [[2], [1]]  # every other row is empty
    matrix = sparse.csr_array((rng.standard_normal(20 * rows, np.float32), ends), shape=(rows, rows))
    blocks = products.split(matrix.indptr.astype(np.int64), matrix.indices.astype(np.int32), matrix.data)
    dense, out = panel(rows, columns), panel(rows, columns)
    dense[:, :columns], out[:] = rng.standard_normal((rows, columns)), np.nan
    expected = matrix.astype(float) @ dense
    with Team(3) as team:
        products.product(team, blocks, dense, out)
        np.testing.assert_allclose(out, expected, atol=1e-4)
        products.product(team, blocks, dense, out, out, -3)
        np.testing.assert_allclose(out, -2 * expected, atol=1e-4)


def test_progress_rises_through_the_stages(monkeypatch):
    monkeypatch.setattr("graphalgo.kernels.team._REPORT_SECONDS", 0)
    heard, news = [], threading.Condition()

    def report(done):
        with news:
            heard.append(done)
            news.notify()

    def halfway_until_heard(expected):
        team.advance(0.5)
        with news:
            assert news.wait_for(lambda: expected in heard, 120)

    with Team(2, report, stages=2) as team:
        for halfway in 0.25, 0.75:
            team.begin(passes=1)
            team.map(halfway_until_heard, [halfway])
    assert heard == sorted(heard)
    assert set(heard) - {0} == {0.25, 0.5, 0.75, 1}


def test_an_interruption_stops_endless_work():
    def interrupt(done):
        if busy:
            raise KeyboardInterrupt

    def endless(item):
        busy.add(threading.current_thread())
        while True:
            team.advance(0)

    busy = set()
    with pytest.raises(KeyboardInterrupt), Team(2, interrupt) as team:
        team.map(endless, range(5))
    assert not any(thread.is_alive() for thread in busy)
