"""The keys of a shard, and the one rule that picks each document's current record.

Every record and every deletion has a key. A deletion's key stays after its document has gone, so that a late file
cannot bring the record back.
"""

import hashlib
from enum import IntEnum
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from bioner.schema import Document
from bioner.tables import opens_run
from bioner.text.hashing import stable_hash


class Origin(IntEnum):
    OWN_TEXT = 0
    CORPUS = 1
    PUBLISHED = 2  # PubMed or JATS XML that is not one of NLM's numbered files
    NLM = 3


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


def bucket_of(doc_id: str) -> int:
    """Brings the keys of one document together in a shuffle."""
    return stable_hash(doc_id) & 0xFFFF


def text_digest(document: Document) -> bytes:
    """Of all that an annotator sees, so that an equal digest means that its annotations still hold."""
    return hashlib.sha256(f"{document.passage_starts}{document.text}".encode()).digest()[:12]


def ranked(keys: pa.Table) -> tuple[pa.Table, np.ndarray]:
    """The keys by document, best first, and for each the row of its document's winner."""
    keys = keys.sort_by([("doc_id", "ascending"), *((name, "descending") for name in RANK)])
    opens = opens_run(keys["doc_id"])
    return keys, np.flatnonzero(opens)[np.cumsum(opens) - 1]
