"""Each kernel against a slow version that works another way."""

import itertools
import os
import subprocess
import sys

import numpy as np
import pytest
from numba import njit
from scipy.stats import chisquare
from support import ROOT, adjacency, random_graph

from graphalgo.graph import CSR
from graphalgo.kernels.panels import panel
from graphalgo.kernels.sampling import alias_tables
from graphalgo.kernels.simd import LANES
from graphalgo.kernels.skipgram import cells, gradients, meetings, tape, turns
from graphalgo.kernels.skipgram.schedule import Lesson, Start
from graphalgo.kernels.skipgram.trainer import Trainer, make_plan
from graphalgo.kernels.workers import Workers

RATE = 0.3


@njit
def attract(addresses, count, width, scratch):
    gradients.attract(addresses, 0, count, 0, width, RATE, scratch)


@njit
def repel(addresses, count, width, scratch, baseline, means):
    gradients.repel(addresses, 0, count, count, 0, width, RATE, scratch, baseline, means[0], means[1])


@njit
def draw(model, blocks, pairs, visit, addresses):
    return tape.draw(model, blocks, pairs, visit, addresses)


@njit
def claim(state, rounds, worker):
    return turns.claim(state, rounds, worker, 3)


@njit
def release(state, block, round_):
    turns.release(state, block, round_)


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def stepped(kernel, rows, count, width, scale, *more):
    """A random matrix in float64, and the same after the kernel has run on these rows of it."""
    matrix = panel(64, width)
    matrix[:] = np.random.default_rng(width).normal(0, scale / width**0.25, matrix.shape)
    before = matrix.astype(float)
    kernel(
        matrix.ctypes.data + 4 * width * np.resize(rows, 200),
        count,
        width,
        np.zeros(gradients.STEPS, np.float32),
        *more,
    )
    return before, matrix


@pytest.mark.parametrize(("width", "scale"), [(16, 1), (48, 0.1), (128, 1), (128, 6)])
@pytest.mark.parametrize("count", [1, gradients.PAIRS - 3, gradients.PAIRS])
def test_attract_follows_the_gradient(width, scale, count):
    rows = np.random.default_rng(count).permutation(64)[: 2 * gradients.PAIRS]
    before, after = stepped(attract, rows, count, width, scale)
    expected = before.copy()
    for u, v in rows.reshape(-1, 2)[:count]:
        step = RATE * (1 - sigmoid(before[u] @ before[v]))
        expected[u] += step * before[v]
        expected[v] += step * before[u]
    np.testing.assert_allclose(after, expected, atol=2e-5 * scale)


@pytest.mark.parametrize(("width", "scale"), [(16, 1), (48, 0.1), (128, 1), (128, 6)])
@pytest.mark.parametrize("count", [4, 8, 16])
@pytest.mark.parametrize("distinct_negatives", [2, gradients.SHARED])
@pytest.mark.parametrize("baseline", [0.0, 0.5])
def test_repel_follows_the_gradient(width, scale, count, distinct_negatives, baseline):
    rng = np.random.default_rng(count)
    rows, means = rng.permutation(64), rng.normal(size=(2, width)).astype(np.float32)
    members, negatives, old_means = rows[:count], np.resize(rows[-distinct_negatives:], gradients.SHARED), means.copy()
    before, after = stepped(repel, np.concatenate([members, negatives]), count, width, scale, baseline, means)
    expected = before.copy()
    for u, n in itertools.product(members, negatives):
        push = sigmoid(before[u] @ before[n])
        expected[u] -= RATE * (push * before[n] - baseline * (before[n] - old_means[1]))
        expected[n] -= RATE * (push * before[u] - baseline * (before[u] - old_means[0]))
    np.testing.assert_allclose(after, expected, atol=5e-5 * scale)
    drawn = np.array([before[members].mean(axis=0), before[negatives].mean(axis=0)])
    np.testing.assert_allclose(means, old_means + (drawn - old_means) / 8, atol=1e-5)


@pytest.mark.skipif(LANES == 8, reason="this processor runs the narrow kernels already")
def test_the_kernels_for_narrow_registers(tmp_path):
    environment = os.environ | {"NUMBA_CPU_NAME": "generic", "NUMBA_CACHE_DIR": str(tmp_path)}
    command = [sys.executable, "-m", "pytest", "-q", __file__, "-k", "gradient or frequencies or exactly"]
    done = subprocess.run(command, env=environment, cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout


def test_alias_tables_hold_exactly_the_weights():
    weights = np.random.default_rng(0).pareto(0.7, 1000) + 1e-9
    bounds = np.array([0, 1, 1, 300, 1000])
    table = alias_tables(weights, bounds)
    own = ((table & 0xFFFFFFFF) + 1) / 2**32
    implied = own + np.bincount(np.arange(1000) + (table >> 32), 1 - own, 1000)
    for low, high in itertools.pairwise(bounds):
        np.testing.assert_allclose(
            implied[low:high], weights[low:high] * (high - low) / weights[low:high].sum(), atol=1e-6
        )


def dealt(graph, count):
    blocks = cells.deal(graph.degrees, count)
    return blocks, cells.edge_pairs(graph, blocks, 2)


def trained(graph, count, lesson, threads=1, dimension=16, shared=False):
    """The vectors, and the matrices by row."""
    blocks, pairs = dealt(graph, count)
    with Workers(threads) as workers:
        trainer = Trainer(workers, blocks, Start(dimension, 0.03, 1), shared=shared)
        trainer.train(pairs, lesson, lambda done: None)
        matrices = [matrix[blocks.rows] for matrix in trainer._groups[0].matrices]
        return trainer.finish(), matrices


def test_edge_and_negative_frequencies_follow_their_distributions():
    graph, samples = random_graph(40, 90), 400_000
    blocks, pairs = dealt(graph, 4)
    plan = make_plan(blocks, pairs.shares, Lesson(samples, 5, 0.001, 0.001, 3), 16, shared=False)
    model = tape.Model(0, 1 << 20, plan.width, plan.members, plan.negatives, 0.0, np.zeros((4, 2, 16), np.float32))
    node_of_row = np.argsort(blocks.rows)[1:]
    pulled, pushed = np.zeros((2, graph.n, graph.n))
    addresses = np.zeros(4 * samples, np.int64)

    def nodes(start, stop, step, matrix):
        return node_of_row[(addresses[start:stop:step] - matrix) // (4 * model.width)]

    for low, high, flip in itertools.product(range(4), range(4), range(2)):
        ends, key = (high, low) if flip else (low, high), 100 * low + 10 * high + flip
        count, tiles = plan.pairs[low, high, flip], plan.tiles[low, high, flip]
        draw(model, blocks, pairs, tape.Visit(*ends, flip, 0, count, 0, 0.0, key), addresses)
        np.add.at(pulled, (nodes(0, 2 * count, 2, model.vertex), nodes(1, 2 * count, 2, model.context)), 1)
        length = draw(model, blocks, pairs, tape.Visit(*ends, flip, 0, 0, tiles, 0.0, key), addresses)
        for k in range(model.negatives):  # one pair for each negative, so that the counts are independent
            tile = model.members + model.negatives
            np.add.at(
                pushed, (nodes(k, length, tile, model.vertex), nodes(model.members + k, length, tile, model.context)), 1
            )

    weights = adjacency(graph)
    degrees = weights.sum(axis=1)
    for seen, law in ((pulled, weights), (pushed, np.outer(degrees, degrees**0.75))):
        assert not seen[law == 0].any()
        assert chisquare(seen[law > 0], law[law > 0] * seen.sum() / law.sum()).pvalue > 0.001
    assert pulled.sum() == samples
    assert plan.tiles.sum() * model.members * model.negatives == pytest.approx(5 * samples, abs=128)


@pytest.mark.parametrize("samples", [1, 17, 123_457])
def test_training_draws_exactly_the_samples(samples, monkeypatch):
    counts, work = [], meetings._work

    def counting(*arguments):
        status, trained = work(*arguments)
        counts.append(trained)
        return status, trained

    monkeypatch.setattr(meetings, "_work", counting)
    trained(random_graph(600, 2000), 4, Lesson(samples, 3, 0.02, 0.01, 5), threads=2)
    assert sum(counts) == samples


@pytest.mark.parametrize("samples", [2**32 + 1, 10**15])
def test_a_plan_counts_beyond_32_bits(samples):
    blocks, pairs = dealt(random_graph(600, 2000), 4)
    plan = make_plan(blocks, pairs.shares, Lesson(samples, 1000, 0.02, 0.01, 5), 16, shared=False)
    assert plan.pairs.sum() == samples


def test_row_addresses_count_beyond_32_bits():
    blocks, pairs = dealt(CSR.from_edges(2, [0], [1]), 1)
    far = pairs._replace(ends=np.array([20_000_000, 19_999_999], np.int32))
    addresses = np.zeros(100, np.int64)
    draw(
        tape.Model(0, 0, 128, 16, 8, 0.0, np.zeros((1, 2, 128), np.float32)),
        blocks,
        far,
        tape.Visit(0, 0, 0, 2**40, 1, 0, 0.0, 1),
        addresses,
    )
    assert addresses[:2].tolist() == [20_000_000 * 512, 19_999_999 * 512]


def test_edges_between_high_rows_stay_apart():
    graph = CSR.from_edges(70_000, [69_999, 8643], [69_998, 22_702])  # as 32-bit pair keys, these would wrap
    assert graph.indices.tolist() == [22_702, 8643, 69_999, 69_998]


def test_no_two_meetings_hold_one_block_and_each_block_keeps_its_order():
    rng, state, rounds = np.random.default_rng(0), np.zeros(8, np.int64), 24
    running, history = [], [[] for _ in state]
    while (claimed := claim(state, rounds, rng.integers(3)))[0] != turns.ALL_DONE:
        if (block := claimed[0]) != turns.NONE_FREE:
            held = {block, block ^ claimed[1] % 8}
            assert all(held.isdisjoint(others) for _, others in running)
            running.append((claimed, held))
            for member in held:
                history[member].append(claimed[1])
        if block == turns.NONE_FREE or rng.random() < 0.4:
            release(state, *running.pop(rng.integers(len(running)))[0])
    assert history == [list(range(rounds))] * 8


@pytest.mark.parametrize("shared", [True, False])
def test_many_blocks_give_the_same_bytes_on_any_threads(shared):
    graph, lesson = random_graph(20_000, 60_000), Lesson(2_000_000, 5, 0.025, 0.0001, 5)
    results = {trained(graph, 16, lesson, threads, 20, shared)[0].tobytes() for threads in (1, 2, 3, 8)}
    assert len(results) == 1


def test_second_order_reaches_the_optimum_of_its_objective():
    """With room to spare, u.v' tends to log(w / (k * degree(u) * noise(v))) on every edge."""
    source, target = np.triu_indices(6, 1)
    weights = np.zeros((6, 6))
    weights[source, target] = weights[target, source] = np.random.default_rng(0).uniform(1, 6, 15)
    graph = CSR.from_edges(6, source, target, weights[source, target])
    _, (vertex, context) = trained(graph, 2, Lesson(4_000_000, 2, 0.02, 1e-6, 5))
    dots = vertex @ context.T
    degrees = weights.sum(axis=1)
    best = weights / (2 * np.outer(degrees, degrees**0.75 / np.sum(degrees**0.75)))
    np.testing.assert_allclose(dots[weights > 0], np.log(best[weights > 0]), atol=0.1)


def test_first_order_reaches_the_optimum_of_its_objective():
    """The baseline must not move it. Three heavy cliques, joined lightly, against full-batch ascent in numpy."""
    source, target = np.triu_indices(12, 1)
    weights = np.zeros((12, 12))
    values = np.random.default_rng(0).uniform(1, 3, 66) * np.where(source // 4 == target // 4, 10, 1)
    weights[source, target] = weights[target, source] = values
    degrees = weights.sum(axis=1)
    chance = np.outer(degrees, degrees**0.75 / np.sum(degrees**0.75))
    best = np.random.default_rng(1).normal(0, 0.01, (12, 16))
    for _ in range(5000):
        slope = weights * sigmoid(-best @ best.T) - 2 * chance * sigmoid(best @ best.T)
        best += 0.002 * (slope + slope.T) @ best

    lesson = Lesson(4_000_000, 2, 0.01, 1e-6, 5)
    vectors, _ = trained(CSR.from_edges(12, source, target, values), 2, lesson, shared=True)
    assert np.abs(best @ best.T).max() > 0.4
    np.testing.assert_allclose(vectors @ vectors.T, best @ best.T, atol=0.06)
