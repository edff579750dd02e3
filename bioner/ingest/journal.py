"""The last step of an ingest: carry out what the journal says. Every part of it can be done twice with no harm."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bioner import schema
from bioner.engine.interface import Engine, shard_groups
from bioner.ingest.shard_writer import staged_file
from bioner.store.annotation_sets import AnnotationFile, AnnotationSet, rows_without
from bioner.store.layout import (
    DOCUMENTS,
    JOURNAL,
    KEYS,
    QUARANTINE,
    STAGING,
    State,
    Store,
    concurrently,
    set_folder,
    shard_file,
)

COMMIT = f"{JOURNAL}/commit.json"
_DROPS = f"{JOURNAL}/drops"
# Files under this folder are copied to the same place under the store's root.
_FILES = f"{JOURNAL}/files"
_DROP_SCHEMA = pa.schema([("row", pa.int64()), ("doc_id", pa.string()), ("keeps_key", pa.bool_())])


@dataclass(frozen=True)
class Journal:
    """Until `commit` it is only a draft. From then on, the next writer finishes it if this one does not."""

    store: Store

    def write_drops(self, shard: str, drops: pa.Table) -> None:
        self.store.write_table(shard_file(_DROPS, shard), drops)

    def write_file(self, relative: str, table: pa.Table) -> None:
        self.store.write_table(f"{_FILES}/{relative}", table)

    def write_carried(self, annotator: str, shard: str, file: AnnotationFile) -> None:
        self.write_file(shard_file(set_folder(annotator), shard), file.with_footer())

    def add_quarantined(self, shard: str, rows: pa.Table) -> None:
        self.write_file(shard_file(QUARANTINE, f"update-{self.store.state().generation + 1:06}-{shard}"), rows)

    def documents_staying(self, shard: str) -> int:
        return int(self._staying(shard)[1].sum())

    def commit(self, state: State, staged: Sequence[str], filtered: Sequence[str]) -> None:
        self.store.write_json(COMMIT, {"state": vars(state), "staged": list(staged), "filtered": list(filtered)})

    def is_open(self) -> bool:
        return self.store.exists(COMMIT)

    def discard(self) -> None:
        self.store.delete_folder(JOURNAL)

    def apply(self, engine: Engine) -> None:
        """Old rows go before new ones come, and annotations before their documents: never two rows for one id."""
        content = self.store.read_json(COMMIT)
        old = sorted(set(content["filtered"]) - set(content["staged"]))
        engine.map("removing", self._filter, shard_groups(engine, old))
        new = content["staged"]
        engine.map("publishing", self._publish, shard_groups(engine, new))
        prefix = self.store.path(_FILES)
        files = self.store.files
        sources = [entry.path for entry in files.walk(prefix) if entry.path.endswith(".parquet")]
        concurrently(lambda source: files.copy(source, self.store.root + source.removeprefix(prefix)), sources)
        self.store.write_state(State(**content["state"]))
        self.store.delete(COMMIT)
        self.discard()
        self.store.delete_folder(STAGING)

    def _filter(self, shards: Sequence[str]) -> None:
        store = self.store
        sets = [AnnotationSet(store, name) for name in store.annotators()]
        for shard in shards:
            drops = store.read_table(shard_file(_DROPS, shard))
            doc_ids = drops["doc_id"].to_pylist()
            before = store.read_optional(shard_file(DOCUMENTS, shard), schema.DOCUMENTS)
            documents = rows_without(before, doc_ids)
            for annotation_set in sets:
                if not len(documents):
                    store.delete(shard_file(annotation_set.folder, shard))
                elif len(documents) < len(before) and (file := annotation_set.read(shard)):
                    annotation_set.write(shard, file.without(doc_ids))
            if len(documents) < len(before):
                self._replace(DOCUMENTS, shard, documents)
            if store.exists(shard_file(KEYS, shard)):
                keys = rows_without(store.read_table(shard_file(KEYS, shard)), _leaving(drops)["doc_id"].to_pylist())
                self._replace(
                    KEYS, shard, _marked_deleted(keys, pc.is_in(keys["doc_id"], drops["doc_id"].combine_chunks()))
                )

    def _publish(self, shards: Sequence[str]) -> None:
        store = self.store
        for shard in shards:
            keys, stays = self._staying(shard)
            self._replace(KEYS, shard, keys)
            if stays.any() and stays.all():
                store.files.copy(store.path(staged_file(DOCUMENTS, shard)), store.path(shard_file(DOCUMENTS, shard)))
            elif stays.any():
                self._replace(DOCUMENTS, shard, store.read_table(staged_file(DOCUMENTS, shard)).filter(stays))

    def _staying(self, shard: str) -> tuple[pa.Table, np.ndarray]:
        """A staged shard's keys as they will be, and which of its documents stay. An id may repeat here, a row not."""
        keys = self.store.read_table(staged_file(KEYS, shard))
        drops = self.store.read_optional(shard_file(_DROPS, shard), _DROP_SCHEMA)
        dropped, leaves = (np.isin(np.arange(len(keys)), rows["row"].to_numpy()) for rows in (drops, _leaving(drops)))
        is_document = ~keys["deleted"].to_numpy()
        return _marked_deleted(keys, pa.array(dropped)).filter(~leaves), ~dropped[is_document]

    def _replace(self, folder: str, shard: str, table: pa.Table) -> None:
        if len(table):
            self.store.write_table(shard_file(folder, shard), table)
        else:
            self.store.delete(shard_file(folder, shard))


def _leaving(drops: pa.Table) -> pa.Table:
    return drops.filter(pc.invert(drops["keeps_key"]))


def _marked_deleted(keys: pa.Table, rows: pa.Array | pa.ChunkedArray) -> pa.Table:
    return keys.set_column(keys.schema.get_field_index("deleted"), "deleted", pc.or_(keys["deleted"], rows))
