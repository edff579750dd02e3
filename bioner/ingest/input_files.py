"""Share input files out among tasks, and open them there with their checksums."""

import hashlib
import io
import itertools
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import IO, NamedTuple, cast

import numpy as np
import pyarrow as pa

from bioner.errors import BadInput
from bioner.formats import names
from bioner.formats.reading import FileReader, Part
from bioner.ingest.listing import Listing
from bioner.ingest.options import files_of, read_options
from bioner.ingest.pmc_inventory import Article, find_article
from bioner.io.addresses import S3_SCHEME, S3Options
from bioner.io.filesystem import FileSystem
from bioner.io.folder import concurrently
from bioner.io.streams import Meter, decompressed, guarded
from bioner.store.settings import InputSettings
from bioner.tables import is_among, packed, unpacked, with_columns

BYTES_PER_TASK = 32 << 20
# Opening a file costs about as much as reading so many bytes of it.
_BYTES_PER_FILE = 4096
_SMALL_OBJECT_BYTES = 2 << 20
_OBJECTS_AT_ONCE = 64
_MD5 = re.compile(rb"\b[0-9a-fA-F]{32}\b")
# The documents of these files take their ids from the files' names.
NAMING_SUFFIXES = (".txt", ".ann", ".a1")


class Input(NamedTuple):
    """A row of `listing.INPUTS`, with its settings."""

    path: str
    size: int
    stamp: str
    named: bool
    versions: str | None
    settings: InputSettings
    checksummed: bool
    generation: int = 0


class InputFile:
    """An input that has been opened, or that could not be. Reading it raises `BadInput` for any fault."""

    def __init__(self, entry: Input, files: FileSystem) -> None:
        self.entry, self._files = entry, files
        # In a PMC bucket, the version that is read. If none is wanted, the file has no parts.
        self.article: Article | None = None
        self._stream: IO[bytes] | None = None
        self._fault: BadInput | None = None
        self._expected_md5: str | None = None
        self._sha256, self._md5 = hashlib.sha256(), hashlib.md5(usedforsecurity=False)
        try:
            self._open()
        except OSError as error:
            self._fault = BadInput(f"it cannot be opened ({error.strerror}); every executor must be able to read it")
        except BadInput as error:
            self._fault = error

    @property
    def path(self) -> str:
        return self.article.path if self.article else self.entry.path

    @property
    def is_named(self) -> bool:
        return self.entry.named

    def parts(self) -> Iterator[Part]:
        if self._fault:
            raise self._fault
        if self._stream:
            reader = FileReader(read_options(self.entry.settings), self._files.open)
            with self._stream:
                yield from reader.parts(cast(IO[bytes], self), self.path, self.entry.named)
                self._read_to_end()
            if self._expected_md5 and (digest := self._md5.hexdigest()) != self._expected_md5.lower():
                raise BadInput(f"its MD5 is {digest}, but should be {self._expected_md5}; fetch it again")

    def identity(self) -> str | None:
        """Equal for two files that give the same records. None if it cannot be read, and in a PMC bucket."""
        if not self._stream or self.entry.versions:
            return None
        if not self._stream.closed:
            with self._stream:
                self._read_to_end()
        return self._identity_from(self._sha256.hexdigest())

    def unpacked_identity(self) -> str | None:
        """The identity that this file had before it was packed with gzip, bzip2 or xz."""
        meter = Meter()
        try:
            with self._files.open(self.path) as stream:
                content = decompressed(guarded(stream, meter.count_packed, BadInput), meter, BadInput)
                return self._identity_from(hashlib.file_digest(content, "sha256").hexdigest())
        except (OSError, BadInput):
            return None

    def _identity_from(self, digest: str) -> str:
        stem, suffix = names.stem_and_suffix(self.path)
        name_says = names.nlm_release(self.path) or names.pmc_version(self.path) or (suffix in NAMING_SUFFIXES and stem)
        return f"{digest[:32]} {name_says or ''}".rstrip()

    def read(self, size: int) -> bytes:
        assert self._stream
        self._sha256.update(data := self._stream.read(size))
        if self._expected_md5:
            self._md5.update(data)
        return data

    def _read_to_end(self) -> None:
        while self.read(1 << 20):
            pass

    def _open(self) -> None:
        entry, files = self.entry, self._files
        if entry.versions:
            self.article = find_article(files, entry.path, entry.versions, entry.settings.licenses or ())
            if not self.article:
                return
            self._expected_md5 = self.article.md5
        elif entry.checksummed:
            if not (digests := _MD5.findall(files.tail(f"{entry.path}.md5", 4096))):
                raise BadInput("its .md5 file holds no checksum; fetch both again")
            self._expected_md5 = digests[-1].decode()
        self._stream = io.BytesIO(files.read(self.path)) if _is_small_object(entry) else files.open(self.path)


@dataclass(frozen=True)
class InputBatch:
    """The inputs of one task."""

    rows: bytes
    settings: Sequence[InputSettings]
    store_s3: S3Options

    def __iter__(self) -> Iterator[InputFile]:
        """Small objects on S3 are fetched many at a time, as their time is all latency."""
        inputs = [
            Input(**row | {"settings": self.settings[row["settings"]]}) for row in unpacked([self.rows]).to_pylist()
        ]
        for is_small, run in itertools.groupby(inputs, _is_small_object):
            while group := list(itertools.islice(run, _OBJECTS_AT_ONCE if is_small else 1)):
                yield from concurrently(self._open, group) if is_small else map(self._open, group)

    def _open(self, entry: Input) -> InputFile:
        return InputFile(entry, files_of(entry.path, entry.settings, self.store_s3))


def input_batches(inputs: pa.Table, listing: Listing, store_s3: S3Options, cores: int) -> list[InputBatch]:
    """Runs of neighbouring inputs, of about equal bytes, largest first."""
    inputs = with_columns(inputs, checksummed=is_among(inputs["path"], listing.checksummed))
    costs = inputs["size"].to_numpy() + _BYTES_PER_FILE
    budget = min(BYTES_PER_TASK, -(-int(costs.sum()) // cores))
    starts = np.flatnonzero(np.diff((np.cumsum(costs) - costs // 2) // budget, prepend=-1))
    ends = np.append(starts[1:], len(costs))
    return [
        InputBatch(packed(inputs[starts[task] : ends[task]]), listing.settings, store_s3)
        for task in np.argsort(-np.add.reduceat(costs, starts), kind="stable")
    ]


def _is_small_object(entry: Input) -> bool:
    return entry.path.startswith(S3_SCHEME) and entry.size <= _SMALL_OBJECT_BYTES
