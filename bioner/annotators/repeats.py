"""Find every place where a document repeats a phrase, for all phrases and documents at once."""

import numpy as np

from bioner.annotators.span_loops import NO_PHRASE, find_phrases, hash_phrases
from bioner.annotators.spans import Spans
from bioner.text.hash_index import HashIndex, distinct_hashes
from bioner.text.tokens import Tokens


class Repeats:
    """Phrases are ranges of whole words. Equal phrases of one document have equal hashes."""

    def __init__(self, tokens: Tokens, sentence_bounds: np.ndarray) -> None:
        self._sentence_bounds, hashes = sentence_bounds, tokens.word_hashes
        if len(tokens.text_starts) > 2:
            # A word's hash is made to differ from one document to the next.
            first_words = tokens.word_starts.searchsorted(tokens.text_starts)
            own_hashes = np.arange(len(first_words) - 1, dtype=np.uint64).repeat(np.diff(first_words))
            hashes = np.add(own_hashes, hashes, out=own_hashes)
        self._words = tokens.word_index, hashes

    def hashes(self, first: np.ndarray, last: np.ndarray) -> np.ndarray:
        """For ranges of tokens. NO_PHRASE where a range is too long, or begins or ends inside a word."""
        hashes = np.empty(len(first), np.uint64)
        hash_phrases(np.ascontiguousarray(first), np.ascontiguousarray(last), *self._words, hashes)
        return hashes

    def find(
        self, first: np.ndarray, last: np.ndarray, outside: Spans | None = None
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each occurrence of these phrases in a sentence and `outside` some spans: first and last token, and phrase."""
        index, longest = HashIndex(self.hashes(first, last)), np.zeros(64 << len(first).bit_length(), np.uint8)
        reach = np.empty(0, np.int32) if outside is None else outside.reach(self._sentence_bounds[-1])
        arguments = first, last, index.slots, index.known, longest, reach, *self._words, self._sentence_bounds
        room, count = 0, 8 * len(first) + 1
        while count > room:  # twice, if the first guess was too small
            room, found = count, np.empty((3, count), np.int64)
            count = find_phrases(*arguments, *found)
        return found[0, :count], found[1, :count], found[2, :count]


def places_among(hashes: np.ndarray, phrases: np.ndarray) -> np.ndarray:
    """For each hash, its place among those of some distinct `phrases`, or -1."""
    return HashIndex(phrases).find(hashes)


def first_of_each(hashes: np.ndarray) -> np.ndarray:
    """Where each distinct phrase first stands."""
    firsts = distinct_hashes(hashes)[1]
    return firsts[hashes[firsts] != NO_PHRASE]


def matching_pairs(keys: np.ndarray, others: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Every pair of places at which the two arrays hold the same key."""
    order = others.argsort(kind="stable")
    in_order = others[order]
    high = in_order.searchsorted(keys, "right")
    counts = high - in_order.searchsorted(keys)
    left = np.arange(len(keys)).repeat(counts)
    return left, order[np.arange(len(left)) - (counts.cumsum() - high)[left]]
