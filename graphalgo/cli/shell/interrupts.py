"""Ctrl-C for a process that goes on afterwards."""

import _thread
import signal
import sys
import threading
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import FrameType

_LOADERS = ("importlib", "llvmlite.binding")
_RETRY_SECONDS = 0.02


@contextmanager
def handling(handler: Callable[[int, FrameType | None], None] | signal.Handlers) -> Iterator[None]:
    usual = signal.signal(signal.SIGINT, handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, usual)


@contextmanager
def stoppable() -> Iterator[None]:
    """Let Ctrl-C stop what runs inside, but not the tidying up after an earlier Ctrl-C.

    It is held back while a module or compiled code is being loaded. An import that is stopped half way may fail ever
    after, and LLVM drops an exception that is raised in one of its callbacks.
    """
    retries: list[threading.Timer] = []

    def interrupt(number: int, frame: FrameType | None) -> None:
        if _is_stopping():
            return
        if not any(one.f_globals.get("__package__") in _LOADERS for one, _ in traceback.walk_stack(frame)):
            raise KeyboardInterrupt
        retries.append(threading.Timer(_RETRY_SECONDS, _thread.interrupt_main))
        retries[-1].start()

    try:
        with handling(interrupt):
            yield
    finally:
        for retry in retries:
            retry.cancel()


def _is_stopping() -> bool:
    error = sys.exception()
    while error and not isinstance(error, KeyboardInterrupt):
        error = error.__context__
    return error is not None
