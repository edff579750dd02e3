"""A batch of texts as one array of code points, and a table that tells compiled loops what each character is."""

import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Annotated, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import regex

from bioner.text.compiling import Array
from bioner.text.spelling import plain_spelling

Texts: TypeAlias = Sequence[str] | pa.Array | pa.ChunkedArray
Codes = Annotated[np.ndarray, Array("uint32", is_read_only=True)]
CharacterTable = Annotated[np.ndarray, Array("int32", 2)]

# The table's columns. PLAIN_INITIAL is how the lower-case character's plain spelling starts: "a" for "α".
CLASS, TRAITS, LOWER_CASE, PLAIN_INITIAL = range(4)
# The tokeniser's classes. Zero-width and control characters count as space.
SPACE, SYMBOL, MARK, DIGIT, LETTER = range(5)
_CLASS_PATTERNS = {SPACE: r"[\s\p{Cc}\p{Cf}]", MARK: r"\p{M}", DIGIT: r"\p{N}", LETTER: r"\p{L}", SYMBOL: r"."}
# The traits are the answers of Python's own methods, one bit each.
_TRAIT_TESTS = (str.isspace, str.isalnum, str.isalpha, str.isdecimal, str.islower, str.isupper, str.istitle)
IS_SPACE, IS_ALNUM, IS_ALPHA, IS_DECIMAL, IS_LOWER, IS_UPPER, IS_TITLE = (1 << bit for bit in range(len(_TRAIT_TESTS)))

_ASCII = 128
# Describing all of Unicode would take seconds, so a row is filled when its character is first met.
_table = np.zeros((sys.maxunicode + 1, 4), np.int32)
_is_described = np.zeros(len(_table), bool)


@dataclass(frozen=True)
class JoinedTexts:
    text: str  # every text, followed by a line feed
    codes: np.ndarray  # [characters] the code points of `text`
    text_starts: np.ndarray  # [texts + 1]
    table: np.ndarray  # [code points, 4] filled for every character of `text`


def join_texts(texts: Texts) -> JoinedTexts:
    """A null counts as an empty text."""
    if isinstance(texts, pa.Array | pa.ChunkedArray):
        # Python joins and widens whole strings faster than Arrow's own join and a decoding of its bytes do.
        texts = [own or "" for own in texts.to_pylist()]
    text = "\n".join([*texts, ""])
    text_starts = np.array([0, *(len(own) + 1 for own in texts)])
    codes = code_points(text)
    return JoinedTexts(text, codes, text_starts.cumsum(), _ascii_table() if text.isascii() else character_table(codes))


def chunks_of(texts: Texts, characters: int) -> Iterator[slice]:
    """Runs of texts of up to so many characters, or one longer text. Arrow is cut at the same places as a list."""
    if len(texts) == 1:
        yield slice(0, 1)
        return
    if isinstance(texts, pa.Array | pa.ChunkedArray):
        lengths = pc.utf8_length(texts.cast(pa.large_string())).fill_null(0).to_numpy()
    else:
        lengths = np.fromiter(map(len, texts), np.int64, len(texts))
    ends, start = (lengths + 1).cumsum(), 0
    while start < len(ends):
        end = max(int(ends.searchsorted(ends[start] - lengths[start] + characters, "right")), start + 1)
        yield slice(start, end)
        start = end


def code_points(text: str) -> np.ndarray:
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), "<u4")


def character_table(codes: np.ndarray) -> np.ndarray:
    """The table, with the rows of these code points filled."""
    others = codes[(codes >= _ASCII).nonzero()]
    for code in set(others[~_is_described[others]].tolist()):
        _describe(code)
    return _ascii_table()


@cache
def _ascii_table() -> np.ndarray:
    for code in range(_ASCII):
        _describe(code)
    return _table


def _describe(code: int) -> None:
    character = chr(code)
    lower_case = character.lower()[0]
    _table[code] = (
        next(kind for kind, pattern in _CLASS_PATTERNS.items() if regex.match(pattern, character)),
        sum(test(character) << bit for bit, test in enumerate(_TRAIT_TESTS)),
        ord(lower_case),
        ord(plain_spelling(lower_case)[0]),
    )
    _is_described[code] = True
