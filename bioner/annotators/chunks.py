"""The frame that every annotator shares: texts in chunks of bounded size, tokens, sentences, then a table."""

from abc import ABC, abstractmethod
from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from bioner.annotators.spans import Spans
from bioner.schema import MENTIONS
from bioner.text.abbreviations import DefinedForms
from bioner.text.characters import Texts, chunks_of
from bioner.text.sentences import PassageStarts, sentence_bounds
from bioner.text.tokens import Tokens, tokenise


class TokenAnnotator(ABC):
    """An `Annotator` whose mentions begin and end at token boundaries."""

    entity_types: tuple[str, ...]
    device = "cpu"
    concept_ids = pa.array([[]], pa.list_(pa.string()))
    chunk_characters = 2_000_000

    def annotate(self, texts: Texts, passage_starts: PassageStarts | None = None) -> pa.Table:
        return _joined([mentions for _, _, mentions in self._chunks(texts, passage_starts)])

    def annotate_with_abbreviations(
        self, texts: Texts, passage_starts: PassageStarts | None = None
    ) -> tuple[pa.Table, DefinedForms]:
        tables, forms = [], []
        for first_text, tokens, mentions in self._chunks(texts, passage_starts):
            tables.append(mentions)
            forms.append(DefinedForms.of(tokens, tokens.definitions, first_text))
        return _joined(tables), DefinedForms.joined(forms)

    def threads(self) -> int:
        return 1

    @abstractmethod
    def find(self, tokens: Tokens, sentence_bounds: np.ndarray) -> Spans:
        """The mentions among these tokens."""

    def _chunks(self, texts: Texts, passage_starts: PassageStarts | None) -> Iterator[tuple[int, Tokens, pa.Table]]:
        """For each chunk that has tokens: the index of its first text, its tokens and its mentions."""
        for chunk in chunks_of(texts, self.chunk_characters):
            tokens = tokenise(texts[chunk])
            if len(tokens):
                bounds = sentence_bounds(tokens, None if passage_starts is None else passage_starts[chunk])
                spans = self.find(tokens, bounds)
                mentions = spans.to_table(tokens, bounds, self.entity_types, self.concept_ids, chunk.start)
                yield chunk.start, tokens, mentions


def _joined(tables: list[pa.Table]) -> pa.Table:
    return pa.concat_tables(tables or [MENTIONS.empty_table()])
