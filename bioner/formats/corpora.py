"""Load annotated corpora whole, for training and scoring."""

import logging
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO

from bioner.errors import BadInput, BionerError
from bioner.formats import names
from bioner.formats.annotated import brat
from bioner.formats.labels import joined, relabelled
from bioner.formats.reading import FileReader, ReadOptions
from bioner.garbage import collection_paused
from bioner.schema import AnnotatedDocument, Rejected

log = logging.getLogger(__name__)

NO_ANNOTATIONS = "it has text but no annotations; see docs/formats.md for the formats read"


@dataclass
class Corpus:
    documents: list[AnnotatedDocument] = field(default_factory=list)
    # Each span or record that could not be used, as `file:line: reason`.
    faults: list[str] = field(default_factory=list)

    @property
    def entity_types(self) -> list[str]:
        return sorted({mention.entity_type for annotated in self.documents for mention in annotated.mentions})


@collection_paused()
def load_corpus(paths: Iterable[Path], labels: Mapping[str, str] | None = None) -> Corpus:
    """The documents of these files and folders, once each with all their mentions. Faults are logged and listed."""
    corpus = Corpus()
    by_id: dict[str, AnnotatedDocument] = {}
    repeated = set()
    for path in paths:
        found = 0
        for source, record in (entry for file in _files(path) for entry in _records(file, named=file == path)):
            found += 1
            rejected = [record] if isinstance(record, Rejected) else record.rejected
            corpus.faults += [f"{source}:{position}: {reason}" for position, reason in rejected]
            if isinstance(record, Rejected):
                continue
            doc_id, record.mentions = record.document.doc_id, relabelled(record.mentions, labels or {})
            if doc_id not in by_id:
                by_id[doc_id] = record
            elif by_id[doc_id].document.text == record.document.text:
                by_id[doc_id].mentions += record.mentions
                repeated.add(doc_id)
            else:
                raise BionerError(f"{source}: two different documents have the id {doc_id}; give each its own")
        if not found:
            raise BionerError(f"{path}: it holds no annotated documents; see docs/formats.md for the formats read")
    for doc_id in repeated:
        by_id[doc_id].mentions = joined(by_id[doc_id].mentions)
    corpus.documents = list(by_id.values())
    for fault in corpus.faults:
        log.warning("left out: %s", fault)
    return corpus


def _files(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    # Folders whose names begin with _ or . hold bookkeeping, such as an export's receipts.
    inside = (
        file
        for file in sorted(path.rglob("*"))
        if file.is_file() and not any(name.startswith(("_", ".")) for name in file.parent.relative_to(path).parts)
    )
    # Many corpora end in .txt, but so does the text that belongs to a brat file.
    return [file for file in inside if not names.is_plainly_not_input(str(file), text_files=not _has_standoff(file))]


def _has_standoff(path: Path) -> bool:
    return any(path.with_suffix(suffix).exists() for suffix in brat.SUFFIXES)


def _open(path: str) -> IO[bytes]:
    return Path(path).open("rb")


def _records(path: Path, named: bool) -> Iterator[tuple[str, AnnotatedDocument | Rejected]]:
    source = str(path)
    with path.open("rb") as stream:
        reader = FileReader(ReadOptions(), _open)
        try:
            for source, _, records in reader.parts(stream, str(path), named):
                for record in records:
                    if not isinstance(record, AnnotatedDocument | Rejected):
                        raise BadInput(NO_ANNOTATIONS)
                    if isinstance(record, AnnotatedDocument) and not record.has_text:
                        raise BadInput("it has mentions but no text; import it into a store, and use that set")
                    yield source, record
        except BadInput as error:
            raise BionerError(f"{source}: {error}") from error
