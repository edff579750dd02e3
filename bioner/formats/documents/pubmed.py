"""PubMed XML: NLM's baseline and update files, efetch results, books, and the old MedlineCitationSet."""

import re
from collections.abc import Iterator
from typing import IO

from bioner.formats.documents.markup import flat_text
from bioner.io.xml_records import Element, xml_records
from bioner.schema import Deletion, Document, Record, Rejected

ROOTS = frozenset(
    {"PubmedArticleSet", "PubmedBookArticleSet", "MedlineCitationSet"}
    | {"PubmedArticle", "PubmedBookArticle", "MedlineCitation"}
)
_DELETIONS = ("DeleteCitation", "DeleteDocument")
RECORD_TAGS = ("PubmedArticle", "PubmedBookArticle", "MedlineCitation", *_DELETIONS)

_NO_TITLE = re.compile(r"(\[?(not available|in process citation)\.?\]?)?\.?", re.I)
_NUMBER = re.compile(r"[0-9]{1,9}")
_YEAR = re.compile(r"[0-9]{4}")


def read(stream: IO[bytes]) -> Iterator[Record]:
    for record in citations(stream):
        if record.tag in _DELETIONS:
            yield from map(_deletion, record.iterchildren("PMID"))
        else:
            yield _document(record)


def citations(stream: IO[bytes]) -> Iterator[Element]:
    """The outermost element of each record."""
    return xml_records(stream, RECORD_TAGS, inside=("PubmedArticle",))


def _deletion(pmid: Element) -> Deletion | Rejected:
    identity = _identity(pmid)
    return Deletion(*identity) if identity else Rejected(pmid.sourceline, "a deletion names no valid PMID and Version")


def _identity(pmid: Element | None) -> tuple[str, int] | None:
    if pmid is None:
        return None
    digits, version = (pmid.text or "").strip(), pmid.get("Version", "1").strip()
    return (str(int(digits)), int(version)) if _NUMBER.fullmatch(digits) and _NUMBER.fullmatch(version) else None


def _document(record: Element) -> Document | Rejected:
    # Only direct children are ever looked at: references and comments hold PMIDs and DOIs of other papers.
    is_book = record.tag == "PubmedBookArticle"
    citation = (
        record if record.tag == "MedlineCitation" else _at(record, "BookDocument" if is_book else "MedlineCitation")
    )
    identity = _identity(_at(citation, "PMID"))
    if not identity:
        return Rejected(record.sourceline, "the record has no valid PMID and Version")
    article = citation if is_book else _at(citation, "Article")
    carrier = _at(article, "Book" if is_book else "Journal")

    document = Document.from_passages(identity[0], _passages(citation, article))
    document.pmid, document.version = identity
    document.language = flat_text(_at(article, "Language")) or None
    document.journal = flat_text(_at(carrier, "BookTitle" if is_book else "Title")) or None
    document.year = _year(_at(carrier if is_book else _at(carrier, "JournalIssue"), "PubDate"))
    headings = _all(_at(citation, "MeshHeadingList"), "MeshHeading")
    document.mesh = [name for heading in headings if (name := flat_text(_at(heading, "DescriptorName")))]
    kinds = _all(article if is_book else _at(article, "PublicationTypeList"), "PublicationType")
    document.publication_types = [name for kind in kinds if (name := flat_text(kind))]
    document.doi, document.pmcid = _other_ids(record, citation, article)
    return document


def _passages(citation: Element | None, article: Element | None) -> Iterator[tuple[str, str | None, str]]:
    title = flat_text(_at(article, "ArticleTitle"))
    if _NO_TITLE.fullmatch(title):
        title = flat_text(_at(article, "VernacularTitle")) or flat_text(_at(_at(article, "Book"), "BookTitle")) or title
    yield "title", None, title
    sections = [
        ("abstract", one.get("Label") or None, flat_text(one)) for one in _all(_at(article, "Abstract"), "AbstractText")
    ]
    yield from sections
    for other in _all(citation, "OtherAbstract"):
        language = other.get("Language", "eng")
        # A translation says nothing new, and an English model would find false mentions in it.
        if language != "eng" and any(text for *_, text in sections):
            continue
        origin = f"{other.get('Type', '')}/{language}"
        for section in other.iterchildren("AbstractText"):
            label = section.get("Label")
            yield "other_abstract", f"{origin}/{label}" if label else origin, flat_text(section)


def _year(date: Element | None) -> int | None:
    found = _YEAR.search(flat_text(_at(date, "Year")) or flat_text(_at(date, "MedlineDate")))
    return int(found[0]) if found else None


def _other_ids(record: Element, citation: Element | None, article: Element | None) -> tuple[str | None, str | None]:
    lists = (_at(_at(record, "PubmedData"), "ArticleIdList"), _at(citation, "ArticleIdList"))
    ids = {entry.get("IdType"): flat_text(entry) for listed in lists for entry in _all(listed, "ArticleId")}
    locations = (
        flat_text(location)
        for location in _all(article, "ELocationID")
        if location.get("EIdType") == "doi" and location.get("ValidYN") != "N"
    )
    # The old format keeps the PMCID among OtherID, sometimes followed by a date of release.
    old_ids = (text.split()[0] for other in _all(citation, "OtherID") if (text := flat_text(other)).startswith("PMC"))
    return ids.get("doi") or next(locations, None), ids.get("pmc") or next(old_ids, None)


def _all(parent: Element | None, tag: str) -> Iterator[Element]:
    return iter(()) if parent is None else parent.iterchildren(tag)


def _at(parent: Element | None, tag: str) -> Element | None:
    """The first child of that name. lxml's `find` does the same at several times the cost."""
    return None if parent is None else next(parent.iterchildren(tag), None)
