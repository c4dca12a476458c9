"""Lets a worker use its freed memory again during a run.

glibc returns each large block to the system at once, and a run frees and receives gigabytes a second. On a virtual
machine that hands free pages back to its host, getting them again takes longer than the arithmetic.
"""

import ctypes
import os
import platform
import weakref

_TRIM_THRESHOLD, _MMAP_MAX = -1, -4  # mallopt's names for its settings
_DEFAULTS = {_TRIM_THRESHOLD: ("MALLOC_TRIM_THRESHOLD_", 1 << 17), _MMAP_MAX: ("MALLOC_MMAP_MAX_", 1 << 16)}


class Hoard:
    """While this is in memory, freed blocks stay in the heap.

    It is a task's result, so it ends with the run, even if the client dies. As the value that was used longest ago,
    it is also the first that a worker spills when it is short of memory.
    """

    def __init__(self) -> None:
        if platform.libc_ver()[0] == "glibc":
            library = ctypes.CDLL(None)
            library.mallopt(_MMAP_MAX, 0)
            library.mallopt(_TRIM_THRESHOLD, 2**31 - 1)
            weakref.finalize(self, _give_back, library)

    def __reduce__(self) -> tuple[type, tuple[()]]:
        return object, ()


def _give_back(library: ctypes.CDLL) -> None:
    for setting, (variable, usual) in _DEFAULTS.items():
        library.mallopt(setting, int(os.environ.get(variable, usual)))
    library.malloc_trim(0)
