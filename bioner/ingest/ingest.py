"""Bring input files into a store: stage them, plan the change, commit it."""

import time
from collections import Counter
from dataclasses import asdict, replace
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bioner import schema
from bioner.formats.names import nlm_release
from bioner.ingest import ledger
from bioner.ingest.input_files import reading_tasks
from bioner.ingest.journal import Journal
from bioner.ingest.listing import InputOptions, Listing
from bioner.ingest.pmc_inventory import article_of
from bioner.ingest.ranking import plan
from bioner.ingest.staging import OUTCOMES, RECEIPTS, Receipt, stage
from bioner.store.layout import LEDGER, STAGING, Store, concurrently
from bioner.store.writer import Writer

_FAILURES_SHOWN = 20


def ingest(writer: Writer, listing: Listing, options: InputOptions) -> dict[str, Any]:
    started, store = time.monotonic(), writer.store
    state, journal, done = store.state(), Journal(store), ledger.read_ledger(store)
    pending = ledger.not_in(listing.inputs, done)
    receipts = _stage(writer, pending, listing, options)
    outcomes = _joined(store, receipts, "outcomes", OUTCOMES)
    quarantined = _joined(store, receipts, "quarantine", schema.QUARANTINE)
    failed = outcomes.filter(pc.field("outcome") == "failed")["path"]
    succeeded = ledger.without_paths(outcomes, failed)

    withdrawn = _withdrawn(listing, done, succeeded, failed)
    done = pa.concat_tables(
        [ledger.without_paths(done, _both(withdrawn, succeeded["path"])), succeeded.select(["path", "stamp"])]
    )
    baseline_year = max([state.baseline_year, *_whole_baselines(listing, done, failed)])
    staged = {shard: keys for receipt in receipts for shard, keys in receipt.shards.items()}
    counts = sum((Counter(receipt.counts) for receipt in receipts), Counter())

    if len(outcomes) or len(withdrawn) or baseline_year > state.baseline_year:
        journal.discard()
        filtered: list[str] = []
        if staged or len(withdrawn) or baseline_year > state.baseline_year:
            filtered, verdicts = plan(writer.engine, journal, staged, withdrawn, baseline_year)
            counts.update(verdicts)
        journal.write_file(LEDGER, done)
        tried = _both(withdrawn, outcomes["path"])
        journal.write_file(ledger.QUARANTINED_INPUTS, ledger.updated_quarantine(store, tried, quarantined))
        writer.about_to_change()
        journal.commit(
            replace(state, generation=state.generation + 1, baseline_year=baseline_year), list(staged), filtered
        )
        journal.apply(writer.engine)

    fates = Counter(outcomes["outcome"].to_pylist())
    failures = quarantined.filter(pc.is_in(quarantined["source"], failed)).sort_by("source")[:_FAILURES_SHOWN]
    seconds = time.monotonic() - started
    writer.summary["ingest"] = summary = {
        "settings": {**asdict(options.reading), "licenses": options.licenses},
        "files": {
            "found": len(listing.inputs) + listing.skipped,
            "read": fates["read"],
            "already_in": len(listing.inputs) - len(pending),
            "skipped": fates["skipped"] + listing.skipped,
            "failed": fates["failed"],
        },
        "records": {
            "read": counts["records"] + counts["rejected"],
            **{name: counts[name] for name in ("added", "replaced", "superseded")},
            "quarantined": counts["rejected"],
        },
        **{name: counts[name] for name in ("deletions", "removed", "text_unchanged", "members_skipped")},
        "quarantined_by_update": counts["lost"],
        "documents_in_store": store.document_count(),
        "failures": failures.select(["source", "reason"]).to_pylist(),
        "seconds": round(seconds, 2),
        "records_per_second": round(counts["records"] / seconds, 1),
    }
    return summary


def _stage(writer: Writer, pending: pa.Table, listing: Listing, options: InputOptions) -> list[Receipt]:
    store = writer.store
    generation = store.state().generation + 1
    receipts, remaining = _earlier_receipts(store, generation, pending, options)
    tasks = reading_tasks(remaining, listing, writer.engine.cores) if len(remaining) else []
    return receipts + writer.engine.map("reading", partial(stage, store, generation, options), tasks)


def _earlier_receipts(
    store: Store, generation: int, pending: pa.Table, options: InputOptions
) -> tuple[list[Receipt], pa.Table]:
    """What an interrupted run staged that is still wanted as it is, and the inputs that this leaves."""
    settings_file = f"{STAGING}/options.json"
    if not len(pending) or not store.exists(settings_file) or store.read_json(settings_file) != repr(options):
        store.delete_folder(STAGING)
        if len(pending):
            store.write_json(settings_file, repr(options))
    found = [Receipt(**content) for content in store.read_json_folder(RECEIPTS).values()]
    found = [receipt for receipt in found if receipt.generation == generation]
    tables = concurrently(lambda receipt: store.read_table(receipt.file("outcomes")), found)
    outcomes = pa.concat_tables([OUTCOMES.empty_table(), *tables])
    places = pc.index_in(outcomes["path"], pending["path"])
    is_good = pc.and_(
        pc.equal(outcomes["stamp"], pending["stamp"].take(places)), pc.not_equal(outcomes["outcome"], "failed")
    )
    rows = pc.if_else(pc.fill_null(is_good, False), places, -1).to_numpy()

    kept, taken = [], np.zeros(len(pending), bool)
    for receipt, own in zip(found, np.split(rows, np.cumsum([len(table) for table in tables])), strict=False):
        # A task that ran twice has left two receipts for the same inputs.
        if (own >= 0).all() and not taken[own].any():
            kept.append(receipt)
            taken[own] = True
    return kept, pending.filter(~taken)


def _joined(store: Store, receipts: list[Receipt], content: str, columns: pa.Schema) -> pa.Table:
    tables = concurrently(lambda receipt: store.read_table(receipt.file(content)), receipts)
    return pa.concat_tables([columns.empty_table(), *tables])


def _withdrawn(listing: Listing, done: pa.Table, succeeded: pa.Table, failed: pa.ChunkedArray) -> pa.Array:
    """The inputs whose earlier records go: those that an inventory no longer lists, or lists with new content."""
    gone = []
    # An article keeps its old version until the new one could be read.
    waiting = set(map(article_of, failed.to_pylist()))
    for bucket in listing.inventories:
        unlisted = ledger.without_paths(
            done.filter(pc.starts_with(done["path"], f"{bucket}/PMC")), listing.inputs["path"]
        )
        gone += [path for path in unlisted["path"].to_pylist() if article_of(path) not in waiting]
    fetched = succeeded.filter(succeeded["inventoried"])["path"]
    return _both(pa.array(gone, pa.string()), fetched.filter(pc.is_in(fetched, done["path"])))


def _whole_baselines(listing: Listing, done: pa.Table, failed: pa.ChunkedArray) -> list[int]:
    usable = ledger.without_paths(done, failed)["path"]
    return [
        release[0]
        for files in listing.baselines
        if files and (release := nlm_release(files[0])) and pc.all(pc.is_in(pa.array(files), usable)).as_py()
    ]


def _both(first: pa.Array, second: pa.ChunkedArray) -> pa.Array:
    return pa.concat_arrays([first, *second.chunks])
