"""A local or S3 folder, with its files named by relative paths."""

import hashlib
import shlex
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import TypeVar

from bioner.io.addresses import S3_SCHEME, S3Options, file_system
from bioner.io.filesystem import FileSystem

T = TypeVar("T")
R = TypeVar("R")


@dataclass(frozen=True)
class Folder:
    """It is small, and travels to the workers with each task."""

    root: str
    s3: S3Options = field(default_factory=S3Options)

    @property
    def files(self) -> FileSystem:
        return file_system(self.root, self.s3)

    @property
    def is_local(self) -> bool:
        return not self.root.startswith(S3_SCHEME)

    @property
    def as_store_options(self) -> str:
        """For a command that a message suggests. Without the endpoint, that command would go to AWS."""
        endpoint = ["--s3-endpoint", self.s3.endpoint] if self.s3.endpoint and not self.is_local else []
        return shlex.join(["--store", self.root, *endpoint])

    def path(self, relative: str) -> str:
        return f"{self.root}/{relative}" if relative else self.root

    def exists(self, relative: str) -> bool:
        return self.files.entry(self.path(relative)) is not None

    def names(self, relative: str = "") -> list[str]:
        return self.files.names(self.path(relative))

    def sizes(self, relative: str) -> dict[str, int]:
        """Of every file below this folder, by its path from the root."""
        return {entry.path[len(self.root) + 1 :]: entry.size for entry in self.files.walk(self.path(relative))}

    def read(self, relative: str) -> bytes:
        return self.files.read(self.path(relative))

    def read_optional(self, relative: str) -> bytes | None:
        try:
            return self.read(relative)
        except (FileNotFoundError, NotADirectoryError):
            return None

    def write(self, relative: str, content: bytes) -> None:
        self.files.write(self.path(relative), content)

    def move(self, source: str, target: str) -> None:
        self.files.move(self.path(source), self.path(target))

    def delete(self, relative: str) -> None:
        self.files.delete(self.path(relative))

    def delete_folder(self, relative: str) -> None:
        self.files.delete_folder(self.path(relative))

    def sync_folders_of(self, paths: Iterable[str]) -> None:
        """Every folder on the way from the root to these files."""
        folders = {path.rpartition("/")[0] for path in paths}
        for folder in {own.rsplit("/", depth)[0] for own in folders for depth in range(own.count("/") + 1)} | {""}:
            self.files.sync(self.path(folder))


def checksum_of(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:32]


def concurrently(function: Callable[[T], R], items: Iterable[T]) -> list[R]:
    """For many small reads or writes, whose time is all waiting."""
    with ThreadPoolExecutor(16) as pool:
        return list(pool.map(function, items))
