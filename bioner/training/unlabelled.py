"""Stream plain text from stores and text files."""

from collections.abc import Collection, Iterable, Iterator
from pathlib import Path

import pyarrow.dataset as ds
from smart_open import open as open_compressed

from bioner.errors import BionerError

TEXT_SUFFIXES = (".txt", ".tsv")


def read_unlabelled(sources: Iterable[Path], excluded_ids: Collection[str] = ()) -> Iterator[str]:
    """The texts of stores, text files and folders of text files. A line is `TEXT` or `ID<tab>TEXT`."""
    for source in sources:
        for doc_id, text in _records(source):
            if doc_id not in excluded_ids:
                yield text


def _records(source: Path) -> Iterator[tuple[str, str]]:
    if (source / "documents").is_dir():
        for batch in ds.dataset(source / "documents").to_batches(columns=["doc_id", "text"], batch_size=1000):
            yield from zip(batch["doc_id"].to_pylist(), batch["text"].to_pylist(), strict=True)
    elif source.is_dir():
        files = sorted(path for path in source.rglob("*") if any(s.lower() in TEXT_SUFFIXES for s in path.suffixes))
        if not files:
            raise BionerError(f"{source}: neither a store nor a folder with .txt or .tsv files")
        for path in files:
            yield from _lines(path)
    else:
        yield from _lines(source)


def _lines(path: Path) -> Iterator[tuple[str, str]]:
    try:
        with open_compressed(path, encoding="utf-8-sig") as lines:
            for line in lines:
                doc_id, tab, text = line.partition("\t")
                yield (doc_id, text) if tab and " " not in doc_id else ("", line)
    except (UnicodeError, EOFError) as error:
        raise BionerError(f"{path}: not whole UTF-8 text ({error}); save it again as UTF-8") from error
