"""A text as the words by which it is compared with another rendering of itself."""

import re
from collections import defaultdict
from functools import lru_cache
from typing import NamedTuple

from bioner.text.spelling import plain_spelling

# A run of digits, or of letters with their accents, or "™", which others write as letters.
# Other signs and spacing differ too often to be compared.
_WORD = re.compile(r"\d+|[^\W\d_]+(?:[\u0300-\u036f]+[^\W\d_]*)*|™")
_GREEK_NAMES = re.compile("|".join(plain_spelling(chr(code)) for code in range(ord("α"), ord("ω") + 1)))


@lru_cache(maxsize=100_000)
def comparable(word: str) -> str:
    """The same for "TNFα", "TNFalpha" and "tnfa": some systems spell Greek out, and PubTator 3 keeps an initial."""
    return _GREEK_NAMES.sub(lambda name: name[0][0], plain_spelling(word).lower())


class Words:
    def __init__(self, text: str) -> None:
        found = list(_WORD.finditer(text))
        self.starts = list(map(re.Match.start, found))
        self.ends = list(map(re.Match.end, found))
        self.written = list(map(re.Match.group, found))
        self.keys = list(map(comparable, self.written))
        self.paired = bytearray(len(found))

    def is_free(self, index: int) -> bool:
        return 0 <= index < len(self.paired) and not self.paired[index]

    def free_from(self, index: int, direction: int, most: int) -> range:
        """The unpaired words from here on, as far as the first paired one."""
        count = 0
        while count < most and self.is_free(index + count * direction):
            count += 1
        return range(index, index + count * direction, direction)

    def free_phrases(self, length: int) -> dict[tuple[str, ...], list[int]]:
        """Where each phrase of unpaired words starts."""
        places: dict[tuple[str, ...], list[int]] = defaultdict(list)
        for free in re.finditer(b"\0+", self.paired):
            for index in range(free.start(), free.end() - length + 1):
                places[tuple(self.keys[index : index + length])].append(index)
        return places


class Pair(NamedTuple):
    """Words that read the same. Nearly always one on each side, but "NF kappa B" pairs with "NFκB"."""

    source: range
    target: range
