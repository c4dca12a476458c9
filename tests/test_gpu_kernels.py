"""The GPU's training kernel against numpy."""

import numpy as np
import pytest
from scipy.special import expit
from scipy.stats import chisquare
from support import adjacency, needs_gpu, random_graph

from graphalgo.kernels import cells, devices
from graphalgo.kernels.schedule import Lesson, Start

pytestmark = needs_gpu


@pytest.fixture(scope="module")
def turns():
    """Gives, for each round and busy warp: whether it has a tile, its 16 rows, and their steps."""
    from numba import cuda

    from graphalgo.kernels.cuda import rounds
    from graphalgo.kernels.cuda.jit import launch

    @cuda.jit
    def dump(model, plan, out):
        at = cuda.grid(1)
        round_, number, lane = at // 16 // out.shape[1], at // 16 % out.shape[1], at % 16
        if round_ < len(out):
            turn = rounds.draw(model, plan, round_, number, lane)
            out[round_, number, 0, lane] = turn.busy + turn.tile
            out[round_, number, 1, lane] = turn.row
            out[round_, number, 2, lane] = turn.step

    def read(trainer, pairs, lesson):
        plan, warps = trainer.plan(pairs, lesson)
        out = cuda.device_array((plan.rounds, warps + 1, 3, 16))
        launch(dump, out.size // 3, trainer._model, plan, out)
        out = out.copy_to_host()
        assert not out[:, -1, 0].any()  # no work falls to a warp that is not launched
        return [[(kind[0] == 2, rows.astype(int), steps) for kind, rows, steps in one if kind[0]] for one in out]

    return read


def prepared(network, dimension, shared):
    blocks = cells.deal(network.degrees, 1)
    return (
        devices.gpu().trainer(blocks, Start(dimension, 0.5 / dimension, 1), shared=shared),
        blocks,
        cells.edge_pairs(network, blocks, 2),
    )


@pytest.mark.parametrize("dimension", [1, 20, 128, 130, 400])
@pytest.mark.parametrize("negatives", [0, 5])
@pytest.mark.parametrize("shared", [True, False])
def test_rounds_follow_the_gradient(turns, dimension, negatives, shared):
    trainer, _, pairs = prepared(random_graph(2000, 6000), dimension, shared)
    fixed = np.zeros((len(trainer._model.matrix) // trainer._model.width, trainer._model.width), np.int32)
    fixed[:, :dimension] = np.random.default_rng(0).normal(0, 2**24 / dimension**0.25, (len(fixed), dimension))
    trainer._model.matrix.copy_to_device(fixed.ravel())
    lesson, expected, baseline = Lesson(6003, negatives, 0.02, 0.01, 3, part=0.003), fixed / 2**24, shared / 2
    for round_ in turns(trainer, pairs, lesson):
        old = expected.copy()
        tiles = [rows for tile, rows, _ in round_ if tile][:64]
        means = old[np.array(tiles)].reshape(len(tiles), 2, 8, -1).mean(axis=(0, 2)) if tiles else None
        for tile, rows, steps in round_:
            x, y = old[rows[:8]], old[rows[8:]]
            if tile:
                push = expit(x @ y.T) - baseline
                change = -np.concatenate([push @ y + 8 * baseline * means[1], push.T @ x + 8 * baseline * means[0]])
            else:
                pull = expit(-np.sum(x * y, axis=1, keepdims=True))
                change = np.concatenate([pull * y, pull * x])
            np.add.at(expected, rows, steps[:, None] * change)
    trainer.train(pairs, lesson, lambda done: None)
    assert np.abs(expected - fixed / 2**24).max() > 0.01
    np.testing.assert_allclose(trainer._model.matrix.copy_to_host() / 2**24, expected.ravel(), atol=2e-5)


@pytest.mark.parametrize("shuffled", [True, False])
def test_edge_and_negative_frequencies_follow_their_distributions(turns, shuffled):
    network, samples = random_graph(40, 90), 200_003
    trainer, blocks, pairs = prepared(network, 4, shared=True)
    node_of_row = np.argsort(blocks.rows)[1:]
    seen = np.zeros((2, network.n, network.n))
    for round_ in turns(trainer, pairs._replace(shuffled=shuffled), Lesson(samples, 5, 0.001, 0.001, 3)):
        for tile, rows, steps in round_:
            np.add.at(seen[int(tile)], (node_of_row[rows[:8]], node_of_row[rows[8:]]), steps[:8] > 0)
    for counts, law in zip(seen, (adjacency(network), np.outer(network.degrees, network.degrees**0.75)), strict=True):
        assert not counts[law == 0].any()
        assert chisquare(counts[law > 0], law[law > 0] * counts.sum() / law.sum()).pvalue > 0.001
    assert seen[0].sum() == samples
    assert 8 * seen[1].sum() == pytest.approx(5 * samples, abs=64)


def test_rows_beyond_32_bits_are_trained():
    if devices.gpu().free_bytes() < 2e10:
        pytest.skip("the GPU has under 20 GB free")
    trainer, _, pairs = prepared(random_graph(40_000, 200_000), 65_536, shared=True)
    last = trainer._model.matrix[len(trainer._model.matrix) - 65_536 :]
    before = last.copy_to_host()
    trainer.train(
        pairs._replace(ends=np.full_like(pairs.ends, trainer._blocks.bounds[-1] - 1)),
        Lesson(800, 0, 0.02, 0.01, 3),
        lambda done: None,
    )
    assert len(trainer._model.matrix) > 2**31
    assert np.abs(last.copy_to_host()).sum() > 2 * np.abs(before).sum()
