"""PubMed XML: NLM's baseline and update files, efetch results, books, and the old MedlineCitationSet."""

import re
from collections.abc import Iterable, Iterator
from typing import IO

from bioner.formats.documents.markup import flat_text
from bioner.formats.documents.sections import Piece
from bioner.io.xml_records import Element, xml_records
from bioner.schema import Deletion, Document, Record, Rejected

ROOTS = frozenset(
    {"PubmedArticleSet", "PubmedBookArticleSet", "MedlineCitationSet"}
    | {"PubmedArticle", "PubmedBookArticle", "MedlineCitation"}
)
_DELETIONS = ("DeleteCitation", "DeleteDocument")
RECORD_TAGS = ("PubmedArticle", "PubmedBookArticle", "MedlineCitation", *_DELETIONS)
# Authors and references are named beside their lists, as a long list may not lie within one chunk of the file.
_UNREAD = (
    "Author", "AuthorList", "ArticleDate", "ChemicalList", "CitationSubset", "CoiStatement", "CopyrightInformation",
    "DataBankList", "DateCompleted", "DateRevised", "Day", "GrantList", "History", "ISOAbbreviation", "ISSN",
    "Investigator", "InvestigatorList", "Issue", "KeywordList", "MedlineJournalInfo", "Month", "Pagination",
    "PublicationStatus", "QualifierName", "Reference", "ReferenceList", "RefSource", "Volume",
)  # fmt: skip

# A retraction notice has another type, "Retraction of Publication" or "Retraction Notice", and other links.
RETRACTED_TYPE = "Retracted Publication"
_RETRACTION_LINKS = ("RetractionIn", "RetractedandRepublishedIn")
NO_TITLE = re.compile(r"(\[?(not available|in process citation)\.?\]?)?\.?", re.I)
_NUMBER = re.compile(r"[0-9]{1,9}")
_YEAR = re.compile(r"[0-9]{4}")

_Children = dict[str, Element]


def read(stream: IO[bytes]) -> Iterator[Record]:
    for record in citations(stream):
        if record.tag in _DELETIONS:
            yield from map(_deletion, record.iterchildren("PMID"))
        else:
            yield _document(record)


def citations(stream: IO[bytes]) -> Iterator[Element]:
    """The outermost element of each record."""
    return xml_records(stream, RECORD_TAGS, inside=("PubmedArticle",), unread=_UNREAD)


def _deletion(pmid: Element) -> Deletion | Rejected:
    identity = _identity(pmid)
    return Deletion(*identity) if identity else Rejected(pmid.sourceline, "a deletion names no valid PMID and Version")


def _identity(pmid: Element | None) -> tuple[str, int] | None:
    return None if pmid is None else pmid_and_version(pmid.text or "", pmid.get("Version", "1"))


def pmid_and_version(digits: str, version: str) -> tuple[str, int] | None:
    digits, version = digits.strip(), version.strip()
    return (str(int(digits)), int(version)) if _NUMBER.fullmatch(digits) and _NUMBER.fullmatch(version) else None


def _document(record: Element) -> Document | Rejected:
    # Only direct children are ever looked at: references and comments hold PMIDs and DOIs of other papers.
    is_book, outer = record.tag == "PubmedBookArticle", _children(record)
    holder = record if record.tag == "MedlineCitation" else outer.get("BookDocument" if is_book else "MedlineCitation")
    citation = _children(holder)
    identity = _identity(citation.get("PMID"))
    if not identity:
        return Rejected(record.sourceline, "the record has no valid PMID and Version")
    article = citation if is_book else _children(citation.get("Article"))
    carrier = _children(article.get("Book" if is_book else "Journal"))

    document = Document.from_passages(identity[0], _passages(citation, article))
    document.pmid, document.version = identity
    document.language = flat_text(article.get("Language")) or None
    document.journal = flat_text(carrier.get("BookTitle" if is_book else "Title")) or None
    document.year = _year((carrier if is_book else _children(carrier.get("JournalIssue"))).get("PubDate"))
    document.mesh = _texts_below(citation.get("MeshHeadingList"), "DescriptorName")
    kinds = holder if is_book else article.get("PublicationTypeList")
    document.publication_types = _texts_below(kinds, "PublicationType")
    document.doi, document.pmcid = _other_ids(_children(outer.get("PubmedData")), citation, article)
    document.retracted = RETRACTED_TYPE in document.publication_types or any(
        link.get("RefType") in _RETRACTION_LINKS for link in _inside(citation.get("CommentsCorrectionsList"))
    )
    return document


def _passages(citation: _Children, article: _Children) -> Iterator[Piece]:
    title = flat_text(article.get("ArticleTitle"))
    if NO_TITLE.fullmatch(title):
        book_title = _children(article.get("Book")).get("BookTitle")
        title = flat_text(article.get("VernacularTitle")) or flat_text(book_title) or title
    yield "title", None, title, "title"
    has_abstract = False
    for section in _inside(article.get("Abstract")):
        if section.tag == "AbstractText" and (text := flat_text(section)):
            has_abstract = True
            yield "abstract", section.get("Label") or None, text, "abstract"
    for other in _every(citation, "OtherAbstract"):
        language = other.get("Language", "eng")
        # A translation says nothing new, and an English model would find false mentions in it.
        if language != "eng" and has_abstract:
            continue
        origin = f"{other.get('Type', '')}/{language}"
        for section in other.iterchildren("AbstractText"):
            label = section.get("Label")
            yield "other_abstract", f"{origin}/{label}" if label else origin, flat_text(section), "abstract"


def _year(date: Element | None) -> int | None:
    parts = _children(date)
    return year_in(flat_text(parts.get("Year")) or flat_text(parts.get("MedlineDate")))


def year_in(date: str | None) -> int | None:
    """The first year of a date such as "Summer 1998-1999"."""
    found = _YEAR.search(date or "")
    return int(found[0]) if found else None


def _other_ids(data: _Children, citation: _Children, article: _Children) -> tuple[str | None, str | None]:
    """The DOI and the PMCID."""
    listed = (*_inside(data.get("ArticleIdList")), *_inside(citation.get("ArticleIdList")))
    ids = {entry.get("IdType"): entry for entry in listed}
    locations = (
        flat_text(location)
        for location in _every(article, "ELocationID")
        if location.get("EIdType") == "doi" and location.get("ValidYN") != "N"
    )
    # The old format keeps the PMCID among OtherID, sometimes followed by a date of release.
    old_ids = (text.split()[0] for other in _every(citation, "OtherID") if (text := flat_text(other)).startswith("PMC"))
    return flat_text(ids.get("doi")) or next(locations, None), flat_text(ids.get("pmc")) or next(old_ids, None)


def _children(parent: Element | None) -> _Children:
    """The first child of each name. One pass over them all costs less than lxml's search for two."""
    return {} if parent is None else {child.tag: child for child in parent[::-1]}


def _every(children: _Children, tag: str) -> Iterable[Element]:
    return (children[tag], *children[tag].itersiblings(tag)) if tag in children else ()


def _inside(parent: Element | None) -> Iterable[Element]:
    return () if parent is None else parent[:]


def _texts_below(parent: Element | None, tag: str) -> list[str]:
    return [] if parent is None else list(filter(None, map(flat_text, parent.iter(tag))))
