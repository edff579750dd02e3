"""Bring input files into a store: find those that are new, read them, and rank their records against the store's."""

import time
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from bioner.formats.names import nlm_release
from bioner.ingest.failed_files import settle_failed_files
from bioner.ingest.listing import Listing, list_inputs
from bioner.ingest.pending import Pending, options_of_moved_folders, pending_inputs, with_moved_inputs
from bioner.ingest.pmc_inventory import article_of
from bioner.ingest.ranking import rank
from bioner.ingest.reading import read_inputs
from bioner.ingest.refusals import refuse_mass_removal, refuse_name_clashes, refuse_own_export
from bioner.store import layout, quarantine
from bioner.store.ledger import read_ledger, sources_of
from bioner.store.quarantine import Failure
from bioner.store.settings import InputSettings
from bioner.store.staging import Outcome, total_counts
from bioner.store.transaction import Transaction
from bioner.tables import is_among, rows_among, rows_without


@dataclass(frozen=True)
class FileCounts:
    found: int
    read: int
    already_in: int
    skipped: int
    failed: int


@dataclass(frozen=True)
class RecordCounts:
    read: int
    added: int
    replaced: int
    superseded: int
    quarantined: int


@dataclass(frozen=True)
class IngestResult:
    files: FileCounts
    records: RecordCounts
    deletions: int
    removed: int
    text_unchanged: int
    members_skipped: int
    # Imported mentions whose text has changed, and rows of own text whose id a published record has taken.
    quarantined_by_update: int
    documents_in_store: int
    # The first of the files that could not be read. The quarantine has them all.
    failures: list[Failure]
    seconds: float
    records_per_second: float


def ingest(change: Transaction, arguments: Sequence[str], given: InputSettings, allow_removals: bool) -> IngestResult:
    started, manifest = time.monotonic(), change.manifest
    listing = list_inputs(arguments, given, manifest.inputs, change.folder)
    refuse_own_export(change, listing)
    stored_ledger = read_ledger(change.store)
    ledger = with_moved_inputs(change, listing, stored_ledger)
    if ledger is not stored_ledger and (moved := options_of_moved_folders(listing, ledger, manifest.inputs)):
        change.notes += [
            f"{folder} has files that the store knows, so it is read with their options." for folder in moved
        ]
        listing = list_inputs(arguments, given, manifest.inputs | moved, change.folder)
        ledger = with_moved_inputs(change, listing, ledger)
    pending = pending_inputs(listing, ledger, given, manifest.generation + 1)
    outcomes, read = read_inputs(change, pending.inputs, listing)
    failed = rows_without(pending.inputs.select(["path"]), read["path"], "path")["path"]
    counts = total_counts(outcomes)

    unlisted, withdrawn = _withdrawn(listing, ledger, pending, read, failed)
    if len(read) or len(unlisted):
        gone = pa.chunked_array([*read["path"].chunks, *unlisted.chunks], pa.string())
        _settle_records(change, pa.chunked_array([*sources_of(rows_among(ledger, gone, "path")).chunks], pa.string()))
        ledger = pa.concat_tables([rows_without(ledger, gone, "path"), read])
    baseline_year = max([manifest.baseline_year, *_whole_baselines(listing, ledger, failed)])
    if any(outcome.files for outcome in outcomes) or len(withdrawn) or baseline_year > manifest.baseline_year:
        documents = change.store.document_count()
        ranked, clashes = rank(change, outcomes, withdrawn, baseline_year)
        refuse_name_clashes(change, clashes, listing, ledger)
        if listing.inventories and not allow_removals:
            refuse_mass_removal(listing, ranked["removed_with_input"], documents)
        counts.update(ranked)
    else:
        change.take(outcomes)
    if ledger is not stored_ledger:
        change.put(change.staging("ingest").write_table(layout.LEDGER, ledger))
    # Options with which nothing could be read were a mistake.
    if len(read) or not len(failed):
        manifest.inputs |= {place: own for place, own in listing.given.items() if own != InputSettings()}
    settle_failed_files(change, listing)
    failures = quarantine.failures_in(change.staging(), outcomes)
    return _result(change, listing, len(pending.inputs), counts, failures, time.monotonic() - started)


def _withdrawn(
    listing: Listing, ledger: pa.Table, pending: Pending, read: pa.Table, failed: pa.ChunkedArray
) -> tuple[pa.ChunkedArray, pa.Array]:
    """The inputs that an inventory no longer lists, and the sources whose earlier records go."""
    unlisted = []
    # An article keeps its old version until the new one could be read.
    waiting = set(map(article_of, failed.to_pylist()))
    for bucket in listing.inventories:
        articles = ledger["path"].filter(pc.starts_with(ledger["path"], f"{bucket}/PMC"))
        gone = articles.filter(pc.invert(is_among(articles, listing.inputs["path"])))
        unlisted += [path for path in gone.to_pylist() if article_of(path) not in waiting]
    inventoried = pending.inputs["path"].filter(pending.inputs["versions"].is_valid())
    renewed = pa.chunked_array([*inventoried.chunks, *pending.with_new_ids.chunks], pa.string())
    paths = pa.chunked_array([pa.array(unlisted, pa.string()), *renewed.filter(is_among(renewed, read["path"])).chunks])
    sources = sources_of(rows_among(ledger.select(["path", "source"]), paths, "path"))
    return pa.chunked_array([unlisted], pa.string()), sources.combine_chunks()


def _settle_records(change: Transaction, sources: pa.ChunkedArray) -> None:
    """What the quarantine says of an input's records is replaced when that input is read again."""
    subjects = pa.chunked_array([list(quarantine.subjects_of(change.store, quarantine.RECORDS))], pa.string())
    settled = subjects.filter(is_among(subjects, sources)).to_pylist()
    change.take([Outcome(parts=quarantine.stage_problems(change.staging(), quarantine.RECORDS, [], settled))])


def _whole_baselines(listing: Listing, ledger: pa.Table, failed: pa.ChunkedArray) -> list[int]:
    def is_whole(files: Collection[str]) -> bool:
        return len(rows_without(rows_among(ledger, files, "path"), failed, "path")) == len(set(files))

    return [
        release[0] for files in listing.baselines if files and (release := nlm_release(files[0])) and is_whole(files)
    ]


def _result(
    change: Transaction, listing: Listing, pending: int, counts: Counter[str], failures: list[Failure], seconds: float
) -> IngestResult:
    listed = len(listing.inputs)
    return IngestResult(
        FileCounts(
            listed + listing.skipped,
            counts["read"],
            listed - pending,
            counts["skipped"] + listing.skipped,
            counts["failed"],
        ),
        RecordCounts(
            counts["records"] + counts["rejected"],
            counts["added"],
            counts["replaced"],
            counts["superseded"],
            counts["rejected"],
        ),
        deletions=counts["deletions"],
        removed=counts["removed"],
        text_unchanged=counts["text_unchanged"],
        members_skipped=counts["members_skipped"],
        quarantined_by_update=counts["lost"],
        documents_in_store=change.store.document_count(),
        failures=failures,
        seconds=round(seconds, 2),
        records_per_second=round(counts["records"] / seconds, 1),
    )
