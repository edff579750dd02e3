"""What the report says of each type in each set: totals, the commonest concepts, and the commonest unlinked strings."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq

from bioner.report.counting import Counts, Kind
from bioner.store import layout
from bioner.store.files import read_bytes
from bioner.store.snapshot import Snapshot
from bioner.tables import rows_among


class StringCount(NamedTuple):
    string: str
    documents: int
    mentions: int


@dataclass
class ConceptCount:
    mentions: int = 0
    # Under None are those that have no year.
    documents_by_year: Counter[int | None] = field(default_factory=Counter)
    strings: list[StringCount] = field(default_factory=list)


@dataclass
class TypeOverview:
    linked: int = 0
    # Both count mentions. Under None are those that have no year, or no confidence.
    by_year: Counter[int | None] = field(default_factory=Counter)
    by_confidence_bin: Counter[int | None] = field(default_factory=Counter)
    # The commonest first.
    concepts: dict[str, ConceptCount] = field(default_factory=dict)
    unlinked: list[StringCount] = field(default_factory=list)

    @property
    def mentions(self) -> int:
        return self.by_year.total()


class SetOverview(NamedTuple):
    types: dict[str, TypeOverview]
    # From its first year to its last, so that all of its charts have one axis.
    years: range


def overview_of(counts: Counts, annotator: str) -> SetOverview:
    def rows(kind: Kind) -> list[dict[str, Any]]:
        return counts.tables[annotator, kind].to_pylist() if (annotator, kind) in counts.tables else []

    types: dict[str, TypeOverview] = defaultdict(TypeOverview)
    for row in rows("totals"):
        own = types[row["entity_type"]]
        own.by_year[row["year"]] += row["mentions"]
        own.by_confidence_bin[row["confidence_bin"]] += row["mentions"]
        own.linked += row["mentions"] * row["is_linked"]
    for row in rows("concepts"):
        concept = types[row["entity_type"]].concepts.setdefault(row["concept_id"], ConceptCount())
        if row["mention"] is None:
            concept.documents_by_year[row["year"]] += row["documents"]
            concept.mentions += row["mentions"]
        else:
            concept.strings.append(_string_count(row))
    for row in rows("unlinked"):
        types[row["entity_type"]].unlinked.append(_string_count(row))
    years = {year for own in types.values() for year in own.by_year if year is not None}
    return SetOverview(dict(sorted(types.items())), range(min(years), max(years) + 1) if years else range(0))


def concept_names(store: Snapshot, concept_ids: Collection[str]) -> dict[str, str]:
    """Of those that have one. A gene's name is followed by its species, since many species share it."""
    concepts = _named_concepts(store, concept_ids)
    taxa = _named_concepts(store, [row["taxon"] for row in concepts if row["taxon"]])
    species = {row["concept_id"]: row["name"] for row in taxa}
    return {row["concept_id"]: _name_of(row, species) for row in concepts}


def concepts_in(overviews: Sequence[SetOverview]) -> set[str]:
    return {concept_id for overview in overviews for own in overview.types.values() for concept_id in own.concepts}


def _named_concepts(store: Snapshot, concept_ids: Collection[str]) -> list[dict[str, Any]]:
    """A batch at a time, since the table has a row for every id in use."""
    rows = []
    for file in store.files_in(layout.CONCEPTS):
        parquet = pq.ParquetFile(pa.BufferReader(read_bytes(store.folder, file)))
        for batch in parquet.iter_batches(columns=["concept_id", "name", "entity_type", "taxon"], use_threads=False):
            rows += rows_among(batch, concept_ids, "concept_id").to_pylist()
    return [row for row in rows if row["name"] is not None]


def _name_of(concept: Mapping[str, Any], species: Mapping[str, str]) -> str:
    if concept["entity_type"] == "gene" and concept["taxon"]:
        return f"{concept['name']} ({species.get(concept['taxon'], concept['taxon'])})"
    return concept["name"]


def _string_count(row: Mapping[str, Any]) -> StringCount:
    return StringCount(row["mention"], row["documents"], row["mentions"])
