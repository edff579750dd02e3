"""Score a store's annotation sets against gold, or against another set."""

import itertools
from collections.abc import Sequence
from functools import partial
from typing import Any

from bioner.engine.interface import Engine, Messages, Shared, shard_groups
from bioner.errors import BionerError
from bioner.scoring.against_gold import Gold, evaluate_against, evaluation_of
from bioner.scoring.matching import Criterion
from bioner.scoring.tally import Tally
from bioner.store.annotation_sets import AnnotationSet
from bioner.store.layout import Store
from bioner.tasks import fetching
from bioner.tasks.frequencies import corpus_frequencies

_Pair = tuple[str, str]


def against_gold(engine: Engine, store: Store, names: Sequence[str], gold: Gold, match: str) -> dict[str, Any]:
    for name in names:
        AnnotationSet(store, name).required()
    compared = fetching.fetch(engine, store, names, gold.doc_ids)
    return evaluate_against(gold, compared, names, _criterion(engine, store, match))


def against_set(
    engine: Engine, store: Store, names: Sequence[str], reference: str, match: str, entity_types: Sequence[str] = ()
) -> dict[str, Any]:
    """With the agreement of every pair among these sets and, for a silver standard, those that it was made from."""
    descriptions = [AnnotationSet(store, name).required().description() for name in (*names, reference)]
    sources = descriptions[-1].settings.get("from", []) if descriptions[-1] else []
    everyone = list(dict.fromkeys([*names, *(source for source in sources if source in store.annotators()), reference]))
    criterion = _criterion(engine, store, match)
    tallies = _tally_pairs(engine, store, everyone, criterion, entity_types, [(name, reference) for name in names])
    if idle := [name for name in names if (name, reference) not in tallies]:
        raise BionerError(f"{store.root}: {idle[0]} and {reference} have no document and type in common")
    scored = {name: tallies[name, reference] for name in names}
    counts = {"documents": max(tally.documents for tally in scored.values())}
    return evaluation_of(reference, criterion, counts, scored) | {"agreement": _agreement(everyone, tallies)}


def agreement_among(engine: Engine, store: Store, names: Sequence[str]) -> dict[str, dict[str, float | None]]:
    return _agreement(names, _tally_pairs(engine, store, names, Criterion()))


def _tally_pairs(
    engine: Engine,
    store: Store,
    names: Sequence[str],
    criterion: Criterion,
    only: Sequence[str] = (),
    wanted: Sequence[_Pair] = (),
) -> dict[_Pair, Tally]:
    # Only a nested match depends on which side is the reference.
    every_pair = itertools.permutations(names, 2) if criterion.name == "nested" else itertools.combinations(names, 2)
    pairs = list(dict.fromkeys([*wanted, *every_pair]))
    send = partial(_tally_shards, store, pairs, engine.share(criterion), only)
    groups = shard_groups(engine, store.shards())
    return dict(engine.exchange("scoring", send, groups, _add_tallies, width=min(len(pairs), engine.cores)))


def _agreement(names: Sequence[str], tallies: dict[_Pair, Tally]) -> dict[str, dict[str, float | None]]:
    def f1(one: str, other: str) -> float | None:
        tally = tallies.get((one, other)) or tallies.get((other, one))
        return tally.micro().f1 if tally else None

    return {one: {other: f1(one, other) for other in names if other != one} for one in names}


def _criterion(engine: Engine, store: Store, match: str) -> Criterion:
    return Criterion(match, corpus_frequencies(engine, store) if match == "cos98" else None)


def _tally_shards(
    store: Store, pairs: Sequence[_Pair], criterion: Shared[Criterion], only: Sequence[str], shards: Sequence[str]
) -> Messages:
    tallies = {pair: Tally() for pair in pairs}
    for shard in shards:
        files = fetching.read_files(store, shard, list({name for pair in pairs for name in pair}))
        for document, annotations in fetching.compared_documents(fetching.read_texts(store, shard), files):
            for (one, other), tally in tallies.items():
                if one in annotations and other in annotations:
                    shared = set(annotations[one].entity_types).intersection(
                        annotations[other].entity_types, only or annotations[one].entity_types
                    )
                    if shared:
                        tally.add_document(
                            document.doc_id,
                            shared,
                            annotations[one].mentions,
                            annotations[other].mentions,
                            criterion.value,
                        )
    return ((pair, tally) for pair, tally in tallies.items() if tally.documents)


def _add_tallies(pair: _Pair, tallies: list[Tally]) -> Messages:
    for tally in tallies[1:]:
        tallies[0].add(tally)
    yield pair, tallies[0]
