"""What the network sees of a token, apart from its neighbours. Tokens that look the same share a type."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from bioner.model.vocabulary import UNKNOWN, Vocabulary
from bioner.text.spelling import plain_spelling
from bioner.text.tokens import LONGEST_WORD, Tokens, code_points

# The word, the token's start and end within it, and whether white space follows the token.
TokenType = tuple[str, int, int, bool]

# Latin letters have an id each; all other characters share the rest. Id 0 is padding.
OWN_CHARACTERS = 256
CHARACTERS = 512
FLAGS = 4
# The character LSTM runs over words padded to the next of these widths.
WIDTHS = (2, 4, 7, 10, 14, LONGEST_WORD)


class TypeFeatures(NamedTuple):
    characters: np.ndarray  # [types, LONGEST_WORD] the word, padded with 0
    extents: np.ndarray  # [types, 3] the word's length, and the token's first and last character in it
    vector_rows: np.ndarray  # [types]
    flags: np.ndarray  # [types, FLAGS]

    def select(self, index: np.ndarray) -> "TypeFeatures":
        return TypeFeatures(*(column[index] for column in self))

    def by_width(self) -> list[tuple[int, np.ndarray]]:
        """Each width in use, with the types that are padded to it."""
        classes = np.searchsorted(WIDTHS, self.extents[:, 0])
        return [(WIDTHS[index], np.flatnonzero(classes == index)) for index in np.unique(classes)]


def token_types(tokens: Tokens) -> tuple[np.ndarray, list[TokenType]]:
    """The distinct types, and for each token [tokens] its place among them."""
    word_types, words = tokens.word_types
    # Long words that differ only in the middle become one.
    numbering: dict[str, int] = {}
    word_types = np.array([numbering.setdefault(_shortened(word), len(numbering)) for word in words], int)[word_types]
    words = list(numbering)
    word_starts = tokens.word_starts[tokens.word_index]
    starts, ends = tokens.starts - word_starts, np.minimum(tokens.ends - word_starts, LONGEST_WORD)
    packed = word_types[tokens.word_index].astype(np.int64) << 17 | starts << 9 | ends << 1 | tokens.spaced
    encoded = pa.array(packed).dictionary_encode()
    keys = encoded.dictionary.to_numpy()
    distinct = zip(
        map(words.__getitem__, (keys >> 17).tolist()),
        (keys >> 9 & 0xFF).tolist(),
        (keys >> 1 & 0xFF).tolist(),
        (keys & 1).astype(bool).tolist(),
        strict=True,
    )
    return encoded.indices.to_numpy(), list(distinct)


def type_features(types: Sequence[TokenType], vocabulary: Vocabulary) -> TypeFeatures:
    words, numbers = [], []
    for word, start, end, spaced in types:
        first, last = start == 0, end == len(word)
        if not word.isascii():
            before, token, after = map(plain_spelling, (word[:start], word[start:end], word[end:]))
            word, start, end = _shortened(before + token + after), len(before), len(before) + len(token)
            start, end = min(start, len(word) - 1), min(end, len(word))
        word_row = vocabulary.row(word)
        # An unknown word such as "SLC25A99" borrows the vectors of its tokens.
        row = word_row or (UNKNOWN if first and last else vocabulary.row(word[start:end]))
        words.append(word.ljust(LONGEST_WORD, "\0"))
        numbers.append((len(word), start, end - 1, row, word_row == UNKNOWN, first, last, spaced))
    codes = code_points("".join(words)).reshape(-1, LONGEST_WORD).astype(np.int64)
    characters = np.where(codes < OWN_CHARACTERS, codes, OWN_CHARACTERS + codes % (CHARACTERS - OWN_CHARACTERS))
    table = np.array(numbers, np.int64).reshape(-1, 4 + FLAGS)
    return TypeFeatures(characters, table[:, :3], table[:, 3], table[:, 4:].astype(np.float32))


def _shortened(word: str) -> str:
    return word if len(word) <= LONGEST_WORD else word[: LONGEST_WORD // 2] + word[-LONGEST_WORD // 2 :]
