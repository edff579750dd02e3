"""The unlabelled and machine-labelled texts that the bundled model learns the field's names from."""

import itertools
import lzma
import random
from collections.abc import Iterator
from pathlib import Path

from bioner.formats.corpora import load_corpus
from bioner.schema import AnnotatedDocument, Document

OLDER_ABSTRACTS = 14_000
# The source has paragraphs, in order, and mostly no ids. A run of them stands for an article.
PARAGRAPHS_OF_AN_ARTICLE = 25
ARTICLES = {"elife-plos": 900, "case-reports": 250, "trials": 100}
# One in so many of PubTator 3's abstracts is kept out of training, to compare models on.
DEV_SHARE = 15


def pubtator(data: Path, name: str) -> list[AnnotatedDocument]:
    return load_corpus([data / f"pubtator/{name}.pubtator.xz"]).documents


def is_for_dev(annotated: AnnotatedDocument) -> bool:
    return int(annotated.document.doc_id) % DEV_SHARE == 0


def recent_abstracts(data: Path) -> list[AnnotatedDocument]:
    """With their MeSH headings and substances, where NLM has given them."""
    headings: dict[str, list[str]] = {}
    for name in ("mesh", "chemicals"):
        for pmid, names in _rows(data / f"recent-text/{name}.tsv.xz"):
            headings.setdefault(pmid, []).extend(names.split("|"))
    rows = (row for path in sorted(data.glob("recent-text/abstracts-*.xz")) for row in _rows(path))
    documents = [_unlabelled(pmid, [text]) for pmid, text in rows]
    for annotated in documents:
        annotated.document.mesh = headings.get(annotated.document.doc_id, [])
    return documents


def older_abstracts(data: Path) -> list[AnnotatedDocument]:
    paths = (path for path in sorted(data.glob("text/abstracts-*.xz")) if "tokenised" not in path.name)
    rows = random.Random(0).sample([row for path in paths for row in _rows(path)], OLDER_ABSTRACTS)
    return [_unlabelled(pmid or f"abstract-{number}", [text]) for number, (pmid, text) in enumerate(rows)]


def full_texts(data: Path) -> Iterator[AnnotatedDocument]:
    for name, count in ARTICLES.items():
        paragraphs = [text for _, text in _rows(data / f"text/fulltext-{name}.txt.xz")]
        for start in random.Random(0).sample(range(0, len(paragraphs), PARAGRAPHS_OF_AN_ARTICLE), count):
            yield _unlabelled(f"{name}-{start}", paragraphs[start : start + PARAGRAPHS_OF_AN_ARTICLE])


def _unlabelled(doc_id: str, paragraphs: list[str]) -> AnnotatedDocument:
    passages = zip(itertools.repeat("paragraph"), itertools.repeat(None), paragraphs)
    return AnnotatedDocument(Document.from_passages(doc_id, passages))


def _rows(path: Path) -> list[list[str]]:
    with lzma.open(path, "rt", encoding="utf-8") as lines:
        return [line.rstrip("\n").split("\t", 1) for line in lines]
