"""Split texts into words and tokens, over arrays of code points.

A word is a run of letters and digits, or one other visible character. A token is a word, split again between letters
and digits: "BRCA1-positive" has the words BRCA1, -, positive and the tokens BRCA, 1, -, positive.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa

from bioner.text.characters import JoinedTexts, Texts, join_texts
from bioner.text.characters import code_points as code_points
from bioner.text.scan_loops import scan_tokens
from bioner.text.string_index import StringIndex, Strings, distinct

# Part of every annotator's fingerprint. Raise it when tokens or sentences change for any text.
TOKENISER_VERSION = 1

# In a longer run of letters and digits (a sequence, a hash) every token counts as a word of its own.
LONGEST_WORD = 24


@dataclass(frozen=True)
class Tokens(JoinedTexts):
    """The tokens of a batch of texts. Offsets index `text`, which is every text followed by a line feed."""

    starts: np.ndarray  # [tokens]
    ends: np.ndarray  # [tokens]
    word_index: np.ndarray  # [tokens] the word that each token is part of
    word_starts: np.ndarray  # [words]
    word_ends: np.ndarray  # [words]

    def __len__(self) -> int:
        return len(self.starts)

    @cached_property
    def spaced(self) -> np.ndarray:
        """[tokens] whether white space follows."""
        return np.append(self.starts[1:], -1)[: len(self)] != self.ends

    @property
    def words(self) -> Strings:
        return Strings(self.codes, self.word_starts, self.word_ends)

    @cached_property
    def first_occurrences(self) -> np.ndarray:
        """[words] the first word of the batch that is spelt the same."""
        return StringIndex(self.words).add()

    @cached_property
    def word_types(self) -> tuple[np.ndarray, list[str]]:
        """For each word [words] its place among the distinct words, and those."""
        types, examples = distinct(self.first_occurrences)
        return types, self.slices(self.word_starts[examples], self.word_ends[examples])

    def slices(self, starts: np.ndarray, ends: np.ndarray) -> list[str]:
        text = self.text
        return [text[start:end] for start, end in zip(starts.tolist(), ends.tolist(), strict=True)]

    def arrow_slices(self, starts: np.ndarray, ends: np.ndarray) -> pa.Array:
        return Strings(self.codes, starts, ends).to_arrow()

    def text_of(self, offsets: np.ndarray) -> np.ndarray:
        """The index of the text that each offset lies in."""
        return self.text_starts.searchsorted(offsets, "right") - 1


def tokenise(texts: Texts) -> Tokens:
    joined = join_texts(texts)
    # Memory that is never written costs nothing.
    columns = [np.empty(len(joined.codes), np.int64) for _ in range(5)]
    tokens, words = scan_tokens(joined.codes, joined.table, LONGEST_WORD, *columns)
    filled = (column[:size] for column, size in zip(columns, (tokens, tokens, tokens, words, words), strict=True))
    return Tokens(joined.text, joined.codes, joined.text_starts, joined.table, *filled)


def token_spans(text: str) -> list[tuple[int, int]]:
    """The start and end of each token of one text."""
    tokens = tokenise([text])
    return list(zip(tokens.starts.tolist(), tokens.ends.tolist(), strict=True))
