"""Find every place where a document repeats a phrase, for all phrases and documents at once."""

import numpy as np

from bioner.annotators.span_loops import MOST_WORDS, find_keys, find_phrases, phrase_keys
from bioner.annotators.spans import Spans
from bioner.text.tokens import Tokens


class Repeats:
    """Phrases are ranges of whole words. Equal phrases of one document have equal 64-bit keys."""

    def __init__(self, tokens: Tokens, sentence_bounds: np.ndarray) -> None:
        self._tokens = tokens
        self._words = tokens.word_index, tokens.first_occurrences
        self._sentences = sentence_bounds, tokens.text_of(tokens.starts[sentence_bounds[:-1]])

    def keys(self, first: np.ndarray, last: np.ndarray) -> np.ndarray:
        """For ranges of tokens. 0 where a range is too long, or begins or ends inside a word."""
        keys, texts = np.empty(len(first), np.uint64), self._tokens.text_of(self._tokens.starts[first])
        phrase_keys(np.ascontiguousarray(first), np.ascontiguousarray(last), *self._words, texts, keys)
        return keys

    def find(
        self, first: np.ndarray, last: np.ndarray, outside: Spans | None = None
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each occurrence of these phrases in a sentence and `outside` some spans: first token, last token, key."""
        word_index, word_types = self._words
        words = np.minimum(word_index[last] - word_index[first] + 1, MOST_WORDS).astype(np.uint8)
        longest = np.zeros(len(word_types), np.uint8)
        np.maximum.at(longest, word_types[word_index[first]], words)
        reach = np.empty(0, np.int32) if outside is None else outside.reach(len(word_index))
        wanted, room, count = self.keys(first, last), 0, 8 * len(first) + 1
        while count > room:  # twice, if the first guess was too small
            room = count
            found = np.empty(room, np.int64), np.empty(room, np.int64), np.empty(room, np.uint64)
            count = find_phrases(wanted, _slots_for(first), longest, reach, *self._words, *self._sentences, *found)
        return found[0][:count], found[1][:count], found[2][:count]


def places_among(keys: np.ndarray, known: np.ndarray) -> np.ndarray:
    """For each key of a phrase, its first place in `known`, or -1. Key 0 stands for no phrase, and is never found."""
    slots, places = _slots_for(known), np.empty(len(keys), np.int64)
    find_keys(keys, known, slots, np.empty(len(slots), np.int64), places)
    return places


def first_of_each(keys: np.ndarray) -> np.ndarray:
    """Where each distinct phrase first stands."""
    return (places_among(keys, keys) == np.arange(len(keys))).nonzero()[0]


def matching_pairs(keys: np.ndarray, others: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Every pair of places at which the two arrays hold the same key."""
    order = others.argsort(kind="stable")
    in_order = others[order]
    high = in_order.searchsorted(keys, "right")
    counts = high - in_order.searchsorted(keys)
    left = np.arange(len(keys)).repeat(counts)
    return left, order[np.arange(len(left)) - (counts.cumsum() - high)[left]]


def _slots_for(keys: np.ndarray) -> np.ndarray:
    return np.zeros(1 << (4 * len(keys)).bit_length(), np.uint64)
