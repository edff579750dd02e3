"""An export's folder, and its record of the files that the export wrote there. It touches no others."""

import json
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from typing import Any

import msgspec

from bioner.errors import BionerError, UsageError
from bioner.io.folder import Folder, checksum_of, concurrently
from bioner.store.layout import EXPORT_RECEIPTS, EXPORT_SUMMARY, RUNS
from bioner.store.snapshot import Snapshot


@dataclass(frozen=True)
class Receipt:
    """Written after a shard's part."""

    # A digest of all that the part was made from.
    state: str
    documents: int
    mentions: int
    left_out: dict[str, int] = field(default_factory=dict)
    # None if the shard had no document to export.
    file: str | None = None
    checksum: str = ""


@dataclass(frozen=True)
class ExportFolder:
    folder: Folder

    def claim(
        self, store: Snapshot, annotator: str, format_name: str, suffix: str, only_changes: bool = False
    ) -> set[str]:
        """The files that earlier runs of this export wrote. Refuses a folder that holds anything but this export."""
        root = self.folder.root
        if f"{root}/".startswith(f"{store.folder.root}/"):
            raise UsageError(f"{root}: that is inside the store; export to a folder outside it")
        if (content := self.folder.read_optional(EXPORT_SUMMARY)) is None:
            if self.folder.exists(""):
                raise BionerError(f"{root}: that is a file; export to a new or empty folder")
            if any(not name.startswith(".") for name in self.folder.names()):
                raise BionerError(f"{root}: it holds other files; export to a new or empty folder")
            return set()
        try:
            earlier = json.loads(content)
            held = earlier["annotator"], earlier["settings"]["format"]
        except (ValueError, KeyError, TypeError) as error:
            raise BionerError(f"{root}: its {EXPORT_SUMMARY} is damaged; export to a new or empty folder") from error
        if held != (annotator, format_name):
            raise BionerError(f"{root}: it holds an export of {held[0]} as {held[1]}; export to a new or empty folder")
        if only_changes and not earlier["settings"].get("since"):
            raise BionerError(
                f"{root}: it holds a whole export, which the changes would replace; give --since another folder, or "
                "leave it out to bring this export up to date"
            )
        # An export from a store of format 1 names neither its store nor its files, but its shards tell both.
        shards = {name.removesuffix(".json") for name in self.folder.names(EXPORT_RECEIPTS)}
        if earlier.get("store"):
            is_ours = earlier["store"] == store.manifest.store_id
        else:
            own = store.manifest.shards_of_format_1 or [shard.name for shard in store.shards(without_documents=True)]
            is_ours = not shards or not shards.isdisjoint(own)
        if not is_ours:
            raise BionerError(f"{root}: it holds an export of another store; export to a new or empty folder")
        if not _has_had_run(store, earlier.get("store_run")):
            raise BionerError(
                f"{root}: it holds an export as of the run {earlier['store_run']}, which this store has not had, so "
                "it is from a copy of the store, or from before a backup was restored; export to a new or empty folder"
            )
        return set(
            earlier.get("files") or (part_name(shard, suffix, earlier["settings"].get("gzip")) for shard in shards)
        )

    def check_free(self, names: Collection[str], own: Collection[str]) -> None:
        if taken := sorted(set(self.folder.names()).intersection(names).difference(own)):
            raise BionerError(f"{self.folder.path(taken[0])}: this export did not write that file; move it away")

    def write_summary(self, summary: dict[str, Any], files: Iterable[str]) -> None:
        """Before any of `files` is written, so that an interrupted export still knows them for its own."""
        self.folder.write(EXPORT_SUMMARY, json.dumps(summary | {"files": sorted(files)}, indent=1).encode() + b"\n")

    def receipts(self) -> dict[str, Receipt | None]:
        """By shard. None for one that is damaged."""

        def read(name: str) -> Receipt | None:
            try:
                return msgspec.json.decode(self.folder.read(f"{EXPORT_RECEIPTS}/{name}"), type=Receipt)
            except msgspec.DecodeError:
                return None

        names = [name for name in self.folder.names(EXPORT_RECEIPTS) if name.endswith(".json")]
        return dict(zip((name.removesuffix(".json") for name in names), concurrently(read, names), strict=True))

    def write_receipt(self, shard: str, receipt: Receipt) -> None:
        self.folder.write(f"{EXPORT_RECEIPTS}/{shard}.json", msgspec.json.encode(receipt))

    def delete_receipt(self, shard: str) -> None:
        self.folder.delete(f"{EXPORT_RECEIPTS}/{shard}.json")

    def is_sound(self, receipt: Receipt) -> bool:
        if not receipt.file:
            return not receipt.documents
        content = self.folder.read_optional(receipt.file)
        return content is not None and checksum_of(content) == receipt.checksum


def heading_of(store: Snapshot, annotator: str, settings: dict[str, Any]) -> dict[str, Any]:
    """What `claim` needs of an export's summary."""
    manifest = store.manifest
    return {"store": manifest.store_id, "store_run": manifest.run, "annotator": annotator, "settings": settings}


def _has_had_run(store: Snapshot, run: str | None) -> bool:
    """Copies of a store share its id, but not their later runs. Users may have deleted the oldest summaries."""
    if not run or run == store.manifest.run:
        return True
    runs = [name for name in store.folder.names(RUNS) if not name.startswith(".")]
    return run in runs or run < min([store.manifest.run, *runs])


def part_name(shard: str, suffix: str, is_packed: bool) -> str:
    return f"part-{shard}.{suffix}{'.gz' * is_packed}"
