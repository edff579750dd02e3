"""List the inputs of a command, without opening any of them."""

import glob
import json
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bioner.errors import BionerError, UsageError
from bioner.formats import names
from bioner.ingest.options import files_of
from bioner.ingest.pmc_inventory import PUBLIC_BUCKET, has_inventory, read_inventory
from bioner.io.addresses import S3_SCHEME, absolute
from bioner.io.filesystem import FileEntry, FileSystem
from bioner.io.folder import Folder
from bioner.store.layout import EXPORT_RECEIPTS, EXPORT_SUMMARY, FORMAT_FILE
from bioner.store.settings import InputSettings
from bioner.tables import opens_run, table_of, with_all_columns, with_columns

INPUTS = pa.schema(
    [
        ("path", pa.string()),
        ("size", pa.int64()),
        ("stamp", pa.string()),
        # Given by name, and not found in a folder.
        ("named", pa.bool_()),
        # For an article in a PMC bucket, its versions from the highest down, such as "2,1". Null for other inputs.
        ("versions", pa.string()),
        # A place in `Listing.settings`.
        ("settings", pa.int32()),
    ]
)
_WILDCARD = re.compile(r"[*?\[]")
_ROWS_AT_ONCE = 100_000


@dataclass
class Listing:
    inputs: pa.Table = field(default_factory=INPUTS.empty_table)
    settings: list[InputSettings] = field(default_factory=list)
    # Each file, folder, pattern or bucket that was given, with its settings.
    given: dict[str, InputSettings] = field(default_factory=dict)
    skipped: int = 0
    # The inputs that have a .md5 file beside them.
    checksummed: set[str] = field(default_factory=set)
    # The files of each baseline that a manifest describes.
    baselines: list[list[str]] = field(default_factory=list)
    # The buckets whose inventories were read: what these do not list has been removed.
    inventories: list[str] = field(default_factory=list)

    def number_of(self, settings: InputSettings) -> int:
        if settings not in self.settings:
            self.settings.append(settings)
        return self.settings.index(settings)


def list_inputs(
    arguments: Sequence[str], given: InputSettings, remembered: Mapping[str, InputSettings], store: Folder
) -> Listing:
    """An option that is not `given` is taken from what is `remembered` of that input, or of a folder around it."""
    listing, tables = Listing(), [INPUTS.empty_table()]
    for argument in arguments:
        place = absolute(argument)
        listing.given[place] = settings = settings_of(place, remembered).updated(given)
        files = files_of(place, settings, store.s3)
        _refuse_part_of_filtered_bucket(place, remembered, files)
        if place.startswith(S3_SCHEME) and has_inventory(files, place):
            listing.inventories.append(place)
            found = read_inventory(files, place, settings.licenses or ())
        elif entry := files.entry(place):
            listing.checksummed.update([place] if files.entry(f"{place}.md5") else ())
            found = inputs_table([entry], named=True)
        else:
            found = _inputs_in(argument, place, files, listing, store)
        if not len(found):
            raise BionerError(f"{argument}: it holds no input files; .txt files count only with --text-files")
        tables.append(
            with_all_columns(with_columns(found, settings=np.full(len(found), listing.number_of(settings))), INPUTS)
        )
    if given.licenses and not listing.inventories:
        raise UsageError(f"--license filters the PMC bucket, and no input is one; give {PUBLIC_BUCKET}")
    listing.inputs = tables[1] if listing.inventories and len(arguments) == 1 else _distinct(pa.concat_tables(tables))
    return listing


def settings_of(place: str, remembered: Mapping[str, InputSettings]) -> InputSettings:
    around = (place.rsplit("/", depth)[0] for depth in range(place.count("/") + 1))
    return next((remembered[folder] for folder in around if folder in remembered), InputSettings())


def inputs_table(entries: Sequence[FileEntry], named: bool) -> pa.Table:
    for entry in entries:
        try:
            entry.path.encode()
        except UnicodeError as error:
            raise BionerError(f"{entry.path!r}: the file's name is not UTF-8; rename it") from error
    return table_of(
        [(entry.path, entry.size, f"{entry.size} {entry.stamp}", named, None, 0) for entry in entries], INPUTS
    )


def _refuse_part_of_filtered_bucket(place: str, remembered: Mapping[str, InputSettings], files: FileSystem) -> None:
    """Only the inventory leads to the licences, so a folder or pattern in the bucket would take articles of any."""
    bucket = "/".join(place.split("/")[:3])
    licenses = remembered.get(bucket, InputSettings()).licenses
    if licenses and place.startswith(S3_SCHEME) and place != bucket and has_inventory(files, bucket):
        raise UsageError(
            f"{place}: the store takes only {', '.join(licenses)} from this bucket, and can check that only for the "
            f"whole of it; give {bucket}"
        )


def _inputs_in(argument: str, place: str, files: FileSystem, listing: Listing, store: Folder) -> pa.Table:
    """The inputs that a folder or a pattern holds. Stores, and exports below it, are passed over."""
    tables, entries, passed_over = [], [], {store.root}
    is_pattern = bool(_WILDCARD.search(place)) and not Path(place).is_dir()
    top, folders = _fixed_folder(place) if is_pattern else place, set()
    for entry in _found(argument, place, files):
        folder, _, name = entry.path.rpartition("/")
        if is_pattern and folder not in folders:
            # A pattern such as **/*.jsonl does not match the file that marks an export.
            folders.add(folder)
            passed_over.update([folder] if folder != top and files.entry(f"{folder}/{EXPORT_SUMMARY}") else ())
        if name == FORMAT_FILE or (name == EXPORT_SUMMARY and folder != top):
            passed_over.add(folder)
        elif name == EXPORT_SUMMARY:
            passed_over.add(f"{folder}/{EXPORT_RECEIPTS}")
        elif name == names.BASELINE_MANIFEST:
            listing.baselines.append(_baseline(files, entry.path))
        elif name.endswith(".md5"):
            listing.checksummed.add(entry.path.removesuffix(".md5"))
        if name == names.BASELINE_MANIFEST or names.is_plainly_not_input(name, bool(listing.given[place].text_files)):
            listing.skipped += not entry.path.startswith(f"{store.root}/")
        else:
            entries.append(entry)
        if len(entries) == _ROWS_AT_ONCE:
            tables.append(inputs_table(entries, named=False))
            entries = []
    table = pa.concat_tables([*tables, inputs_table(entries, named=False)])
    for root in passed_over:
        table = table.filter(pc.invert(pc.starts_with(table["path"], f"{root}/")))
    return table


def _found(argument: str, place: str, files: FileSystem) -> Iterator[FileEntry]:
    """All that a folder or a pattern holds. A pattern's files bring their .md5 files with them."""
    found: Iterator[FileEntry]
    if place.startswith(S3_SCHEME):
        patterns = (place, f"{place}/*", f"{place}.md5")
        entries = files.walk(_fixed_folder(place))
        found = (entry for entry in entries if any(fnmatchcase(entry.path, pattern) for pattern in patterns))
    elif Path(place).is_dir():
        found = files.walk(place)
    else:
        pattern = place if argument.lower().startswith("file:/") else str(Path(argument).expanduser())
        matches = [absolute(match) for match in glob.glob(pattern, recursive=True)]  # noqa: PTH207
        found = (
            entry
            for match in matches
            for entry in (
                files.walk(match) if Path(match).is_dir() else filter(None, map(files.entry, (match, f"{match}.md5")))
            )
        )
    if (first := next(found, None)) is None:
        cause = "the folder is empty" if Path(place).is_dir() else "there is no such file or folder"
        raise BionerError(f"{argument}: {cause}; check the path")
    yield first
    yield from found


def _fixed_folder(place: str) -> str:
    """The part of a pattern before its first wildcard."""
    wildcard = _WILDCARD.search(place)
    return place[: place.rfind("/", 0, wildcard.start())] if wildcard else place


def _baseline(files: FileSystem, manifest: str) -> list[str]:
    try:
        return [f"{manifest.rpartition('/')[0]}/{name}" for name in json.loads(files.read(manifest))["baseline"]]
    except (ValueError, KeyError, TypeError) as error:
        raise BionerError(f"{manifest}: the manifest is damaged; run `bioner download` again") from error


def _distinct(inputs: pa.Table) -> pa.Table:
    inputs = inputs.sort_by([("path", "ascending"), ("named", "descending")])
    return inputs.filter(opens_run(inputs["path"]))
