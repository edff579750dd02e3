"""The default method: each annotator gives every proposed span a chance, and their weighted mean decides.

Averaging, unlike multiplying odds, does not count twice what similar annotators get wrong together.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from bioner.silver.ballots import Ballot, Candidate, proposals_of
from bioner.silver.weights import weights_from


@dataclass(frozen=True)
class Pooling:
    """The constants of the method. They are stored with a set's weights, so that its later shards match its first."""

    chance_if_silent: float
    chance_without_confidence: float
    # For F1, a span is worth keeping once its chance passes about half the F1 that is within reach.
    least_chance: float
    # A mean of several chances is too timid. These raise its log-odds, the more so the more evenly weight is spread.
    slope: float = 0.0
    bias: float = 0.0

    def confidence(self, chance: float, spread: float) -> float:
        """`spread` is 0 for a lone annotator, whose confidence then stays, and nears 1 for many equal ones."""
        if not 0 < chance < 1:
            return min(chance, 1.0)
        log_odds = math.log(chance / (1 - chance)) * (1 + spread * self.slope) + spread * self.bias
        return 1 / (1 + math.exp(-log_odds))


# Chosen on dev data.
POOLING = Pooling(0.03, 0.95, 0.35, slope=0.2, bias=1.0)
# Those of bioner 0.2.0, whose statistics name no constants.
FIRST_POOLING = Pooling(0.15, 0.9, 0.41)


@dataclass(frozen=True)
class Reliability:
    # For each type, each annotator's weight. They average 1.
    weights: dict[str, dict[str, float]]
    pooling: Pooling = FIRST_POOLING

    @classmethod
    def fit(cls, ballots: Iterable[Ballot]) -> "Reliability":
        return cls(weights_from(ballots), POOLING)

    def candidates(self, ballot: Ballot) -> Iterator[Candidate]:
        learnt, pooling = self.weights.get(ballot.entity_type, {}), self.pooling
        total = sum([learnt.get(name, 1.0) for name in ballot.votes])
        shares = {name: learnt.get(name, 1.0) / total for name in ballot.votes}
        spread = 1 - sum([share * share for share in shares.values()])
        for (start, end), support in proposals_of(ballot).items():
            chance = pooling.chance_if_silent
            for name, mention in support.items():
                own = pooling.chance_without_confidence if mention.confidence is None else mention.confidence
                chance += shares[name] * (own - pooling.chance_if_silent)
            if chance >= pooling.least_chance or len(support) == len(shares):
                yield Candidate(start, end, pooling.confidence(chance, spread), support)

    def outvoted(self) -> dict[str, list[str]]:
        """Where a type has two annotators: one whose spans are never kept unless the other agrees, with those types."""
        found = defaultdict(list)
        for entity_type, weights in sorted(self.weights.items()):
            for name, weight in weights.items():
                share = weight / sum(weights.values())
                if (
                    len(weights) == 2
                    and share + (1 - share) * self.pooling.chance_if_silent < self.pooling.least_chance
                ):
                    found[name].append(entity_type)
        return dict(found)
