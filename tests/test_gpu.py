"""`device: 'cuda'`. Most of these need a GPU; those at the top run anywhere."""

import signal
import subprocess
import time
from importlib.util import find_spec
from itertools import combinations
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from support import COMMAND, cliques, cosine, embed, graph, needs_gpu, random_graph, ring, run, same, write

import graphalgo
from benchmarks.datasets import Dataset
from graphalgo.kernels import cells, corpus, devices, walks
from graphalgo.kernels.cpu import Cpu
from graphalgo.kernels.schedule import Lesson, Start

TRAINED = [
    ("line", {"train_order": 1}),
    ("line", {"train_order": 2}),
    ("line", {"train_order": 3, "depth": 3}),
    ("deepwalk", {}),
    ("node2vec", {"p": 0.5, "q": 2}),
]
each_trained = pytest.mark.parametrize(("algorithm", "params"), TRAINED, ids=str)
needs_extra = pytest.mark.skipif(not find_spec("numba_cuda"), reason="the cuda extra is not installed")


def test_a_missing_extra_is_an_error_that_gives_the_command(monkeypatch):
    monkeypatch.setattr(devices, "find_spec", lambda name: None)
    with pytest.raises(graphalgo.AlgorithmError, match=r"pip install 'graphalgo\[cuda\]'"):
        embed(graph("a b"), device="cuda")


@needs_extra
def test_no_gpu_is_an_error_and_never_a_run_on_the_cpu():
    done = run("embed", write("a b\nb c"), "-o", "v.csv", "--params", "{device: 'cuda'}", CUDA_VISIBLE_DEVICES="")
    assert done.returncode == 1
    assert "found no usable NVIDIA GPU" in done.stderr
    assert "Traceback" not in done.stderr
    assert not Path("v.csv").exists()


def test_an_algorithm_with_no_gpu_form_says_so():
    with pytest.raises(graphalgo.ParameterError, match="fastRP does not run on the device 'cuda'"):
        embed(graph("a b"), "fastRP", device="cuda")


@needs_extra
def test_the_kernels_compile_and_keep_their_rows_in_registers(monkeypatch):
    """They share code with the CPU's, so a change there can break them on a machine that cannot run them."""
    from numba import cuda
    from numba.cuda import dispatcher
    from numba.cuda.typing.typeof import typeof

    from graphalgo.kernels.cuda import device, rounds

    monkeypatch.setattr(dispatcher, "get_current_device", lambda: SimpleNamespace(compute_capability=(8, 0)))
    small, large, floats, paths = np.zeros(1, "i4"), np.zeros(1, "i8"), np.zeros(1, "f4"), np.zeros((2, 2), "i4")
    model = rounds.Model(small, 1, 1, large, large, paths.astype("f4"), 0.5, small, floats, small)
    text = corpus.Text(paths, paths.astype("u1"), paths, floats, 1, 1, 1, 1)
    for kernel, arguments in {
        rounds.train: (model, rounds.Plan(small, large, *[1] * 5, *[1.0] * 5, 1), small, 0, 1),
        device.TASKS[walks.walk]: (walks.walker(random_graph(3, 3), small, 1), 0, paths),
        device.TASKS[corpus.thin]: (text,),
        device.TASKS[corpus.cut]: (text, paths.astype("i8"), small, True),
    }.items():
        code, _ = cuda.compile_ptx(kernel.py_func, tuple(map(typeof, arguments)), fastmath=True, cc=(8, 0))
        assert ".entry" in code
        assert ".local" not in code


@needs_gpu
@pytest.mark.parametrize(("p", "q"), [(1, 1), (0.3, 7)])
def test_walks_and_pairs_are_the_cpus(p, q):
    network, made = random_graph(300, 900), []
    walker = walks.walker(network, np.flatnonzero(network.connected), 5, p=p, q=q)
    for device in (Cpu(2), devices.gpu()):
        text = corpus.Corpus(device, walker, corpus.Shape(1000, 30, 4))
        visits = text.visits(lambda done: None)
        [(pairs, _)] = text.pairs(cells.deal(network.degrees, 1), np.full(network.n, 0.8), 7)
        made.append((visits.tolist(), device.fetch(pairs.ends)[: 2 * pairs.bounds[-1]].tolist()))
    assert made[0] == made[1]


@needs_gpu
@each_trained
def test_a_seed_gives_the_same_bytes(db, algorithm, params):
    rng = np.random.default_rng(0)
    db.load_edges((rng.pareto(1, (60_000, 2)) * 300 % 20_000).astype(int).tolist())
    first, again, other = (embed(db, algorithm, device="cuda", seed=seed, **params)[0] for seed in (1, 1, 2))
    assert same(first, again)
    assert not same(first, other)


@needs_gpu
@each_trained
@pytest.mark.parametrize("more", [{}, {"dimension": 7}, {"dimension": 1000}, {"neg_num": 1}, {"neg_num": 100}], ids=str)
def test_small_graphs_find_the_structure_that_the_cpu_does(algorithm, params, more):
    def contrast(device):
        vectors, _ = embed(graph(cliques(), nodes="z"), algorithm, device=device, **params, **more)
        assert not vectors["z"].any()
        inside = np.mean([cosine(vectors[f"a{i}"], vectors[f"a{j}"]) for i, j in combinations(range(10), 2)])
        return inside - np.mean([cosine(vectors[f"a{i}"], vectors[f"b{i}"]) for i in range(10)])

    assert contrast("cuda") > contrast("cpu") - 0.15


@needs_gpu
@pytest.mark.parametrize("more", [{"dimension": 1}, {"dimension": 65_536}, {"neg_num": 0}, {"neg_num": 1000}], ids=str)
def test_the_ends_of_the_ranges(more):
    on_gpu, on_cpu = (embed(graph(ring(40)), samples=40_000, device=device, **more)[0] for device in ("cuda", "cpu"))
    assert np.linalg.norm(list(on_gpu.values())) == pytest.approx(np.linalg.norm(list(on_cpu.values())), rel=0.3)


@needs_gpu
@each_trained
def test_hubs_that_every_warp_updates_keep_their_leaves_apart(db, algorithm, params):
    db.load_edges((f"hub{leaf % 3}", leaf) for leaf in range(60_000))
    vectors, _ = embed(db, algorithm, device="cuda", dimension=32, **params)
    leaves = np.array([vectors[str(leaf)] for leaf in range(60_000)])
    centres = np.array([leaves[hub::3].mean(axis=0) for hub in range(3)])
    nearest = np.linalg.norm(leaves[:, None] - centres, axis=2).argmin(axis=1)
    assert (nearest == np.arange(60_000) % 3).mean() > 0.999
    assert np.abs(list(vectors.values())).max() < 10


@needs_gpu
@pytest.mark.parametrize(
    ("algorithm", "params", "floor"), [("line", {}, 77), ("line", {"train_order": 2}, 74), ("deepwalk", {}, 77)]
)
def test_quality(db, data, algorithm, params, floor):
    dataset = Dataset(data / "cora")
    db.load_edges(dataset.edges)
    assert dataset.micro_f1(embed(db, algorithm, device="cuda", **params)[0]) > floor


@needs_gpu
def test_divergence_is_an_error_that_names_the_rate(monkeypatch):
    from graphalgo.kernels.cuda import trainer

    monkeypatch.setattr(trainer, "_MOST_PUSH", 1e9)  # or no rate is too high
    with pytest.raises(graphalgo.AlgorithmError, match=r"diverged at learning_rate 0\.99"):
        embed(graph("a b / b c"), device="cuda", learning_rate=0.99, samples=100_000, neg_num=100)


@needs_gpu
def test_a_run_too_large_for_the_gpu_is_refused_with_a_dimension_that_fits(db):
    from numba import cuda

    db.load_edges((node, node + 1) for node in range(100_000))
    taken = cuda.device_array(devices.gpu().free_bytes() - 500_000_000, np.uint8)
    with pytest.raises(graphalgo.AlgorithmError, match=r"of the GPU's memory.*dimension: 512 would fit"):
        embed(db, device="cuda", dimension=2048)
    assert len(db.algo("line").params(device="cuda", dimension=512, samples=10**6).run()) == 100_001
    del taken


def unused():
    from numba import cuda

    return cuda.current_context().get_memory_info().free


@needs_gpu
@pytest.mark.parametrize("algorithm", ["line", "deepwalk"])
def test_a_stopped_run_gives_its_memory_back(algorithm):
    class Impatient(graphalgo.Monitor):
        def progress(self, activity, done, total):
            if 0.1 < done / total < 1:
                raise KeyboardInterrupt

    with graphalgo.connect(monitor=Impatient()) as db:
        db.load_edges((node, node + 1) for node in range(100_000))
        before = devices.gpu().free_bytes()
        with pytest.raises(KeyboardInterrupt) as kept:
            embed(db, algorithm, device="cuda", dimension=256)
        assert unused() > before - 20_000_000, kept


@needs_gpu
def test_steps_too_small_for_fixed_point_add_up():
    network, sizes = random_graph(20, 60), []
    for device in (Cpu(1), devices.gpu()):
        blocks = cells.deal(network.degrees, 1)
        trainer = device.trainer(blocks, Start(32, 1e-3, 1), shared=True)
        before = device.trainer(blocks, Start(32, 1e-3, 1), shared=True).finish()
        trainer.train(cells.edge_pairs(network, blocks, 2), Lesson(100_000, 0, 2e-5, 2e-5, 3), lambda done: None)
        sizes.append(np.linalg.norm(trainer.finish() - before))
    assert sizes[1] == pytest.approx(sizes[0], rel=0.05)


@needs_gpu
@each_trained
def test_the_estimate_is_near_the_memory_used_and_all_is_given_back(algorithm, params):
    gpu, free = devices.gpu(), []

    class Watcher(graphalgo.Monitor):
        def progress(self, activity, done, total):
            free.append((gpu.free_bytes(), done / total))

    with graphalgo.connect(monitor=Watcher()) as db:
        db.load_edges((node, node * 7 % 400_000 + 1) for node in range(400_000))
        call = db.algo(algorithm).params(params, device="cuda", limit=1, dimension=256)
        call = call.params({"samples": 10**8} if algorithm == "line" else {"walk_num": 1})
        before = gpu.free_bytes()
        call.run()
        assert unused() > before - 20_000_000
        assert call.estimate()[0]["gpu_memory_bytes"] == pytest.approx(before - min(free)[0], rel=0.3)
    shares = [share for _, share in free]
    assert shares == sorted(shares)
    assert shares[-1] == 1


@needs_gpu
@pytest.mark.parametrize(("algorithm", "endless"), [("line", "samples: 1e12"), ("deepwalk", "loop_num: 100000")])
def test_ctrl_c_stops_within_a_second(algorithm, endless):
    db = graph(ring(1000), nodes="z", path="g.db")
    embed(db, algorithm, device="cuda")
    statement = f"algo({algorithm}).params({{device: 'cuda', {endless}}}).write({{file: {{filename: 'v.csv'}}}})"
    with subprocess.Popen([*COMMAND, "query", "g.db", statement], stderr=subprocess.PIPE, text=True) as process:
        try:
            assert "1 node" in process.stderr.readline()
            time.sleep(2)
            process.send_signal(signal.SIGINT)
            assert process.wait(1) == 130
        finally:
            process.kill()
        assert process.stderr.read() == "stopped\n"
    assert not Path("v.csv").exists()
