"""Give mentions their concept ids: as they are tagged, or later, without tagging again."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bioner.engine.worker_cache import load_once
from bioner.fingerprints import fingerprint_of
from bioner.linking.sources import LinkSources
from bioner.schema import MENTIONS
from bioner.store.changes import stage_set
from bioner.store.resources import Copies
from bioner.store.settings import LinkSettings, SetSettings
from bioner.store.shards import Shard
from bioner.store.staging import Outcome, Staging, keeping_facts, total_counts
from bioner.store.transaction import Transaction
from bioner.tables import annotation_rows, flags, with_columns

if TYPE_CHECKING:
    from bioner.linking.linker import Linker
    from bioner.text.abbreviations import DefinedForms

LINK_COLUMNS = ("concept_ids", "concept_name", "concept_confidence")


@dataclass(frozen=True)
class LinkResult:
    annotator: str
    shards: int
    mentions: int
    linked: int
    seconds: float


def linker_for(copies: Copies, link: LinkSettings) -> "Linker":
    """A worker keeps it for its next task."""
    return load_once((copies.folder.root, repr(link)), lambda: _open_linker(copies, link), "linker")[0]


def _open_linker(copies: Copies, link: LinkSettings) -> "Linker":
    from bioner.linking.linker import Linker

    model, terminologies, corrections = (
        copies.path(own) if own else None for own in (link.aliases, link.terminologies, link.corrections)
    )
    lexicons = tuple(
        (entity_type, copies.path(resource)) for entity_type, own in link.lexicons.items() for resource in own
    )
    return Linker.open(LinkSources(model, terminologies, lexicons, corrections, link.taxon))


@dataclass(frozen=True)
class Linking:
    """How one set is linked. It travels to the workers."""

    copies: Copies
    settings: SetSettings
    replace_ids: bool = False

    @property
    def linker(self) -> "Linker":
        assert self.settings.link
        return linker_for(self.copies, self.settings.link)

    def link(self, mentions: pa.Table, documents: pa.Table, defined: "DefinedForms | None" = None) -> pa.Table:
        """`mentions` is `schema.MENTIONS` for these documents."""
        if not self.settings.link:
            return mentions
        texts, mesh = documents["text"].combine_chunks(), documents["mesh"].combine_chunks()
        linked = self.linker.link(mentions, texts, mesh, defined)
        if not self._keeps_own_ids:
            return linked
        # Linking gives every id a confidence, and curators and dictionaries give none.
        is_own = pc.list_value_length(mentions["concept_ids"]).to_numpy() > 0
        if not self.settings.has_own_concept_confidences:
            is_own &= flags(mentions["concept_confidence"].is_null())
        return pa.concat_tables([linked, mentions]).take(np.arange(len(linked)) + is_own * len(linked))

    @property
    def _keeps_own_ids(self) -> bool:
        link, tagger = self.settings.link, self.settings.tagger
        has_own_ids = self.settings.kind != "tagged" or bool(tagger and tagger.lexicons)
        return has_own_ids and not (self.replace_ids or (link and (link.replace_ids or link.corrections)))


def link_set(change: Transaction, name: str, shards: Sequence[Shard], replace_ids: bool = False) -> LinkResult:
    """Link what the set has in these shards."""
    started, staging = time.monotonic(), change.staging(f"set-{name}")
    linking = Linking(Copies.of(change.store), change.manifest.sets[name], replace_ids)
    work = {
        fingerprint_of("link", linking.settings.link, replace_ids, shard.checksums(name)): shard
        for shard in shards
        if name in shard.sets
    }
    task = _Relinking(staging, name, linking).relink
    counts = total_counts(change.run_tasks("linking", staging, task, change.resume(staging, work)))
    return LinkResult(name, len(work), counts["mentions"], counts["linked"], round(time.monotonic() - started, 2))


def count_linked(mentions: pa.Table) -> int:
    return int(np.count_nonzero(pc.list_value_length(mentions["concept_ids"]).to_numpy()))


def _without_linked_ids(mentions: pa.Table) -> pa.Table:
    """The sources that gave them may be gone."""
    is_linked = mentions["concept_confidence"].is_valid()
    blanks = {
        "concept_ids": pa.scalar([], mentions["concept_ids"].type),
        "concept_name": None,
        "concept_confidence": None,
    }
    return with_columns(
        mentions, **{name: pc.if_else(is_linked, blank, mentions[name]) for name, blank in blanks.items()}
    )


@dataclass(frozen=True)
class _Relinking:
    staging: Staging
    annotator: str
    linking: Linking

    def relink(self, shard: Shard) -> Outcome:
        old, documents = shard.read_set(self.annotator), shard.read_documents(["doc_id", "text", "mesh"])
        assert old
        table = with_columns(old.table, text_index=pc.index_in(old.table["doc_id"], documents["doc_id"]))
        table = table.sort_by([(column, "ascending") for column in ("text_index", "start_char", "end_char")])
        if not self.linking.settings.has_own_concept_confidences:
            table = _without_linked_ids(table)
        linked = self.linking.link(table.select(MENTIONS.names), documents)
        if self.linking.settings.link and self.linking.settings.link.corrections:
            table = annotation_rows(linked, documents["doc_id"])
        else:
            table = with_columns(table, **{column: linked[column] for column in LINK_COLUMNS}).select(
                old.table.column_names
            )
        outcome = stage_set(self.staging, shard, self.annotator, old, replace(old, table=table))
        outcome.files = [keeping_facts(file, shard.sets[self.annotator], revision=False) for file in outcome.files]
        outcome.counts = {"mentions": len(table), "linked": count_linked(table)}
        return outcome
