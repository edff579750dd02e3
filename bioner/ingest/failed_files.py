"""Keep the quarantine's list of unreadable files true."""

import pyarrow as pa

from bioner.ingest.listing import Listing, settings_of
from bioner.ingest.options import files_of
from bioner.io.folder import concurrently
from bioner.store import quarantine
from bioner.store.quarantine import FAILED_FILES
from bioner.store.staging import Outcome
from bioner.store.transaction import Transaction
from bioner.tables import is_among


def settle_failed_files(change: Transaction, listing: Listing) -> None:
    """A file leaves the list when it has been tried again, or has been deleted."""

    def is_gone(path: str) -> bool:
        try:
            return not files_of(path, settings_of(path, change.manifest.inputs), change.folder.s3).entry(path)
        except OSError:
            return False

    if earlier := quarantine.subjects_of(change.store, FAILED_FILES):
        paths = pa.chunked_array([list(earlier)], pa.string())
        settled = set(paths.filter(is_among(paths, listing.inputs["path"])).to_pylist())
        unlisted = list(earlier - settled)
        settled.update(path for path, gone in zip(unlisted, concurrently(is_gone, unlisted), strict=True) if gone)
        change.take([Outcome(parts=quarantine.stage_problems(change.staging(), FAILED_FILES, [], settled))])
