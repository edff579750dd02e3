"""JATS full texts: bare, in efetch sets, in Europe PMC's bulk files and in OAI envelopes."""

import re
from collections.abc import Iterator
from typing import IO

from bioner.formats.documents.markup import XML_LANGUAGE, Flattener, flat_text, one_line
from bioner.formats.documents.sections import Piece, is_wrapper, section_of
from bioner.io.xml_records import Element, local_name, xml_records
from bioner.schema import Document, Record, Rejected

ROOTS = frozenset({"article", "articles", "pmc-articleset", "OAI-PMH"})

# Elements that end a passage, with the kind that they give to the text inside them; None keeps the kind.
# fmt: off
_BLOCKS: dict[str, str | None] = {
    **dict.fromkeys([
        "ack", "app", "app-group", "array", "attrib", "bio", "code", "def-head", "def-item", "def-list", "disp-quote",
        "fn-group", "glossary", "list", "list-item", "notes", "p", "preformat", "sec", "speech", "statement",
        "subtitle", "table", "tbody", "term-head", "tfoot", "thead", "title", "tr", "verse-group", "verse-line",
    ]),
    "td": "table_cell", "th": "table_cell", "caption": "caption", "table-wrap-foot": "footnote",
}
# These may stand in the middle of a sentence. They are lifted out, and follow their paragraph.
_FLOATS = {
    **dict.fromkeys([
        "chem-struct-wrap", "fig", "fig-group", "media", "supplementary-material", "table-wrap", "table-wrap-group",
    ], "caption"),
    "boxed-text": "paragraph", "fn": "footnote",
}
_LANGUAGES = {
    "de": "ger", "en": "eng", "es": "spa", "fr": "fre", "it": "ita", "ja": "jpn", "ko": "kor", "nl": "dut",
    "pl": "pol", "pt": "por", "ru": "rus", "tr": "tur", "zh": "chi",
}
# fmt: on
_STRUCTURE = frozenset({"label", *_BLOCKS, *_FLOATS})
_RETRACTED_TITLE = re.compile(r"\[retracted\]|retracted( article)?\s*:", re.I)
_CREATIVE_COMMONS = re.compile(r"creativecommons\.org/(?:licenses/(by[a-z-]*)|publicdomain/zero)", re.I)


def read(stream: IO[bytes]) -> Iterator[Record]:
    return map(_document, xml_records(stream, ["{*}article"], unread=("ref", "ref-list", "sub-article")))


def _document(article: Element) -> Document | Rejected:
    meta = article.find("{*}front/{*}article-meta")
    if meta is None:
        return Rejected(article.sourceline, "the article has no <article-meta>")
    # A later DOI with `specific-use` names a version of the article, not the article.
    ids = {entry.get("pub-id-type"): flat_text(entry) for entry in reversed(meta.findall("{*}article-id"))}
    digits = re.search(r"[0-9]+", ids.get("pmc") or ids.get("pmcid") or "")
    pmcid, doi = f"PMC{digits[0]}" if digits else None, ids.get("doi") or None
    preprint_id = next((value for value in ids.values() if re.fullmatch(r"PPR[0-9]+", value)), None)
    if not (doc_id := pmcid or doi or preprint_id):
        return Rejected(article.sourceline, "the article has neither a PMCID nor a DOI")

    document = Document.from_passages(doc_id, _passages(article, meta))
    document.pmid, document.pmcid, document.doi = ids.get("pmid") or None, pmcid, doi
    document.year = _year(meta)
    document.journal = flat_text(article.find("{*}front/{*}journal-meta//{*}journal-title")) or None
    language = article.get(XML_LANGUAGE, "en").lower().partition("-")[0]
    document.language = _LANGUAGES.get(language, language)
    document.publication_types = [kind] if (kind := article.get("article-type")) else []
    document.license = _license(meta)
    document.retracted = _is_retracted(article, meta, document)
    return document


def _passages(article: Element, meta: Element) -> list[Piece]:
    prose = _Prose()
    prose.section = "title"
    for title in ("{*}article-title", "{*}subtitle"):
        for element in meta.iterfind("{*}title-group/" + title):
            prose.add_block(element, "title", None)
    prose.section = "abstract"
    for abstract in meta.iterchildren("{*}abstract", "{*}trans-abstract"):
        prose.add_block(abstract, "abstract" if local_name(abstract) == "abstract" else "other_abstract", None)
    for part in article.iterchildren("{*}body", "{*}back", "{*}floats-group", "{*}floats-wrap"):
        prose.section = "back" if local_name(part) == "back" else None
        prose.add_block(part, "paragraph", None)
    return prose.passages


class _Prose(Flattener):
    """Cuts an article into passages. A passage's label is its section's title, or its figure's or table's label."""

    def __init__(self) -> None:
        super().__init__()
        self.passages: list[Piece] = []
        # None in the body, until the outermost section is entered.
        self.section: str | None = None
        self._kind = "paragraph"
        self._label: str | None = None
        self._lifted: list[Element] = []

    def add(self, element: Element, name: str) -> None:
        if name not in _STRUCTURE:
            super().add(element, name)
        elif name in _FLOATS:
            self.pieces.append(" ")
            self._lifted.append(element)
        elif name == "label" or (name == "title" and self._is_abstract_label(element)):
            self.pieces.append(" ")
        elif name == "title" and self._kind == "paragraph":
            self.add_block(element, "heading", self._label)
        elif name == "p" and local_name(element.getparent()) == "def":
            super().add(element, name)  # a term and its definition make one passage
        elif len(element):
            self.add_block(element, _BLOCKS[name] or self._kind, self._label)
        else:
            # Most blocks are table cells of bare text.
            self._end_passage()
            self._add_passage(_BLOCKS[name] or self._kind, one_line(element.text or ""))

    def _is_abstract_label(self, title: Element) -> bool:
        return self._kind.endswith("abstract") and local_name(title.getparent()) != "caption"

    def add_block(self, element: Element, kind: str, label: str | None) -> None:
        self._end_passage()
        outer = self._kind, self._label, self.section
        name = local_name(element)
        if name in ("sec", "abstract", "trans-abstract", "ack", "app"):
            title = flat_text(element.find("{*}title"))
            label, self.section = title or label, self._section_inside(element, name, title)
        elif name in _FLOATS:
            label = flat_text(element.find("{*}label")) or label
        self._kind, self._label = kind, label
        self.add_content(element)
        self._end_passage()
        self._kind, self._label, self.section = outer

    def _section_inside(self, element: Element, name: str, title: str) -> str | None:
        sec_type = element.get("sec-type", "")
        if self.section == "back" and name == "sec" and local_name(element.getparent()) == "back":
            # Some journals print their methods after the discussion, among the back matter.
            return "methods" if section_of(sec_type, title) == "methods" else "back"
        if self.section or name != "sec":
            return self.section or "back"
        section = section_of(sec_type, title)
        return None if section == "other" and is_wrapper(title) else section

    def _add_passage(self, kind: str, text: str) -> None:
        if text:
            self.passages.append((kind, self._label, text, self.section or "other"))

    def _end_passage(self) -> None:
        if self.pieces:
            self._add_passage(self._kind, self.take())
        if self._lifted:
            lifted, self._lifted = self._lifted, []
            for element in lifted:
                self.add_block(element, _FLOATS[local_name(element)], self._label)


def _is_retracted(article: Element, meta: Element, document: Document) -> bool:
    """By a link to its retraction notice, or by the mark that publishers put before the title."""
    if article.get("article-type") in ("retraction", "partial-retraction"):
        return False
    links = [link.get("related-article-type") for link in meta.iterchildren("{*}related-article")]
    is_marked = bool(_RETRACTED_TITLE.match(document.text)) and "retracted-article" not in links
    return is_marked or "retraction-forward" in links or "retraction" in links


def _year(meta: Element) -> int | None:
    """The earliest year of publication. The dates on which PMC took in or released the article do not count."""
    years = [
        int(year)
        for date in meta.iterchildren("{*}pub-date")
        if not date.get("pub-type", "").startswith(("pmc", "nihms"))
        and re.fullmatch(r"[0-9]{4}", year := flat_text(date.find("{*}year")))
    ]
    return min(years, default=None)


def _license(meta: Element) -> str | None:
    """A Creative Commons code as PMC writes it, such as "CC BY-NC", or else the licence's address or type."""
    licence = next(meta.iter("{*}license"), None)
    if licence is None:
        return None
    links = [value for element in licence.iter() for key, value in element.items() if key.endswith("href")]
    if found := _CREATIVE_COMMONS.search(" ".join([*links, *licence.itertext()])):
        return f"CC {found[1].upper()}" if found[1] else "CC0"
    return links[0] if links else licence.get("license-type")
