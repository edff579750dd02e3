"""The compiled loops over mentions and repeated phrases."""

from typing import Annotated

import numpy as np

from bioner.text.characters import Codes
from bioner.text.compiling import Array, Ints, compiled, subroutine

Keys = Annotated[np.ndarray, Array("uint64")]
Bytes = Annotated[np.ndarray, Array("uint8")]
Int32s = Annotated[np.ndarray, Array("int32")]

MOST_WORDS = 8
_OPENING, _CLOSING = (ord("("), ord("[")), (ord(")"), ord("]"))
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


@compiled
def phrase_keys(first: Ints, last: Ints, word_index: Ints, word_types: Ints, texts: Ints, keys: Keys) -> None:
    """For ranges of tokens in these texts. 0 where a range is too long, or begins or ends inside a word."""
    for phrase in range(len(first)):
        start, end = word_index[first[phrase]], word_index[last[phrase]] + 1
        opens_word = first[phrase] == 0 or word_index[first[phrase] - 1] != start
        closes_word = last[phrase] + 1 == len(word_index) or word_index[last[phrase] + 1] == end
        keys[phrase] = 0
        if opens_word and closes_word and end - start <= MOST_WORDS:
            key = _mixed(np.uint64(0), texts[phrase])
            for word in range(start, end):
                key = _mixed(key, word_types[word])
            keys[phrase] = key


@compiled
def find_phrases(
    wanted: Keys,
    slots: Keys,  # zeros; a power of two of them, more than are wanted
    longest: Bytes,  # [word types] the most words of any wanted phrase that opens with this one
    reach: Int32s,  # [tokens] -1 where a phrase may stand; empty if it may stand anywhere
    word_index: Ints,
    word_types: Ints,
    sentence_bounds: Ints,
    sentence_texts: Ints,
    first: Ints,
    last: Ints,
    keys: Keys,
) -> int:
    """Counts the occurrences of wanted keys inside sentences, and fills the last three with as many as fit."""
    for key in wanted:
        slots[_slot_of(key, slots)] = key
    count = 0
    for sentence in range(len(sentence_texts)):
        end, seed = sentence_bounds[sentence + 1], _mixed(np.uint64(0), sentence_texts[sentence])
        for start in range(sentence_bounds[sentence], end):
            words = np.int64(longest[word_types[word_index[start]]])
            if not words or (start and word_index[start - 1] == word_index[start]):
                continue
            key = seed
            for token in range(start, end):
                if len(reach) and reach[token] >= 0:
                    break
                if token + 1 == len(word_index) or word_index[token + 1] != word_index[token]:
                    key, words = _mixed(key, word_types[word_index[token]]), words - 1
                    if slots[_slot_of(key, slots)]:
                        if count < len(keys):
                            first[count], last[count], keys[count] = start, token, key
                        count += 1
                    if not words:
                        break
    return count


@compiled
def find_keys(keys: Keys, known: Keys, slots: Keys, firsts: Ints, places: Ints) -> None:
    """Sets `places` to where each key first stands in `known`, or to -1. Key 0 is never found."""
    for place in range(len(known) - 1, -1, -1):
        slot = _slot_of(known[place], slots)
        slots[slot], firsts[slot] = known[place], place
    for index in range(len(keys)):
        slot = _slot_of(keys[index], slots)
        places[index] = firsts[slot] if slots[slot] else -1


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
def drop_overlaps(order: Ints, first: Ints, last: Ints, kind: Ints) -> int:
    """Moves to the front of `order` the spans that overlap no earlier one kept of their kind, and counts them."""
    count = 0
    for span in order:
        if not count or kind[span] != kind[order[count - 1]] or first[span] > last[order[count - 1]]:
            order[count] = span
            count += 1
    return count


@subroutine
def _mixed(key: np.uint64, number: int) -> np.uint64:
    key = (key ^ np.uint64(number + 1)) * _MULTIPLIER
    return key ^ key >> np.uint64(29)


@subroutine
def _slot_of(key: np.uint64, slots: Keys) -> np.int64:
    """The slot that holds the key, or else the empty one where it belongs."""
    slot = np.int64(key >> np.uint64(32)) & len(slots) - 1
    while slots[slot] and slots[slot] != key:
        slot = slot + 1 & len(slots) - 1
    return slot
