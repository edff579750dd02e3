"""Find where a text defines abbreviations, after Schwartz and Hearst 2003, with stricter checks on the long form."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from bioner.text.abbreviation_loops import find_definitions
from bioner.text.characters import JoinedTexts, Texts, chunks_of, join_texts
from bioner.text.strings import Strings

_CHUNK_CHARACTERS = 1_000_000
_NO_STRINGS = pa.array([], pa.string())


class Abbreviation(NamedTuple):
    short_start: int
    short_end: int
    long_start: int
    long_end: int


class DefinedForms(NamedTuple):
    """Each field has an entry for each definition in some texts, in their order."""

    text: np.ndarray
    # Where the long form ends in its text.
    long_end: np.ndarray
    short_forms: pa.Array
    long_forms: pa.Array


def find_abbreviations(text: str) -> Iterator[Abbreviation]:
    return map(Abbreviation._make, definitions_in(join_texts([text]))[:, 1:].tolist())


def defined_forms(texts: Texts) -> DefinedForms:
    indexes, long_ends = [np.empty(0, np.int64)], [np.empty(0, np.int64)]
    shorts, longs = [_NO_STRINGS], [_NO_STRINGS]
    for chunk in chunks_of(texts, _CHUNK_CHARACTERS):
        joined = join_texts(texts[chunk])
        text, short_start, short_end, long_start, long_end = np.ascontiguousarray(definitions_in(joined).T)
        indexes.append(text + chunk.start)
        long_ends.append(long_end - joined.text_starts[text])
        shorts.append(Strings(joined.codes, short_start, short_end).to_arrow())
        longs.append(Strings(joined.codes, long_start, long_end).to_arrow())
    return DefinedForms(*map(np.concatenate, (indexes, long_ends)), *map(pa.concat_arrays, (shorts, longs)))


def definitions_in(texts: JoinedTexts) -> np.ndarray:
    """[definitions, 5] the text's index, then the fields of `Abbreviation` as offsets in the joined text."""
    brackets = ((texts.codes == ord("(")) | (texts.codes == ord("["))).nonzero()[0]
    found = np.empty((len(brackets), 5), np.int64)
    return found[: find_definitions(texts.codes, texts.table, texts.text_starts, brackets, found)]
