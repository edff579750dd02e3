"""The compiled loops over mentions and repeated phrases."""

import numpy as np

from bioner.text.compiling import Bytes, Codes, Hashes, Int32s, Ints, compiled
from bioner.text.hash_loops import slot_of, with_part

MOST_WORDS = 8
NO_PHRASE = np.uint64(0)
_OPENING, _CLOSING = (ord("("), ord("[")), (ord(")"), ord("]"))


@compiled
def hash_phrases(first: Ints, last: Ints, word_index: Ints, word_hashes: Hashes, hashes: Hashes) -> None:
    """For ranges of tokens. NO_PHRASE where a range is too long, or begins or ends inside a word."""
    for phrase in range(len(first)):
        start, end = word_index[first[phrase]], word_index[last[phrase]] + 1
        opens_word = first[phrase] == 0 or word_index[first[phrase] - 1] != start
        closes_word = last[phrase] + 1 == len(word_index) or word_index[last[phrase] + 1] == end
        digest = NO_PHRASE
        if opens_word and closes_word and end - start <= MOST_WORDS:
            for word in range(start, end):
                digest = with_part(digest, word_hashes[word])
        hashes[phrase] = digest


@compiled
def find_phrases(
    wanted_first: Ints,
    wanted_last: Ints,
    slots: Int32s,  # with `wanted`, the `HashIndex` of these phrases
    wanted: Hashes,
    longest: Bytes,  # zeros, a power of two of them
    reach: Int32s,  # [tokens] -1 where a phrase may stand; empty if it may stand anywhere
    word_index: Ints,
    word_hashes: Hashes,
    sentence_bounds: Ints,
    first: Ints,
    last: Ints,
    phrases: Ints,
) -> int:
    """Counts the wanted phrases' occurrences inside sentences, and fills the last three with as many as fit."""
    # By the last bits of a word's hash, the most words of any phrase that opens with it. For most words, none does.
    mask = np.uint64(len(longest) - 1)
    for phrase in range(len(wanted)):
        if wanted[phrase] != NO_PHRASE:
            word = word_index[wanted_first[phrase]]
            place = word_hashes[word] & mask
            longest[place] = max(longest[place], word_index[wanted_last[phrase]] - word + 1)
    count = sentence = 0
    for start in range(len(word_index)):
        words = np.int64(longest[word_hashes[np.uint64(word_index[start])] & mask])
        if not words or (start and word_index[start - 1] == word_index[start]):
            continue
        while sentence_bounds[sentence + 1] <= start:
            sentence += 1
        digest = NO_PHRASE
        for token in range(start, sentence_bounds[sentence + 1]):
            if not words or (len(reach) and reach[token] >= 0):
                break
            if token + 1 == len(word_index) or word_index[token + 1] != word_index[token]:
                digest, words = with_part(digest, word_hashes[word_index[token]]), words - 1
                phrase = slots[slot_of(digest, slots, wanted)] - 1
                if phrase >= 0:
                    if count < len(phrases):
                        first[count], last[count], phrases[count] = start, token, phrase
                    count += 1
    return count


@compiled
def fill_reach(first: Ints, last: Ints, reach: Int32s) -> None:
    for token in range(len(reach)):
        reach[token] = -1
    for span in range(len(first)):
        for token in range(first[span], last[span] + 1):
            reach[token] = max(reach[token], last[span])


@compiled
def sum_brackets(codes: Codes, starts: Ints, first: Ints, last: Ints, depths: Ints) -> None:
    """How many more brackets each range of tokens opens than it closes."""
    for span in range(len(first)):
        depths[span] = 0
        for token in range(first[span], last[span] + 1):
            sign = codes[starts[token]]
            depths[span] += (sign in _OPENING) - (sign in _CLOSING)


@compiled
def drop_overlaps(order: Ints, first: Ints, last: Ints, kind: Ints, free_from: Ints) -> int:
    """Moves to the front of `order` the spans that overlap no earlier one kept of their kind, and counts them.

    `free_from` [kinds] must be zeros.
    """
    count = 0
    for span in order:
        if first[span] >= free_from[kind[span]]:
            order[count], free_from[kind[span]] = span, last[span] + 1
            count += 1
    return count
