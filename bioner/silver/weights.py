"""Learn how far each annotator can be trusted, without gold. There are two kinds of evidence.

How much it differs from the others: if two annotators err independently, the mean squared difference of their chances
is the sum of their error variances. Three pairs then give three variances, as in the "three-cornered hat" that compares
clocks. By itself this favours two weak annotators that make the same mistakes over a strong one.

What it expects of itself: the sum of calibrated confidences is the number of right mentions, which gives an F1.
"""

import itertools
import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from bioner.silver.ballots import Ballot, proposals_of

# These were chosen on dev data. The first two are the chances that are compared.
_CHANCE_IF_SILENT = 0.15
_CHANCE_WITHOUT_CONFIDENCE = 0.9
# A weight is divided by the annotator's variance and by its expected error, raised to these powers.
_POWER_OF_VARIANCE = 0.25
_POWER_OF_ERROR = 3.0
# The trust in an annotator without confidences, such as a dictionary, beside the best one with them.
_TRUST_WITHOUT_CONFIDENCE = 0.33
# The annotator that expects most right mentions is taken to have this recall.
_BEST_RECALL = 0.93
# Confidences that are all alike, or all but certain, tell nothing of an annotator. A few may be so by chance.
_LEAST_DEVIATION = 0.01
_MOST_MEAN_CONFIDENCE = 0.985
_FEW_MENTIONS = 200
# Two annotators give one equation for two variances. We guess that all are equal, and more annotators override that.
_STRENGTH_OF_GUESS = 0.5

_Pair = tuple[str, str]


def weights_from(ballots: Iterable[Ballot]) -> dict[str, dict[str, float]]:
    """For each type, each annotator's weight. They average 1."""
    squares: dict[str, dict[_Pair, list[float]]] = defaultdict(lambda: defaultdict(list))
    # By annotator, then by each voter that was present, itself too: its confidences.
    confidences: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for ballot in ballots:
        for support in proposals_of(ballot).values():
            chances = dict.fromkeys(ballot.votes, _CHANCE_IF_SILENT)
            for name, mention in support.items():
                chances[name] = _CHANCE_WITHOUT_CONFIDENCE if mention.confidence is None else mention.confidence
                if mention.confidence is not None:
                    for voter in ballot.votes:
                        confidences[name][voter].append(mention.confidence)
            for one, other in itertools.combinations(chances, 2):
                squares[ballot.entity_type][one, other].append((chances[one] - chances[other]) ** 2)
    trust = _trust({name: own for name, own in confidences.items() if _are_telling(own[name])})
    return {entity_type: _weights(_variances(pairs), trust) for entity_type, pairs in squares.items()}


def _weights(variances: Mapping[str, float], trust: Mapping[str, float]) -> dict[str, float]:
    weights = {
        name: trust.get(name, _TRUST_WITHOUT_CONFIDENCE) / variance**_POWER_OF_VARIANCE
        for name, variance in variances.items()
    }
    return {name: weight * len(weights) / sum(weights.values()) for name, weight in weights.items()}


def _variances(squares: Mapping[_Pair, Sequence[float]]) -> dict[str, float]:
    pairs = sorted(squares)
    names = sorted({name for pair in pairs for name in pair})
    members = np.array([[name in pair for name in names] for pair in pairs], float)  # [pairs, annotators]
    differences = np.array([math.fsum(squares[pair]) / len(squares[pair]) for pair in pairs]) + 1e-9
    guess = np.full(len(names), differences.mean() / 2)
    equations = np.vstack([members, _STRENGTH_OF_GUESS * np.eye(len(names))])
    variances = np.linalg.lstsq(equations, np.concatenate([differences, _STRENGTH_OF_GUESS * guess]), rcond=None)[0]
    return dict(zip(names, np.maximum(variances, 0.1 * guess).tolist(), strict=True))


def _are_telling(confidences: Sequence[float]) -> bool:
    if len(confidences) <= _FEW_MENTIONS:
        return True
    return bool(np.std(confidences) >= _LEAST_DEVIATION and np.mean(confidences) <= _MOST_MEAN_CONFIDENCE)


def _trust(confidences: Mapping[str, Mapping[str, Sequence[float]]]) -> dict[str, float]:
    """1 for the annotator that expects the least error. Two are compared on what both looked at, all types together."""
    trust = dict.fromkeys(confidences, 1.0)
    for one, other in itertools.permutations(confidences, 2):
        own, theirs = confidences[one].get(other), confidences[other].get(one)
        if own and theirs and (mentions := max(math.fsum(own), math.fsum(theirs)) / _BEST_RECALL):
            own_error, their_error = (1 - 2 * math.fsum(side) / (len(side) + mentions) for side in (own, theirs))
            trust[one] = min(trust[one], (their_error / own_error) ** _POWER_OF_ERROR)
    return trust
