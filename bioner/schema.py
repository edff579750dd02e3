"""Every record and table, declared once. Offsets are half-open and count Unicode code points."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from operator import attrgetter
from typing import Any, NamedTuple

import pyarrow as pa

ENTITY_TYPES = ("chemical", "disease", "gene", "species", "cell_line", "variant")


class Passage(NamedTuple):
    """A title, an abstract section, a paragraph or the like, as a stretch of its document's text."""

    kind: str
    label: str | None
    start_char: int
    end_char: int
    # The part of the article, such as "methods". None where the source does not say.
    section: str | None = None


@dataclass(slots=True)
class Document:
    """One row of `documents`."""

    doc_id: str
    text: str
    passages: list[Passage] = field(default_factory=list)
    pmid: str | None = None
    version: int | None = None
    pmcid: str | None = None
    doi: str | None = None
    year: int | None = None
    journal: str | None = None
    language: str | None = None
    mesh: list[str] = field(default_factory=list)
    publication_types: list[str] = field(default_factory=list)
    license: str | None = None
    source_file: str | None = None
    retracted: bool | None = None

    @classmethod
    def from_passages(cls, doc_id: str, passages: Iterable[tuple[Any, ...]]) -> "Document":
        """From each passage's kind, label, text and perhaps section. Those with text are joined by one space."""
        texts, placed, start = [], [], 0
        for kind, label, text, *section in passages:
            if text:
                texts.append(text)
                placed.append(Passage(kind, label, start, start + len(text), *section))
                start += len(text) + 1
        return cls(doc_id, " ".join(texts), placed)

    @property
    def passage_starts(self) -> list[int]:
        return [passage.start_char for passage in self.passages]


class Mention(NamedTuple):
    """A span of one text, for which `text[start_char:end_char] == mention`."""

    start_char: int
    end_char: int
    mention: str
    entity_type: str
    confidence: float | None = None
    concept_ids: tuple[str, ...] = ()
    voters: tuple[str, ...] = ()
    sentence_start: int | None = None
    sentence_end: int | None = None
    concept_name: str | None = None
    concept_confidence: float | None = None


span_of: Callable[[Mention], tuple[int, int]] = attrgetter("start_char", "end_char")


def mentions_within(mentions: Iterable[Mention], start: int, end: int) -> list[Mention]:
    """Those that lie in this stretch of their text, with offsets that count from its start."""
    return [
        mention._replace(start_char=mention.start_char - start, end_char=mention.end_char - start)
        for mention in mentions
        if start <= mention.start_char and mention.end_char <= end
    ]


class Deletion(NamedTuple):
    """A PMID that NLM has withdrawn."""

    doc_id: str
    version: int


class Rejected(NamedTuple):
    """A record or span that cannot be used. `position` is its line in the file, or its number where there is none."""

    position: int
    reason: str


@dataclass(slots=True)
class AnnotatedDocument:
    """A document with the mentions that a corpus or an annotator gives it."""

    document: Document
    mentions: list[Mention] = field(default_factory=list)
    rejected: list[Rejected] = field(default_factory=list)
    # False for a table of mentions alone, whose offsets are into a text that it does not hold.
    has_text: bool = True
    # How many annotations seemed to have an id under a name that bioner does not know.
    unread_ids: int = 0


Record = Document | AnnotatedDocument | Deletion | Rejected


PASSAGE = pa.struct(
    [
        ("kind", pa.string()),
        ("label", pa.string()),
        ("start_char", pa.int32()),
        ("end_char", pa.int32()),
        ("section", pa.string()),
    ]
)

DOCUMENTS = pa.schema(
    [
        ("doc_id", pa.string()),
        ("text", pa.string()),
        ("passages", pa.list_(PASSAGE)),
        ("pmid", pa.string()),
        ("version", pa.int32()),
        ("pmcid", pa.string()),
        ("doi", pa.string()),
        ("year", pa.int32()),
        ("journal", pa.string()),
        ("language", pa.string()),
        ("mesh", pa.list_(pa.string())),
        ("publication_types", pa.list_(pa.string())),
        ("license", pa.string()),
        ("source_file", pa.string()),
        ("retracted", pa.bool_()),
    ]
)

MENTION_FIELDS = [
    pa.field("start_char", pa.int32()),
    pa.field("end_char", pa.int32()),
    pa.field("mention", pa.string()),
    pa.field("entity_type", pa.string()),
    pa.field("confidence", pa.float32()),
    pa.field("concept_ids", pa.list_(pa.string())),
    pa.field("sentence_start", pa.int32()),
    pa.field("sentence_end", pa.int32()),
    pa.field("concept_name", pa.string()),
    pa.field("concept_confidence", pa.float32()),
]

# What an annotator returns for a batch of texts, sorted by text and offsets. `text_index` counts within the batch.
MENTIONS = pa.schema([pa.field("text_index", pa.int32()), *MENTION_FIELDS])

# After `doc_id` come the fields of `Mention`, in its order.
ANNOTATIONS = pa.schema([pa.field("doc_id", pa.string()), *MENTION_FIELDS]).insert(
    1 + Mention._fields.index("voters"), pa.field("voters", pa.list_(pa.string()))
)

CONCEPTS = pa.schema(
    [
        ("concept_id", pa.string()),
        ("name", pa.string()),
        ("entity_type", pa.string()),
        ("taxon", pa.string()),
        ("parents", pa.list_(pa.string())),
        ("xrefs", pa.list_(pa.string())),
    ]
)

# `change` is "added", "revised" or "removed". `annotator` is null for a change to the document itself.
CHANGES = pa.schema([(name, pa.string()) for name in ("run", "doc_id", "change", "annotator")])

QUARANTINE = pa.schema([("source", pa.string()), ("position", pa.int64()), ("reason", pa.string())])
