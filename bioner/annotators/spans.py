"""Mentions as columns of token numbers, which is how annotators and rules pass them on."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from bioner.annotators.span_loops import drop_overlaps, fill_reach
from bioner.model.windows import Windows
from bioner.schema import MENTIONS
from bioner.text.strings import Strings
from bioner.text.tokens import Tokens

_NO_STRINGS = pa.nulls(0, pa.string())


class Spans(NamedTuple):
    first: np.ndarray  # [mentions] the first token
    last: np.ndarray  # [mentions] the last token
    kind: np.ndarray  # [mentions] the entity type's place in the annotator's list
    confidence: np.ndarray  # [mentions] NaN where the annotator has none
    concepts: np.ndarray  # [mentions] a place in the annotator's lists of concept ids, of which list 0 is empty

    @classmethod
    def unlinked(cls, first: np.ndarray, last: np.ndarray, kind: np.ndarray, confidence: np.ndarray) -> "Spans":
        return cls(first, last, kind, confidence, np.zeros(len(first), np.int64))

    @classmethod
    def in_cores(cls, windows: Windows, places: np.ndarray, confidence: np.ndarray) -> "Spans":
        """From the CRF's output for these windows, the mentions that each window answers for."""
        window, kind, first, last = places.T
        spans = cls.unlinked(windows.starts[window] + first, windows.starts[window] + last, kind, confidence)
        return spans.select((spans.first >= windows.core_starts[window]) & (spans.first < windows.core_ends[window]))

    @classmethod
    def joined(cls, parts: Sequence["Spans"]) -> "Spans":
        if not parts:
            none = np.empty(0, np.int64)
            return cls.unlinked(none, none, none, np.empty(0, np.float32))
        return parts[0] if len(parts) == 1 else cls._make(map(np.concatenate, zip(*parts, strict=True)))

    def select(self, index: np.ndarray) -> "Spans":
        if index.dtype == bool:
            index = index.nonzero()[0]
            if len(index) == len(self.first):
                return self
        return Spans._make([column[index] for column in self])

    def reach(self, tokens: int) -> np.ndarray:
        """[tokens] the last token of any span that holds this one, or -1."""
        reach = np.empty(tokens, np.int32)
        fill_reach(np.ascontiguousarray(self.first), np.ascontiguousarray(self.last), reach)
        return reach

    def without_overlaps(self) -> "Spans":
        """Of spans of one type that overlap, keep the one that starts first, or else the longer. Sorted by start."""
        if len(self.first) < 2:
            return self
        first, last, kind = (np.ascontiguousarray(column, np.int64) for column in (self.first, self.last, self.kind))
        # One key sorts many times faster than two, above all where the spans are nearly in order.
        order = (first * (last.max() + 1) - last).argsort(kind="stable")
        return self.select(order[: drop_overlaps(order, first, last, kind, np.zeros(kind.max() + 1, np.int64))])

    def to_table(
        self,
        tokens: Tokens,
        sentence_bounds: np.ndarray,
        entity_types: Sequence[str],
        concept_ids: pa.Array,
        first_text: int,
    ) -> pa.Table:
        """As `schema.MENTIONS`. Each mention is sliced from its text, never rebuilt from tokens."""
        spans = self.select(
            ((self.first * len(tokens) + self.last) * len(entity_types) + self.kind).argsort(kind="stable")
        )
        starts, ends = tokens.starts[spans.first], tokens.ends[spans.last]
        text_index = tokens.text_of(starts)
        sentence = sentence_bounds.searchsorted(spans.first, "right")
        sentence_starts = tokens.starts[sentence_bounds[sentence - 1]]
        sentence_ends = tokens.ends[sentence_bounds[sentence] - 1]
        offsets = np.array([starts, ends, sentence_starts, sentence_ends]) - tokens.text_starts[text_index]
        start_char, end_char, sentence_start, sentence_end = map(pa.array, offsets.astype(np.int32))
        columns = [
            pa.array((text_index + first_text).astype(np.int32)),
            start_char,
            end_char,
            tokens.arrow_slices(starts, ends),
            _names(tuple(entity_types)).select(spans.kind).to_arrow(),
            pa.array(spans.confidence, pa.float32(), from_pandas=True),
            concept_ids.take(pa.array(spans.concepts)) if spans.concepts.any() else _empty_lists(len(starts)),
            sentence_start,
            sentence_end,
            pa.nulls(len(starts), pa.string()),
            pa.nulls(len(starts), pa.float32()),
        ]
        return pa.Table.from_arrays(columns, schema=MENTIONS)


@cache
def _names(entity_types: tuple[str, ...]) -> Strings:
    return Strings.of(entity_types)


def _empty_lists(count: int) -> pa.Array:
    buffers = [None, pa.py_buffer(np.zeros(count + 1, np.int32))]
    return pa.Array.from_buffers(MENTIONS.field("concept_ids").type, count, buffers, children=[_NO_STRINGS])
