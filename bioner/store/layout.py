"""Where everything in a store lies. docs/store.md describes the format."""

import re

from bioner.errors import UsageError

FORMAT_VERSION = 2

# What readers see.
SUCCESS = "_SUCCESS"
DOCUMENTS = "documents"
ANNOTATIONS = "annotations"
CONCEPTS = "concepts"
CHANGES = "changes"
QUARANTINE = "quarantine"
RUNS = "runs"
# A file without rows, which lets readers open a table that has no other file.
PLACEHOLDER = "empty"

# Bookkeeping.
FORMAT_FILE = "_store.json"
MANIFESTS = MANIFEST, MANIFEST_COPY = ("_manifest.json.gz", "_manifest.copy.json.gz")
JOURNAL = "_journal.json.gz"
LOCK = "_lock"
STAGING = "_staging"
KEYS = "_keys"
LEDGER = "_ledger/inputs.parquet"
EARLIER_VERSIONS = "_versions"
QUARANTINE_SUBJECTS = "_quarantine"
RESOURCES = "_resources"
STRAYS = "_strays"
SET_DESCRIPTION = "_annotator.json"
SET_STATISTICS = "_statistics.json"
# In the folder of an export, not of a store.
EXPORT_SUMMARY = "_export.json"
EXPORT_RECEIPTS = "_receipts"

TABLES = (DOCUMENTS, ANNOTATIONS, CONCEPTS, CHANGES, QUARANTINE)
# The folders whose files the manifest lists.
LISTED_FOLDERS = (*TABLES, KEYS, "_ledger", EARLIER_VERSIONS, QUARANTINE_SUBJECTS, RESOURCES)

_SET_PREFIX = f"{ANNOTATIONS}/annotator="
_ANNOTATOR_NAME = re.compile(r"[A-Za-z][A-Za-z0-9_.-]{0,63}")


def table_file(folder: str, name: str) -> str:
    return f"{folder}/{name}.parquet"


def name_of(path: str) -> str:
    """The name that `table_file` was given. In a table with a file for each shard, that is the shard's name."""
    return path.rpartition("/")[2].removesuffix(".parquet")


def set_folder(annotator: str) -> str:
    if not _ANNOTATOR_NAME.fullmatch(annotator):
        raise UsageError(f"{annotator!r} cannot name an annotator: use a letter, then letters, digits, _ . or -")
    return _SET_PREFIX + annotator


def annotator_of(path: str) -> str | None:
    """The set in whose folder this file lies."""
    return path.removeprefix(_SET_PREFIX).partition("/")[0] if path.startswith(_SET_PREFIX) else None
