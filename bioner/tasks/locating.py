"""Find the shards that hold some documents, however many, by letting their ids meet the store's in buckets."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple, TypeVar

import pyarrow as pa
import pyarrow.compute as pc

from bioner.engine.interface import MOST_BUCKETS, Engine, Message, in_groups
from bioner.store.keys import bucket_of
from bioner.store.shards import Shard
from bioner.tables import packed, split_by, unpacked, with_columns

T = TypeVar("T")

IDS_PER_TASK = 500_000


class Ids(NamedTuple):
    """A table with `doc_id`, from the store or else from the side that is asking."""

    is_stored: bool
    table: bytes


def buckets_for_ids(engine: Engine, count: int) -> int:
    return min(max(count // IDS_PER_TASK, engine.cores), MOST_BUCKETS)


def id_groups(engine: Engine, items: Sequence[T], ids: int) -> list[Sequence[T]]:
    """Few and large, since each has a message for every bucket."""
    return in_groups(items, max(engine.cores, ids // IDS_PER_TASK))


def send_stored_ids(shards: Sequence[Shard], buckets: int) -> Iterator[Message]:
    ids = pa.concat_tables(
        with_columns(shard.read_ids(["doc_id", "bucket"]), shard=pa.repeat(shard.name, shard.rows)) for shard in shards
    )
    return _by_bucket(ids.drop_columns("bucket"), ids["bucket"].to_numpy() % buckets, is_stored=True)


def send_wanted_ids(wanted: pa.Table, buckets: int) -> Iterator[Message]:
    return _by_bucket(wanted, [bucket_of(doc_id) % buckets for doc_id in wanted["doc_id"].to_pylist()], is_stored=False)


def located(messages: list[Ids]) -> pa.Table | None:
    """One bucket's wanted rows, each with its `shard`, which is null for a document that the store lacks."""
    stored, wanted = ([own.table for own in messages if own.is_stored == side] for side in (True, False))
    if not wanted:
        return None
    rows = unpacked(wanted)
    if not stored:
        return with_columns(rows, shard=pa.nulls(len(rows), pa.string()))
    homes = unpacked(stored)
    return with_columns(rows, shard=homes["shard"].take(pc.index_in(rows["doc_id"], homes["doc_id"])))


def _by_bucket(table: pa.Table, buckets: Sequence[int], is_stored: bool) -> Iterator[Message]:
    return (
        Message(bucket, Ids(is_stored, packed(own))) for bucket, own in split_by(table, pa.array(buckets, pa.int32()))
    )
