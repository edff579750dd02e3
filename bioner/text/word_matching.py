"""Pair up the words of two renderings of a text, in time that grows with their length.

As sequence aligners do, we start from a place where the texts agree, and walk on in step, jumping short differences
such as a section label. The first such place is the start of both texts. Later ones are phrases that both still have
unpaired, longest first, which finds a table that was moved. No word is paired twice, so a paragraph that merely
resembles a paired one stays unpaired.
"""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Sequence

from bioner.text.compared_words import Pair, Words
from bioner.text.word_walking import SURE_PHRASE, Walker

# A phrase that is repeated more often, as in a table, is tried only at its first places.
_MOST_PLACES = 8


def pair_words(source: Words, target: Words, passage_starts: Sequence[int]) -> list[Pair]:
    """Also marks them as paired. `passage_starts` are offsets into the target."""
    pairs: list[Pair] = []
    half_of_shorter = (min(len(source.keys), len(target.keys)) + 1) // 2
    least = min(SURE_PHRASE, half_of_shorter)
    bounds = [0, *(bisect_left(target.starts, start) for start in passage_starts), len(target.starts)]
    forwards, backwards = Walker(source, target, 1), Walker(source, target, -1)

    def mark(found: list[Pair]) -> None:
        pairs.extend(found)
        for pair in found:
            source.paired[pair.source.start : pair.source.stop] = b"\1" * len(pair.source)
            target.paired[pair.target.start : pair.target.stop] = b"\1" * len(pair.target)

    def keep(found: list[Pair]) -> None:
        """A walk may stray for a word or two into a passage that only begins like the right one. Those words are
        left out, and offered to the passages that are kept."""
        by_passage = defaultdict(list)
        for pair in sorted(found, key=lambda pair: pair.target.start):
            by_passage[bisect_right(bounds, pair.target.start) - 1].append(pair)
        kept = {at: own for at, own in by_passage.items() if len(own) >= min(least, (bounds[at + 1] - bounds[at]) / 2)}
        mark([pair for own in kept.values() for pair in own])
        for at, own in kept.items():
            for walker, edge in ((backwards, own[0]), (forwards, own[-1])):
                passage = range(bounds[at], bounds[at + 1])
                mark([pair for pair in walker.in_step(*walker.after(edge)) if pair.target.start in passage])

    keep(forwards.walk(0, 0))
    for theirs, ours, length in _shared_phrases(source, target, least):
        # A longer phrase may have taken some words of this one.
        free = [step for step in range(length) if source.is_free(theirs + step) and target.is_free(ours + step)]
        if len(free) >= least:
            theirs, ours = theirs + free[0], ours + free[0]
            keep(backwards.walk(theirs - 1, ours - 1) + forwards.walk(theirs, ours))
    return pairs


def _shared_phrases(source: Words, target: Words, length: int) -> list[tuple[int, int, int]]:
    """The start in the source, the start in the target and the length of each, longest and then earliest first."""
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
