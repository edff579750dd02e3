"""All the concepts that one linker can give, numbered once, whichever vocabulary names them.

A sense is what a name means before a species is chosen: a gene with its orthologues, or any other concept. It has the
number of one of its concepts.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bioner.linking.families import Families
from bioner.linking.keys import GENE, VARIANT, Names, mixed
from bioner.linking.name_index import NO_CONCEPT, Hits, Source
from bioner.linking.organisms import class_bits
from bioner.linking.ranker import feature_rows, one_hot
from bioner.linking.runs import distinct, find_sorted_hashes, taken
from bioner.linking.vocabulary import Vocabulary
from bioner.schema import CONCEPTS, ENTITY_TYPES

_DEEPEST_LINEAGE = 100


class Vocabularies(NamedTuple):
    """Concepts are numbered in this order."""

    terminologies: Vocabulary
    aliases: Vocabulary
    lexicons: Vocabulary


class Catalogue:
    def __init__(
        self,
        terminologies: Vocabulary | None = None,
        aliases: Vocabulary | None = None,
        lexicons: Vocabulary | None = None,
        lexicon_types: Sequence[str] = (),
    ) -> None:
        """The `lexicon_types` get their ids from `lexicons` alone, which numbers types as `type_names` does."""
        self.type_names = type_names(lexicon_types)
        self._parts = parts = Vocabularies(*(own or Vocabulary.of([]) for own in (terminologies, aliases, lexicons)))
        self._starts = np.cumsum([0, *(len(part.concepts) for part in parts)])
        self._alias_numbers = numbers = np.append(self._numbers_of_aliases(), NO_CONCEPT)

        self.families = Families(parts.aliases.concepts)

        # [types]
        self.uses_lexicon = np.isin(self.type_names, lexicon_types)
        self.uses_aliases = np.isin(self.type_names, types_in(parts.aliases)) & ~self.uses_lexicon
        self.uses_terminologies = np.isin(self.type_names, types_in(parts.terminologies)) & ~self.uses_lexicon
        # [types, features] for the ranker: the entity type, and the kinds of vocabulary that it is linked with.
        uses = (self.uses_aliases, self.uses_terminologies, self.uses_lexicon)
        self.type_features = feature_rows(one_hot(np.arange(len(self.type_names)), VARIANT), *uses)

        # [concepts]
        self.taxon, orthologue, popularity = map(self._column, ("taxon", "orthologue", "popularity"))
        self.is_mondo = np.concatenate([pc.starts_with(part.concepts["concept_id"], "MONDO:") for part in parts])
        # The terminologies have MONDO's diseases for those that MeSH lacks.
        self.is_last_resort = self.is_mondo.copy()
        self.is_last_resort[self._starts[1] :] = False
        own_aliases = np.arange(self._starts[1], self._starts[2])
        orthologue[own_aliases[numbers[:-1] != own_aliases]] = 0
        grouped = orthologue.nonzero()[0]
        first, group = distinct(orthologue[grouped] * 2 + (grouped >= self._starts[2]))
        self.sense = np.arange(len(orthologue), dtype=np.int32)
        self.sense[grouped] = grouped[first][group]

        # [concepts], for those that number a sense. `usage` counts the training text, `popularity` a terminology's.
        self.usage, self.own_usage, self.popularity = np.zeros((3, len(orthologue)), np.int32)
        np.add.at(self.own_usage, numbers[:-1], popularity[own_aliases])
        np.add.at(self.usage, self.sense[numbers[:-1]], popularity[own_aliases])
        counted = popularity[: self._starts[1]].nonzero()[0]
        np.maximum.at(self.popularity, self.sense[counted], popularity[counted])
        self._class_bits = np.zeros(len(orthologue), np.int16)
        np.bitwise_or.at(self._class_bits, self.sense[grouped], class_bits(self.taxon[grouped]))

        pairs = mixed(self.sense[grouped].astype(np.int64) << 32 | self.taxon[grouped])
        order = distinct(pairs)[0]
        self._member_pairs, self._members = pairs[order], grouped[order]

    def __len__(self) -> int:
        return len(self.sense)

    def look_up(self, keys: np.ndarray, stricter_keys: np.ndarray, types: np.ndarray) -> Hits:
        found = []
        users = (self.uses_terminologies, self.uses_aliases, self.uses_lexicon)
        for part, uses, start in zip(self._parts, users, self._starts, strict=False):
            if len(probes := uses[types].nonzero()[0]) or part is self._parts.aliases:
                hits = part.names.look_up(keys[probes], stricter_keys[probes])
                if part is self._parts.aliases:
                    concept = self._alias_numbers[hits.concept]
                else:
                    concept = np.where(hits.concept == NO_CONCEPT, NO_CONCEPT, hits.concept + start)
                found.append(hits._replace(probe=probes[hits.probe], concept=concept))
        return found[0] if len(found) == 1 else Hits(*map(np.concatenate, zip(*found, strict=True)))

    def look_up_loosely(self, names: pa.Array, types: np.ndarray) -> Hits:
        """By their loose keys alone. Each hit's probe is its name's place."""
        keys = Names(names, types).keys
        return self.look_up(keys.loose, keys.bag, types)

    def member(self, senses: np.ndarray, taxa: np.ndarray) -> np.ndarray:
        """The gene of each sense in each species, or -1."""
        others = taken(
            self._members, find_sorted_hashes(self._member_pairs, mixed(senses.astype(np.int64) << 32 | taxa)), -1
        )
        return np.where(self.taxon[senses] == taxa, senses, others)

    def may_have_genes_of(self, taxon: int) -> bool:
        """A lexicon of genes that says nothing of species may be of any."""
        parts = self._parts[2:] if self.uses_lexicon[GENE] else self._parts[:2]
        taxa = [
            part.concepts["taxon"].to_numpy()[pc.equal(part.concepts["entity_type"], "gene").to_numpy()]
            for part in parts
        ]
        return taxon in np.concatenate(taxa) or not np.concatenate(taxa).any()

    def member_classes(self, senses: np.ndarray) -> np.ndarray:
        return self._class_bits[senses] | class_bits(self.taxon[senses])

    def strings(self, column: str, concepts: np.ndarray) -> pa.Array:
        """The `concept_id` or `name` of each concept."""
        part = self._starts.searchsorted(concepts, side="right") - 1
        if len(part) and (part == part[0]).all():
            return self._parts[part[0]].concepts[column].take(concepts - self._starts[part[0]]).combine_chunks()
        order = part.astype(np.int8).argsort(kind="stable")
        pieces = [
            chunk
            for number, vocabulary in enumerate(self._parts)
            if len(rows := concepts[part == number] - self._starts[number])
            for chunk in vocabulary.concepts[column].take(rows).chunks
        ]
        places = np.empty_like(order)
        places[order] = np.arange(len(order))
        return pa.concat_arrays(pieces).take(places) if pieces else pa.array([], pa.string())

    def numbers(self, concept_ids: pa.Array) -> np.ndarray:
        """Of each id, or -1. A lexicon's concept comes before a terminology's, and that before an alias table's."""
        numbers = np.full(len(concept_ids), -1)
        for place in (1, 0, 2):
            rows = self._parts[place].rows_of(concept_ids)
            numbers = np.where(rows >= 0, rows + self._starts[place], numbers)
        return numbers

    def describe(self, concept_ids: Sequence[str]) -> pa.Table:
        """As `schema.CONCEPTS`."""
        terminologies, aliases, lexicons = (_records(part, concept_ids) for part in self._parts)
        # A taxon lists only its own parent.
        parent_of: dict[str, list[str]] = {}
        wanted = {concept_id for concept_id, row in terminologies.items() if row["entity_type"] == "species"}
        while wanted:
            found = _records(self._parts.terminologies, sorted(wanted))
            parent_of |= {taxon: found[taxon]["parents"] if taxon in found else [] for taxon in wanted}
            wanted = {parent for taxon in wanted for parent in parent_of[taxon]} - parent_of.keys()
        rows = []
        for concept_id in concept_ids:
            row = {"concept_id": concept_id}
            for known in (aliases, terminologies, lexicons):
                row |= {name: value for name, value in known.get(concept_id, {}).items() if value}
            lineage = list(parent_of.get(concept_id, ()))
            while lineage and parent_of[lineage[-1]] and len(lineage) < _DEEPEST_LINEAGE:
                lineage += parent_of[lineage[-1]]
            taxon = f"NCBITaxon:{row['taxon']}" if "taxon" in row else None
            lists = {"parents": lineage or row.get("parents", []), "xrefs": row.get("xrefs", [])}
            rows.append(row | {"taxon": taxon} | (lists if concept_id in terminologies or "xrefs" in row else {}))
        return pa.Table.from_pylist(rows, CONCEPTS)

    def _column(self, name: str) -> np.ndarray:
        return np.concatenate([part.concepts[name].to_numpy() for part in self._parts])

    def _numbers_of_aliases(self) -> np.ndarray:
        """A concept of the alias table is the terminologies' own if they have it."""
        terminologies, aliases = self._parts.terminologies, self._parts.aliases.concepts
        rows = find_sorted_hashes(terminologies.concepts["id_key"].to_numpy(), aliases["id_key"].to_numpy())
        # Each year MeSH makes some supplementary concepts descriptors, under new ids. Their names stay.
        retired = ((rows < 0) & pc.starts_with(aliases["concept_id"], "MESH:C").to_numpy()).nonzero()[0]
        if len(retired) and len(terminologies.concepts):
            types = pc.index_in(aliases["entity_type"].take(retired), pa.array(ENTITY_TYPES)).to_numpy()
            keys = Names(aliases["name"].take(retired).combine_chunks(), types).keys
            hits = terminologies.names.look_up(keys.folded, keys.exact)
            is_successor = hits.source == Source.PREFERRED
            rows[retired[hits.probe[is_successor]]] = hits.concept[is_successor]
        return np.where(rows >= 0, rows, self._starts[1] + np.arange(len(rows)))


def type_names(lexicon_types: Sequence[str]) -> tuple[str, ...]:
    return (*dict.fromkeys([*ENTITY_TYPES, *lexicon_types]),)


def types_in(vocabulary: Vocabulary) -> list[str]:
    # The rows are in the order of a hash, so a stretch of them is a fair sample. A rare type is looked for in full.
    column = vocabulary.concepts["entity_type"]
    common = pc.unique(column[:10_000]).to_pylist()
    return [name for name in ENTITY_TYPES[:-1] if name in common or pc.index(column, name).as_py() >= 0]


def _records(vocabulary: Vocabulary, concept_ids: Sequence[str]) -> dict[str, dict]:
    rows = vocabulary.rows_of(pa.array(concept_ids, pa.string()))
    return {
        row["concept_id"]: row for row in vocabulary.concepts.select(CONCEPTS.names).take(rows[rows >= 0]).to_pylist()
    }
