"""The GPU as a `Device`. Walks and pairs come from the CPU's own kernels, with a thread to each walk."""

import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, TypeVar, cast

import numpy as np
from numba import cuda
from numba.cuda.core import event
from numba.cuda.cudadrv import driver, nvvm
from numba.cuda.cudadrv.error import CudaDriverError
from numba.cuda.descriptor import cuda_target
from numpy.typing import DTypeLike, NDArray

from graphalgo.errors import AlgorithmError
from graphalgo.kernels import cells
from graphalgo.kernels.corpus import Text, cut, thin
from graphalgo.kernels.cuda import trainer
from graphalgo.kernels.cuda.jit import hold, kernel, launch
from graphalgo.kernels.jit import announcing_compilation
from graphalgo.kernels.schedule import Start
from graphalgo.kernels.walks import Walker, walk

T = TypeVar("T")
_OLDEST = (7, 5)


class Cuda:
    apart = True

    def __init__(self) -> None:
        if not driver.driver.is_available or not len(cuda.gpus):
            cause = " ".join(str(cuda.cuda_error() or "the driver lists none").split()).rstrip(": ")
            raise AlgorithmError(f"device 'cuda' found no usable NVIDIA GPU: {cause}")
        if not nvvm.is_available():
            raise ImportError("CUDA's compiler, libnvvm, is missing")
        try:
            capability = cuda.current_context().device.compute_capability
        except CudaDriverError as error:
            raise AlgorithmError(f"device 'cuda' cannot open the GPU, which may be full or taken: {error}") from error
        if tuple(capability) < _OLDEST:
            found, needed = (".".join(map(str, version)) for version in (capability, _OLDEST))
            raise AlgorithmError(f"device 'cuda' needs compute capability {needed}, and this GPU has {found}")
        cuda_target.target_context.refresh()  # loads the compiler, so that a broken install is found now

    @contextmanager
    def working(self, notice: Callable[[str], None]) -> Iterator["Cuda"]:
        try:
            with announcing_compilation(notice), announcing_compilation(notice, "GPU", event, "numba-cuda:run_pass"):
                yield self
        except BaseException as error:
            traceback.clear_frames(error.__traceback__)  # whoever keeps the error would keep the GPU's memory
            raise
        finally:
            _give_back()

    def free_bytes(self) -> int:
        _give_back()
        return int(cuda.current_context().get_memory_info().free)

    def block_count(self, degrees: NDArray[np.float64]) -> int:
        return 1

    def trainer(self, blocks: cells.Blocks, start: Start, *, shared: bool) -> trainer.Trainer:
        return trainer.Trainer(blocks, start, shared=shared)

    def trainer_bytes(self, rows: int, dimension: int, *, shared: bool) -> int:
        return trainer.memory(rows, dimension, shared=shared)

    def chunk_pairs(self, nodes: int) -> int:
        return 32_000_000

    def hold(self, value: T) -> T:
        return cast(T, hold(value))

    def fetch(self, array: Any) -> NDArray[Any]:
        return cast(NDArray[Any], array.copy_to_host())

    def empty(self, shape: tuple[int, ...], kind: DTypeLike) -> NDArray[Any]:
        return cast(NDArray[Any], cuda.device_array(shape, kind))

    def pieces(self, count: int) -> int:
        return count

    def each(self, task: Callable[..., None], count: int, *arguments: object) -> None:
        launch(TASKS[task], count, *arguments)

    def tally(self, paths: NDArray[np.int32], visits: NDArray[np.int64]) -> None:
        launch(_tally, paths.size, paths, visits)


def _give_back() -> None:
    """Numba frees arrays in batches, some time after their last use."""
    with suppress(AttributeError):  # another library's memory manager may be plugged in
        cuda.current_context().memory_manager.deallocations.clear()


@kernel
def _walk(walker: Walker, first: int, paths: NDArray[np.int32]) -> None:
    walk(cuda.grid(1), 1, walker, first, paths)


@kernel
def _thin(text: Text) -> None:
    thin(cuda.grid(1), 1, text)


@kernel
def _cut(text: Text, places: NDArray[np.int64], ends: NDArray[np.int32], placing: bool) -> None:
    if cuda.grid(1) < len(places):
        cut(cuda.grid(1), 1, text, places, ends, placing)


@kernel
def _tally(paths: NDArray[np.int32], visits: NDArray[np.int64]) -> None:
    at = cuda.grid(1)
    if at < paths.size:
        cuda.atomic.add(visits, paths[at // paths.shape[1], at % paths.shape[1]], 1)


TASKS: dict[Callable[..., None], Any] = {walk: _walk, thin: _thin, cut: _cut}
