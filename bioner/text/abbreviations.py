"""Find where a text defines abbreviations, after Schwartz and Hearst 2003, with stricter checks on the long form."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from bioner.text.spelling import plain_spelling

# What stands in brackets, up to a comma or semicolon: "(HSF)", "[HSF]", "(HSF; n = 12)", "(Ca(2+)-ATPase)".
# Both patterns open with a set of characters, which `re` scans for many times faster than for anything else.
_BRACKETS = re.compile(r"[(\[](?<=\s.)\s?((?:[^()\[\],;\n]|,(?=\S)|\([^()\s]{1,8}\)){1,80}?)\s?(?:[)\]]|[,;] )")
_CLAUSE_END = re.compile(r"[.?!;:\n](?:(?<=[.?!]) +(?=[A-Z][a-z])|(?<=[;:]) |(?<=\n))")
_PART = re.compile(r"[^\W_]+")
_NOT_SHORT = re.compile(
    r"[=<>%±]|^(?:[ivx]+|[IVX]+|i\.e\.|e\.g\.|and|or|not|in|n|p)$|^\d+(?:\.\d+)? |^[Pp] |^\d+[a-z]*$"
)
_FUNCTION_WORDS = frozenset(
    {"a", "an", "and", "as", "at", "by", "for", "from", "in", "of", "on", "or", "the", "to", "with"}
)
_CLAUSE_WORDS = frozenset(
    {"is", "are", "was", "were", "be", "been", "has", "have", "had", "that", "which", "than", "we", "but"}
)
_WINDOW_CHARACTERS = 200


class Abbreviation(NamedTuple):
    short_start: int
    short_end: int
    long_start: int
    long_end: int


def abbreviations_in(texts: pa.Array) -> np.ndarray:
    """[definitions, 5] the text's index, then the fields of `Abbreviation`."""
    rows = [(index, *found) for index, text in enumerate(texts.to_pylist()) for found in find_abbreviations(text)]
    return np.array(rows, np.int64).reshape(-1, 5)


def find_abbreviations(text: str) -> Iterator[Abbreviation]:
    for brackets in _BRACKETS.finditer(text):
        inside, end = brackets[1], brackets.start()
        is_short, is_long = _could_be_short(inside), " " in inside and text[brackets.end() - 1] in ")]"
        if not (is_short or is_long):
            continue
        while end and text[end - 1].isspace():
            end -= 1
        before = _CLAUSE_END.split(text[max(end - _WINDOW_CHARACTERS, 0) : end])[-1]
        if is_short and (start := _long_form_start(inside, before)) is not None:
            yield Abbreviation(*brackets.span(1), end - len(before) + start, end)
        elif is_long:
            short = before.rpartition(" ")[2]
            if _could_be_short(short) and not short[1:].islower() and _long_form_start(short, inside) == 0:
                yield Abbreviation(end - len(short), end, *brackets.span(1))


def _could_be_short(text: str) -> bool:
    return (
        1 <= len(text) <= 12
        and text.count(" ") <= 1
        and text[0].isalnum()
        and any(map(str.isalpha, text))
        and not _NOT_SHORT.search(text)
    )


def _long_form_start(short: str, before: str) -> int | None:
    letters = [character for character in short.lower() if character.isalnum()]
    lowered, most_words = before.lower(), min(len(letters) + 5, 2 * len(letters))
    words = before.rsplit(maxsplit=most_words)
    if not words or len(lowered) != len(before):
        return None
    limit = len(words[0]) if len(words) > most_words else 0
    start = _by_initials(short, letters, lowered, limit)
    if start is None and len(letters) > 1:
        start = _by_letters(letters, lowered, limit)
    return start if start is not None and _is_plausible(short, len(letters), before[start:]) else None


def _by_initials(short: str, letters: list[str], lowered: str, limit: int) -> int | None:
    """The commonest and surest case: each letter opens a word, and only function words are passed over."""
    pending = letters[:-1] if len(letters) > 2 and short.endswith("s") and short[-2].isupper() else letters[:]
    for part in reversed(list(_PART.finditer(lowered, limit))):
        if pending[-1] in (part[0][0], plain_spelling(part[0][0])[0]):
            pending.pop()
            if not pending:
                return part.start() if part[0] not in _FUNCTION_WORDS else None
        elif part[0] not in _FUNCTION_WORDS and part[0] != "s":
            return None
    return None


def _by_letters(letters: list[str], lowered: str, limit: int) -> int | None:
    """Each letter from the right, anywhere in a word; the first must open one."""
    position = len(lowered)
    for letter in reversed(letters[1:]):
        if (position := lowered.rfind(letter, limit, position)) < 0:
            return None
    while (position := lowered.rfind(letters[0], limit, position)) >= 0:
        opens = not position or not lowered[position - 1].isalnum()
        if opens and lowered[position:].partition(" ")[0] not in _FUNCTION_WORDS:
            return position
    return None


def _is_plausible(short: str, letters: int, long: str) -> bool:
    words = long.lower().split()
    content_words = sum(word not in _FUNCTION_WORDS for word in words)
    return (
        len(long) > len(short) + 1
        and short not in long.split()
        and content_words <= letters + 1
        and _CLAUSE_WORDS.isdisjoint(words)
        and words[-1] not in _FUNCTION_WORDS - {"a"}
        and long.count("(") == long.count(")")
        and long.count("[") == long.count("]")
    )
