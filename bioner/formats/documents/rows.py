"""What CSV, Excel and Parquet have in common: rows under a header, each a document or each a mention."""

from collections.abc import Iterable, Iterator, Sequence

from bioner.formats.annotated import mention_rows
from bioner.formats.documents.own_tables import Columns, Row
from bioner.schema import Record, Rejected

# A spreadsheet may have a title or notes above its header.
ROWS_ABOVE_HEADER = 20


def used_columns(header: Sequence[str], columns: Columns) -> list[str]:
    """Those that are read. With none, this is no header of a table that bioner knows."""
    if mention_columns := mention_rows.columns_among(header):
        return list(mention_columns)
    text_columns = columns.among(header)
    return text_columns.names if text_columns else []


def records_of(
    rows: Iterable[tuple[int, Row] | Rejected], header: Sequence[str], columns: Columns, from_spreadsheet: bool
) -> Iterator[Record]:
    """From numbered rows, under a header that has `used_columns`."""
    if mention_columns := mention_rows.columns_among(header):
        return mention_rows.read(rows, mention_columns, from_spreadsheet)
    text_columns = columns.among(header)
    assert text_columns
    return (row if isinstance(row, Rejected) else text_columns.document(*row) for row in rows)
