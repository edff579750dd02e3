"""Tagging from Python, with no Spark."""

import itertools
import threading
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bioner.annotators.interface import Annotator
from bioner.annotators.models import pack_model
from bioner.schema import Document, Mention


class Tagger:
    """Finds mentions in texts. It keeps a cache of the words it has met, so reuse it and give it many texts a call."""

    def __init__(self, annotator: Annotator, entity_types: tuple[str, ...]) -> None:
        self.entity_types = entity_types
        self._annotator = annotator
        # Another thread's call could evict the cached words that this one is still reading.
        self._lock = threading.Lock()

    @classmethod
    def load(
        cls, path: str | Path | None = None, device: str = "cpu", *, heads: str | None = None, precision: str = "auto"
    ) -> "Tagger":
        """The bundled model, or the one in the folder `path`. `heads` names a corpus whose guidelines to follow."""
        packed = pack_model(Path(path) if path else None, heads, precision)
        return cls(packed.load(str(device)), packed.entity_types)

    def tag(self, texts: Iterable[str]) -> list[list[Mention]]:
        """One list of mentions for each text, in the order of their offsets."""
        if isinstance(texts, str):
            raise TypeError("tag() takes a list of texts; for one text, call tag([text])[0]")
        return self._tag(list(texts), None)

    def tag_documents(self, documents: Sequence[Document]) -> list[list[Mention]]:
        """As `tag`, but no sentence runs from one passage into the next."""
        starts = [document.passage_starts for document in documents]
        return self._tag([document.text for document in documents], starts)

    def _tag(self, texts: list[str], passage_starts: list[list[int]] | None) -> list[list[Mention]]:
        with self._lock:
            return mentions_by_text(self._annotator.annotate(texts, passage_starts), len(texts))


def mentions_by_text(table: pa.Table, texts: int) -> list[list[Mention]]:
    """A table of `schema.MENTIONS` as Python objects."""
    # NumPy makes Python objects several times faster than Arrow does.
    columns = [table[name].to_numpy().tolist() for name in ("start_char", "end_char", "mention", "entity_type")]
    confidences, concept_ids = table["confidence"], table["concept_ids"]
    columns.append(confidences.to_pylist() if confidences.null_count else confidences.to_numpy().tolist())
    none = itertools.repeat(())
    columns.append(map(tuple, concept_ids.to_pylist()) if len(pc.list_flatten(concept_ids)) else none)
    columns += [none, *(table[name].to_pylist() for name in Mention._fields[len(columns) + 1 :])]
    mentions = list(map(Mention._make, zip(*columns, strict=False)))
    bounds = np.searchsorted(table["text_index"].to_numpy(), np.arange(texts + 1)).tolist()
    return [mentions[start:end] for start, end in itertools.pairwise(bounds)]
