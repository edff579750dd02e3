"""The parts of a text that an annotator saw, as sorted (start, end) pairs that do not touch. None is the whole text."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Sequence
from operator import itemgetter

from bioner.schema import Mention

Stretches = Sequence[tuple[int, int]] | None


def reaches(stretches: Stretches, start: int, end: int) -> bool:
    """Whether any character of this span was seen."""
    if stretches is None:
        return True
    following = bisect_right(stretches, start, key=itemgetter(1))
    return following < len(stretches) and stretches[following][0] < end


def mentions_in(stretches: Stretches, mentions: list[Mention]) -> list[Mention]:
    if stretches is None:
        return mentions
    return [mention for mention in mentions if reaches(stretches, mention.start_char, mention.end_char)]


def seen_by(least: int, everyone: Sequence[Stretches]) -> Stretches:
    """What at least so many of these annotators saw. For 1 that is the union, and for all the intersection."""
    partial = [stretches for stretches in everyone if stretches is not None]
    needed = least - (len(everyone) - len(partial))
    if needed <= 0:
        return None
    changes: Counter[int] = Counter()
    for stretches in partial:
        for start, end in stretches:
            changes[start] += 1
            changes[end] -= 1
    edges: list[int] = []
    present = 0
    for offset in sorted(changes):
        if (present >= needed) != (present + changes[offset] >= needed):
            edges.append(offset)
        present += changes[offset]
    return list(zip(edges[::2], edges[1::2], strict=True))


def is_empty(stretches: Stretches) -> bool:
    return stretches is not None and not stretches
