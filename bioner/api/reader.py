"""The methods of `Store` that only read it."""

import itertools
from collections.abc import Iterator
from contextlib import AbstractContextManager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from bioner.api.arguments import Labels, Names, PathLike, Paths, gold_of, names_of
from bioner.engine.interface import Engine
from bioner.errors import BionerError, UsageError
from bioner.io.addresses import S3Options, absolute, local_path
from bioner.io.folder import Folder
from bioner.schema import Mention
from bioner.store import layout
from bioner.store.shards import TEXT_COLUMNS
from bioner.store.snapshot import Snapshot, reading
from bioner.tasks.status import Status, store_status

if TYPE_CHECKING:
    import pyarrow.dataset as ds

    from bioner.scoring.evaluation import Evaluation
    from bioner.tasks.export import ExportResult


class StoreReader:
    def __init__(
        self, path: PathLike, spark: Any = None, *, cores: int | None = None, s3_endpoint: str | None = None
    ) -> None:
        """`spark` is a SparkSession of yours, which is used and never stopped. Without one, a command that has work
        for Spark starts a local one on `cores` cores, and stops it again."""
        self._spark, self._cores, self._s3_endpoint = spark, cores, s3_endpoint
        self._folder = Folder(absolute(str(path)), S3Options(s3_endpoint or self._s3a_endpoint([str(path)])))

    @property
    def path(self) -> str:
        return self._folder.root

    def documents(self) -> "ds.Dataset":
        """An error unless the store is whole. Read it before the next run, which may replace its files."""
        with reading(self._folder) as store:
            return _dataset(store, layout.DOCUMENTS)

    def mentions(self, annotator: str = "bioner") -> "ds.Dataset":
        """Like `documents`, and also an error if the set is behind them."""
        with reading(self._folder) as store:
            store.require_current(annotator)
            return _dataset(store, layout.set_folder(annotator))

    def concepts(self) -> "ds.Dataset":
        with reading(self._folder) as store:
            return _dataset(store, layout.CONCEPTS)

    def changes(self) -> "ds.Dataset":
        with reading(self._folder) as store:
            return _dataset(store, layout.CHANGES)

    def status(self) -> Status:
        if not self._folder.exists(layout.SUCCESS):
            return store_status(Snapshot.open(self._folder), finished=False)
        with reading(self._folder) as store:
            return store_status(store)

    def show(self, annotator: str = "bioner", sentences: int = 5) -> list[tuple[str, list[Mention]]]:
        """The first sentence with a mention in each of the first documents, with offsets into that sentence."""
        with reading(self._folder) as store:
            store.settings_of(annotator)
            return list(itertools.islice(_tagged_sentences(store, annotator), sentences))

    def evaluate(
        self,
        annotator: Names = "bioner",
        *,
        gold: Paths | None = None,
        against: str | None = None,
        match: str = "exact",
        types: Names = (),
        label: Labels = None,
        alternatives: Paths = (),
        trained_on: Paths = (),
        cores: int | None = None,
    ) -> "Evaluation":
        from bioner.tasks.evaluate import against_gold, against_set

        if bool(gold) == bool(against):
            raise UsageError("give either --gold or --against")
        if against and (alternatives or trained_on):
            raise UsageError("--alternatives and --trained-on go with --gold")
        with self._engine("evaluate", cores) as engine, reading(self._folder) as store:
            if against:
                return against_set(engine, store, names_of(annotator), against, match, names_of(types))
            return against_gold(
                engine, store, names_of(annotator), gold_of(gold or (), label, types, alternatives, trained_on), match
            )

    def export(
        self,
        annotator: str = "bioner",
        *,
        format: str,
        out: PathLike,
        since: str | None = None,
        gzip: bool = False,
        types: Names = (),
        min_confidence: float | None = None,
        drop_share: float | None = None,
        ids: PathLike | list[str] | None = None,
        cores: int | None = None,
    ) -> "ExportResult":
        """`ids` is a list of document ids, or a file with one on each line."""
        from bioner.formats.id_lists import read_ids
        from bioner.tasks.export import export
        from bioner.tasks.export_parts import ExportSettings

        settings = ExportSettings(format, gzip, names_of(types), min_confidence, drop_share, since)
        doc_ids = (
            None
            if ids is None
            else read_ids(local_path(ids))
            if isinstance(ids, str | Path)
            else frozenset(map(str, ids))
        )
        if doc_ids is not None and not doc_ids:
            raise UsageError("the list of ids is empty; leave it out to export every document")
        target = self._other_folder(out)
        with self._engine("export", cores) as engine:
            with reading(self._folder) as store:
                if format == "delta" and doc_ids is None:
                    from bioner.tasks.delta_export import export_delta

                    return export_delta(engine, store, annotator, target, settings)
                result = export(engine, store, annotator, target, settings, doc_ids)
            # Only now is it sure that the store did not change meanwhile.
            target.write(layout.SUCCESS, b"")
        return result

    def report(
        self,
        out: PathLike,
        annotator: Names = (),
        *,
        gold: Paths | None = None,
        label: Labels = None,
        cores: int | None = None,
    ) -> str:
        """Write one HTML page, and return its path."""
        from bioner.report.page import check_target, report_page

        file = self._other_folder(out)
        folder, _, name = file.root.rpartition("/")
        target = Folder(folder, file.s3)
        check_target(target, name, self._folder)
        with self._engine("report", cores) as engine, reading(self._folder) as store:
            page = report_page(engine, store, names_of(annotator), gold_of(gold, label) if gold else None)
        target.write(name, page.encode())
        return target.path(name)

    def _other_folder(self, path: PathLike) -> Folder:
        return Folder(absolute(str(path)), S3Options(self._s3a_endpoint([str(path)]) or self._folder.s3.endpoint))

    def _s3a_endpoint(self, addresses: list[str]) -> str | None:
        """None if the store was given an endpoint, which goes before Spark's settings."""
        from bioner.spark.s3a import s3a_endpoint

        return None if self._s3_endpoint else s3a_endpoint(addresses, self._spark, self._cores)

    def _engine(self, command: str, cores: int | None) -> AbstractContextManager[Engine]:
        from bioner.spark.engine import SparkEngine

        return SparkEngine(command, self._folder, cores or self._cores, self._spark)


def _dataset(store: Snapshot, table: str) -> "ds.Dataset":
    import pyarrow.dataset as ds
    from pyarrow import fs

    paths = [
        store.folder.path(path)
        for path in store.manifest.files
        if path.startswith(f"{table}/") and path.endswith(".parquet")
    ]
    if not paths:
        raise BionerError(f"{store.folder.root}: a store of format 1 has no {table}; any command that writes adds them")
    checked = ds.ParquetFileFormat(
        default_fragment_scan_options=ds.ParquetFragmentScanOptions(page_checksum_verification=True)
    )
    if store.folder.is_local:
        return ds.dataset(sorted(paths), format=checked)
    from bioner.io.s3 import connection_settings

    names = {
        "access_key": "access_key_id",
        "secret_key": "secret_access_key",
        "session_token": "session_token",
        "region": "region",
        "endpoint_override": "endpoint_url",
    }
    settings = connection_settings(store.folder.s3.endpoint)
    bucket = fs.S3FileSystem(**{option: settings.get(f"aws_{name}") for option, name in names.items()})
    return ds.dataset([path.removeprefix("s3://") for path in sorted(paths)], format=checked, filesystem=bucket)


def _tagged_sentences(store: Snapshot, annotator: str) -> Iterator[tuple[str, list[Mention]]]:
    from bioner.tasks.fetching import compared_documents
    from bioner.text.sentences import sentences_with_mentions

    for shard in (shard for shard in store.shards() if annotator in shard.sets):
        for document, annotations in compared_documents(
            shard.read_documents(TEXT_COLUMNS), shard.read_sets([annotator])
        ):
            sentences = sentences_with_mentions(document, annotations[annotator].mentions) if annotations else ()
            yield from itertools.islice(((text, mentions) for text, mentions in sentences if mentions), 1)
