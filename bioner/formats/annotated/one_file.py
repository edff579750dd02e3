"""The format of Habibi et al. 2017: `ID<tab>text`, a line `start end mention type` for each mention, an empty line."""

import re
from collections.abc import Iterator
from typing import IO

from bioner.formats.annotated.gold_spans import add_span, reject
from bioner.io.streams import RecordMeter, numbered_lines
from bioner.schema import AnnotatedDocument, Document, Record, Rejected

MENTION_LINE = re.compile(r"(\d+)[\t ]+(\d+)[\t ]+(.*\S)[\t ]+(\S+)\s*")


def read(stream: IO[bytes]) -> Iterator[Record]:
    current: AnnotatedDocument | None = None
    meter = RecordMeter()
    for number, line in numbered_lines(stream):
        meter.count(number, line)
        if not line.strip():
            if current:
                yield current
            current, meter = None, RecordMeter()
        elif current is None:
            doc_id, tab, text = line.partition("\t")
            if tab and doc_id.strip():
                current = AnnotatedDocument(Document.from_passages(doc_id.strip(), [("text", None, text)]))
            else:
                yield Rejected(number, "expected a document's id, a tab and its text")
        elif fields := MENTION_LINE.fullmatch(line):
            add_span(current, number, (fields[1], fields[2]), fields[3], fields[4])
        else:
            reject(current, number, "expected start, end, mention and type, or an empty line")
    if current:
        yield current
