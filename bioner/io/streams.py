"""Bytes on their way to a reader: unpacked within limits, and decoded."""

import bz2
import io
import lzma
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import IO, Any

from isal import igzip, isal_zlib

from bioner.errors import BadInput
from bioner.io import limits

HEAD_BYTES = 1 << 16

_UNPACKERS: dict[bytes, Callable[[Any], Any]] = {b"\x1f\x8b": igzip.open, b"BZh": bz2.open, b"\xfd7zXZ\0": lzma.open}
_DAMAGE: tuple[Any, ...] = (
    EOFError,
    OSError,
    zlib.error,
    isal_zlib.error,
    lzma.LZMAError,
    tarfile.TarError,
    zipfile.BadZipFile,
)


class BrokenFile(BadInput):
    """The input file itself is damaged or too large, as opposed to one member of an archive."""


class Meter:
    """Counts all that is unpacked from one input file, at any depth, against what has been read of the file."""

    def __init__(self) -> None:
        self._allowed = limits.EXPANSION_GRACE_BYTES

    def count_packed(self, size: int) -> None:
        self._allowed += size * limits.EXPANSION

    def count_unpacked(self, size: int) -> None:
        self._allowed -= size
        if self._allowed < 0:
            raise BrokenFile(f"it unpacks to over {limits.EXPANSION} times its size; if that is meant, unpack it first")


class TableMeter:
    """Counts what is decoded from a Parquet or Excel file against that file's size."""

    def __init__(self, file: IO[bytes]) -> None:
        self._allowed = limits.TABLE_GRACE_BYTES + limits.EXPANSION * file.seek(0, io.SEEK_END)
        file.seek(0)

    def count(self, size: int) -> None:
        self._allowed -= size
        if self._allowed < 0:
            raise BadInput(
                f"it expands to over {limits.EXPANSION} times its size; if that is meant, save it as CSV or JSON Lines"
            )


class RecordMeter:
    """Counts the lines of one record of a text format, so that a huge one is refused before it is held."""

    def __init__(self) -> None:
        self._size = self._lines = 0

    def count(self, number: int, line: str) -> None:
        self._size += len(line) + 1
        self._lines += 1
        if self._size > limits.RECORD_CHARACTERS or self._lines > limits.RECORD_LINES:
            most = f"{limits.RECORD_CHARACTERS:,} characters or {limits.RECORD_LINES:,} lines"
            raise BadInput(f"the record at line {number} has over {most}; split it")


class _Guarded(io.RawIOBase):
    def __init__(self, stream: IO[bytes], count: Callable[[int], None], failure: type[BadInput]) -> None:
        self._stream, self._count, self._failure = stream, count, failure

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            data = self._stream.read(len(buffer))
        except _DAMAGE as error:
            raise self._failure(f"it is truncated or damaged ({error}); fetch it again") from error
        self._count(len(data))
        buffer[: len(data)] = data
        return len(data)


def guarded(stream: IO[bytes], count: Callable[[int], None], failure: type[BadInput]) -> io.BufferedReader:
    """A stream that can be peeked into, is metered, and reports damage as `failure`."""
    return io.BufferedReader(_Guarded(stream, count, failure), HEAD_BYTES)


def decompressed(stream: io.BufferedReader, meter: Meter, failure: type[BadInput]) -> io.BufferedReader:
    """The content of a gzip, bzip2 or xz stream. Any other stream is returned as it is."""
    head = stream.peek(HEAD_BYTES)
    for magic, unpack in _UNPACKERS.items():
        if head.startswith(magic):
            return guarded(unpack(stream), meter.count_unpacked, failure)
    return stream


def text_lines(stream: IO[bytes], newline: str | None = None) -> Iterator[str]:
    """The lines of a UTF-8 file, with their line ends: line feeds, unless `newline` is "" to keep them as they are."""
    with _decoded(stream, newline) as text:
        while line := text.readline(limits.LINE_CHARACTERS):
            if len(line) == limits.LINE_CHARACTERS:
                raise BadInput(f"a line has over {limits.LINE_CHARACTERS:,} characters; split its record")
            yield line


@contextmanager
def _decoded(stream: IO[bytes], newline: str | None) -> Iterator[IO[str]]:
    text = io.TextIOWrapper(stream, encoding="utf-8-sig", newline=newline)
    try:
        yield text
    except UnicodeDecodeError as error:
        raise BadInput("it is not UTF-8 text; save it again as UTF-8") from error
    finally:
        if not stream.closed:
            text.detach()


def numbered_lines(stream: IO[bytes]) -> Iterator[tuple[int, str]]:
    return ((number, line.removesuffix("\n")) for number, line in enumerate(text_lines(stream), start=1))


def whole_text(stream: IO[bytes], most_characters: int) -> str:
    with _decoded(stream, newline="") as text:
        whole = text.read(most_characters + 1)
    if len(whole) > most_characters:
        raise BadInput(f"it has over {most_characters:,} characters; split it into several files")
    return whole
