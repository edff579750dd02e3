"""Turn a batch of mentions into queries: one for each string of a document, so that it gets one concept there."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bioner.linking.candidates import Candidates
from bioner.linking.keys import CELL_LINE, GENE, SPECIES, mixed
from bioner.linking.name_terms import hashes_of
from bioner.linking.organisms import SPECIES_WORDS
from bioner.linking.runs import best_of, distinct, find, taken
from bioner.linking.species_cues import CELLS, NAMED, Cues, cues_in_headings, cues_in_words
from bioner.text.abbreviations import abbreviations_in

# Where a set has no sentences, so many characters on each side stand in for one.
_HALF_A_SENTENCE = 100


class Mentions(NamedTuple):
    """Columns of `schema.MENTIONS`, in its order of rows."""

    text: np.ndarray
    start: np.ndarray
    end: np.ndarray
    sentence_start: np.ndarray
    sentence_end: np.ndarray
    entity_type: np.ndarray
    strings: pa.Array

    @classmethod
    def of(cls, table: pa.Table, types: np.ndarray) -> "Mentions":
        text, start, end = (
            table[name].to_numpy().astype(np.int64) for name in ("text_index", "start_char", "end_char")
        )
        first, last = (table[name].fill_null(-1).to_numpy() for name in ("sentence_start", "sentence_end"))
        first = np.where(first < 0, np.maximum(start - _HALF_A_SENTENCE, 0), first)
        last = np.where(last < 0, end + _HALF_A_SENTENCE, last)
        return cls(text, start, end, first, last, types.astype(np.int64), table["mention"].combine_chunks())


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
    slots = candidates.slots(mentions.strings, mentions.entity_type)
    cues = _cues(mentions, slots, texts, mesh, candidates)
    own_taxon = _own_taxa(mentions, cues)
    part_mention, part_slot = candidates.parts(slots)
    # The second step tells "mouse TREM2" from "TREM2".
    first, part_query = distinct(mentions.text[part_mention] << 32 | part_slot)
    if own_taxon.any():
        first, part_query = distinct(part_query << 32 | own_taxon[part_mention])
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
    text, short_start, short_end, long_start, long_end = abbreviations_in(texts).T
    hashes = mixed(hashes_of(mentions.strings)) + mentions.text
    shorts = _slices(texts, text, short_start, short_end)
    # "NSAIDs" defines "NSAID" too, and the other way round.
    forms = [shorts, pc.utf8_rtrim(shorts, "s"), pc.binary_join_element_wise(shorts, "s", "")]
    definition = find(np.concatenate([mixed(hashes_of(form)) + text for form in forms]), hashes)
    short = np.flatnonzero(definition >= 0)
    short = short[distinct(mentions.text[short] << 32 | slots[short])[0]]
    definition, types = definition[short] % max(len(text), 1), mentions.entity_type[short]
    long_forms = _slices(texts, text[definition], long_start[definition], long_end[definition])

    ends = (mentions.text << 32 | mentions.end) * len(candidates.catalogue.type_names) + mentions.entity_type
    inside = find(ends, (text << 32 | long_end)[definition] * len(candidates.catalogue.type_names) + types)

    # "E. coli" is short for the "Escherichia coli" of the same document.
    species = np.flatnonzero(mentions.entity_type == SPECIES)
    names = mentions.strings.take(species)
    initials = pc.replace_substring_regex(names, r"^([A-Z])[a-z]*\.? ?\b([a-z]{3,}).*", r"\1 \2")
    is_short = pc.match_substring_regex(names, r"^[A-Z][. ]").to_numpy(zero_copy_only=False)
    keys = mixed(hashes_of(initials)) + mentions.text[species]
    full = find(keys[~is_short], keys[is_short])
    in_full = slots[species[~is_short][full[full >= 0]]]
    return (
        np.append(short, species[is_short][full >= 0]),
        np.append(candidates.slots(long_forms, types), in_full),
        np.append(taken(slots, inside, -1), in_full),
    )


def _slices(texts: pa.Array, text: np.ndarray, start: np.ndarray, end: np.ndarray) -> pa.Array:
    first, rank = distinct(text)
    strings = texts.take(text[first]).to_numpy(zero_copy_only=False)[rank]
    return pa.array(
        map(str.__getitem__, strings, map(slice, start.tolist(), end.tolist())), pa.string(), size=len(text)
    )


def _cues(
    mentions: Mentions, slots: np.ndarray, texts: pa.Array, mesh: pa.Array | None, candidates: Candidates
) -> Cues:
    """Of the texts that have genes."""
    has_genes = np.zeros(len(texts), bool)
    has_genes[mentions.text[mentions.entity_type == GENE]] = True
    rows = np.flatnonzero(np.isin(mentions.entity_type, (SPECIES, CELL_LINE)) & has_genes[mentions.text])
    owner, place = candidates.of(slots[rows])
    found = candidates.candidates[place]
    best = best_of(found["probability"] * (found["probability"] > 0.5), owner, len(rows))
    taxon = taken(candidates.catalogue.taxon[found["member"]], best)
    is_cells = mentions.entity_type[rows] == CELL_LINE
    # The common organisms are found by their words, also where the annotator does not look for species.
    kept = (taxon > 0) & (is_cells | ~np.isin(taxon, list(SPECIES_WORDS)))
    rows = rows[kept]
    linked = Cues(
        mentions.text[rows],
        mentions.start[rows],
        mentions.end[rows],
        taxon[kept],
        np.where(is_cells[kept], CELLS, NAMED),
    )
    headings = [] if mesh is None else [cues_in_headings(mesh)]
    return Cues.joined(cues_in_words(texts, np.flatnonzero(has_genes)), linked, *headings)


def _own_taxa(mentions: Mentions, cues: Cues) -> np.ndarray:
    """For each mention, the species that is named inside a gene's mention or just before it, or 0."""
    named = np.flatnonzero(cues.kind == NAMED)
    named = named[np.argsort((cues.text << 32 | cues.end)[named], kind="stable")]
    ends = np.append(-1, (cues.text << 32 | cues.end)[named])
    genes = np.flatnonzero(mentions.entity_type == GENE)
    text = mentions.text[genes] << 32
    last = np.searchsorted(ends, text | mentions.end[genes], side="right") - 1
    is_own = (ends[last] >= (text | np.maximum(mentions.start[genes] - 1, 0))) & (last > 0)
    taxa = np.zeros(len(mentions.text), np.int64)
    taxa[genes[is_own]] = cues.taxon[named[last[is_own] - 1]]
    return taxa
