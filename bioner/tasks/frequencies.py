"""Count in how many of a store's documents each term occurs."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial

from bioner.engine.interface import Engine, Message, buckets_for, shard_groups
from bioner.scoring.idf import DocumentFrequencies
from bioner.store.shards import Shard
from bioner.store.snapshot import Snapshot
from bioner.tables import rows_among
from bioner.tasks.fetching import sampled_ids
from bioner.text.hashing import stable_hash

# A larger store is sampled, so that the vocabulary does not grow with it.
MOST_DOCUMENTS = 200_000


def corpus_frequencies(engine: Engine, store: Snapshot) -> DocumentFrequencies:
    """Terms of one document alone are left out, as that is what an unlisted term counts as."""
    groups = shard_groups(engine, store.shards())
    buckets, total = buckets_for(groups), DocumentFrequencies()
    count = partial(_count_terms, MOST_DOCUMENTS / max(store.document_count(), 1), buckets)
    for part in engine.exchange("counting", count, groups, _add_counts, width=buckets):
        total.documents += part.documents
        total.counts.update(part.counts)
    return total


def _count_terms(share: float, buckets: int, shards: Sequence[Shard]) -> Iterator[Message | DocumentFrequencies]:
    samples = (
        rows_among(shard.read_documents(["doc_id", "text"]), sampled_ids(shard.read_ids(["doc_id", "bucket"]), share))
        for shard in shards
    )
    counted = DocumentFrequencies.of(text for sample in samples for text in sample["text"].to_pylist())
    yield DocumentFrequencies(counted.documents)
    parts: list[dict[str, int]] = [{} for _ in range(buckets)]
    for term, count in counted.counts.items():
        parts[stable_hash(term) % buckets][term] = count
    yield from map(Message, range(buckets), parts)


def _add_counts(bucket: int, parts: list[dict[str, int]]) -> Iterator[DocumentFrequencies]:
    counts: Counter[str] = Counter()
    for part in parts:
        counts.update(part)
    yield DocumentFrequencies(0, Counter({term: count for term, count in counts.items() if count > 1}))
