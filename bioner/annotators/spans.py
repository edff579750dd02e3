"""Mentions as columns of token numbers, which is how annotators and rules pass them on."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from bioner.schema import MENTIONS
from bioner.text.tokens import Tokens


class Spans(NamedTuple):
    first: np.ndarray  # [mentions] the first token
    last: np.ndarray  # [mentions] the last token
    kind: np.ndarray  # [mentions] the entity type's place in the annotator's list
    confidence: np.ndarray  # [mentions]

    @classmethod
    def joined(cls, parts: Sequence["Spans"]) -> "Spans":
        nothing = cls(np.empty(0, np.int64), np.empty(0, np.int64), np.empty(0, np.int64), np.empty(0, np.float32))
        return cls(*(np.concatenate(column) for column in zip(nothing, *parts, strict=True)))

    def select(self, index: np.ndarray) -> "Spans":
        return Spans(*(column[index] for column in self))

    def without_overlaps(self) -> "Spans":
        """Of spans of one type that overlap, keep the one that starts first, or else the longer."""
        spans = self.select(np.lexsort((-self.last, self.first, self.kind)))
        shift = spans.kind * (spans.last.max(initial=0) + 1)
        reach = np.maximum.accumulate(np.concatenate([[-1], spans.last + shift]))[:-1]
        return spans.select(spans.first + shift > reach)

    def to_table(self, tokens: Tokens, entity_types: Sequence[str], first_text: int = 0) -> pa.Table:
        """As `schema.MENTIONS`. Each mention is sliced from its text, never rebuilt from tokens."""
        spans = self.select(np.lexsort((self.kind, self.last, self.first)))
        starts, ends = tokens.starts[spans.first], tokens.ends[spans.last]
        text_index = tokens.text_of(starts)
        shift = tokens.text_starts[text_index]
        no_concepts = pa.ListArray.from_arrays(np.zeros(len(starts) + 1, np.int32), pa.array([], pa.string()))
        columns = [
            text_index + first_text,
            starts - shift,
            ends - shift,
            tokens.slices(starts, ends),
            pa.array(entity_types, pa.string()).take(spans.kind),
            pa.array(spans.confidence, pa.float32(), from_pandas=True),
            no_concepts,
        ]
        return pa.table(columns, schema=MENTIONS)
