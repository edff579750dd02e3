"""Open a store as its one writer: finish what an earlier writer left, and account for the run at the end."""

import platform
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from importlib import metadata
from typing import Any

import bioner
from bioner import schema
from bioner.engine.interface import Engine
from bioner.errors import BionerError
from bioner.ingest.journal import Journal
from bioner.io.filesystem import TEMPORARY_SUFFIX, Lock
from bioner.store import layout
from bioner.store.annotation_sets import DESCRIPTION, AnnotationSet, Description
from bioner.store.fencing import FencedEngine
from bioner.store.layout import State, Store, shard_file


class Writer:
    def __init__(self, store: Store, engine: Engine, lock: Lock) -> None:
        self.store, self.engine, self._lock = store, FencedEngine(engine, store), lock
        # Each step's settings and counts, for runs/<run id>/summary.json.
        self.summary: dict[str, Any] = {}
        self._was_interrupted = not store.exists(layout.SUCCESS)

    def about_to_change(self) -> None:
        """From here until the run ends well, readers can tell that the store is not finished."""
        self._lock.confirm()
        self.store.delete(layout.SUCCESS)

    def check_set(self, name: str, description: Description, replace: bool) -> AnnotationSet:
        """Refuse a name that stands for something else."""
        annotation_set = AnnotationSet(self.store, name)
        existing = annotation_set.description()
        if existing and existing.fingerprint != description.fingerprint and not replace:
            raise BionerError(
                f"{self.store.root}: the annotator {name} was made by another model, lexicon or method; "
                "add --replace to make it anew, or choose another name with --annotator"
            )
        # Some file systems and SQL engines would take these for one name.
        if twins := [other for other in self.store.annotators() if other != name and other.lower() == name.lower()]:
            raise BionerError(
                f"{self.store.root}: there is an annotator {twins[0]} already; spell it so, or choose another"
            )
        return annotation_set

    def claim_set(self, name: str, description: Description, replace: bool) -> AnnotationSet:
        annotation_set = self.check_set(name, description, replace)
        path = f"{annotation_set.folder}/{DESCRIPTION}"
        existing = annotation_set.description()
        # Rerunning an interrupted --replace must not throw away what the same model has tagged since.
        is_resuming = (
            self._was_interrupted
            and existing
            and (existing.method, existing.fingerprint) == ("tagged", description.fingerprint)
        )
        if not existing or (replace and not is_resuming):
            self.about_to_change()
            # The description goes first and comes back last, so that half a deletion is never taken for a set.
            self.store.delete(path)
            self.store.delete_folder(annotation_set.folder)
            self.store.write_json(path, vars(description))
        return annotation_set

    def finish(self, command: str, started: float) -> None:
        store = self.store
        self._lock.confirm()
        is_unfinished = not store.exists(layout.SUCCESS)
        if is_unfinished:
            sets = [(layout.set_folder(name), schema.ANNOTATIONS) for name in store.annotators()]
            for folder, columns in [
                (layout.DOCUMENTS, schema.DOCUMENTS),
                (layout.QUARANTINE, schema.QUARANTINE),
                *sets,
            ]:
                self._tidy(folder, columns)
        self._account(command, started)
        if is_unfinished:
            store.files.write(store.path(layout.SUCCESS), f"{uuid.uuid4().hex}\n".encode())

    def _account(self, command: str, started: float) -> None:
        moment = datetime.fromtimestamp(started, UTC)
        versions = {name: metadata.version(name) for name in ("torch", "pyarrow")}
        summary = {
            "command": command,
            "started": moment.isoformat(timespec="seconds"),
            "seconds": round(time.time() - started, 2),
            "versions": {"bioner": bioner.__version__, "python": platform.python_version(), **versions},
            **self.summary,
        }
        self.store.write_json(f"runs/{moment:%Y%m%dT%H%M%S.%f}Z-{uuid.uuid4().hex[:4]}/summary.json", summary)

    def _tidy(self, folder: str, columns: Any) -> None:
        """Clear away what killed tasks left, and see that the folder has at least one file for readers to open."""
        for name in self.store.files.names(self.store.path(folder)):
            if name.startswith(".") and name.endswith(TEMPORARY_SUFFIX):
                self.store.delete(f"{folder}/{name}")
        if self.store.shards(folder):
            self.store.delete(shard_file(folder, layout.PLACEHOLDER))
        else:
            self.store.write_table(shard_file(folder, layout.PLACEHOLDER), columns.empty_table())


@contextmanager
def writing(store: Store, engine: Engine, command: str, create: bool = False) -> Iterator[Writer]:
    started = time.time()
    is_new = create and not store.exists(layout.STATE)
    if not is_new:
        store.state()
    elif any(name != layout.LOCK and not name.startswith(".") for name in store.files.names(store.root)):
        raise BionerError(f"{store.root}: it holds other files and is not a store; name a new or empty folder")
    with store.files.lock(store.path(layout.LOCK)) as lock:
        if is_new and not store.exists(layout.STATE):
            store.write_state(State())
        writer, journal = Writer(store, engine, lock), Journal(store)
        writer.engine.end_earlier_jobs()
        if journal.is_open():
            writer.about_to_change()
            journal.apply(writer.engine)
        yield writer
        writer.finish(command, started)


@contextmanager
def reading(store: Store) -> Iterator[Store]:
    """For the commands that only read. They take no lock, but fail if the store is or becomes unfinished."""
    store.state()
    if not (finished := _finished(store)):
        raise BionerError(f"{store.root}: a run is under way or was interrupted; let it finish, or run it again")
    yield store
    if _finished(store) != finished:
        raise BionerError(f"{store.root}: the store changed while it was being read; run this again")


def _finished(store: Store) -> bytes | None:
    try:
        return store.files.read(store.path(layout.SUCCESS))
    except FileNotFoundError:
        return None
