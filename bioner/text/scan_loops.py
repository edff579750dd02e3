"""The compiled loops over a batch's characters: tokens, words, sentences, and a hash table of strings."""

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
from bioner.text.compiling import Bools, Codes, Hashes, Int32s, Ints, compiled, subroutine
from bioner.text.hash_loops import with_character, with_part

_STOPS, _CLOSERS, _OPENERS = (tuple(map(ord, signs)) for signs in (".?!。", ")]\"'”’", "([\"'“‘"))
_LINE_FEED, _ALPHA, _OMEGA = map(ord, "\nαω")
READ_AHEAD = 256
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
) -> tuple[int, int]:
    """Fills the columns of `Tokens`. Returns how many tokens and words, or -1 if the columns are too short."""
    opened = closed = digest = _ZERO
    previous = SPACE
    for at in range(len(codes)):
        if opened == np.uint64(len(starts)):
            return -1, -1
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
        digest = with_character(digest, codes[np.uint64(start + at)])
    return np.int64(digest >> np.uint64(32))


@subroutine
def _are_equal(codes: Codes, start: int, other_codes: Codes, other_start: int, length: int) -> bool:
    for at in range(length):  # noqa: SIM110  Numba has no `all` over a generator.
        if codes[np.uint64(start + at)] != other_codes[np.uint64(other_start + at)]:
            return False
    return True
