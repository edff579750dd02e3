"""Find a lexicon's columns: by its header, or else by which of them looks like ids."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from bioner.errors import BadInput
from bioner.formats.concept_ids import prefix_of
from bioner.formats.lexicons.cells import Row, heading_of

_SURE_ID = re.compile(r"curie|(concept|compound) id|concept")
_ID = re.compile(
    r"(.* )?(id|ids|identifier|accession|cui|ui|code|iri|uri)|mesh|chebi|drugbank|hgnc|entrez|geneid|taxid"
)
_SYMBOL = re.compile(r"(approved |gene |official )?symbol")
_NAME = re.compile(r"(.* )?(name|term|label|text|string|mention)|chemical|drug|disease|gene|cell line|compound")
_SYNONYMS = re.compile(
    r"(.* )?(synonyms?|alias|aliases|abbreviations?|names|terms)|(alias|prev|previous) (symbol|name)s?"
)
# Such as "parent id" or "source name", which are about something else.
_OTHER = re.compile(
    r"(parent|source|class|group|family|type|category|date|db|database|file|row|alt|author|target|reference)s?\b"
)
_ABOUT_SPECIES = re.compile(r"(tax|taxon|taxonomy|species|organism)\b|taxid")
# With a prefix, as in "MESH:D001241", or with letters and many digits, as in "DB00945" or UniProt's "Q9Y6F7".
_IDENTIFIER = re.compile(
    r"[A-Za-z][\w.]*:\S+|CVCL_\w+|[A-Za-z]{1,10}[_-]?\d{4,}(\.\d+)?|[A-Z]\d[A-Z\d]{3}\d|\d+-\d\d-\d"
)
_HEADER_REMEDY = "give it a header, such as name and id"


class Columns(NamedTuple):
    # The preferred name first.
    names: list[int]
    # Each with the pattern that separates the names in its cells.
    synonyms: list[tuple[int, str]]
    concept_id: int | None
    # The database that the header gives for bare numbers.
    prefix: str | None = None
    # How many of the first rows are a title, notes and the header.
    skipped: int = 0


def columns_by_header(sample: Sequence[Row], entity_type: str) -> Columns | None:
    for place, (_, cells) in enumerate(sample):
        headings = {
            column: heading
            for column, heading in enumerate(map(heading_of, cells))
            if not _OTHER.search(heading) and (entity_type == "species" or not _ABOUT_SPECIES.match(heading))
        }
        ids, symbols, names, synonyms = (
            [column for column, heading in headings.items() if any(kind.fullmatch(heading) for kind in kinds)]
            for kinds in ((_SURE_ID, _ID), (_SYMBOL,), (_NAME,), (_SYNONYMS,))
        )
        names = [*symbols, *(column for column in names if column not in synonyms)]
        # In a table of one synonym a row, `text` is the synonym and `name` the preferred name.
        names.sort(key=lambda column: headings[column] in ("text", "string", "mention"))
        if not (names or synonyms) or any(map(_looks_like_id, cells)):
            continue
        below = [row for _, row in sample[place + 1 :]]
        others = [column for column in range(len(cells)) if column not in (*names, *synonyms)]
        if not ids and not place:
            ids = [column for column in others if cells[column] and _share_of_ids(below, column) > 0.75][:1]
        # Without ids, a line is a header only if it is the first and says nothing else.
        if ids or (not place and all(re.fullmatch("(name|term|label|symbol|synonym)s?", headings[at]) for at in names)):
            chosen = min(ids, key=lambda column: _rank(headings.get(column, ""), below, column), default=None)
            prefix = None if chosen is None else prefix_of(re.sub(r" ?ids?$", "", heading_of(cells[chosen])))
            lists = [(column, _list_separator(headings[column])) for column in synonyms]
            return Columns(names, lists, chosen, prefix if prefix != "MESH" else None, place + 1)
    return None


def columns_by_content(sample: Sequence[Row]) -> Columns | None:
    """The column of ids, and the one beside it as the names."""
    rows = [cells for _, cells in sample if len(cells) > 1 or not cells[0].startswith("#")]
    width = max(map(len, rows), default=0)
    shares = [_share_of_ids(rows, column) for column in range(width)]
    likely = [column for column, share in enumerate(shares) if share >= 0.25 and share == max(shares)]
    if width < 2 or not likely:
        return None
    if len(likely) > 1 and width > 2 and max(shares) <= 0.5:
        raise BadInput(f"several of its columns hold numbers, and any could be the id; {_HEADER_REMEDY}")
    at = likely[-1] if width == 2 else likely[0]
    beside = [column for column in (at - 1, at + 1) if 0 <= column < width and (shares[column] < 0.25 or width == 2)]
    values = [{cells[column] for cells in rows if column < len(cells)} for column in beside]
    if not beside or (width > 2 and 4 * max(map(len, values)) < len(rows)):
        raise BadInput(f"it is not clear which of its {width} columns holds the names; {_HEADER_REMEDY}")
    first = sample[0][1]
    has_header = len(rows) > 1 and len(first) > at and not re.search(r"[\d:]", first[at]) and bool(first[at])
    return Columns([beside[values.index(max(values, key=len))]], [], at, skipped=int(has_header))


def _rank(heading: str, rows: list[list[str]], column: int) -> tuple[bool, bool]:
    """A column named just "id" that holds bare numbers may only count the rows."""
    return not _SURE_ID.fullmatch(heading), heading == "id" and _share_of_ids(rows, column) <= 0.5


def _list_separator(heading: str) -> str:
    """Names hold commas, but symbols do not."""
    return r"[|;,]" if "symbol" in heading else r"[|;]" if heading.endswith("s") else r"\|"


def _share_of_ids(rows: Sequence[list[str]], column: int) -> float:
    """Of the cells that are filled. A bare number counts half."""
    cells = [re.split(r"[|+]", row[column])[0] if column < len(row) else "?" for row in rows]
    filled = [cell for cell in cells if cell not in ("", "-")]
    return sum(1 if _looks_like_id(cell) else 0.5 * cell.isdecimal() for cell in filled) / max(len(filled), 1)


def _looks_like_id(cell: str) -> bool:
    return bool(_IDENTIFIER.fullmatch(cell))
