"""The species that a gene may belong to, with what its own words, its sentence and its document say for each."""

from typing import NamedTuple

import numpy as np

from bioner.linking import organisms
from bioner.linking.candidates import Candidates
from bioner.linking.keys import GENE
from bioner.linking.queries import Queries
from bioner.linking.ranker import feature_rows, log_counts, one_hot
from bioner.linking.runs import distinct, expanded, find, find_sorted, largest, taken
from bioner.linking.shapes import Shapes
from bioner.linking.species_cues import HEADING, NAMED

_SHAPES = [Shapes._fields.index(name) for name in ("is_upper", "is_lower", "is_capitalised", "has_h", "has_m", "has_r")]
_TITLE_CHARACTERS = 150
# No corpus with the species of its genes has MeSH headings, so a heading counts as so many words of the text.
_WORDS_A_HEADING = 2
# A review may name hundreds of species. Those that it names most are the ones considered.
_MOST_SPECIES = 8
_USUAL_SPECIES = np.array([organisms.HUMAN, organisms.MOUSE, organisms.RAT])
_COMMON_SPECIES = np.array([*organisms.COMMON_SPECIES, organisms.E_COLI])


class Choices(NamedTuple):
    """Each field has an entry for each pair of a gene and a species, in the order of the genes."""

    gene: np.ndarray
    taxon: np.ndarray
    # The gene in that species, or -1 if none is known.
    concept: np.ndarray
    features: np.ndarray


def species_choices(queries: Queries, query: np.ndarray, candidate: np.ndarray, candidates: Candidates) -> Choices:
    """`query` lists some queries of genes in ascending order, and `candidate` has the record of each one's sense."""
    catalogue, cues, text = candidates.catalogue, queries.cues, queries.text[query]
    first, group = distinct(cues.text << 32 | cues.taxon)
    group_text, group_taxon = cues.text[first], cues.taxon[first]
    counts = np.bincount(group * (HEADING + 1) + cues.kind, minlength=len(first) * (HEADING + 1)).reshape(
        -1, HEADING + 1
    )
    counts[:, NAMED] += _WORDS_A_HEADING * counts[:, HEADING]
    is_in_title = np.bincount(group, (cues.kind == NAMED) & (cues.start < _TITLE_CHARACTERS), len(first)) > 0

    by_count = np.lexsort((-counts[:, NAMED], group_text))
    starts, ends = group_text.searchsorted(text), group_text.searchsorted(text, side="right")
    in_text, place = expanded(starts, np.minimum(ends, starts + _MOST_SPECIES))
    each = np.arange(len(query))
    usual = _USUAL_SPECIES.repeat(len(query))
    usual *= catalogue.member(np.concatenate([candidate["sense"]] * len(_USUAL_SPECIES)), usual) >= 0
    taxa = np.concatenate(
        [group_taxon[by_count[place]], queries.own_taxon[query], catalogue.taxon[candidate["member"]], usual]
    )
    pairs = (np.concatenate([in_text, *[each] * 5]) << 32 | taxa)[taxa > 0]
    gene, taxon = np.divmod(pairs[distinct(pairs)[0]], 1 << 32)
    concept = catalogue.member(candidate["sense"][gene], taxon)

    own_group = find_sorted(group_text << 32 | group_taxon, text[gene] << 32 | taxon)
    own_counts = np.append(counts[:, :HEADING], np.zeros((1, HEADING)), axis=0)[own_group]  # [choices, kinds]
    all_counts = np.array([np.bincount(gene, column, len(query)) for column in own_counts.T]).T
    nearness = _nearness(queries, query, gene, own_group, group)
    bits, own_taxon = organisms.class_bits(taxon), queries.own_taxon[query][gene]
    uses = candidate["uses"][gene]
    own_uses = (uses * one_hot(organisms.class_of(taxon), uses.shape[1])).sum(axis=1)
    # What a lexicon lacks says nothing about the text.
    knows_more = not catalogue.uses_lexicon[GENE]
    features = feature_rows(
        one_hot(organisms.class_of(taxon), organisms.CLASS_COUNT),
        find(_COMMON_SPECIES, taxon) >= 0,
        log_counts(own_counts),
        log_counts(all_counts).take(gene, 0),
        own_counts[:, NAMED] / (all_counts[gene, NAMED] + 0.5),
        taken(is_in_title, own_group),
        nearness,
        *(largest(column, gene, len(query))[gene] for column in nearness.T),
        own_taxon == taxon,
        own_taxon > 0,
        (concept >= 0) & knows_more,
        (candidate["named_in"][gene] & bits != 0) & knows_more,
        (candidate["written_in"][gene] & bits != 0) & knows_more,
        np.full(len(gene), knows_more),
        own_uses / (uses.sum(axis=1) + 2),
        log_counts(uses.sum(axis=1)) / 3,
        log_counts(taken(catalogue.own_usage, concept)) / 3,
        taken(catalogue.own_usage, concept) / (catalogue.usage[candidate["sense"][gene]] + 2),
        _spelling(queries, query, candidates).take(gene, 0),
    )
    return Choices(gene, taxon, concept, features)


def _nearness(
    queries: Queries, query: np.ndarray, gene: np.ndarray, own_group: np.ndarray, group: np.ndarray
) -> np.ndarray:
    """[choices, 3] how often the species is in a mention's sentence, and how closely it precedes and follows one."""
    cues, mentions = queries.cues, queries.mentions
    places = np.concatenate([[-(1 << 62)], np.sort(group << 32 | cues.start), [1 << 62]])
    gene_of_query = np.full(len(queries.text), -1)
    gene_of_query[query] = np.arange(len(query))
    mention_gene = gene_of_query[queries.part_query]
    rows, mention_gene = queries.part_mention[mention_gene >= 0], mention_gene[mention_gene >= 0]
    cued = (own_group >= 0).nonzero()[0]
    owner, choice = expanded(
        *(gene[cued].searchsorted(np.arange(len(query)), side)[mention_gene] for side in ("left", "right"))
    )
    choice, rows = cued[choice], rows[owner]

    base = own_group[choice] << 32
    after = places.searchsorted(base | mentions.end[rows])
    before, after = places[after - 1] - base, places[after] - base
    is_before, is_after = before >= mentions.sentence_start[rows], after < mentions.sentence_end[rows]
    gap_before, gap_after = np.maximum(mentions.start[rows] - before, 0), after - mentions.end[rows]
    times = np.bincount(mention_gene, minlength=len(query))[gene]
    return feature_rows(
        np.bincount(choice, is_before | is_after, len(gene)) / times,
        largest(is_before * 20 / (20 + gap_before), choice, len(gene)),
        largest(is_after * 20 / (20 + gap_after), choice, len(gene)),
    )


def _spelling(queries: Queries, query: np.ndarray, candidates: Candidates) -> np.ndarray:
    """[genes, features] how each is written, and how the genes of its document are."""
    genes = (queries.entity_type == GENE).nonzero()[0]
    shapes, text = candidates.strings.take(queries.string[genes])["shapes"][:, _SHAPES], queries.text[genes]
    shares = [
        np.bincount(text, column)[queries.text[query]] / np.bincount(text)[queries.text[query]]
        for column in shapes.T[:3]
    ]
    return feature_rows(shapes[genes.searchsorted(query)], *shares)
