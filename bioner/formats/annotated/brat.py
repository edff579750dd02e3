"""brat standoff: mentions in NAME.ann (or .a1), their text in NAME.txt."""

from collections import defaultdict
from collections.abc import Iterator
from typing import IO

from bioner.formats.annotated.gold_spans import add_span
from bioner.io import limits
from bioner.io.streams import numbered_lines, whole_text
from bioner.schema import AnnotatedDocument, Document, Record, Rejected

SUFFIXES = (".ann", ".a1")


def read(annotations: IO[bytes], text_file: IO[bytes], name: str) -> Iterator[Record]:
    doc_id = name.removeprefix("PMID-")
    text = whole_text(text_file, limits.DOCUMENT_CHARACTERS)
    annotated = AnnotatedDocument(Document.from_passages(doc_id, [("text", None, text)]))
    lines = [(number, line.split("\t", 2)) for number, line in numbered_lines(annotations) if line.strip()]

    concept_ids = defaultdict(list)
    for _, (key, *rest) in lines:
        if key.startswith("N") and rest and len(reference := rest[0].split()) == 3:
            concept_ids[reference[1]].append(reference[2])

    for number, (key, *rest) in lines:
        if not key.startswith("T"):
            continue
        fields = rest[0].split() if rest else []
        if len(fields) == 3 and len(rest) == 2:
            add_span(annotated, number, (fields[1], fields[2]), rest[1], fields[0], concept_ids[key])
        else:
            fault = "is discontinuous" if rest and ";" in rest[0] else "is not `type start end`, a tab and the mention"
            annotated.rejected.append(Rejected(number, f"document {doc_id}: {key} {fault}"))
    yield annotated
