"""Publishing: the only code that changes what readers see. Every part of it can be done twice with no harm."""

import itertools
import json
import time
from collections.abc import Iterator

import msgspec
from msgspec import Struct

from bioner.errors import BionerError
from bioner.io.filesystem import Lock
from bioner.io.folder import Folder, concurrently
from bioner.store import layout
from bioner.store.manifest import UNREADABLE, Manifest, StoredFile, from_gzipped_json, gzipped_json
from bioner.store.staging import Staging

# The lease on S3 is confirmed before each so many files.
_FILES_PER_BATCH = 512


class Move(Struct, frozen=True, array_like=True):
    """Without a source, the target is deleted."""

    source: str | None
    target: str
    size: int = 0


class Journal(Struct, frozen=True):
    """Once this is written, the run counts: the next writer finishes it if this one cannot."""

    run: str
    # One phase ends before the next begins.
    phases: list[list[Move]]
    # What may be cleared away afterwards.
    spent_folders: list[str]


def draft(staging: Staging, before: Manifest, after: Manifest, spent_folders: list[str]) -> Journal:
    """From the store `before` to the store `after`, whose new files are staged."""
    moves = [Move(None, path) for path in before.files.keys() - after.files.keys()]
    moves += [_move(file) for file in after.files.values() if file.staged]

    # Old rows go before new ones come, and mentions before their documents. So even a reader that ignores _SUCCESS
    # never finds two rows for one id, or a mention without its text.
    def phase(move: Move) -> int:
        is_set = bool(layout.annotator_of(move.target))
        return (0 if is_set else 1) if move.target in before.files else (3 if is_set else 2)

    phases = [list(own) for _, own in itertools.groupby(sorted(moves, key=phase), phase)]
    published = {path: msgspec.structs.replace(file, staged=None) for path, file in sorted(after.files.items())}
    manifest = gzipped_json(msgspec.structs.replace(after, files=published))
    phases.append([_move(staging.write(path, manifest)) for path in layout.MANIFESTS])
    phases.append([_move(staging.write(layout.FORMAT_FILE, format_file()))])
    return Journal(after.run, phases, spent_folders)


def format_file() -> bytes:
    return json.dumps({"format_version": layout.FORMAT_VERSION}).encode() + b"\n"


def commit(folder: Folder, lock: Lock, journal: Journal) -> float:
    """Returns the seconds for which readers found no _SUCCESS."""
    sources = {move.source: move.size for move in _moves(journal) if move.source}
    sizes = folder.sizes(layout.STAGING)
    if lost := [path for path, size in sources.items() if sizes.get(path) != size]:
        raise BionerError(f"{folder.path(lost[0])}: a staged file has gone or changed; run the same command again")
    folder.sync_folders_of(sources)
    lock.confirm()
    folder.write(layout.JOURNAL, gzipped_json(journal))
    folder.sync_folders_of([])
    return _publish(folder, lock, journal)


def finish_interrupted(folder: Folder, lock: Lock) -> str | None:
    """Publish what an earlier writer committed but did not finish. Returns that run's id."""
    if (content := folder.read_optional(layout.JOURNAL)) is None:
        return None
    try:
        journal = from_gzipped_json(content, Journal)
    except UNREADABLE as error:
        raise BionerError(
            f"{folder.path(layout.JOURNAL)}: the journal is damaged; delete it, and run `bioner verify --repair`"
        ) from error
    _publish(folder, lock, journal)
    return journal.run


def mark_finished(folder: Folder, lock: Lock, run: str) -> None:
    lock.confirm()
    folder.write(layout.SUCCESS, f"{run}\n".encode())
    folder.sync_folders_of([])


def _publish(folder: Folder, lock: Lock, journal: Journal) -> float:
    def carry_out(move: Move) -> None:
        if not move.source:
            folder.delete(move.target)
            return
        try:
            folder.move(move.source, move.target)
        except FileNotFoundError:
            # An earlier attempt has moved it. If it was deleted instead, the manifest will show it to be missing.
            return

    lock.confirm()
    started = time.monotonic()
    folder.delete(layout.SUCCESS)
    folder.sync_folders_of([])
    for phase in journal.phases:
        for start in range(0, len(phase), _FILES_PER_BATCH):
            lock.confirm()
            concurrently(carry_out, phase[start : start + _FILES_PER_BATCH])
    folder.sync_folders_of(move.target for move in _moves(journal))
    mark_finished(folder, lock, journal.run)
    seconds = time.monotonic() - started
    folder.delete(layout.JOURNAL)
    for spent in journal.spent_folders:
        lock.confirm()
        folder.delete_folder(spent)
    return seconds


def _move(file: StoredFile) -> Move:
    return Move(file.staged, file.path, file.size)


def _moves(journal: Journal) -> Iterator[Move]:
    return itertools.chain.from_iterable(journal.phases)
