"""An annotation set: one file for each shard, which says what made it and what it covers."""

import base64
import json
import uuid
import zlib
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal, TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bioner.errors import BionerError
from bioner.schema import ANNOTATIONS
from bioner.store.layout import Store, concurrently, set_folder, shard_file

R = TypeVar("R")
Method = Literal["tagged", "imported", "harmonised"]
# For each entity type, the documents that were looked at; None for the whole shard, which stays true as rows leave it.
Coverage = Mapping[str, frozenset[str] | None]
# Counts by kind and name, such as ("mentions", "gene").
TaskCounts = Counter[tuple[str, str]]

DESCRIPTION = "_annotator.json"
_FOOTER_KEY, _COUNTS_KEY = b"bioner", b"bioner.counts"


@dataclass(frozen=True)
class Provenance:
    fingerprint: str
    coverage: Coverage
    # Changes whenever mentions are added or altered, but not when a document leaves the shard.
    revision: str = field(default_factory=lambda: uuid.uuid4().hex)
    # For each linked type, the linker's fingerprint.
    linkers: Mapping[str, str] = field(default_factory=dict)
    # For a harmonised file, the revision of each file that it was made from.
    inputs: Mapping[str, str] = field(default_factory=dict)

    @property
    def is_complete(self) -> bool:
        return all(covered is None for covered in self.coverage.values())

    def types_covering(self, doc_id: str) -> list[str]:
        return [name for name, covered in self.coverage.items() if covered is None or doc_id in covered]

    def covered_among(self, doc_ids: Iterable[str]) -> dict[str, frozenset[str]]:
        wanted = frozenset(doc_ids)
        return {name: wanted if covered is None else wanted & covered for name, covered in self.coverage.items()}

    def encoded(self) -> bytes:
        coverage = {name: None if ids is None else sorted(ids) for name, ids in self.coverage.items()}
        packed = base64.b64encode(zlib.compress(json.dumps(coverage).encode())).decode()
        return json.dumps(vars(self) | {"coverage": packed}).encode()

    @classmethod
    def decoded(cls, metadata: Mapping[bytes, bytes] | None) -> "Provenance":
        content = json.loads((metadata or {})[_FOOTER_KEY])
        coverage = json.loads(zlib.decompress(base64.b64decode(content.pop("coverage"))))
        return cls(
            coverage={name: None if ids is None else frozenset(ids) for name, ids in coverage.items()}, **content
        )


@dataclass(frozen=True)
class AnnotationFile:
    table: pa.Table
    provenance: Provenance
    # What the task that wrote the file counted, so that another attempt at it can give the same answer.
    counts: TaskCounts = field(default_factory=TaskCounts)

    def without(self, doc_ids: Collection[str]) -> "AnnotationFile":
        coverage = {name: ids and ids.difference(doc_ids) for name, ids in self.provenance.coverage.items()}
        return AnnotationFile(rows_without(self.table, doc_ids), replace(self.provenance, coverage=coverage))

    def with_footer(self) -> pa.Table:
        counts = {_COUNTS_KEY: json.dumps(list(self.counts.items()))} if self.counts else {}
        return self.table.replace_schema_metadata({_FOOTER_KEY: self.provenance.encoded(), **counts})


@dataclass(frozen=True)
class Description:
    method: Method
    fingerprint: str
    settings: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class AnnotationSet:
    store: Store
    name: str

    @property
    def folder(self) -> str:
        return set_folder(self.name)

    def description(self) -> Description | None:
        try:
            return Description(**self.store.read_json(f"{self.folder}/{DESCRIPTION}"))
        except FileNotFoundError:
            return None

    def required(self) -> "AnnotationSet":
        if not self.description():
            known = ", ".join(self.store.annotators()) or "none"
            raise BionerError(f"{self.store.root}: there is no annotator {self.name}; the store has: {known}")
        return self

    def read(self, shard: str) -> AnnotationFile | None:
        try:
            table = self.store.read_table(shard_file(self.folder, shard))
        except FileNotFoundError:
            return None
        provenance = self._provenance(shard, footer := table.schema.metadata)
        counts = TaskCounts({(kind, name): count for (kind, name), count in json.loads(footer.get(_COUNTS_KEY, "[]"))})
        return AnnotationFile(table.cast(ANNOTATIONS), provenance, counts)

    def write(self, shard: str, file: AnnotationFile) -> None:
        self.store.write_table(shard_file(self.folder, shard), file.with_footer())

    def provenances(self) -> dict[str, Provenance]:
        return self.from_footers(lambda _, provenance: provenance)

    def from_footers(self, keep: Callable[[str, Provenance], R]) -> dict[str, R]:
        """For each shard that has a file. Keep little: after a new baseline, the footers list nearly every id."""

        def read(shard: str) -> R:
            footer = self.store.read_footer(shard_file(self.folder, shard))
            return keep(shard, self._provenance(shard, footer.metadata))

        shards = self.store.shards(self.folder)
        return dict(zip(shards, concurrently(read, shards), strict=True))

    def _provenance(self, shard: str, metadata: Mapping[bytes, bytes] | None) -> Provenance:
        try:
            return Provenance.decoded(metadata)
        except (KeyError, ValueError) as error:
            raise self.store.damaged(shard_file(self.folder, shard), ValueError("bioner did not write it")) from error


def coverage_of(covered: Mapping[str, Collection[str]], shard_documents: int) -> Coverage:
    return {name: None if len(ids) == shard_documents else frozenset(ids) for name, ids in covered.items()}


def annotation_rows(mentions: pa.Table, doc_ids: pa.Array | pa.ChunkedArray) -> pa.Table:
    """From `schema.MENTIONS` to `schema.ANNOTATIONS`."""
    no_voters = pa.ListArray.from_arrays(np.zeros(len(mentions) + 1, np.int32), pa.array([], pa.string()))
    rows = mentions.append_column("doc_id", doc_ids.take(mentions["text_index"])).append_column("voters", no_voters)
    return rows.select(ANNOTATIONS.names)


def rows_among(table: pa.Table, doc_ids: Collection[str]) -> pa.Table:
    return table.filter(pc.is_in(table["doc_id"], pa.array(doc_ids, pa.string())))


def rows_without(table: pa.Table, doc_ids: Collection[str]) -> pa.Table:
    return table.filter(pc.invert(pc.is_in(table["doc_id"], pa.array(doc_ids, pa.string()))))
