"""What the store and the inputs need from a file system, and the local one."""

import os
import uuid
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import IO, NamedTuple, Protocol

import filelock

from bioner.errors import BionerError


class FileEntry(NamedTuple):
    path: str
    size: int
    stamp: str  # changes when the content does: the time of change, or the ETag


class Lock(Protocol):
    def confirm(self) -> None:
        """Raise unless this process is still the one writer."""


class FileSystem(Protocol):
    """Paths are whole strings: absolute, or `s3://bucket/key`. What is missing raises `FileNotFoundError`."""

    def entry(self, path: str) -> FileEntry | None: ...
    def names(self, folder: str) -> list[str]:
        """The files and folders directly inside, sorted; none if the folder is missing."""

    def walk(self, folder: str) -> Iterator[FileEntry]: ...
    def open(self, path: str) -> IO[bytes]: ...
    def read(self, path: str) -> bytes: ...
    def tail(self, path: str, size: int) -> bytes: ...
    def write(self, path: str, content: bytes) -> None:
        """At once: a reader sees the old file or the whole new one."""

    def move(self, source: str, target: str) -> None:
        """At once, like `write`. The source may be left behind."""

    def sync(self, folder: str) -> None:
        """Make the folder's list of names survive a power cut."""

    def delete(self, path: str) -> None: ...
    def delete_folder(self, folder: str) -> None: ...
    def lock(self, path: str) -> AbstractContextManager[Lock]: ...


def second_writer(path: str) -> BionerError:
    return BionerError(f"{path.rpartition('/')[0]}: another bioner is writing here; wait until it has finished")


class LocalFiles:
    def entry(self, path: str) -> FileEntry | None:
        return _entry(path, Path(path).stat()) if Path(path).is_file() else None

    def names(self, folder: str) -> list[str]:
        return sorted(child.name for child in Path(folder).iterdir()) if Path(folder).is_dir() else []

    def walk(self, folder: str) -> Iterator[FileEntry]:
        """Passes over hidden folders. Links are followed; one to nothing is listed, to fail when it is read."""
        pending, entered = [folder] if Path(folder).is_dir() else [], set()
        while pending:
            status = Path(current := pending.pop()).stat()
            if (status.st_dev, status.st_ino) in entered:
                continue
            entered.add((status.st_dev, status.st_ino))
            with os.scandir(current) as children:
                for child in children:
                    if child.is_dir():
                        pending += [] if child.name.startswith(".") else [child.path]
                    elif child.is_file():
                        yield _entry(child.path, child.stat())
                    elif child.is_symlink():
                        yield FileEntry(child.path, 0, "")

    def open(self, path: str) -> IO[bytes]:
        return Path(path).open("rb")

    def read(self, path: str) -> bytes:
        return Path(path).read_bytes()

    def tail(self, path: str, size: int) -> bytes:
        with self.open(path) as file:
            file.seek(max(file.seek(0, os.SEEK_END) - size, 0))
            return file.read()

    def write(self, path: str, content: bytes) -> None:
        with _replacing(Path(path)) as unfinished, unfinished.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())

    def move(self, source: str, target: str) -> None:
        Path(target).parent.mkdir(parents=True, exist_ok=True)
        Path(source).replace(target)

    def sync(self, folder: str) -> None:
        with suppress(FileNotFoundError):
            descriptor = os.open(folder, os.O_RDONLY)
            try:
                os.fsync(descriptor)
            finally:
                os.close(descriptor)

    def delete(self, path: str) -> None:
        Path(path).unlink(missing_ok=True)

    def delete_folder(self, folder: str) -> None:
        for parent, _, files in os.walk(folder, topdown=False):
            for name in files:
                Path(parent, name).unlink(missing_ok=True)
            with suppress(OSError):  # a task that Spark is still killing may have put a file there
                Path(parent).rmdir()

    @contextmanager
    def lock(self, path: str) -> Iterator[Lock]:
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        try:
            held = filelock.FileLock(path).acquire(timeout=0)
        except filelock.Timeout as error:
            raise second_writer(path) from error
        with held:
            yield _KernelLock()


class _KernelLock:
    def confirm(self) -> None:
        """The kernel holds the lock for exactly as long as this process lives."""


def _entry(path: str, status: os.stat_result) -> FileEntry:
    return FileEntry(path, status.st_size, str(status.st_mtime_ns))


@contextmanager
def _replacing(target: Path) -> Iterator[Path]:
    unfinished = target.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        yield unfinished
        unfinished.replace(target)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(target)) from error
    finally:
        with suppress(OSError):
            unfinished.unlink()
