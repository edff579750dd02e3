"""Stretches of documents with their mentions marked, cut between words."""

import itertools
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from bioner.schema import Mention

SAMPLE_CHARACTERS = 2500
_CONTEXT_CHARACTERS = 60
_LONGEST_ERROR = 300
# Mentions that all cross each other would take the square of their number in pieces.
_DEEPEST = 8


class Opening(NamedTuple):
    """Where a mention's element begins. One that crosses the end of another is cut there, and so has several."""

    mention: Mention
    is_first: bool
    is_last: bool


# Text, the start of an element, or None for the end of one.
Step = str | Opening | None


def sample(text: str, mentions: Iterable[Mention]) -> list[Step]:
    return excerpt(text, mentions, 0, _word_end(text, 0, SAMPLE_CHARACTERS))


def context_of(text: str, mention: Mention) -> tuple[int, int]:
    """The start and end of the words around a mention."""
    start = max(mention.start_char - _CONTEXT_CHARACTERS, 0)
    if start and (space := re.search(r"\s", text[start - 1 : mention.start_char])):
        start += space.start()
    end = min(mention.end_char, mention.start_char + _LONGEST_ERROR)
    return start, _word_end(text, end, end + _CONTEXT_CHARACTERS)


def excerpt(text: str, mentions: Iterable[Mention], start: int, end: int) -> list[Step]:
    """An inner mention's element lies inside that of the outer one, and so is the one that a pointer meets."""
    shown = sorted((one for one in mentions if one.start_char < end and one.end_char > start), key=outer_first)
    return [
        "…\N{NO-BREAK SPACE}" * (start > 0),
        *_steps(text, shown, start, end),
        "\N{NO-BREAK SPACE}…" * (end < len(text)),
    ]


def outer_first(mention: Mention) -> tuple[int, int, str]:
    """Mentions of one span go by their other fields, not by the order of their rows."""
    return mention.start_char, -mention.end_char, repr(mention)


def _steps(text: str, mentions: list[Mention], start: int, end: int) -> Iterator[Step]:
    spans = [(max(one.start_char, start), min(one.end_char, end)) for one in mentions]
    open_now: list[int] = []
    for left, right in itertools.pairwise(sorted({start, end, *itertools.chain(*spans)})):
        covering = [index for index, (first, last) in enumerate(spans) if first <= left < last][:_DEEPEST]
        while open_now != covering[: len(open_now)]:
            open_now.pop()
            yield None
        for index in covering[len(open_now) :]:
            first, last = spans[index]
            yield Opening(mentions[index], first == left, all(last <= spans[outer][1] for outer in open_now))
            open_now.append(index)
        yield text[left:right]
    yield from [None] * len(open_now)


def _word_end(text: str, least: int, most: int) -> int:
    """The last end of a word between two offsets. Where no word ends there, the second of them."""
    if most >= len(text):
        return len(text)
    return next((offset for offset in range(most, least - 1, -1) if text[offset].isspace()), most)
