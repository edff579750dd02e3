"""Which row of the word vectors a word uses."""

from collections.abc import Sequence

import numpy as np

from bioner.text.string_index import StringIndex, Strings

UNKNOWN = 0


def vector_form(word: str) -> str:
    """The spelling under which a word's vector is trained: "The" is "the", but "AS" is not "as"."""
    return word.lower() if word[1:].islower() else word


class Vocabulary:
    """Words in the order of their vectors, from row 1. Row 0 stands for every other word."""

    def __init__(self, words: Sequence[str]) -> None:
        self.words = list(words)
        self._index = StringIndex(Strings.of(self.words))
        self._index.add()

    def rows(self, lines: str) -> np.ndarray:
        """For words that each end with a line feed: the row of the word as it is, or else in lower or upper case."""
        spellings = Strings.of_lines(lines + lines.lower() + lines.upper())
        own, lower, upper = (self._index.find(spellings) + 1).reshape(3, -1)
        return np.where(own, own, np.where(lower, lower, upper))
