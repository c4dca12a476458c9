"""How kernels are compiled and cached."""

import hashlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar, cast

from numba import njit
from numba.core import event

F = TypeVar("F", bound=Callable[..., Any])

# Numba notices a change to a kernel's own file, but not to a file that it calls into. With this in each cache
# entry's name, any change to any kernel starts afresh.
_SOURCES = hashlib.sha256(b"".join(map(Path.read_bytes, sorted(Path(__file__).parent.glob("*.py"))))).hexdigest()[:10]


def kernel(function: F) -> F:
    """Compile a function that Python calls. It releases the GIL, and its code is cached on disk."""
    function.__qualname__ += f"_{_SOURCES}"
    try:
        return cast(F, njit(function, nogil=True, error_model="numpy", cache=True))
    except RuntimeError:  # no folder for the cache can be written
        return cast(F, njit(function, nogil=True, error_model="numpy"))


def helper(function: F) -> F:
    """Compile a function that kernels call. It may not allocate, which spares the counting of references."""
    return cast(F, njit(function, error_model="numpy", forceinline=True, no_cfunc_wrapper=True, _nrt=False))


@contextmanager
def announcing_compilation(notice: Callable[[str], None]) -> Iterator[None]:
    """Say so, once, if anything inside has to be compiled."""

    class Listener(event.Listener):  # type: ignore[misc]
        said = False

        def on_start(self, _: object) -> None:
            if not self.said:
                self.said = True
                notice("compiling for this processor; it takes a few seconds, and later runs reuse the result")

        def on_end(self, _: object) -> None:
            pass

    with event.install_listener("numba:compile", Listener()):
        yield
