"""How GPU kernels are compiled and launched."""

import warnings
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numpy as np
from numba import cuda

from graphalgo.kernels.jit import stamped

F = TypeVar("F", bound=Callable[..., Any])

WARP = 32
BLOCK = 512  # threads. One block to a multiprocessor leaves each thread 128 registers.


def kernel(function: Callable[..., None]) -> Any:
    """Compile a function for `launch`. Its code is cached on disk."""
    compiled = cuda.jit(stamped(function), fastmath=True, launch_bounds=BLOCK)
    with suppress(RuntimeError):  # no folder for the cache can be written
        compiled.enable_caching()
    return compiled


def helper(function: F) -> F:
    """Compile a function that GPU kernels call. It is inlined, so that the small arrays passed to it are registers."""
    return cast(F, cuda.jit(function, device=True, fastmath=True, forceinline=True))


def launch(compiled: Any, threads: int, *arguments: object, block: int = 128) -> None:
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Grid size")  # small graphs leave most of the GPU idle, and must
        compiled[-(-threads // block), block](*arguments)


def hold(value: Any) -> Any:
    """Copy an array, or those in a named tuple, to the GPU, unless they are there."""
    if isinstance(value, tuple):
        return type(value)(*map(hold, value))
    return cuda.to_device(value) if isinstance(value, np.ndarray) else value
