"""The first step of an ingest: read input files into staged shards. Nothing that readers see changes here."""

import uuid
from collections import Counter
from dataclasses import dataclass
from typing import Any

import pyarrow as pa

from bioner.errors import BadInput
from bioner.formats import names
from bioner.formats.reading import Part
from bioner.ingest.input_files import Input, Opened, open_inputs
from bioner.ingest.listing import InputOptions
from bioner.ingest.shard_writer import ShardWriter
from bioner.io import limits
from bioner.io.streams import BrokenFile
from bioner.schema import QUARANTINE, AnnotatedDocument, Deletion, Rejected
from bioner.store.keys import Key, Origin, bucket_of, text_digest
from bioner.store.layout import STAGING, Store, shard_file
from bioner.tables import table_of

RECEIPTS = f"{STAGING}/receipts"
# What became of each input: it was "read", "skipped" or "failed".
OUTCOMES = pa.schema(
    [("path", pa.string()), ("stamp", pa.string()), ("inventoried", pa.bool_()), ("outcome", pa.string())]
)

_OWN_TEXT_FORMATS = ("jsonl", "delimited", "parquet", "text")


@dataclass(frozen=True)
class Receipt:
    """Written last by a staging task, so that a later run can take over its work."""

    name: str
    generation: int
    shards: dict[str, int]
    counts: dict[str, int]

    def file(self, content: str) -> str:
        return shard_file(f"{STAGING}/{content}", self.name)


def stage(store: Store, generation: int, options: InputOptions, packed_inputs: bytes) -> Receipt:
    stager = _Stager(store, generation, options)
    outcomes = [
        (entry.path, entry.stamp, entry.inventoried, stager.add(entry, opened))
        for entry, opened in open_inputs(packed_inputs, options)
    ]
    receipt = Receipt(uuid.uuid4().hex, generation, stager.writer.close(), dict(stager.counts))
    store.write_table(receipt.file("outcomes"), table_of(outcomes, OUTCOMES))
    store.write_table(receipt.file("quarantine"), table_of(stager.quarantined, QUARANTINE))
    store.write_json(f"{RECEIPTS}/{receipt.name}.json", vars(receipt))
    return receipt


class _Stager:
    def __init__(self, store: Store, generation: int, options: InputOptions) -> None:
        self.writer = ShardWriter(store, generation)
        self.counts: Counter[str] = Counter()
        self.quarantined: list[tuple[str, int | None, str]] = []
        self._generation, self._options = generation, options

    def add(self, entry: Input, opened: Opened | BadInput | None) -> str:
        """All of a file's records are staged, or none."""
        mark = self._mark()
        try:
            if isinstance(opened, BadInput):
                raise opened
            return "read" if opened and self._add_file(entry, opened) else "skipped"
        except BadInput as error:
            self._roll_back(mark, entry.path, error)
            return "failed"

    def _add_file(self, entry: Input, opened: Opened) -> bool:
        records, quarantined_before, skipped_whole = 0, len(self.quarantined), False
        for part in opened.parts(entry, self._options):
            is_member = part.source != entry.path
            if part.format is None:
                self.counts["members_skipped"] += is_member
                skipped_whole = not is_member
                continue
            mark = self._mark()
            try:
                records += self._add_part(part, opened.license, quarantined_before)
            except BadInput as error:
                if isinstance(error, BrokenFile) or not is_member:
                    raise
                self._roll_back(mark, part.source, error)
                self.counts["rejected"] += 1
        if not records and not skipped_whole:
            first_fault = "".join(
                f" ({source}: {reason})" for source, _, reason in self.quarantined[quarantined_before:][:1]
            )
            raise BadInput(f"it holds no records{first_fault}; fetch it again or leave it out")
        return not skipped_whole

    def _add_part(self, part: Part, license_code: str | None, quarantined_before: int) -> int:
        release = names.nlm_release(part.source) if part.format == "pubmed" else None
        year, number = release or (0, 0)
        origin = Origin.NLM if release else _origin(part.format)
        file_version, position = names.pmc_version(part.source), 0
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
                self.quarantined.append((part.source, *record))
                self.counts["rejected"] += 1
                if len(self.quarantined) - quarantined_before > limits.REJECTED_PER_FILE:
                    raise BrokenFile(
                        f"over {limits.REJECTED_PER_FILE:,} of its records are unusable, such as: {record.reason}"
                    )
                continue
            document = None if isinstance(record, Deletion) else record
            if document:
                document.source_file, document.license = part.source, license_code or document.license
                document.version = file_version if document.version is None else document.version
            rank = (origin, year, record.version or 1, number, self._generation, part.source, position)
            digest = text_digest(document) if document else b""
            self.writer.add(Key(record.doc_id, *rank, document is None, digest, bucket_of(record.doc_id)), document)
            self.counts["records" if document else "deletions"] += 1
        return position

    def _mark(self) -> tuple[Any, int, Counter[str]]:
        return self.writer.mark(), len(self.quarantined), self.counts.copy()

    def _roll_back(self, mark: tuple[Any, int, Counter[str]], source: str, error: BadInput) -> None:
        written, quarantined, self.counts = mark
        self.writer.roll_back(written)
        self.quarantined[quarantined:] = [(source, None, str(error))]


def _origin(format_name: str | None) -> Origin:
    if format_name in ("pubmed", "jats"):
        return Origin.PUBLISHED
    return Origin.OWN_TEXT if format_name in _OWN_TEXT_FORMATS else Origin.CORPUS
