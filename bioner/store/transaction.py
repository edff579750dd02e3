"""The one way in which a store changes.

A command stages its work, and readers see none of it. Then a journal is written, and the files are moved into place.
Until the journal is written, a failure changes nothing. After that, the next writer finishes the job.
"""

import uuid
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, suppress
from functools import partial
from typing import TypeVar

import msgspec
import pyarrow as pa

from bioner import schema
from bioner.engine.interface import Engine
from bioner.errors import BionerError
from bioner.io.filesystem import Lock
from bioner.io.folder import Folder, checksum_of
from bioner.store import changes, journal, layout, quarantine
from bioner.store.files import parquet_bytes
from bioner.store.manifest import Manifest, StoredFile, gzipped_json
from bioner.store.runs import RunSummary
from bioner.store.snapshot import Snapshot, format_version
from bioner.store.staging import Outcome, Staging

T = TypeVar("T")

_TABLES = {
    layout.DOCUMENTS: schema.DOCUMENTS,
    layout.CONCEPTS: schema.CONCEPTS,
    layout.CHANGES: schema.CHANGES,
    layout.QUARANTINE: schema.QUARANTINE,
}


class Transaction:
    def __init__(self, before: Snapshot, engine: Engine, summary: RunSummary) -> None:
        self.folder, self.engine, self.summary, self.before = before.folder, engine, summary, before
        self.manifest = before.manifest.copy()
        # The store as it will be. Its new files are read from staging.
        self.store = Snapshot(self.folder, self.manifest)
        # What the user should know, beyond the counts.
        self.notes: list[str] = summary.entries.setdefault("notes", [])
        self._parts: list[StoredFile] = []
        self._steps: set[str] = set()

    def staging(self, step: str = "bookkeeping") -> Staging:
        self._steps.add(step)
        return Staging(self.folder, step)

    def take(self, outcomes: Iterable[Outcome]) -> None:
        for outcome in outcomes:
            self.remove(outcome.removed)
            self.put(*outcome.files)
            self._parts += outcome.parts

    def put(self, *files: StoredFile) -> None:
        for file in files:
            published = self.before.manifest.files.get(file.path)
            is_same = published and published.checksum == file.checksum
            self.manifest.files[file.path] = msgspec.structs.replace(file, staged=None) if is_same else file

    def remove(self, paths: Iterable[str]) -> None:
        for path in paths:
            self.manifest.files.pop(path, None)

    def distrust(self, paths: Iterable[str]) -> None:
        """These published files are damaged, so a new one must replace them even if it has the same checksum."""
        files = self.before.manifest.files
        files |= {path: msgspec.structs.replace(files[path], checksum="damaged") for path in paths if path in files}
        # So that the manifest is written anew, which may be what is damaged.
        self.before.manifest.run = "damaged"

    def parts(self, kind: str) -> list[StoredFile]:
        return [part for part in self._parts if part.path.partition("/")[0] == kind]

    def discard_parts(self, kind: str) -> None:
        self._parts = [part for part in self._parts if part.path.partition("/")[0] != kind]

    def resume(self, staging: Staging, work: Mapping[str, T]) -> list[tuple[str, T]]:
        """Take over what an interrupted run finished. `work` is by receipt key; returns what is left of it."""
        receipts = staging.receipts()
        self.take(receipts[key] for key in work if key in receipts)
        return [(key, item) for key, item in work.items() if key not in receipts]

    def run_tasks(
        self, label: str, staging: Staging, task: Callable[[T], Outcome], work: list[tuple[str, T]]
    ) -> list[Outcome]:
        """Run what `resume` left, each task leaving a receipt."""
        outcomes = self.engine.map(label, partial(_with_receipt, staging, task), work)
        self.take(outcomes)
        return outcomes

    def update_quarantine(self) -> None:
        """By what the steps so far have staged for it."""
        if parts := self.parts(quarantine.KIND):
            self.take(quarantine.update_quarantine(self.engine, self.staging(), self.store, parts))
            self.discard_parts(quarantine.KIND)

    def commit(self, lock: Lock) -> None:
        self.update_quarantine()
        self.put(*changes.gather_changes(self.engine, self.staging(), self.summary.run, self.parts(changes.KIND)))
        self._describe_sets()
        self._keep_tables_readable()
        spent = self._spent_folders()
        if self.manifest != self.before.manifest:
            self.manifest.run = self.summary.run
            draft = journal.draft(self.staging(), self.before.manifest, self.manifest, spent)
            self.summary.entries["seconds_without_success"] = round(journal.commit(self.folder, lock, draft), 3)
            return
        if not self.folder.exists(layout.SUCCESS):
            journal.mark_finished(self.folder, lock, self.summary.run)
        for folder in spent:
            self.folder.delete_folder(folder)

    def _describe_sets(self) -> None:
        """A copy of each set's settings in its folder, for people to read."""
        for name, settings in self.manifest.sets.items():
            self._put_unless_there(
                f"{layout.set_folder(name)}/{layout.SET_DESCRIPTION}",
                msgspec.json.format(msgspec.json.encode(settings)),
            )

    def _keep_tables_readable(self) -> None:
        """Readers cannot open a folder without any file."""
        tables: dict[str, pa.Schema] = _TABLES | dict.fromkeys(
            map(layout.set_folder, self.manifest.sets), schema.ANNOTATIONS
        )
        for folder, columns in tables.items():
            placeholder = layout.table_file(folder, layout.PLACEHOLDER)
            if self.store.files_in(folder):
                self.remove([placeholder])
            elif placeholder not in self.manifest.files:
                self._put_unless_there(placeholder, parquet_bytes(columns.empty_table()))

    def _put_unless_there(self, path: str, content: bytes) -> None:
        if path not in self.manifest.files or self.manifest.files[path].checksum != checksum_of(content):
            self.put(self.staging().write(path, content))

    def _spent_folders(self) -> list[str]:
        """Another command's interrupted work stays until the documents change, which makes it useless."""
        in_use = {resource.digest for settings in self.manifest.sets.values() for resource in settings.resources()}
        unused = [f"{layout.RESOURCES}/{name}" for name in self.folder.names(layout.RESOURCES) if name not in in_use]
        self.remove([path for path in self.manifest.files if path.startswith(tuple(unused))])
        before = self.before.manifest
        if (self.manifest.generation, self.manifest.format_version) != (before.generation, before.format_version):
            return [*unused, layout.STAGING]
        return [*unused, *(Staging(self.folder, step).root for step in self._steps)]


@contextmanager
def transaction(
    folder: Folder,
    command: str,
    start_engine: Callable[[], AbstractContextManager[Engine]],
    create: bool = False,
    open_store: Callable[[Folder], Snapshot] = Snapshot.open,
) -> Iterator[Transaction]:
    """Commits when the block ends well. Whatever happens, the run leaves a summary."""
    _check_folder(folder, create)
    with folder.files.lock(folder.path(layout.LOCK)) as lock:
        if create and _is_unborn(folder):
            _create(folder)
        summary = RunSummary(folder, command)
        try:
            summary.write("unfinished")
            if interrupted := journal.finish_interrupted(folder, lock):
                summary.entries["finished_publishing"] = interrupted
            # The engine stops before the lock is given up, so that no task of this run outlives it.
            with start_engine() as engine:
                change = Transaction(open_store(folder), engine, summary)
                yield change
                change.commit(lock)
        except BaseException as error:
            with suppress(OSError):  # the first failure is the one to report
                summary.write("interrupted" if isinstance(error, KeyboardInterrupt) else "failed", error)
            raise
        summary.write_finished()


def _with_receipt(staging: Staging, task: Callable[[T], Outcome], work: tuple[str, T]) -> Outcome:
    return staging.write_receipt(work[0], task(work[1]))


def _check_folder(folder: Folder, create: bool) -> None:
    if folder.exists(layout.MANIFEST_COPY) or (create and _is_unborn(folder)):
        return
    if create and not folder.exists(layout.FORMAT_FILE):
        raise BionerError(f"{folder.root}: it holds other files and is not a store; name a new or empty folder")
    format_version(folder)


def _is_unborn(folder: Folder) -> bool:
    """Empty, or left so by a writer that died while it made the store."""
    return all(name in (layout.LOCK, *layout.MANIFESTS) or name.startswith(".") for name in folder.names())


def _create(folder: Folder) -> None:
    for path in layout.MANIFESTS:
        folder.write(path, gzipped_json(Manifest(uuid.uuid4().hex, layout.FORMAT_VERSION)))
    folder.write(layout.FORMAT_FILE, journal.format_file())
