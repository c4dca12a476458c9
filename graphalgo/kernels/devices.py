"""Where skip-gram runs. The code that makes walks and pairs, and the algorithms above it, see only `Device`."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from importlib.util import find_spec
from typing import Any, Protocol, TypeVar

import numpy as np
from numpy.typing import DTypeLike, NDArray

from graphalgo.errors import AlgorithmError
from graphalgo.kernels import cells
from graphalgo.kernels.cpu import Cpu
from graphalgo.kernels.schedule import Lesson, Start

T = TypeVar("T")
_INSTALL = "pip install 'graphalgo[cuda]'"


class Trainer(Protocol):
    def train(self, pairs: cells.Pairs, lesson: Lesson, progress: Callable[[int], None]) -> None: ...

    def finish(self) -> NDArray[np.float32]: ...


class Device(Protocol):
    apart: bool  # whether it has a memory of its own

    def working(self, notice: Callable[[str], None]) -> AbstractContextManager["Device"]:
        """What is held on the device inside this, and no longer referred to at its end, is given back then."""

    def block_count(self, degrees: NDArray[np.float64]) -> int: ...

    def trainer(self, blocks: cells.Blocks, start: Start, *, shared: bool) -> Trainer: ...

    def trainer_bytes(self, rows: int, dimension: int, *, shared: bool) -> int: ...

    def chunk_pairs(self, nodes: int) -> int:
        """About how many pairs to cut from walks at a time."""

    def hold(self, value: T) -> T:
        """An array, or a named tuple with arrays, as kernels on the device can read it."""

    def fetch(self, array: NDArray[Any]) -> NDArray[Any]: ...

    def empty(self, shape: tuple[int, ...], kind: DTypeLike) -> NDArray[Any]: ...

    def pieces(self, count: int) -> int:
        """Into how many `each` cuts so many items."""

    def each(self, task: Callable[..., None], count: int, *arguments: object) -> None:
        """Call the kernel `task(piece, items in a piece, *arguments)` for every piece of `count` items."""

    def tally(self, paths: NDArray[np.int32], visits: NDArray[np.int64]) -> None:
        """Add one to a node's visits for each time that it stands in the paths."""


class Gpu(Device, Protocol):
    def free_bytes(self) -> int: ...


def device(name: str, threads: int) -> Device:
    return gpu() if name == "cuda" else Cpu(threads)


def gpu() -> Gpu:
    """The current GPU, or an error that says what is missing."""
    if not find_spec("numba_cuda"):
        raise AlgorithmError(f"device 'cuda' needs the cuda extra: {_INSTALL}")
    try:
        from graphalgo.kernels.cuda.device import Cuda

        return Cuda()
    except (ImportError, AttributeError) as error:  # a part is missing, or of another version
        raise AlgorithmError(f"device 'cuda' cannot be used: {error}. To mend the install: {_INSTALL}") from error
