"""Check the spans that annotated files claim."""

import re
from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import Any

from bioner.io import limits
from bioner.schema import AnnotatedDocument, Mention, Rejected
from bioner.text.spelling import plain_spelling

_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")
_LONGEST_FOLDED = 200
_NO_DETAILS: Mapping[str, Any] = {}


def add_span(
    annotated: AnnotatedDocument,
    position: int,
    offsets: tuple[Any, Any],
    claimed: str | None,
    label: str,
    concept_ids: Iterable[str] = (),
    details: Mapping[str, Any] = _NO_DETAILS,
) -> None:
    """Add a mention if the text at its offsets is the claimed one. If not, record why.

    `details` may hold any other field of `Mention`, as the file gave it.
    """
    text = annotated.document.text
    try:
        start, end = map(whole_number, offsets)
        confidence, concept_confidence = _share(details.get("confidence")), _share(details.get("concept_confidence"))
    except (TypeError, ValueError):
        fault = f"the offsets {offsets} of {claimed!r} are not numbers, or a confidence is not between 0 and 1"
    else:
        found = text[start:end] if annotated.has_text else claimed or ""
        length = len(text) if annotated.has_text else limits.DOCUMENT_CHARACTERS
        if not 0 <= start < end <= length or not found:
            fault = f"the span {start}-{end} of {claimed!r} is empty or outside the text of {length} characters"
        elif (
            claimed is not None
            and claimed != found
            and not (found.split() == claimed.split() or is_folding(found, claimed))
        ):
            fault = f"the text at {start}-{end} is {found[:80]!r}, not {claimed[:80]!r}"
        elif not label:
            fault = f"the span {start}-{end} has no type"
        elif not is_printable(label):
            fault = f"the type {label[:80]!r} holds a control character"
        else:
            if claimed not in (None, found) and found.strip():
                # White space that the file did not claim is no part of the mention.
                start, found = start + len(found) - len(found.lstrip()), found.strip()
                end = start + len(found)
            ids, voters = tuple(concept_ids), tuple(strings_of(details.get("voters")))
            name = str(details["concept_name"]) if details.get("concept_name") else None
            first, last = _sentence_around(start, end, details, length)
            annotated.mentions.append(
                Mention(start, end, found, label, confidence, ids, voters, first, last, name, concept_confidence)
            )
            return
    reject(annotated, position, fault)


def reject(annotated: AnnotatedDocument, position: int, fault: str) -> None:
    """The reason is printed, so it holds no control character of the file's."""
    reason = f"document {annotated.document.doc_id}: {fault}"
    annotated.rejected.append(Rejected(position, _CONTROL.sub(lambda found: ascii(found[0])[1:-1], reason)))


@lru_cache(1024)
def is_printable(label: str) -> bool:
    return not _CONTROL.search(label)


def is_folding(one: str, other: str) -> bool:
    """Whether one is the other folded to ASCII. PubTator has "TNF-a" or "TNF-alpha" where its source has "TNF‑α"."""
    original, folded = (other, one) if one.isascii() else (one, other)
    if original.isascii() or len(original) > _LONGEST_FOLDED:
        return False
    ends = {0}
    for character in original:
        spellings = _foldings(character)
        ends = {end + len(spelling) for end in ends for spelling in spellings if folded.startswith(spelling, end)}
    return len(folded) in ends


def _foldings(character: str) -> set[str]:
    if character.isascii():
        return {character}
    plain = plain_spelling(character)
    if not character.isalnum():
        return {character, plain, " ", "-"}
    return {character, plain, plain[0], {"mu": "u", "ø": "o"}.get(plain, plain), "ss" if character == "ß" else plain}


def whole_number(value: Any) -> int:
    """pandas writes 12 as 12.0 in a column with a missing value."""
    return value if type(value) is int else int(str(value).strip().removesuffix(".0"))


def _share(value: Any) -> float | None:
    if value is None or value == "":
        return None
    # A spreadsheet may write a decimal comma.
    share = float(value.replace(",", ".") if isinstance(value, str) else value)
    if share < 0 or share > 1:
        raise ValueError(share)
    return share if share == share else None  # not a number is pandas' missing value


def _sentence_around(
    start: int, end: int, details: Mapping[str, Any], length: int
) -> tuple[int, int] | tuple[None, None]:
    if details.get("sentence_start") is None:
        return None, None
    try:
        first, last = whole_number(details["sentence_start"]), whole_number(details.get("sentence_end"))
    except ValueError:
        return None, None
    return (first, last) if 0 <= first <= start and end <= last <= length else (None, None)


def strings_of(field: Any) -> list[str]:
    """A field that holds nothing, one value or a list."""
    if not isinstance(field, list):
        return [] if field is None else [str(field)]
    return [str(item) for item in field if item is not None] if field else []
