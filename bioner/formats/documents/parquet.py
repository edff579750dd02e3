"""Users' Parquet tables: a row a document, or a row a mention."""

import itertools
from collections.abc import Iterator
from typing import IO, Any

import pyarrow as pa
import pyarrow.parquet as pq

from bioner.errors import BadInput
from bioner.formats.annotated.gold_spans import add_span, strings_of
from bioner.formats.documents.own_tables import Columns, document_of
from bioner.io import limits
from bioner.schema import ANNOTATIONS, AnnotatedDocument, Record, Rejected

MAGIC = b"PAR1"
_ROWS_PER_BATCH = 64
_MENTION_COLUMNS = {"doc_id", "start_char", "end_char", "mention", "entity_type"}


def read(file: IO[bytes], columns: Columns) -> Iterator[Record]:
    try:
        table = pq.ParquetFile(file, buffer_size=1 << 20, pre_buffer=False)
        _check_row_sizes(table.metadata)
        present = table.schema_arrow.names
        if set(present) >= _MENTION_COLUMNS:
            yield from _annotated(_rows(table, [name for name in present if name in (*ANNOTATIONS.names, "text")]))
        elif names := columns.among(present):
            yield from (document_of(number, row[names[0]], row[names[1]]) for number, row in _rows(table, list(names)))
        else:
            raise columns.missing_from(present)
    except (pa.ArrowException, OSError, UnicodeDecodeError) as error:
        raise BadInput(f"it is truncated or damaged Parquet ({error}); write or fetch it again") from error


def _rows(table: pq.ParquetFile, columns: list[str]) -> Iterator[tuple[int, dict[str, Any]]]:
    batches = table.iter_batches(_ROWS_PER_BATCH, columns=columns, use_threads=False)
    return enumerate((row for batch in batches for row in batch.to_pylist()), start=1)


def _annotated(rows: Iterator[tuple[int, dict[str, Any]]]) -> Iterator[Record]:
    """Without a `text` column there is nothing to check offsets against until the mentions meet a store."""
    for (doc_id, text), group in itertools.groupby(rows, lambda entry: (entry[1]["doc_id"], entry[1].get("text"))):
        numbered = list(group)
        document = document_of(numbered[0][0], doc_id, text)
        if isinstance(document, Rejected):
            yield document
            continue
        annotated = AnnotatedDocument(document, has_text=text is not None)
        for number, row in numbered:
            ids, voters = (strings_of(row.get(key)) for key in ("concept_ids", "voters"))
            offsets, claimed = (row["start_char"], row["end_char"]), str(row["mention"] or "")
            add_span(
                annotated, number, offsets, claimed, str(row["entity_type"] or ""), ids, row.get("confidence"), voters
            )
        yield annotated


def _check_row_sizes(metadata: pq.FileMetaData) -> None:
    for group in map(metadata.row_group, range(metadata.num_row_groups)):
        if group.total_byte_size > limits.RECORD_BYTES * max(group.num_rows // _ROWS_PER_BATCH, 1):
            raise BadInput(
                f"{_ROWS_PER_BATCH} of its rows hold over {limits.RECORD_BYTES >> 20} MiB; split their texts"
            )
