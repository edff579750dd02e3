"""Tagging and linking from Python, with no Spark."""

import itertools
import re
import threading
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from bioner.annotators.interface import Annotator
from bioner.annotators.models import pack_model
from bioner.garbage import collection_paused
from bioner.io.addresses import local_path
from bioner.linking.linker import Linker
from bioner.linking.sources import LinkOption, link_sources
from bioner.model.folder import find_model
from bioner.schema import Document, Mention
from bioner.tables import mentions_of

_SURROGATE = re.compile("[\ud800-\udfff]")
_TEXTS_AT_ONCE = 20_000


class Tagger:
    """Finds mentions in texts, and gives them concept ids. It caches what it has met, so reuse it for many texts."""

    def __init__(self, annotator: Annotator, entity_types: tuple[str, ...], linker: Linker | None = None) -> None:
        self.entity_types = (*dict.fromkeys([*entity_types, *(linker.added_types if linker else ())]),)
        # What the lexicons, terminologies and corrections held.
        self.notes = linker.notes if linker else []
        self._annotator, self._linker = annotator, linker
        # Another thread's call could evict the cached words that this one is still reading.
        self._lock = threading.Lock()

    @classmethod
    def load(
        cls,
        path: str | Path | None = None,
        device: str = "cpu",
        *,
        heads: str | None = None,
        precision: str = "auto",
        link: LinkOption = None,
        corrections: str | Path | None = None,
        taxon: int | None = None,
    ) -> "Tagger":
        """The bundled model, or the one in the folder `path`. `heads` names a corpus whose guidelines to follow.

        `link` is a folder of terminologies, a mapping from types to lexicons, or a list such as
        `["terminologies", "disease=mine.tsv"]`. `taxon` fixes the species of all genes.
        """
        folder = find_model(local_path(path) if path else None)
        sources = link_sources(link, corrections, taxon, folder)
        packed = pack_model(folder, heads, precision)
        sources.check_types(packed.entity_types)
        return cls(packed.load(str(device)), packed.entity_types, Linker.open(sources))

    def tag(self, texts: Iterable[str | None]) -> list[list[Mention]]:
        """One list of mentions for each text, in the order of their offsets.

        `texts` may be a column of pandas, Polars or Arrow. A missing text has no mentions.
        """
        return self._tag(_column_of(texts), None, None)

    def tag_documents(self, documents: Sequence[Document]) -> list[list[Mention]]:
        """As `tag`, but no sentence runs from one passage into the next, and MeSH headings tell a gene's species."""
        starts = [document.passage_starts for document in documents]
        mesh = pa.array([document.mesh for document in documents], pa.list_(pa.string()))
        return self._tag(_column_of([document.text for document in documents]), starts, mesh)

    def _tag(
        self, texts: pa.Array, passage_starts: list[list[int]] | None, mesh: pa.Array | None
    ) -> list[list[Mention]]:
        found = []
        for start in range(0, len(texts), _TEXTS_AT_ONCE):
            batch = slice(start, start + _TEXTS_AT_ONCE)
            own, starts = texts[batch], passage_starts and passage_starts[batch]
            with self._lock:
                mentions, defined = self._annotator.annotate_with_abbreviations(own, starts)
                if self._linker:
                    mentions = self._linker.link(mentions, own, None if mesh is None else mesh[batch], defined)
            found += mentions_by_text(mentions, len(own))
        return found


def _column_of(texts: Any) -> pa.Array:
    if isinstance(texts, str | bytes):
        raise TypeError("tag() takes a list of texts; for one text, call tag([text])[0]")
    if isinstance(texts, Mapping) or hasattr(type(texts), "columns") or getattr(texts, "ndim", 1) > 1:
        kind = type(texts).__name__
        raise TypeError(f'tag() takes one column of texts, not a whole {kind}; choose it, as in tag(table["abstract"])')
    if not isinstance(texts, pa.Array | pa.ChunkedArray):
        values = list(texts)
        try:
            if all(type(text) is str for text in values):  # the usual case, for which the checks below cost too much
                return pa.array(values, pa.large_string())
            texts = pa.array(values, from_pandas=True)
        except UnicodeEncodeError:  # half a character, which UTF-8 cannot hold
            return _column_of([_SURROGATE.sub("\ufffd", text) if isinstance(text, str) else text for text in values])
        except (pa.ArrowInvalid, pa.ArrowTypeError) as error:
            raise TypeError(f"tag() takes texts, but some of these values are not ({error})") from error
    kind = texts.type.value_type if pa.types.is_dictionary(texts.type) else texts.type
    if texts.null_count == len(texts):
        return pa.repeat(pa.scalar("", pa.large_string()), len(texts))
    if kind not in (pa.string(), pa.large_string(), pa.string_view()):
        raise TypeError(f"tag() takes texts, but these values are of the type {kind}")
    column = texts.cast(pa.large_string()).fill_null("")
    return column.combine_chunks() if isinstance(column, pa.ChunkedArray) else column


@collection_paused()
def mentions_by_text(table: pa.Table, texts: int) -> list[list[Mention]]:
    """A table of `schema.MENTIONS` as Python objects."""
    mentions, bounds = mentions_of(table), table["text_index"].to_numpy().searchsorted(np.arange(texts + 1)).tolist()
    return [mentions[start:end] for start, end in itertools.pairwise(bounds)]
