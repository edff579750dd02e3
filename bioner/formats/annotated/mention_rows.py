"""Tables with a row for each mention, as the Parquet and CSV exports write them."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from bioner.errors import BadInput
from bioner.formats.annotated.gold_spans import add_span, strings_of
from bioner.formats.documents.own_tables import Row, document_of, plain_id, plain_name
from bioner.schema import ANNOTATIONS, AnnotatedDocument, Record, Rejected

LIST_SEPARATOR = ";"
_COLUMNS = {plain_name(name): name for name in (*ANNOTATIONS.names, "text")}
_NEEDED = {"doc_id", "start_char", "end_char", "mention", "entity_type"}
# A spreadsheet takes such a cell for a formula. An apostrophe before it makes it text.
_FORMULA_START = re.compile(r"'*(?:[\t\r\n]|\s*[-+=@＝＋－＠])")


def columns_among(header: Sequence[str]) -> dict[str, str]:
    """Our name for each column that is read, or nothing if this is no table of mentions."""
    names = {name: _COLUMNS[plain_name(name)] for name in header if plain_name(name) in _COLUMNS}
    missing = _NEEDED.difference(names.values())
    if len(missing) == 1 and "text" not in names.values():
        raise BadInput(f"it looks like a table of mentions, but has no column {missing.pop()}; add it")
    return {} if missing else names


def as_text_cell(text: str) -> str:
    return f"'{text}" if _FORMULA_START.match(text) else text


def read(rows: Iterable[tuple[int, Row] | Rejected], names: dict[str, str], from_spreadsheet: bool) -> Iterator[Record]:
    """Without a `text` column there is nothing to check offsets against until the mentions meet a store."""
    annotated: AnnotatedDocument | None = None
    current = None
    for numbered in rows:
        if isinstance(numbered, Rejected):
            yield numbered
            continue
        number, cells = numbered
        row = {ours: cells[theirs] for theirs, ours in names.items()}
        row = _from_cells(row) if from_spreadsheet else row
        if isinstance(row["mention"], bytes) or isinstance(row["entity_type"], bytes):
            raise BadInput("its mentions or types are bytes, not text; write those columns as strings")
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


def _from_cells(cells: Row) -> dict[str, Any]:
    row = {name: cell[1:] if cell[:1] == "'" and _FORMULA_START.match(cell) else cell for name, cell in cells.items()}
    # R writes NA in every empty cell. As a mention, and as the name of a concept, it may be the gene NA.
    may_be_missing = ["confidence", "concept_ids", "concept_confidence", "voters"]
    may_be_missing += ["concept_name"] * (row.get("concept_ids") == "NA")
    row |= {name: "" for name in may_be_missing if row.get(name) == "NA"}
    voters = list(filter(None, row.get("voters", "").split(LIST_SEPARATOR)))
    return row | {"doc_id": plain_id(row["doc_id"]), "voters": voters, "concept_ids": row.get("concept_ids") or None}
