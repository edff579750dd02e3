"""A shard's keys: the rank of each of its records, and of each deletion.

A deletion's key stays after its document has gone, so that a late file cannot bring the record back.
"""

import hashlib
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from bioner.formats.names import MEMBER_MARK
from bioner.schema import Document
from bioner.text.hashing import stable_hash


class Key(NamedTuple):
    doc_id: str
    origin: int
    release_year: int
    version: int
    file_number: int
    generation: int
    source: str
    position: int
    deleted: bool
    text_digest: bytes
    bucket: int


KEYS = pa.schema(
    zip(
        Key._fields,
        [
            *(pa.string(), pa.int8(), pa.int16(), pa.int32(), pa.int32(), pa.int32(), pa.string(), pa.int64()),
            *(pa.bool_(), pa.binary(), pa.int32()),
        ],
        strict=True,
    )
)
# Highest wins, in this order.
RANK = ("origin", "release_year", "version", "file_number", "generation", "source", "position")
BUCKETS = 1 << 16


def bucket_of(doc_id: str) -> int:
    """Brings the keys of one document together in a shuffle."""
    return stable_hash(doc_id) % BUCKETS


def text_digest(document: Document) -> bytes:
    """Of all that an annotator sees, so that an equal digest means that its annotations still hold."""
    return hashlib.sha256(f"{document.passage_starts}{document.text}".encode()).digest()[:12]


def inputs_of(sources: pa.ChunkedArray) -> pa.ChunkedArray:
    """The input file of each source, which for a member of an archive is the archive."""
    return pc.list_element(pc.split_pattern(sources, MEMBER_MARK, max_splits=1), 0)


def input_range(keys: pa.Table) -> tuple[str, str]:
    bounds = pc.min_max(inputs_of(keys["source"].unique())).as_py()
    return bounds["min"], bounds["max"]
