"""Bring another system's annotations, or gold, into a store, on the store's own text."""

import time
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import partial

import msgspec

from bioner.engine.interface import shard_groups
from bioner.errors import BionerError, UsageError
from bioner.formats.labels import entity_type_of
from bioner.schema import ENTITY_TYPES
from bioner.store import layout, quarantine
from bioner.store.changes import stage_set
from bioner.store.quarantine import Failure
from bioner.store.settings import ImportSettings, SetSettings
from bioner.store.shards import Shard
from bioner.store.staging import Outcome, Staging, total_counts
from bioner.store.transaction import Transaction
from bioner.tasks import import_reading, locating
from bioner.tasks.import_placing import FINGERPRINT, Placing
from bioner.tasks.import_reading import AnnotatedFile, ImportReader
from bioner.tasks.link import link_set
from bioner.tasks.upkeep import forget_problems


@dataclass(frozen=True)
class DocumentCounts:
    read: int
    in_store: int
    not_in_store: int


@dataclass(frozen=True)
class MentionCounts:
    read: int
    imported: int
    # Those that have no sure place in the store's text, and those that do not even fit their own.
    unplaced: int
    faulty: int


@dataclass(frozen=True)
class ImportResult:
    annotator: str
    documents: DocumentCounts
    mentions: MentionCounts
    mentions_with_unknown_ids: int
    # The first of the files that could not be read, which number `files_failed`.
    failures: list[Failure]
    seconds: float
    files_failed: int
    files_opened: int = 0
    files_skipped: int = 0


def import_annotations(
    change: Transaction,
    name: str,
    batches: Sequence[Iterable[AnnotatedFile]],
    command: ImportSettings,
    anew: bool = False,
    only_shards: Collection[str] | None = None,
) -> ImportResult:
    started, store, engine, staging = time.monotonic(), change.store, change.engine, change.staging(f"set-{name}")
    read = engine.map("reading", ImportReader(staging, name, command.labels).read, batches)
    counts = total_counts(read)
    failures = quarantine.failures_in(staging, read)
    if failures and anew:
        raise BionerError(f"{failures[0].source}: {failures[0].reason}. The set {name} is as it was")
    if anew:
        forget_problems(change, name)
    change.take(read)

    mentioned = sorted(key.removeprefix("type/") for key in counts if key.startswith("type/"))
    # Without --types, the files are taken to have looked for every type that any of them mentions.
    entity_types = _types_asked_for(command, mentioned) or mentioned
    if only_shards is None and not failures:
        _check_types(entity_types, mentioned, store.entity_types(name) if name in change.manifest.sets else [])
    shards = {own.name: own for own in store.shards() if only_shards is None or own.name in only_shards}
    parts = [part for outcome in read for part in outcome.parts if part.path.startswith(f"{import_reading.KIND}/")]
    stored, wanted = sum(shard.rows for shard in shards.values()), sum(part.rows for part in parts)
    buckets = locating.buckets_for_ids(engine, stored + wanted)
    has_problems = bool(quarantine.files_of(store, quarantine.set_owner(name)))
    job = Placing(staging, name, engine.share(shards), engine.share(parts), buckets, entity_types, anew, has_problems)
    senders = [
        *locating.id_groups(engine, list(shards.values()), stored),
        *locating.id_groups(engine, range(len(parts)), wanted),
    ]
    width = max(buckets, len(parts) // 4)
    outcomes = engine.exchange(
        "importing", job.send, senders if parts else [], job.locate, job.route, job.write, width=width
    )
    change.take(outcomes)
    counts += total_counts(outcomes)
    # With files that failed, the run goes on so that the quarantine names them. A repair may ask for no document.
    if not (counts["documents"] or failures) and only_shards is None:
        raise BionerError(
            f"{command.files[0]}: none of its documents is in the store ({counts['not_in_store']:,} read), so nothing "
            "was imported; ingest them first, or check that their ids are the store's"
        )

    written = {layout.name_of(file.path) for outcome in outcomes for file in outcome.files}
    if anew:
        left = [shard for shard in shards.values() if name in shard.sets and shard.name not in written]
        change.take(
            own
            for group in engine.map("dropping", partial(_drop, staging, name), shard_groups(engine, left))
            for own in group
        )
    if counts["documents"]:
        _remember(change, name, command, counts, anew)
    if counts["documents"] and change.manifest.sets[name].link:
        link_set(change, name, [shard for shard in store.shards() if shard.name in written])
    documents = DocumentCounts(
        counts["documents"] + counts["not_in_store"], counts["documents"], counts["not_in_store"]
    )
    fates = [counts[fate] for fate in ("imported", "unplaced", "faulty")]
    seconds = round(time.monotonic() - started, 2)
    return ImportResult(
        name, documents, MentionCounts(sum(fates), *fates), counts["unknown_ids"], failures, seconds, counts["failed"]
    )


def _types_asked_for(command: ImportSettings, mentioned: Collection[str]) -> list[str]:
    """--types takes the files' own labels too, such as Gene."""
    return list(
        dict.fromkeys(own if own in mentioned else entity_type_of(own, command.labels) for own in command.types)
    )


def _check_types(asked: Sequence[str], mentioned: Sequence[str], in_set: Sequence[str]) -> None:
    """A typo would leave out every mention of the type that was meant."""
    unknown = [own for own in asked if own not in (*ENTITY_TYPES, *mentioned, *in_set)]
    if unknown and (left_out := [own for own in mentioned if own not in asked]):
        raise UsageError(f"--types: the files have no type {unknown[0]}, but they have {', '.join(left_out)}")


def _remember(change: Transaction, name: str, command: ImportSettings, counts: Counter[str], anew: bool) -> None:
    old = change.manifest.sets.get(name)
    link = old.link if old and old.kind == "imported" else None
    old = old if old and not anew else SetSettings("imported", FINGERPRINT, link=link)
    change.manifest.sets[name] = msgspec.structs.replace(
        old,
        imports=(*(earlier for earlier in old.imports if earlier != command), command),
        mentions_only_as_of=change.manifest.generation if counts["without_text"] else old.mentions_only_as_of,
        has_own_concept_confidences=old.has_own_concept_confidences or bool(counts["with_concept_confidence"]),
    )


def _drop(staging: Staging, name: str, shards: Sequence[Shard]) -> list[Outcome]:
    return [stage_set(staging, shard, name, shard.read_set(name), None) for shard in shards]
