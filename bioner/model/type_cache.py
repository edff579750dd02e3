"""The network's output for the token types met most recently, in tables of fixed size."""

from collections.abc import Iterator

import numpy as np
import torch

from bioner.model.runner import Runner
from bioner.model.token_types import WIDTHS, TokenTypes, TypeFeatures, key_features
from bioner.model.transfers import Transfers
from bioner.model.vocabulary import Vocabulary
from bioner.text.hash_index import HashIndex

_FREE = 0


class TypeCache:
    def __init__(
        self, network: Runner, vocabulary: Vocabulary, transfers: Transfers, capacity: int, block_size: int
    ) -> None:
        self.capacity = capacity
        self._network, self._vocabulary, self._block_size = network, vocabulary, block_size
        self._upload = transfers.upload
        self.gates, self.shortcuts = (_table(capacity, width, network) for width in network.table_widths)
        self._hashes = np.empty(capacity, np.uint64)
        self._index = HashIndex(self._hashes, np.arange(0))
        self._free_rows = np.arange(capacity)
        self._last_used = np.full(capacity, _FREE)
        self._clock = _FREE

    def rows(self, types: TokenTypes) -> np.ndarray:
        """The table row of each of at most `capacity` distinct types, valid until the next call."""
        rows = self._index.find(types.hashes)
        self._clock += 1
        self._last_used[rows[rows >= 0]] = self._clock
        missing = (rows < 0).nonzero()[0]
        if len(missing):
            rows[missing] = self._add(types.select(missing))
        return rows

    def _add(self, types: TokenTypes) -> np.ndarray:
        count = len(types.hashes)
        if count > len(self._free_rows):
            self._evict(count)
        rows = self._free_rows[:count]
        features = key_features(types.keys(), self._vocabulary)
        for members, block in self._blocks(features):
            targets = self._upload(rows[members])
            encoded = self._network.types(*map(self._upload, block))
            for table, values in zip((self.gates, self.shortcuts), encoded, strict=True):
                table.index_copy_(0, targets, values[: len(members)])
        # Only now are the rows valid: running out of memory above must not leave them listed.
        self._free_rows, self._hashes[rows], self._last_used[rows] = self._free_rows[count:], types.hashes, self._clock
        self._index.add(rows)
        return rows

    def _evict(self, needed: int) -> None:
        """Free a quarter of the rows at once, as the index must then be built again. Those in use now stay."""
        oldest = self._last_used.argsort(kind="stable")[: max(needed, self.capacity // 4)]
        free_rows = np.sort(oldest[self._last_used[oldest] < self._clock])
        self._last_used[free_rows] = _FREE
        self._index, self._free_rows = HashIndex(self._hashes, (self._last_used != _FREE).nonzero()[0]), free_rows

    def _blocks(self, features: TypeFeatures) -> Iterator[tuple[np.ndarray, TypeFeatures]]:
        """Types of similar length. Each gets the same rows to the bit, whatever else was new at the time."""
        if self._network.is_exact:
            lengths = features.extents[:, 0]
            order = lengths.astype(np.uint8).argsort(kind="stable")
            for start in range(0, len(order), self._block_size):
                own = order[start : start + self._block_size]
                yield own, features.select(own).cut_to(lengths[own[-1]])
            return
        # Products of floats round differently for different shapes, so each width's blocks are filled up to one shape.
        for width, members in features.by_width():
            # Few words are very short or very long, so large blocks of them would be mostly filling.
            size = self._block_size // (8 if width in (WIDTHS[0], WIDTHS[-1]) else 1)
            for start in range(0, len(members), size):
                own = members[start : start + size]
                yield own, features.select(np.resize(own, size)).cut_to(width)


def _table(rows: int, width: int, network: Runner) -> torch.Tensor:
    if network.device.type != "cpu":
        return torch.empty(rows, width, dtype=network.table_dtype, device=network.device)
    # NumPy asks Linux for huge pages and PyTorch does not. They make both filling and looking up rows faster.
    size, line = rows * width * network.table_dtype.itemsize, 64
    memory = np.empty(size + line, np.uint8)
    aligned = memory[-memory.ctypes.data % line :][:size]
    return torch.from_numpy(aligned).view(network.table_dtype).view(rows, width)
