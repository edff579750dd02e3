"""What the network sees of a token, apart from its neighbours. Tokens that look the same share a type."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from bioner.model import type_loops
from bioner.model.type_loops import END, FLAGS, IS_UNKNOWN, KEY_WIDTH, LENGTH, SPACED, START
from bioner.model.vocabulary import UNKNOWN, Vocabulary
from bioner.text.characters import character_table, code_points, string_of
from bioner.text.hash_index import distinct_hashes
from bioner.text.spelling import plain_spelling
from bioner.text.strings import Strings
from bioner.text.tokens import LONGEST_WORD, Tokens

# The word, the token's start and end within it, and whether white space follows the token.
TokenType = tuple[str, int, int, bool]

# The character LSTM runs over words padded to the next of these widths.
WIDTHS = (2, 4, 7, 10, 14, LONGEST_WORD)


class TypeFeatures(NamedTuple):
    characters: np.ndarray  # [types, LONGEST_WORD] the word, padded with 0
    extents: np.ndarray  # [types, 3] the word's length, and the token's first and last character in it
    vector_rows: np.ndarray  # [types]
    flags: np.ndarray  # [types, FLAGS]

    def select(self, index: np.ndarray) -> "TypeFeatures":
        return TypeFeatures(*[column.take(index, axis=0) for column in self])

    def cut_to(self, width: int) -> "TypeFeatures":
        """With less padding."""
        return self._replace(characters=self.characters[:, :width].copy())

    def by_width(self) -> list[tuple[int, np.ndarray]]:
        """Each width in use, with the types that are padded to it."""
        classes = np.searchsorted(WIDTHS, self.extents[:, 0])
        return [(WIDTHS[index], np.flatnonzero(classes == index)) for index in np.unique(classes)]


class TokenTypes(NamedTuple):
    """Some distinct types of a batch's tokens."""

    tokens: Tokens
    hashes: np.ndarray  # [types]
    examples: np.ndarray  # [types] a token of each

    def select(self, index: np.ndarray) -> "TokenTypes":
        return TokenTypes(self.tokens, self.hashes[index], self.examples[index])

    def keys(self) -> np.ndarray:
        """[types, KEY_WIDTH] each `TokenType` in numbers: the word padded with 0, LENGTH, START, END and SPACED."""
        tokens, keys = self.tokens, np.zeros((len(self.examples), KEY_WIDTH), np.uint32)
        columns = tokens.starts, tokens.ends, tokens.word_index, tokens.word_starts, tokens.word_ends
        type_loops.write_keys(tokens.codes, *columns, self.examples, keys)
        return keys


def find_types(tokens: Tokens) -> tuple[np.ndarray, TokenTypes]:
    """For each token [tokens] its place among the distinct types, and those."""
    hashes = np.empty(len(tokens), np.uint64)
    type_loops.hash_types(tokens.starts, tokens.ends, tokens.word_index, tokens.word_starts, tokens.word_hashes, hashes)
    places, examples = distinct_hashes(hashes)
    return places, TokenTypes(tokens, hashes[examples], examples)


def token_types(tokens: Tokens) -> tuple[np.ndarray, list[TokenType]]:
    """As `find_types`, with the types as Python objects."""
    places, types = find_types(tokens)
    # Long words that differ only in the middle, which they lose, are one type here.
    numbers: dict[TokenType, int] = {}
    merged = [numbers.setdefault(token_type, len(numbers)) for token_type in _types_of(types.keys())]
    return np.array(merged, np.int64)[places], list(numbers)


def type_features(types: Sequence[TokenType], vocabulary: Vocabulary) -> TypeFeatures:
    return key_features(_keys_of(types).copy(), vocabulary)


def key_features(keys: np.ndarray, vocabulary: Vocabulary) -> TypeFeatures:
    count, plain_keys, unusual = len(keys), keys, np.empty(len(keys), np.int64)
    unusual = unusual[: type_loops.find_beyond_ascii(keys, unusual)]
    if len(unusual):
        plain_keys = keys.copy()
        plain_keys[unusual] = _keys_of(list(map(_plainly_spelt, _types_of(keys[unusual]))))
    characters, extents = np.empty((count, LONGEST_WORD), np.int64), np.empty((count, 3), np.int64)
    flags = np.empty((count, FLAGS), np.float32)
    type_loops.write_features(keys, plain_keys, characters, extents, flags)

    table, starts = character_table(plain_keys[unusual].ravel()), np.arange(0, keys.size, KEY_WIDTH)
    words = Strings(plain_keys.ravel(), starts, starts + plain_keys[:, LENGTH])
    rows = vocabulary.rows(words, table)
    flags[:, IS_UNKNOWN] = is_unknown = rows == UNKNOWN
    # An unknown word such as "SLC25A99" borrows the vectors of its tokens.
    borrowing = (is_unknown & (keys[:, END] - keys[:, START] < keys[:, LENGTH])).nonzero()[0]
    if len(borrowing):
        start, end = (starts[borrowing] + plain_keys[borrowing, column] for column in (START, END))
        rows[borrowing] = vocabulary.rows(Strings(words.codes, start, end), table)
    return TypeFeatures(characters, extents, rows, flags)


def _plainly_spelt(token_type: TokenType) -> TokenType:
    word, start, end, spaced = token_type
    before, token, after = map(plain_spelling, (word[:start], word[start:end], word[end:]))
    word = before + token + after
    if len(word) > LONGEST_WORD:
        word = word[: LONGEST_WORD // 2] + word[-LONGEST_WORD // 2 :]
    return word, min(len(before), len(word) - 1), min(len(before) + len(token), len(word)), spaced


def _types_of(keys: np.ndarray) -> list[TokenType]:
    lines = keys[:, : LONGEST_WORD + 1].copy()
    lines[:, -1] = ord("\n")
    columns = keys[:, START].tolist(), keys[:, END].tolist(), keys[:, SPACED].astype(bool).tolist()
    return list(zip(string_of(lines[lines != 0]).split("\n")[:-1], *columns, strict=True))


def _keys_of(types: Sequence[TokenType]) -> np.ndarray:
    rows = (
        word.ljust(LONGEST_WORD, "\0") + chr(len(word)) + chr(start) + chr(end) + chr(spaced)
        for word, start, end, spaced in types
    )
    return code_points("".join(rows)).reshape(-1, KEY_WIDTH)
