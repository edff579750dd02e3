"""Concepts and the index of their names: what an alias table, a folder of terminologies and a lexicon all become."""

import itertools
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from bioner.formats.lexicons.concept import Concept
from bioner.linking.keys import GENE, mixed
from bioner.linking.name_index import NO_CONCEPT, Entries, NameIndex, Source
from bioner.linking.name_terms import hashes_of
from bioner.linking.runs import find_sorted_hashes
from bioner.schema import ENTITY_TYPES

_CONCEPTS_AT_ONCE = 50_000

# Fields of `Concept`, in the order of `id_key`, which is a hash of the id.
CONCEPT_TABLE = pa.schema(
    [
        ("concept_id", pa.string()),
        ("name", pa.string()),
        ("entity_type", pa.string()),
        ("taxon", pa.int32()),
        ("parents", pa.list_(pa.string())),
        ("xrefs", pa.list_(pa.string())),
        ("popularity", pa.int32()),
        ("orthologue", pa.int32()),
        ("id_key", pa.int64()),
    ]
)


class Vocabulary(NamedTuple):
    concepts: pa.Table
    # Its concepts are rows of that table.
    names: NameIndex

    @classmethod
    def of(cls, concepts: Iterable[Concept], entity_types: Sequence[str] = ENTITY_TYPES) -> "Vocabulary":
        """A concept whose type is not among `entity_types` can be described, but is never found by name."""
        tables: list[pa.Table] = []
        entries, count = [], 0
        remaining = iter(concepts)
        while (batch := list(itertools.islice(remaining, _CONCEPTS_AT_ONCE))) or not tables:
            columns = {name: [getattr(concept, name) for concept in batch] for name in CONCEPT_TABLE.names[:-1]}
            keys = id_keys(pa.array(columns["concept_id"], pa.string()))
            tables.append(pa.table(columns | {"id_key": keys}, CONCEPT_TABLE))
            entries.append(_entries_of(batch, count, entity_types))
            count += len(batch)
        return cls.of_tables(pa.concat_tables(tables), entries)

    @classmethod
    def of_tables(cls, concepts: pa.Table, entries: Iterable[Entries]) -> "Vocabulary":
        order = np.argsort(concepts["id_key"].to_numpy(), kind="stable")
        names = NameIndex.of(entries, np.append(concepts["popularity"].to_numpy(), 0))
        new_rows = np.append(np.argsort(order), NO_CONCEPT).astype(np.int32)
        return cls(concepts.take(order).combine_chunks(), names._replace(concept=new_rows[names.concept]))

    def rows_of(self, concept_ids: pa.Array) -> np.ndarray:
        """The row of each id, or -1."""
        return find_sorted_hashes(self.concepts["id_key"].to_numpy(), id_keys(concept_ids))


def id_keys(concept_ids: pa.Array) -> np.ndarray:
    return mixed(hashes_of(concept_ids))


def _entries_of(concepts: list[Concept], first_row: int, entity_types: Sequence[str]) -> Entries:
    numbers = {entity_type: number for number, entity_type in enumerate(entity_types)}
    names: list[str] = []
    # For each list of names: its length, type, concept and source.
    lists: list[tuple[int, int, int, int]] = []
    for row, concept in enumerate(concepts, first_row):
        owners = [(numbers[concept.entity_type], row)] if concept.entity_type in numbers else []
        for owner in [*owners, (GENE, NO_CONCEPT)] if concept.is_protein_family else owners:
            for source, own in enumerate(([concept.name], concept.synonyms, concept.related), Source.PREFERRED):
                if own:
                    names += own
                    lists.append((len(own), *owner, source))
    sizes, *columns = np.array(lists, np.int64).reshape(-1, 4).T
    return Entries.of(pa.array(names, pa.string()), *(np.repeat(column, sizes) for column in columns))
