"""The second step of an ingest: decide which records go, and write that into the journal.

Three shuffles move Arrow tables between the workers: keys to their document's bucket, verdicts to their shard, and
the annotations of unchanged texts to the shard that now holds them. Nothing that readers see changes here.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bioner.engine.interface import Engine, Messages, Shared, in_groups
from bioner.ingest.journal import Journal
from bioner.ingest.shard_writer import SHARD_RECORDS, staged_file
from bioner.schema import QUARANTINE
from bioner.store.annotation_sets import AnnotationFile, AnnotationSet, Provenance, coverage_of, rows_among
from bioner.store.keys import Origin, ranked
from bioner.store.layout import KEYS, Store, shard_file
from bioner.tables import packed, split_by, table_of, unpacked

KEYS_PER_TASK = 500_000
# Up to this many new ids are sent to every worker, so that only the old keys they touch are shuffled.
MOST_SHARED_IDS = 1_000_000
_RESULT = "result"


@dataclass(frozen=True)
class _Change:
    """All that the planning tasks need to know."""

    journal: Journal
    staged: frozenset[str]
    sets: tuple[tuple[str, bool], ...]  # each annotator, and whether its mentions are imported
    buckets: int
    baseline_year: int
    touched_ids: Shared[pa.Array] | None
    withdrawn_sources: Shared[pa.Array]

    def send_keys(self, shards: Sequence[str]) -> Messages:
        keys = pa.concat_tables(map(self._keys_of, shards))
        for bucket, rows in split_by(keys, pa.array(keys["bucket"].to_numpy() % self.buckets)):
            yield bucket, packed(rows)

    def _keys_of(self, shard: str) -> pa.Table:
        is_new = shard in self.staged
        keys = self.journal.store.read_table(staged_file(KEYS, shard) if is_new else shard_file(KEYS, shard))
        withdrawn = _flags(pc.is_in(keys["source"], self.withdrawn_sources.value)) & (not is_new)
        extra = {"row": np.arange(len(keys)), "new": np.full(len(keys), is_new), "withdrawn": withdrawn}
        for name, values in {**extra, "shard": pa.repeat(shard, len(keys))}.items():
            keys = keys.append_column(name, pa.array(values))
        if self.touched_ids and not is_new:
            return keys.filter(_flags(pc.is_in(keys["doc_id"], self.touched_ids.value)) | withdrawn)
        return keys

    def judge(self, bucket: int, parts: list[bytes]) -> Messages:
        """Send each shard its rows that go. A retired record's key stays, as if NLM had deleted it."""
        keys = unpacked(parts)
        keys = keys.set_column(
            keys.schema.get_field_index("origin"),
            "origin",
            pc.if_else(keys["withdrawn"], pa.scalar(-1, pa.int8()), keys["origin"]),
        )
        keys, winner = ranked(keys)
        new, deleted, withdrawn = (_flags(keys[name]) for name in ("new", "deleted", "withdrawn"))
        origin = keys["origin"].to_numpy()
        loses = (winner != np.arange(len(keys))) | withdrawn
        retired = ~loses & ~deleted & (origin == Origin.NLM) & (keys["release_year"].to_numpy() < self.baseline_year)
        lives = ~(loses | deleted | retired)
        outgoing = ~new & ~deleted & ~lives
        unchanged = outgoing & lives[winner] & _flags(pc.equal(keys["text_digest"], keys["text_digest"].take(winner)))
        clashes = ~deleted & loses & (origin == Origin.OWN_TEXT) & (origin[winner] > Origin.OWN_TEXT)

        replaced = int((outgoing & lives[winner]).sum())
        counts = {
            "added": int((new & lives).sum()) - replaced,
            "replaced": replaced,
            "superseded": int((new & ~deleted & ~lives).sum()),
            "text_unchanged": int(unchanged.sum()),
            "removed": int(outgoing.sum()) - replaced,
        }
        yield _RESULT, counts
        verdicts = keys.select(["shard", "row", "doc_id", "source", "position"])
        for name, values in {
            "keeps_key": pa.array(retired),
            "moves_to": pc.if_else(unchanged, keys["shard"].take(winner), None),
            "text_changed": pa.array(outgoing & lives[winner] & ~unchanged),
            "clashes": pa.array(clashes),
        }.items():
            verdicts = verdicts.append_column(name, values)
        verdicts = verdicts.filter(loses | retired)
        for shard, rows in split_by(verdicts, verdicts["shard"]):
            yield shard, packed(rows)

    def record(self, shard: str, parts: list[Any]) -> Messages:
        """Write down a shard's verdicts, and send on the annotations that follow their text to a new shard."""
        if shard == _RESULT:
            yield _RESULT, sum(map(Counter, parts), Counter())
            return
        verdicts = unpacked(parts)
        self.journal.write_drops(shard, verdicts.select(["row", "doc_id", "keeps_key"]))
        lost = [
            (row["source"], row["position"], f"the id {row['doc_id']} belongs to a published record; give it a prefix")
            for row in verdicts.filter(verdicts["clashes"]).to_pylist()
        ]
        movers = verdicts.filter(verdicts["moves_to"].is_valid())
        rewritten = verdicts.filter(verdicts["text_changed"])["doc_id"].to_pylist()
        for name, is_imported in self.sets:
            is_needed = len(movers) or (is_imported and rewritten)
            if is_needed and (file := AnnotationSet(self.journal.store, name).read(shard)):
                yield from _moving(name, file, movers)
                lost += _lost_mentions(name, rows_among(file.table, rewritten)) if is_imported else ()
        if lost:
            self.journal.add_quarantined(shard, table_of(lost, QUARANTINE))
        yield _RESULT, {shard: 1, "lost": len(lost)}

    def gather(self, target: Any, parts: list[Any]) -> Messages:
        """Join the annotations that move to one new shard."""
        if target == _RESULT:
            yield from ((_RESULT, part) for part in parts)
            return
        name, shard = target
        covered: dict[str, list[str]] = defaultdict(list)
        for _, _, coverage, _ in parts:
            for entity_type, doc_ids in coverage.items():
                covered[entity_type] += doc_ids
        linkers = dict(set.intersection(*(set(linked.items()) for *_, linked in parts)))
        provenance = Provenance(
            parts[0][1], coverage_of(covered, self.journal.documents_staying(shard)), linkers=linkers
        )
        table = unpacked(rows for rows, *_ in parts).sort_by(
            [(column, "ascending") for column in ("doc_id", "start_char", "end_char")]
        )
        self.journal.write_carried(name, shard, AnnotationFile(table, provenance))


def plan(
    engine: Engine, journal: Journal, staged: dict[str, int], withdrawn_sources: pa.Array, baseline_year: int
) -> tuple[list[str], Counter[str]]:
    """The shards that lose rows, and counts of what becomes of the records."""
    store = journal.store
    published, new_keys = store.shards(KEYS), sum(staged.values())
    is_small = new_keys <= MOST_SHARED_IDS and baseline_year == store.state().baseline_year
    touched = _ids_in(store, staged) if is_small and published else None
    shuffled = 2 * new_keys if is_small else new_keys + len(published) * SHARD_RECORDS // 4
    buckets = max(-(-shuffled // KEYS_PER_TASK), 1)
    descriptions = ((name, AnnotationSet(store, name).description()) for name in store.annotators())
    sets = tuple((name, found.method == "imported") for name, found in descriptions if found)
    shared_ids = None if touched is None else engine.share(touched)
    change = _Change(
        journal, frozenset(staged), sets, buckets, baseline_year, shared_ids, engine.share(withdrawn_sources)
    )

    shards = [*staged, *published]
    groups = in_groups(shards, max(engine.cores, len(shards) * SHARD_RECORDS // KEYS_PER_TASK))
    width = max(buckets, min(engine.cores, len(shards)))
    results = engine.exchange(
        "ranking", change.send_keys, groups, change.judge, change.record, change.gather, width=width
    )
    counts: Counter[str] = Counter()
    for _, result in results:
        counts.update(result)
    return [shard for shard in shards if counts.pop(shard, 0)], counts


def _ids_in(store: Store, staged: dict[str, int]) -> pa.Array:
    columns = [store.read_table(staged_file(KEYS, shard), ["doc_id"])["doc_id"] for shard in staged]
    return pa.chunked_array([chunk for column in columns for chunk in column.chunks], pa.string()).unique()


def _moving(name: str, file: AnnotationFile, movers: pa.Table) -> Messages:
    targets = movers["moves_to"].take(pc.index_in(file.table["doc_id"], movers["doc_id"].combine_chunks()))
    rows_for = dict(split_by(file.table.filter(targets.is_valid()), targets.drop_null()))
    for target, documents in split_by(movers, movers["moves_to"]):
        covered = file.provenance.covered_among(documents["doc_id"].to_pylist())
        rows = packed(rows_for.get(target, file.table.slice(0, 0)))
        yield (name, target), (rows, file.provenance.fingerprint, covered, dict(file.provenance.linkers))


def _lost_mentions(name: str, mentions: pa.Table) -> Iterator[tuple[str, int, str]]:
    for row in mentions.to_pylist():
        span = f"{row['entity_type']} {row['mention']!r} at {row['start_char']}-{row['end_char']} {row['concept_ids']}"
        yield (
            f"annotator={name}",
            row["start_char"],
            f"the text of {row['doc_id']} changed under the {span}; import it again",
        )


def _flags(column: pa.Array | pa.ChunkedArray) -> np.ndarray:
    return column.to_numpy(zero_copy_only=False)
