"""What the vocabularies say for each sense that a string may have, as features for the ranker."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bioner.linking.capitals import in_plain_case
from bioner.linking.catalogue import Catalogue
from bioner.linking.keys import DISEASE, GENE, Names
from bioner.linking.matches import BAG, EXACT, FOLDED, LOOSE, PART, Matches, matches_of
from bioner.linking.name_index import NO_CONCEPT, Source
from bioner.linking.negation import are_negated
from bioner.linking.organisms import MAMMAL_BITS, class_bits, class_of
from bioner.linking.ranker import feature_rows, log_counts
from bioner.linking.runs import best_of, bits_of_any, distinct, largest, taken
from bioner.linking.shapes import are_bacterial_symbols, shapes_of
from bioner.linking.word_classes import GREEK_LETTERS

_LEVELS = PART + 1
_GREEK_NAME = f"({'|'.join(GREEK_LETTERS)})"
# What one document of each of the alias table's sources is worth, where their counts are pooled.
_WORTH = np.array([3, 1, 0.5], np.float32)
# With so many gold documents, and half of all, it is a convention that "AKT" stands for AKT1.
_LEAST_GOLD_FOR_A_MEMBER = 5
# So many gold documents may give a heading another concept by mistake, as one gives "tetanus" that of tetany.
_MOST_SLIPS = 2
# A gold document that gives a name no single gene has two votes, and one of another system's has one.
_LEAST_VOTES_FOR_A_FAMILY = 2


class Evidence(NamedTuple):
    """Each field has an entry for each pair of a string and a sense, in the order of the strings."""

    string: np.ndarray
    sense: np.ndarray
    # The concept of that sense whose name fits best.
    member: np.ndarray
    # The classes of organism in which a gene has this name, and those in which it is written just so.
    named_in: np.ndarray
    written_in: np.ndarray
    # [pairs, 3] how often the training text meant the human, the mouse and the rat gene by just this string.
    uses: np.ndarray
    # Whether the whole string is one of its names, and whether that is beyond doubt for a lexicon of the user's.
    is_whole: np.ndarray
    is_listed: np.ndarray
    # Whether the whole string matches a name by any key.
    is_close: np.ndarray
    # Unless it is an acronym: 2 if it is the sense's heading in MeSH, 1 if a disease's entry term, or 0.
    rank_in_mesh: np.ndarray
    # Whether it is the sense's heading, and too few gold documents say otherwise to make that a convention.
    is_unopposed: np.ndarray
    # Whether the training text takes it for a family, and only a terminology's alias gives it to this gene.
    is_family_alias: np.ndarray
    # Whether it is written as the genes of bacteria are, and nothing but an alias gives it to this gene of a mammal.
    is_bacterial_alias: np.ndarray
    # [pairs, 3] how much the training text and the literature use the sense, and whether it is a last resort.
    sense_features: np.ndarray
    features: np.ndarray


def gather_evidence(catalogue: Catalogue, strings: pa.Array, types: np.ndarray) -> tuple[Evidence, np.ndarray]:
    """Also gives [strings, fields of `Shapes`]."""
    names = Names(in_plain_case(strings, types), types)
    written = shapes_of(names.plain, names.sizes)
    shapes = feature_rows(*written)
    found = matches_of(catalogue, names, types)
    of_string = _tally(found, found.string, len(strings))
    is_unlinked = found.concept == NO_CONCEPT
    unlinked, found = found.select(is_unlinked.nonzero()[0]), found.select((~is_unlinked).nonzero()[0])
    against = _tally(unlinked, unlinked.string, len(strings))

    senses = catalogue.sense[found.concept]
    first, pair = distinct(found.string * len(catalogue) + senses)
    string, sense = found.string[first], senses[first]
    tally = _tally(found, pair, len(first))  # [pairs, levels, sources]
    counts, is_listed = tally[:, :, : Source.PREFERRED], tally[:, :, Source.PREFERRED :] > 0
    is_named = is_listed[:, :, 0] | is_listed[:, :, 1] | is_listed[:, :, 2]  # [pairs, levels]
    rivals = np.stack([np.bincount(string, column, len(strings)) for column in is_named.T], 1)  # [strings, levels]
    totals, all_gold = _pooled(of_string), of_string[string, BAG, Source.GOLD]
    share = largest(found.share, pair, len(first))
    sense_features = feature_rows(
        log_counts(catalogue.usage[sense]) / 3,
        log_counts(catalogue.popularity[sense]) / 3,
        catalogue.is_last_resort[sense],
    )
    string_features = feature_rows(
        log_counts(totals),
        _pooled(against) / (totals + 0.5),
        log_counts(against[:, BAG, : Source.PREFERRED]),
        against[:, BAG, Source.PREFERRED] + against[:, BAG, Source.SYNONYM] > 0,
        log_counts(rivals),
        largest(share, string, len(strings)),
        shapes,
        catalogue.type_features[types],
    )
    features = feature_rows(
        log_counts(counts).reshape(-1, _LEVELS * len(_WORTH)),
        is_listed.reshape(-1, _LEVELS * 3),
        _pooled(tally) / (totals[string] + 0.5),
        counts[:, BAG, Source.GOLD] / (all_gold + 0.5),
        share,
        sense_features,
        string_features.take(string, 0),
    )

    of_genes = (types.take(found.string) == GENE).nonzero()[0]
    member, named_in, written_in, uses = _by_species(catalogue, found.select(of_genes), pair[of_genes], sense)

    closest = PART - largest(PART - found.level, pair, len(first))
    is_whole = closest <= BAG
    kind, is_spelt_out = types[string], (~written.is_short & ~written.is_upper)[string]
    is_heading, is_entry_term = (is_listed[:, FOLDED, :2] | is_listed[:, BAG, :2]).T
    has_few_rivals = all_gold - counts[:, BAG, Source.GOLD] <= _MOST_SLIPS
    # A chemical's heading counts for less, as MeSH's "Alcohols" is a class, and gold's "alcohol" is ethanol.
    is_chemical_heading = is_listed[:, FOLDED, 0] & has_few_rivals
    rank = np.where(kind == DISEASE, np.maximum(2 * is_heading, is_entry_term), 2 * is_chemical_heading)
    rank_in_mesh = rank * (is_spelt_out & (kind <= DISEASE) & ~catalogue.is_mondo[sense])
    is_unopposed = (rank_in_mesh == 2) & has_few_rivals
    from_lexicon, is_gene = catalogue.uses_lexicon[kind], kind == GENE
    is_preferred = np.where(from_lexicon, is_heading, is_listed[:, EXACT, 0])
    is_sure = from_lexicon & is_whole & (~is_gene | is_preferred | is_named[:, EXACT])
    # How often each source gave this gene the name, in any spelling. Silver only echoes the terminologies.
    gold, machine, silver = (counts[:, FOLDED] + counts[:, LOOSE]).T
    is_alias = is_gene & ~from_lexicon & ~is_listed[:, FOLDED, 0] & (gold + machine == 0)
    family_votes = 2 * against[:, BAG, Source.GOLD] + against[:, BAG, Source.MACHINE]
    is_family_alias = is_alias & (silver == 0) & (family_votes[string] >= _LEAST_VOTES_FOR_A_FAMILY)
    is_bacterial_alias = is_alias & (named_in & MAMMAL_BITS != 0) & ~written.is_upper[string]
    is_bacterial_alias[is_bacterial_alias] = are_bacterial_symbols(names.plain.take(string[is_bacterial_alias]))
    evidence = Evidence(
        *(string, sense, member, named_in, written_in, uses, is_whole, is_sure, closest < PART, rank_in_mesh),
        *(is_unopposed, is_family_alias, is_bacterial_alias, sense_features, features),
    )
    is_convention = counts[:, BAG, Source.GOLD] >= np.maximum(_LEAST_GOLD_FOR_A_MEMBER, all_gold / 2)
    is_family = catalogue.families.lack_their_number(names.keys)[string] & ~is_convention
    is_ruled_out = (is_family | catalogue.families.are_listed(names.keys)[string]) & ~is_preferred
    unvouched = (~(is_named[:, FOLDED] | is_named[:, BAG])).nonzero()[0]
    is_ruled_out[unvouched] |= are_negated(catalogue, names, types, string[unvouched], sense[unvouched])
    if catalogue.uses_lexicon[GENE]:
        # With no counts to go by, "alpha-SMA" would get the gene with the alias "ASMA", and "Abeta" that with "A-BETA".
        has_greek, is_slight = (
            pc.match_substring_regex(names.plain, pattern).to_numpy(zero_copy_only=False)[string]
            for pattern in (_GREEK_NAME, f"^.-?{_GREEK_NAME}$")
        )
        is_by_chance = (has_greek & is_named[:, FOLDED] & ~is_named[:, LOOSE]) | (is_slight & ~is_named[:, EXACT])
        is_ruled_out |= is_gene & is_by_chance & ~is_preferred
    kept = (~is_ruled_out).nonzero()[0]
    return Evidence(*(column.take(kept, 0) for column in evidence)) if len(kept) < len(string) else evidence, shapes


def _by_species(catalogue: Catalogue, genes: Matches, pair: np.ndarray, sense: np.ndarray) -> tuple[np.ndarray, ...]:
    """The fields of `Evidence` from `member` to `uses`. Only a gene's sense has several members."""
    fit = (_LEVELS - genes.level) * 1e6 + (genes.source == Source.PREFERRED) * 1e5 + np.minimum(genes.times, 1e4)
    # Among equals the lowest concept wins, whatever order the names came in.
    best = best_of(fit - genes.concept / len(catalogue), pair, len(sense))
    member = np.where(best >= 0, taken(genes.concept, best), sense)
    taxon, is_exact = catalogue.taxon.take(genes.concept), genes.level == EXACT
    bits, classes = class_bits(taxon), class_of(taxon)
    named_in, written_in = (bits_of_any(own, pair, len(sense)) for own in (bits, bits * is_exact))
    used = (is_exact & (genes.source < Source.PREFERRED) & (classes < 3)).nonzero()[0]
    uses = np.bincount(pair[used] * 3 + classes[used], genes.times[used], len(sense) * 3).reshape(-1, 3)
    return member, named_in, written_in, uses


def _tally(found: Matches, owners: np.ndarray, count: int) -> np.ndarray:
    """[count, levels, sources]. What matches by a stricter key counts for the looser one too."""
    cells = (owners * _LEVELS + found.level) * len(Source) + found.source
    tally = np.zeros((count, _LEVELS, len(Source)), np.float32)
    np.add.at(tally.reshape(-1), cells, found.times.astype(np.float32))
    tally[:, FOLDED] += tally[:, EXACT]
    tally[:, LOOSE] += tally[:, BAG]
    return tally


def _pooled(tally: np.ndarray) -> np.ndarray:
    return tally[:, :, 0] * _WORTH[0] + tally[:, :, 1] * _WORTH[1] + tally[:, :, 2] * _WORTH[2]
