"""Write records into new staged shards. Whatever a bad file added can be taken back."""

import uuid
from typing import NamedTuple

import msgspec
import pyarrow as pa

from bioner.schema import Document
from bioner.store import layout
from bioner.store.files import read_table
from bioner.store.keys import KEYS, Key, input_range
from bioner.store.manifest import StoredFile
from bioner.store.staging import Staging
from bioner.tables import documents_table, table_of

SHARD_CHARACTERS = 8_000_000
SHARD_RECORDS = 30_000


class Mark(NamedTuple):
    """How much had been added at some moment: whole shards, and rows of the next."""

    shards: int
    keys: int
    documents: int


def stage_shard(staging: Staging, shard: str, keys: pa.Table, documents: pa.Table | None) -> list[StoredFile]:
    """The keys' file first. No file is written for a table without rows."""
    if not len(keys):
        return []
    stored = staging.write_table(layout.table_file(layout.KEYS, shard), keys)
    files = [msgspec.structs.replace(stored, inputs=input_range(keys))]
    if documents:
        files.append(staging.write_table(layout.table_file(layout.DOCUMENTS, shard), documents))
    return files


class ShardWriter:
    def __init__(self, staging: Staging, generation: int) -> None:
        self._staging, self._generation = staging, generation
        self._shards: list[list[StoredFile]] = []
        self._keys: list[Key] = []
        self._documents: list[Document] = []
        self._characters = 0

    def add(self, key: Key, document: Document | None) -> None:
        self._keys.append(key)
        if document:
            self._documents.append(document)
            self._characters += len(document.text)
        if self._characters >= SHARD_CHARACTERS or len(self._keys) >= SHARD_RECORDS:
            self._flush()

    def mark(self) -> Mark:
        return Mark(len(self._shards), len(self._keys), len(self._documents))

    def roll_back(self, mark: Mark) -> None:
        """Forget all that was added after `mark`. Abandoned files go with the staging folder."""
        self._shards, written_since = self._shards[: mark.shards], self._shards[mark.shards :]
        if written_since and mark.keys:
            # That shard begins with rows from before the mark.
            keys, *documents = (read_table(self._staging.folder, file) for file in written_since[0])
            self._write(keys[: mark.keys], documents[0][: mark.documents] if documents else None)
        del self._keys[0 if written_since else mark.keys :]
        del self._documents[0 if written_since else mark.documents :]
        self._characters = sum(len(document.text) for document in self._documents)

    def close(self) -> list[StoredFile]:
        self._flush()
        return [file for files in self._shards for file in files]

    def _flush(self) -> None:
        if self._keys:
            self._write(table_of(self._keys, KEYS), documents_table(self._documents))
        self._keys, self._documents, self._characters = [], [], 0

    def _write(self, keys: pa.Table, documents: pa.Table | None) -> None:
        # A shard's name is never used twice, in this store or another.
        self._shards.append(
            stage_shard(self._staging, f"{self._generation:06}-{uuid.uuid4().hex[:16]}", keys, documents)
        )
