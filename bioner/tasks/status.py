"""What a store holds, from its manifest and small files alone."""

from dataclasses import dataclass
from typing import Any

from bioner.store import layout
from bioner.store.files import read_table
from bioner.store.runs import recent_summaries
from bioner.store.snapshot import Snapshot

QUARANTINE_ROWS_SHOWN = 20
_RUNS_SEARCHED = 50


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
    # "done", "failed", "interrupted", or "unfinished" for a run that is under way or was killed.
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
    quarantine: list[QuarantineRow]
    # The newest first.
    recent_runs: list[RunStatus]
    # These two are parts of runs' summaries, as they stand there.
    last_ingest: dict[str, Any] | None
    last_annotate: dict[str, Any] | None


def store_status(store: Snapshot, finished: bool = True) -> Status:
    # Files that could not be read come first.
    files = sorted(
        store.files_in(layout.QUARANTINE),
        key=lambda file: not layout.name_of(file.path).startswith(("files", "inputs")),
    )
    examples: list[QuarantineRow] = []
    for file in files if finished else ():
        if (room := QUARANTINE_ROWS_SHOWN - len(examples)) > 0:
            examples += [QuarantineRow(**row) for row in read_table(store.folder, file)[:room].to_pylist()]
    summaries = recent_summaries(store.folder, _RUNS_SEARCHED)
    done = [summary for summary in summaries if summary["outcome"] == "done"]
    return Status(
        finished,
        store.manifest.format_version,
        store.manifest.run,
        store.document_count(),
        len(store.shards()),
        [_set_status(store, name) for name in sorted(store.manifest.sets)],
        sum(file.rows for file in files),
        examples,
        [RunStatus(*(summary.get(name) for name in RunStatus.__annotations__)) for summary in summaries[:10]],  # type: ignore[arg-type]
        *(
            next((run[step] | {"started": run["started"]} for run in done if run.get(step)), None)
            for step in ("ingest", "annotate")
        ),
    )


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
