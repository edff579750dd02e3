"""The store's own copies of models, lexicons, terminologies and corrections.

A copy lies under the digest of its content, so it has its final place from the start, and workers can read it before
it is published.
"""

import hashlib
import os
import tempfile
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from bioner.errors import BionerError
from bioner.io.folder import Folder, checksum_of
from bioner.store import layout
from bioner.store.files import read_bytes
from bioner.store.manifest import StoredFile
from bioner.store.settings import Resource
from bioner.store.snapshot import Snapshot
from bioner.store.transaction import Transaction

# Every folder is copied under this name, so that the same content is the same resource wherever it came from.
_FOLDER_NAME = "folder"


def describe(origin: Path, files: Iterable[Path] | None = None) -> tuple[Resource, dict[Path, StoredFile]]:
    """A file, or these files of a folder (by default those directly in it), as it would lie in a store."""
    name = _FOLDER_NAME if origin.is_dir() else origin.name
    if files is None:
        files = filter(_is_shown_file, origin.iterdir()) if origin.is_dir() else [origin]
    found = {path: (Path(name, path.relative_to(origin)).as_posix(), _checksum_of_file(path)) for path in sorted(files)}
    digest = checksum_of(repr(list(found.values())).encode())[:24]
    return Resource(digest, name, str(origin.resolve())), {
        path: StoredFile(f"{layout.RESOURCES}/{digest}/{relative}", path.stat().st_size, 0, checksum)
        for path, (relative, checksum) in found.items()
    }


def keep(change: Transaction, origin: Path, files: Iterable[Path] | None = None) -> Resource:
    resource, copies = describe(origin, files)
    for path, copy in copies.items():
        if copy.path not in change.manifest.files:
            content = path.read_bytes()
            if checksum_of(content) != copy.checksum:
                raise BionerError(f"{path}: it changed while it was being copied; run the same command again")
            change.folder.write(copy.path, content)
            change.manifest.files[copy.path] = copy
    change.folder.sync_folders_of(copy.path for copy in copies.values())
    # The same content from another place is the resource that the store already has.
    known = (own for settings in change.manifest.sets.values() for own in settings.resources())
    return next((own for own in known if own.digest == resource.digest), resource)


def restore(change: Transaction, resource: Resource, path: str) -> bool:
    """Copy one file of a resource again, if its origin still has that content."""
    origin = Path(resource.origin, path.partition(f"/{resource.digest}/{resource.name}")[2].lstrip("/"))
    if not _is_sound(origin, change.manifest.files[path]):
        return False
    change.folder.write(path, origin.read_bytes())
    return True


@dataclass(frozen=True)
class Copies:
    """Gives the driver or a worker local paths to some of a store's resources."""

    folder: Folder
    files: Sequence[StoredFile]

    @classmethod
    def of(cls, store: Snapshot) -> "Copies":
        files = store.manifest.files
        return cls(store.folder, [files[path] for path in files if path.startswith(f"{layout.RESOURCES}/")])

    def path(self, resource: Resource) -> Path:
        """Its files are held against their checksums. From S3, they are fetched once for each machine and user."""
        local = self.folder if self.folder.is_local else Folder(_download_folder())
        prefix = f"{layout.RESOURCES}/{resource.digest}/"
        for file in self.files:
            if file.path.startswith(prefix) and not _is_sound(Path(local.path(file.path)), file):
                local.write(file.path, read_bytes(self.folder, file))
        return Path(local.path(prefix + resource.name))


def _is_sound(path: Path, file: StoredFile) -> bool:
    return path.is_file() and _checksum_of_file(path) == file.checksum


def _checksum_of_file(path: Path) -> str:
    """As `checksum_of` its content, which may be too large to hold."""
    with path.open("rb") as content:
        return hashlib.file_digest(content, "sha256").hexdigest()[:32]


def _is_shown_file(path: Path) -> bool:
    return path.is_file() and not path.name.startswith((".", "_"))


def _download_folder() -> str:
    folder = Path(tempfile.gettempdir(), f"bioner-{os.getuid()}")
    folder.mkdir(mode=0o700, exist_ok=True)
    if folder.lstat().st_uid != os.getuid():
        raise BionerError(f"{folder}: it belongs to another user; set TMPDIR to a folder of your own")
    return str(folder)
