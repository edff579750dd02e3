"""Mentions as columns of token numbers, which is how annotators and rules pass them on."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from bioner.model.windows import Windows
from bioner.schema import MENTIONS
from bioner.text.tokens import Tokens


class Spans(NamedTuple):
    first: np.ndarray  # [mentions] the first token
    last: np.ndarray  # [mentions] the last token
    kind: np.ndarray  # [mentions] the entity type's place in the annotator's list
    confidence: np.ndarray  # [mentions] NaN where the annotator has none
    concepts: np.ndarray  # [mentions] a place in the annotator's lists of concept ids, of which list 0 is empty

    @classmethod
    def unlinked(cls, first: np.ndarray, last: np.ndarray, kind: np.ndarray, confidence: np.ndarray) -> "Spans":
        return cls(first, last, kind, confidence, np.zeros_like(first))

    @classmethod
    def in_cores(cls, windows: Windows, places: np.ndarray, confidence: np.ndarray) -> "Spans":
        """From the CRF's output for these windows, the mentions that each window answers for."""
        window, kind, first, last = places.T
        spans = cls.unlinked(windows.starts[window] + first, windows.starts[window] + last, kind, confidence)
        return spans.select((spans.first >= windows.core_starts[window]) & (spans.first < windows.core_ends[window]))

    @classmethod
    def joined(cls, parts: Sequence["Spans"]) -> "Spans":
        none = np.empty(0, np.int64)
        nothing = cls.unlinked(none, none, none, np.empty(0, np.float32))
        return cls(*(np.concatenate(column) for column in zip(nothing, *parts, strict=True)))

    def select(self, index: np.ndarray) -> "Spans":
        return Spans(*(column[index] for column in self))

    def without_overlaps(self) -> "Spans":
        """Of spans of one type that overlap, keep the one that starts first, or else the longer."""
        spans = self.select(np.lexsort((-self.last, self.first, self.kind)))
        shift = spans.kind * (spans.last.max(initial=0) + 1)
        first, last = spans.first + shift, spans.last + shift
        kept = first > np.maximum.accumulate(np.concatenate([[-1], last]))[:-1]
        # One that only overlaps spans that were dropped is kept after all.
        reach = -1
        for index in np.flatnonzero(~kept).tolist():
            reach = last[index - 1] if kept[index - 1] else reach
            kept[index] = first[index] > reach
        return spans.select(kept)

    def to_table(
        self,
        tokens: Tokens,
        sentence_bounds: np.ndarray,
        entity_types: Sequence[str],
        concept_ids: pa.Array,
        first_text: int,
    ) -> pa.Table:
        """As `schema.MENTIONS`. Each mention is sliced from its text, never rebuilt from tokens."""
        spans = self.select(np.lexsort((self.kind, self.last, self.first)))
        starts, ends = tokens.starts[spans.first], tokens.ends[spans.last]
        text_index = tokens.text_of(starts)
        shift = tokens.text_starts[text_index]
        sentence = np.searchsorted(sentence_bounds, spans.first, side="right") - 1
        columns = [
            text_index + first_text,
            starts - shift,
            ends - shift,
            tokens.arrow_slices(starts, ends),
            pa.array(entity_types, pa.string()).take(spans.kind),
            pa.array(spans.confidence, pa.float32(), from_pandas=True),
            concept_ids.take(spans.concepts),
            tokens.starts[sentence_bounds[sentence]] - shift,
            tokens.ends[sentence_bounds[sentence + 1] - 1] - shift,
            pa.nulls(len(starts), pa.string()),
            pa.nulls(len(starts), pa.float32()),
        ]
        return pa.table(columns, schema=MENTIONS)
