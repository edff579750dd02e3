"""How well concept ids agree: as each document's set of ids, and on the mentions whose spans are right."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np

from bioner.schema import Mention, span_of
from bioner.scoring.measures import CALIBRATION_BINS, Score, calibration_error, count_confidence, ratio


@dataclass(frozen=True)
class ConceptScores:
    """Precision, recall, F1 and the three counts are over distinct (document, id) pairs."""

    precision: float
    recall: float
    f1: float
    true_positives: int
    false_positives: int
    false_negatives: int
    # The mentions with exactly the reference's span and an id on both sides, and the share whose first id is right.
    linked_spans: int
    right_ids: float | None
    # Of `concept_confidence`, on those mentions.
    calibration_error: float | None


@dataclass
class ConceptTally:
    pairs: Score = Score(0, 0, 0)  # noqa: RUF009
    linked_spans: int = 0
    right_ids: int = 0
    # For each bin of confidence: mentions, those with the right id, and their summed confidence.
    confidences: np.ndarray = field(default_factory=lambda: np.zeros((CALIBRATION_BINS, 3)))

    @classmethod
    def total(cls, tallies: Iterable["ConceptTally"]) -> "ConceptTally":
        total = cls()
        for tally in tallies:
            total.pairs = total.pairs.plus(tally.pairs)
            total.linked_spans += tally.linked_spans
            total.right_ids += tally.right_ids
            total.confidences += tally.confidences
        return total

    @property
    def both_sides_have_ids(self) -> bool:
        return bool(self.pairs.found and self.pairs.expected)

    def add_document(self, found: Sequence[Mention], reference: Sequence[Mention]) -> None:
        """The mentions of one type."""
        ours, theirs = ({one for mention in side for one in mention.concept_ids} for side in (found, reference))
        self.pairs = self.pairs.plus(Score(len(ours & theirs), len(ours), len(theirs)))
        if not (ours and theirs):
            return
        expected = {span_of(mention): mention.concept_ids for mention in reference}
        for mention in found:
            if mention.concept_ids and (concept_ids := expected.get(span_of(mention))):
                is_right = mention.concept_ids[0] in concept_ids
                self.linked_spans += 1
                self.right_ids += is_right
                count_confidence(self.confidences, mention.concept_confidence, is_right)

    def scores(self) -> ConceptScores:
        pairs = self.pairs
        return ConceptScores(
            pairs.precision,
            pairs.recall,
            pairs.f1,
            pairs.correct,
            pairs.found - pairs.correct,
            pairs.expected - pairs.correct,
            self.linked_spans,
            ratio(self.right_ids, self.linked_spans),
            calibration_error(self.confidences),
        )
