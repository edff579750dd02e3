"""Where a batch of documents points to a species: in its words, its mentions and its MeSH headings."""

from functools import cache
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bioner.linking import organisms
from bioner.linking.name_terms import utf8_of
from bioner.text.compiling import IntRows, Ints, Utf8, compiled

# The kinds of cue.
NAMED, PEOPLE, KNOCKOUT, XENOGRAFT, CELLS, HEADING = range(6)
# A cue in the headings stands at this place in its text, past any real one.
HEADING_PLACE = 2**31 - 1
_TABLE_BITS = 14
_TABLE_SIZE = 1 << _TABLE_BITS
_MULTIPLIER = 0x2545F4914F6CDD1D
_SHORTEST_WORD = 2


class Cues(NamedTuple):
    """Each field has an entry for each cue."""

    text: np.ndarray
    start: np.ndarray
    end: np.ndarray
    taxon: np.ndarray
    kind: np.ndarray

    @classmethod
    def joined(cls, *cues: "Cues") -> "Cues":
        return cls(*(np.concatenate(columns).astype(np.int64) for columns in zip(*cues, strict=True)))


def cues_in_words(texts: pa.Array, wanted: np.ndarray) -> Cues:
    """In the texts with these indexes."""
    (data, offsets), (table, taxa, kinds) = utf8_of(texts), _word_table()
    rows = np.empty((np.diff(offsets)[wanted].sum() // (_SHORTEST_WORD + 1) + len(wanted), 4), np.int64)
    text, start, end, word = rows[: _scan(data, offsets, wanted.astype(np.int64), table, rows)].T
    return Cues(text, start, end, taxa[word], kinds[word])


def cues_in_headings(mesh: pa.Array) -> Cues:
    headings = mesh.flatten().dictionary_encode()
    names = pc.replace_substring_regex(headings.dictionary, ",.*", "")
    known = pc.index_in(names, pa.array(list(organisms.MESH_HEADINGS), names.type)).fill_null(-1).to_numpy()
    taxa = np.append(np.array([*organisms.MESH_HEADINGS.values(), 0])[known], 0)[
        headings.indices.fill_null(-1).to_numpy()
    ]
    texts = np.repeat(np.arange(len(mesh)), pc.list_value_length(mesh).fill_null(0).to_numpy())
    text, taxon = np.divmod(np.unique((texts << 32 | taxa)[taxa > 0]), 1 << 32)
    places = np.full(len(text), HEADING_PLACE)
    return Cues(text, places, places, taxon, np.full(len(text), HEADING))


@cache
def _word_table() -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A hash table of the words, as `_scan` packs them, with the taxon and the kind of cue at each place."""
    lists = [
        *((words, taxon, NAMED) for taxon, words in organisms.SPECIES_WORDS.items()),
        (organisms.PEOPLE_WORDS, organisms.HUMAN, PEOPLE),
        (organisms.KNOCKOUT_WORDS, organisms.MOUSE, KNOCKOUT),
        (organisms.XENOGRAFT_WORDS, organisms.HUMAN, XENOGRAFT),
    ]
    # There is room past the end, so that a search need not wrap round.
    table, taxa, kinds = np.zeros((3, 2 * _TABLE_SIZE), np.int64)
    for words, taxon, kind in lists:
        for word in words.split():
            packed = sum((letter & 31) << 5 * place for place, letter in enumerate(word.encode()[::-1])) % 2**60
            place = packed * _MULTIPLIER >> 64 - _TABLE_BITS & _TABLE_SIZE - 1
            while table[place]:
                place += 1
            table[place], taxa[place], kinds[place] = packed, taxon, kind
    return table, taxa, kinds


@compiled
def _scan(data: Utf8, offsets: Ints, wanted: Ints, table: Ints, rows: IntRows) -> int:
    """A word is packed at five bits a letter, which holds its last twelve. Offsets count characters, not bytes."""
    count = 0
    for text in wanted:
        stop, packed, length, characters = offsets[text + 1], 0, 0, 0
        for place in range(offsets[text], stop + 1):
            byte = data[np.uint64(place)] if place < stop else 0
            # All bits or none. Masks, unlike branches, cost the processor no wrong guess at each end of a word.
            is_letter = -np.int64(np.uint64((byte | 32) - 97) < 26)
            ended = packed & ~is_letter
            word = np.uint64(ended * _MULTIPLIER >> 64 - _TABLE_BITS & _TABLE_SIZE - 1)
            while table[word]:
                if table[word] == ended:
                    rows[count, 0], rows[count, 3] = text, word
                    rows[count, 1], rows[count, 2] = characters - length, characters
                    count += 1
                word += np.uint64(1)
            packed, length = int((packed << 5 | byte & 31) & 2**60 - 1 & is_letter), int(length + 1 & is_letter)
            characters += byte >> 6 != 2
    return count
