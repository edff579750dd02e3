"""The compiled loops over a batch's characters: tokens, words, sentences, a hash table of strings, and UTF-8."""

from typing import Annotated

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
    Codes,
)
from bioner.text.compiling import Array, Bools, Ints, compiled, subroutine

Int32s = Annotated[np.ndarray, Array("int32")]
Bytes = Annotated[np.ndarray, Array("uint8")]

_STOPS, _CLOSERS, _OPENERS = (tuple(map(ord, signs)) for signs in (".?!。", ")]\"'”’", "([\"'“‘"))
_LINE_FEED, _ALPHA, _OMEGA, _REPLACEMENT = map(ord, "\nαω\ufffd")
READ_AHEAD = 256
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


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
) -> tuple[int, int]:
    """Fills the columns of `Tokens`, each with room for a token a character. Returns how many tokens and words."""
    opened = closed = 0
    previous = SPACE
    for at in range(len(codes)):
        kind = table[codes[at], CLASS]
        if kind == MARK:
            # Accents and variation selectors stay with the character before them.
            if previous != SPACE:
                continue
            kind = LETTER
        # Writing at every character, and counting only at a token's edge, spares the processor a guess for each token.
        is_edge = (kind != previous) | (kind == SYMBOL)
        starts[opened], ends[closed], word_index[opened] = at, at, (kind >= DIGIT) & (previous >= DIGIT)
        opened += is_edge & (kind != SPACE)
        closed += is_edge & (previous != SPACE)
        previous = kind

    # So far `word_index` says whether a token continues a word.
    words = first = 0
    for last in range(opened):
        if last + 1 < opened and word_index[last + 1]:
            continue
        is_split = ends[last] - starts[first] > longest_word
        for token in range(first, last + 1):
            if token == first or is_split:
                word_starts[words] = starts[token]
                words += 1
            word_index[token], word_ends[words - 1] = words - 1, ends[token]
        first = last + 1
    return opened, words


@compiled
def find_sentence_ends(
    codes: Codes, starts: Ints, ends: Ints, opens: Bools, opens_text: Bools, stops: Ints, following: Ints
) -> int:
    """Marks in `opens` what follows an empty line. Lists each full stop before a space, and the token after that."""
    count, tokens = 0, len(starts)
    for token in range(1, tokens):
        if starts[token] > ends[token - 1] + 1:
            line_feeds = 0
            for at in range(ends[token - 1], starts[token]):
                line_feeds += codes[at] == _LINE_FEED
            opens[token] |= line_feeds > 1
        # A text's first token has no word before it: its neighbour in the batch must play no part.
        if codes[starts[token]] in _STOPS and token + 1 < tokens and not opens_text[token]:
            last = token + (starts[token + 1] == ends[token] and codes[starts[token + 1]] in _CLOSERS)
            if last + 1 < tokens and starts[last + 1] != ends[last]:
                stops[count], following[count] = token, last + 1
                count += 1
    return count


@compiled
def weigh_words(
    codes: Codes, table: CharacterTable, starts: Ints, ends: Ints, is_initial: Bools, may_open: Bools
) -> None:
    """Whether each word is a single letter, and whether its shape lets it open a sentence."""
    for word in range(len(starts)):
        first, is_single = codes[starts[word]], ends[word] == starts[word] + 1
        in_any, in_all = 0, IS_ALPHA
        for at in range(starts[word], ends[word]):
            in_any |= table[codes[at], TRAITS]
            in_all &= table[codes[at], TRAITS]
        # Names such as p53, mRNA and β-catenin open sentences without a capital first letter.
        is_plain = in_all and in_any & (IS_LOWER | IS_UPPER | IS_TITLE) == IS_LOWER and not _ALPHA <= first <= _OMEGA
        is_initial[word] = is_single and in_all != 0
        may_open[word] = (table[first, TRAITS] & IS_ALNUM != 0 and not is_plain) or (is_single and first in _OPENERS)


@compiled
def look_up(
    slots: Int32s,
    known_codes: Codes,
    known_starts: Ints,
    known_ends: Ints,
    codes: Codes,
    starts: Ints,
    ends: Ints,
    is_adding: bool,
    ahead: Ints,  # [READ_AHEAD] room to work in, or empty where the table is in the processor's cache anyway
    numbers: Ints,
) -> int:
    """Sets each of `numbers` to that of the equal known string. If there is none it stays, and is added if asked.

    A slot holds a known string's number plus one. Their count is a power of two, and some are always empty.
    The number returned means nothing: it only keeps the compiler from dropping the reads ahead.
    """
    mask, unused = len(slots) - 1, 0
    for string in range(len(starts)):
        start, length = starts[string], ends[string] - starts[string]
        if not len(ahead):
            slot = _hash(codes, start, length) & mask
        else:
            if not string % READ_AHEAD:
                unused += _read_ahead(slots, known_codes, known_starts, known_ends, codes, starts, ends, string, ahead)
            slot = ahead[string % READ_AHEAD]
        while slots[slot]:
            known = slots[slot] - 1
            other = known_starts[known]
            if known_ends[known] - other == length and _are_equal(known_codes, other, codes, start, length):
                numbers[string] = known
                break
            slot = (slot + 1) & mask
        if is_adding and not slots[slot]:
            slots[slot] = numbers[string] + 1
    return unused


@subroutine
def _read_ahead(
    slots: Int32s,
    known_codes: Codes,
    known_starts: Ints,
    known_ends: Ints,
    codes: Codes,
    starts: Ints,
    ends: Ints,
    first: int,
    ahead: Ints,
) -> int:
    """Finds the next strings' first slots. In a loop without branches, the processor waits for many reads at once."""
    count, unused = min(len(ahead), len(starts) - first), 0
    for place in range(count):
        ahead[place] = _hash(codes, starts[first + place], ends[first + place] - starts[first + place]) & len(slots) - 1
    for place in range(count):
        known = max(slots[ahead[place]] - 1, 0)
        unused += known_codes[known_starts[known]] + known_codes[known_ends[known] - 1]
    return unused


@subroutine
def _hash(codes: Codes, start: int, length: int) -> np.int64:
    digest = np.uint64(length)
    for at in range(length):
        digest = (digest ^ np.uint64(codes[np.uint64(start + at)])) * _MULTIPLIER
    return np.int64(digest >> np.uint64(32))


@subroutine
def _are_equal(codes: Codes, start: int, other_codes: Codes, other_start: int, length: int) -> bool:
    for at in range(length):  # noqa: SIM110  Numba has no `all` over a generator.
        if codes[np.uint64(start + at)] != other_codes[np.uint64(other_start + at)]:
            return False
    return True


@compiled
def encode_slices(codes: Codes, starts: Ints, ends: Ints, offsets: Int32s, data: Bytes) -> None:
    """Arrow's two buffers for these slices. A lone surrogate, which UTF-8 cannot hold, becomes U+FFFD."""
    size = offsets[0] = 0
    for index in range(len(starts)):
        for at in range(starts[index], ends[index]):
            code = _REPLACEMENT if 0xD800 <= codes[at] < 0xE000 else codes[at]
            if code < 0x80:
                data[size] = code
                size += 1
                continue
            further = 1 + (code >= 0x800) + (code >= 0x10000)
            data[size] = (0xFF80 >> further | code >> 6 * further) & 0xFF
            for place in range(1, further + 1):
                data[size + place] = 0x80 | code >> 6 * (further - place) & 0x3F
            size += further + 1
        offsets[index + 1] = size
