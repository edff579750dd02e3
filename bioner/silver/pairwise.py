"""Pairwise voting, as in CALBC's first silver standard. A span is the part that its supporters share."""

from collections.abc import Iterator
from dataclasses import dataclass

from bioner.schema import Mention
from bioner.scoring.matching import Criterion, overlapping
from bioner.silver.ballots import Ballot, Candidate, share_of_votes, votes_needed


@dataclass(frozen=True)
class PairwiseVoting:
    criterion: Criterion
    votes: int | None = None

    def candidates(self, ballot: Ballot) -> Iterator[Candidate]:
        needed = votes_needed(ballot, self.votes)
        for name, mentions in ballot.votes.items():
            supports = [{name: mention} for mention in mentions]
            for other, theirs in ballot.votes.items():
                if other != name:
                    for index, partner in self._best_partners(mentions, theirs).items():
                        supports[index][other] = partner
            for support in supports:
                start = max(mention.start_char for mention in support.values())
                end = min(mention.end_char for mention in support.values())
                # Two supporters may each agree with a long mention, and not with each other.
                if len(support) >= needed and start < end:
                    yield Candidate(start, end, share_of_votes(ballot, support), support)

    def _best_partners(self, mentions: list[Mention], theirs: list[Mention]) -> dict[int, Mention]:
        best: dict[int, tuple[float, Mention]] = {}
        for one, other in overlapping(mentions, theirs):
            similarity = self.criterion.similarity(mentions[one], theirs[other])
            # Either may be the one that contains the other.
            similarity = similarity or self.criterion.similarity(theirs[other], mentions[one])
            if similarity > best.get(one, (0.0,))[0]:
                best[one] = (similarity, theirs[other])
        return {index: partner for index, (_, partner) in best.items()}
