"""What the network sees of a token, apart from its neighbours. Tokens that look the same share a type."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from bioner.model.type_loops import END, KEY_WIDTH, LENGTH, SPACED, START, write_keys
from bioner.model.vocabulary import UNKNOWN, Vocabulary
from bioner.text.characters import code_points
from bioner.text.spelling import plain_spelling
from bioner.text.string_index import StringIndex, Strings, distinct
from bioner.text.tokens import LONGEST_WORD, Tokens

# The word, the token's start and end within it, and whether white space follows the token.
TokenType = tuple[str, int, int, bool]

# Latin letters have an id each; all other characters share the rest. Id 0 is padding.
OWN_CHARACTERS = 256
CHARACTERS = 512
FLAGS = 4
# The character LSTM runs over words padded to the next of these widths.
WIDTHS = (2, 4, 7, 10, 14, LONGEST_WORD)
_END_TO_LAST = np.array([0, 0, 1])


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


def type_keys(tokens: Tokens) -> tuple[np.ndarray, np.ndarray]:
    """For each token [tokens] its place among the distinct types, and those as keys [types, KEY_WIDTH].

    A key is a `TokenType` in numbers: the word's characters, padded with 0, then LENGTH, START, END and SPACED.
    """
    keys, places = np.empty((len(tokens), KEY_WIDTH), np.uint32), np.empty(len(tokens), np.int64)
    written = np.zeros((len(tokens.word_starts), 2), np.int32)
    columns = tokens.starts, tokens.ends, tokens.word_index, tokens.word_starts, tokens.word_ends
    count = write_keys(tokens.codes, *columns, tokens.first_occurrences, written, keys, places)
    types, examples = distinct(StringIndex(Strings.of_rows(keys[:count])).add())
    return types[places], keys[examples]


def token_types(tokens: Tokens) -> tuple[np.ndarray, list[TokenType]]:
    """As `type_keys`, with the types as Python objects."""
    places, keys = type_keys(tokens)
    return places, _types_of(keys)


def type_features(types: Sequence[TokenType], vocabulary: Vocabulary) -> TypeFeatures:
    return key_features(_keys_of(types), vocabulary)


def key_features(keys: np.ndarray, vocabulary: Vocabulary) -> TypeFeatures:
    flags = np.empty((len(keys), FLAGS), np.float32)
    opens_word, closes_word = keys[:, START] == 0, keys[:, END] == keys[:, LENGTH]
    flags[:, 1], flags[:, 2], flags[:, 3] = opens_word, closes_word, keys[:, SPACED]
    unusual = (np.bitwise_or.reduce(keys, axis=1) >= 128).nonzero()[0]
    if len(unusual):
        keys = keys.copy()
        keys[unusual] = _keys_of(list(map(_plainly_spelt, _types_of(keys[unusual]))))

    rows = vocabulary.rows(_lines(keys))
    flags[:, 0] = is_unknown = rows == UNKNOWN
    # An unknown word such as "SLC25A99" borrows the vectors of its tokens.
    borrowing = (is_unknown & ~(opens_word & closes_word)).nonzero()[0]
    if len(borrowing):
        parts, places = keys[borrowing], np.arange(KEY_WIDTH)
        rows[borrowing] = vocabulary.rows(_lines(parts * ((places >= parts[:, [START]]) & (places < parts[:, [END]]))))

    characters = keys[:, :LONGEST_WORD].astype(np.int64)
    if len(unusual):
        codes = characters[unusual]
        shared = OWN_CHARACTERS + codes % (CHARACTERS - OWN_CHARACTERS)
        characters[unusual] = np.where(codes < OWN_CHARACTERS, codes, shared)
    return TypeFeatures(characters, keys[:, LENGTH:SPACED] - _END_TO_LAST, rows, flags)


def _plainly_spelt(token_type: TokenType) -> TokenType:
    word, start, end, spaced = token_type
    before, token, after = map(plain_spelling, (word[:start], word[start:end], word[end:]))
    word = before + token + after
    if len(word) > LONGEST_WORD:
        word = word[: LONGEST_WORD // 2] + word[-LONGEST_WORD // 2 :]
    return word, min(len(before), len(word) - 1), min(len(before) + len(token), len(word)), spaced


def _lines(keys: np.ndarray) -> str:
    """The words, each followed by a line feed."""
    codes = keys[:, : LONGEST_WORD + 1].copy()
    codes[:, -1] = ord("\n")
    return codes[codes != 0].tobytes().decode("utf-32-le", "surrogatepass")


def _types_of(keys: np.ndarray) -> list[TokenType]:
    columns = keys[:, START].tolist(), keys[:, END].tolist(), keys[:, SPACED].astype(bool).tolist()
    return list(zip(_lines(keys).split("\n")[:-1], *columns, strict=True))


def _keys_of(types: Sequence[TokenType]) -> np.ndarray:
    rows = (
        word.ljust(LONGEST_WORD, "\0") + chr(len(word)) + chr(start) + chr(end) + chr(spaced)
        for word, start, end, spaced in types
    )
    return code_points("".join(rows)).reshape(-1, KEY_WIDTH)
