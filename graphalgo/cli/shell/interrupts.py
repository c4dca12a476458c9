"""Ctrl-C for a process that goes on afterwards."""

import _thread
import signal
import threading
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType

_LOADERS = ("importlib", "llvmlite.binding")
_RETRY_SECONDS = 0.02


@contextmanager
def sparing_loaders() -> Iterator[None]:
    """Hold Ctrl-C back while a module or compiled code is being loaded. An import that is stopped half way may fail
    ever after, and LLVM drops an exception that is raised in one of its callbacks."""
    retries: list[threading.Timer] = []

    def interrupt(number: int, frame: FrameType | None) -> None:
        if not any(one.f_globals.get("__package__") in _LOADERS for one, _ in traceback.walk_stack(frame)):
            raise KeyboardInterrupt
        retries.append(threading.Timer(_RETRY_SECONDS, _thread.interrupt_main))
        retries[-1].start()

    usual = signal.signal(signal.SIGINT, interrupt)
    try:
        yield
    finally:
        for retry in retries:
            retry.cancel()
        signal.signal(signal.SIGINT, usual)
