"""Turn rows of users' own tables into documents, whatever file the rows came from."""

import json
import math
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple

from bioner.errors import BadInput
from bioner.formats.documents.pubmed import year_in
from bioner.schema import Document, Rejected

HALF_A_CHARACTER = "it holds half of a UTF-16 surrogate pair, which is not text"
_USUAL_IDS = ("doc_id", "id", "pmid", "pubmed id")
_USUAL_TITLES = ("title", "article title")
# The CSV that PubMed's website saves has these columns, and no abstract.
_WEBSITE_COLUMNS = ("PMID", "Journal/Book", "Publication Year", "PMCID", "DOI")
_SURROGATE = re.compile("[\ud800-\udfff]")
_WHOLE_NUMBER_AS_FLOAT = re.compile(r"([0-9]+)\.0")
_ROUNDED_NUMBER = re.compile(r"[0-9][.,][0-9]+E\+[0-9]+", re.I)
# As R, pandas, databases and spreadsheets write it.
_MISSING_VALUE = re.compile(r"NA|<NA>|NaN|nan|None|NULL|null|#?N/A|n/a|#[A-Z/0]+[!?]")

Row = Mapping[str, Any]


class TextColumns(NamedTuple):
    """The columns of one table that make a document, as that table spells them."""

    id: str
    text: str | None
    title: str | None = None
    # Those of `_WEBSITE_COLUMNS`, if the table has them all.
    metadata: tuple[str, ...] = ()

    @property
    def names(self) -> list[str]:
        return list(dict.fromkeys(filter(None, (self.id, self.text, self.title, *self.metadata))))

    def document(self, position: int, row: Row) -> Document | Rejected:
        doc_id = row[self.id]
        if isinstance(doc_id, str) and _ROUNDED_NUMBER.fullmatch(doc_id := plain_id(doc_id)):
            return Rejected(position, f"a spreadsheet has rounded the id to {doc_id}; format that column as text")
        if isinstance(doc_id, str) and _MISSING_VALUE.fullmatch(doc_id):
            return Rejected(position, f"the row has no id, only {doc_id}")
        document = document_of(position, doc_id, row[self.text] if self.text else None)
        if isinstance(document, Rejected) or not self.title:
            return document
        title = document_of(position, doc_id, row[self.title])
        if isinstance(title, Rejected):
            return title
        pieces = [("title", None, title.text, "title"), ("abstract", None, document.text, "abstract")]
        if self.text and plain_name(self.text) != "abstract":
            pieces[1] = ("text", None, document.text, "other")
        document = Document.from_passages(document.doc_id, pieces)
        if self.metadata:
            pmid, journal, year, pmcid, doi = (plain_id(str(row[name] or "")) or None for name in self.metadata)
            document.pmid, document.journal, document.pmcid, document.doi = pmid, journal, pmcid, doi
            document.year = year_in(year)
        return document


@dataclass(frozen=True)
class Columns:
    """The columns that hold the id, the text and the title, where they are not the usual ones. Case does not matter."""

    id: str | None = None
    text: str | None = None
    title: str | None = None

    def among(self, names: Iterable[str]) -> TextColumns | None:
        """A title goes before an `abstract`. A `text`, or a column that the user names, is the whole text."""
        names = [name for name in names if name]
        if not (id_column := _first_of(names, [self.id] if self.id else _USUAL_IDS)):
            return None
        whole = _first_of(names, [self.text or "text"])
        text = whole if whole or self.text else _first_of(names, ["abstract"])
        title = _first_of(names, [self.title] if self.title else () if whole else _USUAL_TITLES)
        if (self.text and not text) or (self.title and not title):
            return None
        spelled = {plain_name(name): name for name in names}
        metadata = tuple(spelled.get(plain_name(name), "") for name in _WEBSITE_COLUMNS)
        is_from_pubmed = all(metadata)
        # Titles alone are read only where no other column could be the text.
        if text or (title and (self.title or is_from_pubmed or len(names) == 2)):
            return TextColumns(id_column, text, title, metadata if is_from_pubmed else ())
        return None

    def missing_from(self, names: Iterable[str]) -> str:
        wanted = " and ".join(filter(None, (self.id or "id", self.title, self.text or "text")))
        return (
            f"it has no {wanted} columns, only {str(list(names))[:200]}; "
            "name them with --id-column, --text-column and --title-column"
        )


def plain_id(text: str) -> str:
    """pandas writes whole numbers as 1.0 once one of their column is missing."""
    number = _WHOLE_NUMBER_AS_FLOAT.fullmatch(text := text.strip())
    return number[1] if number else text


def document_of(position: int, doc_id: Any, text: Any) -> Document | Rejected:
    if isinstance(doc_id, float) and doc_id.is_integer():
        doc_id = int(doc_id)
    if isinstance(doc_id, bool) or not isinstance(doc_id, str | int) or not str(doc_id).strip():
        return Rejected(position, "the row has no id, or one that is neither text nor a whole number")
    if isinstance(text, float) and math.isnan(text):
        text = None  # pandas' missing value
    if not isinstance(text, str | None):
        return Rejected(position, f"the text of row {doc_id!r} is not text but {type(text).__name__}")
    return Document.from_passages(str(doc_id).strip(), [("text", None, text or "")])


def has_surrogates(value: Any) -> bool:
    """JSON can escape half of a character, which no UTF-8 file can hold."""
    return bool(_SURROGATE.search(json.dumps(value, ensure_ascii=False)))


def _first_of(names: list[str], wanted: Iterable[str]) -> str | None:
    for candidate in wanted:
        matches = [name for name in names if plain_name(name) == plain_name(candidate)]
        if len(matches) > 1:
            raise BadInput(f"it has {len(matches)} columns named {candidate}; rename all but one")
        if matches:
            return matches[0]
    return None


@lru_cache(1024)
def plain_name(name: str) -> str:
    return re.sub(r"[\s_-]", "", name.lower())
