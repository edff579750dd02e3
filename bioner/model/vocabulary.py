"""Which row of the word vectors a word uses."""

from collections.abc import Sequence

UNKNOWN = 0


def vector_form(word: str) -> str:
    """The spelling under which a word's vector is trained: "The" is "the", but "AS" is not "as"."""
    return word.lower() if word[1:].islower() else word


class Vocabulary:
    """Words in the order of their vectors, from row 1. Row 0 stands for every other word."""

    def __init__(self, words: Sequence[str]) -> None:
        self.words = list(words)
        self._rows = {word: row for row, word in enumerate(self.words, start=1)}

    def row(self, word: str) -> int:
        find = self._rows.get
        return find(word) or find(word.lower()) or find(word.upper()) or UNKNOWN
