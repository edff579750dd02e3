"""Users' Parquet tables: a row a document, or a row a mention."""

from collections.abc import Iterator
from typing import IO

import pyarrow as pa
import pyarrow.parquet as pq

from bioner.errors import BadInput
from bioner.formats.annotated import mention_rows
from bioner.formats.documents.own_tables import Columns, Row
from bioner.formats.documents.rows import records_of, used_columns
from bioner.io import limits
from bioner.io.streams import TableMeter
from bioner.schema import AnnotatedDocument, Record

MAGIC = b"PAR1"
_MOST_ROWS_PER_BATCH = 1024
# A table of mentions may repeat its document's text in every row, and only one copy of it is kept.
_MENTIONS_PER_TEXT = 16


def read(file: IO[bytes], columns: Columns) -> Iterator[Record]:
    meter = TableMeter(file)
    try:
        table = pq.ParquetFile(file, buffer_size=1 << 20, pre_buffer=False)
        header = table.schema_arrow.names
        if not (used := used_columns(header, columns)):
            raise BadInput(columns.missing_from(header))
        repeats = _MENTIONS_PER_TEXT if mention_rows.columns_among(header) else 1
        rows = enumerate(_rows(table, used, meter, repeats), start=1)
        for record in records_of(rows, header, columns, from_spreadsheet=False):
            if isinstance(record, AnnotatedDocument):
                meter.count(len(record.document.text))
            yield record
    except (pa.ArrowException, OSError, UnicodeDecodeError) as error:
        raise BadInput(f"it is truncated or damaged Parquet ({error}); write or fetch it again") from error


def _rows(table: pq.ParquetFile, columns: list[str], meter: TableMeter, repeats: int) -> Iterator[Row]:
    for index in range(table.metadata.num_row_groups):
        group = table.metadata.row_group(index)
        chunks = [
            chunk
            for chunk in map(group.column, range(group.num_columns))
            if chunk.path_in_schema in columns or chunk.path_in_schema.partition(".")[0] in columns
        ]
        stored = sum(chunk.total_uncompressed_size for chunk in chunks)
        meter.count(stored + sum(chunk.num_values for chunk in chunks))
        if stored > limits.RECORD_BYTES * max(group.num_rows, 1):
            raise BadInput(f"a row holds over {limits.RECORD_BYTES >> 20} MiB; split its text")
        # Dictionary and delta encodings let every row be as long as all that is stored.
        batch_rows = min(max(limits.RECORD_BYTES // max(stored, 1), 1), _MOST_ROWS_PER_BATCH)
        for batch in table.iter_batches(batch_rows, [index], columns, use_threads=False):
            meter.count(batch.nbytes // repeats)
            yield from batch.to_pylist()
