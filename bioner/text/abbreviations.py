"""Find where a text defines abbreviations, after Schwartz and Hearst 2003, with stricter checks on the long form."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from bioner.text.abbreviation_loops import find_definitions
from bioner.text.characters import JoinedTexts, Texts, chunks_of, join_texts
from bioner.text.strings import Strings

_CHUNK_CHARACTERS = 1_000_000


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

    @classmethod
    def of(cls, texts: JoinedTexts, definitions: np.ndarray, first_text: int) -> "DefinedForms":
        """From what `definitions_in` found in these texts, which it numbers from `first_text`."""
        text, short_start, short_end, long_start, long_end = np.ascontiguousarray(definitions.T)
        return cls(
            text + first_text,
            long_end - texts.text_starts[text],
            Strings(texts.codes, short_start, short_end).to_arrow(),
            Strings(texts.codes, long_start, long_end).to_arrow(),
        )

    @classmethod
    def joined(cls, parts: Sequence["DefinedForms"]) -> "DefinedForms":
        if len(parts) == 1:
            return parts[0]
        text, long_end, shorts, longs = zip(_NO_FORMS, *parts, strict=True)
        return cls(np.concatenate(text), np.concatenate(long_end), pa.concat_arrays(shorts), pa.concat_arrays(longs))

    def in_texts(self, texts: slice) -> "DefinedForms":
        """Those of a run of texts, which it numbers from 0."""
        rows = slice(*self.text.searchsorted([texts.start, texts.stop]).tolist())
        return DefinedForms(self.text[rows] - texts.start, *(column[rows] for column in self[1:]))


# `pa.array` would import pandas, which costs a fifth of a second wherever this module is loaded.
_NO_FORMS = DefinedForms(*[np.empty(0, np.int64)] * 2, *[pa.nulls(0, pa.string())] * 2)


def find_abbreviations(text: str) -> Iterator[Abbreviation]:
    return map(Abbreviation._make, definitions_in(join_texts([text]))[:, 1:].tolist())


def defined_forms(texts: Texts) -> DefinedForms:
    parts = []
    for chunk in chunks_of(texts, _CHUNK_CHARACTERS):
        joined = join_texts(texts[chunk])
        parts.append(DefinedForms.of(joined, definitions_in(joined), chunk.start))
    return DefinedForms.joined(parts)


def definitions_in(texts: JoinedTexts) -> np.ndarray:
    """[definitions, 5] the text's index, then the fields of `Abbreviation` as offsets in the joined text."""
    brackets = ((texts.codes == ord("(")) | (texts.codes == ord("["))).nonzero()[0]
    found = np.empty((len(brackets), 5), np.int64)
    return found[: find_definitions(texts.codes, texts.table, texts.text_starts, brackets, found)]
