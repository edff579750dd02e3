"""What `bioner evaluate` returns. The names of the fields are the keys of its JSON."""

from dataclasses import dataclass, field
from typing import Any

import msgspec

from bioner.scoring.concepts import ConceptScores

Interval = tuple[float, float]


@dataclass(frozen=True)
class Measures:
    """With 95% bootstrap intervals."""

    precision: float
    recall: float
    f1: float
    precision_interval: Interval
    recall_interval: Interval
    f1_interval: Interval


class CalibrationBin(msgspec.Struct, frozen=True):
    least_confidence: float = msgspec.field(name="from")
    mentions: int
    confidence: float
    precision: float


@dataclass(frozen=True)
class WithoutLeastConfident:
    share: float
    precision: float
    recall: float


@dataclass(frozen=True)
class MentionScores(Measures):
    true_positives: int
    false_positives: int
    false_negatives: int
    single_token_f1: float | None
    multi_token_f1: float | None
    mean_false_positive_length: float | None
    mean_false_negative_length: float | None
    unseen_mentions: int
    unseen_recall: float | None
    calibration_error: float | None
    calibration: list[CalibrationBin]
    without_least_confident: list[WithoutLeastConfident]
    precision_recall: list[WithoutLeastConfident]
    commonest_false_positives: list[tuple[str, int]]
    commonest_false_negatives: list[tuple[str, int]]


@dataclass(frozen=True)
class ConceptResults:
    """For the types that have ids on both sides."""

    types: dict[str, ConceptScores]
    micro: ConceptScores


@dataclass
class LeftOut:
    """The gold documents on which an annotator is not scored, by reason."""

    not_in_store: int = 0
    gold_text_differs: int = 0  # the store's text has no place for the gold
    never_seen: int = 0  # the annotator never looked at the gold's text for the gold's types
    import_text_differs: int = 0  # it did, but the store's text has no place for what it found

    @property
    def total(self) -> int:
        return self.not_in_store + self.gold_text_differs + self.never_seen + self.import_text_differs


@dataclass(frozen=True)
class AnnotatorResults:
    documents: int
    types: dict[str, MentionScores]
    micro: MentionScores
    macro: Measures
    concepts: ConceptResults | None
    # The reference's mentions in parts of those documents that the annotator never saw. They are not scored.
    spans_never_seen: int
    left_out: LeftOut | None = None  # only against gold


@dataclass(frozen=True)
class Evaluation:
    match: str
    reference: str
    counts: dict[str, int]
    annotators: dict[str, AnnotatorResults]
    # With several annotators: by kind of error, then by group of annotators such as "A & B", the errors that all make.
    error_overlap: dict[str, dict[str, int]] = field(default_factory=dict)
    # Against another set: the F1 between each pair of sets.
    agreement: dict[str, dict[str, float | None]] = field(default_factory=dict)

    def as_json(self) -> dict[str, Any]:
        return {key: value for key, value in msgspec.to_builtins(self).items() if value != {}}
