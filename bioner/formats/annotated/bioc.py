"""Read BioC's data model, as the plain dictionaries of BioC JSON."""

import json
from collections.abc import Iterator
from typing import IO, Any

from bioner.errors import BadInput
from bioner.formats.annotated.bioc_ids import ids_in
from bioner.formats.annotated.offsets import Claim, Stretch, add_claims
from bioner.formats.documents.own_tables import HALF_A_CHARACTER, document_of, has_surrogates
from bioner.formats.documents.pubmed import year_in
from bioner.formats.documents.sections import SECTIONS, section_named
from bioner.io import limits
from bioner.io.streams import whole_text
from bioner.schema import AnnotatedDocument, Document, Passage, Record, Rejected

Node = dict[str, Any]

# The fields of `Document` that are text, and are infons of the same name.
DOCUMENT_INFONS = ("pmid", "pmcid", "doi", "journal", "language", "license")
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
            is_cut_off = not text.rstrip().endswith(("}", "]")) or getattr(error, "pos", 0) >= len(text.rstrip())
            remedy = "it is cut off; fetch it again" if is_cut_off else "mend it there"
            raise BadInput(f"it is malformed JSON ({error}); {remedy}") from error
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
    pieces, passages, stretches, end = [], [], list[Stretch](), 0
    # Each annotation, with the index of the stretch that it is in.
    annotations: list[tuple[Node, int | None]] = []
    for passage in node["passages"]:
        infons = passage.get("infons") or {}
        for unit in (passage,) if passage.get("text") else passage.get("sentences") or ():
            offset = int(unit["offset"])
            start = offset if end <= offset <= end + _WIDEST_GAP else end + bool(end)
            pieces.append(" " * (start - end) + unit["text"])
            end = start + len(unit["text"])
            annotations += [(annotation, len(stretches)) for annotation in unit.get("annotations") or ()]
            stretches.append(Stretch(offset, start))
            passages.append(_passage(infons, start, end))
        if not passage.get("text"):
            annotations += [(annotation, None) for annotation in passage.get("annotations") or ()]
    annotations += [(annotation, None) for annotation in node.get("annotations") or ()]

    document = document_of(position, _doc_id(node), "".join(pieces))
    if isinstance(document, Rejected):
        return document
    document.passages = passages
    _add_metadata(document, node)
    annotated = AnnotatedDocument(document)
    claims = (_claim(annotated, annotation, home, annotation.get("line", position)) for annotation, home in annotations)
    add_claims(annotated, list(filter(None, claims)), stretches)
    return annotated


def _passage(infons: Node, start: int, end: int) -> Passage:
    kind = str(infons.get("type") or "text")
    label = infons.get("label") or (None if infons.get("section") in SECTIONS else infons.get("section_type"))
    section = section_named(str(infons.get("section") or infons.get("section_type") or kind))
    return Passage(kind, str(label) if label else None, start, end, section)


def _add_metadata(document: Document, node: Node) -> None:
    """NCBI puts it in the first passage."""
    first_passage = node["passages"][0] if node["passages"] else {}
    infons = (first_passage.get("infons") or {}) | (node.get("infons") or {})
    for key in DOCUMENT_INFONS:
        if value := infons.get(key) or infons.get(f"article-id_{key}"):
            setattr(document, key, str(value))
    document.year = year_in(str(infons.get("year")))
    document.retracted = {"true": True, "false": False}.get(str(infons.get("retracted")).lower())


def _doc_id(node: Node) -> Any:
    """NCBI files a full text under a bare number, which would be mistaken for a PMID."""
    passages = node["passages"]
    infons = (passages[0].get("infons") or {}) if passages else {}
    pmcid = infons.get("article-id_pmc")
    return f"PMC{pmcid.removeprefix('PMC')}" if pmcid and infons.get("type") == "front" else node.get("id")


def _claim(annotated: AnnotatedDocument, annotation: Node, home: int | None, position: int) -> Claim | None:
    infons = annotation.get("infons") or {}
    if infons.get("CompositeRole") == "IndividualMention":
        return None  # BC5CDR's "breast cancer" inside "breast and ovarian cancer", which has both ids already
    label = str(infons.get("type") or "").strip()
    concept_ids = ids_in(infons, label)
    annotated.unread_ids += concept_ids is None
    locations = [(int(place["offset"]), int(place["length"])) for place in annotation.get("locations") or ()]
    # PubTator 3 gives a species its number for a name.
    name = None if infons.get("name") == infons.get("identifier") or not concept_ids else infons.get("name")
    details = infons | {"concept_name": name, "voters": list(filter(None, infons.get("voters", "").split(",")))}
    fragments = [(offset, offset + length) for offset, length in locations]
    return Claim(position, fragments, annotation.get("text") or None, label, concept_ids or (), details, home)
