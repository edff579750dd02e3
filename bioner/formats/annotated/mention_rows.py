"""Tables with a row for each mention, as the Parquet and CSV exports write them."""

import re
from collections.abc import Iterable, Iterator, Sequence

from bioner.formats.annotated.gold_spans import add_span, strings_of
from bioner.formats.documents.own_tables import Row, document_of, plain_id
from bioner.schema import ANNOTATIONS, AnnotatedDocument, Record, Rejected

LIST_SEPARATOR = ";"
_NEEDED = {"doc_id", "start_char", "end_char", "mention", "entity_type"}
# A spreadsheet takes such a cell for a formula. An apostrophe before it makes it text.
_FORMULA_START = re.compile(r"'*(?:[\t\r\n]|\s*[-+=@＝＋－＠])")


def columns_among(header: Sequence[str]) -> list[str]:
    """Those that are read, or none if this is no table of mentions."""
    return [name for name in header if name in (*ANNOTATIONS.names, "text")] if set(header) >= _NEEDED else []


def as_text_cell(text: str) -> str:
    return f"'{text}" if _FORMULA_START.match(text) else text


def read(rows: Iterable[tuple[int, Row] | Rejected], from_spreadsheet: bool) -> Iterator[Record]:
    """Without a `text` column there is nothing to check offsets against until the mentions meet a store."""
    annotated: AnnotatedDocument | None = None
    current = None
    for numbered in rows:
        if isinstance(numbered, Rejected):
            yield numbered
            continue
        number, row = numbered[0], _from_cells(numbered[1]) if from_spreadsheet else numbered[1]
        doc_id, text = row["doc_id"], row.get("text")
        if not annotated or current != (doc_id, text):
            document = document_of(number, doc_id, text)
            if isinstance(document, Rejected):
                yield document
                continue
            if annotated:
                yield annotated
            annotated, current = AnnotatedDocument(document, has_text=text is not None), (doc_id, text)
        offsets, claimed, label = (row["start_char"], row["end_char"]), row["mention"], row["entity_type"]
        add_span(
            annotated, number, offsets, str(claimed or ""), str(label or ""), strings_of(row.get("concept_ids")), row
        )
    if annotated:
        yield annotated


def _from_cells(cells: Row) -> Row:
    row = {name: cell[1:] if cell[:1] == "'" and _FORMULA_START.match(cell) else cell for name, cell in cells.items()}
    voters = list(filter(None, row.get("voters", "").split(LIST_SEPARATOR)))
    return row | {"doc_id": plain_id(row["doc_id"]), "voters": voters, "concept_ids": row.get("concept_ids") or None}
