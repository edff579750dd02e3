"""A store as one manifest describes it."""

import json
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from bioner.errors import BionerError
from bioner.io.folder import Folder
from bioner.store import format_1, layout
from bioner.store.files import DamagedStore
from bioner.store.manifest import UNREADABLE, Manifest, StoredFile, from_gzipped_json
from bioner.store.settings import SetSettings
from bioner.store.shards import Shard

STRAY = "the store did not write this file, but readers would take it in"


@dataclass(frozen=True)
class Snapshot:
    folder: Folder
    manifest: Manifest

    @classmethod
    def open(cls, folder: Folder) -> "Snapshot":
        if format_version(folder) == 1:
            return cls(folder, format_1.manifest_of(folder))
        if not (manifest := read_manifest(folder, layout.MANIFEST)):
            raise DamagedStore(folder, layout.MANIFEST, "the manifest is missing or damaged")
        return cls(folder, manifest)

    def files_in(self, folder: str) -> list[StoredFile]:
        """A table's files that have rows or may have, by name."""
        prefix, placeholder = f"{folder}/", layout.table_file(folder, layout.PLACEHOLDER)
        found = (path for path in self.manifest.files if path.startswith(prefix) and path.endswith(".parquet"))
        return [self.manifest.files[path] for path in sorted(found) if path != placeholder]

    def shards(self, without_documents: bool = False) -> list[Shard]:
        sets: dict[str, dict[str, StoredFile]] = defaultdict(dict)
        for annotator in self.manifest.sets:
            for file in self.files_in(layout.set_folder(annotator)):
                sets[layout.name_of(file.path)][annotator] = file
        shards = []
        for keys in self.files_in(layout.KEYS):
            name = layout.name_of(keys.path)
            documents = self.manifest.files.get(layout.table_file(layout.DOCUMENTS, name))
            if documents or without_documents:
                shards.append(Shard(self.folder, name, keys, documents, sets[name]))
        return shards

    def document_count(self) -> int:
        return sum(file.rows for file in self.files_in(layout.DOCUMENTS))

    def settings_of(self, annotator: str) -> SetSettings:
        layout.set_folder(annotator)
        if annotator not in self.manifest.sets:
            known = ", ".join(sorted(self.manifest.sets)) or "none"
            raise BionerError(f"{self.folder.root}: there is no annotator {annotator}; the store has: {known}")
        return self.manifest.sets[annotator]

    def entity_types(self, annotator: str) -> list[str]:
        files = self.files_in(layout.set_folder(annotator))
        return sorted({name for file in files if file.facts for name in file.facts.entity_types})

    def shards_due(self, annotator: str) -> list[Shard]:
        """Those that this set has yet to tag or harmonise. An imported set covers what it was given."""
        settings = self.settings_of(annotator)
        if settings.kind == "imported":
            return []
        # Without one of its sources a silver standard is as current as it can be on the shards that it has.
        sources = settings.silver.sources if settings.silver else ()
        is_orphaned = not self.manifest.sets.keys() >= set(sources)

        def is_due(shard: Shard) -> bool:
            facts = shard.facts(annotator)
            if not sources:
                return not (facts and facts.is_complete)
            if is_orphaned:
                return not (facts and facts.made_from)
            return (facts.made_from if facts else {}) != revisions_of(shard, sources)

        return list(filter(is_due, self.shards()))

    def first_behind(self, annotator: str) -> str | None:
        """This set or, before it, one that it is made from, if it is behind the documents."""
        silver = self.settings_of(annotator).silver
        sources = [source for source in silver.sources if source in self.manifest.sets] if silver else []
        behind = next(filter(None, map(self.first_behind, sources)), None)
        return behind or (annotator if self.shards_due(annotator) else None)

    def require_current(self, annotator: str) -> None:
        if behind := self.first_behind(annotator):
            subject = f"the set {annotator}" if behind == annotator else f"{annotator} is made from {behind}, which"
            raise BionerError(f"{self.folder.root}: {subject} is behind the documents; {self.remedy_for(behind)}")

    def remedy_for(self, annotator: str) -> str:
        """The command that completes a set."""
        settings = self.settings_of(annotator)
        command = f"bioner {'harmonise' if settings.silver else 'annotate'} {self.folder.as_store_options}"
        if settings.silver and (gone := sorted(set(settings.silver.sources) - self.manifest.sets.keys())):
            return f"its source {gone[0]} is gone, so run `{command} --annotator {annotator} --from A,B --replace`"
        if settings.kind == "tagged" and not settings.tagger:
            return (
                f"the store has no copy of what made it, so run `{command} --annotator {annotator}` once with its "
                "--model or --lexicon, or with --replace to tag everything anew"
            )
        return f"run `{command} --annotator {annotator}` to complete it"

    def differences(self) -> dict[str, str]:
        """The files that are missing, have another size, or should not be there, each with what is wrong."""
        sizes = {path: size for name in layout.LISTED_FOLDERS for path, size in self.folder.sizes(name).items()}
        found = {
            path: f"the file has {sizes[path]:,} bytes, not {file.size:,}" if path in sizes else "the file is missing"
            for path, file in self.manifest.files.items()
            if sizes.get(path) != file.size
        }
        return found | {path: STRAY for path in sizes.keys() - self.manifest.files if _is_read(path)}

    def without_deleted_sets(self) -> "Snapshot":
        """Users drop a set by deleting its folder. Raises if any other file is not as the manifest says."""
        differences, manifest = self.differences(), self.manifest.copy()
        for annotator in set(manifest.sets).intersection(map(layout.annotator_of, differences)):
            if not self.folder.sizes(layout.set_folder(annotator)):
                del manifest.sets[annotator]
                manifest.files = {
                    path: own for path, own in manifest.files.items() if layout.annotator_of(path) != annotator
                }
        for path, cause in sorted(differences.items()):
            if path in manifest.files or cause == STRAY:
                raise DamagedStore(self.folder, path, cause)
        return Snapshot(self.folder, manifest)


def revisions_of(shard: Shard, annotators: tuple[str, ...]) -> dict[str, str]:
    return {name: facts.revision for name in annotators if (facts := shard.facts(name))}


def format_version(folder: Folder) -> int:
    content = folder.read_optional(layout.FORMAT_FILE)
    if content is None and not folder.exists(layout.MANIFEST):
        raise BionerError(f"{folder.root}: there is no store here; make one with `bioner ingest`")
    try:
        version = int(json.loads(content or b"")["format_version"])
    except (ValueError, KeyError, TypeError) as error:
        raise DamagedStore(folder, layout.FORMAT_FILE, "the file is missing or damaged") from error
    refuse_newer_format(folder, version)
    return version


def refuse_newer_format(folder: Folder, version: int) -> None:
    if version > layout.FORMAT_VERSION:
        raise BionerError(f"{folder.root}: store format {version} is newer than this bioner can read; upgrade bioner")


def read_manifest(folder: Folder, path: str) -> Manifest | None:
    try:
        return from_gzipped_json(folder.read_optional(path) or b"", Manifest)
    except UNREADABLE:
        return None


@contextmanager
def reading(folder: Folder) -> Iterator[Snapshot]:
    """For the commands that only read. They take no lock, but fail if the store is or becomes unfinished."""
    format_version(folder)
    if (finished := folder.read_optional(layout.SUCCESS)) is None:
        raise BionerError(f"{folder.root}: a run is under way or was interrupted; let it finish, or run it again")
    changed = BionerError(f"{folder.root}: the store changed while it was being read; run this again")
    try:
        yield Snapshot.open(folder).without_deleted_sets()
    except BionerError as error:
        # A file that a writer has just replaced looks damaged.
        if folder.read_optional(layout.SUCCESS) != finished:
            raise changed from error
        raise
    if folder.read_optional(layout.SUCCESS) != finished:
        raise changed


def _is_read(path: str) -> bool:
    """Whether a plain reader of a table would take this file in."""
    table, *rest = path.split("/")
    return table in layout.TABLES and not any(name.startswith((".", "_")) for name in rest)
