"""The first step of an ingest: read input files into staged shards."""

import uuid
from collections import Counter
from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bioner.errors import BadInput
from bioner.fingerprints import fingerprint_of
from bioner.formats import names
from bioner.formats.reading import Part
from bioner.formats.table import Origin
from bioner.garbage import collection_seldom
from bioner.ingest.input_files import InputBatch, InputFile, input_batches
from bioner.ingest.listing import Listing
from bioner.ingest.options import ledger_options
from bioner.ingest.shard_writer import Mark, ShardWriter
from bioner.io import limits
from bioner.io.folder import concurrently
from bioner.io.streams import BrokenFile
from bioner.schema import AnnotatedDocument, Deletion, Rejected
from bioner.store.files import read_table
from bioner.store.keys import Key, bucket_of, text_digest
from bioner.store.ledger import LEDGER, READER_VERSION
from bioner.store.quarantine import FAILED_FILES, RECORDS, Problem, stage_problems
from bioner.store.staging import Outcome, Staging
from bioner.store.transaction import Transaction

_LEDGER_ROWS = "ledger/inputs"


def read_inputs(change: Transaction, pending: pa.Table, listing: Listing) -> tuple[list[Outcome], pa.Table]:
    """The tasks' outcomes, and the ledger's new rows. A file that failed has none."""
    if not len(pending):
        return [], LEDGER.empty_table()
    staging = change.staging("ingest")
    purpose = fingerprint_of(change.manifest.generation, listing.settings)
    earlier = [outcome for key, outcome in staging.receipts().items() if key.startswith(purpose)]
    outcomes, remaining = _still_wanted(staging, earlier, pending)
    if len(remaining):
        batches = input_batches(remaining, listing, change.folder.s3, change.engine.cores)
        outcomes += change.engine.map(
            "reading", partial(read_batch, staging, change.manifest.generation + 1, purpose), batches
        )
    return outcomes, pa.concat_tables(_ledger_rows(staging, outcomes))


@collection_seldom()
def read_batch(staging: Staging, generation: int, purpose: str, batch: InputBatch) -> Outcome:
    reader = _BatchReader(ShardWriter(staging, generation))
    rows = list(filter(None, map(reader.add, batch)))
    parts = [
        staging.write_table(_LEDGER_ROWS, pa.Table.from_pylist(rows, LEDGER)),
        *stage_problems(staging, FAILED_FILES, reader.failures),
        *stage_problems(staging, RECORDS, reader.problems),
    ]
    counts = {**reader.counts, "failed": len(reader.failures)}
    return staging.write_receipt(f"{purpose}-{uuid.uuid4().hex}", Outcome(reader.writer.close(), [], parts, counts))


def _still_wanted(staging: Staging, earlier: list[Outcome], pending: pa.Table) -> tuple[list[Outcome], pa.Table]:
    """What an interrupted run staged that is still wanted as it is, and the inputs that this leaves."""
    earlier = [outcome for outcome in earlier if not outcome.counts["failed"]]
    if not earlier:
        return [], pending
    tables = _ledger_rows(staging, earlier)
    read = pa.concat_tables(tables)
    places = pc.index_in(read["path"], pending["path"])
    is_same = pc.equal(read["stamp"], pending["stamp"].take(places)).fill_null(False)
    rows = pc.if_else(is_same, places, -1).to_numpy()
    kept, taken = [], np.zeros(len(pending), bool)
    for outcome, own in zip(earlier, np.split(rows, np.cumsum([len(table) for table in tables])), strict=False):
        # A task that ran twice has left two receipts for the same inputs.
        if (own >= 0).all() and not taken[own].any():
            kept.append(outcome)
            taken[own] = True
    return kept, pending.filter(~taken)


def _ledger_rows(staging: Staging, outcomes: list[Outcome]) -> list[pa.Table]:
    parts = (part for outcome in outcomes for part in outcome.parts if part.path == _LEDGER_ROWS)
    return concurrently(partial(read_table, staging.folder), parts)


class _Checkpoint(NamedTuple):
    written: Mark
    problems: int
    counts: Counter[str]


class _BatchReader:
    def __init__(self, writer: ShardWriter) -> None:
        self.writer = writer
        self.counts: Counter[str] = Counter()
        self.failures: list[Problem] = []
        self.problems: list[Problem] = []

    def add(self, file: InputFile) -> dict[str, object] | None:
        """All of a file's records are staged, or none. Returns its row of the ledger, unless it failed."""
        entry, start = file.entry, self._checkpoint()
        try:
            is_skipped, needs_options = self._add_parts(file, start)
        except BadInput as error:
            self._roll_back(start)
            self.failures.append(Problem(entry.path, file.path, None, str(error)))
            return None
        self.counts["skipped" if is_skipped else "read"] += 1
        return {
            "path": entry.path,
            "stamp": entry.stamp,
            "size": entry.size,
            "identity": file.identity(),
            "source": None if file.path == entry.path else file.path,
            "options": ledger_options(entry.settings) if needs_options else None,
            "skipped": is_skipped,
            "generation": entry.generation,
            "reader_version": READER_VERSION,
        }

    def _add_parts(self, file: InputFile, start: _Checkpoint) -> tuple[bool, bool]:
        """Whether the file was skipped, and whether other options could give other records."""
        records, is_skipped, needs_options = 0, bool(file.entry.versions and not file.article), False
        for part in file.parts():
            is_member = part.source != file.path
            if part.format is None:
                self.counts["members_skipped"] += is_member
                is_skipped = not is_member
                needs_options |= is_skipped or names.stem_and_suffix(part.source)[1] == ".txt"
                continue
            needs_options |= part.origin == Origin.OWN_TEXT
            before_part = self._checkpoint()
            try:
                records += self._add_records(part, file, start)
            except BadInput as error:
                if isinstance(error, BrokenFile) or not is_member:
                    raise
                self._roll_back(before_part)
                self._reject(file, part.source, None, str(error))
        if not records and not is_skipped:
            first_fault = "".join(f" ({one.source}: {one.reason})" for one in self.problems[start.problems :][:1])
            raise BadInput(f"it holds no records{first_fault}; leave it out")
        return is_skipped, needs_options

    def _add_records(self, part: Part, file: InputFile, start: _Checkpoint) -> int:
        origin, file_version, position = part.origin, names.pmc_version(part.source), 0
        year, number = (origin == Origin.NLM and names.nlm_release(part.source)) or (0, 0)
        for position, record in enumerate(part.records, start=1):
            if isinstance(record, AnnotatedDocument):
                if not record.has_text:
                    raise BadInput("it has mentions but no text; use `bioner import` for it")
                record = record.document
            if not isinstance(record, Rejected | Deletion) and len(record.text) > limits.DOCUMENT_CHARACTERS:
                record = Rejected(
                    position, f"{record.doc_id} has over {limits.DOCUMENT_CHARACTERS:,} characters; split it"
                )
            if isinstance(record, Rejected):
                self._reject(file, part.source, *record)
                if len(self.problems) - start.problems > limits.REJECTED_PER_FILE:
                    raise BrokenFile(
                        f"over {limits.REJECTED_PER_FILE:,} of its records are unusable, such as: {record.reason}"
                    )
                continue
            document = None if isinstance(record, Deletion) else record
            if document:
                document.source_file = part.source
                document.version = file_version if document.version is None else document.version
            if document and file.article:
                document.license = file.article.license or document.license
                document.retracted = file.article.is_retracted or document.retracted
            rank = (origin, year, record.version or 1, number, file.entry.generation, part.source, position)
            digest = text_digest(document) if document else b""
            self.writer.add(Key(record.doc_id, *rank, document is None, digest, bucket_of(record.doc_id)), document)
            self.counts["records" if document else "deletions"] += 1
        return position

    def _reject(self, file: InputFile, source: str, position: int | None, reason: str) -> None:
        self.problems.append(Problem(file.path, source, position, reason))
        self.counts["rejected"] += 1

    def _checkpoint(self) -> _Checkpoint:
        return _Checkpoint(self.writer.mark(), len(self.problems), self.counts.copy())

    def _roll_back(self, checkpoint: _Checkpoint) -> None:
        self.writer.roll_back(checkpoint.written)
        self.counts = checkpoint.counts
        del self.problems[checkpoint.problems :]
