"""Count a store's mentions for the report, exactly, in one pass over its shards.

There is a limit to the number of tasks. Each sends one row for each distinct thing that it has counted, whenever it
holds too many and at its end. A concept or a string always goes to the same bucket, so the buckets' commonest hold
those of the whole store. Only they reach the driver.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from heapq import nsmallest
from typing import Literal, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from bioner.engine.interface import MOST_BUCKETS, Engine, Message, counting_groups
from bioner.store.shards import Shard
from bioner.store.snapshot import Snapshot
from bioner.tables import packed, rows_among, split_by, unpacked, with_columns
from bioner.text.hashing import stable_hash

SAMPLE_DOCUMENTS = 10
CONFIDENCE_BINS = 20
COMMONEST = 10
STRINGS_OF_CONCEPT = 4
_MOST_ROWS_HELD = 2_000_000
# Of one set. They come to far fewer rows, since most strings recur.
_MENTIONS_A_BUCKET = 2_000_000
_COUNTS = ("documents", "mentions")

# Each kind of table has `entity_type`, `documents` and `mentions`, and these columns:
#   totals    `year`, `confidence_bin` and `is_linked`
#   concepts  `concept_id`, `mention` and `year`. A row counts either one string or, where `mention` is null, one year
#   unlinked  `mention`
Kind = Literal["totals", "concepts", "unlinked"]
# By annotator and kind, counts that have yet to be added up.
_Tables = dict[tuple[str, Kind], list[pa.Table]]
# The column that decides a row's bucket.
_SUBJECTS: dict[Kind, str] = {"totals": "entity_type", "concepts": "concept_id", "unlinked": "mention"}


class Counts(NamedTuple):
    # By annotator and kind, with the commonest first. A table without rows is left out.
    tables: dict[tuple[str, Kind], pa.Table]
    # Documents that have mentions, drawn by their ids alone.
    sample_ids: list[str]


def count_mentions(engine: Engine, store: Snapshot, names: Sequence[str]) -> Counts:
    shards = store.shards()
    mentions = max((sum(shard.sets[name].rows for shard in shards if name in shard.sets) for name in names), default=0)
    groups, buckets = counting_groups(engine, shards), min(1 + mentions // _MENTIONS_A_BUCKET, MOST_BUCKETS)
    doc_ids, parts = [], defaultdict(list)
    for result in engine.exchange("counting", partial(_send, names, buckets), groups, _add_bucket, width=buckets):
        if isinstance(result, str):
            doc_ids.append(result)
        else:
            key, part = result
            parts[key].append(part)
    tables = {(name, kind): _KEPT[kind](unpacked(own)) for (name, kind), own in parts.items()}
    return Counts(tables, _drawn(doc_ids))


def _send(names: Sequence[str], buckets: int, shards: Sequence[Shard]) -> Iterator[Message | str]:
    """Also yields its documents for the sample."""
    held: _Tables = defaultdict(list)
    sample: list[str] = []
    for shard in shards:
        documents = shard.read_documents(["doc_id", "year"])
        for name, file in shard.read_sets(names).items():
            for kind, table in _counted(file.table, documents).items():
                held[name, kind].append(table)
            sample = _drawn([*sample, *file.table["doc_id"].unique().to_pylist()])
        if _rows_in(held) > _MOST_ROWS_HELD:
            for tables in held.values():
                tables[:] = [_summed(pa.concat_tables(tables))]
            if _rows_in(held) > _MOST_ROWS_HELD // 2:
                yield from _to_buckets(held, buckets)
                held.clear()
    yield from _to_buckets(held, buckets)
    yield from sample


def _rows_in(held: _Tables) -> int:
    return sum(len(table) for tables in held.values() for table in tables)


def _to_buckets(held: _Tables, buckets: int) -> Iterator[Message]:
    for (name, kind), tables in held.items():
        table = _summed(pa.concat_tables(tables)) if len(tables) > 1 else tables[0]
        subjects = table[_SUBJECTS[kind]].combine_chunks().dictionary_encode()
        distinct_homes = [stable_hash(subject) % buckets for subject in subjects.dictionary.to_pylist()]
        homes = pa.array(distinct_homes, pa.int32()).take(subjects.indices)
        yield from (Message((name, kind, bucket), packed(own)) for bucket, own in split_by(table, homes))


def _add_bucket(address: tuple[str, Kind, int], parts: list[bytes]) -> Iterator[tuple[tuple[str, Kind], bytes]]:
    name, kind, _ = address
    yield (name, kind), packed(_KEPT[kind](_summed(unpacked(parts))))


def _counted(mentions: pa.Table, documents: pa.Table) -> dict[Kind, pa.Table]:
    """A mention with several ids counts for each of them."""
    ids = mentions["concept_ids"].combine_chunks()
    bins = pc.floor(pc.multiply(mentions["confidence"], CONFIDENCE_BINS)).cast(pa.int32())
    rows = with_columns(
        mentions.select(["doc_id", "entity_type", "mention"]),
        year=documents["year"].take(pc.index_in(mentions["doc_id"], documents["doc_id"])),
        confidence_bin=pc.min_element_wise(bins, CONFIDENCE_BINS - 1, skip_nulls=False),
        is_linked=pc.greater(pc.list_value_length(ids), 0),
    )
    linked = with_columns(rows.take(pc.list_parent_indices(ids)), concept_id=ids.flatten())
    of_concepts = [_grouped(linked, "concept_id", "mention"), _grouped(linked, "concept_id", "year")]
    return {
        "totals": _grouped(rows, "year", "confidence_bin", "is_linked"),
        "concepts": pa.concat_tables(of_concepts, promote_options="default"),
        "unlinked": _grouped(rows.filter(pc.invert(rows["is_linked"])), "mention"),
    }


def _grouped(rows: pa.Table, *columns: str) -> pa.Table:
    groups = rows.group_by(["entity_type", *columns], use_threads=False)
    counted = groups.aggregate([("doc_id", "count_distinct"), ("doc_id", "count")])
    return counted.rename_columns({"doc_id_count_distinct": "documents", "doc_id_count": "mentions"})


def _summed(table: pa.Table) -> pa.Table:
    """Counts of documents add up too, since no document is in two shards."""
    groups = table.group_by([name for name in table.column_names if name not in _COUNTS], use_threads=False)
    summed = groups.aggregate([(name, "sum") for name in _COUNTS])
    return summed.rename_columns({f"{name}_sum": name for name in _COUNTS}).select(table.column_names)


def _commonest(table: pa.Table, column: str, most: int, by: Sequence[str] = _COUNTS) -> pa.Table:
    """Ties go by the alphabet, so that the order in which the rows came has no effect."""
    return table.sort_by([*((name, "descending") for name in by), (column, "ascending")])[:most]


def _commonest_strings(table: pa.Table) -> pa.Table:
    return pa.concat_tables(_commonest(own, "mention", COMMONEST) for _, own in split_by(table, table["entity_type"]))


def _commonest_concepts(table: pa.Table) -> pa.Table:
    """Their years and their commonest strings."""
    kept = []
    for _, of_type in split_by(table, table["entity_type"]):
        totals = _summed(of_type.filter(of_type["mention"].is_null()).select(["concept_id", *_COUNTS]))
        for concept_id in _commonest(totals, "concept_id", COMMONEST)["concept_id"].to_pylist():
            own = rows_among(of_type, [concept_id], "concept_id")
            strings = _commonest(own.filter(own["mention"].is_valid()), "mention", STRINGS_OF_CONCEPT, by=["mentions"])
            kept += [own.filter(own["mention"].is_null()), strings]
    return pa.concat_tables(kept)


_KEPT: dict[Kind, Callable[[pa.Table], pa.Table]] = {
    "totals": _summed,
    "concepts": _commonest_concepts,
    "unlinked": _commonest_strings,
}


def _drawn(doc_ids: Iterable[str]) -> list[str]:
    return nsmallest(SAMPLE_DOCUMENTS, set(doc_ids), key=lambda doc_id: (stable_hash(doc_id), doc_id))
