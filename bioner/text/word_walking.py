"""Walk through two texts in step, pairing their words and jumping short differences such as a section label."""

import re
from collections import defaultdict
from collections.abc import Iterator
from difflib import SequenceMatcher
from itertools import islice

from bioner.text.compared_words import Pair, Words, comparable

# All of these count words.
SURE_PHRASE = 8  # so many hardly ever agree by chance
_PHRASE = 4  # so many must agree after a jump
_LONGEST_JUMP = 32
_SHORT_JUMP = 6
_LONGEST_REWORDING = 12
_LONGEST_SPLIT = 6  # the pieces into which the other text may have split a word


class Walker:
    """`theirs` is always the index of a word of the source, and `ours` of the target."""

    def __init__(self, source: Words, target: Words, direction: int) -> None:
        self._source, self._target, self._direction = source, target, direction

    def walk(self, theirs: int, ours: int) -> list[Pair]:
        pairs: list[Pair] = []
        while True:
            for pair in self.in_step(theirs, ours):
                pairs.append(pair)
                theirs, ours = self.after(pair)
            landing = self._jump(theirs, ours)
            if landing is None:
                return pairs
            jumped = range(theirs, landing[0], self._direction), range(ours, landing[1], self._direction)
            if pairs and self._direction > 0 and not jumped[1]:
                pairs[-1] = self._past_label(pairs[-1], jumped[0][-1])
            pairs += self._common_words(*jumped)
            theirs, ours = landing

    def in_step(self, theirs: int, ours: int) -> Iterator[Pair]:
        source, target = self._source, self._target
        while source.is_free(theirs) and target.is_free(ours):
            if source.keys[theirs] == target.keys[ours] or self._is_respelled(theirs, ours):
                pair = Pair(range(theirs, theirs + 1), range(ours, ours + 1))
            elif split := self._split_word(theirs, ours):
                pair = split
            else:
                return
            yield pair
            theirs, ours = self.after(pair)

    def after(self, pair: Pair) -> tuple[int, int]:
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
        kept = re.split(r"[^\x00-\x7f]+", other)
        if source.is_free(theirs) and target.is_free(ours):
            is_confirmed = source.keys[theirs] == target.keys[ours]
        else:
            # With no next word to go by, a lone "α" must not pass for any short word.
            is_confirmed = any(kept) or len(plain) == len(other)
        return is_confirmed and len(kept) <= _PHRASE and bool(re.fullmatch(".{0,7}".join(kept), plain))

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
            agreeing = list(islice(self.in_step(there, here), SURE_PHRASE))
            end = self.after(agreeing[-1])
            texts_ended = (not self._source.is_free(end[0])) + (not self._target.is_free(end[1]))
            is_label = not (in_source and in_target) and in_source + in_target <= _SHORT_JUMP
            is_enough = len(agreeing) >= _PHRASE or texts_ended == 2 or (texts_ended and is_label)
            if is_enough and len(agreeing) > best_length:
                best, best_length, best_end = (there, here), len(agreeing), end
            if best_length == SURE_PHRASE:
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
