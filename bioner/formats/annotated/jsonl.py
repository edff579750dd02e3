"""JSON Lines: one object a document, with an id and a text, and perhaps `passages` and `mentions`."""

import json
import operator
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import IO, Any

from bioner.formats.annotated.gold_spans import add_span, strings_of
from bioner.formats.documents.own_tables import HALF_A_CHARACTER, Columns, document_of, has_surrogates
from bioner.io.streams import numbered_lines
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
            is_broken = "\\ud" in line.lower() and has_surrogates(row)
            yield Rejected(number, HALF_A_CHARACTER) if is_broken else _record(number, row, *names)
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
        document.passages = _passages(row.get("passages") or [], len(document.text)) or document.passages
    except (KeyError, TypeError, ValueError, AttributeError):
        return Rejected(
            number, f"a passage of {document.doc_id} lacks its kind, or its offsets are wrong or out of order"
        )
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


def _passages(entries: list[dict[str, Any]], length: int) -> list[Passage]:
    offsets = [operator.index(entry[key]) for entry in entries for key in ("start_char", "end_char")]
    if [0, *offsets, length] != sorted([0, *offsets, length]):
        raise ValueError
    labels = (None if entry.get("label") is None else str(entry["label"]) for entry in entries)
    return list(map(Passage, (str(entry["kind"]) for entry in entries), labels, offsets[::2], offsets[1::2]))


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
