"""Lets a worker use its freed memory again during a run.

glibc returns each large block to the system at once, and a run frees and receives gigabytes a second. On a virtual
machine that hands free pages back to its host, getting them again takes longer than the arithmetic.
"""

import asyncio
import ctypes
import os
import platform
import threading
import weakref

from graphalgo.kernels import panels

_LARGE = 1 << 20  # floats
_LINGERING_SECONDS = 60  # what is freed after the hoard goes back this much later; until then another run can use it

# By mallopt's number for each setting: its variable in the environment, its usual value, and ours.
_SETTINGS = {
    -1: ("MALLOC_TRIM_THRESHOLD_", 1 << 17, 2**31 - 1),
    -4: ("MALLOC_MMAP_MAX_", 1 << 16, 0),
}


class Hoard:
    """While this is in memory, freed blocks stay in the heap.

    It is a task's result, so it ends with the run, even if the client dies. As the value that was used longest ago,
    it is also the first that a worker spills when it is short of memory.
    """

    def __init__(self) -> None:
        if platform.libc_ver()[0] == "glibc":
            library = ctypes.CDLL(None)
            for setting, (_, _, ours) in _SETTINGS.items():
                library.mallopt(setting, ours)
            weakref.finalize(self, _give_back, library).atexit = False

    def __reduce__(self) -> tuple[type, tuple[()]]:
        return object, ()


def floats(loop: asyncio.AbstractEventLoop, size: int, zeroed: bool) -> panels.Panel:
    """Large ones are made on the worker's main thread, which receives. Only its heap can hold blocks of any size."""

    async def make() -> panels.Panel:
        return panels.floats(size, zeroed=False)

    if size < _LARGE:
        return panels.floats(size, zeroed)
    made = asyncio.run_coroutine_threadsafe(make(), loop).result()
    if zeroed:
        made.fill(0)
    return made


def _give_back(library: ctypes.CDLL) -> None:
    for setting, (variable, usual, _) in _SETTINGS.items():
        library.mallopt(setting, int(os.environ.get(variable, usual)))
    library.malloc_trim(0)
    again = threading.Timer(_LINGERING_SECONDS, library.malloc_trim, [0])
    again.daemon = True
    again.start()
