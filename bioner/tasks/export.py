"""Write an annotation set out in another format: one file for each shard, redone only where the shard has changed."""

import gzip
import io
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bioner.engine.in_process import engine_for
from bioner.engine.interface import Engine, Message, Shared, cannot_see, in_groups, shard_groups
from bioner.errors import BionerError, UsageError
from bioner.fingerprints import fingerprint_of
from bioner.formats.table import EXPORT_FORMATS, FORMATS
from bioner.io.folder import Folder, checksum_of, concurrently
from bioner.schema import AnnotatedDocument
from bioner.store import changes, layout
from bioner.store.files import parquet_bytes, read_table
from bioner.store.manifest import StoredFile
from bioner.store.shards import Shard
from bioner.store.snapshot import Snapshot
from bioner.tables import (
    documents_of,
    is_among,
    mentions_by_document,
    packed,
    rows_among,
    split_by,
    unpacked,
    with_columns,
)
from bioner.tasks import locating
from bioner.tasks.export_folder import ExportFolder, Receipt, part_name

REMOVED_FILE = "_removed.txt"
_CONFIDENCE_BINS = 1 << 20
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
class ExportedShards:
    written: int
    already_done: int


@dataclass(frozen=True)
class ExportResult:
    annotator: str
    out: str
    # The last run that the export includes, for the next `--since`.
    run: str
    settings: ExportSettings
    shards: ExportedShards
    documents: int
    mentions: int
    # With `--since`, the ids in the side file.
    removed: int
    # What the format has no room for.
    left_out: dict[str, int]


class _Removed(NamedTuple):
    doc_ids: str  # one a line


@dataclass(frozen=True)
class _Export:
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
        doc_ids &= self.doc_ids.value if self.doc_ids else doc_ids
        mentions = rows_among(rows_among(file.table, doc_ids), wanted, "entity_type")
        if self.settings.min_confidence:
            least = pa.scalar(self.settings.min_confidence, pa.float32())
            mentions = mentions.filter(pc.greater_equal(mentions["confidence"], least).fill_null(True))
        return doc_ids, mentions

    def count_selected(self, shards: Sequence[Shard]) -> int:
        return sum(len(self.selection(shard)[0]) for shard in shards)

    def histogram(self, shards: Sequence[Shard]) -> np.ndarray:
        counts = np.zeros(_CONFIDENCE_BINS + 1, np.int64)
        for shard in shards:
            confidences = self.selection(shard)[1]["confidence"].drop_null().to_numpy()
            np.add.at(counts, (confidences * _CONFIDENCE_BINS).astype(np.int32), 1)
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
                folder.write(name, _lines(doc_ids).encode())
            receipt = replace(receipt, left_out=dict(+left_out), file=part, checksum=checksum_of(content))
        self.out.write_receipt(shard.name, receipt)
        return receipt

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


@dataclass(frozen=True)
class _ChangesExport:
    """The feed's ids meet the store's. A document that is not there, or that the set no longer covers, is removed."""

    export: _Export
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
            yield _Removed(_lines(gone["doc_id"].unique().to_pylist()))
            rows = rows.filter(rows["shard"].is_valid())
            yield from (Message(shard, packed(own)) for shard, own in split_by(rows, rows["shard"]))

    def write(self, name: str, messages: list[bytes]) -> Iterator[Receipt | _Removed]:
        shard, rows = self.shards.value[name], unpacked(messages)
        doc_ids, mentions = self.export.selection(shard, rows["doc_id"].to_pylist())
        yield _Removed(_lines(set(rows.filter(rows["is_ours"])["doc_id"].to_pylist()) - doc_ids))
        yield self.export.write(shard, "", doc_ids, mentions)


def export(
    engine: Engine,
    store: Snapshot,
    annotator: str,
    folder: Folder,
    settings: ExportSettings,
    doc_ids: frozenset[str] | None = None,
) -> ExportResult:
    store.require_current(annotator)
    _check(store, annotator, settings)
    out = ExportFolder(folder)
    own_files = out.claim(store, annotator, settings.format, FORMATS[settings.format].suffix)
    shards = {shard.name: shard for shard in store.shards() if annotator in shard.sets}
    job = _Export(
        annotator,
        out,
        settings,
        None if doc_ids is None else engine.share(doc_ids),
        store.settings_of(annotator).has_runners_up,
    )
    if doc_ids is not None and not any(
        engine.map("counting", job.count_selected, shard_groups(engine, list(shards.values())))
    ):
        raise BionerError(
            f"--ids: {annotator} covers none of the {len(doc_ids):,} ids listed, "
            f"such as {min(doc_ids)!r}; check the list"
        )
    if settings.drop_share:
        job = replace(job, settings=replace(settings, min_confidence=_threshold(engine, job, list(shards.values()))))

    shared = fingerprint_of(annotator, job.settings, None if doc_ids is None else sorted(doc_ids))
    states = {
        name: fingerprint_of(shared, own.checksums(annotator), own.rows, own.facts(annotator))
        for name, own in shards.items()
    }
    earlier = out.receipts()
    done = _still_sound(
        engine, out, {name: own for name, own in earlier.items() if own and own.state == states.get(name)}, shards
    )
    planned = {name for shard in shards for name in job.file_names(shard)} | (
        {REMOVED_FILE} if settings.since else set()
    )
    out.check_free(planned, own_files)
    heading = {"store": store.manifest.store_id, "annotator": annotator, "settings": asdict(job.settings)}
    folder.delete(layout.SUCCESS)
    out.write_summary(heading, own_files | planned)
    concurrently(out.delete_receipt, earlier.keys() - done.keys())
    concurrently(folder.delete, own_files.intersection(folder.names()) - {receipt.file for receipt in done.values()})

    removed: list[str] = []
    if settings.since:
        written, removed = _export_changes(engine, store, job, shards)
        folder.write(REMOVED_FILE, "".join(removed).encode())
    else:
        written = engine.map(
            "exporting", job.write_whole, [(own, states[name]) for name, own in shards.items() if name not in done]
        )
    receipts = [*done.values(), *written]
    result = ExportResult(
        annotator,
        folder.root,
        store.manifest.run,
        job.settings,
        ExportedShards(len(written), len(done)),
        sum(receipt.documents for receipt in receipts),
        sum(receipt.mentions for receipt in receipts),
        sum(lines.count("\n") for lines in removed),
        dict(sum((Counter(receipt.left_out) for receipt in receipts), Counter())),
    )
    summary = {name: value for name, value in asdict(result).items() if name != "out"}
    out.write_summary(heading | summary, planned.intersection(folder.names()))
    return result


def _export_changes(
    engine: Engine, store: Snapshot, job: _Export, shards: dict[str, Shard]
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


def _still_sound(
    engine: Engine, out: ExportFolder, receipts: dict[str, Receipt], shards: dict[str, Shard]
) -> dict[str, Receipt]:
    engine = engine_for(engine, sum(shards[name].size for name in receipts) // 8)
    verdicts = engine.map("checking", out.is_sound, list(receipts.values()))
    return {name: receipt for (name, receipt), is_sound in zip(receipts.items(), verdicts, strict=True) if is_sound}


def _check(store: Snapshot, annotator: str, settings: ExportSettings) -> None:
    if settings.format == "delta":
        raise UsageError("Delta tables hold the whole set; leave out --ids")
    if settings.format != "parquet" and settings.format not in EXPORT_FORMATS:
        raise UsageError(f"unknown format {settings.format!r}: use parquet, delta, {', '.join(EXPORT_FORMATS)}")
    if settings.gzip and settings.format == "parquet":
        raise UsageError("Parquet is compressed inside; leave out --gzip")
    if unknown := sorted(set(settings.entity_types) - set(entity_types := store.entity_types(annotator))):
        raise UsageError(f"{annotator} has no type {unknown[0]}; it has {', '.join(entity_types)}")
    if settings.since and settings.drop_share:
        raise UsageError("the threshold of --drop-share moves with every update; with --since, use --min-confidence")
    if settings.since and settings.since not in (store.manifest.run, *store.folder.names(layout.RUNS)):
        raise UsageError(
            f"--since {settings.since}: the store has no such run; "
            f"give the name of a folder in {store.folder.path(layout.RUNS)}"
        )
    if settings.since and settings.since < store.manifest.changes_since:
        raise BionerError(
            f"--since {settings.since}: the store's changes are known only since {store.manifest.changes_since}; "
            "export everything once"
        )


def _threshold(engine: Engine, job: _Export, shards: list[Shard]) -> float | None:
    """The confidence below which the share to drop lies. Mentions that tie with it are kept."""
    # Few groups, as each answers with a million bins.
    counts = np.sum(engine.map("counting", job.histogram, in_groups(shards, min(engine.cores, 16))), axis=0)
    if not counts.any():
        raise BionerError(f"{job.annotator} has no confidences here, so none are least; leave out --drop-share")
    dropped = round((job.settings.drop_share or 0) * counts.sum())
    return int(np.searchsorted(counts.cumsum(), dropped, side="right")) / _CONFIDENCE_BINS


def _without_runners_up(mentions: pa.Table) -> pa.Table:
    """Ids that have a confidence were given after format 1, and have no runners-up."""
    ids = mentions["concept_ids"]
    first = pc.list_slice(ids, 0, 1).cast(ids.type)
    return with_columns(mentions, concept_ids=pc.if_else(mentions["concept_confidence"].is_null(), first, ids))


def _lines(doc_ids: Collection[str]) -> str:
    return "".join(f"{doc_id}\n" for doc_id in sorted(doc_ids))
