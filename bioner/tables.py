"""Between Python records and Arrow tables, and tables as bytes for a shuffle."""

import itertools
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from operator import attrgetter
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bioner.garbage import collection_paused
from bioner.schema import ANNOTATIONS, DOCUMENTS, Document, Mention, Passage

Values: TypeAlias = Collection[str] | pa.Array | pa.ChunkedArray
_FEW_ROWS = 2000


def table_of(rows: Sequence[tuple[Any, ...]], schema: pa.Schema) -> pa.Table:
    if not rows:
        return schema.empty_table()
    columns = zip(zip(*rows, strict=True), schema.types, strict=True)
    return pa.table([pa.array(values, kind) for values, kind in columns], schema=schema)


def documents_table(documents: Sequence[Document]) -> pa.Table:
    return table_of(list(map(attrgetter(*DOCUMENTS.names), documents)), DOCUMENTS)


def documents_of(table: pa.Table) -> list[Document]:
    rows = table.to_pylist()
    return [Document(**row | {"passages": [Passage(**passage) for passage in row["passages"]]}) for row in rows]


def passage_starts_of(table: pa.Table) -> pa.ListArray:
    passages = table["passages"].combine_chunks()
    bounds = np.append(0, np.cumsum(passages.value_lengths().to_numpy())).astype(np.int32)
    return pa.ListArray.from_arrays(bounds, passages.flatten().field("start_char"))


def annotations_table(mentions: Iterable[tuple[str, Iterable[Mention]]]) -> pa.Table:
    return table_of([(doc_id, *mention) for doc_id, found in mentions for mention in found], ANNOTATIONS)


def mentions_by_document(table: pa.Table) -> defaultdict[str, list[Mention]]:
    found: defaultdict[str, list[Mention]] = defaultdict(list)
    for doc_id, mention in zip(table["doc_id"].to_pylist(), mentions_of(table), strict=True):
        found[doc_id].append(mention)
    return found


def mentions_of(table: pa.Table) -> list[Mention]:
    """The rows of `schema.ANNOTATIONS` or `schema.MENTIONS`."""
    with collection_paused():
        columns: dict[str, Iterable[Any]] = {"voters": itertools.repeat(())}
        for name, column in zip(table.column_names, table.columns, strict=True):
            if name in Mention._fields:
                columns[name] = _python_values(column)
        rows = zip(*(columns[name] for name in Mention._fields), strict=False)
        return list(map(tuple.__new__, itertools.repeat(Mention), rows))


def _python_values(column: pa.ChunkedArray) -> Iterable[Any]:
    """Lists become tuples. In a long column equal values share one object, which saves time and memory."""
    is_list = pa.types.is_list(column.type)
    if len(column) < _FEW_ROWS or pa.types.is_floating(column.type):
        return map(tuple, column.to_pylist()) if is_list else column.to_pylist()
    values = column.combine_chunks()
    # Arrow cannot compare lists, so each is known by its joined strings.
    encoded = (pc.binary_join(values, "\0") if is_list else values).dictionary_encode("encode")
    numbers = encoded.indices.to_numpy()
    examples = np.empty(len(encoded.dictionary), np.int64)
    examples[numbers] = np.arange(len(numbers))
    distinct = values.take(examples).to_pylist()
    return np.fromiter(map(tuple, distinct) if is_list else distinct, object, len(distinct))[numbers].tolist()


def packed(table: pa.Table) -> bytes:
    """For a message between tasks. `unpacked` joins such parts into one table."""
    sink = pa.BufferOutputStream()
    options = pa.ipc.IpcWriteOptions(compression="lz4", use_threads=False)
    with pa.ipc.new_stream(sink, table.schema, options=options) as writer:
        writer.write_table(table.combine_chunks())
    return sink.getvalue().to_pybytes()


def unpacked(parts: Iterable[bytes]) -> pa.Table:
    return pa.concat_tables(pa.ipc.open_stream(part).read_all() for part in parts)


def opens_run(values: pa.ChunkedArray) -> np.ndarray:
    """[rows] whether each value differs from the one before it."""
    return np.append(True, pc.not_equal(values[1:], values[:-1]).to_numpy())[: len(values)].astype(bool)


def split_by(table: pa.Table, values: pa.Array | pa.ChunkedArray) -> Iterator[tuple[Any, pa.Table]]:
    """The rows of each distinct value, in their order."""
    encoded = (values.combine_chunks() if isinstance(values, pa.ChunkedArray) else values).dictionary_encode()
    codes = encoded.indices.to_numpy()
    table, bounds = table.take(np.argsort(codes, kind="stable")), np.cumsum([0, *np.bincount(codes)]).tolist()
    for value, (start, end) in zip(encoded.dictionary.to_pylist(), itertools.pairwise(bounds), strict=True):
        yield value, table.slice(start, end - start)


def rows_among(table: pa.Table, values: Values, column: str = "doc_id") -> pa.Table:
    return table.filter(is_among(table[column], values))


def rows_without(table: pa.Table, values: Values, column: str = "doc_id") -> pa.Table:
    return table.filter(pc.invert(is_among(table[column], values)))


def is_among(strings: pa.ChunkedArray, values: Values) -> pa.ChunkedArray:
    return pc.is_in(
        strings, values if isinstance(values, pa.Array | pa.ChunkedArray) else pa.array(values, pa.string())
    )


def with_columns(table: pa.Table, **columns: Any) -> pa.Table:
    """With these columns replaced, or else added at the end."""
    return pa.table({name: table[name] for name in table.column_names} | columns)


def with_all_columns(table: pa.Table, schema: pa.Schema) -> pa.Table:
    """As `schema` has them, and null where a table of an older format lacks a column or a struct's field."""
    present = set(table.column_names)
    columns = [
        table[own.name].cast(own.type) if own.name in present else pa.nulls(len(table), own.type) for own in schema
    ]
    return pa.table(columns, schema=schema)


def flags(column: pa.Array | pa.ChunkedArray) -> np.ndarray:
    """A column of booleans without nulls, as a NumPy mask."""
    return column.to_numpy(zero_copy_only=False)


def annotation_rows(mentions: pa.Table, doc_ids: pa.Array | pa.ChunkedArray) -> pa.Table:
    """From `schema.MENTIONS` to `schema.ANNOTATIONS`. Voters are kept if the table has them."""
    if "voters" not in mentions.column_names:
        no_voters = pa.ListArray.from_arrays(np.zeros(len(mentions) + 1, np.int32), pa.array([], pa.string()))
        mentions = mentions.append_column("voters", no_voters)
    return mentions.append_column("doc_id", doc_ids.take(mentions["text_index"])).select(ANNOTATIONS.names)
