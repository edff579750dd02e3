"""Where tasks put their work until it is published, and where a rerun finds it.

A staged file is named after its content. So a task that runs twice, or that Spark has given up on and that wakes up
during a later run, can only write a file that is the same or that nobody refers to.
"""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

import msgspec
import pyarrow as pa

from bioner.io.folder import Folder, checksum_of, concurrently
from bioner.store import layout
from bioner.store.annotation_files import AnnotationFile
from bioner.store.files import parquet_bytes
from bioner.store.manifest import SetFacts, StoredFile


@dataclass
class Outcome:
    """What a task tells the driver."""

    # To become part of the store.
    files: list[StoredFile] = field(default_factory=list)
    # The paths of files that are to leave it.
    removed: list[str] = field(default_factory=list)
    # Tables for a later step of the same transaction. The first folder of the path says what kind each is.
    parts: list[StoredFile] = field(default_factory=list)
    counts: dict[str, int] = field(default_factory=dict)


def total_counts(outcomes: Iterable[Outcome]) -> Counter[str]:
    total: Counter[str] = Counter()
    for outcome in outcomes:
        total.update(outcome.counts)
    return total


@dataclass(frozen=True)
class Staging:
    """The room of one step, such as reading the inputs or tagging with one annotator."""

    folder: Folder
    step: str

    @property
    def root(self) -> str:
        return f"{layout.STAGING}/{self.step}"

    def write(self, path: str, content: bytes, rows: int = 0) -> StoredFile:
        """`path` is where the file will lie once it is published."""
        checksum = checksum_of(content)
        staged = f"{self.root}/files/{checksum_of((path + checksum).encode())}"
        self.folder.write(staged, content)
        return StoredFile(path, len(content), rows, checksum, staged)

    def write_table(self, path: str, table: pa.Table) -> StoredFile:
        return self.write(path, parquet_bytes(table), len(table))

    def write_set(self, annotator: str, shard: str, file: AnnotationFile, documents: int) -> StoredFile:
        """`documents` is the number in the shard."""
        stored = self.write_table(layout.table_file(layout.set_folder(annotator), shard), file.with_footer())
        coverage = file.coverage
        facts = SetFacts(
            tuple(sorted(coverage.documents)), coverage.count(documents), coverage.is_complete, stored.checksum[:16]
        )
        return msgspec.structs.replace(stored, facts=facts)

    def write_receipt(self, key: str, outcome: Outcome) -> Outcome:
        """A task's last act. `key` is a digest of all that its result depends on."""
        self.folder.write(f"{self.root}/receipts/{key}.json", msgspec.json.encode(outcome))
        return outcome

    def receipts(self) -> dict[str, Outcome]:
        """By key, the outcomes of earlier attempts whose files are all still here."""
        sizes = self.folder.sizes(self.root)
        paths = sorted(path for path in sizes if path.endswith(".json"))
        found = {}
        for path, content in zip(paths, concurrently(self.folder.read, paths), strict=True):
            try:
                outcome = msgspec.json.decode(content, type=Outcome)
            except msgspec.DecodeError:
                continue
            if all(sizes.get(file.location) == file.size for file in (*outcome.files, *outcome.parts)):
                found[path.rpartition("/")[2].removesuffix(".json")] = outcome
        return found


def keeping_facts(new: StoredFile, old: StoredFile, revision: bool) -> StoredFile:
    """An annotation file that was rewritten from `old`, with what that was made from, and perhaps with its revision."""
    assert new.facts
    assert old.facts
    kept = old.facts.revision if revision else new.facts.revision
    return msgspec.structs.replace(
        new, facts=msgspec.structs.replace(new.facts, revision=kept, made_from=old.facts.made_from)
    )


def made_from(file: StoredFile, revisions: dict[str, str]) -> StoredFile:
    assert file.facts
    return msgspec.structs.replace(file, facts=msgspec.structs.replace(file.facts, made_from=revisions))
