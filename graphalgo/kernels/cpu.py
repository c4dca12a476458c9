"""The processor as a `Device`."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any, TypeVar

import numpy as np
from numpy.typing import DTypeLike, NDArray

from graphalgo.kernels import cells, skipgram
from graphalgo.kernels.jit import announcing_compilation, kernel
from graphalgo.kernels.panels import row_width
from graphalgo.kernels.schedule import Start

T = TypeVar("T")


class Cpu:
    apart = False

    def __init__(self, threads: int) -> None:
        self._threads = threads

    @contextmanager
    def working(self, notice: Callable[[str], None]) -> Iterator["Cpu"]:
        with announcing_compilation(notice):
            yield self

    def block_count(self, degrees: NDArray[np.float64]) -> int:
        return cells.block_count(degrees)

    def trainer(self, blocks: cells.Blocks, start: Start, *, shared: bool) -> skipgram.Trainer:
        return skipgram.Trainer(blocks, start, shared=shared, threads=self._threads)

    def trainer_bytes(self, rows: int, dimension: int, *, shared: bool) -> int:
        return 4 * rows * row_width(dimension) * (1 if shared else 2)

    def chunk_pairs(self, nodes: int) -> int:
        return max(16 * nodes, 4_000_000)

    def hold(self, value: T) -> T:
        return value

    def fetch(self, array: NDArray[Any]) -> NDArray[Any]:
        return array

    def empty(self, shape: tuple[int, ...], kind: DTypeLike) -> NDArray[Any]:
        return np.empty(shape, kind)

    def pieces(self, count: int) -> int:
        return min(count, 4 * self._threads, 256)

    def each(self, task: Callable[..., None], count: int, *arguments: object) -> None:
        pieces = self.pieces(count)
        task(0, 0, *arguments)  # compiles here, where Ctrl-C is heard
        with ThreadPoolExecutor(self._threads) as pool:
            list(pool.map(lambda piece: task(piece, -(-count // pieces), *arguments), range(pieces)))

    def tally(self, paths: NDArray[np.int32], visits: NDArray[np.int64]) -> None:
        _tally(paths.reshape(-1), visits)


@kernel
def _tally(nodes: NDArray[np.int32], visits: NDArray[np.int64]) -> None:
    for place in range(len(nodes)):
        visits[np.uint64(nodes[place])] += 1
