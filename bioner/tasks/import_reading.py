"""The first step of an import: read the files into staged parts of a few thousand records each."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Protocol

import msgspec
import pyarrow as pa

from bioner.errors import BadInput
from bioner.formats.corpora import NO_ANNOTATIONS
from bioner.formats.labels import count_unknown_ids, relabelled
from bioner.formats.reading import Part
from bioner.schema import AnnotatedDocument, Rejected
from bioner.store.manifest import StoredFile
from bioner.store.quarantine import FAILED_FILES, Problem, set_owner, stage_problems
from bioner.store.staging import Outcome, Staging
from bioner.tables import table_of

KIND = "imported"
PART_RECORDS, PART_BYTES = 50_000, 16 << 20
# `record` is an `AnnotatedDocument` in MessagePack.
PART = pa.schema([("doc_id", pa.string()), ("source", pa.string()), ("record", pa.binary())])


class AnnotatedFile(Protocol):
    @property
    def path(self) -> str: ...

    @property
    def is_named(self) -> bool: ...

    def parts(self) -> Iterator[Part]: ...


@dataclass
class _FileContent:
    parts: list[StoredFile] = field(default_factory=list)
    rows: list[tuple[str, str, bytes]] = field(default_factory=list)
    size: int = 0
    counts: Counter[str] = field(default_factory=Counter)
    problems: list[Problem] = field(default_factory=list)


@dataclass(frozen=True)
class ImportReader:
    staging: Staging
    annotator: str
    labels: Mapping[str, str]

    def read(self, files: Iterable[AnnotatedFile]) -> Outcome:
        """All of a file's records are staged, or none. The counts name each type that they mention, as `type/NAME`."""
        total, failures = _FileContent(), []
        for file in files:
            try:
                content = self._read_file(file)
            except BadInput as error:
                failures.append(Problem(file.path, file.path, None, str(error)))
                continue
            total.parts += content.parts
            total.problems += content.problems
            total.counts += content.counts
            for row in content.rows:
                self._add(total, row)
        self._flush(total)
        total.parts += stage_problems(self.staging, FAILED_FILES, failures)
        total.parts += stage_problems(self.staging, set_owner(self.annotator), total.problems)
        return Outcome(parts=total.parts, counts={**total.counts, "failed": len(failures)})

    def _read_file(self, file: AnnotatedFile) -> _FileContent:
        content = _FileContent()
        for source, _, records in file.parts():
            for record in records:
                if isinstance(record, Rejected):
                    content.problems.append(Problem(file.path, source, *record))
                    content.counts["faulty"] += 1
                    continue
                if not isinstance(record, AnnotatedDocument):
                    raise BadInput(NO_ANNOTATIONS)
                content.counts["without_text"] += not record.has_text
                if record.mentions or record.unread_ids:
                    record.mentions = relabelled(record.mentions, self.labels)
                    content.counts.update(f"type/{mention.entity_type}" for mention in record.mentions)
                    content.counts["unknown_ids"] += record.unread_ids + count_unknown_ids(record.mentions)
                    content.counts["with_concept_confidence"] += any(
                        one.concept_confidence is not None for one in record.mentions
                    )
                self._add(content, (record.document.doc_id, source, msgspec.msgpack.encode(record)))
        is_empty = not (content.parts or content.rows)
        if is_empty and content.problems:
            first = content.problems[0]
            raise BadInput(f"none of its records can be used (at {first.position}, {first.reason}); mend them")
        if is_empty and file.is_named:
            raise BadInput("it holds no records; leave it out")
        return content

    def _add(self, content: _FileContent, row: tuple[str, str, bytes]) -> None:
        content.rows.append(row)
        content.size += len(row[2])
        if len(content.rows) >= PART_RECORDS or content.size >= PART_BYTES:
            self._flush(content)

    def _flush(self, content: _FileContent) -> None:
        if content.rows:
            content.parts.append(self.staging.write_table(f"{KIND}/records", table_of(content.rows, PART)))
        content.rows, content.size = [], 0
