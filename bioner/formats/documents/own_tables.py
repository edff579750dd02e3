"""Turn rows of users' own tables into documents, whatever file the rows came from."""

import json
import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from bioner.errors import BadInput
from bioner.schema import Document, Rejected

HALF_A_CHARACTER = "it holds half of a UTF-16 surrogate pair, which is not text"
_USUAL_IDS = ("doc_id", "id", "pmid")
_USUAL_TEXTS = ("text", "abstract")
_SURROGATE = re.compile("[\ud800-\udfff]")


@dataclass(frozen=True)
class Columns:
    """The columns that hold the id and the text, where they are not the usual ones. Case does not matter."""

    id: str | None = None
    text: str | None = None

    def among(self, names: Iterable[str]) -> tuple[str, str] | None:
        names = list(names)
        id_column = _first_of(names, [self.id] if self.id else _USUAL_IDS)
        text_column = _first_of(names, [self.text] if self.text else _USUAL_TEXTS)
        return (id_column, text_column) if id_column and text_column else None

    def missing_from(self, names: Iterable[str]) -> BadInput:
        return BadInput(
            f"it has no {self.id or 'id'} and {self.text or 'text'} columns, only {str(list(names))[:200]}; "
            "name them with --id-column and --text-column"
        )


def document_of(position: int, doc_id: Any, text: Any) -> Document | Rejected:
    # pandas turns a column of whole numbers into floats once one is missing.
    if isinstance(doc_id, float) and doc_id.is_integer():
        doc_id = int(doc_id)
    if isinstance(doc_id, bool) or not isinstance(doc_id, str | int) or not str(doc_id).strip():
        return Rejected(position, "the row has no id, or one that is neither text nor a whole number")
    if not isinstance(text, str | None):
        return Rejected(position, f"the text of row {doc_id!r} is not text but {type(text).__name__}")
    return Document.from_passages(str(doc_id).strip(), [("text", None, text or "")])


def has_surrogates(value: Any) -> bool:
    """JSON can escape half of a character, which no UTF-8 file can hold."""
    return bool(_SURROGATE.search(json.dumps(value, ensure_ascii=False)))


def _first_of(names: list[str], wanted: Iterable[str]) -> str | None:
    for candidate in wanted:
        matches = [name for name in names if _plain(name) == _plain(candidate)]
        if len(matches) > 1:
            raise BadInput(f"it has {len(matches)} columns named {candidate}; rename all but one")
        if matches:
            return matches[0]
    return None


def _plain(name: str) -> str:
    return re.sub(r"[\s_-]", "", name.lower())
