"""A folder of terminologies: one index of them all, in Arrow files that each worker maps into memory."""

import hashlib
import json
import shutil
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bioner.errors import BionerError
from bioner.formats.lexicons.concept import Concept
from bioner.linking.keys import KEYS_VERSION
from bioner.linking.name_index import NameIndex
from bioner.linking.sources import INDEX_FOLDER, INDEX_TABLES, MANIFEST, index_files
from bioner.linking.vocabulary import Vocabulary

_FORMAT = f"1.{KEYS_VERSION}"


def write_terminologies(concepts: Iterable[Concept], sources: Sequence[dict[str, Any]], folder: Path) -> dict[str, int]:
    """`sources` says where each terminology came from, in which version and on what terms. Counts concepts by type."""
    vocabulary = Vocabulary.of(concepts)
    names = vocabulary.names
    tables = [
        vocabulary.concepts,
        # The last start has no key of its own.
        pa.table({"key": np.append(names.keys, 0), "start": names.starts}),
        pa.table({"check": names.check, "concept": names.concept, "evidence": names.evidence}),
    ]
    unfinished = folder / f".{INDEX_FOLDER}"
    shutil.rmtree(unfinished, ignore_errors=True)
    unfinished.mkdir(parents=True)
    files = {}
    for name, table in zip(INDEX_TABLES, tables, strict=True):
        with pa.ipc.new_file(str(unfinished / name), table.schema) as writer:
            writer.write_table(table)
        files[name] = _digest(unfinished / name)
    counted = pc.value_counts(vocabulary.concepts["entity_type"].drop_null()).to_pylist()
    counts = dict(sorted((row["values"], row["counts"]) for row in counted))
    manifest = {"format": _FORMAT, "concepts": counts, "sources": sources, "sha256": files}
    (unfinished / MANIFEST).write_text(json.dumps(manifest, indent=1) + "\n", "utf-8")
    # Files are replaced and not rewritten, so a process that has the old ones mapped goes on undisturbed.
    shutil.rmtree(folder / INDEX_FOLDER, ignore_errors=True)
    unfinished.rename(folder / INDEX_FOLDER)
    return counts


def open_terminologies(folder: Path) -> tuple[Vocabulary, dict[str, int]]:
    """Also gives the number of concepts of each type."""
    manifest_file, *files = index_files(folder)
    remedy = f"`bioner download terminologies --out {folder}`"
    if not manifest_file.is_file():
        raise BionerError(f"{folder}: it holds no index of terminologies; make one with {remedy}, or give TYPE=FILE")
    try:
        manifest = json.loads(manifest_file.read_bytes())
        if manifest["format"] != _FORMAT:
            raise BionerError(f"{folder}: another version of bioner built this index; build it again with {remedy}")
        concepts, keys, entries = (pa.ipc.open_file(pa.memory_map(str(file))).read_all() for file in files)
        concepts.validate(full=False)
        columns = (column.to_numpy() for column in entries.columns)
        names = NameIndex(keys["key"].to_numpy()[:-1], keys["start"].to_numpy(), *columns)
        return Vocabulary(concepts, names), dict(manifest["concepts"])
    except (OSError, ValueError, KeyError, TypeError) as error:
        cause = " ".join(str(error).split())[:200]
        raise BionerError(f"{folder}: its index is damaged ({cause}); build it again with {remedy}") from error


def sources_of(folder: Path) -> list[dict[str, Any]] | None:
    """What the index there was built from, if it can be used."""
    try:
        open_terminologies(folder)
    except BionerError:
        return None
    return json.loads(index_files(folder)[0].read_bytes()).get("sources")


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
