"""A table of mentions as the arrays that the linker works on."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from bioner.linking.keys import mixed
from bioner.linking.name_terms import hashes_of

# Where a set has no sentences, so many characters on each side stand in for one.
_HALF_A_SENTENCE = 100
# The arrays for more would no longer fit the processor's cache, and each would need fresh pages of memory.
_MENTIONS_AT_ONCE = 60_000


class Mentions(NamedTuple):
    """Columns of `schema.MENTIONS`, in its order of rows."""

    text: np.ndarray
    start: np.ndarray
    end: np.ndarray
    sentence_start: np.ndarray
    sentence_end: np.ndarray
    entity_type: np.ndarray
    strings: pa.Array
    hashes: np.ndarray

    @classmethod
    def of(cls, table: pa.Table, types: np.ndarray) -> "Mentions":
        text, start, end = (
            table[name].to_numpy().astype(np.int64) for name in ("text_index", "start_char", "end_char")
        )
        first, last = table["sentence_start"].to_numpy(), table["sentence_end"].to_numpy()
        if table["sentence_start"].null_count or table["sentence_end"].null_count:
            first = np.where(np.isnan(first), np.maximum(start - _HALF_A_SENTENCE, 0), first).astype(np.int64)
            last = np.where(np.isnan(last), end + _HALF_A_SENTENCE, last).astype(np.int64)
        strings = table["mention"].combine_chunks()
        return cls(text, start, end, first, last, types.astype(np.int64), strings, mixed(hashes_of(strings)))

    def in_batches(self, rows: np.ndarray) -> Iterator[tuple[np.ndarray, "Mentions", slice]]:
        """These rows, by whole texts. Each batch comes with its rows and its texts, which it numbers from 0."""
        text, start = self.text[rows], 0
        while start < len(rows):
            last_text = int(text[min(start + _MENTIONS_AT_ONCE, len(rows)) - 1])
            stop = int(text.searchsorted(last_text, "right"))
            own = self if stop - start == len(self.text) else Mentions._make(one.take(rows[start:stop]) for one in self)
            yield rows[start:stop], own._replace(text=own.text - text[start]), slice(int(text[start]), last_text + 1)
            start = stop
