"""CSV and TSV with a header, separated by commas, tabs, semicolons or bars."""

import csv
import itertools
from collections.abc import Iterator
from typing import IO

from bioner.errors import BadInput
from bioner.formats.documents.own_tables import Columns, document_of
from bioner.io import limits
from bioner.io.streams import text_lines
from bioner.schema import Record, Rejected

_SEPARATORS = "\t,;|"
# A spreadsheet may have a title or notes above its header.
LINES_ABOVE_HEADER = 20


def header_of(line: str, columns: Columns) -> tuple[str, list[str]] | None:
    """The separator that makes this line a header with an id and a text column, and that header."""
    for separator in _SEPARATORS:
        names = next(csv.reader([line[:10_000].rstrip("\r\n")], delimiter=separator, skipinitialspace=True), [])
        if columns.among(names):
            return separator, names
    return None


def read(stream: IO[bytes], columns: Columns) -> Iterator[Record]:
    csv.field_size_limit(limits.LINE_CHARACTERS)
    lines = text_lines(stream, newline="")
    above: list[str] = []
    for line in itertools.islice(lines, LINES_ABOVE_HEADER):
        above.append(line.strip())
        if header := header_of(line, columns):
            yield from _rows(lines, *header, columns, len(above))
            return
    raise columns.missing_from(above[:1])


def _rows(lines: Iterator[str], separator: str, names: list[str], columns: Columns, skipped: int) -> Iterator[Record]:
    id_index, text_index = map(names.index, columns.among(names) or ())
    rows = csv.reader(lines, delimiter=separator, strict=True, skipinitialspace=separator != "\t")
    line = skipped + 1
    try:
        for row in rows:
            if any(cell.strip() for cell in row) and row != names:
                if len(row) <= max(id_index, text_index) or any(cell.strip() for cell in row[len(names) :]):
                    yield Rejected(
                        line, f"the row has {len(row)} cells, the header {len(names)}; put its text in quotes"
                    )
                else:
                    yield document_of(line, row[id_index], row[text_index])
            line = skipped + rows.line_num + 1
    except csv.Error as error:
        # Reading on would silently swallow the rows that follow into one text.
        cause = f"the quotes of the row at line {line} do not pair up ({error})"
        raise BadInput(f"{cause}; put that text in quotes and double the quotes inside it") from error
