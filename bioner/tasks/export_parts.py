"""Choose what an export takes of a shard, and write that as one part."""

import gzip
import io
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bioner.engine.interface import Shared, cannot_see
from bioner.formats.table import EXPORT_FORMATS, FORMATS
from bioner.garbage import collection_paused
from bioner.io.folder import checksum_of
from bioner.schema import AnnotatedDocument
from bioner.store import layout
from bioner.store.files import parquet_bytes
from bioner.store.shards import Shard
from bioner.tables import (
    documents_of,
    mentions_by_document,
    rows_among,
    with_columns,
)
from bioner.tasks.export_folder import ExportFolder, Receipt, part_name

CONFIDENCE_BINS = 1 << 20
# These have no row for a document without mentions.
_ROW_A_MENTION = ("parquet", "csv")
# In these, several ids mean a mention of several concepts.
_JOINING_IDS = ("pubtator", "bioc", "bioc-json")


@dataclass(frozen=True)
class ExportSettings:
    format: str
    gzip: bool = False
    entity_types: Sequence[str] = ()
    min_confidence: float | None = None
    drop_share: float | None = None
    since: str | None = None


@dataclass(frozen=True)
class PartWriter:
    annotator: str
    out: ExportFolder
    settings: ExportSettings
    doc_ids: Shared[frozenset[str]] | None
    has_runners_up: bool

    def file_names(self, shard: str) -> list[str]:
        """The part and, where a part cannot show a changed document that has no mention, the list of those changed."""
        part = part_name(shard, FORMATS[self.settings.format].suffix, self.settings.gzip)
        return (
            [part, f"_changed-{shard}.txt"]
            if self.settings.since and self.settings.format in _ROW_A_MENTION
            else [part]
        )

    def selection(self, shard: Shard, among: Collection[str] | None = None) -> tuple[frozenset[str], pa.Table]:
        """The documents that the set covers and the filters allow, and their mentions. Null passes any threshold."""
        file = shard.read_set(self.annotator)
        assert file
        covered = file.coverage.among(shard.read_ids()["doc_id"].to_pylist() if among is None else among)
        wanted = self.settings.entity_types or list(covered)
        doc_ids = frozenset().union(*(covered.get(entity_type, ()) for entity_type in wanted))
        # An import that could not be placed on a text has not seen it.
        doc_ids -= {
            doc_id for doc_id, own in file.coverage.stretches.items() if not any(own.get(name, True) for name in wanted)
        }
        if self.doc_ids:
            doc_ids &= self.doc_ids.value
        mentions = rows_among(rows_among(file.table, doc_ids), wanted, "entity_type")
        if self.settings.min_confidence:
            least = pa.scalar(self.settings.min_confidence, pa.float32())
            mentions = mentions.filter(pc.greater_equal(mentions["confidence"], least).fill_null(True))
        return doc_ids, mentions

    def count_selected(self, shards: Sequence[Shard]) -> int:
        return sum(len(self.selection(shard)[0]) for shard in shards)

    def histogram(self, shards: Sequence[Shard]) -> np.ndarray:
        counts = np.zeros(CONFIDENCE_BINS + 1, np.int64)
        for shard in shards:
            confidences = self.selection(shard)[1]["confidence"].drop_null().to_numpy()
            np.add.at(counts, (confidences * CONFIDENCE_BINS).astype(np.int32), 1)
        return counts

    def write_whole(self, task: tuple[Shard, str]) -> Receipt:
        shard, state = task
        return self.write(shard, state, *self.selection(shard))

    def write(self, shard: Shard, state: str, doc_ids: frozenset[str], mentions: pa.Table) -> Receipt:
        folder, (part, *side_files) = self.out.folder, self.file_names(shard.name)
        if not folder.exists(layout.EXPORT_SUMMARY):
            raise cannot_see(folder.root)
        receipt = Receipt(state, len(doc_ids), len(mentions))
        if doc_ids:
            content, left_out = self._content(shard, doc_ids, mentions)
            folder.write(part, content)
            for name in side_files:
                folder.write(name, id_lines(doc_ids).encode())
            receipt = replace(receipt, left_out=dict(+left_out), file=part, checksum=checksum_of(content))
        self.out.write_receipt(shard.name, receipt)
        return receipt

    @collection_paused()
    def _content(self, shard: Shard, doc_ids: frozenset[str], mentions: pa.Table) -> tuple[bytes, Counter[str]]:
        left_out: Counter[str] = Counter()
        if self.settings.format == "parquet":
            return parquet_bytes(mentions), left_out
        if self.has_runners_up and self.settings.format in _JOINING_IDS:
            mentions = _without_runners_up(mentions)
        found, buffer = mentions_by_document(mentions), io.BytesIO()
        documents = documents_of(rows_among(shard.read_documents(), doc_ids))
        annotated = (AnnotatedDocument(document, found[document.doc_id]) for document in documents)
        EXPORT_FORMATS[self.settings.format].write(annotated, buffer, left_out, self.annotator)
        content = buffer.getvalue()
        return gzip.compress(content, compresslevel=4, mtime=0) if self.settings.gzip else content, left_out


def _without_runners_up(mentions: pa.Table) -> pa.Table:
    """Ids that have a confidence were given after format 1, and have no runners-up."""
    ids = mentions["concept_ids"]
    first = pc.list_slice(ids, 0, 1).cast(ids.type)
    return with_columns(mentions, concept_ids=pc.if_else(mentions["concept_confidence"].is_null(), first, ids))


def id_lines(doc_ids: Collection[str]) -> str:
    return "".join(f"{doc_id}\n" for doc_id in sorted(doc_ids))
