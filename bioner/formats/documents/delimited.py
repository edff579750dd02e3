"""CSV and TSV with a header, separated by commas, tabs, semicolons or bars."""

import csv
import itertools
from collections.abc import Iterator
from typing import IO

from bioner.errors import BadInput
from bioner.formats.documents.own_tables import Columns, Row
from bioner.formats.documents.rows import ROWS_ABOVE_HEADER, records_of, used_columns
from bioner.io import limits
from bioner.io.streams import text_lines
from bioner.schema import Record, Rejected

_SEPARATORS = "\t,;|"


def header_of(line: str, columns: Columns) -> tuple[str, list[str]] | None:
    """The separator that makes this line a header with the columns that a reader needs, and that header."""
    for separator in _SEPARATORS:
        names = next(csv.reader([line[:10_000].rstrip("\r\n")], delimiter=separator, skipinitialspace=True), [])
        if used_columns(names, columns):
            return separator, names
    return None


def read(stream: IO[bytes], columns: Columns) -> Iterator[Record]:
    csv.field_size_limit(limits.LINE_CHARACTERS)
    lines = text_lines(stream, newline="")
    above: list[str] = []
    for line in itertools.islice(lines, ROWS_ABOVE_HEADER):
        above.append(line.strip())
        if header := header_of(line, columns):
            separator, names = header
            rows = _rows(lines, separator, names, used_columns(names, columns), len(above))
            yield from records_of(rows, names, columns, from_spreadsheet=True)
            return
    first = next(filter(None, above), "")
    raise BadInput(columns.missing_from(first.split(max(_SEPARATORS, key=first.count)) if first else ()))


def _rows(
    lines: Iterator[str], separator: str, names: list[str], used: list[str], skipped: int
) -> Iterator[tuple[int, Row] | Rejected]:
    places = {name: names.index(name) for name in used}
    last_used = max(places.values())
    rows = csv.reader(lines, delimiter=separator, strict=True, skipinitialspace=separator != "\t")
    line = skipped + 1
    try:
        for row in rows:
            if any(cell.strip() for cell in row) and row != names:
                if len(row) <= last_used or any(cell.strip() for cell in row[len(names) :]):
                    fault = f"the row has {len(row)} cells, the header {len(names)}; put its text in quotes"
                    yield Rejected(line, fault)
                else:
                    yield line, {name: row[place] for name, place in places.items()}
            line = skipped + rows.line_num + 1
    except csv.Error as error:
        # Reading on would silently swallow the rows that follow into one text.
        cause = f"the quotes of the row at line {line} do not pair up ({error})"
        raise BadInput(f"{cause}; put that text in quotes and double the quotes inside it") from error
