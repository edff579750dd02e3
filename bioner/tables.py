"""Between Python records and Arrow tables, and tables as bytes for a shuffle."""

import itertools
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from operator import attrgetter
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bioner.schema import ANNOTATIONS, DOCUMENTS, Document, Mention, Passage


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


def passage_starts_of(table: pa.Table) -> list[list[int]]:
    passages = table["passages"].combine_chunks()
    starts = passages.flatten().field("start_char").to_pylist()
    bounds = np.cumsum([0, *passages.value_lengths().to_numpy()]).tolist()
    return [starts[start:end] for start, end in itertools.pairwise(bounds)]


def annotations_table(mentions: Iterable[tuple[str, Iterable[Mention]]]) -> pa.Table:
    return table_of([(doc_id, *mention) for doc_id, found in mentions for mention in found], ANNOTATIONS)


def mentions_by_document(table: pa.Table) -> defaultdict[str, list[Mention]]:
    columns = table.to_pydict()
    for name in ("concept_ids", "voters"):
        columns[name] = map(tuple, columns[name])
    found: defaultdict[str, list[Mention]] = defaultdict(list)
    for doc_id, mention in zip(columns["doc_id"], map(Mention, *map(columns.get, Mention._fields)), strict=True):
        found[doc_id].append(mention)
    return found


def packed(table: pa.Table) -> bytes:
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
