"""Hold every file of a store against the manifest."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial

from bioner.engine.in_process import engine_for
from bioner.engine.interface import Engine, shard_groups
from bioner.errors import BionerError
from bioner.io.folder import Folder
from bioner.store import journal, layout
from bioner.store.files import DamagedStore, read_bytes, read_table
from bioner.store.manifest import StoredFile
from bioner.store.snapshot import Snapshot, format_version, read_manifest, refuse_newer_format

# A checksum is so many times quicker than the work by which `engine_for` judges a job.
_QUICKER = 32


@dataclass(frozen=True)
class VerifyResult:
    files: int
    # What is still wrong, by path from the store's root.
    faults: dict[str, str]
    # What a repair has put right, and what it gave up because removals were allowed.
    repaired: list[str] = field(default_factory=list)
    given_up: dict[str, str] = field(default_factory=dict)

    @property
    def is_whole(self) -> bool:
        return not self.faults


def open_despite_damage(folder: Folder) -> Snapshot:
    """By whichever copy of the manifest can be read."""
    manifest = next(filter(None, (read_manifest(folder, path) for path in layout.MANIFESTS)), None)
    if not manifest and format_version(folder) > 1:
        raise BionerError(
            f"{folder.root}: {' and '.join(layout.MANIFESTS)} are both missing or damaged, and nothing can be checked "
            "or repaired without one; restore them from a backup of this very run, or build the store anew"
        )
    if not manifest:
        return Snapshot.open(folder)
    refuse_newer_format(folder, manifest.format_version)
    return Snapshot(folder, manifest)


def faults_of(engine: Engine, store: Snapshot) -> dict[str, str]:
    faults = store.differences()
    files = [file for path, file in store.manifest.files.items() if path not in faults]
    engine = engine_for(engine, sum(file.size for file in files) // _QUICKER)
    for found in engine.map("verifying", partial(_check, store.folder), shard_groups(engine, files)):
        faults |= found
    if store.manifest.format_version > 1:
        unsound = [path for path in layout.MANIFESTS if read_manifest(store.folder, path) != store.manifest]
        unsound += [layout.FORMAT_FILE] * (store.folder.read_optional(layout.FORMAT_FILE) != journal.format_file())
        faults |= dict.fromkeys(unsound, "the file is missing or damaged")
    return dict(sorted(faults.items()))


def _check(folder: Folder, files: Sequence[StoredFile]) -> dict[str, str]:
    faults = {}
    for file in files:
        try:
            # Format 1 has no checksums, so all that can be checked is that a file can be read.
            (read_table if file.path.endswith(".parquet") and not file.checksum else read_bytes)(folder, file)
        except DamagedStore as error:
            faults[file.path] = error.cause
    return faults
