"""PubTator: `ID|t|title`, `ID|a|abstract`, then one tab-separated line for each mention."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import IO

from bioner.errors import BadInput
from bioner.formats.annotated.gold_spans import add_span
from bioner.io import limits
from bioner.io.streams import numbered_lines
from bioner.schema import AnnotatedDocument, Document, Passage, Record, Rejected

TEXT_LINE = re.compile(r"([^|\t]+)\|([ta])\|(.*)", re.I | re.S)
_BREAKS = re.compile("[\t\n\v\f\r\x1c-\x1e\x85\u2028\u2029]")


def read(stream: IO[bytes]) -> Iterator[Record]:
    """Records in a row with one id are the passages of one document, each with offsets of its own."""
    current: AnnotatedDocument | None = None
    for record in _records(stream):
        if current and current.document.doc_id == record.document.doc_id:
            if current.document.text != record.document.text:
                _append(current, record)
            continue
        if current:
            yield current
        current = record
    if current:
        yield current


def _records(stream: IO[bytes]) -> Iterator[AnnotatedDocument]:
    current: AnnotatedDocument | None = None
    for number, line in numbered_lines(stream):
        text_line = TEXT_LINE.fullmatch(line)
        if text_line and text_line[2].lower() == "t":
            if current:
                yield current
            doc_id, title = text_line[1].strip(), text_line[3]
            current = AnnotatedDocument(Document(doc_id, title, [Passage("title", None, 0, len(title))]))
        elif not line.strip():
            continue
        elif current is None or (text_line and text_line[1].strip() != current.document.doc_id):
            raise BadInput(f"line {number} comes before its record's ID|t| line; mend that record")
        elif text_line:
            _add_abstract(current.document, text_line[3])
        else:
            _add_mention(current, number, line.split("\t"))
    if current:
        yield current


def _add_abstract(document: Document, abstract: str) -> None:
    if abstract:
        start = len(document.text) + 1
        document.text += " " + abstract
        document.passages.append(Passage("abstract", None, start, len(document.text)))


def _add_mention(record: AnnotatedDocument, number: int, fields: list[str]) -> None:
    if len(fields) >= 4 and fields[1].strip()[:1].isalpha():
        return  # a relation between two concepts
    if len(fields) < 5 or fields[0].strip() != record.document.doc_id:
        reason = f"document {record.document.doc_id}: expected its id, start, end, mention and type between tabs"
        record.rejected.append(Rejected(number, reason))
    else:
        add_span(record, number, (fields[1], fields[2]), fields[3], fields[4].strip(), fields[5:6])


def _append(whole: AnnotatedDocument, part: AnnotatedDocument) -> None:
    shift = len(whole.document.text) + 1
    if shift > limits.DOCUMENT_CHARACTERS:
        raise BadInput(f"document {whole.document.doc_id} has over {limits.DOCUMENT_CHARACTERS:,} characters; split it")
    whole.document.text += " " + part.document.text
    whole.document.passages += [
        Passage("paragraph", None, passage.start_char + shift, passage.end_char + shift)
        for passage in part.document.passages
    ]
    whole.mentions += [
        mention._replace(start_char=mention.start_char + shift, end_char=mention.end_char + shift)
        for mention in part.mentions
    ]
    whole.rejected += part.rejected


def write(documents: Iterable[AnnotatedDocument], out: IO[bytes], left_out: Counter[str]) -> None:
    for annotated in documents:
        doc_id, passages = annotated.document.doc_id, annotated.document.passages
        if "|" in doc_id or _BREAKS.search(doc_id):
            left_out["documents whose id holds a bar, a tab or a line break"] += 1
            continue
        text, replaced = _BREAKS.subn(" ", annotated.document.text)
        left_out["tabs and line breaks, written as spaces"] += replaced
        title_end = passages[0].end_char if passages else len(text)
        if text[title_end : title_end + 1] != " " or title_end + 1 == len(text):
            title_end = len(text)
        lines = [f"{doc_id}|t|{text[:title_end]}", f"{doc_id}|a|{text[title_end + 1 :]}"]
        for start, end, _, entity_type, confidence, concept_ids, voters, *_ in annotated.mentions:
            fields = (doc_id, str(start), str(end), text[start:end], entity_type, "|".join(concept_ids))
            lines.append("\t".join(_BREAKS.sub(" ", field) for field in fields))
            left_out["confidences"] += confidence is not None
            left_out["lists of voters"] += bool(voters)
        out.write("\n".join([*lines, "", ""]).encode())
