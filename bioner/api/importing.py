"""List the files of an import, and hand them to its tasks."""

from collections.abc import Collection
from dataclasses import replace

from bioner.ingest.failed_files import settle_failed_files
from bioner.ingest.input_files import input_batches
from bioner.ingest.listing import list_inputs
from bioner.store import quarantine
from bioner.store.settings import ImportSettings
from bioner.store.staging import Outcome
from bioner.store.transaction import Transaction
from bioner.tasks.import_ import ImportResult, import_annotations


def import_files(
    change: Transaction,
    name: str,
    command: ImportSettings,
    anew: bool = False,
    only_shards: Collection[str] | None = None,
) -> ImportResult:
    listing = list_inputs(command.files, command.reading, {}, change.folder)
    batches = input_batches(listing.inputs, listing, change.folder.s3, change.engine.cores)
    settle_failed_files(change, listing)
    if not anew and quarantine.files_of(change.store, owner := quarantine.set_owner(name)):
        # Records that were unusable in these files may have been mended.
        paths = listing.inputs["path"].to_pylist()
        change.take([Outcome(parts=quarantine.stage_problems(change.staging(), owner, [], paths))])
    result = import_annotations(change, name, batches, command, anew, only_shards)
    return replace(result, files_opened=len(listing.inputs), files_skipped=listing.skipped)
