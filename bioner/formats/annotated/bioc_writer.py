"""Write BioC with PubTator 3's labels and ids: its data model, and that as JSON. Offsets count code points."""

import json
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable
from typing import IO, Any

from bioner.formats.annotated.bioc import DOCUMENT_INFONS, Node
from bioner.formats.annotated.writing import covering_passages, merged, short
from bioner.formats.concept_ids import pubtator_ids
from bioner.formats.documents.sections import NCBI_SECTION_TYPES
from bioner.formats.labels import pubtator_label
from bioner.schema import AnnotatedDocument, Mention, span_of

# BioC's specification counts bytes, but PubTator and most readers count code points.
COLLECTION_INFONS = {"offsets": "Unicode code points, not bytes"}


def write(documents: Iterable[AnnotatedDocument], out: IO[bytes], left_out: Counter[str]) -> None:
    infons = json.dumps(COLLECTION_INFONS).encode()
    out.write(b'{"source": "bioner", "date": "", "key": "", "infons": %b, "documents": [' % infons)
    for number, annotated in enumerate(documents):
        node = document_node(annotated, left_out)
        out.write((b",\n" if number else b"\n") + json.dumps(node, ensure_ascii=False).encode())
    out.write(b"\n]}\n")


def document_node(annotated: AnnotatedDocument, left_out: Counter[str]) -> Node:
    """BioC has annotations only inside passages, so those that a mention crosses become one."""
    document = annotated.document
    passages = covering_passages(document, merged(map(span_of, annotated.mentions)))
    left_out["breaks between passages that a mention crosses"] += max(len(document.passages) - len(passages), 0)
    nodes: list[Node] = [
        {
            "infons": _infons(type=kind, label=label, section=section, section_type=NCBI_SECTION_TYPES.get(section)),
            "offset": start,
            "text": document.text[start:end],
            "sentences": [],
            "annotations": [],
            "relations": [],
        }
        for kind, label, start, end, section in passages
    ]
    starts = [passage.start_char for passage in passages]
    for number, mention in enumerate(annotated.mentions, start=1):
        nodes[bisect_right(starts, mention.start_char) - 1]["annotations"].append(_annotation_node(number, mention))
    retracted = None if document.retracted is None else str(document.retracted).lower()
    infons = _infons(
        **{key: getattr(document, key) for key in DOCUMENT_INFONS}, year=document.year, retracted=retracted
    )
    return {"id": document.doc_id, "infons": infons, "passages": nodes, "annotations": [], "relations": []}


def _annotation_node(number: int, mention: Mention) -> Node:
    infons = _infons(
        identifier=pubtator_ids(mention.concept_ids, mention.entity_type),
        type=pubtator_label(mention.entity_type),
        name=mention.concept_name,
        confidence=short(mention.confidence),
        concept_confidence=short(mention.concept_confidence),
        voters=",".join(mention.voters),
        sentence_start=mention.sentence_start,
        sentence_end=mention.sentence_end,
    )
    location = {"offset": mention.start_char, "length": mention.end_char - mention.start_char}
    return {"id": str(number), "infons": infons, "text": mention.mention, "locations": [location]}


def _infons(**values: Any) -> dict[str, str]:
    return {key: str(value) for key, value in values.items() if value is not None and value != ""}
