"""Write an annotation set out in another format: one file for each shard, redone only where the shard has changed."""

import gzip
import io
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict, dataclass, replace
from functools import partial
from typing import IO, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bioner.engine.interface import Engine, Shared, cannot_see, shard_groups
from bioner.errors import BionerError, UsageError
from bioner.fingerprints import fingerprint_of
from bioner.formats.annotated import bioc, bioc_xml, conll, iexml_writer, jsonl, pubtator, rdf
from bioner.formats.names import EXPORT_SUFFIXES
from bioner.schema import AnnotatedDocument
from bioner.store.annotation_sets import AnnotationSet, rows_among
from bioner.store.layout import SUCCESS, Store, concurrently, parquet_bytes
from bioner.tables import documents_of, mentions_by_document
from bioner.tasks.fetching import read_texts

_Writer = Callable[[Iterable[AnnotatedDocument], IO[bytes], Counter[str]], None]
_SUMMARY, _RECEIPTS = "_export.json", "_receipts"
_CONFIDENCE_BINS = 1 << 20


@dataclass(frozen=True)
class ExportSettings:
    format: str
    gzip: bool = False
    entity_types: Sequence[str] = ()
    min_confidence: float | None = None
    drop_share: float | None = None


@dataclass(frozen=True)
class _Export:
    annotation_set: AnnotationSet
    out: Store  # not a store, but read and written like one
    settings: ExportSettings
    doc_ids: Shared[frozenset[str]] | None

    def file_name(self, shard: str) -> str:
        return f"part-{shard}.{EXPORT_SUFFIXES[self.settings.format]}{'.gz' * self.settings.gzip}"

    def selection(self, shard: str) -> tuple[pa.Table, pa.Table]:
        """The documents that the set covers and the filters allow, and their mentions. Null passes any threshold."""
        file, documents = self.annotation_set.read(shard), read_texts(self.annotation_set.store, shard)
        assert file
        covered = file.provenance.covered_among(documents["doc_id"].to_pylist())
        wanted = self.settings.entity_types or list(covered)
        doc_ids = frozenset().union(*(covered.get(entity_type, ()) for entity_type in wanted))
        doc_ids &= self.doc_ids.value if self.doc_ids else doc_ids
        mentions = rows_among(file.table, doc_ids).filter(pc.field("entity_type").isin(pa.array(wanted, pa.string())))
        if self.settings.min_confidence:
            least = pa.scalar(self.settings.min_confidence, pa.float32())
            mentions = mentions.filter(pc.fill_null(pc.greater_equal(mentions["confidence"], least), True))
        return rows_among(documents, doc_ids), mentions

    def histogram(self, shards: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
        confidences = np.concatenate(
            [self.selection(shard)[1]["confidence"].drop_null().to_numpy() for shard in shards]
        )
        return np.unique((confidences * _CONFIDENCE_BINS).astype(np.int32), return_counts=True)

    def write(self, task: tuple[str, str]) -> None:
        shard, state = task
        if not self.out.exists(_SUMMARY):
            raise cannot_see(self.out.root)
        documents, mentions = self.selection(shard)
        left_out: Counter[str] = Counter()
        if self.settings.format == "parquet":
            content = parquet_bytes(mentions.replace_schema_metadata())
        else:
            found, buffer = mentions_by_document(mentions), io.BytesIO()
            self._writer()(
                (AnnotatedDocument(entry, found[entry.doc_id]) for entry in documents_of(documents)), buffer, left_out
            )
            content = (
                gzip.compress(buffer.getvalue(), compresslevel=4, mtime=0) if self.settings.gzip else buffer.getvalue()
            )
        if len(documents):
            self.out.files.write(self.out.path(self.file_name(shard)), content)
        else:
            self.out.delete(self.file_name(shard))
        receipt = {"state": state, "documents": len(documents), "mentions": len(mentions), "left_out": +left_out}
        self.out.write_json(f"{_RECEIPTS}/{shard}.json", receipt)

    def _writer(self) -> _Writer:
        writers: dict[str, _Writer] = {
            "iexml": iexml_writer.write,
            "bioc": bioc_xml.write,
            "bioc-json": bioc.write,
            "pubtator": pubtator.write,
            "jsonl": jsonl.write,
            "conll": conll.write,
            "rdf": partial(rdf.write, annotator=self.annotation_set.name),
        }
        return writers[self.settings.format]


def export(
    engine: Engine,
    annotation_set: AnnotationSet,
    out: Store,
    settings: ExportSettings,
    doc_ids: frozenset[str] | None = None,
) -> dict[str, Any]:
    store = annotation_set.store
    footers = annotation_set.required().from_footers(lambda _, made: (list(made.coverage), made.revision))
    _check(annotation_set, out, settings, {name for entity_types, _ in footers.values() for name in entity_types})
    job = _Export(annotation_set, out, settings, None if doc_ids is None else engine.share(doc_ids))
    if settings.drop_share:
        job = replace(job, settings=replace(settings, min_confidence=_threshold(engine, job, list(footers))))

    # Documents only ever leave a shard, so their number tells whether any have.
    sizes = store.row_counts()
    shared = fingerprint_of(annotation_set.name, job.settings, None if doc_ids is None else sorted(doc_ids))
    states = {shard: f"{shared} {revision} {sizes.get(shard)}" for shard, (_, revision) in footers.items()}
    earlier = out.read_json_folder(_RECEIPTS)
    present = {name for name in out.files.names(out.root) if name.startswith("part-")}
    done = {
        shard
        for shard, receipt in earlier.items()
        if receipt["state"] == states.get(shard) and (job.file_name(shard) in present or not receipt["documents"])
    }
    out.delete(SUCCESS)
    out.write_json(_SUMMARY, {"annotator": annotation_set.name, "settings": asdict(job.settings)})
    concurrently(out.delete, present - set(map(job.file_name, done)))
    concurrently(out.delete, (f"{_RECEIPTS}/{shard}.json" for shard in earlier.keys() - done))
    due = [(shard, state) for shard, state in states.items() if shard not in done]
    engine.map("exporting", job.write, due)

    receipts = out.read_json_folder(_RECEIPTS).values()
    summary = {
        "annotator": annotation_set.name,
        "settings": asdict(job.settings),
        "shards": {"written": len(due), "already_done": len(done)},
        **{name: sum(receipt[name] for receipt in receipts) for name in ("documents", "mentions")},
        "left_out": dict(sum((Counter(receipt["left_out"]) for receipt in receipts), Counter())),
    }
    out.write_json(_SUMMARY, summary)
    out.files.write(out.path(SUCCESS), b"")
    return summary


def _check(annotation_set: AnnotationSet, out: Store, settings: ExportSettings, entity_types: set[str]) -> None:
    if settings.gzip and settings.format == "parquet":
        raise UsageError("Parquet is compressed inside; leave out --gzip")
    if unknown := sorted(set(settings.entity_types) - entity_types):
        raise UsageError(f"{annotation_set.name} has no type {unknown[0]}; it has {', '.join(sorted(entity_types))}")
    if f"{out.root}/".startswith(f"{annotation_set.store.root}/"):
        raise UsageError(f"{out.root}: that is inside the store; export to a folder outside it")
    if any(not name.startswith(".") for name in out.files.names(out.root)) and not out.exists(_SUMMARY):
        raise BionerError(f"{out.root}: it holds other files; export to a new or empty folder")
    earlier = out.read_json(_SUMMARY) if out.exists(_SUMMARY) else None
    if earlier and (earlier["annotator"], earlier["settings"]["format"]) != (annotation_set.name, settings.format):
        held = f"{earlier['annotator']} as {earlier['settings']['format']}"
        raise BionerError(f"{out.root}: it holds an export of {held}; export to a new or empty folder")


def _threshold(engine: Engine, job: _Export, shards: list[str]) -> float | None:
    """The confidence below which the share to drop lies. Mentions that tie with it are kept."""
    counts = np.zeros(_CONFIDENCE_BINS + 1, np.int64)
    for bins, found in engine.map("counting", job.histogram, shard_groups(engine, shards)):
        counts[bins] += found
    if not counts.any():
        raise BionerError(
            f"{job.annotation_set.name} has no confidences here, so none are least; leave out --drop-share"
        )
    dropped = round((job.settings.drop_share or 0) * counts.sum())
    return int(np.searchsorted(counts.cumsum(), dropped, side="right")) / _CONFIDENCE_BINS
