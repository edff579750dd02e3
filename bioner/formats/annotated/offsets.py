"""Find out how a document's offsets count, by trying which way fits its text.

BioC's specification counts bytes, most tools count code points, and those in Java count UTF-16 units.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

from bioner.formats.annotated.gold_spans import add_span, is_folding, reject, whole_number
from bioner.schema import AnnotatedDocument

_Span = tuple[int, int]


class Stretch(NamedTuple):
    """Where a part of the text starts, by the file and in the document."""

    their_start: int
    start: int


class Claim(NamedTuple):
    """An annotation as its file states it."""

    position: int
    # The start and end of each fragment. Most annotations have one.
    fragments: Sequence[tuple[Any, Any]]
    text: str | None
    label: str
    concept_ids: Sequence[str] = ()
    details: Mapping[str, Any] = {}
    # The index of the stretch that the file puts it in, if it says.
    home: int | None = None


def _bytes(character: str) -> int:
    return len(character.encode())


def _utf16_units(character: str) -> int:
    return 1 + (character > "\uffff")


def _without_carriage_returns(character: str) -> int:
    """For a text that was saved with Windows' line ends after it had been annotated."""
    return character != "\r"


class _Counting:
    """One way to count. `width` gives the units that a character takes; without it, each takes one."""

    def __init__(
        self, text: str, stretches: Sequence[Stretch], width: Callable[[str], int] | None, is_relative: bool = False
    ) -> None:
        self._stretches, self._is_relative = stretches, is_relative
        self._their_starts = [stretch.their_start for stretch in stretches]
        # [characters + 1] the units before each character.
        self._units = list(accumulate(map(width, text), initial=0)) if width else None

    def span(self, start: int, end: int, home: int | None) -> _Span:
        if home is None:
            home = max(bisect_right(self._their_starts, start) - 1, 0)
        their_start, our_start = self._stretches[home] if self._stretches else (0, 0)
        shift = (self._units[our_start] if self._units else our_start) - (0 if self._is_relative else their_start)
        if not self._units:
            return start + shift, end + shift
        first, after = bisect_right(self._units, start + shift) - 1, bisect_left(self._units, end + shift)
        is_between_characters = self._units[first] == start + shift and self._units[after : after + 1] == [end + shift]
        return (first, after) if is_between_characters else (-1, -1)


def add_claims(annotated: AnnotatedDocument, claims: Sequence[Claim], stretches: Sequence[Stretch] = ()) -> None:
    """Without `stretches`, offsets count from the start of the text."""
    text = annotated.document.text
    claims = [claim for claim in (_with_numbers(annotated, claim) for claim in claims) if claim]
    best: list[_Span | None] = []
    fewest_misfits = len(claims) + 1
    for counting in _countings(text, stretches):
        spans = [_span_of(claim, counting, text) for claim in claims]
        misfits = sum(not _fits(text, span, claim.text) for claim, span in zip(claims, spans, strict=True))
        if misfits < fewest_misfits:
            best, fewest_misfits = spans, misfits
        if not misfits:
            break
    for claim, span in zip(claims, best, strict=True):
        if span:
            add_span(annotated, claim.position, span, claim.text, claim.label, claim.concept_ids, claim.details)
        else:
            reject(annotated, claim.position, f"{claim.text!r} is discontinuous")


def _countings(text: str, stretches: Sequence[Stretch]) -> Iterator[_Counting]:
    """The likeliest first, since it wins a tie."""
    yield _Counting(text, stretches, None)
    if not text.isascii():
        yield _Counting(text, stretches, _bytes)
        if max(text) > "\uffff":
            yield _Counting(text, stretches, _utf16_units)
    if "\r\n" in text:
        yield _Counting(text, stretches, _without_carriage_returns)
    if len(stretches) > 1:
        yield _Counting(text, stretches, None, is_relative=True)


def _with_numbers(annotated: AnnotatedDocument, claim: Claim) -> Claim | None:
    try:
        fragments = sorted((whole_number(start), whole_number(end)) for start, end in claim.fragments)
    except ValueError:
        fragments = []
    if not fragments:
        reject(annotated, claim.position, f"the offsets of {claim.text!r} are missing or are not numbers")
        return None
    return claim if fragments == claim.fragments else claim._replace(fragments=fragments)


def _span_of(claim: Claim, counting: _Counting, text: str) -> _Span | None:
    """Fragments with only white space between them are one span: that is how brat crosses a line break."""
    spans = [counting.span(start, end, claim.home) for start, end in claim.fragments]
    if len(spans) == 1:
        return spans[0]
    has_gap = any(text[end:start].strip() for (_, end), (start, _) in pairwise(spans))
    return None if has_gap else (spans[0][0], spans[-1][1])


def _fits(text: str, span: _Span | None, claimed: str | None) -> bool:
    if not span or not 0 <= span[0] < span[1] <= len(text):
        return False
    start, end = span
    found = text[start:end]
    if found == claimed:
        return True
    if found != found.strip():
        return False
    if claimed is not None:
        return found.split() == claimed.split() or is_folding(found, claimed)
    # With no string to compare, the way that cuts no word in two is the likeliest.
    return not any(text[edge - 1 : edge + 1].isalnum() for edge in span if 0 < edge < len(text))
