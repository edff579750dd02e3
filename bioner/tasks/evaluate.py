"""Score a store's annotation sets against gold, or against another set."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import pyarrow.compute as pc

from bioner.engine.interface import Engine, Message, Shared, counting_groups
from bioner.errors import BionerError
from bioner.garbage import collection_paused
from bioner.schema import ANNOTATIONS
from bioner.scoring.against_gold import Gold, score_annotators
from bioner.scoring.annotation import ComparedDocument
from bioner.scoring.evaluation import Evaluation
from bioner.scoring.matching import Criterion
from bioner.scoring.results import evaluation_from
from bioner.scoring.tally import Tally
from bioner.store.annotation_files import AnnotationFile, Coverage
from bioner.store.shards import Shard
from bioner.store.snapshot import Snapshot
from bioner.tasks import fetching
from bioner.tasks.agreement import Pair, exact_agreement
from bioner.tasks.frequencies import corpus_frequencies

# A tally may list some hundred thousand wrong strings, so one task adds up only about so many.
_TALLIES_AT_ONCE = 12


@collection_paused()
def against_gold(engine: Engine, store: Snapshot, names: Sequence[str], gold: Gold, match: str) -> Evaluation:
    for name in names:
        store.require_current(name)
    return score_annotators(gold, gold_documents(engine, store, names, gold), names, _criterion(engine, store, match))


def gold_documents(engine: Engine, store: Snapshot, names: Sequence[str], gold: Gold) -> dict[str, ComparedDocument]:
    return fetching.fetch(engine, store, _ScoredSets.of(store, names, scored=names).read, gold.doc_ids)


def against_set(
    engine: Engine, store: Snapshot, names: Sequence[str], reference: str, match: str, entity_types: Sequence[str] = ()
) -> Evaluation:
    """With the agreement of every pair among these sets and, for a silver standard, those that it was made from."""
    for name in (*names, reference):
        store.require_current(name)
    silver = store.settings_of(reference).silver
    sources = [source for source in silver.sources if source in store.manifest.sets] if silver else []
    everyone = list(dict.fromkeys([*names, *sources, reference]))
    criterion, scored_pairs = _criterion(engine, store, match), [(name, reference) for name in names]
    # Only a nested match depends on which side is the reference.
    every_pair = (itertools.permutations if match == "nested" else itertools.combinations)(everyone, 2)
    other_pairs = [pair for pair in every_pair if pair not in scored_pairs]

    sets = _ScoredSets.of(store, [*names, reference] if match == "exact" else everyone, scored=names)
    tallied_pairs = scored_pairs if match == "exact" else [*scored_pairs, *other_pairs]
    tallies = _tally_pairs(engine, store, sets, tallied_pairs, criterion, entity_types)
    if idle := [name for name in names if (name, reference) not in tallies]:
        raise BionerError(f"{store.folder.root}: {idle[0]} and {reference} have no document and type in common")
    f1 = {pair: tally.micro().f1 for pair, tally in tallies.items()}
    if match == "exact":
        f1 = exact_agreement(engine, store, other_pairs, entity_types) | f1
    agreement = {
        one: {other: f1.get((one, other), f1.get((other, one))) for other in everyone if other != one}
        for one in everyone
    }
    scored = {name: tallies[name, reference] for name in names}
    counts = {"documents": max(tally.documents for tally in scored.values())}
    return evaluation_from(reference, criterion, counts, scored, agreement=agreement)


@dataclass(frozen=True)
class _ScoredSets:
    """Reads sets for scoring.

    An imported table of mentions has no row for a document in which its maker found nothing, and its recall would be
    too high without those. So it counts as having seen each document that the store had when it was imported.
    """

    names: Sequence[str]
    # For each such table that is scored: its types, and the store's generation at its last import.
    tables: Mapping[str, tuple[Sequence[str], int]]

    @classmethod
    def of(cls, store: Snapshot, names: Sequence[str], scored: Sequence[str]) -> "_ScoredSets":
        generations = {name: store.settings_of(name).mentions_only_as_of for name in scored}
        return cls(names, {name: (store.entity_types(name), own) for name, own in generations.items() if own})

    def read(self, shard: Shard) -> dict[str, AnnotationFile]:
        files = shard.read_sets(self.names)
        for name, (entity_types, generation) in self.tables.items():
            keys = shard.read_ids(["doc_id", "generation"])
            doc_ids = keys["doc_id"].to_pylist()
            file = files.get(name) or AnnotationFile(ANNOTATIONS.empty_table(), "", Coverage())
            was_there = keys["doc_id"].filter(pc.less_equal(keys["generation"], generation))
            covered = file.coverage.among(doc_ids)
            rowless = frozenset(was_there.to_pylist()).difference(*covered.values())
            widened = {own: rowless.union(covered.get(own, ())) for own in entity_types}
            files[name] = replace(file, coverage=replace(file.coverage, documents=widened))
        return files


def _criterion(engine: Engine, store: Snapshot, match: str) -> Criterion:
    return Criterion(match, corpus_frequencies(engine, store) if match == "cos98" else None)


def _tally_pairs(
    engine: Engine, store: Snapshot, sets: _ScoredSets, pairs: Sequence[Pair], criterion: Criterion, only: Sequence[str]
) -> dict[Pair, Tally]:
    groups = counting_groups(engine, [shard for shard in store.shards() if shard.sets.keys() & sets.names])
    send = partial(_tally_shards, sets, pairs, engine.share(criterion), only)
    batches = [(number // _TALLIES_AT_ONCE, group) for number, group in enumerate(groups)]
    stages = [_add_batch, _add_all] if len(groups) > _TALLIES_AT_ONCE else [_add_all]
    width = min(len(pairs) * (1 + len(groups) // _TALLIES_AT_ONCE), engine.cores)
    return dict(engine.exchange("scoring", send, batches, *stages, width=width))


def _tally_shards(
    sets: _ScoredSets,
    pairs: Sequence[Pair],
    criterion: Shared[Criterion],
    only: Sequence[str],
    task: tuple[int, Sequence[Shard]],
) -> Iterator[Message]:
    batch, shards = task
    tallies = {pair: Tally() for pair in pairs}
    for shard in shards:
        doc_ids = shard.read_ids()["doc_id"].to_pylist()
        with collection_paused():
            for doc_id, annotations in zip(doc_ids, fetching.annotations_in(sets.read(shard), doc_ids), strict=True):
                for (one, other), tally in tallies.items():
                    if one in annotations and other in annotations:
                        tally.compare(doc_id, annotations[one], annotations[other], criterion.value, only=only)
        for tally in tallies.values():
            tally.forget_rare_errors()
    return (Message((pair, batch), tally) for pair, tally in tallies.items() if tally.documents)


def _add_batch(address: tuple[Pair, int], tallies: list[Tally]) -> Iterator[Message]:
    pair, _ = address
    yield Message((pair, 0), Tally.total(tallies))


def _add_all(address: tuple[Pair, int], tallies: list[Tally]) -> Iterator[tuple[Pair, Tally]]:
    pair, _ = address
    yield pair, Tally.total(tallies)
