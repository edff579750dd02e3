"""The ledger of the inputs that are in a store, and the quarantine's account of those that are not."""

import pyarrow as pa
import pyarrow.compute as pc

from bioner import schema
from bioner.formats.names import MEMBER_MARK
from bioner.store.layout import LEDGER, QUARANTINE, Store, shard_file

LEDGER_SCHEMA = pa.schema([("path", pa.string()), ("stamp", pa.string())])
QUARANTINED_INPUTS = shard_file(QUARANTINE, "inputs")


def read_ledger(store: Store) -> pa.Table:
    return store.read_optional(LEDGER, LEDGER_SCHEMA)


def not_in(inputs: pa.Table, done: pa.Table) -> pa.Table:
    """The inputs whose path is not in `done`, or is there with another stamp."""
    stamps = done["stamp"].take(pc.index_in(inputs["path"], done["path"]))
    return inputs.filter(pc.fill_null(pc.not_equal(inputs["stamp"], stamps), True))


def without_paths(table: pa.Table, paths: pa.ChunkedArray | pa.Array) -> pa.Table:
    return table.filter(pc.invert(pc.is_in(table["path"], paths)))


def updated_quarantine(store: Store, tried: pa.ChunkedArray | pa.Array, new_rows: pa.Table) -> pa.Table:
    """What was said of an input is replaced when that input is read again."""
    old = store.read_optional(QUARANTINED_INPUTS, schema.QUARANTINE)
    inputs = pc.list_element(pc.split_pattern(old["source"], MEMBER_MARK, max_splits=1), 0)
    is_stale = pc.or_(pc.is_in(inputs, tried), pc.is_in(old["source"], tried))
    return pa.concat_tables([old.filter(pc.invert(is_stale)), new_rows])
