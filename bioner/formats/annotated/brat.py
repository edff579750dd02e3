"""brat standoff: mentions in NAME.ann (or .a1), their text in NAME.txt."""

import io
from collections import defaultdict
from collections.abc import Iterator
from typing import IO

from bioner.formats.annotated.gold_spans import reject
from bioner.formats.annotated.offsets import Claim, add_claims
from bioner.io import limits
from bioner.io.streams import whole_text
from bioner.schema import AnnotatedDocument, Document, Record

SUFFIXES = (".ann", ".a1")


def read(annotations: IO[bytes], text_file: IO[bytes], name: str) -> Iterator[Record]:
    text = whole_text(text_file, limits.DOCUMENT_CHARACTERS)
    annotated = AnnotatedDocument(Document.from_passages(name.removeprefix("PMID-"), [("text", None, text)]))
    content = io.StringIO(whole_text(annotations, limits.RECORD_CHARACTERS), newline=None)
    lines = [(number, line.removesuffix("\n").split("\t", 2)) for number, line in enumerate(content, start=1)]

    concept_ids = defaultdict(list)
    for _, (key, *rest) in lines:
        if key.startswith("N") and rest and len(reference := rest[0].split()) == 3:
            concept_ids[reference[1]].append(reference[2])

    claims = []
    for number, (key, *rest) in lines:
        if not key.startswith("T"):
            continue
        # As in "Disease 24 34;35 42".
        label, *edges = (rest[0].replace(";", " ").split() if rest else []) or [""]
        if len(rest) == 2 and edges and len(edges) % 2 == 0:
            fragments = list(zip(edges[::2], edges[1::2], strict=True))
            claims.append(Claim(number, fragments, rest[1], label, concept_ids[key]))
        else:
            reject(annotated, number, f"{key[:80]} is not `type start end`, a tab and the mention")
    add_claims(annotated, claims)
    yield annotated
