"""Character centroids, as in CALBC's later silver standards.

Each pair of neighbouring characters, white space apart, has a vote from every annotator with both in one mention. A
peak with enough votes is a centroid, and it is widened downhill as far as the boundary threshold allows.
"""

import itertools
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass

from bioner.schema import Mention, span_of
from bioner.silver.ballots import Ballot, Candidate, clusters_of, share_of_votes, votes_needed


@dataclass(frozen=True)
class Centroids:
    votes: int | None = None
    boundary_votes: int | None = None

    def candidates(self, ballot: Ballot) -> Iterator[Candidate]:
        needed = votes_needed(ballot, self.votes)
        boundary = min(self.boundary_votes or needed, needed)
        for cluster in clusters_of(ballot.votes):
            if len({name for name, _ in cluster}) >= needed:
                for start, end, support in _centroids(ballot.text, cluster, needed, boundary):
                    yield Candidate(start, end, share_of_votes(ballot, support), support)


def _centroids(
    text: str, cluster: list[tuple[str, Mention]], needed: int, boundary: int
) -> Iterator[tuple[int, int, dict[str, Mention]]]:
    first = cluster[0][1]
    if all(span_of(mention) == span_of(first) for _, mention in cluster):
        yield first.start_char, first.end_char, dict(cluster)
        return
    end = max(mention.end_char for _, mention in cluster)
    visible = [offset for offset in range(first.start_char, end) if not text[offset].isspace()]
    pairs: list[dict[str, Mention]] = [{} for _ in visible[1:]]
    singles: dict[int, dict[str, Mention]] = {}
    for name, mention in cluster:
        low, high = bisect_left(visible, mention.start_char), bisect_left(visible, mention.end_char)
        for pair in pairs[low : max(high - 1, low)]:
            pair.setdefault(name, mention)
        if high - low == 1:
            singles.setdefault(visible[low], {})[name] = mention
    # One character has no pair, so it gets a plain vote.
    yield from ((offset, offset + 1, support) for offset, support in singles.items() if len(support) >= needed)

    heights = [0, *map(len, pairs), 0]
    for height, run in itertools.groupby(range(1, len(pairs) + 1), heights.__getitem__):
        places = list(run)
        left, peak, right = places[0], places[0], places[-1]
        if height >= needed and heights[left - 1] < height > heights[right + 1]:
            while boundary <= heights[left - 1] <= heights[left]:
                left -= 1
            while boundary <= heights[right + 1] <= heights[right]:
                right += 1
            yield visible[left - 1], visible[right] + 1, pairs[peak - 1]
