"""Tag and link every document that an annotator has not seen yet."""

import itertools
import os
import socket
import time
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bioner.engine.interface import Message, Resources, Shared
from bioner.engine.worker_cache import load_once
from bioner.errors import BionerError
from bioner.fingerprints import fingerprint_of
from bioner.schema import ANNOTATIONS
from bioner.store.annotation_files import AnnotationFile, Coverage
from bioner.store.changes import stage_set
from bioner.store.resources import Copies
from bioner.store.shards import TEXT_COLUMNS, Shard
from bioner.store.staging import Outcome, Staging, total_counts
from bioner.store.transaction import Transaction
from bioner.tables import annotation_rows, packed, passage_starts_of, rows_without, unpacked
from bioner.tasks.link import Linking, count_linked
from bioner.tasks.tagged_sets import SetPlan, pack_tagger

if TYPE_CHECKING:
    from bioner.annotators.interface import PackedAnnotator

# A shard is tagged in slices that depend on its text alone, so that sharing it between tasks changes no result.
SLICE_CHARACTERS = 1_900_000
# More would spread a lone shard over more cores, but a full shard in eight slices takes a tenth longer.
LEAST_SLICES = 4


@dataclass(frozen=True)
class ShardCounts:
    tagged: int
    # By an earlier run, or by an interrupted attempt at this one.
    already_done: int


@dataclass(frozen=True)
class TagResult:
    annotator: str
    fingerprint: str
    shards: ShardCounts
    # How many of the shards that were already done had been tagged, but not published, by an interrupted run.
    shards_resumed: int
    documents: int
    mentions: int
    linked: int
    mentions_by_type: dict[str, int]
    documents_by_device: dict[str, int]
    workers: int
    model_loads: int
    threads_per_task: list[int]
    seconds: float
    documents_per_second: float


class _Piece(NamedTuple):
    """The mentions of one of the parts in which several tasks tag one shard."""

    number: int
    mentions: bytes
    entity_types: tuple[str, ...]
    counts: Counter[str]


@dataclass(frozen=True)
class _Tagging:
    staging: Staging
    name: str
    annotator: "Shared[PackedAnnotator]"
    # Of the annotator as the workers load it.
    cache_key: str
    linking: Linking
    anew: bool
    device: str | None
    resources: Callable[[], Resources]

    def tag_whole(self, shard: Shard) -> Outcome:
        old = shard.read_set(self.name)
        return self._stage(shard, old, *self._tag(shard, old, part=0, parts=1))

    def tag_part(self, task: tuple[str, Shard, int, int]) -> Iterator[Message]:
        key, shard, part, parts = task
        rows, entity_types, counts = self._tag(shard, shard.read_set(self.name), part, parts)
        yield Message(key, (shard, _Piece(part, packed(rows), entity_types, counts)))

    def join_parts(self, key: str, messages: list[tuple[Shard, _Piece]]) -> Iterator[Outcome]:
        shard, pieces = messages[0][0], sorted(piece for _, piece in messages)
        rows, counts = (
            unpacked(piece.mentions for piece in pieces),
            sum((piece.counts for piece in pieces), Counter[str]()),
        )
        yield self.staging.write_receipt(
            key, self._stage(shard, shard.read_set(self.name), rows, pieces[0].entity_types, counts)
        )

    def _tag(
        self, shard: Shard, old: AnnotationFile | None, part: int, parts: int
    ) -> tuple[pa.Table, tuple[str, ...], Counter[str]]:
        documents = shard.read_documents([*TEXT_COLUMNS, "mesh"])
        if old and not self.anew:
            documents = rows_without(documents, old.coverage.any_among(documents["doc_id"].to_pylist()))
        resources = self.resources()
        device = resources.device(self.device)
        # A GPU gets the shard at once: its time goes into launching kernels, whatever their size.
        bounds = _slices(documents) if device == "cpu" or not len(documents) else [0, len(documents)]
        mine = bounds[part * (len(bounds) - 1) // parts : (part + 1) * (len(bounds) - 1) // parts + 1]
        tables, counts = [ANNOTATIONS.empty_table()], Counter[str]()
        worker = f"{socket.gethostname()}:{os.getpid()}"
        for start, end in itertools.pairwise(mine):
            annotator, is_fresh = load_once(
                self.cache_key, lambda: self.annotator.value.load(device, resources.threads), f"annotator on {device}"
            )
            piece = documents[start:end]
            texts = piece["text"].combine_chunks()
            found, defined = annotator.annotate_with_abbreviations(texts, passage_starts_of(piece))
            found = self.linking.link(found, piece, defined)
            tables.append(annotation_rows(found, piece["doc_id"]))
            counts.update({"loads": is_fresh, "linked": count_linked(found), f"worker/{worker}": 1})
            counts.update({f"device/{annotator.device}": len(piece), f"threads/{annotator.threads()}": 1})
            counts.update(
                {f"type/{row['values']}": row["counts"] for row in pc.value_counts(found["entity_type"]).to_pylist()}
            )
        link = self.linking.settings.link
        added_types = self.linking.linker.added_types if link and link.corrections else ()
        return pa.concat_tables(tables), (*self.annotator.value.entity_types, *added_types), counts

    def _stage(
        self,
        shard: Shard,
        old: AnnotationFile | None,
        rows: pa.Table,
        entity_types: tuple[str, ...],
        counts: Counter[str],
    ) -> Outcome:
        table = pa.concat_tables([old.table, rows]) if old and not self.anew else rows
        new = AnnotationFile(
            table.combine_chunks(), self.linking.settings.fingerprint, Coverage(dict.fromkeys(entity_types))
        )
        outcome = stage_set(self.staging, shard, self.name, old, new)
        outcome.counts = {key: int(count) for key, count in counts.items()}
        return outcome


def tag_set(change: Transaction, plan: SetPlan, device: str | None = None, precision: str = "auto") -> TagResult:
    started, store, name = time.monotonic(), change.store, plan.name
    settings, shards = store.settings_of(name), store.shards()
    # The largest go first, so that no core is left with a large shard when the others have finished.
    due = sorted(shards if plan.tag_anew else store.shards_due(name), key=lambda shard: -shard.size)
    outcomes: list[Outcome] = []
    work: list[tuple[str, Shard]] = []
    if due:
        if not settings.tagger:
            raise BionerError(
                f"{change.folder.root}: the set {name} has documents to tag, but {store.remedy_for(name)}"
            )
        staging = change.staging(f"set-{name}")
        work = change.resume(
            staging, {fingerprint_of(settings, plan.tag_anew, own.checksums(name)): own for own in due}
        )
    if work:
        assert settings.tagger
        engine, copies = change.engine, Copies.of(store)
        annotator = plan.packed or pack_tagger(copies, settings.tagger, precision)
        linking, cache_key = Linking(copies, settings), f"{annotator.fingerprint} {precision}"
        tagging = _Tagging(
            staging, name, engine.share(annotator), cache_key, linking, plan.tag_anew, device, engine.task_resources
        )
        if len(work) >= 2 * engine.cores or engine.cores == 1:
            outcomes = change.run_tasks("tagging", staging, tagging.tag_whole, work)
        else:
            # Too few shards to keep every core busy: several tasks share each.
            parts = -(-2 * engine.cores // len(work))
            tasks = [(key, shard, part, parts) for key, shard in work for part in range(parts)]
            outcomes = engine.exchange(
                "tagging", tagging.tag_part, tasks, tagging.join_parts, width=min(len(work), engine.cores)
            )
            change.take(outcomes)

    counts, seconds = total_counts(outcomes), time.monotonic() - started

    def section(kind: str) -> dict[str, int]:
        return {key.partition("/")[2]: count for key, count in sorted(counts.items()) if key.startswith(f"{kind}/")}

    documents = sum(section("device").values())
    return TagResult(
        name,
        settings.fingerprint,
        ShardCounts(len(work), len(shards) - len(work)),
        shards_resumed=len(due) - len(work),
        documents=documents,
        mentions=sum(section("type").values()),
        linked=counts["linked"],
        mentions_by_type=section("type"),
        documents_by_device=section("device"),
        workers=len(section("worker")),
        model_loads=counts["loads"],
        threads_per_task=sorted(map(int, section("threads"))),
        seconds=round(seconds, 2),
        documents_per_second=round(documents / seconds, 1),
    )


def _slices(documents: pa.Table) -> list[int]:
    ends = np.cumsum(pc.binary_length(documents["text"]).to_numpy() + 1)
    if not len(ends):
        return [0]
    slices = max(-(-int(ends[-1]) // SLICE_CHARACTERS), LEAST_SLICES)
    return np.unique([0, *np.searchsorted(ends, np.arange(1, slices + 1) * ends[-1] // slices, side="right")]).tolist()
