"""Share input files out among tasks, and open them there with their checksums."""

import hashlib
import io
import itertools
import re
from collections.abc import Iterator
from typing import IO, NamedTuple, cast

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bioner.errors import BadInput
from bioner.formats.reading import FileReader, Part
from bioner.ingest.listing import InputOptions, Listing
from bioner.ingest.pmc_inventory import find_article
from bioner.io.addresses import S3_SCHEME
from bioner.store.layout import concurrently
from bioner.tables import packed, unpacked

BYTES_PER_TASK = 32 << 20
# Opening a file costs about as much as reading so many bytes of it.
_BYTES_PER_FILE = 4096
_SMALL_OBJECT_BYTES = 2 << 20
_OBJECTS_AT_ONCE = 64
_MD5 = re.compile(rb"\b[0-9a-fA-F]{32}\b")


class Input(NamedTuple):
    path: str
    size: int
    stamp: str
    named: bool
    inventoried: bool
    checksummed: bool


class Opened(NamedTuple):
    stream: IO[bytes]
    md5: str | None
    license: str | None

    def parts(self, entry: Input, options: InputOptions) -> Iterator[Part]:
        """Raises `BadInput` at the end if the checksum is wrong."""
        reader = FileReader(options.reading, options.files(entry.path).open)
        with self.stream:
            hashed = _Hashed(self.stream)
            yield from reader.parts(cast(IO[bytes], hashed) if self.md5 else self.stream, entry.path, entry.named)
            if self.md5 and (digest := hashed.digest_of_all()) != self.md5.lower():
                raise BadInput(f"its MD5 is {digest}, but should be {self.md5}; fetch it again")


def reading_tasks(inputs: pa.Table, listing: Listing, cores: int) -> list[bytes]:
    """Runs of neighbouring inputs, of about equal bytes, largest first."""
    inputs = inputs.append_column("checksummed", pc.is_in(inputs["path"], pa.array(listing.checksummed, pa.string())))
    costs = inputs["size"].to_numpy() + _BYTES_PER_FILE
    budget = min(BYTES_PER_TASK, -(-int(costs.sum()) // cores))
    starts = np.flatnonzero(np.diff((np.cumsum(costs) - costs // 2) // budget, prepend=-1))
    ends = np.append(starts[1:], len(costs))
    return [
        packed(inputs[starts[task] : ends[task]]) for task in np.argsort(-np.add.reduceat(costs, starts), kind="stable")
    ]


def open_inputs(task: bytes, options: InputOptions) -> Iterator[tuple[Input, Opened | BadInput | None]]:
    """None stands for an article that is filtered out.

    Small objects on S3 are fetched many at a time, as their time is all latency.
    """
    inputs = [Input(**row) for row in unpacked([task]).to_pylist()]
    for is_small, run in itertools.groupby(inputs, _is_small_object):
        while group := list(itertools.islice(run, _OBJECTS_AT_ONCE if is_small else 1)):
            opened = (
                concurrently(lambda entry: _open(entry, options), group) if is_small else [_open(group[0], options)]
            )
            yield from zip(group, opened, strict=True)


def _is_small_object(entry: Input) -> bool:
    return entry.path.startswith(S3_SCHEME) and entry.size <= _SMALL_OBJECT_BYTES


def _open(entry: Input, options: InputOptions) -> Opened | BadInput | None:
    files, md5, license_code = options.files(entry.path), None, None
    try:
        if entry.inventoried:
            if not (article := find_article(files, entry.path, options.licenses)):
                return None
            md5, license_code = article
        elif entry.checksummed:
            if not (digests := _MD5.findall(files.tail(f"{entry.path}.md5", 4096))):
                return BadInput("its .md5 file holds no checksum; fetch both again")
            md5 = digests[-1].decode()
        if _is_small_object(entry):
            return Opened(io.BytesIO(files.read(entry.path)), md5, license_code)
        return Opened(files.open(entry.path), md5, license_code)
    except OSError as error:
        return BadInput(f"it cannot be opened ({error.strerror}); every executor must be able to read it")
    except BadInput as error:
        return error


class _Hashed:
    def __init__(self, stream: IO[bytes]) -> None:
        self._stream, self._md5 = stream, hashlib.md5(usedforsecurity=False)

    def read(self, size: int) -> bytes:
        self._md5.update(data := self._stream.read(size))
        return data

    def digest_of_all(self) -> str:
        while self.read(1 << 20):
            pass
        return self._md5.hexdigest()
