"""What the report shows of a store, counted shard by shard. Its size does not grow with the store."""

import heapq
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from bioner.engine.interface import Engine, Message, buckets_for, shard_groups
from bioner.scoring.annotation import ComparedDocument
from bioner.store.shards import Shard
from bioner.store.snapshot import Snapshot
from bioner.tasks.fetching import fetch
from bioner.text.hashing import stable_hash

SAMPLE_DOCUMENTS = 10
CONFIDENCE_BINS = 20
COMMONEST = 10
NO_YEAR = 0


@dataclass
class Aggregates:
    # By annotator, then "year", "confidence", "mention" or "concept", then type: the mentions of each value.
    counts: dict[str, dict[str, dict[str, Counter[Any]]]]
    samples: list[ComparedDocument]


class _Count(NamedTuple):
    """One of the things that are counted. Strings are spread over buckets."""

    annotator: str
    kind: str
    entity_type: str
    bucket: int


class _Total(NamedTuple):
    of: _Count
    counts: Counter[Any]


def aggregate(engine: Engine, store: Snapshot, names: Sequence[str]) -> Aggregates:
    groups = shard_groups(engine, store.shards())
    buckets = buckets_for(groups)
    counts: dict[str, Any] = {name: defaultdict(lambda: defaultdict(Counter)) for name in names}
    candidates = []
    for result in engine.exchange("counting", partial(_count, names, buckets), groups, _add, width=buckets):
        if isinstance(result, _Total):
            counts[result.of.annotator][result.of.kind][result.of.entity_type].update(result.counts)
        else:
            candidates.append(result)
    chosen = heapq.nsmallest(SAMPLE_DOCUMENTS, candidates, key=_lot)
    return Aggregates(counts, list(map(fetch(engine, store, names, chosen).__getitem__, chosen)))


def commonest(counts: Counter[str]) -> list[tuple[str, int]]:
    return heapq.nsmallest(COMMONEST, counts.items(), key=lambda item: (-item[1], item[0]))


def _count(names: Sequence[str], buckets: int, shards: Sequence[Shard]) -> Iterator[Message | str]:
    """Also yields ids for the sample. A string always goes to the same bucket, so the buckets' commonest hold all's."""
    counts: dict[_Count, Counter[Any]] = defaultdict(Counter)
    sample: list[str] = []
    for shard in shards:
        documents, files = shard.read_documents(["doc_id", "year"]), shard.read_sets(names)
        for name, file in files.items():
            for kind, values in _values(file.table, documents).items():
                rows = pa.table({"type": file.table["entity_type"], "value": values}).drop_null()
                for row in (
                    rows.group_by(["type", "value"], use_threads=False).aggregate([([], "count_all")]).to_pylist()
                ):
                    bucket = stable_hash(row["value"]) % buckets if isinstance(row["value"], str) else 0
                    counts[_Count(name, kind, row["type"], bucket)][row["value"]] += row["count_all"]
        tagged = {doc_id for file in files.values() for doc_id in file.table["doc_id"].unique().to_pylist()}
        sample = heapq.nsmallest(SAMPLE_DOCUMENTS, [*sample, *tagged], key=_lot)
    yield from sample
    yield from map(Message, counts.keys(), counts.values())


def _values(mentions: pa.Table, documents: pa.Table) -> dict[str, pa.ChunkedArray]:
    bins = pc.floor(pc.multiply(mentions["confidence"], CONFIDENCE_BINS)).cast(pa.int32())
    first_ids = pc.list_element(pc.list_slice(mentions["concept_ids"], 0, 1, return_fixed_size_list=True), 0)
    return {
        "year": documents["year"].take(pc.index_in(mentions["doc_id"], documents["doc_id"])).fill_null(NO_YEAR),
        "confidence": pc.min_element_wise(bins, CONFIDENCE_BINS - 1, skip_nulls=False),
        "mention": mentions["mention"],
        "concept": first_ids,
    }


def _add(count: _Count, parts: list[Counter[Any]]) -> Iterator[_Total]:
    total: Counter[Any] = Counter()
    for part in parts:
        total.update(part)
    yield _Total(count, Counter(dict(commonest(total))) if count.kind in ("mention", "concept") else total)


def _lot(doc_id: str) -> tuple[int, str]:
    return stable_hash(doc_id), doc_id
