"""MEDLINE text, which PubMed's website saves as "PubMed" format (.txt) and for citation managers (.nbib)."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import IO

from bioner.formats.documents.markup import one_line
from bioner.formats.documents.pubmed import NO_TITLE, RETRACTED_TYPE, pmid_and_version, year_in
from bioner.formats.documents.sections import Piece
from bioner.io.streams import RecordMeter, numbered_lines
from bioner.schema import Document, Record, Rejected

FIRST_LINE = re.compile(r"PMID ?- ")
# A tag is padded to four characters, though a few have five.
_FIELD = re.compile(r"(?=.{4,5}-)([A-Z][A-Z0-9]{1,4}) *-(?: |$)(.*)")
# A structured abstract is written as "BACKGROUND: Some text. METHODS: More."
_LABEL = re.compile(r"(?:^|(?<=[.?!)\]\"] ))(?=[A-Z ,&/'()-]*(?:[A-Z]{4}|AIM))([A-Z][A-Z ,&/'()-]{1,80}): ")
_USUAL_LABEL = re.compile(
    r"AIM|BACKGROUND|CONCLUSION|CONTEXT|DISCUSSION|FINDING|IMPORTANCE|INTRODUCTION|METHOD|OBJECTIVE|PURPOSE|RATIONALE"
    r"|RESULT|SIGNIFICANCE|SUMMARY|UNLABELLED"
)

_Fields = defaultdict[str, list[str]]


def read(stream: IO[bytes]) -> Iterator[Record]:
    fields: list[tuple[str, list[str]]] = []
    first_line, meter = 1, RecordMeter()
    for number, line in numbered_lines(stream):
        # Downloads that were joined into one file have a byte order mark before each.
        field = _FIELD.fullmatch(line.lstrip("\ufeff"))
        if field and field[1] == "PMID":
            if fields:
                yield _document(first_line, fields)
            fields, first_line, meter = [], number, RecordMeter()
        meter.count(first_line, line)
        if field:
            fields.append((field[1], [field[2]]))
        elif fields:
            fields[-1][1].append(line)
    if fields:
        yield _document(first_line, fields)


def _document(position: int, lines_of_fields: list[tuple[str, list[str]]]) -> Document | Rejected:
    fields: _Fields = defaultdict(list)
    for tag, lines in lines_of_fields:
        fields[tag].append(one_line(" ".join(lines)))
    first = {tag: values[0] for tag, values in fields.items()}
    if not (identity := pmid_and_version(first.get("PMID", ""), "1")):
        return Rejected(position, "the record has no valid PMID")

    title = first.get("TI", "")
    if NO_TITLE.fullmatch(title):
        title = first.get("TT") or first.get("BTI") or title
    document = Document.from_passages(identity[0], [("title", None, title, "title"), *_abstracts(fields)])
    document.pmid, document.version = identity
    document.year, document.language = year_in(first.get("DP")), first.get("LA")
    document.journal, document.pmcid = first.get("JT") or first.get("BTI"), first.get("PMC")
    dois = (value.removesuffix(" [doi]") for value in fields["AID"] + fields["LID"] if value.endswith(" [doi]"))
    document.doi = next(dois, None)
    # A heading is written as "*Asthma/drug therapy", where the star marks a major topic.
    document.mesh = [heading.partition("/")[0].lstrip("*") for heading in fields["MH"]]
    document.publication_types = fields["PT"]
    document.retracted = RETRACTED_TYPE in fields["PT"] or "RIN" in first or "RRI" in first
    return document


def _abstracts(fields: _Fields) -> Iterator[Piece]:
    for abstract in fields["AB"]:
        for label, text in _labelled(abstract):
            yield "abstract", label, text, "abstract"
    for number, abstract in enumerate(fields["OAB"]):
        language = fields["OABL"][number] if number < len(fields["OABL"]) else "eng"
        # As in PubMed's XML, a translation counts only where there is no other abstract.
        if language == "eng" or not any(fields["AB"]):
            for label, text in _labelled(abstract.removeprefix("Publisher: ")):
                yield "other_abstract", "/".join(["", language, *filter(None, [label])]), text, "abstract"


def _labelled(abstract: str) -> list[tuple[str | None, str]]:
    """Labels stay out of the text, as they do in PubMed's XML."""
    opening, *rest = _LABEL.split(abstract)
    labels, texts = rest[::2], rest[1::2]
    if not any(map(_USUAL_LABEL.search, labels)):
        return [(None, abstract)]
    return [(None, opening.strip()), *zip(labels, map(str.strip, texts), strict=True)]
