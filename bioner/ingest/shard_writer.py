"""Write records into new shards in the staging folder. Whatever a bad file added can be taken back."""

import uuid
from typing import NamedTuple

from bioner.schema import Document
from bioner.store.keys import KEYS as KEY_SCHEMA
from bioner.store.keys import Key
from bioner.store.layout import DOCUMENTS, KEYS, STAGING, Store, shard_file
from bioner.tables import documents_table, table_of

SHARD_CHARACTERS = 8_000_000
SHARD_RECORDS = 30_000


class Mark(NamedTuple):
    shards: int
    keys: int
    documents: int


class ShardWriter:
    def __init__(self, store: Store, generation: int) -> None:
        self._store, self._generation = store, generation
        self._shards: dict[str, int] = {}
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
        written_since = list(self._shards)[mark.shards :]
        for shard in written_since:
            del self._shards[shard]
        if written_since and mark.keys:
            # That shard begins with rows from before the mark.
            for folder, rows in ((KEYS, mark.keys), (DOCUMENTS, mark.documents)):
                path = staged_file(folder, written_since[0])
                self._store.write_table(path, self._store.read_table(path).slice(0, rows))
            self._shards[written_since[0]] = mark.keys
        del self._keys[0 if written_since else mark.keys :]
        del self._documents[0 if written_since else mark.documents :]
        self._characters = sum(len(document.text) for document in self._documents)

    def close(self) -> dict[str, int]:
        """The shards written, with the number of keys in each."""
        self._flush()
        return self._shards

    def _flush(self) -> None:
        if self._keys:
            # A name of its own for every attempt, so that a retried or speculative task cannot disturb another.
            shard = f"{self._generation:06}-{uuid.uuid4().hex[:16]}"
            self._store.write_table(staged_file(DOCUMENTS, shard), documents_table(self._documents))
            self._store.write_table(staged_file(KEYS, shard), table_of(self._keys, KEY_SCHEMA))
            self._shards[shard] = len(self._keys)
        self._keys, self._documents, self._characters = [], [], 0


def staged_file(folder: str, shard: str) -> str:
    return shard_file(f"{STAGING}/{folder}", shard)
