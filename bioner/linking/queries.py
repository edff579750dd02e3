"""Turn a batch of mentions into queries: one for each string of a document, so that it gets one concept there."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bioner.linking.candidates import Candidates
from bioner.linking.keys import CELL_LINE, GENE, SPECIES, mixed
from bioner.linking.name_terms import hashes_of, utf8_of
from bioner.linking.organisms import SPECIES_WORDS
from bioner.linking.runs import best_of, find, numbered, taken
from bioner.linking.species_cues import CELLS, NAMED, Cues, cues_in_headings, cues_in_words
from bioner.text.abbreviations import defined_forms

# Where a set has no sentences, so many characters on each side stand in for one.
_HALF_A_SENTENCE = 100
_NO_DEFINITIONS = (np.empty(0, np.int64),) * 3
_NO_CUES = Cues(*np.empty((len(Cues._fields), 0), np.int64))
_COMMON_SPECIES = np.array(list(SPECIES_WORDS))


class Mentions(NamedTuple):
    """Columns of `schema.MENTIONS`, in its order of rows."""

    text: np.ndarray
    start: np.ndarray
    end: np.ndarray
    sentence_start: np.ndarray
    sentence_end: np.ndarray
    entity_type: np.ndarray
    strings: pa.Array
    hashes: np.ndarray

    @classmethod
    def of(cls, table: pa.Table, types: np.ndarray) -> "Mentions":
        text, start, end = (
            table[name].to_numpy().astype(np.int64) for name in ("text_index", "start_char", "end_char")
        )
        first, last = table["sentence_start"].to_numpy(), table["sentence_end"].to_numpy()
        if table["sentence_start"].null_count or table["sentence_end"].null_count:
            first = np.where(np.isnan(first), np.maximum(start - _HALF_A_SENTENCE, 0), first).astype(np.int64)
            last = np.where(np.isnan(last), end + _HALF_A_SENTENCE, last).astype(np.int64)
        strings = table["mention"].combine_chunks()
        return cls(text, start, end, first, last, types.astype(np.int64), strings, mixed(hashes_of(strings)))

    def only(self, rows: np.ndarray) -> "Mentions":
        return self if len(rows) == len(self.text) else Mentions._make(column.take(rows) for column in self)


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


def queries_of(mentions: Mentions, texts: pa.Array, mesh: pa.Array | None, candidates: Candidates) -> Queries:
    slots = candidates.slots(mentions.strings, mentions.entity_type, mentions.hashes)
    cues = _cues(mentions, slots, texts, mesh, candidates)
    own_taxon = _own_taxa(mentions, cues)
    part_mention, part_slot = candidates.parts(mentions.strings, mentions.entity_type, slots)
    # The second step tells "mouse TREM2" from "TREM2".
    first, part_query = numbered(mentions.text[part_mention] << 32 | part_slot)
    if own_taxon.any():
        first, part_query = numbered(part_query << 32 | own_taxon[part_mention])
    example, string = part_mention[first], part_slot[first]
    text = mentions.text[example]

    short, long_form, long_mention = _definitions(mentions, slots, texts, candidates)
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


def _definitions(
    mentions: Mentions, slots: np.ndarray, texts: pa.Array, candidates: Candidates
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each definition: a mention of its short form, and the slots of its long form and of the mention in that."""
    found = (_in_brackets(mentions, slots, texts, candidates), _by_initial(mentions, slots))
    short, long_form, long_mention = map(np.concatenate, zip(*found, strict=True))
    return short, long_form, long_mention


def _in_brackets(
    mentions: Mentions, slots: np.ndarray, texts: pa.Array, candidates: Candidates
) -> tuple[np.ndarray, ...]:
    text, long_end, shorts, longs = defined_forms(texts)
    if not len(text):
        return _NO_DEFINITIONS
    # "NSAIDs" defines "NSAID" too, and the other way round.
    forms = pa.concat_arrays([shorts, pc.ascii_rtrim(shorts, "s"), pc.binary_join_element_wise(shorts, "s", "")])
    known = mixed(hashes_of(forms)) + np.concatenate([text] * 3)
    definition = find(known, mentions.hashes + mentions.text)
    short = (definition >= 0).nonzero()[0]
    if not len(short):
        return _NO_DEFINITIONS
    short = short[numbered(mentions.text[short] << 32 | slots[short])[0]]
    definition, types = definition[short] % len(text), mentions.entity_type[short]

    ends = (mentions.text << 32 | mentions.end) * len(candidates.catalogue.type_names) + mentions.entity_type
    inside = find(ends, (text << 32 | long_end)[definition] * len(candidates.catalogue.type_names) + types)
    return short, candidates.slots(longs.take(definition), types), taken(slots, inside, -1)


def _by_initial(mentions: Mentions, slots: np.ndarray) -> tuple[np.ndarray, ...]:
    """In a document that names "Escherichia coli", "E. coli" is short for that."""
    species = (mentions.entity_type == SPECIES).nonzero()[0]
    data, offsets = utf8_of(mentions.strings)
    species = species[offsets[species + 1] - offsets[species] > 1]
    first, second = data[offsets[species]], data[offsets[species] + 1]
    is_short = (first >= ord("A")) & (first <= ord("Z")) & ((second == ord(".")) | (second == ord(" ")))
    if not is_short.any():
        return _NO_DEFINITIONS
    initials = pc.replace_substring_regex(
        mentions.strings.take(species), r"^([A-Z])[a-z]*\.? ?\b([a-z]{3,}).*", r"\1 \2"
    )
    keys = mixed(hashes_of(initials)) + mentions.text[species]
    full = find(keys[~is_short], keys[is_short])
    in_full = slots[species[~is_short][full[full >= 0]]]
    return species[is_short][full >= 0], in_full, in_full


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
    kept = (taxon > 0) & (is_cells | (find(_COMMON_SPECIES, taxon) < 0))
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
