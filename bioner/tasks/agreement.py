"""Exact-span F1 between pairs of a store's sets.

It is what `Tally.compare` counts under the exact match, but in Arrow and without the analyses, since n sets have
n(n-1)/2 pairs.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from functools import partial

import numpy as np
import pyarrow as pa

from bioner.engine.in_process import engine_for
from bioner.engine.interface import Engine, counting_groups
from bioner.scoring.measures import Score
from bioner.scoring.stretches import reaches, seen_by
from bioner.store.annotation_files import AnnotationFile, Coverage
from bioner.store.shards import Shard
from bioner.store.snapshot import Snapshot
from bioner.tables import flags, is_among, rows_among

Pair = tuple[str, str]
_SPAN = ["doc_id", "entity_type", "start_char", "end_char"]
_NOTHING = Score(0, 0, 0)


def exact_agreement(
    engine: Engine, store: Snapshot, pairs: Sequence[Pair], only: Collection[str] = ()
) -> dict[Pair, float]:
    """A pair is left out if neither has a mention where both looked. `only` narrows the types."""
    names = {name for pair in pairs for name in pair}
    shards = [shard for shard in store.shards() if len(shard.sets.keys() & names) > 1]
    engine = engine_for(
        engine, sum(file.size for shard in shards for name, file in shard.sets.items() if name in names)
    )
    totals: dict[Pair, Score] = defaultdict(lambda: _NOTHING)
    for scores in engine.map("comparing", partial(_score_shards, pairs, only), counting_groups(engine, shards)):
        for pair, score in scores.items():
            totals[pair] = totals[pair].plus(score)
    return {pair: score.f1 for pair, score in totals.items() if score != _NOTHING}


def _score_shards(pairs: Sequence[Pair], only: Collection[str], shards: Sequence[Shard]) -> dict[Pair, Score]:
    scores = dict.fromkeys(pairs, _NOTHING)
    for shard in shards:
        files = shard.read_sets(list({name for pair in pairs for name in pair}))
        for one, other in pairs:
            if one in files and other in files:
                scores[one, other] = scores[one, other].plus(_score(files[one], files[other], only))
    return scores


def _score(one: AnnotationFile, other: AnnotationFile, only: Collection[str]) -> Score:
    ours, theirs = (
        _seen_by_both(file.table.select(_SPAN), one.coverage, other.coverage, only) for file in (one, other)
    )
    return Score(len(ours.join(theirs, _SPAN, join_type="left semi", use_threads=False)), len(ours), len(theirs))


def _seen_by_both(spans: pa.Table, one: Coverage, other: Coverage, only: Collection[str]) -> pa.Table:
    shared_types = [name for name in one.documents if name in other.documents and (not only or name in only)]
    spans = rows_among(spans, shared_types, "entity_type")
    is_seen = np.ones(len(spans), bool)
    for entity_type in shared_types:
        for doc_ids in (one.documents[entity_type], other.documents[entity_type]):
            if doc_ids is not None:
                is_of_type = flags(is_among(spans["entity_type"], [entity_type]))
                is_seen &= ~is_of_type | flags(is_among(spans["doc_id"], doc_ids))
    if partly_seen := one.stretches.keys() | other.stretches.keys():
        rows = np.flatnonzero(flags(is_among(spans["doc_id"], partly_seen)))
        is_seen[rows] &= np.fromiter(_are_in_shared_stretches(spans.take(rows), one, other), bool)
    return spans.filter(is_seen)


def _are_in_shared_stretches(spans: pa.Table, one: Coverage, other: Coverage) -> Iterator[bool]:
    shared = {}
    for doc_id, entity_type, start, end in zip(*spans.to_pydict().values(), strict=True):
        if (doc_id, entity_type) not in shared:
            sides = [side.stretches.get(doc_id, {}).get(entity_type) for side in (one, other)]
            shared[doc_id, entity_type] = seen_by(2, sides)
        yield reaches(shared[doc_id, entity_type], start, end)
