"""Read the compressed tables of the public data, and write documents for the recipes."""

import gzip
import lzma
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

from bioner.formats.annotated import jsonl
from bioner.schema import AnnotatedDocument


def read_rows(path: Path, columns: int = 0) -> Iterator[list[str]]:
    """The lines of a .xz or .gz file, split at tabs. With `columns`, the last column holds the rest of the line."""
    with (lzma if path.suffix == ".xz" else gzip).open(path, "rt", encoding="utf-8") as lines:
        yield from (line.rstrip("\n").split("\t", columns - 1) for line in lines)


def write_documents(documents: Iterable[AnnotatedDocument], path: Path) -> None:
    with path.open("wb") as file:
        jsonl.write(documents, file, Counter())
