"""Turtle, in the W3C Web Annotation vocabulary. Its positions count code points, as bioner's do."""

import json
from collections import Counter
from collections.abc import Iterable
from typing import IO
from urllib.parse import quote

from bioner.schema import AnnotatedDocument, Mention

_PREFIXES = """\
@prefix dcterms: <http://purl.org/dc/terms/> .
@prefix itsrdf: <http://www.w3.org/2005/11/its/rdf#> .
@prefix oa: <http://www.w3.org/ns/oa#> .
@prefix rdf: <http://www.w3.org/1999/02/22-rdf-syntax-ns#> .
@prefix xsd: <http://www.w3.org/2001/XMLSchema#> .
"""


def write(documents: Iterable[AnnotatedDocument], out: IO[bytes], left_out: Counter[str], annotator: str) -> None:
    out.write(_PREFIXES.encode())
    for annotated in documents:
        doc_id = annotated.document.doc_id
        # Offsets are into bioner's text, not into a web page, so the source is a resource that holds that text.
        name = quote(doc_id, safe="")
        lines = [
            f"<urn:bioner:document:{name}> dcterms:identifier {_literal(doc_id)} ;",
            f"  rdf:value {_literal(annotated.document.text)} .",
        ]
        lines += [_annotation(annotator, name, mention) for mention in annotated.mentions]
        out.write("\n".join(["", *lines, ""]).encode())


def _annotation(annotator: str, document: str, mention: Mention) -> str:
    start, end = (f'"{offset}"^^xsd:nonNegativeInteger' for offset in mention[:2])
    position = f"[ a oa:TextPositionSelector ; oa:start {start} ; oa:end {end} ]"
    exact = f"[ a oa:TextQuoteSelector ; oa:exact {_literal(mention.mention)} ]"
    properties = [
        "a oa:Annotation",
        "oa:motivatedBy oa:identifying",
        f"dcterms:creator <urn:bioner:annotator:{annotator}>",
        f"oa:hasTarget [ a oa:SpecificResource ; oa:hasSource <urn:bioner:document:{document}> ; "
        f"oa:hasSelector {position}, {exact} ]",
        f"oa:hasBody [ a oa:TextualBody ; oa:hasPurpose oa:classifying ; rdf:value {_literal(mention.entity_type)} ]",
        *(f"oa:hasBody <https://identifiers.org/{quote(curie, safe=':')}>" for curie in mention.concept_ids),
        *(f"dcterms:contributor <urn:bioner:annotator:{quote(voter, safe='')}>" for voter in mention.voters),
    ]
    if mention.confidence is not None:
        properties.append(f'itsrdf:taConfidence "{mention.confidence:.6g}"^^xsd:double')
    name = f"{annotator}:{document}:{mention.start_char}-{mention.end_char}:{quote(mention.entity_type, safe='')}"
    return f"<urn:bioner:annotation:{name}> " + " ;\n  ".join(properties) + " ."


def _literal(text: str) -> str:
    """Every escape that JSON writes is one of Turtle's."""
    return json.dumps(text, ensure_ascii=False)
