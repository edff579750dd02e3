"""Score a store's annotation sets against gold, or against another set."""

import itertools
from collections.abc import Iterator, Sequence
from functools import partial

from bioner.engine.interface import Engine, Message, Shared, counting_groups
from bioner.errors import BionerError
from bioner.scoring.against_gold import Gold, score_annotators
from bioner.scoring.annotation import Annotation, ComparedDocument
from bioner.scoring.evaluation import Evaluation
from bioner.scoring.matching import Criterion
from bioner.scoring.results import evaluation_from
from bioner.scoring.tally import Tally
from bioner.store.shards import Shard
from bioner.store.snapshot import Snapshot
from bioner.tasks import fetching
from bioner.tasks.frequencies import corpus_frequencies

_Pair = tuple[str, str]


def against_gold(engine: Engine, store: Snapshot, names: Sequence[str], gold: Gold, match: str) -> Evaluation:
    for name in names:
        store.require_current(name)
    return score_annotators(gold, gold_documents(engine, store, names, gold), names, _criterion(engine, store, match))


def gold_documents(engine: Engine, store: Snapshot, names: Sequence[str], gold: Gold) -> dict[str, ComparedDocument]:
    """An imported table of mentions should have seen them all: where it has no row, it found nothing."""
    compared = fetching.fetch(engine, store, names, gold.doc_ids)
    for name in names:
        if store.settings_of(name).lists_mentions_only:
            nothing = Annotation(store.entity_types(name), [])
            for entry in compared.values():
                entry.annotations.setdefault(name, nothing)
    return compared


def against_set(
    engine: Engine, store: Snapshot, names: Sequence[str], reference: str, match: str, entity_types: Sequence[str] = ()
) -> Evaluation:
    """With the agreement of every pair among these sets and, for a silver standard, those that it was made from."""
    for name in (*names, reference):
        store.require_current(name)
    silver = store.settings_of(reference).silver
    sources = [source for source in silver.sources if source in store.manifest.sets] if silver else []
    everyone = list(dict.fromkeys([*names, *sources, reference]))
    criterion = _criterion(engine, store, match)
    tallies = _tally_pairs(engine, store, everyone, criterion, entity_types, [(name, reference) for name in names])
    if idle := [name for name in names if (name, reference) not in tallies]:
        raise BionerError(f"{store.folder.root}: {idle[0]} and {reference} have no document and type in common")
    scored = {name: tallies[name, reference] for name in names}
    counts = {"documents": max(tally.documents for tally in scored.values())}
    return evaluation_from(reference, criterion, counts, scored, agreement=_agreement(everyone, tallies))


def agreement_among(engine: Engine, store: Snapshot, names: Sequence[str]) -> dict[str, dict[str, float | None]]:
    return _agreement(names, _tally_pairs(engine, store, names, Criterion()))


def _tally_pairs(
    engine: Engine,
    store: Snapshot,
    names: Sequence[str],
    criterion: Criterion,
    only: Sequence[str] = (),
    wanted: Sequence[_Pair] = (),
) -> dict[_Pair, Tally]:
    # Only a nested match depends on which side is the reference.
    every_pair = itertools.permutations(names, 2) if criterion.name == "nested" else itertools.combinations(names, 2)
    pairs = list(dict.fromkeys([*wanted, *every_pair]))
    # Where a table of mentions is scored and has no row for a document, it found nothing there.
    tables = {name: store.entity_types(name) for name, _ in wanted if store.settings_of(name).lists_mentions_only}
    send = partial(_tally_shards, pairs, engine.share(criterion), only, tables)
    groups = counting_groups(engine, [shard for shard in store.shards() if shard.sets.keys() & names])
    return dict(engine.exchange("scoring", send, groups, _add_tallies, width=min(len(pairs), engine.cores)))


def _agreement(names: Sequence[str], tallies: dict[_Pair, Tally]) -> dict[str, dict[str, float | None]]:
    def f1(one: str, other: str) -> float | None:
        tally = tallies.get((one, other)) or tallies.get((other, one))
        return tally.micro().f1 if tally else None

    return {one: {other: f1(one, other) for other in names if other != one} for one in names}


def _criterion(engine: Engine, store: Snapshot, match: str) -> Criterion:
    return Criterion(match, corpus_frequencies(engine, store) if match == "cos98" else None)


def _tally_shards(
    pairs: Sequence[_Pair],
    criterion: Shared[Criterion],
    only: Sequence[str],
    tables: dict[str, list[str]],
    shards: Sequence[Shard],
) -> Iterator[Message]:
    tallies = {pair: Tally() for pair in pairs}
    nothing = {name: Annotation(entity_types, []) for name, entity_types in tables.items()}
    for shard in shards:
        doc_ids, files = (
            shard.read_ids()["doc_id"].to_pylist(),
            shard.read_sets(list({name for pair in pairs for name in pair})),
        )
        for doc_id, annotations in zip(doc_ids, fetching.annotations_in(files, doc_ids), strict=True):
            for (one, other), tally in tallies.items():
                if (found := annotations.get(one) or nothing.get(one)) and other in annotations:
                    tally.compare(doc_id, found, annotations[other], criterion.value, only=only)
    return (Message(pair, tally) for pair, tally in tallies.items() if tally.documents)


def _add_tallies(pair: _Pair, tallies: list[Tally]) -> Iterator[tuple[_Pair, Tally]]:
    for tally in tallies[1:]:
        tallies[0].add(tally)
    yield pair, tallies[0]
