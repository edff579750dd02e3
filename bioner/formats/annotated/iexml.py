"""Read IeXML: MEDLINE XML with inline <s> sentences, <e> entities and <w> tokens.

An entity's `id` is entries between bars, each `source:concept:type:group:tokens`, of which the last two may be absent.
"""

import itertools
import re
from collections.abc import Iterator
from typing import IO, NamedTuple
from urllib.parse import unquote

from bioner.formats.annotated.gold_spans import add_span, reject
from bioner.formats.documents import pubmed
from bioner.formats.documents.sections import section_named
from bioner.io.xml_records import Element, local_name
from bioner.schema import AnnotatedDocument, Document, Passage, Record, Rejected

# For entries that name a UMLS semantic type and no group.
# fmt: off
_GROUP_OF_TYPE = {
    **dict.fromkeys(["T028", "T116", "T126", "T192"], "PRGE"),
    **dict.fromkeys(["T019", "T020", "T037", "T046", "T047", "T048", "T184", "T190", "T191"], "DISO"),
    **dict.fromkeys(["T103", "T109", "T121", "T131", "T195", "T196", "T197", "T200"], "CHED"),
    **dict.fromkeys(["T001", "T002", "T004", "T005", "T007", "T008", "T015", "T016", "T204"], "SPE"),
}
# fmt: on


class _Entity(NamedTuple):
    element: Element
    start: int
    end: int
    tokens: dict[str, tuple[int, int]]


class _Text:
    """Gathers the text below elements exactly, and the place of each entity and token in it."""

    def __init__(self) -> None:
        self.pieces: list[str] = []
        self.length = 0
        self.entities: list[_Entity] = []

    def append(self, text: str | None) -> None:
        self.pieces.append(text or "")
        self.length += len(text or "")

    def add(self, element: Element, tokens: dict[str, tuple[int, int]]) -> None:
        name, start = local_name(element), self.length
        tokens = {} if name == "e" else tokens
        self.append(element.text)
        for child in element:
            self.add(child, tokens)
            self.append(child.tail)
        if name == "w":
            tokens[element.get("id", "")] = (start, self.length)
        elif name == "e":
            self.entities.append(_Entity(element, start, self.length, tokens))


def read(stream: IO[bytes]) -> Iterator[Record]:
    for record in pubmed.citations(stream):
        citation = record if record.tag == "MedlineCitation" else record.find("MedlineCitation")
        if citation is None or not (doc_id := (citation.findtext("PMID") or "").strip()):
            yield Rejected(record.sourceline, "the record has no PMID")
        else:
            yield _annotated(doc_id, citation)


def _annotated(doc_id: str, citation: Element) -> AnnotatedDocument:
    text = _Text()
    passages: list[Passage] = []
    for element in (*citation.iterfind("Article/ArticleTitle"), *citation.iterfind("Article/Abstract/AbstractText")):
        if element.text or len(element) or element.get("Kind"):
            text.append(" " if passages else "")
            start = text.length
            text.add(element, {})
            kind = element.get("Kind", "title" if element.tag == "ArticleTitle" else "abstract")
            section = section_named(element.get("Section", "" if element.get("Kind") else kind))
            passages.append(Passage(kind, element.get("Label"), start, text.length, section))
    annotated = AnnotatedDocument(Document(doc_id, "".join(text.pieces), passages))
    for entity in text.entities:
        _add_entity(annotated, entity)
    return annotated


def _add_entity(annotated: AnnotatedDocument, entity: _Entity) -> None:
    element = entity.element
    groups = [group for group in element.get("ct", "").split("|") if group]
    entries = [entry for entry in element.get("id", "").split("|") if ":" in entry] or [":::"]
    confidences = element.get("conf", "").split("|")
    for entry, confidence in itertools.zip_longest(entries, confidences[: len(entries)]):
        source, concept, semantic_type, group, tokens = [*entry.split(":", 4), "", "", ""][:5]
        span = _span_of(tokens, entity) if not entry.startswith("(") else None
        own_groups = [unquote(group)] if group else groups or [_GROUP_OF_TYPE.get(semantic_type, "")]
        if not span:
            reject(annotated, element.sourceline, f"the tokens of the entry {entry!r} are missing or have a gap")
            continue
        is_taxon = source == "NCBI" and re.fullmatch("spec?|livb", own_groups[0], re.I)
        concept_ids = [unquote(f"{'NCBITaxon' if is_taxon else source}:{concept}").lstrip(":")] if concept else []
        for label in own_groups:
            add_span(annotated, element.sourceline, span, None, label, concept_ids, {"confidence": confidence})


def _span_of(tokens: str, entity: _Entity) -> tuple[int, int] | None:
    """A list with a gap is a discontinuous entity, which is reported and never widened."""
    if not tokens:
        return entity.start, entity.end
    order, listed = list(entity.tokens), [token.strip() for token in tokens.split(",")]
    if listed[0] not in order or order[order.index(listed[0]) :][: len(listed)] != listed:
        return None
    return entity.tokens[listed[0]][0], entity.tokens[listed[-1]][1]
