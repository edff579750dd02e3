"""JSON Lines: one object a document, with an id and a text, and perhaps `passages` and `mentions`."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import IO, Any

from bioner.formats.gold_spans import add_span, strings_of
from bioner.formats.rows import Columns, document_of
from bioner.formats.streams import numbered_lines
from bioner.schema import AnnotatedDocument, Mention, Passage, Record, Rejected


def read(stream: IO[bytes], columns: Columns) -> Iterator[Record]:
    usable, keys = False, []
    for number, line in numbered_lines(stream):
        if not line.strip():
            continue
        try:
            row = json.loads(line)
        except (ValueError, RecursionError) as error:
            yield Rejected(number, f"the line is not JSON ({error})")
            continue
        if isinstance(row, dict) and (names := columns.among(row)):
            usable = True
            yield _record(number, row, *names)
        else:
            yield Rejected(number, "the line is not an object with an id and a text")
            keys = list(row) if isinstance(row, dict) else []
    if not usable:
        raise columns.missing_from(keys)


def _record(number: int, row: dict[str, Any], id_key: str, text_key: str) -> Record:
    document = document_of(number, row[id_key], row[text_key])
    if isinstance(document, Rejected) or not isinstance(row.get("mentions"), list):
        return document
    annotated = AnnotatedDocument(document)
    try:
        passages = [
            Passage(str(entry["kind"]), entry["label"] and str(entry["label"]), entry["start_char"], entry["end_char"])
            for entry in row.get("passages") or ()
        ]
        if passages and all(0 <= start <= end <= len(document.text) for _, _, start, end in passages):
            document.passages = passages
    except (KeyError, TypeError):
        annotated.rejected.append(Rejected(number, f"a passage of {document.doc_id} lacks its kind, label or offsets"))
    for entry in row["mentions"]:
        try:
            offsets = (entry["start_char"], entry["end_char"])
            ids, voters = (strings_of(entry.get(key)) for key in ("concept_ids", "voters"))
            claimed, label = entry.get("mention"), str(entry["entity_type"])
            add_span(annotated, number, offsets, claimed, label, ids, entry.get("confidence"), voters)
        except (KeyError, TypeError, AttributeError):
            reason = f"a mention of {document.doc_id} lacks start_char, end_char or entity_type"
            annotated.rejected.append(Rejected(number, reason))
    return annotated


def write(documents: Iterable[AnnotatedDocument], out: IO[bytes], left_out: Counter[str]) -> None:
    for annotated in documents:
        row = {
            "doc_id": annotated.document.doc_id,
            "text": annotated.document.text,
            "passages": [passage._asdict() for passage in annotated.document.passages],
            "mentions": [mention_object(mention) for mention in annotated.mentions],
        }
        out.write(json.dumps(row, ensure_ascii=False).encode() + b"\n")


def mention_object(mention: Mention) -> dict[str, Any]:
    return mention._asdict() | {"confidence": mention.confidence and round(mention.confidence, 6)}
