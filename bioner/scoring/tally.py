"""Counts from which every score follows. Tallies of separate shards add up."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from functools import reduce

import numpy as np

from bioner.schema import Mention, span_of
from bioner.scoring.annotation import Annotation
from bioner.scoring.concepts import ConceptTally
from bioner.scoring.matching import Criterion, overlapping, pair_up
from bioner.scoring.measures import Score, calibration_error, count_confidence
from bioner.scoring.stretches import is_empty, mentions_in, seen_by
from bioner.text.hashing import stable_hash

# The bootstrap draws groups of documents. Up to about this many documents, nearly every group is a single one.
DOCUMENT_GROUPS = 4096
CONFIDENCE_BINS = 10_000
# Beyond this many distinct wrong strings, only the commonest half are kept.
_MOST_ERRORS = 200_000


@dataclass
class TypeTally:
    groups: np.ndarray = field(default_factory=lambda: np.zeros((DOCUMENT_GROUPS, len(Score._fields)), np.int64))
    # For each bin of confidence: mentions, correct ones, and their summed confidence.
    confidences: np.ndarray = field(default_factory=lambda: np.zeros((CONFIDENCE_BINS, 3)))
    # Keyed by (what is counted, of which mentions), such as ("found", "multi").
    details: Counter[tuple[str, str]] = field(default_factory=Counter)
    false_positives: Counter[str] = field(default_factory=Counter)
    false_negatives: Counter[str] = field(default_factory=Counter)
    concepts: ConceptTally = field(default_factory=ConceptTally)

    @property
    def score(self) -> Score:
        return Score(*self.groups.sum(axis=0).tolist())

    def add(self, other: "TypeTally") -> None:
        self.groups += other.groups
        self.confidences += other.confidences
        self.details += other.details
        self.false_positives = _bounded(self.false_positives + other.false_positives)
        self.false_negatives = _bounded(self.false_negatives + other.false_negatives)
        self.concepts = ConceptTally.total([self.concepts, other.concepts])


@dataclass
class Tally:
    types: dict[str, TypeTally] = field(default_factory=dict)
    documents: int = 0
    scored_groups: set[int] = field(default_factory=set)
    # The reference's mentions in parts of the scored documents that the annotator never saw.
    spans_never_seen: int = 0

    @classmethod
    def total(cls, tallies: Iterable["Tally"]) -> "Tally":
        total = cls()
        for other in tallies:
            total.documents += other.documents
            total.spans_never_seen += other.spans_never_seen
            total.scored_groups |= other.scored_groups
            for entity_type, tally in other.types.items():
                total._of(entity_type).add(tally)
        return total

    def forget_rare_errors(self) -> None:
        """Where there are too many to hold. `total` does this by itself."""
        for tally in self.types.values():
            tally.false_positives, tally.false_negatives = map(_bounded, (tally.false_positives, tally.false_negatives))

    def compare(
        self,
        doc_id: str,
        found: Annotation,
        reference: Annotation,
        criterion: Criterion,
        *,
        only: Collection[str] = (),
        alternatives: Sequence[Mention] = (),
        seen: Collection[tuple[str, str]] | None = None,
    ) -> bool:
        """Score the types and stretches of a document that both sides looked at, and say whether there were any.

        `only` narrows the types. `seen` holds the type and lower-cased string of each training mention.
        """
        shared = {
            entity_type: stretches
            for entity_type in reference.entity_types
            if entity_type in found.entity_types and (not only or entity_type in only)
            if not is_empty(
                stretches := seen_by(2, [found.stretches_for(entity_type), reference.stretches_for(entity_type)])
            )
        }
        if not shared:
            return False
        group = stable_hash(doc_id) % DOCUMENT_GROUPS
        self.documents += 1
        self.scored_groups.add(group)
        for entity_type, stretches in shared.items():
            tally, expected = self._of(entity_type), reference.mentions_of(entity_type)
            ours, theirs = mentions_in(stretches, found.mentions_of(entity_type)), mentions_in(stretches, expected)
            self.spans_never_seen += len(expected) - len(theirs)
            if not (ours or theirs):
                continue
            tally.concepts.add_document(ours, theirs)
            if criterion.name == "concept":
                ours, theirs = ([mention for mention in side if mention.concept_ids] for side in (ours, theirs))
            pairs = pair_up(ours, theirs, criterion)
            if accepted := {span_of(other) for other in alternatives if other.entity_type == entity_type}:
                ours, pairs = _allow_alternatives(ours, theirs, accepted, pairs)
            tally.groups[group] += (len(pairs), len(ours), len(theirs))
            _count_found(tally, ours, pairs)
            _count_expected(tally, theirs, set(pairs.values()), seen)
        return True

    def add_document(
        self,
        doc_id: str,
        entity_types: Iterable[str],
        found: Sequence[Mention],
        reference: Sequence[Mention],
        criterion: Criterion,
    ) -> None:
        """As `compare`, where both sides looked for these types in the whole text."""
        names = list(entity_types)
        sides = Annotation(names, list(found)), Annotation(names, list(reference))
        self.compare(doc_id, *sides, criterion)

    def whole(self) -> TypeTally:
        """All types together."""
        total = TypeTally()
        for tally in self.types.values():
            total.add(tally)
        return total

    def micro(self) -> Score:
        return reduce(Score.plus, (tally.score for tally in self.types.values()), Score(0, 0, 0))

    def calibration_error(self) -> float | None:
        return calibration_error(self.whole().confidences)

    def _of(self, entity_type: str) -> TypeTally:
        if entity_type not in self.types:
            self.types[entity_type] = TypeTally()
        return self.types[entity_type]


def _allow_alternatives(
    ours: list[Mention], theirs: list[Mention], accepted: set[tuple[int, int]], pairs: dict[int, int]
) -> tuple[list[Mention], dict[int, int]]:
    """As BioCreative II did: an alternative stands for the gold mentions it overlaps, and is never an error."""
    matches = [(ours[one], other) for one, other in pairs.items()]
    taken = set(pairs.values())
    for one, other in overlapping(ours, theirs):
        if span_of(ours[one]) in accepted and other not in taken:
            matches.append((ours[one], other))
            taken.add(other)
    wrong = [mention for one, mention in enumerate(ours) if one not in pairs and span_of(mention) not in accepted]
    return [mention for mention, _ in matches] + wrong, {one: other for one, (_, other) in enumerate(matches)}


def _count_found(tally: TypeTally, ours: list[Mention], pairs: dict[int, int]) -> None:
    for index, mention in enumerate(ours):
        correct, words = index in pairs, mention.mention.split()
        size = "single" if len(words) == 1 else "multi"
        tally.details["found", size] += 1
        tally.details["found correct", size] += correct
        count_confidence(tally.confidences, mention.confidence, correct)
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
