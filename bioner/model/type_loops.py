"""The compiled loops that tell token types apart and describe them: see `token_types`."""

from typing import Annotated

import numpy as np

from bioner.text.compiling import Array, Codes, FloatRows, Hashes, IntRows, Ints, compiled
from bioner.text.hash_loops import with_part
from bioner.text.tokens import LONGEST_WORD

Keys = Annotated[np.ndarray, Array("uint32", 2)]

# A key's columns after the word's characters.
LENGTH, START, END, SPACED, KEY_WIDTH = range(LONGEST_WORD, LONGEST_WORD + 5)
IS_UNKNOWN, OPENS_WORD, CLOSES_WORD, IS_SPACED, FLAGS = range(5)
# Latin letters have an id each; all other characters share the rest. Id 0 is padding.
OWN_CHARACTERS = 256
CHARACTERS = 512


@compiled
def hash_types(
    starts: Ints, ends: Ints, word_index: Ints, word_starts: Ints, word_hashes: Hashes, hashes: Hashes
) -> None:
    for token in range(len(starts)):
        word, is_spaced = np.uint64(word_index[token]), token + 1 == len(starts) or starts[token + 1] != ends[token]
        hashes[token] = with_part(word_hashes[word], np.uint64(2 * (starts[token] - word_starts[word]) + is_spaced))


@compiled
def write_keys(
    codes: Codes,
    starts: Ints,
    ends: Ints,
    word_index: Ints,
    word_starts: Ints,
    word_ends: Ints,
    chosen: Ints,
    keys: Keys,
) -> None:
    """`keys` [chosen tokens, KEY_WIDTH] must be zeros."""
    for row, token in enumerate(chosen):
        start = word_starts[word_index[token]]
        length = word_ends[word_index[token]] - start
        # A long word loses its middle.
        kept = min(length, LONGEST_WORD)
        for at in range(kept):
            keys[row, at] = codes[start + at + (length - kept if at >= LONGEST_WORD // 2 else 0)]
        keys[row, LENGTH], keys[row, SPACED] = kept, token + 1 == len(starts) or starts[token + 1] != ends[token]
        keys[row, START], keys[row, END] = starts[token] - start, min(ends[token] - start, kept)


@compiled
def find_beyond_ascii(keys: Keys, rows: Ints) -> int:
    """Lists the keys whose word has such a character, and counts them."""
    count = 0
    for row in range(len(keys)):
        bits = 0
        for at in range(LONGEST_WORD):
            bits |= keys[row, at]
        rows[count] = row
        count += bits >= 128
    return count


@compiled
def write_features(keys: Keys, plain_keys: Keys, characters: IntRows, extents: IntRows, flags: FloatRows) -> None:
    """The columns of `TypeFeatures` that need no vocabulary. `plain_keys` are `keys` in their plain spelling."""
    for row in range(len(keys)):
        for at in range(LONGEST_WORD):
            code = plain_keys[row, at]
            characters[row, at] = min(code, OWN_CHARACTERS + code % (CHARACTERS - OWN_CHARACTERS))
        extents[row, 0], extents[row, 1] = plain_keys[row, LENGTH], plain_keys[row, START]
        extents[row, 2] = plain_keys[row, END] - 1
        flags[row, OPENS_WORD], flags[row, CLOSES_WORD] = keys[row, START] == 0, keys[row, END] == keys[row, LENGTH]
        flags[row, IS_SPACED] = keys[row, SPACED]
