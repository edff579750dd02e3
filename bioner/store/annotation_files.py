"""One shard's file of an annotation set: its mentions, what made them, and which text the annotator looked at."""

import base64
import json
import zlib
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import pyarrow as pa

from bioner.schema import ANNOTATIONS
from bioner.tables import rows_among, rows_without, with_all_columns

# Of one document: for each type that was not looked for in all of its text, the start and end of the parts that were.
Stretches = Mapping[str, Sequence[tuple[int, int]]]
FOOTER_KEY = b"bioner"


@dataclass(frozen=True)
class Coverage:
    """Tells "found nothing" from "never saw"."""

    # For each entity type, the documents that were looked at. None is the whole shard, and stays true as rows leave.
    documents: Mapping[str, frozenset[str] | None] = field(default_factory=dict)
    # For the documents of which only a part was looked at.
    stretches: Mapping[str, Stretches] = field(default_factory=dict)

    @classmethod
    def of(cls, documents: Mapping[str, Collection[str]], stretches: Mapping[str, Stretches], size: int) -> "Coverage":
        """`size` is the number of documents in the shard."""
        return cls({name: None if len(ids) == size else frozenset(ids) for name, ids in documents.items()}, stretches)

    @property
    def is_complete(self) -> bool:
        return all(covered is None for covered in self.documents.values())

    def types_covering(self, doc_id: str) -> list[str]:
        return [name for name, covered in self.documents.items() if covered is None or doc_id in covered]

    def among(self, doc_ids: Iterable[str]) -> dict[str, frozenset[str]]:
        """For each type, those of these documents that it covers."""
        wanted = frozenset(doc_ids)
        return {name: wanted if covered is None else wanted & covered for name, covered in self.documents.items()}

    def any_among(self, doc_ids: Iterable[str]) -> frozenset[str]:
        return frozenset().union(*self.among(doc_ids).values())

    def count(self, size: int) -> int:
        listed = [covered for covered in self.documents.values() if covered is not None]
        return size if len(listed) < len(self.documents) else len(frozenset().union(*listed))


@dataclass(frozen=True)
class AnnotationFile:
    table: pa.Table
    fingerprint: str
    coverage: Coverage

    @classmethod
    def read(cls, table: pa.Table) -> "AnnotationFile":
        footer = json.loads(table.schema.metadata[FOOTER_KEY])
        return cls(with_all_columns(table, ANNOTATIONS), footer["fingerprint"], coverage_in(footer))

    def with_footer(self) -> pa.Table:
        """The same content always gives the same bytes, which is how an interrupted run finds its work again."""
        listed = {name: None if ids is None else sorted(ids) for name, ids in self.coverage.documents.items()}
        footer = {"fingerprint": self.fingerprint, "coverage": _packed(listed)}
        footer |= {"stretches": _packed(self.coverage.stretches)} if self.coverage.stretches else {}
        return self.table.replace_schema_metadata({FOOTER_KEY: json.dumps(footer)})

    def only(self, doc_ids: Collection[str]) -> "AnnotationFile":
        """With its coverage spelt out, so that it can join another shard."""
        stretches = {doc_id: own for doc_id in doc_ids if (own := self.coverage.stretches.get(doc_id))}
        coverage = Coverage(self.coverage.among(doc_ids), stretches)
        return AnnotationFile(rows_among(self.table, doc_ids), self.fingerprint, coverage)

    def without(self, doc_ids: frozenset[str]) -> "AnnotationFile":
        documents = {name: ids and ids - doc_ids for name, ids in self.coverage.documents.items()}
        stretches = {doc_id: own for doc_id, own in self.coverage.stretches.items() if doc_id not in doc_ids}
        return AnnotationFile(rows_without(self.table, doc_ids), self.fingerprint, Coverage(documents, stretches))


def coverage_in(footer: Mapping[str, str]) -> Coverage:
    documents = {name: None if ids is None else frozenset(ids) for name, ids in _unpacked(footer["coverage"]).items()}
    stretches = _unpacked(footer["stretches"]) if "stretches" in footer else {}
    return Coverage(
        documents,
        {doc_id: {name: list(map(tuple, pairs)) for name, pairs in own.items()} for doc_id, own in stretches.items()},
    )


def _packed(content: Mapping[str, object]) -> str:
    return base64.b64encode(zlib.compress(json.dumps(content, sort_keys=True).encode(), level=3)).decode()


def _unpacked(packed: str) -> dict[str, Any]:
    return json.loads(zlib.decompress(base64.b64decode(packed)))
