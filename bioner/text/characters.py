"""A batch of texts as one array of code points, and a table that tells compiled loops what each character is."""

import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Annotated, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import regex

from bioner.text.compiling import Array
from bioner.text.spelling import plain_spelling
from bioner.text.utf8_loops import decode_texts

Texts: TypeAlias = Sequence[str] | pa.Array | pa.ChunkedArray
CharacterTable = Annotated[np.ndarray, Array("int32", 2)]

# The table's columns. PLAIN_INITIAL is how the lower-case character's plain spelling starts: "a" for "α".
CLASS, TRAITS, LOWER_CASE, UPPER_CASE, PLAIN_INITIAL, _COLUMNS = range(6)
# The tokeniser's classes. Zero-width and control characters count as space.
SPACE, SYMBOL, MARK, DIGIT, LETTER = range(5)
# A character has the class of the group that matches it: the first group is SPACE, and so on.
_CLASSES = regex.compile(r"([\s\p{Cc}\p{Cf}])|([^\p{M}\p{N}\p{L}])|(\p{M})|(\p{N})|(\p{L})")
# The traits are the answers of Python's own methods, one bit each.
_TRAIT_TESTS = (str.isspace, str.isalnum, str.isalpha, str.isdecimal, str.islower, str.isupper, str.istitle)
IS_SPACE, IS_ALNUM, IS_ALPHA, IS_DECIMAL, IS_LOWER, IS_UPPER, IS_TITLE = (1 << bit for bit in range(len(_TRAIT_TESTS)))

_ASCII = 128
# Describing all of Unicode would take seconds, so a row is filled when its character is first met.
_table = np.zeros((sys.maxunicode + 1, _COLUMNS), np.int32)
_is_described = np.zeros(len(_table), bool)


@dataclass(frozen=True)
class JoinedTexts:
    codes: np.ndarray  # [characters] the code points of every text, each followed by a line feed
    text_starts: np.ndarray  # [texts + 1]
    table: np.ndarray  # [code points, columns] filled for every one of `codes`

    @cached_property
    def text(self) -> str:
        return string_of(self.codes)

    def text_of(self, offsets: np.ndarray) -> np.ndarray:
        """The index of the text that each offset lies in."""
        return self.text_starts.searchsorted(offsets, "right") - 1


def join_texts(texts: Texts) -> JoinedTexts:
    """A null counts as an empty text."""
    data, offsets = _utf8_of(texts)
    size = int(offsets[-1] - offsets[0])
    codes, rare = np.empty(size + len(texts), np.uint32), np.empty(size // 2, np.uint32)
    text_starts = np.empty(len(texts) + 1, np.int64)
    rare_count = decode_texts(np.frombuffer(data, np.uint8), offsets, codes, text_starts, rare)
    return JoinedTexts(codes[: text_starts[-1]], text_starts, character_table(rare[:rare_count]))


def _utf8_of(texts: Texts) -> tuple[bytes | pa.Buffer, np.ndarray]:
    """The texts' bytes, and [texts + 1] where each starts."""
    if not len(texts):
        return b"", np.zeros(1, np.int64)
    if not isinstance(texts, pa.Array | pa.ChunkedArray):
        encoded = [text.encode("utf-8", "surrogatepass") for text in texts]
        return b"".join(encoded), np.array([0, *map(len, encoded)]).cumsum()
    column = texts if texts.type == pa.large_string() else texts.cast(pa.large_string())
    column = column.combine_chunks() if isinstance(column, pa.ChunkedArray) else column
    column = column.fill_null("") if column.null_count else column
    column.validate(full=True)  # the compiled loop would read past the end of malformed UTF-8
    _, offsets, data = column.buffers()
    return data or b"", np.frombuffer(offsets, np.int64, len(column) + 1, 8 * column.offset)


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


def string_of(codes: np.ndarray) -> str:
    return codes.tobytes().decode("utf-32-le", "surrogatepass")


def character_table(codes: np.ndarray) -> np.ndarray:
    """The table, with the rows of ASCII and of these code points filled."""
    table = _ascii_table()
    if len(codes):
        for code in set(codes[~_is_described[codes]].tolist()):
            _describe(code)
    return table


@cache
def _ascii_table() -> np.ndarray:
    for code in range(_ASCII):
        _describe(code)
    return _table


def _describe(code: int) -> None:
    character = chr(code)
    lower_case = character.lower()[0]
    _table[code] = (
        _CLASSES.match(character).lastindex - 1,
        sum(test(character) << bit for bit, test in enumerate(_TRAIT_TESTS)),
        ord(lower_case),
        ord(character.upper()[0]),
        ord(plain_spelling(lower_case)[0]),
    )
    _is_described[code] = True
