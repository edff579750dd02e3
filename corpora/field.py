"""The unlabelled and machine-labelled texts that the bundled model learns the field's names from."""

import itertools
import random
from collections.abc import Iterator
from pathlib import Path

from bioner.formats.corpora import load_corpus
from bioner.schema import AnnotatedDocument, Document
from corpora.files import read_rows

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
        for pmid, names in read_rows(data / f"recent-text/{name}.tsv.xz", 2):
            headings.setdefault(pmid, []).extend(names.split("|"))
    rows = (row for path in sorted(data.glob("recent-text/abstracts-*.xz")) for row in read_rows(path, 2))
    documents = [_unlabelled(pmid, [text]) for pmid, text in rows]
    for annotated in documents:
        annotated.document.mesh = headings.get(annotated.document.doc_id, [])
    return documents


def older_rows(data: Path) -> list[list[str]]:
    """The PMID, which may be empty, and the text of every older abstract."""
    paths = (path for path in sorted(data.glob("text/abstracts-*.xz")) if "tokenised" not in path.name)
    return [row for path in paths for row in read_rows(path, 2)]


def older_abstracts(data: Path) -> list[AnnotatedDocument]:
    rows = random.Random(0).sample(older_rows(data), OLDER_ABSTRACTS)
    return [_unlabelled(pmid or f"abstract-{number}", [text]) for number, (pmid, text) in enumerate(rows)]


def full_texts(data: Path) -> Iterator[AnnotatedDocument]:
    for name, count in ARTICLES.items():
        paragraphs = [text for _, text in read_rows(data / f"text/fulltext-{name}.txt.xz", 2)]
        for start in random.Random(0).sample(range(0, len(paragraphs), PARAGRAPHS_OF_AN_ARTICLE), count):
            yield _unlabelled(f"{name}-{start}", paragraphs[start : start + PARAGRAPHS_OF_AN_ARTICLE])


def _unlabelled(doc_id: str, paragraphs: list[str]) -> AnnotatedDocument:
    passages = zip(itertools.repeat("paragraph"), itertools.repeat(None), paragraphs)
    return AnnotatedDocument(Document.from_passages(doc_id, passages))
