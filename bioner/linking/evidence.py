"""What the vocabularies say for each sense that a string may have, as features for the ranker."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from bioner.linking.catalogue import Catalogue
from bioner.linking.keys import GENE
from bioner.linking.matches import BAG, EXACT, FOLDED, PART, Matches
from bioner.linking.name_index import Source
from bioner.linking.organisms import class_bits, class_of
from bioner.linking.ranker import feature_rows, log_counts
from bioner.linking.runs import best_of, bits_of_any, largest, taken
from bioner.linking.tallies import LEVELS, Tallies
from bioner.linking.verdicts import are_ruled_out, chance_aliases, official_names

# What one document of each of the alias table's sources is worth, where their counts are pooled.
_WORTH = np.array([3, 1, 0.5], np.float32)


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
    # Whether gold or a terminology gives it that name, and not only another system or bioner's own links.
    is_vouched: np.ndarray
    # Whether the whole string matches a name by any key.
    is_close: np.ndarray
    # As in `Official` and `ChanceAliases`.
    rank_in_mesh: np.ndarray
    is_unopposed: np.ndarray
    is_family_alias: np.ndarray
    is_microbial_name: np.ndarray
    # [pairs, 3] how much the training text and the literature use the sense, and whether it is a last resort.
    sense_features: np.ndarray
    features: np.ndarray


def gather_evidence(catalogue: Catalogue, strings: pa.Array, types: np.ndarray) -> tuple[Evidence, np.ndarray]:
    """Also gives [strings, fields of `Shapes`]."""
    tallies = Tallies.of(catalogue, strings, types)
    found, pair, string, sense = tallies.matches, tallies.pair, tallies.string, tallies.sense
    shapes = feature_rows(*tallies.written)
    sense_features = feature_rows(
        log_counts(catalogue.usage[sense]) / 3,
        log_counts(catalogue.popularity[sense]) / 3,
        catalogue.is_last_resort[sense],
    )
    of_genes = (types.take(found.string) == GENE).nonzero()[0]
    member, named_in, written_in, uses = _by_species(catalogue, found.select(of_genes), pair[of_genes], sense)

    closest = PART - largest(PART - found.level, pair, len(sense))
    is_whole, is_first_name, from_lexicon = (
        closest <= BAG,
        tallies.is_listed[:, :, 0],
        catalogue.uses_lexicon[types[string]],
    )
    is_preferred = np.where(from_lexicon, is_first_name[:, FOLDED] | is_first_name[:, BAG], is_first_name[:, EXACT])
    is_sure = from_lexicon & is_whole & ((types[string] != GENE) | is_preferred | tallies.is_named[:, EXACT])
    evidence = Evidence(
        *(string, sense, member, named_in, written_in, uses, is_whole, is_sure, tallies.are_vouched(), closest < PART),
        *official_names(catalogue, tallies),
        *chance_aliases(catalogue, tallies, named_in),
        sense_features,
        _features(tallies, sense_features, feature_rows(shapes, catalogue.type_features[types])),
    )
    kept = (~are_ruled_out(catalogue, tallies, is_preferred)).nonzero()[0]
    return Evidence(*(column.take(kept, 0) for column in evidence)) if len(kept) < len(string) else evidence, shapes


def _features(tallies: Tallies, sense_features: np.ndarray, shapes_and_types: np.ndarray) -> np.ndarray:
    """[pairs, features]"""
    string, counts, against, count = tallies.string, tallies.counts, tallies.against, len(tallies.types)
    rivals = np.stack([np.bincount(string, column, count) for column in tallies.is_named.T], 1)  # [strings, levels]
    totals, (own_gold, all_gold) = _pooled(tallies.of_string), tallies.gold()
    share = largest(tallies.matches.share, tallies.pair, len(string))
    string_features = feature_rows(
        log_counts(totals),
        _pooled(against) / (totals + 0.5),
        log_counts(against[:, BAG, : Source.PREFERRED]),
        against[:, BAG, Source.PREFERRED] + against[:, BAG, Source.SYNONYM] > 0,
        log_counts(rivals),
        largest(share, string, count),
        shapes_and_types,
    )
    return feature_rows(
        log_counts(counts).reshape(-1, LEVELS * len(_WORTH)),
        tallies.is_listed.reshape(-1, LEVELS * 3),
        _pooled(counts) / (totals[string] + 0.5),
        own_gold / (all_gold + 0.5),
        share,
        sense_features,
        string_features.take(string, 0),
    )


def _by_species(catalogue: Catalogue, genes: Matches, pair: np.ndarray, sense: np.ndarray) -> tuple[np.ndarray, ...]:
    """The fields of `Evidence` from `member` to `uses`. Only a gene's sense has several members."""
    fit = (LEVELS - genes.level) * 1e6 + (genes.source == Source.PREFERRED) * 1e5 + np.minimum(genes.times, 1e4)
    # Among equals the lowest concept wins, whatever order the names came in.
    best = best_of(fit - genes.concept / len(catalogue), pair, len(sense))
    member = np.where(best >= 0, taken(genes.concept, best), sense)
    taxon, is_exact = catalogue.taxon.take(genes.concept), genes.level == EXACT
    bits, classes = class_bits(taxon), class_of(taxon)
    named_in, written_in = (bits_of_any(own, pair, len(sense)) for own in (bits, bits * is_exact))
    used = (is_exact & (genes.source < Source.PREFERRED) & (classes < 3)).nonzero()[0]
    uses = np.bincount(pair[used] * 3 + classes[used], genes.times[used], len(sense) * 3).reshape(-1, 3)
    return member, named_in, written_in, uses


def _pooled(tally: np.ndarray) -> np.ndarray:
    return tally[:, :, 0] * _WORTH[0] + tally[:, :, 1] * _WORTH[1] + tally[:, :, 2] * _WORTH[2]
