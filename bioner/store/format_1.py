"""Describe a store of format 1, which has no manifest, so that it can be read as it is."""

import json
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from bioner.errors import BionerError
from bioner.io.folder import Folder, concurrently
from bioner.store import layout
from bioner.store.annotation_files import FOOTER_KEY, coverage_in
from bioner.store.manifest import Manifest, SetFacts, StoredFile
from bioner.store.settings import ImportSettings, SetSettings, SilverSettings

_OPEN_JOURNAL = "_journal/commit.json"


def manifest_of(folder: Folder) -> Manifest:
    if folder.exists(_OPEN_JOURNAL):
        raise BionerError(f"{folder.root}: an earlier bioner was stopped in the middle of an update; let it run again")
    state = json.loads(folder.read(layout.FORMAT_FILE))
    manifest = Manifest("", 1, generation=state["generation"], baseline_year=state["baseline_year"])
    manifest.run = manifest.changes_since = max(folder.names(layout.RUNS), default="")
    sizes = {path: size for name in layout.LISTED_FOLDERS for path, size in folder.sizes(name).items()}
    sizes = {path: size for path, size in sizes.items() if path.endswith((".parquet", ".json")) and "/." not in path}
    for path in sizes:
        if path.endswith(layout.SET_DESCRIPTION) and (annotator := layout.annotator_of(path)):
            manifest.sets[annotator] = _settings(json.loads(folder.read(path)))

    def describe(path: str) -> StoredFile:
        try:
            return _described(folder, path, sizes[path], manifest)
        except (pa.ArrowException, OSError, KeyError, ValueError) as error:
            raise damaged(folder, path, "the file is damaged") from error

    # The second group needs the row counts of the first.
    for are_sets in (False, True):
        paths = [path for path in sizes if bool(layout.annotator_of(path)) == are_sets]
        manifest.files |= dict(zip(paths, concurrently(describe, paths), strict=True))
    for path in sizes:
        keys = layout.table_file(layout.KEYS, name := layout.name_of(path))
        if path.startswith(f"{layout.DOCUMENTS}/") and name != layout.PLACEHOLDER and keys not in sizes:
            raise damaged(folder, keys, "the file is missing")
    return manifest


def damaged(folder: Folder, path: str, cause: str) -> BionerError:
    remedy = "delete it, and it is made again" if layout.annotator_of(path) else "restore it from a backup"
    return BionerError(f"{folder.path(path)}: {cause}, and a store of format 1 cannot be repaired; {remedy}")


def _settings(description: dict[str, Any]) -> SetSettings:
    given, silver = description["settings"], None
    if description["method"] == "harmonised":
        silver = SilverSettings(tuple(given["from"]), given["method"], given["votes"], given["boundary_votes"])
    # An import without files stands for those that format 1 kept no record of.
    imports = (ImportSettings(()),) if description["method"] == "imported" else ()
    return SetSettings(
        description["method"],
        description["fingerprint"],
        imports=imports,
        silver=silver,
        has_own_concept_confidences=bool(silver),
        has_runners_up=not imports,
    )


def _described(folder: Folder, path: str, size: int, manifest: Manifest) -> StoredFile:
    if not path.endswith(".parquet"):
        return StoredFile(path, size, 0, "")
    length = int.from_bytes(folder.files.tail(folder.path(path), 8)[:4], "little") + 8
    metadata = pq.read_metadata(pa.BufferReader(folder.files.tail(folder.path(path), length)))
    if not layout.annotator_of(path) or layout.name_of(path) == layout.PLACEHOLDER:
        return StoredFile(path, size, metadata.num_rows, "")
    if not (documents := manifest.files.get(missing := layout.table_file(layout.DOCUMENTS, layout.name_of(path)))):
        raise damaged(folder, missing, "the file is missing")
    footer = json.loads((metadata.metadata or {})[FOOTER_KEY])
    coverage = coverage_in(footer)
    facts = SetFacts(
        tuple(coverage.documents),
        coverage.count(documents.rows),
        coverage.is_complete,
        footer["revision"],
        footer["inputs"],
    )
    return StoredFile(path, size, metadata.num_rows, "", facts=facts)
