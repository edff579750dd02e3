"""Carry the verdicts out: stage each shard without the records that leave, and let mentions follow their text."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bioner.engine.interface import Message, Shared
from bioner.formats.names import MEMBER_MARK
from bioner.ingest.shard_writer import stage_shard
from bioner.store import changes, layout
from bioner.store.annotation_files import AnnotationFile, Coverage, Stretches
from bioner.store.changes import change_rows, stage_changes
from bioner.store.files import read_table
from bioner.store.quarantine import RECORDS, Problem, set_owner, stage_problems
from bioner.store.shards import Shard
from bioner.store.staging import Outcome, Staging, keeping_facts
from bioner.tables import flags, packed, rows_among, split_by, unpacked, with_columns

KEPT_BACK_KEYS, KEPT_BACK_DOCUMENTS = "kept-back-keys", "kept-back-documents"


class Handover(NamedTuple):
    """From an old shard to a new one: what one set had for the documents that the new shard now holds."""

    annotator: str
    fingerprint: str
    # The mentions and coverage of the documents whose text is the same.
    mentions: bytes
    coverage: Coverage
    # The covered documents whose text has changed.
    outdated: frozenset[str]


class ShardSize(NamedTuple):
    """From a new shard to itself."""

    documents: int


@dataclass(frozen=True)
class Rewriting:
    staging: Staging
    shards: Shared[Mapping[str, Shard]]
    new_shards: frozenset[str]
    imported_sets: frozenset[str]

    def rewrite(self, name: str, messages: list[bytes]) -> Iterator[Message | Outcome]:
        shard, verdicts = self.shards.value[name], unpacked(messages).sort_by("row")
        keys = read_table(shard.folder, shard.keys)
        verdicts = with_columns(
            verdicts, **{own: keys[own].take(verdicts["row"]) for own in ("doc_id", "source", "position")}
        )
        outcome, size = self._stage_rows(shard, keys, verdicts)
        changed = verdicts.filter(verdicts["change"].is_valid())
        feed = [change_rows(own["doc_id"], change) for change, own in split_by(changed, changed["change"])]
        if name in self.new_shards:
            yield Message(name, ShardSize(size))

        leaving = verdicts.filter(flags(verdicts["leaves"]) & ~flags(keys["deleted"].take(verdicts["row"])))
        doc_ids = frozenset(leaving["doc_id"].to_pylist())
        replaced = leaving.filter(leaving["successor_shard"].is_valid())
        removed = doc_ids.difference(replaced["doc_id"].to_pylist())
        for annotator, file in shard.read_sets(list(shard.sets) if doc_ids else []).items():
            affected = file.only(doc_ids)
            yield from _handovers(annotator, affected, replaced)
            gone = affected.coverage.any_among(removed)
            feed.append(change_rows(gone, changes.REMOVED, annotator))
            if annotator in self.imported_sets:
                outdated = replaced.filter(pc.invert(replaced["same_text"]))["doc_id"]
                lost = list(_lost_mentions(annotator, rows_among(affected.table, outdated)))
                outcome.parts += stage_problems(self.staging, set_owner(annotator), lost, settled=removed)
                outcome.counts["lost"] += len(lost)
            if not size:
                outcome.removed.append(shard.sets[annotator].path)
            elif affected.coverage.any_among(doc_ids):
                staged = self.staging.write_set(annotator, name, file.without(doc_ids), size)
                outcome.files.append(keeping_facts(staged, shard.sets[annotator], revision=True))
        outcome.parts += stage_changes(self.staging, name, feed)
        yield outcome

    def _stage_rows(self, shard: Shard, keys: pa.Table, verdicts: pa.Table) -> tuple[Outcome, int]:
        """The shard's keys and documents as they will be, and the number of those documents."""

        def rows_with(verdict: str) -> np.ndarray:
            return np.isin(np.arange(len(keys)), verdicts.filter(verdicts[verdict])["row"].to_numpy())

        leaves, retired, is_kept_back = map(rows_with, ("leaves", "retired", "is_kept_back"))
        has_document = ~flags(keys["deleted"])
        stays = ~leaves[has_document]
        problems = [
            Problem(
                row["source"].partition(MEMBER_MARK)[0], row["source"], row["position"], _id_is_taken(row["doc_id"])
            )
            for row in verdicts.filter(verdicts["id_is_taken"]).to_pylist()
        ]
        outcome = Outcome(parts=stage_problems(self.staging, RECORDS, problems), counts={"lost": len(problems)})
        keys_path, documents_path = (layout.table_file(own, shard.name) for own in (layout.KEYS, layout.DOCUMENTS))
        # The earlier versions stand in for a shard, and must be copied to become one.
        is_in_place = shard.keys.path == keys_path
        if is_in_place and not leaves.any():
            return outcome, len(stays)

        # A shard that loses every document is not read, so a repair can get rid of a damaged one.
        is_rewritten = stays.any() and not (stays.all() and is_in_place)
        documents = shard.read_documents() if is_rewritten or is_kept_back.any() else None
        if documents and is_kept_back.any():
            outcome.parts.append(self.staging.write_table(f"{KEPT_BACK_KEYS}/{shard.name}", keys.filter(is_kept_back)))
            kept_back = documents.filter(is_kept_back[has_document])
            outcome.parts.append(self.staging.write_table(f"{KEPT_BACK_DOCUMENTS}/{shard.name}", kept_back))
        keys = with_columns(keys, deleted=~has_document | retired).filter(~leaves | retired)
        outcome.files = stage_shard(self.staging, shard.name, keys, documents.filter(stays) if documents else None)
        outcome.removed = [keys_path] if stays.any() else [keys_path, documents_path]
        return outcome, int(stays.sum())

    def receive(self, shard: str, messages: list[Handover | ShardSize]) -> Iterator[Outcome]:
        """Join the mentions that have followed their documents into a new shard."""
        size = next(message.documents for message in messages if isinstance(message, ShardSize))
        by_set = defaultdict(list)
        for message in messages:
            if isinstance(message, Handover):
                by_set[message.annotator].append(message)
        files, feed = [], []
        for annotator, handovers in by_set.items():
            feed.append(
                change_rows(frozenset().union(*(own.outdated for own in handovers)), changes.REMOVED, annotator)
            )
            covered: dict[str, list[str]] = defaultdict(list)
            stretches: dict[str, Stretches] = {}
            for handover in handovers:
                stretches |= handover.coverage.stretches
                for entity_type, doc_ids in handover.coverage.documents.items():
                    covered[entity_type] += doc_ids or ()
            if any(covered.values()):
                # The sort is stable, and each document's mentions come in one piece.
                table = unpacked(own.mentions for own in handovers).sort_by("doc_id")
                file = AnnotationFile(table, handovers[0].fingerprint, Coverage.of(covered, stretches, size))
                files.append(self.staging.write_set(annotator, shard, file, size))
        yield Outcome(files, parts=stage_changes(self.staging, shard, feed))


def _handovers(annotator: str, file: AnnotationFile, replaced: pa.Table) -> Iterator[Message]:
    for target, own in split_by(replaced, replaced["successor_shard"]):
        same = file.only(own.filter(own["same_text"])["doc_id"].to_pylist())
        outdated = file.coverage.any_among(own.filter(pc.invert(own["same_text"]))["doc_id"].to_pylist())
        yield Message(target, Handover(annotator, file.fingerprint, packed(same.table), same.coverage, outdated))


def _id_is_taken(doc_id: str) -> str:
    return f"the id {doc_id} belongs to a published record; give it a prefix"


def _lost_mentions(annotator: str, mentions: pa.Table) -> Iterator[Problem]:
    for row in mentions.to_pylist():
        span = f"{row['entity_type']} {row['mention']!r} at {row['start_char']}-{row['end_char']} {row['concept_ids']}"
        reason = f"the text of {row['doc_id']} changed under the {span}; import it again"
        yield Problem(row["doc_id"], f"annotator={annotator}", row["start_char"], reason)
