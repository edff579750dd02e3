"""Look up many strings at once, without making a Python object of any."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from bioner.text.characters import code_points
from bioner.text.scan_loops import READ_AHEAD, look_up
from bioner.text.utf8_loops import encode_slices

# A table of up to so many stays in the processor's cache.
_FEW_STRINGS = 4096


class Strings(NamedTuple):
    """Slices of an array of code points."""

    codes: np.ndarray
    starts: np.ndarray
    ends: np.ndarray

    @classmethod
    def of(cls, words: Sequence[str]) -> "Strings":
        return cls.of_lines("\n".join([*words, ""]))

    @classmethod
    def of_lines(cls, text: str) -> "Strings":
        """Each line ends with a line feed, which is no part of it."""
        codes = code_points(text)
        ends = (codes == ord("\n")).nonzero()[0]
        starts = np.zeros(len(ends), np.int64)
        starts[1:] = ends[:-1] + 1
        return cls(codes, starts, ends)

    @classmethod
    def of_rows(cls, rows: np.ndarray) -> "Strings":
        """Each row of a uint32 array, which is not copied."""
        bounds = np.arange(0, rows.size + 1, rows.shape[1])
        return cls(rows.reshape(-1), bounds[:-1], bounds[1:])

    def select(self, index: np.ndarray) -> "Strings":
        return Strings(self.codes, self.starts[index], self.ends[index])

    def to_arrow(self) -> pa.Array:
        count = len(self.starts)
        offsets, data = np.empty(count + 1, np.int32), np.empty(4 * (self.ends - self.starts).sum(), np.uint8)
        encode_slices(*self, offsets, data)
        return pa.StringArray.from_buffers(count, pa.py_buffer(offsets), pa.py_buffer(data[: offsets[-1]].copy()))


class StringIndex:
    """A hash table over those of some strings that were added. A string's number is its place among them all."""

    def __init__(self, strings: Strings) -> None:
        self._strings = strings
        self._slots = np.zeros(1 << (2 * len(strings.starts)).bit_length(), np.int32)

    def add(self, numbers: np.ndarray | None = None) -> np.ndarray:
        """Add these, or all. Returns for each the number of the equal string that was added first."""
        added = self._strings if numbers is None else self._strings.select(numbers)
        firsts = np.arange(len(added.starts)) if numbers is None else numbers.copy()
        look_up(self._slots, *self._strings, *added, True, np.empty(0, np.int64), firsts)
        return firsts

    def find(self, strings: Strings) -> np.ndarray:
        """The number of each, or -1."""
        numbers = np.full(len(strings.starts), -1)
        ahead = np.empty(READ_AHEAD if len(self._strings.starts) > _FEW_STRINGS else 0, np.int64)
        look_up(self._slots, *self._strings, *strings, False, ahead, numbers)
        return numbers


def distinct(firsts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """From what `StringIndex.add` gave for all strings: each one's place among the distinct ones, and their numbers."""
    is_first = firsts == np.arange(len(firsts))
    return (is_first.cumsum() - 1)[firsts], is_first.nonzero()[0]
