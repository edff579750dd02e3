"""Give a batch of mentions their concept ids."""

import functools
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bioner.errors import BionerError
from bioner.linking.aliases import AliasTable
from bioner.linking.candidates import Candidates
from bioner.linking.catalogue import Catalogue
from bioner.linking.choosing import choose
from bioner.linking.corrections import Corrections
from bioner.linking.keys import VARIANT
from bioner.linking.links import Denoted, with_links
from bioner.linking.mentions import Mentions
from bioner.linking.organisms import SPECIES_OF_STRAIN
from bioner.linking.queries import queries_of
from bioner.linking.ranker import Ranker
from bioner.linking.runs import numbered
from bioner.linking.side_effects import SideEffects
from bioner.linking.sources import LinkSources, has_linker
from bioner.linking.terminologies import open_terminologies
from bioner.linking.user_lexicons import lexicon_vocabulary
from bioner.linking.variants import variant_of
from bioner.model.folder import BUNDLED
from bioner.text.abbreviations import DefinedForms, defined_forms

_USUAL_THRESHOLD = 0.5


class Linker:
    """It keeps what it has looked up, so one thread at a time may use it."""

    def __init__(
        self,
        catalogue: Catalogue,
        ranker: Ranker,
        corrections: Corrections | None = None,
        taxon: int | None = None,
        notes: Sequence[str] = (),
    ) -> None:
        self._catalogue, self._ranker, self._corrections = catalogue, ranker, corrections
        self._taxon = SPECIES_OF_STRAIN.get(taxon or 0, taxon)
        self._candidates = Candidates(catalogue, ranker.name)
        self._side_effects = SideEffects(catalogue)
        names, self._type_names = np.array(catalogue.type_names), pa.array(catalogue.type_names)
        self._is_ranked = catalogue.uses_aliases | catalogue.uses_terminologies | catalogue.uses_lexicon
        self._thresholds = np.array([ranker.thresholds.get(name, _USUAL_THRESHOLD) for name in names], np.float32)
        linked = names[self._is_ranked].tolist()
        self._reads_variants = "variant" not in linked and (catalogue.uses_aliases | catalogue.uses_terminologies).any()
        # The types whose ids it sets, and those of the mentions that corrections may add.
        self.entity_types: tuple[str, ...] = (
            *dict.fromkeys(
                [*linked, *["variant"] * bool(self._reads_variants), *(corrections.entity_types if corrections else ())]
            ),
        )
        self.added_types = corrections.added_types if corrections else ()
        # For the user, such as how many names each file gave.
        self.notes = list(notes)

    @classmethod
    def open(cls, sources: LinkSources) -> "Linker":
        """A model without a linker of its own borrows the bundled one's, for terminologies and lexicons."""
        folder = sources.model if sources.model and has_linker(sources.model) else None
        notes, terminologies, lexicons, corrections = [], None, None, None
        if sources.terminologies:
            terminologies, counts = open_terminologies(sources.terminologies)
            notes.append(f"{sources.terminologies}: {sum(counts.values()):,} concepts")
            folder = folder or BUNDLED
        if sources.lexicons:
            lexicons, lexicon_notes = lexicon_vocabulary(sources.lexicons)
            notes += lexicon_notes
        if sources.corrections:
            corrections = Corrections.read(sources.corrections)
            notes.append(corrections.note)
        aliases = AliasTable.read(folder).vocabulary() if folder else None
        catalogue = Catalogue(terminologies, aliases, lexicons, [entity_type for entity_type, _ in sources.lexicons])
        if sources.taxon and not catalogue.may_have_genes_of(SPECIES_OF_STRAIN.get(sources.taxon, sources.taxon)):
            raise BionerError(
                f"--taxon {sources.taxon}: no gene of this species is known; fetch its genes with `bioner download "
                f"terminologies --taxon {sources.taxon} --out DIR`, and add --link DIR"
            )
        return cls(catalogue, Ranker.read(folder or BUNDLED), corrections, sources.taxon, notes)

    def link(
        self, mentions: pa.Table, texts: pa.Array, mesh: pa.Array | None = None, defined: DefinedForms | None = None
    ) -> pa.Table:
        """From and to `schema.MENTIONS`. Other types keep the ids they have.

        `mesh` lists each text's MeSH headings. `defined` has the texts' abbreviations, if the caller has found them.
        """
        texts = _whole(texts)
        if self._corrections:
            mentions = self._corrections.with_spans(mentions, texts)
        if not len(mentions):
            return mentions
        types = pc.index_in(mentions["entity_type"], self._type_names).fill_null(-1).to_numpy()
        is_ranked, is_variant = self._is_ranked[types] & (types >= 0), (types == VARIANT) & self._reads_variants
        found, mesh = [], None if mesh is None else _whole(mesh)
        for rows, own, of_texts in Mentions.of(mentions, types).in_batches(is_ranked.nonzero()[0]):
            forms = defined_forms(texts[of_texts]) if defined is None else defined.in_texts(of_texts)
            found.append(self._ranked(own, rows, texts[of_texts], None if mesh is None else mesh[of_texts], forms))
        if len(rows := is_variant.nonzero()[0]):
            found.append(_variants(mentions["mention"].take(rows).to_pylist(), rows))
        if found:
            rows = (is_ranked | is_variant).nonzero()[0]
            mentions = with_links(mentions, rows, functools.reduce(Denoted.plus, found).links(rows))
        return self._corrections.with_ids(mentions, self.concepts) if self._corrections else mentions

    def concepts(self, concept_ids: Sequence[str]) -> pa.Table:
        """A row of `schema.CONCEPTS` for each id, with nulls for what is not known."""
        table = self._catalogue.describe(concept_ids)
        is_variant = pc.match_substring_regex(table["concept_id"], "^(dbSNP|HGVS):")
        known = {"name": pa.array(map(_variant_name, concept_ids), pa.string()), "entity_type": "variant"}
        for name, values in known.items():
            table = table.set_column(
                table.column_names.index(name), name, pc.coalesce(table[name], pc.if_else(is_variant, values, None))
            )
        return self._corrections.with_names(table) if self._corrections else table

    def _ranked(
        self, mentions: Mentions, rows: np.ndarray, texts: pa.Array, mesh: pa.Array | None, defined: DefinedForms
    ) -> Denoted:
        self._candidates.make_room()
        queries = queries_of(mentions, texts, mesh, defined, self._candidates)
        answers = choose(queries, self._candidates, self._ranker, self._taxon)
        self._side_effects.decide(answers, queries, texts)
        is_sure = (answers.probability >= self._thresholds[queries.entity_type]) | answers.is_listed
        parts = (is_sure & (answers.concept >= 0))[queries.part_query].nonzero()[0]
        if len(queries.part_query) > len(mentions.text):  # two parts of a mention may name one concept
            pairs = queries.part_mention[parts] << 32 | answers.concept[queries.part_query[parts]]
            parts = parts[numbered(pairs)[0]]
        query = queries.part_query[parts]
        # Each concept's strings are fetched once, as most lie far apart in a large file.
        first, concept = numbered(answers.concept[query])
        ids, names = (self._catalogue.strings(own, answers.concept[query[first]]) for own in ("concept_id", "name"))
        return Denoted(rows[queries.part_mention[parts]], concept, answers.probability[query], ids, names)


def _variants(mentions: list[str], rows: np.ndarray) -> Denoted:
    variants = {row: own for row, own in zip(rows.tolist(), map(variant_of, mentions), strict=True) if own}
    ids = [own.concept_id for own in variants.values()]
    return Denoted(
        np.array(list(variants), np.int64),
        np.arange(len(ids)),
        np.array([own.confidence for own in variants.values()], np.float32),
        pa.array(ids, pa.string()),
        pa.array(list(map(_variant_name, ids)), pa.string()),
    )


def _variant_name(concept_id: str) -> str:
    return concept_id.partition(":")[2]


def _whole(values: pa.Array | pa.ChunkedArray) -> pa.Array:
    return values.combine_chunks() if isinstance(values, pa.ChunkedArray) else values
