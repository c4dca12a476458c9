"""How kernels are compiled and cached."""

import hashlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar, cast

from numba import njit
from numba.core import event
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys
from numpy.typing import NDArray

F = TypeVar("F", bound=Callable[..., Any])

# Numba notices a change to a kernel's own file, but not to a file that it calls into. With this in each cache
# entry's name, any change to any kernel starts afresh.
_SOURCES = hashlib.sha256(b"".join(map(Path.read_bytes, sorted(Path(__file__).parent.rglob("*.py"))))).hexdigest()[:10]


class _QuickCache(FunctionCache):  # type: ignore[misc]
    """Before it loads cached code, numba readies its whole compiler, which is a third of a short run's time. Our
    kernels need only its runtime. A miss goes on to compile, and that readies the rest."""

    def load_overload(self, signature: object, context: object) -> object:
        rtsys.initialize(context)
        with self._guard_against_spurious_io_errors():
            return self._load_overload(signature, context)
        return None


def kernel(function: F) -> F:
    """Compile a function that Python calls. It releases the GIL, and its code is cached on disk."""
    function.__qualname__ += f"_{_SOURCES}"
    compiled = njit(function, nogil=True, error_model="numpy")
    with suppress(RuntimeError):  # no folder for the cache can be written
        compiled.enable_caching()
        # These are numba's private names. If a release drops them, only the head start is lost.
        if all(hasattr(FunctionCache, name) for name in ("_load_overload", "_guard_against_spurious_io_errors")):
            compiled._cache = _QuickCache(function)
    return cast(F, compiled)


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


def frozen(array: NDArray[Any]) -> NDArray[Any]:
    """A read-only view. Numba would compile a kernel anew for each mixture of writable and read-only arrays."""
    view = array.view()
    view.flags.writeable = False
    return view
