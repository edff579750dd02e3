"""Look up many 64-bit hashes at once.

Tagging knows words, token types and phrases by their hashes alone, as comparing their characters would take several
times as long. With 400,000 hashes in a table, about one new word in 5e13 is mistaken for another.
"""

import numpy as np

from bioner.text.hash_loops import add_hashes, find_hashes, number_hashes


class HashIndex:
    """A table over those places of an array of hashes that were added. The array is not copied."""

    def __init__(self, known: np.ndarray, places: np.ndarray | None = None) -> None:
        """It starts with these places, or with all."""
        self.known, self.slots = known, _slots_for(2 * len(known))
        self.add(np.arange(len(known)) if places is None else places)

    def add(self, places: np.ndarray) -> None:
        add_hashes(self.slots, self.known, places)

    def find(self, hashes: np.ndarray) -> np.ndarray:
        """For each, the first added place that holds it, or -1."""
        places = np.empty(len(hashes), np.int64)
        find_hashes(self.slots, self.known, hashes, places)
        return places


class Numbering:
    """Numbers distinct hashes from 0, in the order in which it first meets them."""

    def __init__(self, room: int = 0) -> None:
        self._known, self._slots, self._count = np.empty(room, np.uint64), _slots_for(room), 0

    def add(self, hashes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The number of each, and where each new one first stands."""
        if self._count + len(hashes) > len(self._known):
            index = HashIndex(np.resize(self._known, 2 * self._count + len(hashes)), np.arange(self._count))
            self._known, self._slots = index.known, index.slots
        numbers, firsts = np.empty(len(hashes), np.int64), np.empty(len(hashes), np.int64)
        added = number_hashes(self._slots, self._known, self._count, hashes, numbers, firsts)
        self._count += added
        return numbers, firsts[:added]


def distinct_hashes(hashes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each hash its place among the distinct ones, and where each of those first stands."""
    return Numbering(len(hashes)).add(hashes)


def _slots_for(count: int) -> np.ndarray:
    return np.zeros(1 << (count + count // 4).bit_length(), np.int32)
