"""Users' Parquet tables: a row a document, or a row a mention."""

from collections.abc import Iterator
from typing import IO

import pyarrow as pa
import pyarrow.parquet as pq

from bioner.errors import BadInput
from bioner.formats import limits
from bioner.formats.rows import Columns, document_of
from bioner.schema import Record

MAGIC = b"PAR1"
_ROWS_PER_BATCH = 64


def read(file: IO[bytes], columns: Columns) -> Iterator[Record]:
    try:
        table = pq.ParquetFile(file, buffer_size=1 << 20, pre_buffer=False)
        names = columns.among(table.schema_arrow.names)
        if not names:
            raise columns.missing_from(table.schema_arrow.names)
        _check_row_sizes(table.metadata)
        batches = table.iter_batches(_ROWS_PER_BATCH, columns=list(names), use_threads=False)
        for number, row in enumerate((row for batch in batches for row in batch.to_pylist()), start=1):
            yield document_of(number, row[names[0]], row[names[1]])
    except (pa.ArrowException, OSError, UnicodeDecodeError) as error:
        raise BadInput(f"it is truncated or damaged Parquet ({error}); write or fetch it again") from error


def _check_row_sizes(metadata: pq.FileMetaData) -> None:
    for group in map(metadata.row_group, range(metadata.num_row_groups)):
        if group.total_byte_size > limits.RECORD_BYTES * max(group.num_rows // _ROWS_PER_BATCH, 1):
            raise BadInput(
                f"{_ROWS_PER_BATCH} of its rows hold over {limits.RECORD_BYTES >> 20} MiB; split their texts"
            )
