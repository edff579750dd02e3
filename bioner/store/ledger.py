"""The ledger of the inputs that a store has read."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bioner.formats.table import Origin
from bioner.store import layout
from bioner.store.files import read_table
from bioner.store.keys import inputs_of
from bioner.store.snapshot import Snapshot
from bioner.tables import with_all_columns, with_columns

# Raise it when the readers of PubMed or JATS fill a new column. Such inputs are then read once more.
READER_VERSION = 2
# In `options`: the file was read before the ledger kept them.
UNKNOWN_OPTIONS = "?"

LEDGER = pa.schema(
    [
        ("path", pa.string()),
        # Changes when the content may have: the size with the time of change or the ETag.
        ("stamp", pa.string()),
        ("size", pa.int64()),
        # A digest of the content and of what the name says. Null in a PMC bucket, whose files never move.
        ("identity", pa.string()),
        # What its records give as their source, where that is not `path`: a moved file's first path, for instance.
        ("source", pa.string()),
        # The options that it was read with, as JSON. Null if none of them makes a difference to it.
        ("options", pa.string()),
        ("skipped", pa.bool_()),
        # Its records rank by the ingest that first read this content.
        ("generation", pa.int32()),
        ("reader_version", pa.int8()),
    ]
)


def read_ledger(store: Snapshot) -> pa.Table:
    file = store.manifest.files.get(layout.LEDGER)
    return read_table(store.folder, file) if file else LEDGER.empty_table()


def sources_of(ledger: pa.Table) -> pa.ChunkedArray:
    return pc.coalesce(ledger["source"], ledger["path"])


def inputs_in_keys(keys: pa.Table) -> pa.Table:
    """Each input's `path`, with the highest `generation` and the lowest `origin` of its records."""
    return _by_input(
        pa.table({"path": inputs_of(keys["source"]), "generation": keys["generation"], "origin": keys["origin"]})
    )


def rebuilt_ledger(inputs: Sequence[pa.Table], stamps: pa.Table | None = None) -> pa.Table:
    """From what `inputs_in_keys` gave for every shard, and from format 1's table of paths and stamps if there is one.

    Published records are read once more, as they may have columns to fill.
    """
    columns = pa.schema([("path", pa.string()), ("generation", pa.int32()), ("origin", pa.int8())])
    known = _by_input(pa.concat_tables([columns.empty_table(), *inputs]))
    ledger = known.select(["path"]) if stamps is None else stamps
    rows = pc.index_in(ledger["path"], known["path"])
    # A file without any key has lost all its records to better ones, and would lose them again.
    is_published = pc.greater_equal(known["origin"].take(rows), int(Origin.PUBLISHED)).fill_null(False)
    return with_all_columns(
        with_columns(
            ledger,
            options=pc.if_else(is_published, None, UNKNOWN_OPTIONS),
            skipped=pc.is_null(rows),
            generation=known["generation"].take(rows).fill_null(0),
            reader_version=np.where(is_published, READER_VERSION - 1, READER_VERSION),
        ),
        LEDGER,
    )


def _by_input(table: pa.Table) -> pa.Table:
    grouped = table.group_by("path", use_threads=False).aggregate([("generation", "max"), ("origin", "min")])
    return grouped.rename_columns({"generation_max": "generation", "origin_min": "origin"})
