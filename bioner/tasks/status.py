"""What a store holds, from its manifest and small files alone."""

import re
from dataclasses import dataclass
from typing import Any

import pyarrow as pa

from bioner.store import layout
from bioner.store.files import read_table
from bioner.store.manifest import StoredFile
from bioner.store.quarantine import FAILED_FILES
from bioner.store.runs import recent_summaries
from bioner.store.snapshot import Snapshot

QUARANTINE_ROWS_SHOWN = 20
RUNS_SHOWN = 10
_RUNS_SEARCHED = 50
# Among the quarantine's files. Those of format 1 hold records too, which differ from files by having a position.
_LISTS_FAILED_FILES = re.compile(rf"{FAILED_FILES}-\d+|inputs|import-.+-files")


@dataclass(frozen=True)
class SetStatus:
    name: str
    method: str
    entity_types: list[str]
    documents: int
    mentions: int
    # What completes the set, if it is behind the documents.
    behind: str | None


@dataclass(frozen=True)
class QuarantineRow:
    source: str
    position: int | None
    reason: str


@dataclass(frozen=True)
class RunStatus:
    run: str
    command: str
    started: str
    seconds: float
    # "done", "incomplete", "failed", "interrupted", or "unfinished" for a run that is under way or was killed.
    outcome: str
    error: str | None


@dataclass(frozen=True)
class Status:
    finished: bool
    format_version: int
    # The last run that changed the store, for `export --since`.
    run: str
    documents: int
    shards: int
    annotators: list[SetStatus]
    quarantined: int
    # Those of the quarantine's rows that stand for a whole file. They come first in `quarantine`.
    failed_files: int
    quarantine: list[QuarantineRow]
    # The newest first.
    recent_runs: list[RunStatus]
    # These two are parts of runs' summaries, as they stand there.
    last_ingest: dict[str, Any] | None
    last_annotate: dict[str, Any] | None


def store_status(store: Snapshot, finished: bool = True) -> Status:
    files = store.files_in(layout.QUARANTINE)
    failed_files, examples = _quarantine_examples(store, files) if finished else (0, [])
    summaries = recent_summaries(store.folder, _RUNS_SEARCHED)
    published = [summary for summary in summaries if summary["outcome"] in ("done", "incomplete")]

    def last(step: str) -> dict[str, Any] | None:
        return next((run[step] | {"started": run.get("started")} for run in published if run.get(step)), None)

    return Status(
        finished=finished,
        format_version=store.manifest.format_version,
        run=store.manifest.run,
        documents=store.document_count(),
        shards=len(store.shards()),
        annotators=[_set_status(store, name) for name in sorted(store.manifest.sets)],
        quarantined=sum(file.rows for file in files),
        failed_files=failed_files,
        quarantine=examples,
        recent_runs=[RunStatus(*map(summary.get, RunStatus.__annotations__)) for summary in summaries[:RUNS_SHOWN]],  # type: ignore[arg-type]
        last_ingest=last("ingest"),
        last_annotate=last("annotate"),
    )


def _quarantine_examples(store: Snapshot, files: list[StoredFile]) -> tuple[int, list[QuarantineRow]]:
    """How many files could not be read, and the first rows: those files by name, and then records."""
    failed_files, failures, records = 0, list[QuarantineRow](), list[QuarantineRow]()
    for file in files:
        may_list_files = _LISTS_FAILED_FILES.fullmatch(layout.name_of(file.path))
        if not may_list_files and len(records) >= QUARANTINE_ROWS_SHOWN:
            continue
        table = read_table(store.folder, file)
        if may_list_files:
            failed = table.filter(table["position"].is_null())
            failed_files += len(failed)
            failures += _first_rows(failed)
            table = table.filter(table["position"].is_valid())
        records += _first_rows(table)
    failures.sort(key=lambda row: (row.source, row.reason))
    return failed_files, [*failures, *records][:QUARANTINE_ROWS_SHOWN]


def _first_rows(table: pa.Table) -> list[QuarantineRow]:
    table = table.sort_by([(column, "ascending") for column in table.column_names])
    return [QuarantineRow(**row) for row in table[:QUARANTINE_ROWS_SHOWN].to_pylist()]


def _set_status(store: Snapshot, name: str) -> SetStatus:
    files, behind = store.files_in(layout.set_folder(name)), store.first_behind(name)
    documents, mentions = sum(file.facts.documents for file in files if file.facts), sum(file.rows for file in files)
    return SetStatus(
        name,
        store.settings_of(name).kind,
        store.entity_types(name),
        documents,
        mentions,
        behind and store.remedy_for(behind),
    )
