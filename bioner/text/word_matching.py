"""Pair up the words of two renderings of a text, in time that grows with their length.

As sequence aligners do, we start from a place where the texts agree, and walk on in step, jumping short differences
such as a section label. The first such place is the start of both texts. Later ones are phrases that both still have
unpaired, longest first, which finds a table that was moved. No word is paired twice, so a paragraph that merely
resembles a paired one stays unpaired.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from difflib import SequenceMatcher
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

from bioner.text.spelling import plain_spelling

# A run of digits, or of letters with their accents. Signs and spacing differ too often to be compared.
_WORD = re.compile(r"\d+|[^\W\d_]+(?:[\u0300-\u036f]+[^\W\d_]*)*")
_GREEK_NAMES = re.compile("|".join(plain_spelling(chr(code)) for code in range(ord("α"), ord("ω") + 1)))
# All of these count words.
_PHRASE = 4  # so many must agree after a jump, or at a new starting place
_LONGEST_JUMP = 32
_SHORT_JUMP = 6
_LONGEST_REWORDING = 12
_LONGEST_SPLIT = 6  # the pieces into which the other text may have split a word
_LEAST_MOVED = 8  # fewer than this may agree by chance, far from where they belong
# A phrase that is repeated more often, as in a table, is tried only at its first places.
_MOST_PLACES = 8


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


def pair_words(source: Words, target: Words) -> list[Pair]:
    """Also marks them as paired."""
    pairs: list[Pair] = []

    def keep(found: list[Pair], least: float) -> None:
        if len(found) >= least:
            pairs.extend(found)
            for pair in found:
                source.paired[pair.source.start : pair.source.stop] = b"\1" * len(pair.source)
                target.paired[pair.target.start : pair.target.stop] = b"\1" * len(pair.target)

    half_of_shorter = min(len(source.keys), len(target.keys)) / 2
    forwards, backwards = _Walker(source, target, 1), _Walker(source, target, -1)
    keep(forwards.walk(0, 0), min(_PHRASE, half_of_shorter))
    for theirs, ours, length in _shared_phrases(source, target):
        # A longer phrase may have taken the first words of this one.
        for step in range(length):
            if source.is_free(theirs + step) and target.is_free(ours + step):
                found = backwards.walk(theirs + step - 1, ours + step - 1) + forwards.walk(theirs + step, ours + step)
                keep(found, min(_LEAST_MOVED, half_of_shorter))
                break
    return pairs


def _shared_phrases(source: Words, target: Words) -> list[tuple[int, int, int]]:
    """The start in the source, the start in the target and the length of each, longest and then earliest first."""
    length = min(_PHRASE, len(source.keys), len(target.keys))
    if not length or 0 not in target.paired or not (in_source := source.free_phrases(length)):
        return []
    in_target = target.free_phrases(length)
    starts = {
        (theirs, ours)
        for phrase, places in in_source.items()
        for ours in in_target.get(phrase, [])[:_MOST_PLACES]
        for theirs in places[:_MOST_PLACES]
    }
    phrases = []
    for theirs, ours in starts:
        if (theirs - 1, ours - 1) not in starts:
            further = 1
            while (theirs + further, ours + further) in starts:
                further += 1
            phrases.append((theirs, ours, length + further - 1))
    return sorted(phrases, key=lambda phrase: (-phrase[2], phrase[1], phrase[0]))


class _Walker:
    """`theirs` is always the index of a word of the source, and `ours` of the target."""

    def __init__(self, source: Words, target: Words, direction: int) -> None:
        self._source, self._target, self._direction = source, target, direction

    def walk(self, theirs: int, ours: int) -> list[Pair]:
        pairs: list[Pair] = []
        while True:
            for pair in self._in_step(theirs, ours):
                pairs.append(pair)
                theirs, ours = self._after(pair)
            landing = self._jump(theirs, ours)
            if landing is None:
                return pairs
            jumped = range(theirs, landing[0], self._direction), range(ours, landing[1], self._direction)
            if pairs and self._direction > 0 and not jumped[1]:
                pairs[-1] = self._past_label(pairs[-1], jumped[0][-1])
            pairs += self._common_words(*jumped)
            theirs, ours = landing

    def _in_step(self, theirs: int, ours: int) -> Iterator[Pair]:
        source, target = self._source, self._target
        while source.is_free(theirs) and target.is_free(ours):
            if source.keys[theirs] == target.keys[ours] or self._is_respelled(theirs, ours):
                pair = Pair(range(theirs, theirs + 1), range(ours, ours + 1))
            elif split := self._split_word(theirs, ours):
                pair = split
            else:
                return
            yield pair
            theirs, ours = self._after(pair)

    def _after(self, pair: Pair) -> tuple[int, int]:
        if self._direction > 0:
            return pair.source.stop, pair.target.stop
        return pair.source.start - 1, pair.target.start - 1

    def _is_respelled(self, theirs: int, ours: int) -> bool:
        """As "µM" may be "uM" or "microM": the words differ only in letters beyond ASCII, and the next ones agree."""
        source, target = self._source, self._target
        plain, other = sorted((source.written[theirs], target.written[ours]), key=str.isascii, reverse=True)
        if other.isascii() or not plain.isascii():
            return False
        theirs, ours = theirs + self._direction, ours + self._direction
        if source.is_free(theirs) and target.is_free(ours) and source.keys[theirs] != target.keys[ours]:
            return False
        kept = re.split(r"[^\x00-\x7f]+", other)
        return len(kept) <= _PHRASE and bool(re.fullmatch(".{0,7}".join(kept), plain))

    def _split_word(self, theirs: int, ours: int) -> Pair | None:
        """The fewest words on each side that have the same letters when joined."""
        source, target = self._source, self._target
        edge = 0 if self._direction > 0 else -1
        if source.keys[theirs][edge] != target.keys[ours][edge]:
            return None
        in_target = dict(self._joined(target, ours))
        shared = (
            Pair(own, in_target[letters]) for letters, own in self._joined(source, theirs) if letters in in_target
        )
        return next(shared, None)

    def _joined(self, words: Words, index: int) -> Iterator[tuple[str, range]]:
        for last in words.free_from(index, self._direction, _LONGEST_SPLIT):
            low, high = min(index, last), max(index, last) + 1
            # Not through the cache, which is for single words.
            yield comparable.__wrapped__("".join(words.written[low:high])), range(low, high)

    def _jump(self, theirs: int, ours: int) -> tuple[int, int] | None:
        """The nearest place where the texts agree again."""
        ahead = defaultdict(list)
        for index in self._target.free_from(ours, self._direction, _LONGEST_JUMP):
            ahead[self._target.keys[index]].append(index)
        landings = [
            (abs(there - theirs), abs(here - ours), there, here)
            for there in self._source.free_from(theirs, self._direction, _LONGEST_JUMP)
            for here in ahead.get(self._source.keys[there], ())
        ]
        best, best_length, best_end = None, 0, (0, 0)
        for in_source, in_target, there, here in sorted(landings, key=lambda landing: landing[0] + landing[1]):
            # A further place is taken only instead of the nearest: if it needs the same words, and agrees for longer.
            if best and min((there - best_end[0]) * self._direction, (here - best_end[1]) * self._direction) >= 0:
                continue
            agreeing = list(islice(self._in_step(there, here), _LEAST_MOVED))
            end = self._after(agreeing[-1])
            texts_ended = (not self._source.is_free(end[0])) + (not self._target.is_free(end[1]))
            is_label = not (in_source and in_target) and in_source + in_target <= _SHORT_JUMP
            is_enough = len(agreeing) >= _PHRASE or texts_ended == 2 or (texts_ended and is_label)
            if is_enough and len(agreeing) > best_length:
                best, best_length, best_end = (there, here), len(agreeing), end
            if best_length == _LEAST_MOVED:
                break
        return best

    def _past_label(self, pair: Pair, last_jumped: int) -> Pair:
        """In "PATIENTS: Patients were", our "Patients" is their second word, though the walk met the label first."""
        is_same = self._source.written[last_jumped] == self._target.written[pair.target.start]
        return Pair(range(last_jumped, last_jumped + 1), pair.target) if is_same and len(pair.target) == 1 else pair

    def _common_words(self, theirs: range, ours: range) -> list[Pair]:
        """Of the words that were jumped, where they are too few to agree by chance."""
        if not (theirs and ours) or min(len(theirs), len(ours)) > _LONGEST_REWORDING:
            return []
        keys = [self._source.keys[index] for index in theirs], [self._target.keys[index] for index in ours]
        return [
            Pair(range(there, there + 1), range(here, here + 1))
            for block in SequenceMatcher(None, *keys, autojunk=False).get_matching_blocks()
            for there, here in zip(theirs[block.a :][: block.size], ours[block.b :], strict=False)
        ]
