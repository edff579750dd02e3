"""The compiled loop that describes each token by a key: see `token_types.type_keys`."""

from typing import Annotated

import numpy as np

from bioner.text.characters import Codes
from bioner.text.compiling import Array, Ints, compiled
from bioner.text.tokens import LONGEST_WORD

Keys = Annotated[np.ndarray, Array("uint32", 2)]
Int32Rows = Annotated[np.ndarray, Array("int32", 2)]

LENGTH, START, END, SPACED, KEY_WIDTH = range(LONGEST_WORD, LONGEST_WORD + 5)


@compiled
def write_keys(
    codes: Codes,
    starts: Ints,
    ends: Ints,
    word_index: Ints,
    word_starts: Ints,
    word_ends: Ints,
    first_occurrences: Ints,
    written: Int32Rows,  # [words, spaced] zeros
    keys: Keys,
    places: Ints,
) -> int:
    """Points `places` [tokens] at `keys`, and returns how many keys there are. Some may be equal.

    Most tokens are a whole word that came before. `written` remembers its key, so they are not read again.
    """
    count = 0
    for token in range(len(starts)):
        word, spaced = word_index[token], np.int64(token + 1 == len(starts) or starts[token + 1] != ends[token])
        start, length = word_starts[word], word_ends[word] - word_starts[word]
        if ends[token] - starts[token] == length:
            known = written[first_occurrences[word], spaced]
            if known:
                places[token] = known - 1
                continue
            written[first_occurrences[word], spaced] = count + 1
        # A long word loses its middle.
        kept = min(length, LONGEST_WORD)
        for at in range(LONGEST_WORD):
            keys[count, at] = 0
        for at in range(kept):
            keys[count, at] = codes[start + at + (length - kept if at >= LONGEST_WORD // 2 else 0)]
        keys[count, LENGTH], keys[count, SPACED] = kept, spaced
        keys[count, START], keys[count, END] = starts[token] - start, min(ends[token] - start, kept)
        places[token] = count
        count += 1
    return count
