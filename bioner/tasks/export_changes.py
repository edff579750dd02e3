"""`export --since`: only the documents that the change feed names."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from bioner.engine.interface import Engine, Message, Shared
from bioner.io.folder import Folder
from bioner.store import changes, layout
from bioner.store.files import read_table
from bioner.store.manifest import StoredFile
from bioner.store.shards import Shard
from bioner.store.snapshot import Snapshot
from bioner.tables import (
    is_among,
    packed,
    rows_among,
    split_by,
    unpacked,
)
from bioner.tasks import locating
from bioner.tasks.export_folder import Receipt
from bioner.tasks.export_parts import PartWriter, id_lines


def export_changes(
    engine: Engine, store: Snapshot, job: PartWriter, shards: dict[str, Shard]
) -> tuple[list[Receipt], list[str]]:
    feed: list[StoredFile] = [
        file for file in store.files_in(layout.CHANGES) if changes.run_of(file) > str(job.settings.since)
    ]
    if not feed:
        return [], []
    stored, changed = sum(shard.rows for shard in shards.values()), sum(file.rows for file in feed)
    buckets = locating.buckets_for_ids(engine, stored + changed)
    exchange = _ChangesExport(job, store.folder, engine.share(shards), buckets)
    senders = [*locating.id_groups(engine, list(shards.values()), stored), *locating.id_groups(engine, feed, changed)]
    results = engine.exchange("exporting", exchange.send, senders, exchange.locate, exchange.write, width=buckets)
    return [own for own in results if isinstance(own, Receipt)], sorted(
        own.doc_ids for own in results if isinstance(own, _Removed)
    )


class _Removed(NamedTuple):
    doc_ids: str  # one a line


@dataclass(frozen=True)
class _ChangesExport:
    """The feed's ids meet the store's. A document that is not there, or that the set no longer covers, is removed."""

    export: PartWriter
    store: Folder
    shards: Shared[Mapping[str, Shard]]
    buckets: int

    def send(self, group: Sequence[Any]) -> Iterator[Message]:
        """`group` has shards, or files of the feed."""
        if isinstance(group[0], Shard):
            return locating.send_stored_ids(group, self.buckets)
        rows = pa.concat_tables(read_table(self.store, file, ["doc_id", "annotator", "change"]) for file in group)
        # A revised record may have new metadata and the same mentions. Any other change to it shows in the set's rows.
        is_revised = pc.and_(rows["annotator"].is_null(), pc.equal(rows["change"], changes.REVISED))
        is_ours = is_among(rows["annotator"], [self.export.annotator])
        rows = rows.append_column("is_ours", is_ours).filter(pc.or_(is_revised, is_ours)).select(["doc_id", "is_ours"])
        wanted = self.export.doc_ids
        return locating.send_wanted_ids(rows_among(rows, wanted.value) if wanted else rows, self.buckets)

    def locate(self, bucket: int, messages: list[locating.Ids]) -> Iterator[Message | _Removed]:
        if rows := locating.located(messages):
            gone = rows.filter(pc.and_(rows["shard"].is_null(), rows["is_ours"]))
            yield _Removed(id_lines(gone["doc_id"].unique().to_pylist()))
            rows = rows.filter(rows["shard"].is_valid())
            yield from (Message(shard, packed(own)) for shard, own in split_by(rows, rows["shard"]))

    def write(self, name: str, messages: list[bytes]) -> Iterator[Receipt | _Removed]:
        shard, rows = self.shards.value[name], unpacked(messages)
        doc_ids, mentions = self.export.selection(shard, rows["doc_id"].to_pylist())
        yield _Removed(id_lines(set(rows.filter(rows["is_ours"])["doc_id"].to_pylist()) - doc_ids))
        yield self.export.write(shard, "", doc_ids, mentions)
