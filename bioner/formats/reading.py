"""Read any input file: unpack it, walk it if it is an archive, tell its format, and hand it to that format's reader."""

import codecs
import io
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import IO, NamedTuple

from bioner.errors import BadInput
from bioner.formats import names
from bioner.formats.annotated import brat
from bioner.formats.detection import PackageFile, UnknownFormat, near_miss, text_format, xml_format
from bioner.formats.documents import parquet
from bioner.formats.documents.own_tables import Columns
from bioner.formats.table import FORMATS, Origin
from bioner.io import archives, limits
from bioner.io.streams import HEAD_BYTES, BrokenFile, Meter, decompressed, guarded, whole_text
from bioner.schema import Document, Record

# A table whose columns are not the usual ones is known only by its name. Its reader then says what it lacks.
_TABLE_OF_SUFFIX = {suffix: name for name in ("jsonl", "delimited") for suffix in FORMATS[name].input_suffixes}
_FORMATS_KNOWN = "PubMed or JATS XML, MEDLINE text, JSON Lines, CSV, Excel, Parquet or an annotated corpus"


@dataclass(frozen=True)
class ReadOptions:
    columns: Columns = field(default_factory=Columns)
    text_files: bool = False


class Part(NamedTuple):
    """An input file, or a member of one. Going through `records` may raise `BadInput`."""

    source: str
    format: str | None  # None for what is skipped
    records: Iterator[Record]

    @property
    def origin(self) -> Origin:
        if self.format == "pubmed" and names.nlm_release(self.source):
            return Origin.NLM
        return FORMATS.get(self.format or "", FORMATS["text"]).origin


class FileReader:
    """Reads one input file. `open_beside` opens another path of the same file system."""

    def __init__(self, options: ReadOptions, open_beside: Callable[[str], IO[bytes]]) -> None:
        self._meter, self._options, self._open_beside = Meter(), options, open_beside

    def parts(self, stream: IO[bytes], source: str, named: bool) -> Iterator[Part]:
        """A file that the user `named`, as opposed to one found in a folder, is never skipped."""
        return self._parts(guarded(stream, self._meter.count_packed, BrokenFile), source, named, depth=0)

    def _parts(self, stream: io.BufferedReader, source: str, named: bool, depth: int) -> Iterator[Part]:
        failure = BadInput if depth else BrokenFile
        stream = decompressed(stream, self._meter, failure)
        head = stream.peek(HEAD_BYTES)
        if archives.is_tar(head):
            yield from self._members(archives.tar_members(stream, failure), source, depth, failure)
        elif head.startswith((*archives.ZIP_MAGIC, parquet.MAGIC)):
            with _seekable(stream) as file:
                table = "parquet" if head.startswith(parquet.MAGIC) else "excel" if archives.is_workbook(file) else None
                if table:
                    yield _part(source, named, lambda: (table, FORMATS[table].read(file, self._options.columns)))
                else:
                    yield from self._members(archives.zip_members(file, failure), source, depth, failure)
        else:
            yield _part(source, named, lambda: self._reader(stream, head, source, depth))
        if not depth:
            # A gzip's checksum comes last, and an archive's reader stops short of it.
            while stream.read(HEAD_BYTES):
                pass

    def _members(
        self, members: Iterator[tuple[str, IO[bytes]]], archive: str, depth: int, failure: type[BadInput]
    ) -> Iterator[Part]:
        if depth == limits.ARCHIVE_DEPTH:
            raise BadInput(f"archives are nested more than {limits.ARCHIVE_DEPTH} deep; unpack the outer one first")
        if names.stem_and_suffix(archive)[1] in (".docx", ".ods", ".odt", ".pptx"):
            raise BadInput("it is an office document; save it as .xlsx or CSV, or as a .txt file for --text-files")
        for name, content in members:
            source = archive + names.MEMBER_MARK + name
            if names.is_plainly_not_input(source, self._options.text_files):
                yield Part(source, None, iter(()))
                continue
            try:
                yield from self._parts(guarded(content, self._meter.count_unpacked, failure), source, False, depth + 1)
            except BrokenFile:
                raise
            except BadInput as error:
                yield Part(source, "unknown", _failing(error))

    def _reader(self, stream: IO[bytes], head: bytes, source: str, depth: int) -> tuple[str, Iterator[Record]]:
        stem, suffix = names.stem_and_suffix(source)
        columns = self._options.columns
        if suffix in brat.SUFFIXES:
            if depth:
                raise BadInput("brat files are read in pairs, which needs a folder; unpack the archive first")
            return "brat", self._brat(stream, source, stem)
        if suffix == ".txt" and self._options.text_files:
            return "text", _text_file(stream, stem)
        if not head.strip():
            raise UnknownFormat("it is empty; if it is a download, fetch it again, or else leave it out")
        if found := xml_format(head) or text_format(head, columns):
            return found, FORMATS[found].read(stream, columns)
        if b"\0" in head and head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            raise BadInput("it is UTF-16 text; save it again as UTF-8")
        reason = near_miss(head)
        if suffix in _TABLE_OF_SUFFIX and not reason:
            return _TABLE_OF_SUFFIX[suffix], FORMATS[_TABLE_OF_SUFFIX[suffix]].read(stream, columns)
        remedy = "add --text-files to read it as plain text" if suffix == ".txt" else "convert it or leave it out"
        raise UnknownFormat(reason or f"it is not {_FORMATS_KNOWN}; {remedy}")

    def _brat(self, annotations: IO[bytes], source: str, stem: str) -> Iterator[Record]:
        try:
            text_file = self._open_beside(f"{source[: source.rfind('/') + 1]}{stem}.txt")
        except FileNotFoundError as error:
            raise BadInput(f"its text, {stem}.txt, is not beside it; put it there") from error
        with text_file:
            yield from brat.read(annotations, text_file, stem)


def _part(source: str, named: bool, open_reader: Callable[[], tuple[str, Iterator[Record]]]) -> Part:
    try:
        return Part(source, *open_reader())
    except UnknownFormat as error:
        if named or (names.promises_input(source) and not isinstance(error, PackageFile)):
            raise
        return Part(source, None, iter(()))


def _text_file(stream: IO[bytes], stem: str) -> Iterator[Record]:
    yield Document.from_passages(stem, [("text", None, whole_text(stream, limits.DOCUMENT_CHARACTERS))])


def _failing(error: BadInput) -> Iterator[Record]:
    yield from ()
    raise error


@contextmanager
def _seekable(stream: IO[bytes]) -> Iterator[IO[bytes]]:
    """zip and Parquet are read from their end, so they are copied to a file without a name."""
    with tempfile.TemporaryFile() as file:
        shutil.copyfileobj(stream, file)
        file.seek(0)
        yield file
