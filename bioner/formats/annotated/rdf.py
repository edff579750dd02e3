"""Turtle, in the W3C Web Annotation vocabulary. Its positions count code points, as bioner's do."""

import json
from collections import Counter
from collections.abc import Iterable
from typing import IO
from urllib.parse import quote

from bioner.formats.annotated.writing import sections_of, short
from bioner.formats.registries import concept_address, in_bioregistry
from bioner.schema import AnnotatedDocument, Document, Mention, span_of

_PREFIXES = """\
@prefix bioner: <urn:bioner:term:> .
@prefix dcterms: <http://purl.org/dc/terms/> .
@prefix itsrdf: <http://www.w3.org/2005/11/its/rdf#> .
@prefix oa: <http://www.w3.org/ns/oa#> .
@prefix rdf: <http://www.w3.org/1999/02/22-rdf-syntax-ns#> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
@prefix xsd: <http://www.w3.org/2001/XMLSchema#> .
"""


def write(documents: Iterable[AnnotatedDocument], out: IO[bytes], left_out: Counter[str], annotator: str) -> None:
    out.write(_PREFIXES.encode())
    named: set[str] = set()
    for annotated in documents:
        document, mentions = annotated.document, annotated.mentions
        name = quote(document.doc_id, safe="")
        lines = [_document(name, document)]
        for mention, section in zip(mentions, sections_of(document, mentions), strict=True):
            lines.append(_annotation(quote(annotator, safe=""), name, mention, section))
            concept = _address(mention.concept_ids[0]) if mention.concept_ids else None
            if concept and mention.concept_name and concept not in named:
                named.add(concept)
                lines.append(f"{concept} rdfs:label {_literal(mention.concept_name)} .")
        out.write("\n".join(["", *lines, ""]).encode())


def _document(name: str, document: Document) -> str:
    """Offsets are into bioner's text, not into a web page, so the source is a resource that holds that text."""
    sources = {"pubmed": document.pmid, "pmc": document.pmcid, "doi": document.doi}
    values = {
        "dcterms:identifier": document.doc_id,
        "dcterms:license": document.license,
        "bioner:journal": document.journal,
        "bioner:retracted": document.retracted,
        "rdf:value": document.text,
    }
    properties = [
        *(f"dcterms:source <{in_bioregistry(prefix, local)}>" for prefix, local in sources.items() if local),
        *([f'dcterms:issued "{document.year:04}"^^xsd:gYear'] if document.year else []),
        *(f"{key} {_literal(value)}" for key, value in values.items() if value is not None),
    ]
    return f"<urn:bioner:document:{name}> " + " ;\n  ".join(properties) + " ."


def _annotation(annotator: str, document: str, mention: Mention, section: str | None) -> str:
    exact = f"[ a oa:TextQuoteSelector ; oa:exact {_literal(mention.mention)} ]"
    properties = [
        "a oa:Annotation",
        "oa:motivatedBy oa:identifying",
        f"dcterms:creator <urn:bioner:annotator:{annotator}>",
        f"oa:hasTarget [ a oa:SpecificResource ; oa:hasSource <urn:bioner:document:{document}> ; "
        f"oa:hasSelector {_position(*span_of(mention))}, {exact} ]",
        f"oa:hasBody [ a oa:TextualBody ; oa:hasPurpose oa:classifying ; rdf:value {_literal(mention.entity_type)} ]",
        *(f"oa:hasBody {_address(curie) or _unresolved(curie, mention)}" for curie in mention.concept_ids),
        *(f"dcterms:contributor <urn:bioner:annotator:{quote(voter, safe='')}>" for voter in mention.voters),
    ]
    shares = {"itsrdf:taConfidence": mention.confidence, "bioner:conceptConfidence": mention.concept_confidence}
    properties += [f'{key} "{short(share)}"^^xsd:double' for key, share in shares.items() if share is not None]
    if section:
        properties.append(f"bioner:section {_literal(section)}")
    if mention.sentence_start is not None and mention.sentence_end is not None:
        properties.append(f"bioner:sentence {_position(mention.sentence_start, mention.sentence_end)}")
    name = f"{annotator}:{document}:{mention.start_char}-{mention.end_char}:{quote(mention.entity_type, safe='')}"
    return f"<urn:bioner:annotation:{name}> " + " ;\n  ".join(properties) + " ."


def _position(start: int, end: int) -> str:
    number = "^^xsd:nonNegativeInteger"
    return f'[ a oa:TextPositionSelector ; oa:start "{start}"{number} ; oa:end "{end}"{number} ]'


def _address(curie: str) -> str | None:
    return f"<{address}>" if (address := concept_address(curie)) else None


def _unresolved(curie: str, mention: Mention) -> str:
    """An id that no address leads to is written as text."""
    name = mention.concept_name if curie == mention.concept_ids[0] else None
    return f"[ dcterms:identifier {_literal(curie)}{f' ; rdfs:label {_literal(name)}' if name else ''} ]"


def _literal(value: str | bool) -> str:
    """Every escape that JSON writes is one of Turtle's, and so are its true and false."""
    return json.dumps(value, ensure_ascii=False)
