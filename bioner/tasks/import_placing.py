"""The second step of an import: bring each staged record to its document's shard, and place it on the store's text.

Only ids are shuffled to find each record's shard. The records then go straight from their staged part to that shard.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bioner.engine.interface import Message, Shared
from bioner.formats.labels import joined
from bioner.garbage import collection_paused
from bioner.schema import AnnotatedDocument, Document, Mention, span_of
from bioner.scoring.annotation import Annotation
from bioner.scoring.placing import place
from bioner.scoring.stretches import seen_by
from bioner.store import quarantine
from bioner.store.changes import stage_set
from bioner.store.files import read_table
from bioner.store.manifest import StoredFile
from bioner.store.quarantine import Problem
from bioner.store.sentences import with_sentences
from bioner.store.shards import TEXT_COLUMNS, Shard
from bioner.store.staging import Outcome, Staging
from bioner.tables import packed, split_by, unpacked, with_columns
from bioner.tasks import import_reading, locating
from bioner.tasks.fetching import annotations_in, file_of

FINGERPRINT = "imported"
_RECORD = msgspec.msgpack.Decoder(AnnotatedDocument)


@dataclass(frozen=True)
class Placing:
    """The stages of one exchange, in their order: `send`, `locate`, `route` and `write`."""

    staging: Staging
    name: str
    shards: Shared[Mapping[str, Shard]]
    parts: Shared[list[StoredFile]]
    buckets: int
    entity_types: Sequence[str]
    anew: bool
    # Whether the quarantine has rows of this set, which a document's new import settles.
    has_problems: bool

    def send(self, group: Sequence[Any]) -> Iterator[Message]:
        """`group` has shards, or numbers of parts."""
        if isinstance(group[0], Shard):
            return locating.send_stored_ids(group, self.buckets)
        tables = {number: read_table(self.staging.folder, self.parts.value[number], ["doc_id"]) for number in group}
        rows = (
            with_columns(own, part=np.full(len(own), number), row=np.arange(len(own))) for number, own in tables.items()
        )
        return locating.send_wanted_ids(pa.concat_tables(rows), self.buckets)

    def locate(self, bucket: int, messages: list[locating.Ids]) -> Iterator[Message | Outcome]:
        if rows := locating.located(messages):
            is_stored = rows["shard"].is_valid()
            yield Outcome(counts={"not_in_store": len(rows["doc_id"].filter(pc.invert(is_stored)).unique())})
            rows = rows.filter(is_stored)
            yield from (
                Message(part, packed(own)) for part, own in split_by(rows.select(["row", "shard"]), rows["part"])
            )

    def route(self, part: int, messages: list[bytes]) -> Iterator[Message]:
        homes = unpacked(messages)
        records = read_table(self.staging.folder, self.parts.value[part]).take(homes["row"])
        records = with_columns(records, part=np.full(len(records), part), row=homes["row"])
        return (Message(shard, packed(own)) for shard, own in split_by(records, homes["shard"]))

    @collection_paused()
    def write(self, shard_name: str, messages: list[bytes]) -> list[Outcome]:
        """The import replaces what the set had for its documents and types, and leaves the rest."""
        shard = self.shards.value[shard_name]
        documents, old = shard.read_documents(TEXT_COLUMNS), shard.read_set(self.name)
        doc_ids = documents["doc_id"].to_pylist()
        records = unpacked(messages).sort_by([(column, "ascending") for column in ("source", "part", "row")])
        new, problems, counts = self._placed(records, dict(zip(doc_ids, documents["text"].to_pylist(), strict=True)))
        earlier = annotations_in({self.name: old} if old and not self.anew else {}, doc_ids)
        merged = (
            (doc_id, _merged(own.get(self.name), new.get(doc_id))) for doc_id, own in zip(doc_ids, earlier, strict=True)
        )
        file = file_of(((doc_id, own) for doc_id, own in merged if own), FINGERPRINT, shard)
        outcome = stage_set(
            self.staging, shard, self.name, old, replace(file, table=with_sentences(file.table, documents))
        )
        outcome.parts += quarantine.stage_problems(
            self.staging, quarantine.set_owner(self.name), problems, new if self.has_problems else ()
        )
        outcome.counts = {**counts, "documents": len(new), "imported": sum(len(own.mentions) for own in new.values())}
        return [outcome]

    def _placed(
        self, records: pa.Table, texts: Mapping[str, str]
    ) -> tuple[dict[str, Annotation], list[Problem], Counter[str]]:
        found: dict[str, list[Annotation]] = defaultdict(list)
        problems, counts = [], Counter[str]()
        for doc_id, source, content in zip(
            *records.select(import_reading.PART.names).to_pydict().values(), strict=True
        ):
            record = _RECORD.decode(content)
            record.mentions = [mention for mention in record.mentions if mention.entity_type in self.entity_types]
            placed, unplaced, stretches = place(record, Document(doc_id, texts[doc_id]))
            found[doc_id].append(Annotation(self.entity_types, placed, stretches))
            if unplaced or record.rejected:
                problems += [Problem(doc_id, source, *fault) for fault in record.rejected]
                problems += [_unplaced(doc_id, source, mention) for mention in unplaced]
                counts.update(unplaced=len(unplaced), faulty=len(record.rejected))
        return {doc_id: self._joined(own) for doc_id, own in found.items()}, problems, counts

    def _joined(self, pieces: list[Annotation]) -> Annotation:
        """A document may come in several records, such as one for each passage."""
        if len(pieces) == 1 and not pieces[0].mentions:
            return pieces[0]
        mentions = joined([one for piece in pieces for one in piece.mentions])
        return Annotation(self.entity_types, mentions, seen_by(1, [piece.stretches for piece in pieces]))


def _merged(old: Annotation | None, new: Annotation | None) -> Annotation | None:
    if not (old and new and (kept := [name for name in old.entity_types if name not in new.entity_types])):
        return new or old
    mentions = [*(mention for mention in old.mentions if mention.entity_type in kept), *new.mentions]
    stretches = {name: old.stretches_for(name) for name in kept}
    return Annotation([*kept, *new.entity_types], sorted(mentions, key=span_of), new.stretches, stretches)


def _unplaced(doc_id: str, source: str, mention: Mention) -> Problem:
    span = f"{mention.entity_type} {mention.mention!r} at {mention.start_char}-{mention.end_char}"
    return Problem(
        doc_id, source, mention.start_char, f"document {doc_id}: the {span} has no sure place in the store's text"
    )
