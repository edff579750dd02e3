"""Learn how far each annotator can be trusted, without gold.

Every span that an annotator proposes is true or false, and each other annotator agrees with it, marks an overlapping
span, or is silent. As in Dawid and Skene's model, expectation-maximisation finds how likely each of these answers is
for a true and for a false span. It does so for each proposer and type apart, since errors are correlated: what
matters is what B's silence means for a span that A found. A proposer's own confidence is the prior, which anchors a
model that agreement alone could not identify.
"""

import itertools
import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bioner.schema import Mention
from bioner.scoring.matching import overlapping
from bioner.silver.ballots import Ballot, Candidate

SILENT, OVERLAPS, AGREES_WEAKLY, AGREES = range(4)
# What is assumed of another annotator's answer to a false and to a true span, with the weight of _PRIOR_SPANS spans.
_USUAL_ANSWERS = np.array([[0.55, 0.25, 0.1, 0.1], [0.15, 0.05, 0.1, 0.7]])
_PRIOR_SPANS = 20
_USUAL_PRECISION = 0.7
_WEAK_CONFIDENCE = 0.8
_LARGEST_LOG_ODDS = 6.0
_NO_CONFIDENCE = 99.0
_ROUNDS = 30
# For F1, a span is worth keeping once its chance passes half the F1 that is within reach.
LEAST_CHANCE = 0.45

# The type, the proposer, its confidence as rounded log odds, and the other annotators' answers.
Pattern = tuple[str, str, float, tuple[tuple[str, int], ...]]


@dataclass(frozen=True)
class Reliability:
    """For each type and proposer: its precision as log odds, and what each other's answers add to a span's."""

    precision: dict[str, dict[str, float]]
    evidence: dict[str, dict[str, dict[str, list[float]]]]

    @classmethod
    def fit(cls, patterns: Counter[Pattern]) -> "Reliability":
        by_proposer = defaultdict(list)
        for (entity_type, proposer, prior, answers), count in sorted(patterns.items()):
            by_proposer[entity_type, proposer].append((prior, dict(answers), count))
        model = cls(defaultdict(dict), defaultdict(dict))
        for (entity_type, proposer), rows in by_proposer.items():
            model.precision[entity_type][proposer], model.evidence[entity_type][proposer] = _fit(
                *zip(*rows, strict=True)
            )
        return cls(dict(model.precision), dict(model.evidence))

    def candidates(self, ballot: Ballot) -> Iterator[Candidate]:
        precision, evidence = self.precision.get(ballot.entity_type, {}), self.evidence.get(ballot.entity_type, {})
        for (start, end), support, answers in _proposals(ballot):
            # A proposer with a confidence knows more about this span than one without.
            proposers = [name for name, mention in support.items() if mention.confidence is not None] or support
            total = 0.0
            for name in proposers:
                confidence, own = support[name].confidence, evidence.get(name, {})
                total += (
                    precision.get(name, _log_odds(_USUAL_PRECISION)) if confidence is None else _log_odds(confidence)
                )
                total += sum(own.get(other, self._usual)[answer] for other, answer in answers.items() if other != name)
            chance = 1 / (1 + math.exp(-total / len(proposers)))
            if chance >= LEAST_CHANCE or len(support) == len(answers):
                yield Candidate(start, end, chance, support)

    @cached_property
    def _usual(self) -> list[float]:
        return np.log(_USUAL_ANSWERS[1] / _USUAL_ANSWERS[0]).tolist()


def patterns_of(ballots: Iterable[Ballot]) -> Counter[Pattern]:
    patterns: Counter[Pattern] = Counter()
    for ballot in ballots:
        for _, support, answers in _proposals(ballot):
            for name, mention in support.items():
                prior = _NO_CONFIDENCE if mention.confidence is None else round(2 * _log_odds(mention.confidence)) / 2
                patterns[
                    ballot.entity_type, name, prior, tuple(item for item in answers.items() if item[0] != name)
                ] += 1
    return patterns


def _proposals(ballot: Ballot) -> Iterator[tuple[tuple[int, int], dict[str, Mention], dict[str, int]]]:
    """Each distinct span, with those who proposed it and everyone's answer to it."""
    supports: dict[tuple[int, int], dict[str, Mention]] = defaultdict(dict)
    for name, mentions in ballot.votes.items():
        for mention in mentions:
            supports[mention[:2]][name] = mention
    spans = sorted(supports)
    rivals: dict[tuple[int, int], set[str]] = defaultdict(set)
    if any(later[0] < earlier[1] for earlier, later in itertools.pairwise(spans)):
        examples = [next(iter(supports[span].values())) for span in spans]
        for one, other in overlapping(examples, examples):
            rivals[spans[one]].update(supports[spans[other]])
    for span in spans:
        answers = dict.fromkeys(ballot.votes, SILENT) | dict.fromkeys(rivals.get(span, ()), OVERLAPS)
        for name, mention in supports[span].items():
            answers[name] = (
                AGREES if mention.confidence is None or mention.confidence >= _WEAK_CONFIDENCE else AGREES_WEAKLY
            )
        yield span, supports[span], answers


def _fit(
    priors: tuple[float, ...], answers: tuple[dict[str, int], ...], counts: tuple[int, ...]
) -> tuple[float, dict[str, list[float]]]:
    others = sorted({name for row in answers for name in row})
    observed = np.zeros((len(counts), len(others), len(_USUAL_ANSWERS[0])))  # all zero where an annotator abstains
    for row, own in enumerate(answers):
        observed[row, [others.index(name) for name in own], list(own.values())] = 1
    weights, confidences = np.array(counts, float), np.array(priors)
    likelihoods = np.broadcast_to(_USUAL_ANSWERS[:, None], (2, *observed.shape[1:]))  # [false or true, others, answers]
    precision = _log_odds(_USUAL_PRECISION)
    for _ in range(_ROUNDS):
        evidence = np.log(likelihoods[1] / likelihoods[0])
        log_odds = np.where(confidences == _NO_CONFIDENCE, precision, confidences) + (observed * evidence).sum(
            axis=(1, 2)
        )
        true = weights / (1 + np.exp(-log_odds))
        expected = (
            np.einsum("cp,poa->coa", np.stack([weights - true, true]), observed)
            + _PRIOR_SPANS * _USUAL_ANSWERS[:, None]
        )
        likelihoods = expected / expected.sum(axis=2, keepdims=True)
        precision = _log_odds((true.sum() + _PRIOR_SPANS * _USUAL_PRECISION) / (weights.sum() + _PRIOR_SPANS))
    return precision, dict(zip(others, np.log(likelihoods[1] / likelihoods[0]).tolist(), strict=True))


def _log_odds(chance: float) -> float:
    return min(max(math.log((chance + 1e-9) / (1 - chance + 1e-9)), -_LARGEST_LOG_ODDS), _LARGEST_LOG_ODDS)
