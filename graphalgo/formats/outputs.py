"""A file to write: replaced whole, and compressed if its name says so."""

import bz2
import gzip
import lzma
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any, BinaryIO

from graphalgo.formats.atomic import replacing

Sink = BinaryIO
PACKERS: dict[str, Callable[[BinaryIO], Any]] = {
    ".gz": lambda file: gzip.GzipFile("", "wb", compresslevel=1, fileobj=file, mtime=0),
    ".bz2": lambda file: bz2.BZ2File(file, "wb"),
    ".xz": lambda file: lzma.LZMAFile(file, "wb", preset=1),  # noqa: SIM115
}


@contextmanager
def opened(path: Path) -> Iterator[Sink]:
    with replacing(path) as file, PACKERS.get(path.suffix.lower(), nullcontext)(file) as sink:
        yield sink
