"""Counts from which every score follows. Tallies of separate shards add up."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from bioner.schema import Mention
from bioner.scoring.matching import Criterion, overlapping, pair_up
from bioner.text.hashing import stable_hash

# The bootstrap draws groups of documents. Up to about this many documents, nearly every group is a single one.
DOCUMENT_GROUPS = 4096
CONFIDENCE_BINS = 10_000
CALIBRATION_BINS = 10
# Beyond this many distinct wrong strings, only the commonest half are kept.
_MOST_ERRORS = 200_000


class Score(NamedTuple):
    correct: int
    found: int
    expected: int

    @property
    def precision(self) -> float:
        return self.correct / self.found if self.found else 0.0

    @property
    def recall(self) -> float:
        return self.correct / self.expected if self.expected else 0.0

    @property
    def f1(self) -> float:
        return 2 * self.correct / (self.found + self.expected) if self.correct else 0.0


@dataclass
class TypeTally:
    groups: np.ndarray = field(default_factory=lambda: np.zeros((DOCUMENT_GROUPS, len(Score._fields)), np.int64))
    # For each bin of confidence: mentions, correct ones, and their summed confidence.
    confidences: np.ndarray = field(default_factory=lambda: np.zeros((CONFIDENCE_BINS, 3)))
    # Keyed by (what is counted, of which mentions), such as ("found", "multi").
    details: Counter[tuple[str, str]] = field(default_factory=Counter)
    false_positives: Counter[str] = field(default_factory=Counter)
    false_negatives: Counter[str] = field(default_factory=Counter)

    @property
    def score(self) -> Score:
        return Score(*self.groups.sum(axis=0).tolist())

    def add(self, other: "TypeTally") -> None:
        self.groups += other.groups
        self.confidences += other.confidences
        self.details += other.details
        self.false_positives = _bounded(self.false_positives + other.false_positives)
        self.false_negatives = _bounded(self.false_negatives + other.false_negatives)


@dataclass
class Tally:
    types: dict[str, TypeTally] = field(default_factory=dict)
    documents: int = 0
    scored_groups: set[int] = field(default_factory=set)

    def add(self, other: "Tally") -> None:
        self.documents += other.documents
        self.scored_groups |= other.scored_groups
        for entity_type, tally in other.types.items():
            self._of(entity_type).add(tally)

    def add_document(
        self,
        doc_id: str,
        entity_types: Iterable[str],
        found: Sequence[Mention],
        reference: Sequence[Mention],
        criterion: Criterion,
        alternatives: Sequence[Mention] = (),
        seen: Collection[tuple[str, str]] | None = None,
    ) -> None:
        """`seen` holds the type and lower-cased string of each training mention."""
        group = stable_hash(doc_id) % DOCUMENT_GROUPS
        self.documents += 1
        self.scored_groups.add(group)
        for entity_type in entity_types:
            ours, theirs, others = (_of_type(mentions, entity_type) for mentions in (found, reference, alternatives))
            if criterion.name == "concept":
                ours, theirs = ([mention for mention in side if mention.concept_ids] for side in (ours, theirs))
            pairs = pair_up(ours, theirs, criterion)
            if others:
                ours, pairs = _allow_alternatives(ours, theirs, others, pairs)
            tally = self._of(entity_type)
            if ours or theirs:
                tally.groups[group] += (len(pairs), len(ours), len(theirs))
                _count_found(tally, ours, pairs)
                _count_expected(tally, theirs, set(pairs.values()), seen)

    def whole(self) -> TypeTally:
        """All types together."""
        total = TypeTally()
        for tally in self.types.values():
            total.add(tally)
        return total

    def micro(self) -> Score:
        return self.whole().score

    def calibration_error(self) -> float | None:
        return calibration_error(self.whole())

    def _of(self, entity_type: str) -> TypeTally:
        if entity_type not in self.types:
            self.types[entity_type] = TypeTally()
        return self.types[entity_type]


def calibration_bins(tally: TypeTally) -> np.ndarray:
    """[CALIBRATION_BINS, 3] as `TypeTally.confidences`."""
    return tally.confidences.reshape(CALIBRATION_BINS, -1, 3).sum(axis=1)


def calibration_error(tally: TypeTally) -> float | None:
    """The gap between confidence and precision, averaged over the mentions of ten bins of equal width."""
    mentions, correct, confidence = calibration_bins(tally).T
    return float(np.abs(correct - confidence).sum() / mentions.sum()) if mentions.any() else None


def _of_type(mentions: Sequence[Mention], entity_type: str) -> list[Mention]:
    return sorted((mention for mention in mentions if mention.entity_type == entity_type), key=lambda found: found[:2])


def _allow_alternatives(
    ours: list[Mention], theirs: list[Mention], alternatives: list[Mention], pairs: dict[int, int]
) -> tuple[list[Mention], dict[int, int]]:
    """As BioCreative II did: an alternative stands for the gold mentions it overlaps, and is never an error."""
    accepted = {alternative[:2] for alternative in alternatives}
    matches = [(ours[one], other) for one, other in pairs.items()]
    taken = set(pairs.values())
    for one, other in overlapping(ours, theirs):
        if ours[one][:2] in accepted and other not in taken:
            matches.append((ours[one], other))
            taken.add(other)
    wrong = [mention for one, mention in enumerate(ours) if one not in pairs and mention[:2] not in accepted]
    return [mention for mention, _ in matches] + wrong, {one: other for one, (_, other) in enumerate(matches)}


def _count_found(tally: TypeTally, ours: list[Mention], pairs: dict[int, int]) -> None:
    for index, mention in enumerate(ours):
        correct, words = index in pairs, mention.mention.split()
        size = "single" if len(words) == 1 else "multi"
        tally.details["found", size] += 1
        tally.details["found correct", size] += correct
        if mention.confidence is not None:
            place = min(int(mention.confidence * CONFIDENCE_BINS), CONFIDENCE_BINS - 1)
            tally.confidences[place] += (1, correct, mention.confidence)
        if not correct:
            tally.false_positives[mention.mention] += 1
            tally.details["characters", "false positive"] += sum(map(len, words))


def _count_expected(
    tally: TypeTally, theirs: list[Mention], matched: set[int], seen: Collection[tuple[str, str]] | None
) -> None:
    for index, mention in enumerate(theirs):
        correct, words = index in matched, mention.mention.split()
        classes = ["single" if len(words) == 1 else "multi"]
        if seen is not None and (mention.entity_type, mention.mention.lower()) not in seen:
            classes.append("unseen")
        for name in classes:
            tally.details["expected", name] += 1
            tally.details["expected found", name] += correct
        if not correct:
            tally.false_negatives[mention.mention] += 1
            tally.details["characters", "false negative"] += sum(map(len, words))


def _bounded(errors: Counter[str]) -> Counter[str]:
    return Counter(dict(errors.most_common(_MOST_ERRORS // 2))) if len(errors) > _MOST_ERRORS else errors
