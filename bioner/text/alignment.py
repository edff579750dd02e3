"""Carry spans from one rendering of a text to another that differs in labels, spacing, spelling or extent."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Sequence

from bioner.text.compared_words import Pair, Words, comparable
from bioner.text.spelling import plain_spelling
from bioner.text.word_matching import pair_words

_ASCII_LETTER = re.compile("[A-Za-z]")
_SIGNS = re.compile(r"[^\w\s]*")
# What systems write for a character that they cannot encode.
_PLACEHOLDERS = "?\ufffd"
# So many unpaired numbers or symbols in a row, such as citation marks, do not end a shared stretch.
_MOST_STRAY_WORDS = 3


class Aligner:
    def __init__(self, source: str, target: str, passage_starts: Sequence[int] = ()) -> None:
        """`passage_starts` are those of the target."""
        self._source, self._target = source, target
        self._theirs, self._ours = Words(source), Words(target)
        pairs = pair_words(self._theirs, self._ours, passage_starts)
        # By the index of a word of the source.
        self._pairs = {index: pair for pair in pairs for index in pair.source}

    def place(self, start: int, end: int) -> tuple[int, int] | None:
        """The span in the target with the same words in the same surroundings."""
        theirs = self._theirs
        first, last = bisect_right(theirs.ends, start), bisect_left(theirs.starts, end) - 1
        if first > last or first not in self._pairs or last not in self._pairs:
            return None
        inner_start, inner_end = max(start, theirs.starts[first]), min(end, theirs.ends[last])
        our_start = self._offset(self._pairs[first], inner_start, is_end=False)
        our_end = self._offset(self._pairs[last], inner_end, is_end=True)
        if our_start is None or our_end is None or our_start >= our_end or not self._is_unbroken(first, last):
            return None
        return (
            self._with_signs(our_start, self._source[start:inner_start][::-1], direction=-1),
            self._with_signs(our_end, self._source[inner_end:end], direction=1),
        )

    def shared_stretches(self) -> list[tuple[int, int]]:
        """The parts of the target that the source has as well."""
        ours, target = self._ours, self._target
        stretches: list[tuple[int, int]] = []
        after_previous = 0
        for run in re.finditer(b"\1+", ours.paired):
            first, after = run.span()
            start = ours.starts[first]
            end = _SIGNS.match(target, ours.ends[after - 1]).end()  # type: ignore[union-attr]
            if self._is_stray(after_previous, first):
                start = stretches.pop()[0] if stretches else 0
            stretches.append((start, end))
            after_previous = after
        if stretches and self._is_stray(after_previous, len(ours.paired)):
            stretches[-1] = (stretches[-1][0], len(target))
        return stretches

    def _is_stray(self, first: int, after: int) -> bool:
        return after - first <= _MOST_STRAY_WORDS and not _ASCII_LETTER.search("".join(self._ours.written[first:after]))

    def _is_unbroken(self, first: int, last: int) -> bool:
        """Whether these words of the source stand together in the target too, but for a symbol that one spells out."""
        ours = range(self._pairs[first].target.start, self._pairs[last].target.stop)
        pairs = {self._pairs.get(index) for index in range(first, last + 1)}
        unpaired = len(ours) - sum(len(pair.target) for pair in pairs if pair)
        if not unpaired and None not in pairs:
            return True
        if not 0 <= unpaired <= 1:
            return False
        return not self._target[self._ours.starts[ours[0]] : self._ours.ends[ours[-1]]].isascii()

    def _offset(self, pair: Pair, offset: int, is_end: bool) -> int | None:
        """Where an offset within the source's side of a pair lies in the target."""
        their_start, their_end = self._theirs.starts[pair.source[0]], self._theirs.ends[pair.source[-1]]
        start, end = self._ours.starts[pair.target[0]], self._ours.ends[pair.target[-1]]
        if offset in (their_start, their_end):
            return end if is_end else start
        if self._source[their_start:their_end] == self._target[start:end]:
            return start + offset - their_start
        before, after = _letters(self._source[their_start:offset]), _letters(self._source[offset:their_end])
        cuts = [
            cut
            for cut in range(start + 1, min(end, start + 100))
            if _letters(self._target[start:cut]) == before and _letters(self._target[cut:end]) == after
        ]
        # Several cuts have only signs and spaces between them, which belong to neither part.
        return (cuts[0] if is_end else cuts[-1]) if cuts else None

    def _with_signs(self, edge: int, signs: str, direction: int) -> int:
        """Move an edge outwards over the brackets and signs that the span has there, where the target has them too."""
        for sign in "".join(signs.split()):
            beside = edge if direction > 0 else edge - 1
            if self._target[max(beside, 0) : beside + 1].isspace():
                beside += direction
            own = self._target[max(beside, 0) : beside + 1]
            if plain_spelling(own) == plain_spelling(sign) or (sign in _PLACEHOLDERS and not own.isascii()):
                edge = beside + 1 if direction > 0 else beside
        if signs.rstrip().endswith("-") and self._was_dropped(edge if direction > 0 else edge - 1):
            return edge + direction
        return edge

    def _was_dropped(self, offset: int) -> bool:
        """Whether the target has a lone letter here that the source could not write, as when "TNF-α" became "TNF-"."""
        ours = self._ours
        index = bisect_left(ours.starts, offset)
        is_lone = ours.is_free(index) and (ours.starts[index], ours.ends[index]) == (offset, offset + 1)
        return is_lone and not ours.written[index].isascii()


def _letters(text: str) -> str:
    return comparable("".join(filter(str.isalnum, text)))
