"""What the report shows of a store, counted shard by shard. Its size does not grow with the store."""

import heapq
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from bioner.engine.interface import Engine, Messages, buckets_for, shard_groups
from bioner.scoring.against_gold import ComparedDocument
from bioner.store.annotation_sets import rows_among
from bioner.store.layout import DOCUMENTS, Store, shard_file
from bioner.tasks.fetching import compared_documents, read_files
from bioner.text.hashing import stable_hash

SAMPLE_DOCUMENTS = 10
CONFIDENCE_BINS = 20
COMMONEST = 10
NO_YEAR = 0
_SAMPLES = "samples"


@dataclass
class Aggregates:
    # By annotator, then "year", "confidence", "mention" or "concept", then type: the mentions of each value.
    counts: dict[str, dict[str, dict[str, Counter[Any]]]]
    samples: list[ComparedDocument] = field(default_factory=list)


def aggregate(engine: Engine, store: Store, names: Sequence[str]) -> Aggregates:
    groups = shard_groups(engine, store.shards())
    buckets = buckets_for(groups)
    found = Aggregates({name: defaultdict(lambda: defaultdict(Counter)) for name in names})
    for key, part in engine.exchange("counting", partial(_count, store, names, buckets), groups, _add, width=buckets):
        if key == _SAMPLES:
            found.samples = part
        else:
            name, kind, entity_type, _ = key
            found.counts[name][kind][entity_type].update(part)
    return found


def commonest(counts: Counter[str]) -> list[tuple[str, int]]:
    return heapq.nsmallest(COMMONEST, counts.items(), key=lambda item: (-item[1], item[0]))


def _count(store: Store, names: Sequence[str], buckets: int, shards: Sequence[str]) -> Messages:
    """A string always goes to the same bucket, so the buckets' commonest include the commonest of all."""
    counts: dict[tuple[str, str, str, int], Counter[Any]] = defaultdict(Counter)
    for shard in shards:
        documents = store.read_table(shard_file(DOCUMENTS, shard), ["doc_id", "text", "passages", "year"])
        files = read_files(store, shard, names)
        for name, file in files.items():
            for kind, values in _values(file.table, documents).items():
                rows = pa.table({"type": file.table["entity_type"], "value": values}).drop_null()
                for row in (
                    rows.group_by(["type", "value"], use_threads=False).aggregate([([], "count_all")]).to_pylist()
                ):
                    bucket = stable_hash(row["value"]) % buckets if isinstance(row["value"], str) else 0
                    counts[name, kind, row["type"], bucket][row["value"]] += row["count_all"]
        tagged = {doc_id for file in files.values() for doc_id in file.table["doc_id"].unique().to_pylist()}
        chosen = heapq.nsmallest(SAMPLE_DOCUMENTS, tagged, key=_lot)
        yield _SAMPLES, list(compared_documents(rows_among(documents, chosen), files))
    yield from counts.items()


def _values(mentions: pa.Table, documents: pa.Table) -> dict[str, pa.ChunkedArray]:
    bins = pc.floor(pc.multiply(mentions["confidence"], CONFIDENCE_BINS)).cast(pa.int32())
    return {
        "year": documents["year"].take(pc.index_in(mentions["doc_id"], documents["doc_id"])).fill_null(NO_YEAR),
        "confidence": pc.min_element_wise(bins, CONFIDENCE_BINS - 1, skip_nulls=False),
        "mention": mentions["mention"],
        "concept": pc.list_element(pc.list_slice(mentions["concept_ids"], 0, 1, return_fixed_size_list=True), 0),
    }


def _add(key: Any, parts: list[Any]) -> Messages:
    if key == _SAMPLES:
        everything = (entry for part in parts for entry in part)
        yield key, heapq.nsmallest(SAMPLE_DOCUMENTS, everything, key=lambda entry: _lot(entry.document.doc_id))
        return
    total: Counter[Any] = Counter()
    for part in parts:
        total.update(part)
    yield key, dict(commonest(total)) if key[1] in ("mention", "concept") else total


def _lot(doc_id: str) -> tuple[int, str]:
    return stable_hash(doc_id), doc_id
