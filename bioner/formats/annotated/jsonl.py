"""JSON Lines: one object a document, with an id and a text, and perhaps `passages` and `mentions`."""

import json
import operator
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import IO, Annotated, Any

import msgspec

from bioner.errors import BadInput
from bioner.formats.annotated.gold_spans import add_span, reject, strings_of
from bioner.formats.documents.own_tables import HALF_A_CHARACTER, Columns, TextColumns, document_of, has_surrogates
from bioner.formats.documents.sections import section_named
from bioner.io.streams import numbered_lines
from bioner.schema import AnnotatedDocument, Mention, Passage, Record, Rejected

# The fields of `Document` that travel with its mentions, and their types.
_METADATA: dict[str, Any] = {
    **dict.fromkeys(["pmid", "pmcid", "doi", "journal", "language", "license"], str),
    **dict.fromkeys(["mesh", "publication_types"], list[str]),
    "year": Annotated[int, msgspec.Meta(ge=0, le=9999)],
    "retracted": bool,
}


def read(stream: IO[bytes], columns: Columns) -> Iterator[Record]:
    usable, keys, names = False, list[str](), None
    for number, line in numbered_lines(stream):
        if not line.strip():
            continue
        try:
            row = json.loads(line)
        except (ValueError, RecursionError) as error:
            yield Rejected(number, f"the line is not JSON ({error})")
            continue
        if isinstance(row, dict) and list(row) != keys:
            keys, names = list(row), columns.among(row)
            usable = usable or bool(names)
            # A record without an abstract may lack that key.
            if not names and (with_title := columns.among([*row, "abstract"])) and with_title.title:
                names = with_title._replace(text=None)
        if not (isinstance(row, dict) and names):
            yield Rejected(number, "the line is not an object with an id and a text")
        elif "\\ud" in line.lower() and has_surrogates(row):
            yield Rejected(number, HALF_A_CHARACTER)
        else:
            yield _record(number, row, names)
    if not usable:
        raise BadInput(
            columns.missing_from(keys) if keys else "none of its lines is a JSON object; save it as JSON Lines"
        )


def _record(number: int, row: dict[str, Any], names: TextColumns) -> Record:
    if not isinstance(row.get("mentions"), list) or not names.text:
        return names.document(number, row)
    # The mentions' offsets are into the text alone, so no title goes before it.
    document = document_of(number, row[names.id], row[names.text])
    if isinstance(document, Rejected):
        return document
    for key in _METADATA.keys() & row.keys():
        # Another tool's field of the same name may mean something else.
        with suppress(msgspec.ValidationError):
            setattr(document, key, msgspec.convert(row[key], _METADATA[key]))
    annotated = AnnotatedDocument(document)
    try:
        document.passages = _passages(row.get("passages") or [], len(document.text)) or document.passages
    except (KeyError, TypeError, ValueError, AttributeError):
        fault = "lacks its kind, or its offsets are wrong or out of order"
        return Rejected(number, f"a passage of {document.doc_id!r} {fault}")
    for entry in row["mentions"]:
        try:
            offsets, label = (entry["start_char"], entry["end_char"]), str(entry["entity_type"] or "")
            add_span(
                annotated, number, offsets, entry.get("mention"), label, strings_of(entry.get("concept_ids")), entry
            )
        except (KeyError, TypeError, AttributeError):
            reject(annotated, number, "a mention lacks start_char, end_char or entity_type")
    return annotated


def _passages(entries: list[dict[str, Any]], length: int) -> list[Passage]:
    offsets = [operator.index(entry[key]) for entry in entries for key in ("start_char", "end_char")]
    if [0, *offsets, length] != sorted([0, *offsets, length]):
        raise ValueError
    labels = (None if entry.get("label") is None else str(entry["label"]) for entry in entries)
    sections = (section_named(str(entry.get("section"))) for entry in entries)
    return list(map(Passage, (str(entry["kind"]) for entry in entries), labels, offsets[::2], offsets[1::2], sections))


def write(documents: Iterable[AnnotatedDocument], out: IO[bytes], left_out: Counter[str]) -> None:
    for annotated in documents:
        row = {
            "doc_id": annotated.document.doc_id,
            "text": annotated.document.text,
            **{key: getattr(annotated.document, key) for key in _METADATA},
            "passages": [passage._asdict() for passage in annotated.document.passages],
            "mentions": [mention_object(mention) for mention in annotated.mentions],
        }
        out.write(json.dumps(row, ensure_ascii=False).encode() + b"\n")


def mention_object(mention: Mention) -> dict[str, Any]:
    fields = mention._asdict()
    for key in ("confidence", "concept_confidence"):
        fields[key] = fields[key] and round(fields[key], 6)
    return fields
