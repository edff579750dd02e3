"""The second step of an ingest: let new records meet the store's, and stage the store as it will be.

Three shuffles move Arrow tables between the workers: keys to their document's bucket, verdicts to their shard, and
the mentions of unchanged texts to the shard that now holds them.
"""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from bioner.engine.in_process import engine_for
from bioner.engine.interface import MOST_BUCKETS, Message, Shared, in_groups
from bioner.fingerprints import fingerprint_of
from bioner.ingest.rewriting import KEPT_BACK_DOCUMENTS, KEPT_BACK_KEYS, Rewriting
from bioner.ingest.verdicts import Arrival, NameClash, verdicts_on
from bioner.store import layout
from bioner.store.files import read_table
from bioner.store.keys import inputs_of
from bioner.store.shards import Shard
from bioner.store.snapshot import revisions_of
from bioner.store.staging import Outcome, made_from, total_counts
from bioner.store.transaction import Transaction
from bioner.tables import flags, is_among, packed, split_by, unpacked, with_columns

KEYS_PER_TASK = 500_000
# Up to this many new ids are sent to every worker, so that only the old keys they touch are shuffled.
MOST_SHARED_IDS = 1_000_000
EARLIER_KEYS, EARLIER_DOCUMENTS = (layout.table_file(layout.EARLIER_VERSIONS, name) for name in ("keys", "documents"))
# What ranking one key costs, as so many bytes of Parquet that are rewritten.
_BYTES_PER_KEY = 64


@dataclass(frozen=True)
class _Ranking:
    shards: Shared[Mapping[str, Shard]]
    arrivals: Mapping[str, Arrival]
    buckets: int
    baseline_year: int
    touched_ids: Shared[pa.Array] | None
    withdrawn_inputs: Shared[pa.Array]
    withdrawn_shards: frozenset[str]

    def send_keys(self, names: Sequence[str]) -> Iterator[Message]:
        keys = pa.concat_tables(map(self._keys_of, names))
        withdrawn = flags(keys["withdrawn"])
        if len(self.withdrawn_inputs.value):
            is_old = keys["arrival"].to_numpy() != Arrival.READ
            withdrawn = withdrawn | (is_old & flags(is_among(inputs_of(keys["source"]), self.withdrawn_inputs.value)))
        keys = with_columns(keys, withdrawn=withdrawn)
        if self.touched_ids:
            keys = keys.filter(withdrawn | flags(is_among(keys["doc_id"], self.touched_ids.value)))
        for bucket, rows in split_by(keys, pa.array(keys["bucket"].to_numpy() % self.buckets)):
            yield Message(bucket, packed(rows))

    def _keys_of(self, name: str) -> pa.Table:
        shard = self.shards.value[name]
        keys = read_table(shard.folder, shard.keys)
        return with_columns(
            keys,
            shard=pa.repeat(name, len(keys)),
            row=np.arange(len(keys)),
            arrival=np.full(len(keys), self.arrivals.get(name, Arrival.STORED), np.int8),
            withdrawn=~flags(keys["deleted"]) & (name in self.withdrawn_shards),
        )

    def judge(self, bucket: int, messages: list[bytes]) -> Iterator[Message | Outcome | NameClash]:
        verdicts = verdicts_on(unpacked(messages), self.baseline_year)
        yield Outcome(counts=verdicts.counts)
        yield from verdicts.clashes
        for shard, rows in split_by(verdicts.table, verdicts.table["shard"]):
            yield Message(shard, packed(rows))


def rank(
    change: Transaction,
    read: Sequence[Outcome],
    withdrawn_inputs: pa.Array,
    baseline_year: int,
    withdrawn_shards: Collection[str] = (),
) -> tuple[Counter[str], list[NameClash]]:
    """The store's records from withdrawn inputs and shards go, unless they have just been read again."""
    store, manifest = change.store, change.manifest
    current_silver = [name for name, own in manifest.sets.items() if own.silver and not store.first_behind(name)]
    stored = {shard.name for shard in store.shards(without_documents=True)}
    change.take(read)
    shards = {shard.name: shard for shard in store.shards(without_documents=True)}
    arrivals = dict.fromkeys(shards.keys() - stored, Arrival.READ)
    if earlier := _earlier_versions(change):
        shards[earlier.name], arrivals[earlier.name] = earlier, Arrival.EARLIER_VERSION

    new_keys, all_keys = (sum(shards[name].keys.rows for name in names) for names in (arrivals, shards))
    is_small = stored and new_keys <= MOST_SHARED_IDS and baseline_year == manifest.baseline_year
    buckets = min(max(-(-(2 * new_keys if is_small else all_keys) // KEYS_PER_TASK), 1), 4 * MOST_BUCKETS)
    engine = engine_for(change.engine, _BYTES_PER_KEY * all_keys + sum(shards[name].size for name in stored))
    shared = engine.share(shards)
    touched = engine.share(_ids_in([shards[name] for name in arrivals])) if is_small else None
    ranking = _Ranking(
        shared, arrivals, buckets, baseline_year, touched, engine.share(withdrawn_inputs), frozenset(withdrawn_shards)
    )
    imported = frozenset(name for name, own in manifest.sets.items() if own.kind == "imported")
    rewriting = Rewriting(change.staging("ingest"), shared, frozenset(arrivals), imported)
    groups = in_groups(sorted(shards), max(engine.cores, all_keys // KEYS_PER_TASK))
    width = max(buckets, min(engine.cores, len(shards)))
    results = engine.exchange(
        "ranking", ranking.send_keys, groups, ranking.judge, rewriting.rewrite, rewriting.receive, width=width
    )
    outcomes = [result for result in results if isinstance(result, Outcome)]
    change.take(outcomes)
    _keep_earlier_versions(change)
    _keep_current(change, current_silver, arrivals)
    manifest.generation, manifest.baseline_year = manifest.generation + 1, baseline_year
    return total_counts(outcomes), sorted(result for result in results if isinstance(result, NameClash))


def _ids_in(shards: Sequence[Shard]) -> pa.Array:
    columns = [read_table(shard.folder, shard.keys, ["doc_id"])["doc_id"] for shard in shards]
    return pa.chunked_array([chunk for column in columns for chunk in column.chunks], pa.string()).unique()


def _earlier_versions(change: Transaction) -> Shard | None:
    """They take part in every ranking as one more new shard, which keeps those that become current again."""
    if not (keys := change.manifest.files.get(EARLIER_KEYS)):
        return None
    name = f"{change.manifest.generation + 1:06}-{fingerprint_of(change.manifest.store_id, keys.checksum)[:16]}"
    return Shard(change.folder, name, keys, change.manifest.files[EARLIER_DOCUMENTS], {})


def _keep_earlier_versions(change: Transaction) -> None:
    """Few PMIDs have several versions: about a thousand in all of MEDLINE."""
    for path, kind in ((EARLIER_KEYS, KEPT_BACK_KEYS), (EARLIER_DOCUMENTS, KEPT_BACK_DOCUMENTS)):
        change.remove([path])
        if tables := [
            read_table(change.folder, part) for part in sorted(change.parts(kind), key=lambda part: part.path)
        ]:
            change.put(change.staging("ingest").write_table(path, pa.concat_tables(tables)))


def _keep_current(change: Transaction, silver_sets: Sequence[str], new_shards: Collection[str]) -> None:
    """Where a silver standard's mentions have moved together with those that they were made from, they still hold."""
    for shard in change.store.shards():
        for name in silver_sets if shard.name in new_shards else ():
            if name in shard.sets and (silver := change.manifest.sets[name].silver):
                change.put(made_from(shard.sets[name], revisions_of(shard, silver.sources)))
