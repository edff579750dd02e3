"""Split texts into words and tokens, over arrays of code points.

A word is a run of letters and digits, or one other visible character. A token is a word, split again between letters
and digits: "BRCA1-positive" has the words BRCA1, -, positive and the tokens BRCA, 1, -, positive.
"""

import sys
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
import pyarrow as pa
import regex

from bioner.text.characters import JoinedTexts, Texts, join_texts

# Part of every annotator's fingerprint. Raise it when tokens or sentences change for any text.
TOKENISER_VERSION = 1

# In a longer run of letters and digits (a sequence, a hash) every token counts as a word of its own.
LONGEST_WORD = 24

SPACE, SYMBOL, MARK, DIGIT, LETTER = range(5)
_PATTERNS = {SPACE: r"[\s\p{Cc}\p{Cf}]+", MARK: r"\p{M}+", DIGIT: r"\p{N}+", LETTER: r"\p{L}+"}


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

    @cached_property
    def word_types(self) -> tuple[np.ndarray, list[str]]:
        """The distinct words, and for each word [words] its place among them."""
        lengths = self.word_ends - self.word_starts
        offsets = np.concatenate([[0], np.cumsum(lengths)])
        letters = self.codes[np.arange(offsets[-1]) + np.repeat(self.word_starts - offsets[:-1], lengths)]
        buffers = [None, pa.py_buffer(offsets * letters.itemsize), pa.py_buffer(letters)]
        encoded = pa.Array.from_buffers(pa.large_binary(), len(lengths), buffers).dictionary_encode()
        types = encoded.indices.to_numpy()
        example = np.empty(len(encoded.dictionary), np.int64)
        example[types] = np.arange(len(types))
        return types, self.slices(self.word_starts[example], self.word_ends[example])

    def slices(self, starts: np.ndarray, ends: np.ndarray) -> list[str]:
        text = self.text
        return [text[start:end] for start, end in zip(starts.tolist(), ends.tolist(), strict=True)]

    def text_of(self, offsets: np.ndarray) -> np.ndarray:
        """The index of the text that each offset lies in."""
        return np.searchsorted(self.text_starts, offsets, side="right") - 1


def tokenise(texts: Texts) -> Tokens:
    joined = join_texts(texts)
    codes = joined.codes
    classes = _character_classes().take(codes)
    marks = np.flatnonzero(classes == MARK)
    attached = _give_marks_their_base_class(classes, marks)

    # Entry i of these arrays describes the gap before character i. The closing line feed ends the last token.
    previous = np.roll(classes, 1)
    token_edge = (classes != previous) | (classes == SYMBOL)
    token_edge[attached] = False
    starts = np.flatnonzero(token_edge & (classes != SPACE))
    ends = np.flatnonzero(token_edge & (previous != SPACE))

    opens_word = (classes[starts] < DIGIT) | (previous[starts] < DIGIT)
    word_index, word_starts, word_ends = _group_words(opens_word, starts, ends)
    too_long = word_ends - word_starts > LONGEST_WORD
    if too_long.any():
        word_index, word_starts, word_ends = _group_words(opens_word | too_long[word_index], starts, ends)
    return Tokens(
        joined.text, codes, joined.text_starts, joined.table, starts, ends, word_index, word_starts, word_ends
    )


def token_spans(text: str) -> list[tuple[int, int]]:
    """The start and end of each token of one text."""
    tokens = tokenise([text])
    return list(zip(tokens.starts.tolist(), tokens.ends.tolist(), strict=True))


def code_points(text: str) -> np.ndarray:
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), "<u4")


def _give_marks_their_base_class(classes: np.ndarray, marks: np.ndarray) -> np.ndarray:
    """Keep accents and variation selectors with the character before them. Returns the marks that have such a base."""
    first_of_run = np.maximum.accumulate(np.where(np.diff(marks, prepend=-2) > 1, marks, 0))
    base = classes[first_of_run - 1]
    classes[marks] = np.where(base == SPACE, LETTER, base)
    return marks[base != SPACE]


def _group_words(opens_word: np.ndarray, starts: np.ndarray, ends: np.ndarray) -> tuple[np.ndarray, ...]:
    return np.cumsum(opens_word) - 1, starts[opens_word], ends[np.roll(opens_word, -1)]


@cache
def _character_classes() -> np.ndarray:
    """[code points] SPACE, SYMBOL, MARK, DIGIT or LETTER. Zero-width and control characters count as space."""
    everything = np.arange(sys.maxunicode + 1, dtype="<u4").tobytes().decode("utf-32-le", "surrogatepass")
    classes = np.full(len(everything), SYMBOL, np.uint8)
    for character_class, pattern in _PATTERNS.items():
        for run in regex.finditer(pattern, everything):
            classes[run.start() : run.end()] = character_class
    return classes
