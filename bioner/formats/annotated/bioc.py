"""BioC's data model, as the plain dictionaries of BioC JSON. Offsets count code points."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import IO, Any

from bioner.errors import BadInput
from bioner.formats.annotated.gold_spans import add_span
from bioner.formats.documents.own_tables import HALF_A_CHARACTER, document_of, has_surrogates
from bioner.io import limits
from bioner.io.streams import whole_text
from bioner.schema import AnnotatedDocument, Mention, Passage, Record, Rejected

Node = dict[str, Any]

_ID_KEYS = ("identifier", "Identifier", "MESH", "NCBI Gene", "concept_id")
# Offsets that leave a wider gap between passages are not kept: the passages are then joined by one space.
_WIDEST_GAP = 16


def read(stream: IO[bytes]) -> Iterator[Record]:
    """A collection, a list of collections or documents, PubTator 3's wrapper round those, or one of them a line."""
    text, decoder = whole_text(stream, limits.BIOC_JSON_CHARACTERS), json.JSONDecoder()
    offset = number = 0
    while (offset := json.decoder.WHITESPACE.match(text, offset).end()) < len(text):  # type: ignore[attr-defined]
        try:
            value, offset = decoder.raw_decode(text, offset)
            documents = list(_documents_in(value))
        except (ValueError, RecursionError) as error:
            raise BadInput(f"it is malformed or cut-off JSON ({error}); fetch it again or mend it") from error
        for document in documents:
            number += 1
            yield (
                Rejected(number, HALF_A_CHARACTER) if has_surrogates(document) else annotated_document(document, number)
            )


def _documents_in(value: Any) -> Iterator[Node]:
    if isinstance(value, list):
        for item in value:
            yield from _documents_in(item)
    elif isinstance(value, dict) and "passages" in value:
        yield value
    elif isinstance(value, dict):
        yield from _documents_in(value.get("documents") or value.get("PubTator3"))


def annotated_document(node: Node, position: int) -> AnnotatedDocument | Rejected:
    try:
        return _annotated_document(node, position)
    except (KeyError, TypeError, ValueError, AttributeError, OverflowError) as error:
        return Rejected(position, f"a part of the BioC document is missing or wrong ({type(error).__name__}: {error})")


def _annotated_document(node: Node, position: int) -> AnnotatedDocument | Rejected:
    pieces, passages, annotations, end = [], [], [], 0
    for passage in node["passages"]:
        infons = passage.get("infons") or {}
        shift = 0
        for unit in (passage,) if passage.get("text") else passage.get("sentences") or ():
            offset = int(unit["offset"])
            start = offset if end <= offset <= end + _WIDEST_GAP else end + bool(end)
            pieces.append(" " * (start - end) + unit["text"])
            end, shift = start + len(unit["text"]), start - offset
            label = infons.get("label") or infons.get("section_type")
            passages.append(Passage(str(infons.get("type") or "text"), str(label) if label else None, start, end))
            if unit is not passage:
                annotations += [(annotation, shift) for annotation in unit.get("annotations") or ()]
        annotations += [(annotation, shift) for annotation in passage.get("annotations") or ()]
    annotations += [(annotation, 0) for annotation in node.get("annotations") or ()]

    document = document_of(position, _doc_id(node), "".join(pieces))
    if isinstance(document, Rejected):
        return document
    document.passages = passages
    annotated = AnnotatedDocument(document)
    for annotation, shift in annotations:
        _add_annotation(annotated, annotation, shift, annotation.get("line", position))
    return annotated


def _doc_id(node: Node) -> Any:
    """NCBI files a full text under a bare number, which would be mistaken for a PMID."""
    passages = node["passages"]
    infons = (passages[0].get("infons") or {}) if passages else {}
    pmcid = infons.get("article-id_pmc")
    return f"PMC{pmcid.removeprefix('PMC')}" if pmcid and infons.get("type") == "front" else node.get("id")


def _add_annotation(annotated: AnnotatedDocument, annotation: Node, shift: int, position: int) -> None:
    infons, locations = annotation.get("infons") or {}, annotation.get("locations") or []
    if len(locations) != 1:
        fault = f"{annotation.get('text')!r} has {len(locations)} locations, not one"
        annotated.rejected.append(Rejected(position, f"document {annotated.document.doc_id}: {fault}"))
        return
    start = int(locations[0]["offset"]) + shift
    offsets = (start, start + int(locations[0]["length"]))
    concept_ids = [str(infons[key]) for key in _ID_KEYS if infons.get(key)]
    label, voters = str(infons.get("type") or ""), filter(None, infons.get("voters", "").split(","))
    add_span(annotated, position, offsets, annotation.get("text"), label, concept_ids, infons.get("confidence"), voters)


def document_node(annotated: AnnotatedDocument) -> Node:
    """A mention that runs from one passage into the next belongs to the document as a whole."""
    text = annotated.document.text
    remaining = [_annotation_node(number, mention) for number, mention in enumerate(annotated.mentions, start=1)]
    crossing: list[Node] = []
    passages, taken = [], 0
    for kind, label, start, end, _ in annotated.document.passages:
        inside: list[Node] = []
        while taken < len(remaining) and (mention := annotated.mentions[taken]).start_char < end:
            (inside if start <= mention.start_char and mention.end_char <= end else crossing).append(remaining[taken])
            taken += 1
        infons = {"type": kind} | ({"label": label} if label else {})
        parts = {"text": text[start:end], "sentences": [], "annotations": inside, "relations": []}
        passages.append({"infons": infons, "offset": start, **parts})
    whole = {"passages": passages, "annotations": crossing + remaining[taken:], "relations": []}
    return {"id": annotated.document.doc_id, "infons": {}, **whole}


def _annotation_node(number: int, mention: Mention) -> Node:
    infons = {
        "type": mention.entity_type,
        "identifier": "|".join(mention.concept_ids),
        "confidence": "" if mention.confidence is None else f"{mention.confidence:.6g}",
        "voters": ",".join(mention.voters),
    }
    return {
        "id": str(number),
        "infons": {key: value for key, value in infons.items() if value},
        "text": mention.mention,
        "locations": [{"offset": mention.start_char, "length": mention.end_char - mention.start_char}],
    }


def write(documents: Iterable[AnnotatedDocument], out: IO[bytes], left_out: Counter[str]) -> None:
    out.write(b'{"source": "bioner", "date": "", "key": "", "infons": {}, "documents": [')
    for number, annotated in enumerate(documents):
        out.write((b",\n" if number else b"\n") + json.dumps(document_node(annotated), ensure_ascii=False).encode())
    out.write(b"\n]}\n")
