"""Turn a batch of mentions into queries: one for each string of a document, so that it gets one concept there."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from bioner.linking.candidates import Candidates
from bioner.linking.definitions import definitions_of, long_forms_of
from bioner.linking.keys import CELL_LINE, GENE, SPECIES, mixed
from bioner.linking.mentions import Mentions
from bioner.linking.name_terms import hashes_of
from bioner.linking.organisms import COMMON_SPECIES
from bioner.linking.runs import best_of, find, numbered, taken
from bioner.linking.species_cues import CELLS, NAMED, Cues, cues_in_headings, cues_in_words
from bioner.text.abbreviations import DefinedForms

_NO_CUES = Cues(*np.empty((len(Cues._fields), 0), np.int64))


class Queries(NamedTuple):
    """The first fields have an entry for each query, in the order of the texts. A string is a slot, or -1 for none."""

    text: np.ndarray
    entity_type: np.ndarray
    string: np.ndarray
    # For a short form: the long form that its document defines, and the mention with which that ends.
    long_form: np.ndarray
    long_mention: np.ndarray
    # For such a mention, its short form.
    short_form: np.ndarray
    # The species that a gene's own words name, as in "mouse TREM2", or 0.
    own_taxon: np.ndarray
    # For each part of each mention, the mention and its query. Only a composite mention has several parts.
    part_mention: np.ndarray
    part_query: np.ndarray
    mentions: Mentions
    cues: Cues


def queries_of(
    mentions: Mentions, texts: pa.Array, mesh: pa.Array | None, defined: DefinedForms, candidates: Candidates
) -> Queries:
    forms = long_forms_of(mentions, defined, len(candidates.catalogue.type_names))
    # One look-up serves the mentions and their long forms, as each has a fixed cost.
    slots = candidates.slots(
        pa.concat_arrays([mentions.strings, forms.strings]),
        np.concatenate([mentions.entity_type, forms.entity_type]),
        np.concatenate([mentions.hashes, mixed(hashes_of(forms.strings))]),
    )
    slots, form_slots = slots[: len(mentions.text)], slots[len(mentions.text) :]
    cues = _cues(mentions, slots, texts, mesh, candidates)
    own_taxon = _own_taxa(mentions, cues)
    part_mention, part_slot = candidates.parts(mentions.strings, mentions.entity_type, slots)
    # The second step tells "mouse TREM2" from "TREM2".
    first, part_query = numbered(mentions.text[part_mention] << 32 | part_slot)
    if own_taxon.any():
        first, part_query = numbered(part_query << 32 | own_taxon[part_mention])
    example, string = part_mention[first], part_slot[first]
    text = mentions.text[example]

    short, long_form, long_mention = definitions_of(mentions, slots, forms, form_slots, candidates)
    keys, short_keys = text << 32 | string, mentions.text[short] << 32 | slots[short]
    as_short = find(short_keys, keys)
    as_long = find(np.where(long_mention >= 0, mentions.text[short] << 32 | long_mention, -1), keys)
    related = (taken(long_form, as_short, -1), taken(long_mention, as_short, -1), taken(slots[short], as_long, -1))
    return Queries(
        text,
        mentions.entity_type[example],
        string,
        *related,
        own_taxon[example],
        part_mention,
        part_query,
        mentions,
        cues,
    )


def _cues(
    mentions: Mentions, slots: np.ndarray, texts: pa.Array, mesh: pa.Array | None, candidates: Candidates
) -> Cues:
    """Of the texts that have genes."""
    has_genes = np.zeros(len(texts), bool)
    has_genes[mentions.text[mentions.entity_type == GENE]] = True
    if not has_genes.any():
        return _NO_CUES
    rows = (
        ((mentions.entity_type == SPECIES) | (mentions.entity_type == CELL_LINE)) & has_genes[mentions.text]
    ).nonzero()[0]
    owner, place = candidates.of(slots[rows])
    found = candidates.candidates.take(place)
    best = best_of(found["probability"] * (found["probability"] > 0.5), owner, len(rows))
    taxon = taken(candidates.catalogue.taxon[found["member"]], best)
    is_cells = mentions.entity_type[rows] == CELL_LINE
    # The common organisms are found by their words, also where the annotator does not look for species.
    kept = (taxon > 0) & (is_cells | (find(COMMON_SPECIES, taxon) < 0))
    rows = rows[kept]
    linked = Cues(
        mentions.text[rows],
        mentions.start[rows],
        mentions.end[rows],
        taxon[kept],
        np.where(is_cells[kept], CELLS, NAMED),
    )
    headings = [] if mesh is None else [cues_in_headings(mesh)]
    return Cues.joined(cues_in_words(texts, has_genes.nonzero()[0]), linked, *headings)


def _own_taxa(mentions: Mentions, cues: Cues) -> np.ndarray:
    """For each mention, the species that is named inside a gene's mention or just before it, or 0."""
    named = (cues.kind == NAMED).nonzero()[0]
    if not len(named):
        return np.zeros(len(mentions.text), np.int64)
    named = named[(cues.text << 32 | cues.end)[named].argsort(kind="stable")]
    ends = np.concatenate([[-1], (cues.text << 32 | cues.end)[named]])
    genes = (mentions.entity_type == GENE).nonzero()[0]
    text = mentions.text[genes] << 32
    last = ends.searchsorted(text | mentions.end[genes], side="right") - 1
    is_own = (ends[last] >= (text | np.maximum(mentions.start[genes] - 1, 0))) & (last > 0)
    taxa = np.zeros(len(mentions.text), np.int64)
    taxa[genes[is_own]] = cues.taxon[named[last[is_own] - 1]]
    return taxa
