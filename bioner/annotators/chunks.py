"""The frame that every annotator shares: texts in chunks of bounded size, tokens, sentences, then a table."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa

from bioner.annotators.spans import Spans
from bioner.schema import MENTIONS
from bioner.text.sentences import sentence_bounds
from bioner.text.tokens import Tokens, tokenise


class TokenAnnotator(ABC):
    """An `Annotator` whose mentions begin and end at token boundaries."""

    entity_types: tuple[str, ...]
    device = "cpu"
    concept_ids = pa.array([[]], pa.list_(pa.string()))
    chunk_characters = 2_000_000

    def annotate(self, texts: Sequence[str], passage_starts: Sequence[Sequence[int]] | None = None) -> pa.Table:
        tables = [MENTIONS.empty_table()]
        for chunk in _chunks(texts, self.chunk_characters):
            tokens = tokenise(texts[chunk])
            if len(tokens):
                bounds = sentence_bounds(tokens, None if passage_starts is None else passage_starts[chunk])
                tables.append(
                    self.find(tokens, bounds).to_table(tokens, bounds, self.entity_types, self.concept_ids, chunk.start)
                )
        return pa.concat_tables(tables)

    def threads(self) -> int:
        return 1

    @abstractmethod
    def find(self, tokens: Tokens, sentence_bounds: np.ndarray) -> Spans:
        """The mentions among these tokens."""


def _chunks(texts: Sequence[str], characters: int) -> Iterator[slice]:
    start = size = 0
    for index, text in enumerate(texts):
        if size and size + len(text) > characters:
            yield slice(start, index)
            start, size = index, 0
        size += len(text) + 1
    yield slice(start, len(texts))
