"""Give a batch of mentions their concept ids."""

from collections.abc import Sequence

import pyarrow as pa

from bioner.errors import BionerError
from bioner.linking.packed import Link, PackedLinker, best_link, long_forms
from bioner.linking.sources import LinkSources, link_sources
from bioner.schema import CONCEPTS

__all__ = ["Link", "LinkSources", "Linker", "PackedLinker", "best_link", "link_sources", "long_forms"]


class Linker:
    def __init__(self, sources: LinkSources) -> None:
        if sources.terminologies or sources.corrections:
            raise BionerError("this linker reads only lexicons so far; use --link TYPE=FILE")
        self._searches = PackedLinker.read(sources.lexicons).load()
        self.entity_types: tuple[str, ...] = tuple(self._searches)
        self.added_types: tuple[str, ...] = ()
        self.notes: list[str] = []

    @classmethod
    def open(cls, sources: LinkSources) -> "Linker":
        return cls(sources)

    def link(self, mentions: pa.Table, texts: pa.Array, mesh: pa.Array | None = None) -> pa.Table:
        if not self._searches:
            return mentions
        defined = list(map(long_forms, texts.to_pylist()))
        rows = mentions.to_pylist()
        for row in rows:
            if search := self._searches.get(row["entity_type"]):
                long_form = defined[row["text_index"]].get(row["mention"])
                own, *of_long_form = search.link([row["mention"], *filter(None, [long_form])])
                row["concept_ids"] = best_link(own, of_long_form[0] if of_long_form else None)[:1]
        return pa.Table.from_pylist(rows, mentions.schema)

    def concepts(self, concept_ids: Sequence[str]) -> pa.Table:
        return pa.Table.from_pylist([{"concept_id": concept_id} for concept_id in concept_ids], CONCEPTS)
