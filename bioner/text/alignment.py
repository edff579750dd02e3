"""Carry spans from one rendering of a text to another that differs in labels, spacing or the spelling of Greek."""

import re
import unicodedata
from bisect import bisect_left
from collections.abc import Iterator
from functools import cached_property

from bioner.text.spelling import plain_spelling

_RUN = re.compile(r"[A-Za-z0-9]+|[^\x00-\x7f]")
# Letters and digits on the left and right of a span that must agree too, tried in this order.
_CONTEXTS = ((40, 40), (40, 0), (0, 40), (10, 10), (16, 0), (0, 16))
_PROBE = 24
_MOST_OCCURRENCES = 50


class _Skeleton:
    """A text's letters and digits alone, in plain lower case, each with its offset in the text."""

    def __init__(self, text: str) -> None:
        pieces = []
        self.offsets: list[int] = []
        for run in _RUN.finditer(text):
            if run[0].isascii():
                pieces.append(run[0].lower())
                self.offsets += range(*run.span())
            else:
                pieces.append("".join(filter(str.isalnum, plain_spelling(run[0]).lower())))
                self.offsets += [run.start()] * len(pieces[-1])
        self.letters = "".join(pieces)

    def splits_character(self, place: int) -> bool:
        return 0 < place < len(self.offsets) and self.offsets[place - 1] == self.offsets[place]


class Aligner:
    def __init__(self, source: str, target: str) -> None:
        self._source, self._target, self._is_same = source, target, source == target
        self._shift = 0

    @cached_property
    def _ours(self) -> _Skeleton:
        return _Skeleton(self._target)

    @cached_property
    def _theirs(self) -> _Skeleton:
        return _Skeleton(self._source)

    def place(self, start: int, end: int) -> tuple[int, int] | None:
        """The span in the target with the same letters and digits in the same surroundings, if that is beyond doubt."""
        if self._is_same:
            return start, end
        first, after = bisect_left(self._theirs.offsets, start), bisect_left(self._theirs.offsets, end)
        found = self._find(first, after) if first < after else None
        if found is None or self._ours.splits_character(found) or self._ours.splits_character(found + after - first):
            return None
        self._shift = found - first
        leading = self._source[start : self._theirs.offsets[first]]
        trailing = self._source[self._theirs.offsets[after - 1] + 1 : end]
        return self._widened(
            self._ours.offsets[found], self._ours.offsets[found + after - first - 1] + 1, leading, trailing
        )

    def source_has(self, start: int, end: int) -> bool:
        """Whether this stretch of the target is in the source as well, for the most part."""
        if self._is_same:
            return True
        letters = self._ours.letters[bisect_left(self._ours.offsets, start) : bisect_left(self._ours.offsets, end)]
        probes = [
            letters[at : at + _PROBE] for at in range(0, max(len(letters) - _PROBE, 1), max(len(letters) // 5, 1))
        ]
        return 3 * sum(probe in self._theirs.letters for probe in probes) >= len(probes)

    def _find(self, first: int, after: int) -> int | None:
        theirs, ours = self._theirs.letters, self._ours.letters
        if theirs == ours:
            return first
        for left, right in _CONTEXTS:
            start = max(first - left, 0)
            needle = theirs[start : after + right]
            # Near the edge of the text one side is little context, and counts only at the same edge of ours.
            if len(needle) - (after - first) < min(left + right, 10):
                if left and not start and ours.startswith(needle):
                    return first
                if right and after + right >= len(theirs) and ours.endswith(needle):
                    return first + len(ours) - len(theirs)
                continue
            # Spans come in order, and most lie in the same unchanged stretch as the one before.
            if (
                (left, right) == _CONTEXTS[0]
                and start + self._shift >= 0
                and ours.startswith(needle, start + self._shift)
            ):
                return first + self._shift
            here, there = list(_occurrences(theirs, needle)), list(_occurrences(ours, needle))
            if len(here) == len(there) < _MOST_OCCURRENCES:
                return there[here.index(start)] + first - start
        return None

    def _widened(self, start: int, end: int, leading: str, trailing: str) -> tuple[int, int]:
        """Take in the signs, brackets and accents at the span's edges, where the target has them."""
        target = self._target
        while end < len(target) and unicodedata.combining(target[end]):
            end += 1
        for sign in map(plain_spelling, reversed("".join(leading.split()))):
            before = start - 1 - target[max(start - 1, 0) : start].isspace()
            start = before if before >= 0 and plain_spelling(target[before]) == sign else start
        for sign in map(plain_spelling, "".join(trailing.split())):
            after = end + target[end : end + 1].isspace()
            end = after + 1 if plain_spelling(target[after : after + 1]) == sign else end
        return start, end


def _occurrences(text: str, needle: str) -> Iterator[int]:
    place = -1
    for _ in range(_MOST_OCCURRENCES):
        if (place := text.find(needle, place + 1)) < 0:
            return
        yield place
