"""A curator's table of corrections: a name, its type, and what to do with it. docs/linking.md describes it."""

import difflib
import itertools
import unicodedata
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from bioner.errors import BadInput
from bioner.formats.concept_ids import curies_of, is_understood
from bioner.formats.labels import entity_type_of
from bioner.formats.lexicons.cells import SEPARATORS, Row, heading_of, rows_of, without_decimal_zero
from bioner.formats.lexicons.reading import lines_of, opened, workbook_rows
from bioner.schema import ENTITY_TYPES

TAG, NEVER_TAG, LINK, NEVER_LINK = "tag", "never tag", "link", "never link"
_COLUMNS = {
    "text": "text|name|mention|term|string",
    "type": "type|entity type|entity|label",
    "id": "id|ids|concept id|concept ids|identifier|curie",
    "action": "action|rule",
}
_ACTIONS = {
    TAG: "tag|always|always tag|add",
    NEVER_TAG: "never tag|never|no tag|do not tag|drop|remove",
    LINK: "link|always link",
    NEVER_LINK: "never link|no link|do not link|unlink",
}
_NONE = ("-", "none")
_ROWS_ABOVE_HEADER = 20


class Correction(NamedTuple):
    text: str
    # None for any type.
    entity_type: str | None
    action: str
    concept_ids: tuple[str, ...]
    line: int


def read_corrections(path: Path) -> list[Correction]:
    with opened(path) as stream:
        if sheet := workbook_rows(stream):
            readings = [sheet]
        else:
            lines = list(lines_of(stream))
            readings = [
                rows_of(lines, separator)
                for separator in SEPARATORS
                if any(separator in line for line in lines[:_ROWS_ABOVE_HEADER])
            ]
        for rows in readings:
            if header := _header(rows):
                return [_correction(number, cells, *header) for number, cells in rows]
        raise BadInput("it has no header; begin it with a row that names its columns: text, type and id")


def _header(rows: Iterator[Row]) -> tuple[dict[str, int], int] | None:
    try:
        for _, cells in itertools.islice(rows, _ROWS_ABOVE_HEADER):
            headings = list(map(heading_of, cells))
            columns = {
                column: headings.index(found[0])
                for column, usual in _COLUMNS.items()
                if (found := [heading for heading in usual.split("|") if heading in headings])
            }
            if "text" in columns and "type" in columns:
                return columns, len(cells)
    except BadInput:  # its quotes pair up only with another separator
        pass
    return None


def _correction(number: int, cells: list[str], columns: dict[str, int], width: int) -> Correction:
    if any(cells[width:]):
        raise BadInput(f"line {number} has {len(cells)} cells, not {width}; put its text in quotes")
    text, label, ids, asked = (
        cells[columns[name]] if columns.get(name, width) < min(len(cells), width) else "" for name in _COLUMNS
    )
    if not any(map(str.isalnum, text)):
        raise BadInput(f"line {number} has no text; give it one, or take the line out")
    entity_type = entity_type_of(label, {}) if label.lower() not in ("", *_NONE) else None
    if entity_type and entity_type not in ENTITY_TYPES:
        for meant in difflib.get_close_matches(unicodedata.normalize("NFKC", label).lower(), ENTITY_TYPES, 1, 0.8):
            raise BadInput(f"line {number} has the type {label!r}; did you mean {meant}?")
    concept_ids = tuple(curies_of(without_decimal_zero(ids), entity_type or ""))
    if asked:
        action = next((action for action, usual in _ACTIONS.items() if heading_of(asked) in usual.split("|")), None)
        if action is None:
            raise BadInput(f"line {number} has the action {asked!r}; use one of {', '.join(_ACTIONS)}")
    else:
        action = NEVER_TAG if label.lower() in _NONE else NEVER_LINK if ids.lower() in _NONE else TAG
    if action in (TAG, LINK) and not entity_type:
        raise BadInput(f"line {number} has no type; give it one, or - if {text!r} is never to be tagged")
    if action == LINK and not concept_ids:
        raise BadInput(f"line {number} says to link {text!r}, but has no id; give it one")
    if action in (NEVER_TAG, NEVER_LINK) and concept_ids:
        raise BadInput(f"line {number} says to {action} {text!r}, but has an id; take one of the two out")
    if unknown := [concept_id for concept_id in concept_ids if not is_understood(concept_id)]:
        raise BadInput(f"line {number} has the id {unknown[0]!r}; put its database first, as in MESH:D001241")
    return Correction(text, entity_type, action, concept_ids, number)
