"""What the vocabularies say for each sense that a string may have, as features for the ranker."""

import re
from functools import cache
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bioner.linking.catalogue import Catalogue
from bioner.linking.keys import DISEASE, GENE, SPECIES, Names
from bioner.linking.name_index import NO_CONCEPT, Source
from bioner.linking.name_terms import utf8_of
from bioner.linking.organisms import CLASS_COUNT, class_bits, class_of
from bioner.linking.ranker import feature_rows, log_counts
from bioner.linking.runs import best_of, distinct, find_sorted, largest, sums_between
from bioner.linking.word_classes import GENE_FAMILIES, GREEK_LETTERS

# How closely a string matches a name: by one of the four `Keys`, or by a part of the string.
EXACT, FOLDED, BAG, LOOSE, PART = range(5)
_LEVELS = PART + 1
_GREEK_NAME = f"({'|'.join(GREEK_LETTERS)})"
# What one document of each of the alias table's sources is worth, where their counts are pooled.
_WORTH = np.array([3, 1, 0.5], np.float32)
_GREEK = re.compile(b"alpha|beta|gamma")


class Shapes(NamedTuple):
    """How strings are written. Each field has an entry for each string."""

    length: np.ndarray
    terms: np.ndarray
    is_short: np.ndarray
    is_upper: np.ndarray
    is_lower: np.ndarray
    # As the symbols of mouse genes are: "Trem2".
    is_capitalised: np.ndarray
    has_digit: np.ndarray
    is_plural: np.ndarray
    # As in "hTERT", "mPer1" and "rIL-2".
    has_h: np.ndarray
    has_m: np.ndarray
    has_r: np.ndarray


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
    features: np.ndarray


class _Matches(NamedTuple):
    """Each field has an entry for each name that a string matches."""

    string: np.ndarray
    level: np.ndarray
    concept: np.ndarray
    source: np.ndarray
    times: np.ndarray
    # The share of the string that was matched, less a little where it was matched loosely.
    share: np.ndarray


def gather_evidence(catalogue: Catalogue, strings: pa.Array, types: np.ndarray) -> tuple[Evidence, np.ndarray]:
    """Also gives [strings, fields of `Shapes`]."""
    names = Names(_without_shouting(strings, types), types)
    shapes = feature_rows(*_shapes(names.plain, names.sizes))
    found = _matches(catalogue, names, types)
    of_string = _tally(found, found.string, len(strings))
    is_unlinked = found.concept == NO_CONCEPT
    unlinked = _Matches(*(column[is_unlinked] for column in found))
    against = _tally(unlinked, unlinked.string, len(strings))
    found = _Matches(*(column[~is_unlinked] for column in found))

    senses = catalogue.sense[found.concept]
    first, pair = distinct(found.string * len(catalogue) + senses)
    string, sense = found.string[first], senses[first]
    tally = _tally(found, pair, len(first))  # [pairs, levels, sources]
    counts, is_listed = tally[:, :, : Source.PREFERRED], tally[:, :, Source.PREFERRED :] > 0
    is_named = is_listed[:, :, 0] | is_listed[:, :, 1] | is_listed[:, :, 2]  # [pairs, levels]
    rivals = np.bincount((string[:, None] * _LEVELS + np.arange(_LEVELS))[is_named], minlength=len(strings) * _LEVELS)
    totals = _pooled(of_string)
    share = largest(found.share, pair, len(first))
    string_features = feature_rows(
        log_counts(totals),
        _pooled(against) / (totals + 0.5),
        log_counts(against[:, BAG, : Source.PREFERRED]),
        against[:, BAG, Source.PREFERRED] + against[:, BAG, Source.SYNONYM] > 0,
        log_counts(rivals.reshape(-1, _LEVELS)),
        largest(share, string, len(strings)),
        shapes,
        catalogue.type_features[types],
    )
    features = feature_rows(
        log_counts(counts).reshape(-1, _LEVELS * len(_WORTH)),
        is_listed.reshape(-1, _LEVELS * 3),
        _pooled(tally) / (totals[string] + 0.5),
        counts[:, BAG, Source.GOLD] / (of_string[string, BAG, Source.GOLD] + 0.5),
        share,
        *sense_features(catalogue, sense),
        string_features.take(string, 0),
    )

    fit = (_LEVELS - found.level) * 1e6 + (found.source == Source.PREFERRED) * 1e5 + np.minimum(found.times, 1e4)
    # Among equals the lowest concept wins, whatever order the names came in.
    member = found.concept[best_of(fit - found.concept / len(catalogue), pair, len(first))]
    named_in, written_in = np.zeros((2, len(first)), np.int16)
    of_genes = (types[found.string] == GENE).nonzero()[0]
    bits = class_bits(catalogue.taxon[found.concept[of_genes]])
    np.bitwise_or.at(named_in, pair[of_genes], bits)
    np.bitwise_or.at(written_in, pair[of_genes], bits * (found.level[of_genes] == EXACT))
    is_use = (found.level[of_genes] == EXACT) & (found.source[of_genes] < Source.PREFERRED)
    cells = pair[of_genes] * CLASS_COUNT + class_of(catalogue.taxon[found.concept[of_genes]])
    uses = np.bincount(cells, found.times[of_genes] * is_use, len(first) * CLASS_COUNT).reshape(-1, CLASS_COUNT)[:, :3]

    is_whole = largest((found.level <= BAG).astype(np.int8), pair, len(first)) > 0
    from_lexicon, is_gene = catalogue.uses_lexicon[types[string]], types[string] == GENE
    is_preferred = np.where(from_lexicon, is_listed[:, BAG, 0] | is_listed[:, FOLDED, 0], is_listed[:, EXACT, 0])
    is_sure = from_lexicon & is_whole & (~is_gene | is_preferred | is_named[:, EXACT])
    evidence = Evidence(string, sense, member, named_in, written_in, uses, is_whole, is_sure, features)
    is_ruled_out = (find_sorted(_family_keys(), names.keys.loose) >= 0)[string] & ~is_preferred
    if catalogue.uses_lexicon[GENE]:
        # With no counts to go by, "alpha-SMA" would get the gene with the alias "ASMA", and "Abeta" that with "A-BETA".
        has_greek, is_slight = (
            pc.match_substring_regex(names.plain, pattern).to_numpy(zero_copy_only=False)[string]
            for pattern in (_GREEK_NAME, f"^.-?{_GREEK_NAME}$")
        )
        is_by_chance = (has_greek & is_named[:, FOLDED] & ~is_named[:, LOOSE]) | (is_slight & ~is_named[:, EXACT])
        is_ruled_out |= is_gene & is_by_chance & ~is_preferred
    return Evidence(*(column[~is_ruled_out] for column in evidence)) if is_ruled_out.any() else evidence, shapes


def sense_features(catalogue: Catalogue, senses: np.ndarray) -> list[np.ndarray]:
    return [
        log_counts(catalogue.usage[senses]) / 3,
        log_counts(catalogue.popularity[senses]) / 3,
        catalogue.is_last_resort[senses],
    ]


def _without_shouting(strings: pa.Array, types: np.ndarray) -> pa.Array:
    """Old titles are in capitals, but "DUODENAL ULCER" is no acronym. In genes and cell lines, case tells more."""
    is_shouted = pc.match_substring_regex(strings, r"^[^a-z0-9]*[A-Z]{6}[^a-z0-9]*$").to_numpy(zero_copy_only=False)
    is_shouted = is_shouted & ((types <= DISEASE) | (types == SPECIES))
    return pc.if_else(is_shouted, pc.utf8_lower(strings), strings) if is_shouted.any() else strings


def _matches(catalogue: Catalogue, names: Names, types: np.ndarray) -> _Matches:
    keys, count = names.keys, len(types)
    whole = catalogue.look_up(
        np.concatenate([keys.folded, keys.loose]),
        np.concatenate([keys.exact, keys.bag]),
        np.concatenate([types, types]),
    )
    is_loose, string = np.divmod(whole.probe, max(count, 1))
    level = np.where(is_loose, LOOSE, FOLDED) - whole.is_strict

    is_unknown = np.ones(count, bool)
    is_unknown[string[(level <= BAG) & (whole.concept != NO_CONCEPT)]] = False
    parts = names.parts(is_unknown)
    partly = catalogue.look_up(parts.loose, parts.bag, types[parts.name])
    return _Matches(
        np.concatenate([string, parts.name[partly.probe]]),
        np.concatenate([level, np.full(len(partly.probe), PART)]),
        np.concatenate([whole.concept, partly.concept]),
        np.concatenate([whole.source, partly.source]),
        np.concatenate([whole.times, partly.times]),
        np.concatenate([np.ones(len(string)), parts.share[partly.probe] * np.where(partly.is_strict, 1, 0.9)]),
    )


def _tally(found: _Matches, owners: np.ndarray, count: int) -> np.ndarray:
    """[count, levels, sources]. What matches by a stricter key counts for the looser one too."""
    cells = (owners * _LEVELS + found.level) * len(Source) + found.source
    tally = np.zeros((count, _LEVELS, len(Source)), np.float32)
    np.add.at(tally.reshape(-1), cells, found.times.astype(np.float32))
    tally[:, FOLDED] += tally[:, EXACT]
    tally[:, LOOSE] += tally[:, BAG]
    return tally


def _pooled(tally: np.ndarray) -> np.ndarray:
    return tally[:, :, 0] * _WORTH[0] + tally[:, :, 1] * _WORTH[1] + tally[:, :, 2] * _WORTH[2]


def _shapes(strings: pa.Array, terms: np.ndarray) -> Shapes:
    data, offsets = utf8_of(strings)
    data = np.concatenate([data[: offsets[-1]], np.zeros(2, np.uint8)])
    starts, ends = offsets[:-1], offsets[1:]
    length, is_capital = ends - starts, (data >= ord("A")) & (data <= ord("Z"))
    capitals, small, digits = (
        sums_between(kind, starts, ends)
        for kind in (is_capital, (data >= ord("a")) & (data <= ord("z")), (data >= ord("0")) & (data <= ord("9")))
    )
    is_capitalised = is_capital[starts] & (capitals == 1) & (small <= 5)
    for place in (is_capitalised & (small >= len("beta"))).nonzero()[0].tolist():
        is_capitalised[place] = not _GREEK.search(data[starts[place] : ends[place]].tobytes())
    prefix = data[starts] * (is_capital[starts + 1] & (length > 1))
    return Shapes(
        log_counts(length) / 2,
        log_counts(terms),
        capitals + small <= 3,
        (capitals > 1) & (small == 0),
        capitals == 0,
        is_capitalised,
        digits > 0,
        (data[ends - 1] == ord("s")) & (length > 0),
        *(prefix == ord(letter) for letter in "hmr"),
    )


@cache
def _family_keys() -> np.ndarray:
    names = GENE_FAMILIES.split(", ")
    return np.sort(Names(pa.array(names), np.full(len(names), GENE)).keys.loose)
