"""Find where a text defines abbreviations, after Schwartz and Hearst 2003, with stricter checks on the long form."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from bioner.text.abbreviation_loops import find_definitions
from bioner.text.characters import JoinedTexts, Texts, chunks_of, join_texts

_CHUNK_CHARACTERS = 1_000_000


class Abbreviation(NamedTuple):
    short_start: int
    short_end: int
    long_start: int
    long_end: int


def find_abbreviations(text: str) -> Iterator[Abbreviation]:
    return map(Abbreviation._make, abbreviations_in([text])[:, 1:].tolist())


def abbreviations_in(texts: Texts) -> np.ndarray:
    """[definitions, 5] the text's index, then the fields of `Abbreviation`. They come in the order of the texts."""
    found = [np.empty((0, 5), np.int64)]
    for chunk in chunks_of(texts, _CHUNK_CHARACTERS):
        joined = join_texts(texts[chunk])
        definitions = definitions_in(joined)
        definitions[:, 1:] -= joined.text_starts[definitions[:, :1]]
        definitions[:, 0] += chunk.start
        found.append(definitions)
    return np.concatenate(found)


def definitions_in(texts: JoinedTexts) -> np.ndarray:
    """As `abbreviations_in`, but the offsets index the joined text."""
    found = np.empty((len(texts.codes) // len(" (A)"), 5), np.int64)
    return found[: find_definitions(texts.codes, texts.table, texts.text_starts, found)].copy()
