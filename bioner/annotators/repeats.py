"""Find every place where a document repeats a phrase, for all phrases and documents at once."""

import numpy as np

from bioner.text.tokens import Tokens

MOST_WORDS = 8
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


class Repeats:
    """Phrases are ranges of whole words. Equal phrases of one document have equal 64-bit keys."""

    def __init__(self, tokens: Tokens, sentence_bounds: np.ndarray) -> None:
        self._tokens = tokens
        types, distinct = tokens.word_types
        self._types, self._distinct = np.pad(types, (0, MOST_WORDS)).astype(np.uint64), len(distinct)
        self._first_tokens = np.flatnonzero(np.diff(tokens.word_index, prepend=-1, append=-1))  # [words + 1]
        self._sentence_bounds = sentence_bounds

    def keys(self, first: np.ndarray, last: np.ndarray) -> np.ndarray:
        """For ranges of tokens. 0 where a range is too long, or begins or ends inside a word."""
        start, end = self._tokens.word_index[first], self._tokens.word_index[last] + 1
        keys = self._seeds(start)
        for step in range(MOST_WORDS):
            keys = np.where(start + step < end, _mixed(keys, self._types[start + step]), keys)
        is_whole = (self._first_tokens[start] == first) & (self._first_tokens[end] == last + 1)
        return np.where(is_whole & (end - start <= MOST_WORDS), keys, np.uint64(0))

    def find(self, first: np.ndarray, last: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each occurrence of these phrases inside a sentence: its first and last token, and its key."""
        wanted = np.unique(self.keys(first, last))
        opens = np.zeros(self._distinct, bool)
        opens[self._types[self._tokens.word_index[first]]] = True
        start = np.flatnonzero(opens[self._types[:-MOST_WORDS]])
        keys, found = self._seeds(start), []
        for step in range(MOST_WORDS):
            keys = _mixed(keys, self._types[start + step])
            hits = (wanted[np.searchsorted(wanted, keys) % max(len(wanted), 1)] == keys) & (
                start + step + 1 < len(self._first_tokens)
            )
            found.append((self._first_tokens[start[hits]], self._first_tokens[start[hits] + step + 1] - 1, keys[hits]))
        first, last, keys = map(np.concatenate, zip(*found, strict=True))
        inside = last < self._sentence_bounds[np.searchsorted(self._sentence_bounds, first, side="right")]
        return first[inside], last[inside], keys[inside]

    def _seeds(self, words: np.ndarray) -> np.ndarray:
        return (self._tokens.text_of(self._tokens.word_starts[words]).astype(np.uint64) + np.uint64(1)) * _MULTIPLIER


def _mixed(keys: np.ndarray, types: np.ndarray) -> np.ndarray:
    keys = (keys ^ (types + np.uint64(1))) * _MULTIPLIER
    return keys ^ (keys >> np.uint64(29))


def matching_pairs(keys: np.ndarray, others: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Every pair of places at which the two arrays hold the same key."""
    order = np.argsort(others, kind="stable")
    low, high = (np.searchsorted(others[order], keys, side=side) for side in ("left", "right"))
    left = np.repeat(np.arange(len(keys)), high - low)
    return left, order[np.arange(len(left)) - np.repeat(np.cumsum(high - low) - high, high - low)]
