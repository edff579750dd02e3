"""Where everything in a store lies, and how its files are read and written. docs/store.md describes the format."""

import json
import re
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass, field
from typing import Any, TypeVar

import pyarrow as pa
import pyarrow.parquet as pq

from bioner.errors import BionerError, UsageError
from bioner.io.addresses import S3Options, file_system
from bioner.io.filesystem import FileSystem

T = TypeVar("T")
R = TypeVar("R")

FORMAT_VERSION = 1
STATE = "_store.json"
SUCCESS = "_SUCCESS"
LOCK = "_lock"
LEDGER = "_ledger/inputs.parquet"
KEYS = "_keys"
JOB_PREFIX = "_job-"
STAGING = "_staging"
JOURNAL = "_journal"
DOCUMENTS = "documents"
ANNOTATIONS = "annotations"
QUARANTINE = "quarantine"
# A file without rows, which lets readers open a table that has no other file.
PLACEHOLDER = "empty"

_SET_PREFIX = "annotator="
_ANNOTATOR_NAME = re.compile(r"[A-Za-z][A-Za-z0-9_.-]{0,63}")


@dataclass(frozen=True)
class State:
    format_version: int = FORMAT_VERSION
    # The number of ingests that have been committed.
    generation: int = 0
    # NLM's records from releases before this year are retired.
    baseline_year: int = 0


@dataclass(frozen=True)
class Store:
    """Paths given to its methods are relative to `root`. It is small, and travels to the workers with each task."""

    root: str
    s3: S3Options = field(default_factory=S3Options)

    @property
    def files(self) -> FileSystem:
        return file_system(self.root, self.s3)

    def path(self, relative: str) -> str:
        return f"{self.root}/{relative}"

    def exists(self, relative: str) -> bool:
        return self.files.entry(self.path(relative)) is not None

    def state(self) -> State:
        try:
            content = self.read_json(STATE)
        except (FileNotFoundError, NotADirectoryError) as error:
            raise BionerError(f"{self.root}: there is no store here; make one with `bioner ingest`") from error
        if (version := content.get("format_version")) != FORMAT_VERSION:
            raise BionerError(
                f"{self.root}: store format {version}, but this bioner reads {FORMAT_VERSION}; upgrade bioner"
            )
        return State(**content)

    def write_state(self, state: State) -> None:
        self.write_json(STATE, asdict(state))

    def shards(self, folder: str = DOCUMENTS) -> list[str]:
        names = self.files.names(self.path(folder))
        stems = (name.removesuffix(".parquet") for name in names if name.endswith(".parquet"))
        return [stem for stem in stems if stem != PLACEHOLDER and not stem.startswith((".", "_"))]

    def row_counts(self, folder: str = DOCUMENTS) -> dict[str, int]:
        """Of each shard, from the footers alone."""
        shards = self.shards(folder)
        counts = concurrently(lambda shard: self.read_footer(shard_file(folder, shard)).num_rows, shards)
        return dict(zip(shards, counts, strict=True))

    def document_count(self) -> int:
        return sum(self.row_counts().values())

    def annotators(self) -> list[str]:
        names = self.files.names(self.path(ANNOTATIONS))
        return [name.removeprefix(_SET_PREFIX) for name in names if name.startswith(_SET_PREFIX)]

    def read_table(self, relative: str, columns: Sequence[str] | None = None) -> pa.Table:
        content = self.files.read(self.path(relative))
        try:
            return pq.ParquetFile(pa.BufferReader(content)).read(columns, use_threads=False)
        except (pa.ArrowException, OSError) as error:
            raise self.damaged(relative, error) from error

    def read_optional(self, relative: str, schema: pa.Schema) -> pa.Table:
        try:
            return self.read_table(relative)
        except FileNotFoundError:
            return schema.empty_table()

    def read_footer(self, relative: str) -> pq.FileMetaData:
        tail = self.files.tail(self.path(relative), 1 << 14)
        needed = int.from_bytes(tail[-8:-4], "little") + 8
        try:
            return pq.read_metadata(
                pa.BufferReader(tail if needed <= len(tail) else self.files.tail(self.path(relative), needed))
            )
        except (pa.ArrowException, OSError) as error:
            raise self.damaged(relative, error) from error

    def write_table(self, relative: str, table: pa.Table) -> None:
        self.files.write(self.path(relative), parquet_bytes(table))

    def read_json(self, relative: str) -> Any:
        try:
            return json.loads(self.files.read(self.path(relative)))
        except ValueError as error:
            raise self.damaged(relative, error) from error

    def read_json_folder(self, folder: str) -> dict[str, Any]:
        """The content of each JSON file in it, by its name without the suffix."""
        stems = [name.removesuffix(".json") for name in self.files.names(self.path(folder)) if name.endswith(".json")]
        return dict(zip(stems, concurrently(lambda stem: self.read_json(f"{folder}/{stem}.json"), stems), strict=True))

    def write_json(self, relative: str, content: Any) -> None:
        self.files.write(self.path(relative), json.dumps(content, indent=1).encode() + b"\n")

    def delete(self, relative: str) -> None:
        self.files.delete(self.path(relative))

    def delete_folder(self, relative: str) -> None:
        self.files.delete_folder(self.path(relative))

    def damaged(self, relative: str, error: Exception) -> BionerError:
        remedy = "delete it, and it is made again" if relative.startswith(ANNOTATIONS) else "restore it from a backup"
        return BionerError(f"{self.path(relative)}: the file is damaged ({str(error).splitlines()[0]}); {remedy}")


def shard_file(folder: str, shard: str) -> str:
    return f"{folder}/{shard}.parquet"


def set_folder(annotator: str) -> str:
    if not _ANNOTATOR_NAME.fullmatch(annotator):
        raise UsageError(f"{annotator!r} cannot name an annotator: use a letter, then letters, digits, _ . or -")
    return f"{ANNOTATIONS}/{_SET_PREFIX}{annotator}"


def parquet_bytes(table: pa.Table) -> bytes:
    """The schema's metadata goes into the footer once, not a second time inside Arrow's own copy of the schema."""
    sink = pa.BufferOutputStream()
    leaves = [column.name for column in table.schema if not pa.types.is_nested(column.type) and column.name != "text"]
    with pq.ParquetWriter(
        sink, table.schema, compression="zstd", store_schema=False, write_statistics=leaves
    ) as writer:
        writer.write_table(table)
        writer.add_key_value_metadata(table.schema.metadata or {})
    return sink.getvalue().to_pybytes()


def concurrently(function: Callable[[T], R], items: Iterable[T]) -> list[R]:
    """For many small reads or writes, whose time is all waiting."""
    with ThreadPoolExecutor(16) as pool:
        return list(pool.map(function, items))
