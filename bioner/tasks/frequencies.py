"""Count in how many of a store's documents each term occurs."""

from collections import Counter
from collections.abc import Sequence
from functools import partial

from bioner.engine.interface import Engine, Messages, buckets_for, shard_groups
from bioner.scoring.idf import DocumentFrequencies
from bioner.store.layout import Store
from bioner.tasks.fetching import read_texts
from bioner.text.hashing import stable_hash


def corpus_frequencies(engine: Engine, store: Store) -> DocumentFrequencies:
    """Terms of one document alone are left out, as that is what an unlisted term counts as."""
    groups = shard_groups(engine, store.shards())
    buckets = buckets_for(groups)
    total = DocumentFrequencies()
    for _, part in engine.exchange(
        "counting", partial(_count_terms, store, buckets), groups, _add_counts, width=buckets
    ):
        total.documents += part.documents
        total.counts.update(part.counts)
    return total


def _count_terms(store: Store, buckets: int, shards: Sequence[str]) -> Messages:
    counted = DocumentFrequencies.of(text for shard in shards for text in read_texts(store, shard)["text"].to_pylist())
    parts = [DocumentFrequencies(counted.documents if bucket == 0 else 0) for bucket in range(buckets)]
    for term, count in counted.counts.items():
        parts[stable_hash(term) % buckets].counts[term] = count
    return enumerate(parts)


def _add_counts(bucket: int, parts: list[DocumentFrequencies]) -> Messages:
    counts: Counter[str] = Counter()
    for part in parts:
        counts.update(part.counts)
    common = Counter({term: count for term, count in counts.items() if count > 1})
    yield bucket, DocumentFrequencies(sum(part.documents for part in parts), common)
