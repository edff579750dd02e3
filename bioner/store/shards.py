"""A shard, the unit of work: the files of some documents, which is all that a task needs to be told of a store."""

from collections.abc import Sequence
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from bioner.io.folder import Folder
from bioner.schema import DOCUMENTS
from bioner.store.annotation_files import AnnotationFile
from bioner.store.files import read_table
from bioner.store.manifest import SetFacts, StoredFile
from bioner.tables import with_all_columns

TEXT_COLUMNS = ("doc_id", "text", "passages")


@dataclass(frozen=True)
class Shard:
    folder: Folder
    name: str
    keys: StoredFile
    # None where only deletions are left.
    documents: StoredFile | None
    # By annotator.
    sets: dict[str, StoredFile]

    @property
    def rows(self) -> int:
        return self.documents.rows if self.documents else 0

    @property
    def size(self) -> int:
        return sum(file.size for file in (self.keys, self.documents, *self.sets.values()) if file)

    def facts(self, annotator: str) -> SetFacts | None:
        return self.sets[annotator].facts if annotator in self.sets else None

    def checksums(self, *annotators: str) -> list[str]:
        """Of the documents and of these sets: all that a task's result can depend on."""
        return [
            self.name,
            *(file.checksum if file else "" for file in (self.documents, *map(self.sets.get, annotators))),
        ]

    def read_ids(self, columns: Sequence[str] = ("doc_id",)) -> pa.Table:
        """The documents' ids, in their order. The keys have them, and are far smaller than the texts."""
        keys = read_table(self.folder, self.keys, [*columns, "deleted"])
        return keys.filter(pc.invert(keys["deleted"])).select(list(columns))

    def read_documents(self, columns: Sequence[str] = tuple(DOCUMENTS.names)) -> pa.Table:
        wanted = pa.schema(map(DOCUMENTS.field, columns))
        if not self.documents:
            return wanted.empty_table()
        return with_all_columns(read_table(self.folder, self.documents, columns), wanted)

    def read_set(self, annotator: str) -> AnnotationFile | None:
        file = self.sets.get(annotator)
        return AnnotationFile.read(read_table(self.folder, file)) if file else None

    def read_sets(self, annotators: Sequence[str]) -> dict[str, AnnotationFile]:
        return {name: file for name in annotators if (file := self.read_set(name))}
