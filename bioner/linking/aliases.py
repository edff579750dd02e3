"""A model's alias table: for the strings of its training text, in how many documents each stood for which concept."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from bioner.linking.concept_names import shown_names
from bioner.linking.name_index import NO_CONCEPT, Entries, Source
from bioner.linking.sources import ALIASES_FILE, CONCEPTS_FILE
from bioner.linking.vocabulary import CONCEPT_TABLE, Vocabulary, id_keys
from bioner.model.folder import damaged
from bioner.schema import ENTITY_TYPES

COUNTS = ("gold", "machine", "silver")

# `concept_id` is null where the string stood for no single concept. `gold` counts labels by people, `machine` those of
# another system, and `silver` bioner's own links in unlabelled text.
ALIASES = pa.schema(
    [*((name, pa.string()) for name in ("entity_type", "name", "concept_id")), *((name, pa.int32()) for name in COUNTS)]
)
# `standing` is 3 if the terminologies had the string as the concept's preferred name, 2 as a synonym, 1 as related.
STORED_ALIASES = ALIASES.append(pa.field("standing", pa.int8()))
ALIAS_CONCEPTS = pa.schema(map(CONCEPT_TABLE.field, ("concept_id", "name", "entity_type", "taxon", "orthologue")))


class AliasTable(NamedTuple):
    aliases: pa.Table
    concepts: pa.Table

    @classmethod
    def read(cls, folder: Path) -> "AliasTable":
        try:
            aliases, concepts = (
                pq.ParquetFile(folder / name).read(use_threads=False) for name in (ALIASES_FILE, CONCEPTS_FILE)
            )
            return cls(aliases.cast(STORED_ALIASES), concepts.cast(ALIAS_CONCEPTS))
        except (OSError, ValueError, pa.ArrowException) as error:
            raise damaged(folder, error) from error

    def write(self, folder: Path) -> None:
        for table, name in ((self.aliases, ALIASES_FILE), (self.concepts, CONCEPTS_FILE)):
            ordered = table.sort_by([(column, "ascending") for column in ("entity_type", "concept_id", "name")])
            pq.write_table(ordered, folder / name, compression="zstd", compression_level=19)

    def vocabulary(self) -> Vocabulary:
        """A concept's popularity is the sum of its counts."""
        aliases, concepts = self.aliases, self.concepts
        rows = pc.index_in(aliases["concept_id"], concepts["concept_id"]).fill_null(NO_CONCEPT).to_numpy()
        types = pc.index_in(aliases["entity_type"], pa.array(ENTITY_TYPES)).to_numpy()
        counts = np.stack([aliases[name].to_numpy() for name in COUNTS], axis=1)  # [aliases, sources]
        standing = aliases["standing"].to_numpy()[:, None] == Source.RELATED + 1 - np.arange(
            Source.PREFERRED, len(Source)
        )
        evidence = np.concatenate([counts, standing], axis=1)
        alias, source = np.nonzero(evidence)
        names = aliases["name"].take(alias).combine_chunks()
        entries = Entries.of(names, types[alias], rows[alias], source, evidence[alias, source])

        lists = pa.repeat(pa.scalar([], pa.list_(pa.string())), len(concepts))
        columns = {
            **dict(zip(concepts.column_names, concepts.columns, strict=True)),
            "name": shown_names(concepts, aliases),
            "parents": lists,
            "xrefs": lists,
            "popularity": np.bincount(rows + 1, counts.sum(axis=1), len(concepts) + 1)[1:].astype(np.int32),
            "id_key": id_keys(concepts["concept_id"].combine_chunks()),
        }
        return Vocabulary.of_tables(pa.table(columns, CONCEPT_TABLE), [entries])
