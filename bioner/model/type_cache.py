"""The network's output for the token types met most recently, in tables of fixed size."""

from collections.abc import Sequence

import numpy as np
import torch

from bioner.model.network import Network
from bioner.model.token_types import TokenType, TypeFeatures, type_features
from bioner.model.transfers import Transfers
from bioner.model.vocabulary import Vocabulary


class TypeCache:
    def __init__(
        self, network: Network, vocabulary: Vocabulary, transfers: Transfers, capacity: int, block_size: int
    ) -> None:
        self.capacity = capacity
        self._network, self._vocabulary, self._block_size = network, vocabulary, block_size
        self._upload = transfers.upload
        self.gates = _table(capacity, network.sentences.lstm.input_gates.bias)
        self.shortcuts = _table(capacity, network.sentences.shortcut.bias)
        self._rows: dict[TokenType, int] = {}
        self._types: list[TokenType | None] = [None] * capacity
        self._last_used = np.zeros(capacity, np.int64)
        self._clock = 0

    def rows(self, types: Sequence[TokenType]) -> np.ndarray:
        """The table row of each of at most `capacity` distinct types, valid until the next call."""
        find = self._rows.get
        rows = np.array([find(token_type, -1) for token_type in types], np.int64)
        self._clock += 1
        self._last_used[rows[rows >= 0]] = self._clock
        missing = np.flatnonzero(rows < 0)
        if len(missing):
            rows[missing] = self._add([types[index] for index in missing.tolist()])
        return rows

    def _add(self, types: list[TokenType]) -> np.ndarray:
        rows = np.argsort(self._last_used, kind="stable")[: len(types)]
        for row in rows.tolist():
            if (evicted := self._types[row]) is not None:
                del self._rows[evicted]
                self._types[row] = None
        self._encode(type_features(types, self._vocabulary), rows)
        # Only now are the rows valid: running out of memory above must not leave them listed.
        for row, token_type in zip(rows.tolist(), types, strict=True):
            self._rows[token_type], self._types[row] = row, token_type
        self._last_used[rows] = self._clock
        return rows

    def _encode(self, features: TypeFeatures, rows: np.ndarray) -> None:
        # Matrix routines round differently for different shapes. A type is therefore always encoded in a block of the
        # same shape, and its rows are the same to the bit whatever else was new at the time.
        for width, members in features.by_width():
            for start in range(0, len(members), self._block_size):
                block = members[start : start + self._block_size]
                characters, *others = features.select(np.resize(block, self._block_size))
                columns = map(self._upload, (characters[:, :width].copy(), *others))
                targets = self._upload(rows[block])
                for table, values in zip((self.gates, self.shortcuts), self._network(*columns), strict=True):
                    table.index_copy_(0, targets, values[: len(block)])


def _table(rows: int, bias: torch.Tensor) -> torch.Tensor:
    """Room for so many outputs of the layer that has this bias."""
    if bias.device.type != "cpu":
        return bias.new_empty(rows, len(bias))
    # NumPy asks Linux for huge pages and PyTorch does not. They make both filling and looking up rows faster.
    return torch.from_numpy(np.empty((rows, bias.nbytes), np.uint8)).view(bias.dtype)
