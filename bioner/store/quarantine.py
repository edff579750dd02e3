"""The quarantine: what is wrong now.

Each row has an owner and a subject, which is the input or document that would have to come again to put it right.
Tasks stage new rows, and the subjects whose old rows no longer hold. An owner's rows lie in a fixed number of files,
and each has a twin without the subjects, for readers.
"""

import heapq
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import pyarrow as pa

from bioner.engine.in_process import engine_for
from bioner.engine.interface import Engine, Message, shard_groups
from bioner.formats.names import MEMBER_MARK
from bioner.schema import QUARANTINE
from bioner.store import layout
from bioner.store.files import read_table
from bioner.store.manifest import StoredFile
from bioner.store.snapshot import Snapshot
from bioner.store.staging import Outcome, Staging
from bioner.tables import packed, rows_without, split_by, table_of, unpacked
from bioner.text.hashing import stable_hash

KIND = "quarantine"
# The owners of files that could not be read at all, and of unusable records in the others.
FAILED_FILES, RECORDS = "files", "records"
FILES_PER_OWNER = 16
FAILURES_SHOWN = 20
_BYTES_A_ROW = 100
_WITH_SUBJECTS = QUARANTINE.insert(0, pa.field("subject", pa.string()))
_TWIN_FOLDERS = (layout.QUARANTINE_SUBJECTS, layout.QUARANTINE)
_DOCUMENT_IN_REASON = re.compile(r"document (.+?): |the text of (.+?) changed under ")


class Problem(NamedTuple):
    subject: str
    source: str | None
    position: int | None
    reason: str | None


@dataclass(frozen=True)
class Failure:
    """A file that could not be read."""

    source: str
    reason: str


def set_owner(annotator: str) -> str:
    return f"set-{annotator}"


def files_of(store: Snapshot, owner: str) -> list[StoredFile]:
    files = store.files_in(layout.QUARANTINE_SUBJECTS)
    return [file for file in files if layout.name_of(file.path).rpartition("-")[0] == owner]


def subjects_of(store: Snapshot, owner: str) -> set[str]:
    tables = (read_table(store.folder, file, ["subject"]) for file in files_of(store, owner))
    return {subject for table in tables for subject in table["subject"].unique().to_pylist()}


def public_path(file: StoredFile) -> str:
    return layout.table_file(layout.QUARANTINE, layout.name_of(file.path))


def stage_problems(
    staging: Staging, owner: str, problems: Sequence[Problem], settled: Iterable[str] = ()
) -> list[StoredFile]:
    """What earlier runs said of the `settled` subjects goes."""
    rows = [*problems, *(Problem(subject, None, None, None) for subject in sorted(settled))]
    return [staging.write_table(f"{KIND}/{owner}", table_of(rows, _WITH_SUBJECTS))] if rows else []


def subject_of(source: str, reason: str) -> str:
    """For a row that has come without its subject."""
    document = _DOCUMENT_IN_REASON.match(reason)
    return (document[1] or document[2]) if document else source.partition(MEMBER_MARK)[0]


def twins_from(staging: Staging, sound: StoredFile) -> list[StoredFile]:
    """Both files of a pair, from the one that is not damaged."""
    table = read_table(staging.folder, sound)
    if "subject" not in table.column_names:
        subjects = map(subject_of, table["source"].to_pylist(), table["reason"].to_pylist())
        table = table.add_column(0, "subject", pa.array(subjects, pa.string()))
    return _stage_twins(staging, layout.name_of(sound.path), table)


def failures_in(staging: Staging, outcomes: Iterable[Outcome]) -> list[Failure]:
    """The first of the files that these tasks could not read."""
    parts = (part for outcome in outcomes for part in outcome.parts if part.path == f"{KIND}/{FAILED_FILES}")
    rows = (row for part in parts for row in read_table(staging.folder, part).to_pylist())
    return [Failure(*row) for row in heapq.nsmallest(FAILURES_SHOWN, ((row["source"], row["reason"]) for row in rows))]


def update_quarantine(engine: Engine, staging: Staging, store: Snapshot, parts: Sequence[StoredFile]) -> list[Outcome]:
    old = {layout.name_of(file.path): file for file in store.files_in(layout.QUARANTINE_SUBJECTS)}
    engine = engine_for(engine, sum(_BYTES_A_ROW * file.rows for file in (*parts, *old.values())))
    update = _Update(staging, old)
    return engine.exchange(
        "quarantining", update.send, shard_groups(engine, parts), update.rewrite, width=FILES_PER_OWNER
    )


@dataclass(frozen=True)
class _Update:
    staging: Staging
    old: dict[str, StoredFile]

    def send(self, parts: Sequence[StoredFile]) -> Iterator[Message]:
        for path in {part.path for part in parts}:
            rows = pa.concat_tables(read_table(self.staging.folder, part) for part in parts if part.path == path)
            buckets = pa.array(stable_hash(subject) % FILES_PER_OWNER for subject in rows["subject"].to_pylist())
            yield from (
                Message(f"{layout.name_of(path)}-{bucket:02}", packed(own)) for bucket, own in split_by(rows, buckets)
            )

    def rewrite(self, name: str, messages: list[bytes]) -> Iterator[Outcome]:
        rows = unpacked(messages)
        old = read_table(self.staging.folder, self.old[name]) if name in self.old else _WITH_SUBJECTS.empty_table()
        settled = rows.filter(rows["reason"].is_null())["subject"].to_pylist()
        table = pa.concat_tables([rows_without(old, settled, "subject"), rows.filter(rows["reason"].is_valid())])
        table = table.group_by(table.column_names, use_threads=False).aggregate([])
        table = table.sort_by([(column, "ascending") for column in table.column_names])
        if not len(table):
            yield Outcome(removed=[layout.table_file(folder, name) for folder in _TWIN_FOLDERS])
        elif not table.equals(old):
            yield Outcome(_stage_twins(self.staging, name, table))


def _stage_twins(staging: Staging, name: str, table: pa.Table) -> list[StoredFile]:
    tables = zip(_TWIN_FOLDERS, (table, table.select(QUARANTINE.names)), strict=True)
    return [staging.write_table(layout.table_file(folder, name), own) for folder, own in tables]
