"""Split texts into words and tokens, over arrays of code points.

A word is a run of letters and digits, or one other visible character. A token is a word, split again between letters
and digits: "BRCA1-positive" has the words BRCA1, -, positive and the tokens BRCA, 1, -, positive.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa

from bioner.text.abbreviations import definitions_in
from bioner.text.characters import JoinedTexts, Texts, join_texts
from bioner.text.hash_index import distinct_hashes
from bioner.text.scan_loops import scan_tokens
from bioner.text.strings import Strings

# Part of every annotator's fingerprint. Raise it when tokens or sentences change for any text.
TOKENISER_VERSION = 1

# In a longer run of letters and digits (a sequence, a hash) every token counts as a word of its own.
LONGEST_WORD = 24


@dataclass(frozen=True)
class Tokens(JoinedTexts):
    """The tokens of a batch of texts. Offsets index `codes`."""

    starts: np.ndarray  # [tokens]
    ends: np.ndarray  # [tokens]
    word_index: np.ndarray  # [tokens] the word that each token is part of
    word_starts: np.ndarray  # [words]
    word_ends: np.ndarray  # [words]
    word_hashes: np.ndarray  # [words] equal for words that are spelt the same

    def __len__(self) -> int:
        return len(self.starts)

    @cached_property
    def spaced(self) -> np.ndarray:
        """[tokens] whether white space follows."""
        return np.append(self.starts[1:], -1)[: len(self)] != self.ends

    @cached_property
    def definitions(self) -> np.ndarray:
        """Those of abbreviations, as `definitions_in` gives them. The rules and the linker share this one search."""
        return definitions_in(self)

    @cached_property
    def word_types(self) -> tuple[np.ndarray, list[str]]:
        """For each word [words] its place among the distinct words, and those."""
        types, examples = distinct_hashes(self.word_hashes)
        return types, self.slices(self.word_starts[examples], self.word_ends[examples])

    def slices(self, starts: np.ndarray, ends: np.ndarray) -> list[str]:
        text = self.text
        return [text[start:end] for start, end in zip(starts.tolist(), ends.tolist(), strict=True)]

    def arrow_slices(self, starts: np.ndarray, ends: np.ndarray) -> pa.Array:
        return Strings(self.codes, starts, ends).to_arrow()


def tokenise(texts: Texts) -> Tokens:
    joined = join_texts(texts)
    # Prose has a token in five characters. Room for the worst case would cost fresh pages of memory at every call.
    for room in (len(joined.codes) // 3, len(joined.codes)):
        columns = [np.empty(room, dtype) for dtype in (*[np.int64] * 5, np.uint64)]
        tokens, words = scan_tokens(joined.codes, joined.table, LONGEST_WORD, *columns)
        if tokens >= 0:
            break
    filled = (column[:size] for column, size in zip(columns, [tokens] * 3 + [words] * 3, strict=True))
    return Tokens(joined.codes, joined.text_starts, joined.table, *filled)


def token_spans(text: str) -> list[tuple[int, int]]:
    """The start and end of each token of one text."""
    tokens = tokenise([text])
    return list(zip(tokens.starts.tolist(), tokens.ends.tolist(), strict=True))
