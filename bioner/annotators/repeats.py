"""Find every place where a document repeats a phrase, for all phrases and documents at once."""

import numpy as np

from bioner.annotators.span_loops import MOST_WORDS, find_phrases, phrase_keys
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

    def find(self, first: np.ndarray, last: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each occurrence of these phrases inside a sentence: its first and last token, and its key."""
        word_index, word_types = self._words
        words = np.minimum(word_index[last] - word_index[first] + 1, MOST_WORDS).astype(np.uint8)
        longest = np.zeros(len(word_types), np.uint8)
        np.maximum.at(longest, word_types[word_index[first]], words)
        room = len(word_types) * int(words.max(initial=0))
        found = np.empty(room, np.int64), np.empty(room, np.int64), np.empty(room, np.uint64)
        slots = np.zeros(1 << (4 * len(first)).bit_length(), np.uint64)
        count = find_phrases(self.keys(first, last), slots, longest, *self._words, *self._sentences, *found)
        return found[0][:count], found[1][:count], found[2][:count]


def matching_pairs(keys: np.ndarray, others: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Every pair of places at which the two arrays hold the same key."""
    order = others.argsort(kind="stable")
    in_order = others[order]
    high = in_order.searchsorted(keys, "right")
    counts = high - in_order.searchsorted(keys)
    left = np.arange(len(keys)).repeat(counts)
    return left, order[np.arange(len(left)) - (counts.cumsum() - high)[left]]
