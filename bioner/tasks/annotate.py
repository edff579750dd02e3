"""Tag every document that an annotator has not seen yet."""

import itertools
import os
import socket
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bioner.annotators.interface import PackedAnnotator
from bioner.engine.interface import Messages, Resources, Shared
from bioner.engine.worker_cache import load_once
from bioner.schema import ANNOTATIONS
from bioner.store.annotation_sets import (
    AnnotationFile,
    AnnotationSet,
    Description,
    Provenance,
    TaskCounts,
    annotation_rows,
    rows_without,
)
from bioner.store.layout import DOCUMENTS, concurrently, shard_file
from bioner.store.writer import Writer
from bioner.tables import packed, passage_starts_of, unpacked
from bioner.tasks.fetching import read_texts
from bioner.text.hashing import stable_hash

# A shard is tagged in slices that depend on its text alone, so that sharing it between tasks changes no result.
SLICE_CHARACTERS = 1_900_000
# More would spread a lone shard over more cores, but a full shard in eight slices takes a tenth longer.
LEAST_SLICES = 4


@dataclass(frozen=True)
class _Tagging:
    annotation_set: AnnotationSet
    annotator: Shared[PackedAnnotator]
    fingerprint: str
    entity_types: tuple[str, ...]
    device: str | None
    resources: Callable[[], Resources]

    def tag_whole(self, shard: str) -> TaskCounts:
        return self._write(shard, *self._tag(shard, part=0, parts=1))

    def tag_part(self, task: tuple[str, int, int]) -> Messages:
        rows, counts = self._tag(*task)
        yield task[0], (task[1], packed(rows), counts)

    def join_parts(self, shard: str, parts: list[tuple[int, bytes, TaskCounts]]) -> Messages:
        table = unpacked(rows for _, rows, _ in sorted(parts))
        yield shard, self._write(shard, table, sum((counts for *_, counts in parts), TaskCounts()))

    def _tag(self, shard: str, part: int, parts: int) -> tuple[pa.Table, TaskCounts]:
        documents = read_texts(self.annotation_set.store, shard)
        if earlier := self.annotation_set.read(shard):
            covered = earlier.provenance.covered_among(documents["doc_id"].to_pylist())
            documents = rows_without(documents, frozenset.intersection(*covered.values()))
        resources = self.resources()
        device = resources.device(self.device)
        # A GPU gets the shard at once: its time goes into launching kernels, whatever their size.
        bounds = _slices(documents) if device == "cpu" or not len(documents) else [0, len(documents)]
        mine = bounds[part * (len(bounds) - 1) // parts : (part + 1) * (len(bounds) - 1) // parts + 1]
        tables, counts = [ANNOTATIONS.empty_table()], TaskCounts()
        # Hashed, as it goes into the file's footer, and people pass these files on.
        worker = f"{stable_hash(socket.gethostname()):x}:{os.getpid()}"
        for start, end in itertools.pairwise(mine):
            annotator, is_fresh = load_once(
                (self.fingerprint, device), lambda: self.annotator.value.load(device, resources.threads)
            )
            piece = documents[start:end]
            found = annotator.annotate(piece["text"].to_pylist(), passage_starts_of(piece))
            tables.append(annotation_rows(found, piece["doc_id"]))
            counts["loads", worker] += is_fresh
            counts["workers", worker] += 1
            counts["devices", annotator.device] += len(piece)
            counts["threads", str(annotator.threads())] += 1
            for entry in pc.value_counts(found["entity_type"]).to_pylist():
                counts["mentions", entry["values"]] += entry["counts"]
        return pa.concat_tables(tables), counts

    def _write(self, shard: str, rows: pa.Table, counts: TaskCounts) -> TaskCounts:
        earlier = self.annotation_set.read(shard)
        if earlier and earlier.provenance.is_complete:
            # Another attempt at this task has written, but Spark may never hear its answer.
            return earlier.counts
        table = pa.concat_tables([earlier.table, rows]) if earlier else rows
        provenance = Provenance(self.fingerprint, dict.fromkeys(self.entity_types))
        self.annotation_set.write(shard, AnnotationFile(table, provenance, counts))
        return counts


def description_of(annotator: PackedAnnotator) -> Description:
    return Description("tagged", annotator.fingerprint, {"entity_types": annotator.entity_types})


def annotate(
    writer: Writer, name: str, annotator: PackedAnnotator, device: str | None = None, replace: bool = False
) -> dict[str, Any]:
    started, engine, store = time.monotonic(), writer.engine, writer.store
    annotation_set = writer.claim_set(name, description_of(annotator), replace)
    is_complete = annotation_set.from_footers(lambda _, made: made.is_complete)
    done = {shard for shard in is_complete if is_complete[shard]}
    due = _largest_first(writer, [shard for shard in store.shards() if shard not in done])

    counts = TaskCounts()
    if due:
        writer.about_to_change()
        shared = engine.share(annotator)
        tagging = _Tagging(
            annotation_set, shared, annotator.fingerprint, annotator.entity_types, device, engine.task_resources
        )
        if len(due) >= 2 * engine.cores or engine.cores == 1:
            results = engine.map("tagging", tagging.tag_whole, due)
        else:
            # Too few shards to keep every core busy: several tasks share each.
            parts = -(-2 * engine.cores // len(due))
            tasks = [(shard, part, parts) for shard in due for part in range(parts)]
            joined = engine.exchange(
                "tagging", tagging.tag_part, tasks, tagging.join_parts, width=min(len(due), engine.cores)
            )
            results = [result for _, result in joined]
        counts = sum(results, counts)

    def section(kind: str) -> dict[str, int]:
        return {key: count for (counted, key), count in sorted(counts.items()) if counted == kind}

    seconds, documents = time.monotonic() - started, sum(section("devices").values())
    writer.summary["annotate"] = summary = {
        "annotator": name,
        "fingerprint": annotator.fingerprint,
        "shards": {"tagged": len(due), "already_done": len(done)},
        "documents": documents,
        "mentions": sum(section("mentions").values()),
        "mentions_by_type": section("mentions"),
        "documents_by_device": section("devices"),
        "workers": len(section("workers")),
        "model_loads": sum(section("loads").values()),
        "threads_per_task": sorted(map(int, section("threads"))),
        "seconds": round(seconds, 2),
        "documents_per_second": round(documents / seconds, 1),
    }
    return summary


def _slices(documents: pa.Table) -> list[int]:
    ends = np.cumsum(pc.binary_length(documents["text"]).to_numpy() + 1)
    if not len(ends):
        return [0]
    slices = max(-(-int(ends[-1]) // SLICE_CHARACTERS), LEAST_SLICES)
    return np.unique([0, *np.searchsorted(ends, np.arange(1, slices + 1) * ends[-1] // slices, side="right")]).tolist()


def _largest_first(writer: Writer, shards: Sequence[str]) -> list[str]:
    """So that no core is left with a large shard when the others have finished."""
    store = writer.store
    entries = concurrently(lambda shard: store.files.entry(store.path(shard_file(DOCUMENTS, shard))), shards)
    sizes = {shard: entry.size for shard, entry in zip(shards, entries, strict=True) if entry}
    return sorted(sizes, key=lambda shard: -sizes[shard])
