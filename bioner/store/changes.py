"""The change feed: which documents, and whose mentions of which documents, each run added, revised or removed.

Tasks stage their rows as parts. At the end, those of one shard are merged, since one run may say two things of one
document, and all are gathered into a few files.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from functools import partial

import pyarrow as pa
import pyarrow.compute as pc

from bioner.engine.in_process import engine_for
from bioner.engine.interface import Engine
from bioner.schema import CHANGES
from bioner.store import layout
from bioner.store.annotation_files import AnnotationFile
from bioner.store.files import read_table
from bioner.store.manifest import StoredFile
from bioner.store.shards import Shard
from bioner.store.staging import Outcome, Staging
from bioner.tables import rows_among

KIND = "changes"
ADDED, REVISED, REMOVED = "added", "revised", "removed"
ROWS_PER_FILE = 1_000_000
_PART = CHANGES.remove(CHANGES.get_field_index("run"))


def change_rows(doc_ids: Collection[str] | pa.ChunkedArray, change: str, annotator: str | None = None) -> pa.Table:
    ids = doc_ids if isinstance(doc_ids, pa.ChunkedArray) else pa.array(sorted(doc_ids), pa.string())
    constants = (pa.repeat(pa.scalar(value, pa.string()), len(ids)) for value in (change, annotator))
    return pa.table([ids, *constants], schema=_PART)


def stage_changes(staging: Staging, shard: str, tables: Iterable[pa.Table]) -> list[StoredFile]:
    table = pa.concat_tables([_PART.empty_table(), *tables])
    return [staging.write_table(f"{KIND}/{shard}", table)] if len(table) else []


def stage_set(
    staging: Staging, shard: Shard, annotator: str, old: AnnotationFile | None, new: AnnotationFile | None
) -> Outcome:
    """Put `new` in the place of `old`, and note for the feed what that changes."""
    doc_ids = shard.read_ids()["doc_id"].to_pylist()
    before, after = (file.coverage.any_among(doc_ids) if file else frozenset() for file in (old, new))
    both = before & after
    revised = _differing(rows_among(old.table, both), rows_among(new.table, both)) if old and new and both else []
    rows = [
        change_rows(ids, change, annotator)
        for ids, change in ((after - before, ADDED), (revised, REVISED), (before - after, REMOVED))
    ]
    outcome = Outcome(parts=stage_changes(staging, shard.name, rows))
    if new:
        outcome.files.append(staging.write_set(annotator, shard.name, new, shard.rows))
    else:
        outcome.removed.append(layout.table_file(layout.set_folder(annotator), shard.name))
    return outcome


def gather_changes(engine: Engine, staging: Staging, run: str, parts: Sequence[StoredFile]) -> list[StoredFile]:
    by_shard = defaultdict(list)
    for part in parts:
        by_shard[part.path].append(part)
    batches: list[list[StoredFile]] = []
    rows = ROWS_PER_FILE
    for _, own in sorted(by_shard.items()):
        if rows >= ROWS_PER_FILE:
            batches.append([])
            rows = 0
        batches[-1] += own
        rows += sum(part.rows for part in own)
    # Rows of the feed pack so well that their bytes understate the work, so each counts for 16 more.
    engine = engine_for(engine, sum(16 * part.rows + part.size for part in parts))
    return engine.map("listing", partial(_merge, staging, run), list(enumerate(batches)))


def run_of(file: StoredFile) -> str:
    return layout.name_of(file.path).rpartition("-")[0]


def _merge(staging: Staging, run: str, batch: tuple[int, list[StoredFile]]) -> StoredFile:
    number, parts = batch
    rows = pa.concat_tables(read_table(staging.folder, part) for part in parts)
    for change in (ADDED, REMOVED):
        rows = rows.append_column(change, pc.equal(rows["change"], change))
    merged = rows.group_by(["annotator", "doc_id"], use_threads=False).aggregate([(ADDED, "any"), (REMOVED, "any")])
    added, removed = merged[f"{ADDED}_any"], merged[f"{REMOVED}_any"]
    # Mentions that went with an old text and came with the new one are revised.
    change = pc.if_else(pc.equal(added, removed), REVISED, pc.if_else(added, ADDED, REMOVED))
    table = pa.table([pa.repeat(run, len(merged)), merged["doc_id"], change, merged["annotator"]], schema=CHANGES)
    return staging.write_table(layout.table_file(layout.CHANGES, f"{run}-{number:05}"), table)


def _differing(old: pa.Table, new: pa.Table) -> list[str]:
    """The documents that have a row in only one of the two tables."""
    if old.equals(new):
        return []
    old_rows, new_rows = _as_strings(old), _as_strings(new)
    lost = old["doc_id"].filter(pc.invert(pc.is_in(old_rows, new_rows)))
    gained = new["doc_id"].filter(pc.invert(pc.is_in(new_rows, old_rows)))
    return list({*lost.unique().to_pylist(), *gained.unique().to_pylist()})


def _as_strings(table: pa.Table) -> pa.ChunkedArray:
    columns = (
        pc.binary_join(column, "\x1f") if pa.types.is_list(column.type) else column.cast(pa.string())
        for column in table.columns
    )
    return pc.binary_join_element_wise(*columns, "\x1e", null_handling="replace", null_replacement="\0")
