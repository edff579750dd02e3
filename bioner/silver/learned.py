"""Learn how far each annotator can be trusted, without gold, and weigh their confidences by it.

Each annotator gives every proposed span a chance: its confidence, or a small one if it is silent. If two annotators
err independently, the mean squared difference of their chances is the sum of their error variances. Three pairs then
give three variances, as in the "three-cornered hat" that compares clocks, and each annotator's weight is the inverse
of its own. Averaging, unlike multiplying odds, does not count twice what similar annotators get wrong together.
"""

import itertools
import math
import operator
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from bioner.schema import Mention
from bioner.silver.ballots import Ballot, Candidate

# These five were chosen on dev data.
CHANCE_IF_SILENT = 0.15
CHANCE_WITHOUT_CONFIDENCE = 0.9
# For F1, a span is worth keeping once its chance passes about half the F1 that is within reach.
LEAST_CHANCE = 0.41
# Two annotators give one equation for two variances. The rest is a guess, which more annotators override: that one
# without confidences, such as a dictionary, has so many times the variance of one with them.
_VARIANCE_WITHOUT_CONFIDENCE = 3.0
_STRENGTH_OF_GUESS = 0.5


@dataclass(frozen=True)
class Reliability:
    # For each type, each annotator's weight. They average 1.
    weights: dict[str, dict[str, float]]

    @classmethod
    def fit(cls, ballots: Iterable[Ballot]) -> "Reliability":
        squares: dict[str, dict[tuple[str, str], list[float]]] = defaultdict(lambda: defaultdict(list))
        confident: Counter[str] = Counter()
        for ballot in ballots:
            for _, support, chances in _proposals(ballot):
                confident.update(name for name, mention in support.items() if mention.confidence is not None)
                for one, other in itertools.combinations(chances, 2):
                    squares[ballot.entity_type][one, other].append((chances[one] - chances[other]) ** 2)
        return cls({entity_type: _weights(pairs, set(confident)) for entity_type, pairs in squares.items()})

    def candidates(self, ballot: Ballot) -> Iterator[Candidate]:
        learnt = self.weights.get(ballot.entity_type, {})
        weights = [learnt.get(name, 1.0) for name in ballot.votes]
        for (start, end), support, chances in _proposals(ballot):
            chance = sum(map(operator.mul, weights, chances.values())) / sum(weights)
            if chance >= LEAST_CHANCE or len(support) == len(chances):
                yield Candidate(start, end, min(chance, 1.0), support)

    def outvoted(self) -> dict[str, list[str]]:
        """Where a type has two annotators: one whose spans are never kept unless the other agrees, with those types."""
        found = defaultdict(list)
        for entity_type, weights in sorted(self.weights.items()):
            for name, weight in weights.items():
                share = weight / sum(weights.values())
                if len(weights) == 2 and share + (1 - share) * CHANCE_IF_SILENT < LEAST_CHANCE:
                    found[name].append(entity_type)
        return dict(found)


def _proposals(ballot: Ballot) -> Iterator[tuple[tuple[int, int], dict[str, Mention], dict[str, float]]]:
    """Each distinct span, with those who proposed it and the chance that each annotator gives it."""
    supports: dict[tuple[int, int], dict[str, Mention]] = defaultdict(dict)
    for name, mentions in ballot.votes.items():
        for mention in mentions:
            supports[mention.start_char, mention.end_char][name] = mention
    for span, support in supports.items():
        chances = dict.fromkeys(ballot.votes, CHANCE_IF_SILENT)
        for name, mention in support.items():
            chances[name] = CHANCE_WITHOUT_CONFIDENCE if mention.confidence is None else mention.confidence
        yield span, support, chances


def _weights(squares: dict[tuple[str, str], list[float]], confident: set[str]) -> dict[str, float]:
    pairs = sorted(squares)
    names = sorted({name for pair in pairs for name in pair})
    members = np.array([[name in pair for name in names] for pair in pairs], float)  # [pairs, annotators]
    differences = np.array([math.fsum(squares[pair]) / len(squares[pair]) for pair in pairs]) + 1e-9
    guess = np.array([1.0 if name in confident else _VARIANCE_WITHOUT_CONFIDENCE for name in names])
    guess *= differences.sum() / (members @ guess).sum()
    equations = np.vstack([members, _STRENGTH_OF_GUESS * np.eye(len(names))])
    variances = np.linalg.lstsq(equations, np.concatenate([differences, _STRENGTH_OF_GUESS * guess]), rcond=None)[0]
    weights = 1 / np.maximum(variances, 0.1 * guess.min())
    return dict(zip(names, (weights / weights.mean()).tolist(), strict=True))
