"""Keep Delta tables of a store's documents, one set's mentions, and the concepts, each by one commit a run.

Each table notes in its own log which run it has reached. So an export that stopped between two tables goes on where
each of them is.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import takewhile

import pyarrow as pa
import pyarrow.compute as pc
from deltalake import CommitProperties, DeltaTable, Transaction, write_deltalake
from deltalake.exceptions import DeltaError

from bioner import schema
from bioner.engine.in_process import engine_for
from bioner.engine.interface import Engine, Shared, shard_groups
from bioner.errors import BionerError, UsageError
from bioner.io.folder import Folder
from bioner.store import changes, layout
from bioner.store.files import read_table
from bioner.store.shards import Shard
from bioner.store.snapshot import Snapshot
from bioner.tables import is_among, packed, rows_among, unpacked
from bioner.tasks.export import ExportedShards, ExportResult
from bioner.tasks.export_folder import ExportFolder, heading_of
from bioner.tasks.export_parts import ExportSettings

# The changed rows are gathered on the driver. If there are more, as after a new baseline, a table is written anew.
MOST_MERGED_DOCUMENTS, MOST_MERGED_BYTES = 500_000, 128 << 20
_RUN_KEY = "bioner_run"
_Rows = Callable[[Shard], pa.Table]


def export_delta(
    engine: Engine, store: Snapshot, annotator: str, folder: Folder, settings: ExportSettings
) -> ExportResult:
    store.require_current(annotator)
    if settings != ExportSettings("delta", entity_types=[]):
        raise UsageError(
            "Delta tables hold the whole set, and follow its changes by themselves; give only --annotator and --out"
        )
    if store.manifest.format_version == 1:
        raise BionerError(
            f"{store.folder.root}: a store of format 1 has no change feed; run any command that writes first"
        )
    out = ExportFolder(folder)
    out.claim(store, annotator, "delta", "")
    out.write_summary(heading_of(store, annotator, {"format": "delta"}), [])
    lake = _Lake(engine, store, folder, annotator)
    try:
        documents = lake.update("documents", schema.DOCUMENTS, Shard.read_documents, None)
        lake.replace_concepts()
        mentions = lake.update("mentions", schema.ANNOTATIONS, partial(_mentions_of, annotator), annotator)
    except DeltaError as error:
        raise BionerError(
            f"{folder.root}: the Delta tables could not be updated ({' '.join(str(error).split())[:300]})"
        ) from error
    return ExportResult(
        annotator, folder.root, store.manifest.run, settings, ExportedShards(0, 0), documents, mentions, 0, {}
    )


@dataclass(frozen=True)
class _Lake:
    engine: Engine
    store: Snapshot
    folder: Folder
    annotator: str

    def update(self, name: str, columns: pa.Schema, rows_of: _Rows, annotator: str | None) -> int:
        """Returns the number of rows written. `annotator` says which rows of the feed concern this table."""
        table, reached = self._open(name)
        if reached == _number_of(self.store.manifest.run):
            return 0
        doc_ids = self._changed_since(reached, annotator) if reached is not None else None
        if table is None or doc_ids is None:
            return self._overwrite(name, columns, map(rows_of, self.store.shards()))
        if not len(doc_ids):
            return 0
        shards = self.store.shards()
        engine = engine_for(self.engine, sum(shard.size for shard in shards))
        parts = engine.map(
            "fetching", partial(_changed_rows, rows_of, engine.share(doc_ids)), shard_groups(engine, shards)
        )
        rows = pa.concat_tables([columns.empty_table(), *(unpacked(own) for own in parts if own)])
        # A row with `outdated` matches a document's old rows, and deletes them. The others match nothing, and are new.
        source = pa.concat_tables([rows, pa.table({"outdated": doc_ids})], promote_options="default")
        merge = table.merge(source, "old.doc_id = new.outdated", "new", "old", commit_properties=self._mark())
        merge.when_matched_delete().when_not_matched_insert_all(
            "new.outdated IS NULL", except_cols=["outdated"]
        ).execute()
        return len(rows)

    def replace_concepts(self) -> None:
        if self._open("concepts")[1] != _number_of(self.store.manifest.run):
            files = self.store.files_in(layout.CONCEPTS)
            self._overwrite("concepts", schema.CONCEPTS, (read_table(self.store.folder, file) for file in files))

    def _changed_since(self, reached: int, annotator: str | None) -> pa.Array | None:
        """None if the feed cannot tell, or if so much has changed that merging does not pay."""
        manifest, count = self.store.manifest, max(self.store.document_count(), 1)
        if not _number_of(manifest.changes_since) <= reached <= _number_of(manifest.run):
            return None
        size = sum(
            file.size for file in self.store.files_in(layout.set_folder(annotator) if annotator else layout.DOCUMENTS)
        )
        doc_ids = pa.array([], pa.string())
        for file in self.store.files_in(layout.CHANGES):
            if _number_of(changes.run_of(file)) > reached:
                rows = read_table(self.store.folder, file, ["doc_id", "annotator"])
                is_ours = is_among(rows["annotator"], [annotator]) if annotator else rows["annotator"].is_null()
                doc_ids = pa.chunked_array([doc_ids, *rows["doc_id"].filter(is_ours).chunks]).unique()
                if len(doc_ids) > MOST_MERGED_DOCUMENTS or len(doc_ids) * size > MOST_MERGED_BYTES * count:
                    return None
        return doc_ids

    def _overwrite(self, name: str, columns: pa.Schema, tables: Iterator[pa.Table]) -> int:
        """One shard at a time passes through the driver."""
        sizes, failures = [], []

        def batches() -> Iterator[pa.RecordBatch]:
            try:
                for table in tables:
                    sizes.append(len(table))
                    yield from table.cast(columns).to_batches()
            except (BionerError, OSError) as error:
                failures.append(error)
                raise

        stream = pa.RecordBatchReader.from_batches(columns, batches())
        try:
            write_deltalake(
                self.folder.path(name),
                stream,
                mode="overwrite",
                storage_options=self._storage(),
                commit_properties=self._mark(),
            )
        except DeltaError:
            if failures:  # deltalake would bury the store's own message, and its remedy, under its own
                raise failures[0] from None
            raise
        return sum(sizes)

    def _open(self, name: str) -> tuple[DeltaTable | None, int | None]:
        """The table, and the run that it has reached. That is unknown if someone has restored an earlier version."""
        if not self.folder.names(f"{name}/_delta_log"):
            return None, None
        table = DeltaTable(self.folder.path(name), storage_options=self._storage())
        if (reached := table.transaction_version(self._application)) is None:
            raise BionerError(f"{self.folder.path(name)}: this export did not write that table; move it away")
        # A restore brings back old rows, but leaves the table's note of its run as it is.
        since_ours = takewhile(lambda commit: _RUN_KEY not in commit, table.history())
        return table, None if any(commit.get("operation") == "RESTORE" for commit in since_ours) else reached

    @property
    def _application(self) -> str:
        return f"bioner-{self.store.manifest.store_id}-{self.annotator}"

    def _mark(self) -> CommitProperties:
        run = self.store.manifest.run
        return CommitProperties({_RUN_KEY: run}, app_transactions=[Transaction(self._application, _number_of(run))])

    def _storage(self) -> dict[str, str] | None:
        if self.folder.is_local:
            return None
        from bioner.io.s3 import connection_settings

        return connection_settings(self.folder.s3.endpoint)


def _number_of(run: str) -> int:
    """Delta counts an application's progress in 63 bits: the run's time, from the year's last two digits on."""
    return int(re.sub(r"\D", "", run.partition("Z")[0])[2:] or 0)


def _mentions_of(annotator: str, shard: Shard) -> pa.Table:
    file = shard.read_set(annotator)
    return file.table if file else schema.ANNOTATIONS.empty_table()


def _changed_rows(rows_of: _Rows, doc_ids: Shared[pa.Array], shards: Sequence[Shard]) -> list[bytes]:
    touched = (shard for shard in shards if pc.any(is_among(shard.read_ids()["doc_id"], doc_ids.value)).as_py())
    return [packed(rows_among(rows_of(shard), doc_ids.value)) for shard in touched]
