"""Random walks against their exact laws, the pairs that are cut from them, and the two algorithms that give them."""

import csv
import gzip
from collections import Counter
from itertools import combinations, islice, pairwise
from pathlib import Path

import numpy as np
import pytest
from scipy.stats import chisquare
from support import adjacency, graph, random_graph, ring, run, write

import graphalgo
from graphalgo.graph import CSR
from graphalgo.kernels import walks
from graphalgo.kernels.skipgram import cells, corpus
from graphalgo.kernels.team import in_pieces

BILLION = "algo(random_walk).params({walk_length: 10, walk_num: 1000000}).stream() as w"


def paths_of(network, count, length, starts=None, **more):
    starts = np.flatnonzero(network.connected) if starts is None else starts
    paths = np.empty((count, length), np.int32)
    in_pieces(2, walks.walk, count, walks.walker(network, starts, 1, **more), 0, paths)
    return paths


def follows(seen, law):
    """Rare outcomes are pooled."""
    assert not seen[law == 0].any()
    seen, law = seen[law > 0], law[law > 0]
    rare = law < 5
    seen, law = np.append(seen[~rare], seen[rare].sum() + 5), np.append(law[~rare], law[rare].sum() + 5)
    return chisquare(seen, law).pvalue > 0.001


def hub_and_cliques(weighted):
    """Every way of taking a step: a hub with leaves, triangles, a clique, and two loops."""
    edges = [*((0, leaf) for leaf in range(1, 14)), (1, 2), (2, 3), *combinations(range(9, 16), 2), (0, 0), (4, 4)]
    weights = np.random.default_rng(0).uniform(0.5, 2, len(edges)) if weighted else 1.0
    return CSR.from_edges(16, *zip(*edges, strict=True), weights)


@pytest.mark.parametrize("weighted", [True, False])
@pytest.mark.parametrize(
    ("p", "q"), [(1, 1), (0.25, 0.25), (4, 1), (0.5, 3), (3, 0.5), (0.01, 100), (100, 100), (100, 0.01), (1e9, 1e9)]
)
def test_steps_follow_the_exact_law(weighted, p, q):
    network = hub_and_cliques(weighted)
    paths, weights = paths_of(network, 60_000, 8, p=p, q=q), adjacency(network)
    first, second = np.zeros((16, 16)), np.zeros((16, 16, 16))
    np.add.at(first, (paths[:, 0], paths[:, 1]), 1)
    np.add.at(second, (paths[:, :-2], paths[:, 1:-1], paths[:, 2:]), 1)
    assert follows(first, weights / weights.sum(axis=1, keepdims=True) * first.sum(axis=1, keepdims=True))
    bias = np.where(np.eye(16), 1 / p, np.where(weights > 0, 1, 1 / q))  # [last, next]
    law = bias[:, None, :] * weights
    assert follows(second, law / law.sum(axis=2, keepdims=True) * second.sum(axis=2, keepdims=True))


def test_weighted_starts_follow_their_weights():
    network = hub_and_cliques(True)
    starts = np.bincount(paths_of(network, 160_000, 1, start_weights=network.degrees)[:, 0])
    assert follows(starts, network.degrees / network.degrees.sum() * 160_000)


@pytest.mark.parametrize(("p", "q"), [(0.01, 100), (100, 100), (100, 0.01), (1e-300, 1e300)])
def test_a_star_is_walked_at_any_bias(p, q):
    paths = paths_of(CSR.from_edges(100_001, np.zeros(100_000), np.arange(1, 100_001)), 100_001, 20, p=p, q=q)
    assert ((paths[:, 1:] == 0) != (paths[:, :-1] == 0)).all()


@pytest.mark.parametrize("count", [1, 4])
def test_pairs_are_word2vecs(count, monkeypatch):
    monkeypatch.setattr(corpus, "_FEWEST_PAIRS", 50_000)
    network, window, shape = random_graph(12, 60), 4, corpus.Shape(12_000, 9, 4)
    text = corpus.Corpus(walks.walker(network, np.arange(12), 1), shape, 3)
    paths, blocks = paths_of(network, shape.walks, 9), cells.deal(network.degrees, count)
    assert text.visits(lambda done: None).tolist() == np.bincount(paths.ravel(), minlength=13).tolist()

    law, seen = np.zeros((2, 12, 12))
    for path in paths:
        rows = blocks.rows[path[path != 5]]
        for apart in range(1, window + 1):
            np.add.at(law, tuple(np.sort([rows[:-apart], rows[apart:]], axis=0)), (window - apart + 1) / window)
    chunks = []
    for pairs, numbers in text.pairs(blocks, 1.0 * (np.arange(13) != 5), 2):
        chunks += numbers
        for cell, (low, high) in enumerate(pairwise(pairs.bounds)):
            ends = pairs.ends[2 * low : 2 * high].reshape(-1, 2)
            assert (np.searchsorted(blocks.bounds, ends, "right") - 1 == divmod(cell, count)).all()
            np.add.at(seen, tuple(np.sort(ends).T), 1)
    assert chunks == list(range(shape.walks))
    assert (np.abs(seen - law) <= 4 * np.sqrt(law)).all()


def test_walks_come_in_rounds_and_an_isolated_node_stands_still():
    db = graph("a b / s s", nodes="a z")
    result = db.query("algo(random_walk).params({walk_length: 3, walk_num: 2}) as w return w")
    assert [row["w"] for row in result] == [[1, 3, 1], [2], [3, 1, 3], [4, 4, 4]] * 2
    assert result.notices == []
    assert list(db.algo("random_walk_node2vec").params(p=2).run()) == [{"walk": [uuid]} for uuid in (1, 2, 3, 4)]


def test_a_loop_weighs_what_its_weight_says():
    walked = graph("a a 1 / a b 3").algo("random_walk").params(ids="a", walk_length=2, walk_num=8000).run()
    assert (walked.to_numpy("walk")[:, 1] == 1).mean() == pytest.approx(0.25, abs=0.02)


@pytest.mark.parametrize("name", ["random_walk", "random_walk_node2vec"])
def test_every_mode_gives_the_same_walks_on_any_threads(db, name):
    ids = ["New York", "a,b", 'say "hi"', "東京", "two\nlines", *map(str, range(500))]
    db.load_nodes(["alone"])
    db.load_edges([*pairwise(ids), *zip(ids, ids[2:], strict=False)])
    call = db.algo(name).params(walk_length=30, walk_num=4, limit=2000, **({"q": 3} if "node" in name else {}))
    direct = [row["walk"] for row in call.params(threads=1).run()]
    assert len(direct) == 2000
    assert [row["walk"] for row in call.params(threads=5).stream()] == direct
    assert [row["walk"] for row in call.params(seed=1).run()] != direct
    assert call.write(file={"filename": "w.csv.gz"})[0]["result"]["rows"] == 2000
    with gzip.open("w.csv.gz", "rt", newline="", encoding="utf-8") as file:
        assert list(csv.reader(file)) == [[*(["alone", *ids][uuid - 1] for uuid in walk), ""] for walk in direct]


def test_clauses_agree_with_the_whole_list():
    db, head = graph(ring(300)), "algo(random_walk).params({walk_length: 9, walk_num: 20}).stream() as w"
    whole = [row["w"] for row in db.query(f"{head} return w")]
    through = [walk for walk in whole if 7 in walk]
    for ending, expected in {
        "return w skip 450 limit 700": whole[450:1150],
        "where 7 in w return w": through,
        "where 7 in w skip 9 return w limit 40": through[9:49],
        "skip 5 limit 3000 where 7 in w return w skip 2": [walk for walk in whole[5:3005] if 7 in walk][2:],
        "where 7 in w limit 30 where 8 in w return w": [walk for walk in through[:30] if 8 in walk],
        "where 7 in w return count(w) as w": [len(through)],
        "skip 2 where 7 in w return 8 in w as w limit 99": [int(8 in walk) for walk in whole[2:] if 7 in walk][:99],
        "where 7 in w return w limit 0": [],
    }.items():
        assert [row["w"] for row in db.query(f"{head} {ending}")] == expected


def test_a_billion_walks_are_made_only_as_they_are_read():
    db = graph(ring(1000))
    for ending in ("return w limit 5", "limit 5 return w", "where 7 in w return w limit 5", "skip 999999995 return w"):
        assert len(db.query(f"{BILLION} {ending}")) == 5
    for ending in ("limit 5", "where 7 in w limit 9 where 7 in w limit 5"):
        assert db.query(f"{BILLION} {ending} return count(w) as n")[0]["n"] == 5
    assert len(db.query(f"{BILLION} where 0 in w return w limit 0")) == 0
    assert len(list(islice(db.stream(f"{BILLION} where 7 in w return w"), 50))) == 50


def test_starts_are_chosen_by_id_or_uuid():
    call = graph("a b / b c").algo("random_walk").params(walk_num=2)
    for choice in ({"ids": ["c", "a"]}, {"uuids": [3, 1]}):
        assert call.params(choice).run().to_numpy("walk").ravel().tolist() == [3, 1, 3, 1]
    assert len(call.params(ids=[]).run()) == 0
    for choice, message in (
        ({"ids": ["a", "x", "y"]}, r"no node has the _id 'x' \(and 1 more\)"),
        ({"uuids": [2**70]}, "no node has the _uuid"),
        ({"ids": [1]}, "a list of strings"),
        ({"ids": "a", "uuids": 1}, "not both"),
    ):
        with pytest.raises(graphalgo.ParameterError, match=message):
            call.params(choice).run()


def test_walks_go_to_text_files_alone(db):
    for target, message in (
        ({"db": {"property": "w"}}, "cannot be a node"),
        ({"file": {"filename": "w.npz"}}, "as csv"),
    ):
        with pytest.raises(graphalgo.ParameterError, match=message):
            db.algo("random_walk").write(**target)
    assert db.algo("random_walk").write(file={"filename": "w.csv"})[0]["result"]["rows"] == 0
    done = run("embed", write("a b\nb c"), "-o", "w.csv", "--algorithm", "random_walk")
    assert "wrote 3 walks" in done.stderr
    assert Counter(Path("w.csv").read_text().split()) == {"a,": 1, "b,": 1, "c,": 1}
