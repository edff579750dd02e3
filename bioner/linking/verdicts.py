"""Rules that favour, doubt or rule out a sense, where gold has too few cases for the ranker to learn them."""

from typing import NamedTuple

import numpy as np
import pyarrow.compute as pc

from bioner.linking.catalogue import Catalogue
from bioner.linking.keys import DISEASE, GENE
from bioner.linking.matches import BAG, EXACT, FOLDED, LOOSE
from bioner.linking.microbial_names import are_bacterial_symbols, are_viral_proteins
from bioner.linking.name_index import Source
from bioner.linking.negation import are_negated
from bioner.linking.organisms import MAMMAL_BITS
from bioner.linking.tallies import Tallies
from bioner.linking.word_classes import GREEK_LETTERS

_GREEK_NAME = f"({'|'.join(GREEK_LETTERS)})"
# With so many gold documents, and half of all, it is a convention that "AKT" stands for AKT1.
_LEAST_GOLD_FOR_A_MEMBER = 5
# So many gold documents may give a heading another concept by mistake, as one gives "tetanus" that of tetany.
_MOST_SLIPS = 2
# A gold document that gives a name no single gene has two votes, and one of another system's has one.
_LEAST_VOTES_FOR_A_FAMILY = 2


class Official(NamedTuple):
    """Each field has an entry for each pair."""

    # Unless the string is an acronym: 2 if it is the sense's heading in MeSH, 1 if a disease's entry term, or 0.
    rank_in_mesh: np.ndarray
    # Whether it is the heading, and too few gold documents say otherwise to make that a convention.
    is_unopposed: np.ndarray


class ChanceAliases(NamedTuple):
    """For each pair, whether there is a reason to think that the gene has this name only by chance."""

    # Nothing but an alias gives it the name, and the training text takes that for a family's.
    is_family_alias: np.ndarray
    # The gene is a mammal's, and the name is that of a virus's protein, or a mere alias in the style of bacteria.
    is_microbial_name: np.ndarray


def official_names(catalogue: Catalogue, tallies: Tallies) -> Official:
    is_listed, written, kind = tallies.is_listed, tallies.written, tallies.types[tallies.string]
    own_gold, all_gold = tallies.gold()
    has_few_rivals = all_gold - own_gold <= _MOST_SLIPS
    is_heading, is_entry_term = (is_listed[:, FOLDED, :2] | is_listed[:, BAG, :2]).T
    # A chemical's heading counts for less, as MeSH's "Alcohols" is a class, and gold's "alcohol" is ethanol.
    is_chemical_heading = is_listed[:, FOLDED, 0] & has_few_rivals
    rank = np.where(kind == DISEASE, np.maximum(2 * is_heading, is_entry_term), 2 * is_chemical_heading)
    is_spelt_out = (~written.is_short & ~written.is_upper)[tallies.string]
    rank *= is_spelt_out & (kind <= DISEASE) & ~catalogue.is_mondo[tallies.sense]
    return Official(rank, (rank == 2) & has_few_rivals)


def chance_aliases(catalogue: Catalogue, tallies: Tallies, named_in: np.ndarray) -> ChanceAliases:
    """`named_in` has the classes of organism in which each pair's gene has the name."""
    string, against = tallies.string, tallies.against[:, BAG]
    # How often each source gave this gene the name, in any spelling. Silver only echoes the terminologies.
    gold, machine, silver = (tallies.counts[:, FOLDED] + tallies.counts[:, LOOSE]).T
    is_gene = (tallies.types[string] == GENE) & ~catalogue.uses_lexicon[GENE]
    is_alias = is_gene & ~tallies.is_listed[:, FOLDED, 0] & (gold + machine == 0)
    is_family = 2 * against[:, Source.GOLD] + against[:, Source.MACHINE] >= _LEAST_VOTES_FOR_A_FAMILY
    is_of_mammal = is_gene & (named_in & MAMMAL_BITS != 0)
    is_bacterial = is_alias & is_of_mammal & ~tallies.written.is_upper[string]
    is_bacterial[is_bacterial] = are_bacterial_symbols(tallies.names.plain.take(string[is_bacterial]))
    is_viral = is_of_mammal & are_viral_proteins(tallies.names.keys)[string]
    return ChanceAliases(is_alias & (silver == 0) & is_family[string], is_bacterial | is_viral)


def are_ruled_out(catalogue: Catalogue, tallies: Tallies, is_preferred: np.ndarray) -> np.ndarray:
    """For each pair. `is_preferred` says whether the string is the sense's official name."""
    names, types, string, is_named = tallies.names, tallies.types, tallies.string, tallies.is_named
    own_gold, all_gold = tallies.gold()
    is_convention = own_gold >= np.maximum(_LEAST_GOLD_FOR_A_MEMBER, all_gold / 2)
    is_family = catalogue.families.lack_their_number(names.keys)[string] & ~is_convention
    is_ruled_out = (is_family | catalogue.families.are_listed(names.keys)[string]) & ~is_preferred
    unnamed = (~tallies.are_named()).nonzero()[0]
    is_ruled_out[unnamed] |= are_negated(catalogue, names, types, string[unnamed], tallies.sense[unnamed])
    if catalogue.uses_lexicon[GENE]:
        # With no counts to go by, "alpha-SMA" would get the gene with the alias "ASMA", and "Abeta" that with "A-BETA".
        has_greek, is_slight = (
            pc.match_substring_regex(names.plain, pattern).to_numpy(zero_copy_only=False)[string]
            for pattern in (_GREEK_NAME, f"^.-?{_GREEK_NAME}$")
        )
        is_by_chance = (has_greek & is_named[:, FOLDED] & ~is_named[:, LOOSE]) | (is_slight & ~is_named[:, EXACT])
        is_ruled_out |= (types[string] == GENE) & is_by_chance & ~is_preferred
    else:
        is_ruled_out |= names.only_tell_members_apart()[string] & ~is_preferred
    return is_ruled_out
