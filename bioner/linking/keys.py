"""The keys under which names are stored and looked up. Each is a 64-bit hash, so a lookup touches no string."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from bioner.linking import word_classes
from bioner.linking.name_terms import BASE, LONGEST_NAME, Terms, hash_of, hashes_of, plainly_spelt, terms_of
from bioner.linking.run_loops import mix
from bioner.linking.runs import find_sorted, first_of_runs, running_totals, sums_between
from bioner.schema import ENTITY_TYPES

# An index of terminologies holds keys, so it must be built again when they change.
KEYS_VERSION = 2
# A type's number is its place in ENTITY_TYPES. A lexicon's own types follow.
CHEMICAL, DISEASE, GENE, SPECIES, CELL_LINE, VARIANT = range(len(ENTITY_TYPES))
_POWERS = np.cumprod(np.array([1] + [BASE] * 3 * LONGEST_NAME, np.int64))
_MOST_MODIFIERS_DROPPED = 4
# A chemical with much of its name dropped is another chemical.
_LEAST_SHARE_OF_CHEMICAL = 0.6
_SALT = 0x0123_4567_89AB_CDEF


class Keys(NamedTuple):
    """From the strictest to the loosest. Each field has an entry for each name."""

    exact: np.ndarray
    # Without case or punctuation, and with Greek letters and Roman numerals as in symbols: "IL-1β" is "IL1B".
    folded: np.ndarray
    # The stems in any order: "Tumours, Hepatic" is "hepatic tumor".
    bag: np.ndarray
    # Also without generic words, and with synonyms made one: "hepatic tumor" is "liver cancer".
    loose: np.ndarray


class Parts(NamedTuple):
    """Shorter names inside names, which keep their head and all their numbers and Greek letters."""

    name: np.ndarray
    bag: np.ndarray
    loose: np.ndarray
    # The share of the name's letters that the part has.
    share: np.ndarray


class Names:
    """Some names, each of one entity type."""

    def __init__(self, names: pa.Array, types: np.ndarray) -> None:
        self._types = types.astype(np.int64)
        self.plain = names = plainly_spelt(names)
        self._terms = terms = terms_of(names)
        self._bounds = terms.name.searchsorted(np.arange(len(names) + 1))
        self.sizes = self._bounds[1:] - self._bounds[:-1]

        words = _words()
        row = find_sorted(words.hashes, terms.letters)
        is_listed = row >= 0
        is_symbol = is_listed & (words.symbol_lengths[row] > 0)
        letters = np.where(is_symbol, words.symbols[row], terms.letters)
        lengths = np.where(is_symbol, words.symbol_lengths[row], terms.length)
        is_number = terms.is_number | (is_listed & words.is_numeral[row])
        self._must_agree, self._is_preposition = is_number | is_symbol, is_listed & words.is_preposition[row]
        is_content = ~(is_listed & words.is_filler[row])
        self._is_vague = self._must_agree | (is_listed & words.is_vague[row])

        term_types = self._types[terms.name]
        stems = np.where(is_symbol, letters, terms.stem)
        row = find_sorted(words.typed_stems, stems ^ term_types * _SALT)
        loose = np.where(
            row >= 0, words.classes[row], np.where((term_types == DISEASE) & ~is_symbol, terms.root, stems)
        )
        self._bag_terms, self._loose_terms = mixed(stems) * is_content, mixed(loose) * is_content
        bag, loose = self._sums(self._bag_terms), self._sums(self._loose_terms)

        # "1-2" is not "12".
        follows_number = is_number & ~first_of_runs(terms.name)
        follows_number[1:] &= is_number[:-1]
        letters, lengths = np.where(follows_number, letters * BASE + ord("-"), letters), lengths + follows_number
        folded = self._sums(letters * _POWERS[running_totals(lengths, terms.name) - lengths])
        self.keys = Keys(
            *(
                self._key(total, self._types, kind)
                for kind, total in enumerate([hashes_of(names), folded, bag, np.where(loose != 0, loose, bag)])
            )
        )

    def parts(self, is_wanted: np.ndarray) -> Parts:
        """`is_wanted` says for each name whether to give its parts."""
        terms = self._terms
        term = (is_wanted[terms.name] & (self.sizes[terms.name] > 1)).nonzero()[0]
        name = terms.name[term]
        first, stop, types = self._bounds[name], self._bounds[name + 1], self._types[name]
        place, is_inner = term - first, term < stop - 1
        has_preposition = self._sums(self._is_preposition)[name] > 0
        # Each way to shorten a name drops one stretch of its terms: which terms it applies to, its start and its end.
        ways = [
            ((place > 0) & (place <= _MOST_MODIFIERS_DROPPED) & ~has_preposition, first, term),
            ((place > 0) & is_inner & (types == DISEASE), term, term + 1),
            ((place > 0) & self._is_preposition[term] & (types == DISEASE), term, stop),
        ]
        name, start, end = (
            np.concatenate([column[way[0]] for way, column in zip(ways, columns, strict=True)])
            for columns in ([name] * len(ways), [way[1] for way in ways], [way[2] for way in ways])
        )
        agrees = sums_between(self._must_agree, start, end) == 0
        # A strain belongs to the species that its first two words name, whatever its numbers.
        strains = (is_wanted & (self._types == SPECIES) & (self.sizes > 2)).nonzero()[0]
        name = np.concatenate([name[agrees], strains])
        start = np.concatenate([start[agrees], self._bounds[strains] + 2])
        end = np.concatenate([end[agrees], self._bounds[strains + 1]])

        # The "A" of "NMDA receptor 2A" belongs to the number.
        is_suffix = np.append(False, terms.is_number[:-1]) & (terms.length == 1) & ~first_of_runs(terms.name)
        is_naming = ~(self._is_vague | is_suffix) & (self._loose_terms != 0)
        bag, loose, letters, naming = (
            self._sums(values)[name] - sums_between(values, start, end)
            for values in (self._bag_terms, self._loose_terms, terms.length, is_naming)
        )
        share, types = letters / self._sums(terms.length)[name], self._types[name]
        parts = Parts(name, self._key(bag, types, 2), self._key(loose, types, 3), share)
        is_enough = (letters > 2) & (loose != 0) & ((types != CHEMICAL) | (share >= _LEAST_SHARE_OF_CHEMICAL))
        is_enough &= ~are_vague(parts.loose) & ((types != GENE) | (naming > 0))
        return Parts(*(column[is_enough] for column in parts))

    def only_tell_members_apart(self) -> np.ndarray:
        """Whether each is a gene's name without its family, as "alpha6" and "type I receptor" are."""
        # A number that comes first may be a name, as in "14-3-3 zeta".
        is_naming = ~self._is_vague | (self._terms.is_number & first_of_runs(self._terms.name))
        return (self._types == GENE) & (self._sums(is_naming) == 0)

    def _sums(self, values: np.ndarray) -> np.ndarray:
        return sums_between(values, self._bounds[:-1], self._bounds[1:])

    @staticmethod
    def _key(total: np.ndarray, types: np.ndarray, kind: int) -> np.ndarray:
        return mixed(total ^ (types * len(Keys._fields) + kind + 1) * _SALT)


def keys_of(names: Sequence[str], entity_type: int) -> Keys:
    return Names(pa.array(names, pa.string()), np.full(len(names), entity_type)).keys


def mixed(values: np.ndarray) -> np.ndarray:
    """SplitMix64's finaliser, so that sums of hashes do not collide. It leaves 0 as it is."""
    bits = np.empty(len(values), np.int64)
    mix(np.ascontiguousarray(values), bits)
    return bits


def are_vague(loose_keys: np.ndarray) -> np.ndarray:
    """Whether each of these names of diseases is only a word such as "disorder" or "loss"."""
    return find_sorted(_keys_of_heads(word_classes.VAGUE_HEADS), loose_keys) >= 0


def are_broad(loose_keys: np.ndarray) -> np.ndarray:
    """Whether each of these names of diseases is only a word such as "infection"."""
    return find_sorted(_keys_of_heads(word_classes.BROAD_HEADS), loose_keys) >= 0


@cache
def _keys_of_heads(words: str) -> np.ndarray:
    return np.sort(keys_of(words.split(), DISEASE).loose)


class _Words(NamedTuple):
    """`word_classes` as sorted hashes, each followed by the arrays that go with it."""

    hashes: np.ndarray
    symbols: np.ndarray
    symbol_lengths: np.ndarray
    is_numeral: np.ndarray
    is_filler: np.ndarray
    is_preposition: np.ndarray
    is_vague: np.ndarray
    # A stem joined with the number of an entity type.
    typed_stems: np.ndarray
    # The hash that stands for all its synonyms, or 0 for a generic word.
    classes: np.ndarray


@cache
def _words() -> _Words:
    def terms(words: str) -> Terms:
        return terms_of(pa.array([words]))

    symbols, fillers = word_classes.GREEK_LETTERS | word_classes.NUMERALS, word_classes.FILLERS.split()
    vague = word_classes.VAGUE_GENE_WORDS.split()
    listed = sorted({*symbols, *fillers, *vague}, key=hash_of)
    classes = {
        stem ^ ENTITY_TYPES.index(entity_type) * _SALT: 0
        for entity_type, words in word_classes.GENERIC_WORDS.items()
        for stem in terms(words).stem.tolist()
    }
    for number, entries in ((DISEASE, word_classes.DISEASE_SYNONYMS), (GENE, word_classes.GENE_SYNONYMS)):
        for synonyms in map(terms, entries):
            classes |= dict.fromkeys((synonyms.stem ^ number * _SALT).tolist(), int(synonyms.root[0]))
    return _Words(
        np.array([hash_of(word) for word in listed]),
        np.array([hash_of(symbols.get(word, "")) for word in listed]),
        np.array([len(symbols.get(word, "")) for word in listed]),
        np.isin(listed, list(word_classes.NUMERALS)),
        np.isin(listed, fillers),
        np.isin(listed, word_classes.PREPOSITIONS.split()),
        np.isin(listed, vague),
        np.array(sorted(classes)),
        np.array([classes[stem] for stem in sorted(classes)]),
    )
