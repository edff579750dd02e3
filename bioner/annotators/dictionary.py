"""Find the names of lexicons in text, longest match first.

Each term becomes a few bytes, and an Aho-Corasick automaton runs over those. So a match cannot begin or end inside a
term, and the automaton is half the size of one over letters.
"""

import itertools
import math
import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from ahocorasick_rs import BytesAhoCorasick, Implementation

from bioner.annotators.chunks import TokenAnnotator
from bioner.annotators.rules import apply_rules
from bioner.annotators.spans import Spans
from bioner.annotators.stop_words import STOP_WORDS
from bioner.errors import BionerError
from bioner.linking.lexicon import lexicons_fingerprint, read_lexicons
from bioner.text.terms import term_stream
from bioner.text.tokens import Tokens

# An acronym of up to so many letters counts only where the document defines it by a name of the lexicon.
LONGEST_AMBIGUOUS_ACRONYM = 3
# Such as "12", "A 2" or "mg": what a lexicon lists under these is hardly ever what a text means.
_TOO_SLIGHT = r"^[^\pL]*(\pL\pL?)?$|^[^\pL]*\pL[^\pL]{0,2}$"
_HYPHENS = list(map(ord, "-‐‑"))
# A number, one or two letters, a short word with a capital inside it, or a Greek letter's name.
_PART_OF_A_NAME = re.compile(r"\w*\d\w*|\w{1,2}|(?=\w+[A-Z])\w{3,4}|alpha|beta|gamma|delta|kappa")


@dataclass(frozen=True)
class PackedDictionary:
    fingerprint: str
    entity_types: tuple[str, ...]
    lexicons: tuple[pa.Table, ...]
    # How many names and concepts each file gave.
    notes: tuple[str, ...] = ()

    @classmethod
    def read(cls, files: Iterable[tuple[str, Path]]) -> "PackedDictionary":
        tables, notes = read_lexicons(files)
        lexicons = {name: table.filter(_is_usable(table)) for name, table in tables.items()}
        for name, table in lexicons.items():
            if not len(table):
                raise BionerError(f"the {name} lexicon has only stop words and short acronyms; add their full names")
        return cls(
            lexicons_fingerprint("dictionary", lexicons), tuple(lexicons), tuple(lexicons.values()), tuple(notes)
        )

    def load(self, device: str = "cpu", threads: int | None = None) -> "DictionaryAnnotator":
        return DictionaryAnnotator(self)


class DictionaryAnnotator(TokenAnnotator):
    def __init__(self, packed: PackedDictionary) -> None:
        self.entity_types = packed.entity_types
        entries = pa.concat_tables(packed.lexicons).combine_chunks()
        self.concept_ids = pa.concat_arrays([self.concept_ids, *entries["concept_ids"].chunks])
        self._kinds = np.repeat(np.arange(len(packed.lexicons)), list(map(len, packed.lexicons)))
        self._is_acronym = entries["is_acronym"].to_numpy()

        names = pc.split_pattern(entries["form"].chunk(0), " ")
        terms = names.flatten().dictionary_encode()
        self._numbers = {term: number for number, term in enumerate(terms.dictionary.to_pylist(), start=1)}
        self._width = max(math.ceil(len(self._numbers).bit_length() / 7), 1)
        encoded = self._encoded(terms.indices.to_numpy() + 1)
        bounds = (names.offsets.to_numpy() * self._width).tolist()
        patterns = (encoded[start:end] for start, end in itertools.pairwise(bounds))
        self._automaton = BytesAhoCorasick(patterns, implementation=Implementation.ContiguousNFA)

    def find(self, tokens: Tokens, sentence_bounds: np.ndarray) -> Spans:
        distinct, term_ids, word_of_term = term_stream(tokens)
        numbers = np.array([self._numbers.get(term, 0) for term in distinct], np.int64)[term_ids]
        matches = self._automaton.find_matches_as_indexes(self._encoded(numbers), overlapping=True)
        entry, start, end = np.array(matches, np.int64).reshape(-1, 3).T
        start, end = start // self._width, end // self._width

        opens_word = np.diff(word_of_term, prepend=-1, append=-1) != 0
        first_word, last_word = word_of_term[start], word_of_term[end - 1]
        first = np.searchsorted(tokens.word_index, first_word)
        last = np.searchsorted(tokens.word_index, last_word, side="right") - 1
        in_one_sentence = last < sentence_bounds[np.searchsorted(sentence_bounds, first, side="right")]
        # The gene IMPACT is not the word "impact", nor "Impact".
        word_types, words = tokens.word_types
        has_capitals = np.array([word[1:] != word[1:].lower() for word in words], bool)[word_types[first_word]]
        kept = opens_word[start] & opens_word[end] & in_one_sentence & (has_capitals | ~self._is_acronym[entry])

        spans = Spans(first, last, self._kinds[entry], np.full(len(entry), np.nan, np.float32), entry + 1)
        spans = spans.select(kept)
        spans = spans.select(~_heads_longer_name(spans, tokens)).without_overlaps()
        return apply_rules(["abbreviations"], spans, tokens, sentence_bounds)

    def _encoded(self, numbers: np.ndarray) -> bytes:
        """Seven bits a byte. Only a term's first byte has the eighth set, so that matches fall on whole terms."""
        digits = np.stack(
            [(numbers >> shift & 0x7F).astype(np.uint8) for shift in range(0, 7 * self._width, 7)], axis=1
        )
        digits[:, 0] |= 0x80
        return digits.tobytes()


def _heads_longer_name(matches: Spans, tokens: Tokens) -> np.ndarray:
    """Whether a hyphen joins each match to more of a name, as in "SARS-CoV-2" and "glucose-6-phosphate".

    An ordinary word after the hyphen is no part of a name ("aspirin-induced"), nor is another match ("BCR-ABL1").
    """
    hyphen, following = (np.minimum(matches.last + step, len(tokens) - 1) for step in (1, 2))
    is_joined = np.isin(tokens.codes[tokens.starts[hyphen]], _HYPHENS) & ~tokens.spaced[matches.last]
    is_joined &= (hyphen < following) & ~tokens.spaced[hyphen] & ~np.isin(following, matches.first)
    word_types, words = tokens.word_types
    distinct, place = np.unique(word_types[tokens.word_index[following[is_joined]]], return_inverse=True)
    is_joined[is_joined] = np.array([bool(_PART_OF_A_NAME.fullmatch(words[at])) for at in distinct], bool)[place]
    return is_joined


def _is_usable(lexicon: pa.Table) -> pa.ChunkedArray:
    forms, is_acronym = lexicon["form"], lexicon["is_acronym"]
    is_short_acronym = pc.and_(is_acronym, pc.less_equal(pc.utf8_length(forms), LONGEST_AMBIGUOUS_ACRONYM))
    is_stop_word = pc.is_in(forms, pa.array(STOP_WORDS))
    return pc.invert(pc.or_(pc.or_(is_short_acronym, is_stop_word), pc.match_substring_regex(forms, _TOO_SLIGHT)))
