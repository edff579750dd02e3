"""Which row of the word vectors a word uses."""

from collections.abc import Sequence

import numpy as np

from bioner.text.characters import LOWER_CASE, UPPER_CASE, CharacterTable, character_table
from bioner.text.compiling import Codes, Hashes, Ints, compiled
from bioner.text.hash_index import HashIndex
from bioner.text.hash_loops import with_character
from bioner.text.strings import Strings

UNKNOWN = 0


def vector_form(word: str) -> str:
    """The spelling under which a word's vector is trained: "The" is "the", but "AS" is not "as"."""
    return word.lower() if word[1:].islower() else word


class Vocabulary:
    """Words in the order of their vectors, from row 1. Row 0 stands for every other word."""

    def __init__(self, words: Sequence[str]) -> None:
        self.words = list(words)
        strings = Strings.of(self.words)
        self._index = HashIndex(_hashes_of(strings, character_table(strings.codes[:0]))[: len(words)].copy())

    def rows(self, words: Strings, table: np.ndarray) -> np.ndarray:
        """The row of each word as it is, or else in lower or upper case. `table` describes their characters."""
        own, lower, upper = (self._index.find(_hashes_of(words, table)) + 1).reshape(3, -1)
        return np.where(own, own, np.where(lower, lower, upper))


def _hashes_of(words: Strings, table: np.ndarray) -> np.ndarray:
    """[3 * words] of all words as they are, then in lower case, then in upper case."""
    hashes = np.empty(3 * len(words.starts), np.uint64)
    _hash_spellings(*words, table, hashes)
    return hashes


@compiled
def _hash_spellings(codes: Codes, starts: Ints, ends: Ints, table: CharacterTable, hashes: Hashes) -> None:
    count = len(starts)
    for word in range(count):
        own = lower = upper = np.uint64(0)
        for at in range(starts[word], ends[word]):
            code = codes[at]
            own = with_character(own, code)
            lower = with_character(lower, table[code, LOWER_CASE])
            upper = with_character(upper, table[code, UPPER_CASE])
        hashes[word], hashes[count + word], hashes[2 * count + word] = own, lower, upper
