"""Bring another system's annotations, or gold, into a store, on the store's own text."""

import pickle
import tempfile
import time
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from bioner import schema
from bioner.engine.interface import Messages, shard_groups
from bioner.errors import BadInput
from bioner.fingerprints import fingerprint_of
from bioner.formats.corpora import NO_ANNOTATIONS
from bioner.formats.labels import relabelled
from bioner.ingest.input_files import Input, Opened, open_inputs, reading_tasks
from bioner.ingest.listing import InputOptions, Listing
from bioner.schema import AnnotatedDocument, Mention, Rejected
from bioner.scoring.placing import place_mentions
from bioner.store.annotation_sets import AnnotationFile, AnnotationSet, Description, Provenance, coverage_of
from bioner.store.keys import bucket_of
from bioner.store.layout import DOCUMENTS, QUARANTINE, shard_file
from bioner.store.writer import Writer
from bioner.tables import annotations_table, mentions_by_document, table_of
from bioner.tasks.fetching import read_texts

IMPORTED = Description("imported", "imported")
_DOCUMENTS_PER_MESSAGE = 2000
_RESULT = "result"
# A record, with the file that it came from.
_Sourced = tuple[str, AnnotatedDocument]


@dataclass(frozen=True)
class _Import:
    """Records and the store's ids meet in buckets, and the records go on to their shards."""

    annotation_set: AnnotationSet
    options: InputOptions
    labels: Mapping[str, str]
    entity_types: Sequence[str]
    buckets: int
    # Stands for the files, so that importing them again replaces what the quarantine says of them.
    tag: str

    def send(self, task: bytes | Sequence[str]) -> Messages:
        if isinstance(task, bytes):
            for entry, opened in open_inputs(task, self.options):
                yield from self._send_file(entry, opened)
            return
        for shard in task:
            homes = defaultdict(list)
            for doc_id in self.annotation_set.store.read_table(shard_file(DOCUMENTS, shard), ["doc_id"])[
                "doc_id"
            ].to_pylist():
                homes[bucket_of(doc_id) % self.buckets].append(doc_id)
            yield from ((bucket, ("shard", (shard, doc_ids))) for bucket, doc_ids in homes.items())

    def _send_file(self, entry: Input, opened: Opened | BadInput | None) -> Messages:
        # Nothing of a file is sent before all of it has been read, so its messages wait on disk.
        with tempfile.TemporaryFile() as spool:
            try:
                if not isinstance(opened, Opened):
                    raise opened or BadInput(NO_ANNOTATIONS)
                for message in self._messages(entry, opened):
                    pickle.dump(message, spool)
            except BadInput as error:
                yield _RESULT, ("failed", [(entry.path, None, str(error))])
                return
            end = spool.tell()
            spool.seek(0)
            while spool.tell() < end:
                yield pickle.load(spool)

    def _messages(self, entry: Input, opened: Opened) -> Messages:
        waiting: dict[int, list[_Sourced]] = defaultdict(list)
        entity_types: set[str] = set()
        records = 0
        for source, _, found in opened.parts(entry, self.options):
            for record in found:
                if not isinstance(record, AnnotatedDocument | Rejected):
                    raise BadInput(NO_ANNOTATIONS)
                if faults := [record] if isinstance(record, Rejected) else record.rejected:
                    yield _RESULT, ("faulty", [(source, *fault) for fault in faults])
                if isinstance(record, AnnotatedDocument):
                    record = replace(record, mentions=relabelled(record.mentions, self.labels), rejected=[])
                    entity_types.update(mention.entity_type for mention in record.mentions)
                    waiting[bucket_of(record.document.doc_id) % self.buckets].append((source, record))
                    if (records := records + 1) % _DOCUMENTS_PER_MESSAGE == 0:
                        yield from ((bucket, ("records", waiting.pop(bucket))) for bucket in list(waiting))
        if not records and entry.named:
            raise BadInput("it holds no records; fetch it again or leave it out")
        yield from ((bucket, ("records", batch)) for bucket, batch in waiting.items())
        yield from ((bucket, ("types", entity_types)) for bucket in range(self.buckets))

    def route(self, bucket: int | str, messages: list[tuple[str, Any]]) -> Messages:
        if bucket == _RESULT:
            yield from ((_RESULT, message) for message in messages)
            return
        of_kind = defaultdict(list)
        for kind, content in messages:
            of_kind[kind].append(content)
        homes = {doc_id: shard for shard, doc_ids in of_kind["shard"] for doc_id in doc_ids}
        by_shard = defaultdict(list)
        for source, record in (entry for batch in of_kind["records"] for entry in batch):
            by_shard[homes.get(record.document.doc_id)].append((source, record))
        yield (
            _RESULT,
            ("counts", Counter(not_in_store=len({record.document.doc_id for _, record in by_shard.pop(None, ())}))),
        )
        entity_types = self.entity_types or sorted(set().union(*of_kind["types"]))
        yield from ((shard, (entity_types, records)) for shard, records in by_shard.items())

    def write(self, shard: str, messages: list[Any]) -> Messages:
        if shard == _RESULT:
            yield from messages
            return
        store, entity_types = self.annotation_set.store, messages[0][0]
        documents = read_texts(store, shard)
        texts = dict(zip(documents["doc_id"].to_pylist(), documents["text"].to_pylist(), strict=True))
        placed: dict[str, list[Mention]] = defaultdict(list)
        lost: list[tuple[str, int, str]] = []
        for source, record in sorted(
            (entry for _, records in messages for entry in records), key=lambda entry: entry[0]
        ):
            record.mentions = [mention for mention in record.mentions if mention.entity_type in entity_types]
            found, unplaced = place_mentions(record, texts[record.document.doc_id])
            placed[record.document.doc_id] += found
            lost += _unplaced_rows(source, record.document.doc_id, unplaced)
        placed = {
            doc_id: relabelled(mentions, {name: name for name in entity_types}) for doc_id, mentions in placed.items()
        }
        self._merge_into(shard, list(texts), entity_types, placed)
        self.set_quarantine(shard, lost)
        yield "counts", Counter(documents=len(placed), imported=sum(map(len, placed.values())), unplaced=len(lost))

    def _merge_into(
        self, shard: str, doc_ids: list[str], entity_types: Sequence[str], new: dict[str, list[Mention]]
    ) -> None:
        """The import replaces what the set had for its documents and types, and leaves the rest."""
        old = self.annotation_set.read(shard)
        mentions = mentions_by_document(old.table if old else schema.ANNOTATIONS.empty_table())
        covered = old.provenance.covered_among(doc_ids) if old else {}
        for entity_type in entity_types:
            covered[entity_type] = covered.get(entity_type, frozenset()).union(new)
        for doc_id, found in new.items():
            kept = [mention for mention in mentions[doc_id] if mention.entity_type not in entity_types]
            mentions[doc_id] = sorted(kept + found, key=lambda mention: mention[:4])
        table = annotations_table((doc_id, mentions[doc_id]) for doc_id in doc_ids)
        coverage = coverage_of(covered, len(doc_ids))
        if not (old and old.table.equals(table) and old.provenance.coverage == coverage):
            self.annotation_set.write(shard, AnnotationFile(table, Provenance(IMPORTED.fingerprint, coverage)))

    def set_quarantine(self, part: str, rows: Sequence[tuple[str, int | None, str]]) -> None:
        path = shard_file(QUARANTINE, f"import-{self.annotation_set.name}-{self.tag}-{part}")
        if rows:
            self.annotation_set.store.write_table(path, table_of(rows, schema.QUARANTINE))
        else:
            self.annotation_set.store.delete(path)


def import_annotations(
    writer: Writer,
    name: str,
    listing: Listing,
    options: InputOptions,
    labels: Mapping[str, str],
    entity_types: Sequence[str] = (),
    anew: bool = False,
) -> dict[str, Any]:
    """Without `entity_types`, the files are taken to cover every type that any of them mentions."""
    started, store, engine = time.monotonic(), writer.store, writer.engine
    annotation_set = writer.claim_set(name, IMPORTED, anew)
    writer.about_to_change()
    tasks: list[bytes | Sequence[str]] = [
        *reading_tasks(listing.inputs, listing, engine.cores),
        *shard_groups(engine, store.shards()),
    ]
    buckets = max(engine.cores, len(tasks) // 2)
    job = _Import(
        annotation_set, options, labels, entity_types, buckets, fingerprint_of(listing.inputs["path"].to_pylist())[:8]
    )
    counts: Counter[str] = Counter()
    rows: dict[str, list[tuple[str, int | None, str]]] = {"failed": [], "faulty": []}
    for kind, result in engine.exchange("importing", job.send, tasks, job.route, job.write, width=buckets):
        if kind == "counts":
            counts += result
        else:
            rows[kind] += result
    job.set_quarantine("files", rows["failed"] + rows["faulty"])
    writer.summary["import"] = summary = {
        "annotator": name,
        "settings": {"labels": labels, "types": entity_types},
        "documents": {
            "read": counts["documents"] + counts["not_in_store"],
            "in_store": counts["documents"],
            "not_in_store": counts["not_in_store"],
        },
        "mentions": {
            "read": counts["imported"] + counts["unplaced"] + len(rows["faulty"]),
            "imported": counts["imported"],
            "unplaced": counts["unplaced"],
            "faulty": len(rows["faulty"]),
        },
        "failures": [{"source": source, "reason": reason} for source, _, reason in sorted(rows["failed"])],
        "seconds": round(time.monotonic() - started, 2),
    }
    return summary


def _unplaced_rows(source: str, doc_id: str, mentions: list[Mention]) -> Iterator[tuple[str, int, str]]:
    for start, end, mention, entity_type, *_ in mentions:
        yield (
            source,
            start,
            f"document {doc_id}: the {entity_type} {mention!r} at {start}-{end} has no sure place in the store's text",
        )
