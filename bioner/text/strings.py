"""Many strings at once, with no Python object for any."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from bioner.text.characters import code_points
from bioner.text.utf8_loops import encode_slices


class Strings(NamedTuple):
    """Slices of an array of code points."""

    codes: np.ndarray
    starts: np.ndarray
    ends: np.ndarray

    @classmethod
    def of(cls, words: Sequence[str]) -> "Strings":
        """No word may hold a line feed."""
        codes = code_points("\n".join([*words, ""]))
        ends = (codes == ord("\n")).nonzero()[0]
        starts = np.zeros(len(ends), np.int64)
        starts[1:] = ends[:-1] + 1
        return cls(codes, starts, ends)

    def select(self, index: np.ndarray) -> "Strings":
        return Strings(self.codes, self.starts[index], self.ends[index])

    def to_arrow(self) -> pa.Array:
        count = len(self.starts)
        offsets, data = np.empty(count + 1, np.int32), np.empty(4 * (self.ends - self.starts).sum(), np.uint8)
        encode_slices(*self, offsets, data)
        return pa.StringArray.from_buffers(count, pa.py_buffer(offsets), pa.py_buffer(data[: offsets[-1]].copy()))
