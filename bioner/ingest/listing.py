"""List the inputs of an ingest, without opening any of them."""

import glob
import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from bioner.errors import BionerError, UsageError
from bioner.formats import names
from bioner.formats.reading import ReadOptions
from bioner.ingest.pmc_inventory import PUBLIC_BUCKET, has_inventory, read_inventory
from bioner.io.addresses import S3_SCHEME, S3Options, absolute, file_system
from bioner.io.filesystem import FileEntry, FileSystem
from bioner.store.layout import STATE, Store
from bioner.tables import opens_run, table_of

# `named` files were given by name. `inventoried` ones are read by way of their metadata in a PMC bucket.
INPUTS = pa.schema(
    [
        ("path", pa.string()),
        ("size", pa.int64()),
        ("stamp", pa.string()),
        ("named", pa.bool_()),
        ("inventoried", pa.bool_()),
    ]
)
_WILDCARD = re.compile(r"[*?\[]")
_ROWS_AT_ONCE = 100_000


@dataclass(frozen=True)
class InputOptions:
    reading: ReadOptions = field(default_factory=ReadOptions)
    s3: S3Options = field(default_factory=S3Options)
    licenses: tuple[str, ...] = ()

    def files(self, path: str) -> FileSystem:
        is_public = f"{path}/".startswith(f"{PUBLIC_BUCKET}/")
        return file_system(path, S3Options(self.s3.endpoint, self.s3.unsigned or is_public))


@dataclass
class Listing:
    inputs: pa.Table = field(default_factory=INPUTS.empty_table)
    skipped: int = 0
    # The inputs that have a .md5 file beside them.
    checksummed: set[str] = field(default_factory=set)
    # The files of each baseline that a manifest describes.
    baselines: list[list[str]] = field(default_factory=list)
    # The buckets whose inventories were read: what these do not list has been removed.
    inventories: list[str] = field(default_factory=list)


def list_inputs(given: Sequence[str], options: InputOptions, store: Store) -> Listing:
    listing, tables = Listing(), [INPUTS.empty_table()]
    for argument in given:
        place = absolute(argument)
        files = options.files(place)
        if place.startswith(S3_SCHEME) and has_inventory(files, place):
            listing.inventories.append(place)
            found = read_inventory(files, place, options.licenses).cast(INPUTS)
        elif entry := files.entry(place):
            listing.checksummed.update([place] if files.entry(f"{place}.md5") else ())
            found = table_of([_row(entry, named=True)], INPUTS)
        else:
            found = _among(_found(argument, place, files), listing, options, store)
        if not len(found):
            raise BionerError(f"{argument}: it holds no input files; .txt files count only with --text-files")
        tables.append(found)
    if options.licenses and not listing.inventories:
        raise UsageError(f"--license filters the PMC bucket, and no input is one; give {PUBLIC_BUCKET}")
    listing.inputs = _distinct(pa.concat_tables(tables))
    return listing


def _found(argument: str, place: str, files: FileSystem) -> Iterator[FileEntry]:
    """All that a folder or a pattern holds. A pattern's files bring their .md5 files with them."""
    found: Iterator[FileEntry]
    if place.startswith(S3_SCHEME):
        wildcard = _WILDCARD.search(place)
        entries = files.walk(place[: place.rfind("/", 0, wildcard.start())] if wildcard else place)
        patterns = (place, f"{place}/*", f"{place}.md5")
        found = (entry for entry in entries if any(fnmatchcase(entry.path, pattern) for pattern in patterns))
    elif Path(place).is_dir():
        found = files.walk(place)
    else:
        matches = [absolute(match) for match in glob.glob(str(Path(argument).expanduser()), recursive=True)]  # noqa: PTH207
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


def _among(entries: Iterator[FileEntry], listing: Listing, options: InputOptions, store: Store) -> pa.Table:
    """The inputs among these files. Stores that lie between them are passed over."""
    tables, rows, stores = [], [], {store.root}
    for entry in entries:
        folder, _, name = entry.path.rpartition("/")
        if name == STATE:
            stores.add(folder)
        elif name == names.BASELINE_MANIFEST:
            listing.baselines.append(_baseline(options.files(folder), entry.path))
        elif name.endswith(".md5"):
            listing.checksummed.add(entry.path.removesuffix(".md5"))
        if name == names.BASELINE_MANIFEST or names.is_plainly_not_input(name, options.reading.text_files):
            listing.skipped += not entry.path.startswith(f"{store.root}/")
        else:
            rows.append(_row(entry, named=False))
        if len(rows) == _ROWS_AT_ONCE:
            tables.append(table_of(rows, INPUTS))
            rows = []
    table = pa.concat_tables([*tables, table_of(rows, INPUTS)])
    for root in stores:
        table = table.filter(pc.invert(pc.starts_with(table["path"], f"{root}/")))
    return table


def _row(entry: FileEntry, named: bool) -> tuple[str, int, str, bool, bool]:
    try:
        entry.path.encode()
    except UnicodeError as error:
        raise BionerError(f"{entry.path!r}: the file's name is not UTF-8; rename it") from error
    return entry.path, entry.size, f"{entry.size} {entry.stamp}", named, False


def _baseline(files: FileSystem, manifest: str) -> list[str]:
    try:
        return [f"{manifest.rpartition('/')[0]}/{name}" for name in json.loads(files.read(manifest))["baseline"]]
    except (ValueError, KeyError, TypeError) as error:
        raise BionerError(f"{manifest}: the manifest is damaged; run `bioner download` again") from error


def _distinct(inputs: pa.Table) -> pa.Table:
    inputs = inputs.sort_by([("path", "ascending"), ("named", "descending")])
    return inputs.filter(opens_run(inputs["path"]))
