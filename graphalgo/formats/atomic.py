"""Replaces a file all at once or not at all."""

import os
import platform
import secrets
import shutil
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from graphalgo.errors import DataError, printable, reason

_DEVICES = (Path("/dev"), Path("/dev/fd"), Path("/proc/self/fd"))


def check_writable(path: Path) -> None:
    """Fail now if `replacing` could not start."""
    with _explained(path):
        if path.is_dir():
            raise DataError(f"cannot write {printable(str(path))}: it is a folder")
        if path.exists() and not os.access(path, os.W_OK):
            raise DataError(f"cannot write {printable(str(path))}: it is read-only")
        if not _is_device(path):
            draft = _draft(path.resolve())
            draft.touch(exist_ok=False)
            draft.unlink()


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` once it is whole. A link is followed, and permissions are kept."""
    with _explained(path):
        if _is_device(path):
            with path.open("ab") as file:
                yield file
            return
        target = path.resolve()
        draft = _draft(target)
        try:
            with draft.open("xb") as file:
                if target.exists():
                    shutil.copymode(target, draft)
                yield file
                file.flush()
                os.fsync(file.fileno())
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)


def _is_device(path: Path) -> bool:
    """A pipe, or the likes of /dev/stdout, which may stand for a file: written to, never replaced."""
    return path.exists() and (not path.is_file() or path.absolute().parent in _DEVICES)


def _draft(target: Path) -> Path:
    """Its name tells whose it is, so that those which killed processes have left in the folder can go."""
    ours = f".graphalgo-{zlib.crc32(os.fsencode(platform.node())):08x}"
    for left in target.parent.glob(f"{ours}-*-*.tmp"):
        import psutil

        with suppress(OSError, ValueError, OverflowError):
            if not psutil.pid_exists(int(left.name.split("-")[2])):
                left.unlink()
    return target.with_name(f"{ours}-{os.getpid()}-{secrets.token_hex(4)}.tmp")


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise
    except FileNotFoundError:
        raise DataError(f"cannot write {printable(str(path))}: its folder does not exist") from None
    except OSError as error:
        raise DataError(f"cannot write {printable(str(path))}: {reason(error)}") from None
