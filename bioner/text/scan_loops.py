"""The compiled loops over a batch's characters: tokens, words and sentences."""

import numpy as np

from bioner.text.characters import (
    CLASS,
    DIGIT,
    IS_ALNUM,
    IS_ALPHA,
    IS_LOWER,
    IS_TITLE,
    IS_UPPER,
    LETTER,
    MARK,
    SPACE,
    SYMBOL,
    TRAITS,
    CharacterTable,
)
from bioner.text.compiling import Bools, Codes, Hashes, Int32s, IntRows, Ints, compiled, subroutine
from bioner.text.hash_loops import slot_of, with_character, with_part

_STOPS, _CLOSERS, _OPENERS = (tuple(map(ord, signs)) for signs in (".?!。", ")]\"'”’", "([\"'“‘"))
_LINE_FEED, _ALPHA, _OMEGA = map(ord, "\nαω")
# The columns of the table of listed words.
DOUBT, OPENING = range(2)
_ZERO, _ONE = np.uint64(0), np.uint64(1)


@compiled
def scan_tokens(
    codes: Codes,
    table: CharacterTable,
    longest_word: int,
    starts: Ints,
    ends: Ints,
    word_index: Ints,
    word_starts: Ints,
    word_ends: Ints,
    hashes: Hashes,
) -> tuple[np.int64, np.int64]:
    """Fills the columns of `Tokens`. Returns how many tokens and words, or -1 if the columns are too short."""
    opened = closed = digest = _ZERO
    previous = SPACE
    for at in range(len(codes)):
        if opened == np.uint64(len(starts)):
            return np.int64(-1), np.int64(-1)
        code = codes[at]
        kind = table[code, CLASS]
        if kind == MARK:
            # Accents and variation selectors stay with the character before them.
            if previous != SPACE:
                digest = with_character(digest, code)
                continue
            kind = LETTER
        # Writing at every character, and counting only at a token's edge, spares the processor a guess for each token.
        is_edge = (kind != previous) | (kind == SYMBOL)
        starts[opened], word_index[opened] = at, min(kind, previous) >= DIGIT
        ends[closed], hashes[closed] = at, digest
        digest = with_character(digest & np.uint64(is_edge) - _ONE, code)  # from 0 again at an edge
        opened += np.uint64(is_edge & (kind != SPACE))
        closed += np.uint64(is_edge & (previous != SPACE))
        previous = kind

    # So far `word_index` says whether a token continues a word, and `hashes` are those of the tokens.
    tokens, words, first = np.int64(opened), _ZERO, _ZERO
    for last in range(tokens):
        if last + 1 < tokens and word_index[last + 1]:
            continue
        is_split = ends[last] - starts[first] > longest_word
        token = first
        while token <= np.uint64(last):
            if token == first or is_split:
                word_starts[words], digest = starts[token], _ZERO
                words += _ONE
            digest = with_part(digest, hashes[token])
            word_index[token], word_ends[words - _ONE], hashes[words - _ONE] = words - _ONE, ends[token], digest
            token += _ONE
        first = token
    return tokens, np.int64(words)


@compiled
def mark_sentences(
    codes: Codes,
    table: CharacterTable,
    starts: Ints,
    ends: Ints,
    word_index: Ints,
    word_starts: Ints,
    word_ends: Ints,
    word_hashes: Hashes,
    slots: Int32s,  # with `listed`, the `HashIndex` of the listed words
    listed: Hashes,
    strengths: IntRows,  # [1 + listed words, DOUBT or OPENING] row 0 is for all other words
    opens_text: Bools,
    opens: Bools,
) -> None:
    """Marks in `opens` each token that follows an empty line, or a full stop that ends a sentence.

    A full stop before a space does so if the next word is stronger as an opening than the doubt that the last raises.
    """
    tokens = len(starts)
    for token in range(1, tokens):
        if starts[token] > ends[token - 1] + 1:
            line_feeds = 0
            for at in range(ends[token - 1], starts[token]):
                line_feeds += codes[at] == _LINE_FEED
            opens[token] |= line_feeds > 1
        # A text's first token has no word before it: its neighbour in the batch must play no part.
        if codes[np.uint64(starts[token])] not in _STOPS or token + 1 == tokens or opens_text[token]:
            continue
        last = token + (starts[token + 1] == ends[token] and codes[starts[token + 1]] in _CLOSERS)
        if last + 1 == tokens or starts[last + 1] == ends[last]:
            continue
        before, after = word_index[token - 1], word_index[last + 1]
        doubt = strengths[slots[slot_of(word_hashes[before], slots, listed)], DOUBT]
        opening = strengths[slots[slot_of(word_hashes[after], slots, listed)], OPENING]
        start = word_starts[before]
        is_initial = word_ends[before] == start + 1 and table[codes[start], TRAITS] & IS_ALPHA != 0
        may_open = _may_open(codes, table, word_starts[after], word_ends[after])
        opens[last + 1] |= max(opening, may_open) > max(doubt, is_initial)


@subroutine
def _may_open(codes: Codes, table: CharacterTable, start: int, end: int) -> bool:
    """Whether a word's shape lets it open a sentence."""
    first, in_any, in_all = codes[start], 0, IS_ALPHA
    for at in range(start, end):
        in_any |= table[codes[at], TRAITS]
        in_all &= table[codes[at], TRAITS]
    # Names such as p53, mRNA and β-catenin open sentences without a capital first letter.
    is_plain = in_all != 0 and in_any & (IS_LOWER | IS_UPPER | IS_TITLE) == IS_LOWER and not _ALPHA <= first <= _OMEGA
    return (table[first, TRAITS] & IS_ALNUM != 0 and not is_plain) or (end == start + 1 and first in _OPENERS)
