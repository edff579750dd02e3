"""Merge annotation sets into a silver standard, shard by shard, where their files have changed."""

import json
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from bioner.engine.interface import Shared
from bioner.errors import BionerError, UsageError
from bioner.fingerprints import fingerprint_of
from bioner.garbage import collection_paused
from bioner.silver import METHODS
from bioner.silver.ballots import ballots_of
from bioner.silver.learned import Reliability
from bioner.silver.methods import Harmoniser
from bioner.store import layout
from bioner.store.changes import stage_set
from bioner.store.files import read_bytes
from bioner.store.sentences import with_sentences
from bioner.store.settings import SetSettings, SilverSettings
from bioner.store.shards import TEXT_COLUMNS, Shard
from bioner.store.snapshot import Snapshot, revisions_of
from bioner.store.staging import Outcome, Staging, made_from, total_counts
from bioner.store.transaction import Transaction
from bioner.tasks import fetching
from bioner.tasks.frequencies import corpus_frequencies
from bioner.tasks.link import link_set
from bioner.tasks.tagged_sets import check_name, check_replaceable

if TYPE_CHECKING:
    from bioner.scoring.against_gold import Gold

DEFAULT_METHOD = "learned"
# Reliabilities are learnt from about so many documents. They are a few dozen numbers.
SAMPLE_DOCUMENTS = 5000


@dataclass(frozen=True)
class HarmoniseResult:
    annotator: str
    sources: list[str]
    method: str
    # The F1 of each method, if `auto` chose among them.
    scores_of_methods: dict[str, float]
    shards: int
    documents: int
    mentions: int
    seconds: float


def plan_silver(change: Transaction, name: str, asked: SilverSettings, gold: "Gold | None", anew: bool) -> None:
    """Puts the set's settings and statistics into the transaction. What `asked` leaves empty stays as it was."""
    check_name(change, name)
    old = change.manifest.sets.get(name)
    silver = _completed(asked, old.silver if old else None)
    _check(change.store, name, silver, gold)
    # Format 1 computed it from this very dictionary.
    options = {
        "from": list(silver.sources),
        "method": silver.method,
        "votes": silver.votes,
        "boundary_votes": silver.boundary_votes,
    }
    check_replaceable(change, name, fingerprint_of(options), anew)
    link = old.link if old and old.silver else None
    change.manifest.sets[name] = SetSettings(
        "harmonised",
        fingerprint_of(options),
        silver=silver,
        link=link,
        has_own_concept_confidences=True,
        has_runners_up=bool(old and old.has_runners_up and not anew),
    )
    if anew or _statistics_path(name) not in change.manifest.files:
        learn_statistics(change, name, gold)


@collection_paused()
def learn_statistics(change: Transaction, name: str, gold: "Gold | None") -> None:
    """They stay frozen afterwards, so that an update changes only the documents that it brings."""
    store, engine, silver = change.store, change.engine, change.manifest.sets[name].silver
    assert silver
    harmoniser, scores = Harmoniser(silver.method, silver.votes, silver.boundary_votes), {}
    if gold and not (with_gold := fetching.fetch(engine, store, fetching.sets_named(silver.sources), gold.doc_ids)):
        raise BionerError(f"{gold.name}: none of its documents is in the store; ingest them, or leave out --gold")
    if silver.method in ("cos98", "auto"):
        harmoniser = replace(harmoniser, frequencies=corpus_frequencies(engine, store))
    if silver.method in ("learned", "auto"):
        compared = fetching.sample(engine, store, silver.sources, SAMPLE_DOCUMENTS)
        ballots = (ballot for document, own in compared.values() for ballot in ballots_of(document.text, own))
        harmoniser = replace(harmoniser, reliability=Reliability.fit(ballots))
    if silver.method == "auto":
        scores = {
            method: replace(harmoniser, method=method).score(with_gold if gold else compared, gold)
            for method in METHODS
        }
        if gold and not any(scores.values()):
            raise BionerError(
                f"{gold.name}: no method finds any of its mentions; check that it fits the store's text and types"
            )
        harmoniser = replace(harmoniser, method=max(scores, key=scores.__getitem__))
    change.notes += harmoniser.notices()
    content = json.dumps({"harmoniser": harmoniser.as_json(), "scores": scores}, sort_keys=True)
    change.put(change.staging().write(_statistics_path(name), content.encode()))


def harmonise(change: Transaction, name: str, anew: bool = False) -> HarmoniseResult:
    started, store = time.monotonic(), change.store
    settings, statistics = store.settings_of(name), change.manifest.files[_statistics_path(name)]
    assert settings.silver
    sources = settings.silver.sources
    frozen: dict[str, Any] = json.loads(read_bytes(change.folder, statistics))
    due = [own for own in store.shards() if own.sets.keys() & {name, *sources}] if anew else store.shards_due(name)
    outcomes = []
    if due:
        staging = change.staging(f"set-{name}")
        work = change.resume(
            staging,
            {
                fingerprint_of(
                    settings.fingerprint, statistics.checksum, own.checksums(name, *sources), revisions_of(own, sources)
                ): own
                for own in due
            },
        )
        merging = _Merging(staging, name, settings, change.engine.share(Harmoniser.from_json(frozen["harmoniser"])))
        outcomes = change.run_tasks("harmonising", staging, merging.merge, work)
    if due and settings.link:
        names = {shard.name for shard in due}
        link_set(change, name, [shard for shard in store.shards() if shard.name in names])
    counts, seconds = total_counts(outcomes), round(time.monotonic() - started, 2)
    method = frozen["harmoniser"]["method"]
    return HarmoniseResult(
        name, list(sources), method, frozen["scores"], len(due), counts["documents"], counts["mentions"], seconds
    )


@dataclass(frozen=True)
class _Merging:
    staging: Staging
    name: str
    settings: SetSettings
    harmoniser: Shared[Harmoniser]

    @collection_paused()
    def merge(self, shard: Shard) -> Outcome:
        assert self.settings.silver
        sources, documents = self.settings.silver.sources, shard.read_documents(TEXT_COLUMNS)
        files, doc_ids, new = shard.read_sets(sources), documents["doc_id"].to_pylist(), None
        if files:
            merged = map(
                self.harmoniser.value.merge, documents["text"].to_pylist(), fetching.annotations_in(files, doc_ids)
            )
            new = fetching.file_of(zip(doc_ids, merged, strict=True), self.settings.fingerprint, shard)
            new = replace(new, table=with_sentences(new.table, documents))
        outcome = stage_set(self.staging, shard, self.name, shard.read_set(self.name), new)
        outcome.files = [made_from(file, revisions_of(shard, sources)) for file in outcome.files]
        outcome.counts = {"documents": new.coverage.count(shard.rows), "mentions": len(new.table)} if new else {}
        return outcome


def _completed(asked: SilverSettings, old: SilverSettings | None) -> SilverSettings:
    """Thresholds are remembered for as long as the method stays the same."""
    method = asked.method or (old.method if old else DEFAULT_METHOD)
    kept = old if old and old.method == method else asked
    sources = tuple(sorted(set(asked.sources or (old.sources if old else ()))))
    return SilverSettings(sources, method, asked.votes or kept.votes, asked.boundary_votes or kept.boundary_votes)


def _check(store: Snapshot, name: str, silver: SilverSettings, gold: "Gold | None") -> None:
    sources, methods = silver.sources, (*METHODS, "auto")
    if silver.method not in methods:
        raise UsageError(f"unknown method {silver.method!r}: use {', '.join(methods)}")
    if gold and silver.method != "auto":
        raise UsageError("--gold is for choosing a method; add --method auto")
    if silver.votes and silver.method == "learned":
        raise UsageError("the learned method counts no votes; add --method exact, nested, cos98 or centroid")
    if silver.boundary_votes and silver.method not in ("centroid", "auto"):
        raise UsageError("--boundary-votes is for centroids; add --method centroid")
    if len(sources) < 2 or name in sources:
        raise UsageError(f"--from needs two or more different annotators, and {name} cannot be one of them")
    if max(silver.votes or 0, silver.boundary_votes or 0) > len(sources):
        raise UsageError(f"{len(sources)} annotators cannot give more than {len(sources)} votes")
    for source in sources:
        store.require_current(source)
        if name in _made_from(store, [source]):
            raise UsageError(f"{source} is itself made from {name}; choose another name with --annotator")


def _made_from(store: Snapshot, names: Sequence[str]) -> set[str]:
    known = (store.manifest.sets[name] for name in names if name in store.manifest.sets)
    sources = [source for settings in known if settings.silver for source in settings.silver.sources]
    return {*sources, *_made_from(store, sources)} if sources else set()


def _statistics_path(name: str) -> str:
    return f"{layout.set_folder(name)}/{layout.SET_STATISTICS}"
