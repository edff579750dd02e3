"""`verify --repair`: rebuild what can be rebuilt, and leave the rest as it is unless removals are allowed."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from bioner.api.importing import import_files
from bioner.errors import BionerError
from bioner.ingest.listing import list_inputs
from bioner.ingest.ranking import EARLIER_DOCUMENTS, EARLIER_KEYS
from bioner.ingest.restoring import damaged_shards, rebuild_ledger, restore_shards
from bioner.store import changes, format_1, layout, quarantine
from bioner.store.ledger import READER_VERSION, read_ledger
from bioner.store.resources import restore
from bioner.store.settings import SetSettings
from bioner.store.shards import Shard
from bioner.store.snapshot import STRAY
from bioner.store.transaction import Transaction
from bioner.tables import flags, with_columns
from bioner.tasks.concepts import CONCEPTS_FILE, update_concepts
from bioner.tasks.harmonise import harmonise, learn_statistics
from bioner.tasks.upkeep import update_other_sets
from bioner.tasks.verify import VerifyResult, faults_of

_OR_GIVE_UP = "or add --allow-removals to give it up"


def repair(change: Transaction, allow_removals: bool) -> VerifyResult:
    # What an interrupted run left may be what is damaged.
    change.folder.delete_folder(layout.STAGING)
    faults = faults_of(change.engine, change.store)
    if faults and change.manifest.format_version == 1:
        raise format_1.damaged(change.folder, min(faults), faults[min(faults)])
    work = _Repair(change, faults, allow_removals)
    if faults:
        work.run()
    repaired = sorted(faults.keys() - work.left.keys() - work.given_up.keys())
    return VerifyResult(len(change.manifest.files), work.left, repaired, work.given_up)


class _Repair:
    def __init__(self, change: Transaction, faults: dict[str, str], allow_removals: bool) -> None:
        self._change, self._faults, self._allow_removals = change, faults, allow_removals
        self.left: dict[str, str] = {}
        self.given_up: dict[str, str] = {}

    def run(self) -> None:
        change = self._change
        change.distrust(self._faults)
        for path in (path for path, cause in self._faults.items() if cause == STRAY):
            change.folder.move(path, target := f"{layout.STRAYS}/{change.summary.run}/{path}")
            change.folder.delete(path)
            change.notes.append(f"{path} is not the store's own, and now lies at {change.folder.path(target)}.")
        # These are written anew by every transaction that finds them missing.
        change.remove(
            path for path in self._faults if path.endswith((layout.SET_DESCRIPTION, f"/{layout.PLACEHOLDER}.parquet"))
        )
        self._resources()
        self._records_of_the_past()
        if layout.LEDGER in self._faults:
            rebuild_ledger(change, self._faults)
        if self._faults.keys() & {EARLIER_KEYS, EARLIER_DOCUMENTS}:
            self._earlier_versions()
        self._shards_and_sets()
        if not any(path.startswith((layout.ANNOTATIONS, layout.RESOURCES)) for path in self.left):
            update_concepts(change, anew=CONCEPTS_FILE in self._faults)
        elif CONCEPTS_FILE in self._faults:
            self.left[CONCEPTS_FILE] = "it can be rebuilt once the sets are whole"

    def _cannot(self, paths: Iterable[str], why: str) -> bool:
        """Note that these files cannot be rebuilt. Returns whether they are to be given up."""
        for path in paths:
            if self._allow_removals:
                self.given_up[path] = f"{self._faults[path]}, and {why}"
            else:
                self.left[path] = f"{self._faults[path]}, and {why}; restore it from a backup, {_OR_GIVE_UP}"
        return self._allow_removals

    def _damaged_in(self, folder: str) -> list[str]:
        return [path for path in self._faults if path.startswith(f"{folder}/") and path in self._change.manifest.files]

    def _resources(self) -> None:
        sets = self._change.manifest.sets
        for resource in {own for settings in sets.values() for own in settings.resources()}:
            damaged = self._damaged_in(f"{layout.RESOURCES}/{resource.digest}")
            lost = [path for path in damaged if not restore(self._change, resource, path)]
            if lost and self._cannot(lost, f"{Path(resource.origin)} no longer has it"):
                for name, own in sets.items():
                    tagger, link = (
                        None if part and resource in part.resources() else part for part in (own.tagger, own.link)
                    )
                    sets[name] = replace(own, tagger=tagger, link=link)

    def _records_of_the_past(self) -> None:
        change = self._change
        for path in self._damaged_in(layout.CHANGES):
            if self._cannot([path], "the changes of a past run cannot be worked out again"):
                run = changes.run_of(change.manifest.files.pop(path))
                change.manifest.changes_since = max(change.manifest.changes_since, run)
        for private in change.store.files_in(layout.QUARANTINE_SUBJECTS):
            twins = [private, change.manifest.files[quarantine.public_path(private)]]
            sound = [file for file in twins if file.path not in self._faults]
            if len(sound) == 1:
                change.put(*quarantine.twins_from(change.staging(), sound[0]))
            elif not sound and self._cannot([file.path for file in twins], "so is its twin"):
                change.remove(file.path for file in twins)

    def _earlier_versions(self) -> None:
        """They come back when the next ingest reads the published records again."""
        change, ledger = self._change, read_ledger(self._change.store)
        change.remove([EARLIER_KEYS, EARLIER_DOCUMENTS])
        versions = np.where(flags(ledger["options"].is_null()), READER_VERSION - 1, READER_VERSION).astype(np.int8)
        change.put(change.staging().write_table(layout.LEDGER, with_columns(ledger, reader_version=versions)))

    def _shards_and_sets(self) -> None:
        change, store = self._change, self._change.store
        documents, old_shards = store.document_count(), {shard.name for shard in store.shards()}
        restorable = []
        for entry in damaged_shards(change, self._faults):
            paths = [
                file.path for file in (entry.shard.keys, entry.shard.documents) if file and file.path in self._faults
            ]
            if not entry.missing or self._cannot(paths, f"its input {entry.missing[0]} is no longer there"):
                restorable.append(entry)
        # By annotator, the shards whose files must be made again.
        lost: dict[str, set[str]] = {}
        for name, settings in change.manifest.sets.items():
            folder = layout.set_folder(name)
            paths = [path for path in self._damaged_in(folder) if path.endswith(".parquet")]
            orphans = [
                own.shard.sets[name].path
                for own in restorable
                if not (own.has_keys or own.has_documents) and name in own.shard.sets
            ]
            self._faults |= dict.fromkeys(set(orphans) - set(paths), "its documents and keys are lost")
            if (paths or orphans) and (why := self._why_not_remade(settings)):
                if not self._cannot({*paths, *orphans}, why):
                    restorable = [own for own in restorable if self._can_do_without(own.shard, name, why)]
                    continue
            elif paths or orphans:
                lost[name] = set(map(layout.name_of, [*paths, *orphans]))
            change.remove(paths)
        if restorable:
            restore_shards(change, restorable)
        if store.document_count() < documents and not self._allow_removals:
            raise BionerError(
                f"{change.folder.root}: {documents - store.document_count():,} of the damaged documents are no "
                "longer in their inputs, so nothing was repaired; put those back as they were, or add --allow-removals"
            )
        self._remake_sets(lost, {shard.name for shard in store.shards()} - old_shards)

    def _can_do_without(self, shard: Shard, annotator: str, why: str) -> bool:
        """A shard is not restored while one of its sets' files is past repair: its mentions could not follow."""
        if annotator not in shard.sets or shard.sets[annotator].path not in self.left:
            return True
        self._cannot((file.path for file in (shard.keys, shard.documents) if file and file.path in self._faults), why)
        return False

    def _remake_sets(self, lost: dict[str, set[str]], new_shards: set[str]) -> None:
        change = self._change
        for name, shards in lost.items():
            settings = change.manifest.sets[name]
            for command in settings.imports:
                import_files(change, name, command, only_shards=shards | new_shards)
            change.manifest.sets[name] = settings
        # The repeated imports' problems are in the quarantine already, or have been settled since.
        change.discard_parts(quarantine.KIND)
        relearnt = [
            name
            for name in change.manifest.sets
            if f"{layout.set_folder(name)}/{layout.SET_STATISTICS}" in self._faults
        ]
        for name in relearnt:
            learn_statistics(change, name, None)
        if lost:
            update_other_sets(change, done=None)
        for name in relearnt:
            harmonise(change, name, anew=True)

    def _why_not_remade(self, settings: SetSettings) -> str | None:
        if any(f"/{own.digest}/" in path for own in settings.resources() for path in self.left):
            return "so is the store's copy of what the set needs"
        if settings.kind == "tagged" and not settings.tagger:
            return "the store has no copy of the model or lexicons"
        if settings.silver and not self._change.manifest.sets.keys() >= set(settings.silver.sources):
            return "a set that it was made from is gone"
        for command in settings.imports:
            if not command.files:
                return "the store does not know the files that were imported"
            try:
                list_inputs(command.files, command.reading, {}, self._change.folder)
            except BionerError as error:
                return f"it cannot be imported again ({error})"
        return None
