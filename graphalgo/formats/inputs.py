"""A file to read, as often as needed: unpacked, and copied first if it is a pipe."""

import bz2
import gzip
import io
import lzma
import os
import re
import shutil
import sys
import tempfile
import zipfile
from collections.abc import Callable, Collection, Generator, Iterator
from contextlib import ExitStack, contextmanager
from itertools import islice
from pathlib import Path
from typing import IO, Any

import pyarrow as pa

from graphalgo.errors import DataError, Error, ParameterError, excerpt, listed, printable, quoted, reason
from graphalgo.formats.faults import Faults
from graphalgo.formats.options import STANDARD_INPUT, OptionNeededError, ReadOptions

BLOCK_CHARACTERS = 1 << 20
MAX_LINE = 20_000_000  # characters
_LONGEST_NAME = 500  # that is shown, since a text may be passed for its path
_PACKED_SUFFIXES = (".gz", ".bz2", ".xz", ".zst")
_UNPACKERS: dict[bytes, Callable[[IO[bytes]], Any]] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh[1-9]1AY&SY": bz2.open,
    rb"\xfd7zXZ": lzma.open,
    rb"\x28\xb5\x2f\xfd": lambda file: pa.input_stream(file, "zstd"),
}


class InputFile:
    def __init__(self, source: str | os.PathLike[str] | IO[Any], options: ReadOptions, stack: ExitStack) -> None:
        """`stack` holds the copy of a pipe."""
        self.options = options
        if source == STANDARD_INPUT:
            self.origin = "<stdin>"
            self._path = self._copied(sys.stdin.buffer, stack)
        elif not isinstance(source, str | os.PathLike):
            self.origin = printable(str(getattr(source, "name", "<file>")))
            self._path = self._copied(source, stack)
        else:
            self.origin, self._path = printable(os.fspath(source)[-_LONGEST_NAME:]), Path(source)
            with self.explained(), self._path.open("rb") as file:
                if not file.seekable() or self._path.parent == Path("/dev"):
                    self._path = self._copied(file, stack)
        self._member = self._only_member() if Path(self.origin).suffix.lower() in ("", ".zip") else None
        name = Path((self._member or self.origin).lower())
        self.suffix = (Path(name.stem) if name.suffix in _PACKED_SUFFIXES else name).suffix

    @contextmanager
    def explained(self, format_: str = "") -> Iterator[None]:
        """Libraries raise all kinds of exceptions over a damaged file."""
        try:
            yield
        except (Error, MemoryError):
            raise
        except Exception as error:
            cause = printable(reason(error)[:200]) or type(error).__name__
            raise DataError(f"{self.origin}: cannot be read{f' as {format_}' if format_ else ''}: {cause}") from None

    @contextmanager
    def binary(self, format_: str = "") -> Iterator[IO[bytes]]:
        with self.explained(format_), self._path.open("rb") as file:
            if self._member:
                with zipfile.ZipFile(file) as archive, archive.open(self._member) as member:
                    yield member
                return
            start = file.peek(10)
            unpack = next((unpack for mark, unpack in _UNPACKERS.items() if re.match(mark, start)), None)
            with unpack(file) if unpack else file as unpacked:
                yield unpacked

    def blocks(
        self, is_open: Callable[[str], bool] | None = None, first: int = 1
    ) -> Generator[tuple[int, str], None, None]:
        """Whole lines of text from line `first` on, after the number of the first. A block grows while it `is_open`."""
        with self._text() as file:
            line = first
            for _ in range(first - 1):
                file.readline()
            while block := self._whole_lines(file, BLOCK_CHARACTERS, line):
                self._check_decoded(line, block)
                while (
                    is_open
                    and is_open(block)
                    and (more := self._whole_lines(file, len(block), line + line_breaks(block)))
                ):
                    block += more
                    self._check_decoded(line, block)
                yield line, block.removeprefix("\ufeff") if line == 1 else block
                line += line_breaks(block)

    def _whole_lines(self, file: IO[str], least: int, line: int) -> str:
        start, end = file.read(least), file.readline(MAX_LINE + 2)
        if len(start) - max(map(start.rfind, "\r\n")) + len(end.rstrip("\r\n")) > MAX_LINE + 1:
            raise DataError(f"{self.origin}, line {line + line_breaks(start)}: a line may have {MAX_LINE:,} characters")
        return start + end

    def faults(self) -> Faults:
        """For a format whose rows are lines."""
        return Faults(self.origin, self.options.skips, "line", self._lines)

    def _lines(self, numbers: Collection[int]) -> dict[int, str]:
        with self._text() as file:
            lines = enumerate(islice(file, max(numbers)), 1)
            return {number: line.rstrip("\r\n").lstrip("\ufeff") for number, line in lines if number in numbers}

    @contextmanager
    def _text(self) -> Iterator[IO[str]]:
        """Bytes that cannot be decoded come through as surrogates, so that their line can be named."""
        with self.binary() as file:
            try:
                text = io.TextIOWrapper(file, self.options.encoding, "surrogateescape", newline="")
            except LookupError:
                raise ParameterError(f"unknown encoding {quoted(self.options.encoding)}", "encoding") from None
            with text:
                yield text

    def _check_decoded(self, line: int, block: str) -> None:
        try:
            block.encode()
        except UnicodeEncodeError as error:
            line += line_breaks(block[: error.start])
            shown = re.sub("[\udc80-\udcff]", "\ufffd", self._lines([line])[line])
            raise OptionNeededError(
                f"{self.origin}, line {line}: this is not {self.options.encoding} text; give encoding: 'cp1252'"
                f" or 'utf-16'\n  {excerpt(shown)}"
            ) from None

    def _copied(self, stream: Any, stack: ExitStack) -> Path:
        with self.explained():
            path = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="graphalgo-"))) / "input"
            is_text = isinstance(stream.read(0), str)
            with path.open("w", encoding=self.options.encoding, newline="") if is_text else path.open("wb") as copy:
                shutil.copyfileobj(stream, copy)
        return path

    def _only_member(self) -> str | None:
        """None if it is no zip archive, or is a workbook."""
        with self.explained("a zip archive"), self._path.open("rb") as file:
            if file.read(4) not in (b"PK\x03\x04", b"PK\x05\x06"):
                return None
            with zipfile.ZipFile(file) as archive:
                names = [name for name in archive.namelist() if not re.search("^__MACOSX|/$", name)]
        if "xl/workbook.xml" in names:
            return None
        if len(names) != 1:
            raise DataError(f"{self.origin}: an archive must hold one file; unpack one of {listed(names) or 'none'}")
        return names[0]


def line_breaks(text: str) -> int:
    return text.count("\n") + (text.count("\r") - text.count("\r\n") if "\r" in text else 0)
