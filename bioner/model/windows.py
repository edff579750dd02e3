"""Cut long sentences into overlapping windows, and group windows into batches of similar length."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from bioner.text.compiling import IntRows, Ints, compiled

LONGEST_WINDOW = 256
MARGIN = 64


class Windows(NamedTuple):
    """Ranges of tokens. A window answers for the mentions that start in its core; the rest is context."""

    starts: np.ndarray
    lengths: np.ndarray
    core_starts: np.ndarray
    core_ends: np.ndarray

    def select(self, index: np.ndarray | slice) -> "Windows":
        return Windows(*(column[index] for column in self))

    def grid(self, values: np.ndarray) -> np.ndarray:
        """[time, windows] from `values` [tokens]. Padding repeats a window's last token."""
        grid = np.empty((self.lengths.max(), len(self.starts)), np.int64)
        _fill_grid(self.starts, self.lengths, values, grid)
        return grid


@compiled
def _fill_grid(starts: Ints, lengths: Ints, values: Ints, grid: IntRows) -> None:
    for time in range(len(grid)):
        for window in range(len(starts)):
            grid[time, window] = values[np.uint64(starts[window] + min(time, lengths[window] - 1))]


def windows_of(sentence_bounds: np.ndarray) -> Windows:
    core = LONGEST_WINDOW - 2 * MARGIN
    firsts, ends = sentence_bounds[:-1], sentence_bounds[1:]
    lengths = ends - firsts
    if not (lengths > LONGEST_WINDOW).any():
        return Windows(firsts, lengths, firsts, ends)
    counts = np.where(lengths > LONGEST_WINDOW, -(-lengths // core), 1)
    sentence = np.repeat(np.arange(len(lengths)), counts)
    place = np.arange(len(sentence)) - np.repeat(np.cumsum(counts) - counts, counts)
    first, end = firsts[sentence], ends[sentence]
    core_starts = first + place * core
    core_ends = np.where(place == counts[sentence] - 1, end, core_starts + core)
    starts = np.maximum(core_starts - MARGIN, first)
    return Windows(starts, np.minimum(core_ends + MARGIN, end) - starts, core_starts, core_ends)


def batches_by_length(lengths: np.ndarray, most_tokens: int, most_windows: int) -> Iterator[np.ndarray]:
    """Indices into `lengths`, longest first. Padding counts against `most_tokens`."""
    order = np.argsort(-lengths, kind="stable")
    start = 0
    while start < len(order):
        size = min(max(most_tokens // lengths[order[start]], 1), most_windows)
        yield order[start : start + size]
        start += size
