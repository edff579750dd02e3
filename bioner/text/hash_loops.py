"""The compiled loops that make 64-bit hashes, and keep them in tables: see `hash_index`.

A table is an array of slots, each holding 0 or one more than a place in the array of known hashes. The number of slots
is a power of two, and some are always empty.
"""

from typing import Annotated

import numpy as np

from bioner.text.compiling import Array, Hashes, Int32s, Ints, compiled, subroutine

FixedHashes = Annotated[np.ndarray, Array("uint64", is_read_only=True)]

_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)
_ONE = np.uint64(1)


@compiled
def add_hashes(slots: Int32s, known: FixedHashes, places: Ints) -> None:
    """Lists these places of `known`. Of equal hashes, the first stays."""
    for place in places:
        slot = slot_of(known[place], slots, known)
        if not slots[slot]:
            slots[slot] = place + 1


@compiled
def find_hashes(slots: Int32s, known: FixedHashes, hashes: FixedHashes, places: Ints) -> None:
    for index in range(len(hashes)):
        places[index] = slots[slot_of(hashes[index], slots, known)] - 1


@compiled
def number_hashes(slots: Int32s, known: Hashes, count: int, hashes: FixedHashes, numbers: Ints, firsts: Ints) -> int:
    """Appends each new hash to the `count` known ones, and its place to `firsts`. Returns how many were new."""
    added = 0
    for index in range(len(hashes)):
        slot = slot_of(hashes[index], slots, known)
        if not slots[slot]:
            known[count + added], firsts[added] = hashes[index], index
            added += 1
            slots[slot] = count + added
        numbers[index] = slots[slot] - 1
    return added


@subroutine
def slot_of(digest: np.uint64, slots: Int32s, known: Hashes) -> np.uint64:
    """The slot that lists this hash, or else the empty one where it belongs."""
    mask = np.uint64(len(slots) - 1)
    # Multiplied, so that plain numbers may serve as hashes too.
    slot = (digest ^ digest >> np.uint64(29)) * _MULTIPLIER >> np.uint64(32) & mask
    while slots[slot] and known[np.uint64(slots[slot] - 1)] != digest:
        slot = slot + _ONE & mask
    return slot


@subroutine
def with_character(digest: np.uint64, code: int) -> np.uint64:
    """The hash of a string that is one character longer. The empty string's is 0."""
    return (digest ^ np.uint64(code)) * _MULTIPLIER


@subroutine
def with_part(digest: np.uint64, part: np.uint64) -> np.uint64:
    """The hash of a sequence that is one part longer. It mixes more thoroughly, as a part may itself be a hash."""
    digest = (digest ^ np.uint64(part)) * _MULTIPLIER
    return digest ^ digest >> np.uint64(29)
