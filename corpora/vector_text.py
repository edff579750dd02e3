"""Write the text that the word vectors are trained on, one document or paragraph a line, with no test document.

    python -m corpora.vector_text DATA OUT.txt

The recent abstracts are written twice, as there are few of them and they alone have today's words.
"""

import logging
import sys
from collections.abc import Iterable
from pathlib import Path

from bioner.formats.corpora import load_corpus
from bioner.formats.id_lists import read_ids
from bioner.schema import AnnotatedDocument, Document
from bioner.training.splits import HeldOut
from bioner.training.unlabelled import read_unlabelled

CORPORA = Path("build/corpora")
# Test parts that no recipe scores on.
OTHER_TESTS = ("gold/tmvar3/tmVar3_Test.PubTator.gz", "gold/species_assignment/SpeAss_Test.PubTator.gz")


def write_vector_text(data: Path, out: Path) -> None:
    test_paths = [path for path in sorted(CORPORA.glob("*.test.*")) if "alternatives" not in path.name]
    tests = [
        entry for path in (*test_paths, *map(data.joinpath, OTHER_TESTS)) for entry in load_corpus([path]).documents
    ]
    ids = {*read_ids(CORPORA / "test-ids.txt"), *(entry.document.doc_id for entry in tests)}
    held_out = HeldOut()
    held_out.add(tests)

    def lines(texts: Iterable[str]) -> list[str]:
        kept = held_out.without(AnnotatedDocument(Document("", text)) for text in texts)
        return [f"\t{entry.document.text.strip()}\n" for entry in kept]

    labelled = (
        entry.document for path in sorted(data.glob("pubtator/*.xz")) for entry in load_corpus([path]).documents
    )
    recent = lines(read_unlabelled(sorted(data.glob("recent-text/abstracts-*")), ids))
    recent += lines(document.text for document in labelled if document.doc_id not in ids)
    with out.open("w", encoding="utf-8") as file:
        file.writelines(lines(read_unlabelled([data / "text"], ids)) + recent * 2)


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    write_vector_text(*map(Path, sys.argv[1:]))
