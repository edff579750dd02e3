"""PubTator: `ID|t|title`, `ID|a|abstract`, then one tab-separated line for each mention.

Some tools name their sections in full, and have more of them: `ID|title|`, `ID|abstract|`, `ID|paragraph|`.
"""

import itertools
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import IO

from bioner.errors import BadInput
from bioner.formats.annotated.gold_spans import reject
from bioner.formats.annotated.offsets import Claim, Stretch, add_claims
from bioner.formats.annotated.writing import count_left_out
from bioner.formats.concept_ids import pubtator_ids
from bioner.formats.documents.sections import section_named
from bioner.formats.labels import pubtator_label
from bioner.io.streams import RecordMeter, numbered_lines
from bioner.schema import AnnotatedDocument, Document, Passage, Record

TEXT_LINE = re.compile(r"([^|\t]+)\|([A-Za-z][\w -]{0,60})\|(.*)", re.S)
_KIND_OF_NAME = {"t": "title", "a": "abstract"}
_BREAKS = re.compile("[\t\n\v\f\r\x1c-\x1e\x85\u2028\u2029]")


@dataclass
class _Lines:
    """The lines of one record."""

    doc_id: str
    # The kind and the text of each passage.
    texts: list[tuple[str, str]] = field(default_factory=list)
    # The number and the fields of each other line.
    annotations: list[tuple[int, list[str]]] = field(default_factory=list)


def read(stream: IO[bytes]) -> Iterator[Record]:
    """Records in a row with one id are the passages of one document, each with offsets of its own."""
    for _, records in itertools.groupby(_records(stream), lambda lines: lines.doc_id):
        yield _joined(map(_annotated, records))


def _records(stream: IO[bytes]) -> Iterator[_Lines]:
    current: _Lines | None = None
    meter, first_line, follows_gap = RecordMeter(), 1, False
    for number, line in numbered_lines(stream):
        if text_line := TEXT_LINE.fullmatch(line):
            doc_id, name = text_line[1].strip().lstrip("\ufeff"), text_line[2].lower()
            is_new_id = not current or doc_id != current.doc_id
            if name == "a" and is_new_id:
                raise _before_title(number)
            if not current or is_new_id or name == "t" or (name in ("title", "front") and follows_gap):
                if current:
                    yield current
                if is_new_id:
                    meter, first_line = RecordMeter(), number
                current = _Lines(doc_id)
            current.texts.append((_KIND_OF_NAME.get(name, name), text_line[3]))
        elif line.strip():
            if not current:
                raise _before_title(number)
            current.annotations.append((number, line.split("\t", 6)))
        follows_gap = not text_line
        meter.count(first_line, line)
    if current:
        yield current


def _before_title(number: int) -> BadInput:
    return BadInput(f"line {number} comes before its record's ID|t| line; mend that record")


def _annotated(lines: _Lines) -> AnnotatedDocument:
    texts, passages, stretches, start, their_start = [], [], list[Stretch](), 0, 0
    for index, (kind, text) in enumerate(lines.texts):
        if text or not index:
            texts.append(text)
            passages.append(Passage(kind, None, start, start + len(text), section_named(kind)))
            # An empty section is left out of the text, but its line break counts in the file's offsets.
            if not stretches or their_start - start != stretches[-1].their_start - stretches[-1].start:
                stretches.append(Stretch(their_start, start))
            start += len(text) + 1
        their_start += len(text) + 1
    annotated = AnnotatedDocument(Document(lines.doc_id, " ".join(texts), passages))
    claims = []
    for number, fields in lines.annotations:
        if _is_relation(fields):
            continue
        if len(fields) < 5 or fields[0].strip() != lines.doc_id:
            reject(annotated, number, "expected its id, start, end, mention and type between tabs")
        else:
            _, first, last, mention, label, *others = fields
            claims.append(Claim(number, [(first, last)], mention, label.strip(), others[:1]))
    add_claims(annotated, claims, stretches)
    return annotated


def _is_relation(fields: list[str]) -> bool:
    """A relation has its type after the document's id or, in four fields, after the ids of its two concepts."""
    if len(fields) != 4:
        return len(fields) > 4 and fields[1].strip()[:1].isalpha()
    _, start, end, mention = fields
    lacks_only_its_type = start.isdecimal() and end.isdecimal() and int(end[:18]) - int(start[:18]) == len(mention)
    return not lacks_only_its_type


def _joined(records: Iterator[AnnotatedDocument]) -> AnnotatedDocument:
    whole = next(records)
    texts, shift = [whole.document.text], len(whole.document.text) + 1
    for part in records:
        if texts == [part.document.text]:  # the same text once more, perhaps with another type's mentions
            known = set(whole.mentions)
            whole.mentions += [mention for mention in part.mentions if mention not in known]
            whole.rejected += part.rejected
            continue
        texts.append(part.document.text)
        whole.document.passages += [
            Passage("paragraph", None, passage.start_char + shift, passage.end_char + shift)
            for passage in part.document.passages
        ]
        whole.mentions += [
            mention._replace(start_char=mention.start_char + shift, end_char=mention.end_char + shift)
            for mention in part.mentions
        ]
        whole.rejected += part.rejected
        shift += len(part.document.text) + 1
    whole.document.text = " ".join(texts)
    return whole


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
        for mention in annotated.mentions:
            start, end, entity_type = mention.start_char, mention.end_char, mention.entity_type
            label, ids = pubtator_label(entity_type), pubtator_ids(mention.concept_ids, entity_type)
            lines.append(
                f"{doc_id}\t{start}\t{end}\t{text[start:end]}\t{_BREAKS.sub(' ', label)}\t{_BREAKS.sub(' ', ids)}"
            )
        count_left_out(annotated.mentions, ("confidence", "voters", "concept_name", "concept_confidence"), left_out)
        out.write("\n".join([*lines, "", ""]).encode())
