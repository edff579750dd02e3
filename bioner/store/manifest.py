"""The manifest: every file that a store holds, and how the store was built. A folder listing is never the truth."""

import gzip
import zlib
from typing import TypeVar

import msgspec
from msgspec import Struct

from bioner.store.settings import InputSettings, SetSettings

T = TypeVar("T")
UNREADABLE = (EOFError, gzip.BadGzipFile, zlib.error, msgspec.DecodeError)


class SetFacts(Struct, frozen=True, omit_defaults=True):
    """What the driver needs to know of an annotation file, so that it never has to open one."""

    entity_types: tuple[str, ...]
    # How many documents it covers, for any type.
    documents: int
    # Whether it covers every document of its shard for every type.
    is_complete: bool
    # Changes whenever mentions are added or altered, but not when a document leaves the shard.
    revision: str
    # For a harmonised file, the revision of each file that it was made from.
    made_from: dict[str, str] = {}


class StoredFile(Struct, frozen=True, omit_defaults=True):
    path: str
    size: int
    rows: int
    # Empty in a store of format 1.
    checksum: str
    # Where the file lies until it is published.
    staged: str | None = None
    facts: SetFacts | None = None
    # For a shard's keys: the first and last, in the order of their paths, of the inputs that it was read from.
    inputs: tuple[str, str] | None = None

    @property
    def location(self) -> str:
        return self.staged or self.path


class Manifest(Struct):
    # Tells one store's exports from another's.
    store_id: str
    format_version: int
    # The last run that changed the store.
    run: str = ""
    # `changes` is whole for the runs after this one.
    changes_since: str = ""
    # The number of ingests that have changed the store.
    generation: int = 0
    # NLM's records from releases before this year are retired.
    baseline_year: int = 0
    # By the file, folder, pattern or bucket that was given.
    inputs: dict[str, InputSettings] = {}
    sets: dict[str, SetSettings] = {}
    # In a store without the set `bioner`, the one that `run` last tagged. A plain `run` continues it.
    set_of_run: str = ""
    files: dict[str, StoredFile] = {}
    # The shards that the store had when it was migrated. Exports of that time are known by nothing else.
    shards_of_format_1: tuple[str, ...] = ()

    def copy(self) -> "Manifest":
        return msgspec.structs.replace(self, inputs=dict(self.inputs), sets=dict(self.sets), files=dict(self.files))


def gzipped_json(content: Struct) -> bytes:
    """gzip has a checksum of its own, so damage to the manifest or the journal cannot pass for other content."""
    return gzip.compress(msgspec.json.encode(content), compresslevel=1, mtime=0)


def from_gzipped_json(content: bytes, kind: type[T]) -> T:
    """Raises one of `UNREADABLE` if the content is damaged."""
    return msgspec.json.decode(gzip.decompress(content), type=kind)
