"""Merge annotation sets into a silver standard, shard by shard, where their files have changed."""

import time
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from bioner.engine.interface import Shared
from bioner.errors import BionerError, UsageError
from bioner.fingerprints import fingerprint_of
from bioner.scoring.against_gold import Gold
from bioner.silver import METHODS
from bioner.silver.ballots import ballots_of
from bioner.silver.learned import Reliability
from bioner.silver.methods import Harmoniser
from bioner.store.annotation_sets import AnnotationFile, AnnotationSet, Description, Provenance, coverage_of
from bioner.store.writer import Writer
from bioner.tables import annotations_table
from bioner.tasks import fetching
from bioner.tasks.frequencies import corpus_frequencies

STATISTICS = "_statistics.json"
# Reliabilities are learnt from about so many documents. They are a few dozen numbers.
SAMPLE_DOCUMENTS = 5000


def harmonise(
    writer: Writer, name: str, sources: Sequence[str], wanted: Harmoniser, gold: Gold | None = None, anew: bool = False
) -> dict[str, Any]:
    """`wanted` has the method, which may be "auto", and its thresholds. Statistics stay frozen until `anew`."""
    started, store, engine = time.monotonic(), writer.store, writer.engine
    sources = sorted(set(sources))
    if len(sources) < 2 or name in sources:
        raise UsageError(f"--from needs two or more different annotators, and {name} cannot be one of them")
    if max(wanted.votes or 0, wanted.boundary_votes or 0) > len(sources):
        raise UsageError(f"{len(sources)} annotators cannot give more than {len(sources)} votes")
    inputs = {source: AnnotationSet(store, source).required().provenances() for source in sources}
    settings = {
        "from": sources,
        "method": wanted.method,
        "votes": wanted.votes,
        "boundary_votes": wanted.boundary_votes,
    }
    description = Description("harmonised", fingerprint_of(settings), settings)
    silver = writer.claim_set(name, description, anew)

    statistics = f"{silver.folder}/{STATISTICS}"
    if not store.exists(statistics):
        writer.about_to_change()
        harmoniser, scores = _prepared(writer, sources, wanted, gold, _few_shared_documents(inputs))
        store.write_json(statistics, {"harmoniser": harmoniser.as_json(), "scores": scores})
    frozen = store.read_json(statistics)

    made = silver.provenances()
    revisions: dict[str, dict[str, str]] = defaultdict(dict)
    for source, provenances in inputs.items():
        for shard, provenance in provenances.items():
            revisions[shard][source] = provenance.revision
    due = [
        shard for shard in sorted({*revisions, *made}) if shard not in made or made[shard].inputs != revisions[shard]
    ]
    counts: Counter[str] = Counter()
    if due:
        writer.about_to_change()
        shared = engine.share(Harmoniser.from_json(frozen["harmoniser"]))
        counts = sum(engine.map("harmonising", partial(_merge, silver, description, shared), due), counts)
    writer.summary["harmonise"] = summary = {
        "annotator": name,
        "settings": settings,
        "method": frozen["harmoniser"]["method"],
        "scores_of_methods": frozen["scores"],
        "shards": len(due),
        "documents": counts["documents"],
        "mentions": counts["mentions"],
        "seconds": round(time.monotonic() - started, 2),
    }
    return summary


def _few_shared_documents(inputs: dict[str, dict[str, Provenance]]) -> frozenset[str] | None:
    """If at most one set covers whole shards, the documents of the others: a sample of the store might miss them."""
    listed = [
        frozenset().union(*(ids or () for made in provenances.values() for ids in made.coverage.values()))
        for provenances in inputs.values()
        if not any(made.is_complete for made in provenances.values())
    ]
    return frozenset().union(*listed) if len(listed) >= len(inputs) - 1 else None


def _prepared(
    writer: Writer, sources: Sequence[str], wanted: Harmoniser, gold: Gold | None, only: frozenset[str] | None
) -> tuple[Harmoniser, dict[str, float]]:
    store, engine = writer.store, writer.engine
    if wanted.method in ("cos98", "auto"):
        wanted = replace(wanted, frequencies=corpus_frequencies(engine, store))
    if wanted.method not in ("learned", "auto"):
        return wanted, {}
    if only is None:
        compared = fetching.sample(engine, store, sources, one_in=store.document_count() // SAMPLE_DOCUMENTS + 1)
    else:
        compared = fetching.fetch(engine, store, sources, sorted(only)[:: len(only) // SAMPLE_DOCUMENTS + 1])
    ballots = (
        ballot for document, annotations in compared.values() for ballot in ballots_of(document.text, annotations)
    )
    wanted = replace(wanted, reliability=Reliability.fit(ballots))
    if wanted.method == "learned":
        return wanted, {}
    if gold:
        compared = fetching.fetch(engine, store, sources, gold.doc_ids)
        if not compared:
            raise BionerError(f"{gold.name}: none of its documents is in the store; ingest them, or leave out --gold")
    scores = {method: replace(wanted, method=method).score(compared, gold) for method in METHODS}
    return replace(wanted, method=max(scores, key=scores.__getitem__)), scores


def _merge(silver: AnnotationSet, description: Description, harmoniser: Shared[Harmoniser], shard: str) -> Counter[str]:
    files = fetching.read_files(silver.store, shard, description.settings["from"])
    documents = fetching.read_texts(silver.store, shard)
    merged, covered = [], defaultdict(list)
    for document, annotations in fetching.compared_documents(documents, files):
        entity_types, mentions = harmoniser.value.merge(document.text, annotations)
        merged += [(document.doc_id, mentions)] if entity_types else []
        for entity_type in entity_types:
            covered[entity_type].append(document.doc_id)
    inputs = {source: file.provenance.revision for source, file in files.items()}
    provenance = Provenance(description.fingerprint, coverage_of(covered, len(documents)), inputs=inputs)
    silver.write(shard, AnnotationFile(table := annotations_table(merged), provenance))
    return Counter(documents=len(merged), mentions=len(table))
