"""From tallies to the figures that `bioner evaluate` reports."""

from collections import Counter
from collections.abc import Mapping
from itertools import combinations

import numpy as np

from bioner.scoring.concepts import ConceptTally
from bioner.scoring.evaluation import (
    AnnotatorResults,
    CalibrationBin,
    ConceptResults,
    Evaluation,
    LeftOut,
    Measures,
    MentionScores,
    WithoutLeastConfident,
)
from bioner.scoring.matching import Criterion
from bioner.scoring.measures import CALIBRATION_BINS, calibration_bins, calibration_error, ratio
from bioner.scoring.tally import Tally, TypeTally

RESAMPLES = 1000
DROPPED_SHARES = (0.05, 0.10, 0.15)
_COMMONEST_ERRORS = 10
_CURVE_POINTS = 25


def evaluation_from(
    reference: str,
    criterion: Criterion,
    counts: dict[str, int],
    tallies: Mapping[str, Tally],
    *,
    left_out: Mapping[str, LeftOut] | None = None,
    agreement: dict[str, dict[str, float | None]] | None = None,
) -> Evaluation:
    results = {name: results_of(tally, left_out[name] if left_out else None) for name, tally in tallies.items()}
    overlap = _error_overlap(tallies) if len(tallies) > 1 else {}
    return Evaluation(criterion.name, reference, counts, results, overlap, agreement or {})


def results_of(tally: Tally, left_out: LeftOut | None = None) -> AnnotatorResults:
    types = dict(sorted(tally.types.items()))
    groups = np.stack([own.groups[sorted(tally.scored_groups)] for own in types.values()], axis=1)  # [groups, types, 3]
    draws = np.random.default_rng(0).multinomial(len(groups), np.full(len(groups), 1 / len(groups)), RESAMPLES)
    resampled = np.tensordot(draws.astype(float), groups, axes=1)  # [resamples, types, 3]
    by_type = _measures(resampled)
    macro = np.mean([(own.score.precision, own.score.recall, own.score.f1) for own in types.values()], axis=0)
    return AnnotatorResults(
        documents=tally.documents,
        types={name: _mention_scores(own, by_type[:, index]) for index, (name, own) in enumerate(types.items())},
        micro=_mention_scores(tally.whole(), _measures(resampled.sum(axis=1))),
        macro=_with_intervals(macro.tolist(), by_type.mean(axis=1)),
        concepts=_concept_results(types),
        spans_never_seen=tally.spans_never_seen,
        left_out=left_out,
    )


def _concept_results(types: Mapping[str, TypeTally]) -> ConceptResults | None:
    linked = {name: own.concepts for name, own in types.items() if own.concepts.both_sides_have_ids}
    if not linked:
        return None
    return ConceptResults(
        {name: own.scores() for name, own in linked.items()}, ConceptTally.total(linked.values()).scores()
    )


def _error_overlap(tallies: Mapping[str, Tally]) -> dict[str, dict[str, int]]:
    """For each group of systems, the errors that all of them make: per string, the least of their counts."""
    overlap = {}
    for kind in ("false_positives", "false_negatives"):
        errors = {
            name: Counter(
                {
                    (entity_type, string): count
                    for entity_type, own in tally.types.items()
                    for string, count in getattr(own, kind).items()
                }
            )
            for name, tally in tallies.items()
        }
        overlap[kind] = {
            " & ".join(names): sum(min(errors[name][key] for name in names) for key in errors[names[0]])
            for size in range(1, min(len(errors), 3) + 1)
            for names in combinations(errors, size)
        }
    return overlap


def _measures(counts: np.ndarray) -> np.ndarray:
    """[..., 3] precision, recall and F1, from [..., 3] correct, found and expected."""
    correct, found, expected = np.moveaxis(counts, -1, 0)
    return np.stack([correct / np.maximum(total, 0.5) for total in (found, expected, (found + expected) / 2)], axis=-1)


def _with_intervals(values: list[float], resampled: np.ndarray) -> Measures:
    """From precision, recall and F1, and [resamples, 3] of the same."""
    precision, recall, f1 = values
    intervals = [(low, high) for low, high in np.percentile(resampled, [2.5, 97.5], axis=0).T.tolist()]
    return Measures(precision, recall, f1, *intervals)


def _mention_scores(tally: TypeTally, resampled: np.ndarray) -> MentionScores:
    details, score, has_confidences = tally.details, tally.score, tally.confidences.any()
    false, missed = score.found - score.correct, score.expected - score.correct
    return MentionScores(
        **vars(_with_intervals([score.precision, score.recall, score.f1], resampled)),
        true_positives=score.correct,
        false_positives=false,
        false_negatives=missed,
        single_token_f1=_f1_of_size(tally, "single"),
        multi_token_f1=_f1_of_size(tally, "multi"),
        mean_false_positive_length=ratio(details["characters", "false positive"], false),
        mean_false_negative_length=ratio(details["characters", "false negative"], missed),
        unseen_mentions=details["expected", "unseen"],
        unseen_recall=ratio(details["expected found", "unseen"], details["expected", "unseen"]),
        calibration_error=calibration_error(tally.confidences),
        calibration=[
            CalibrationBin(index / CALIBRATION_BINS, int(mentions), total / mentions, correct / mentions)
            for index, (mentions, correct, total) in enumerate(calibration_bins(tally.confidences).tolist())
            if mentions
        ],
        without_least_confident=[_without(tally, share) for share in DROPPED_SHARES if has_confidences],
        precision_recall=[_without(tally, step / _CURVE_POINTS) for step in range(_CURVE_POINTS) if has_confidences],
        commonest_false_positives=tally.false_positives.most_common(_COMMONEST_ERRORS),
        commonest_false_negatives=tally.false_negatives.most_common(_COMMONEST_ERRORS),
    )


def _f1_of_size(tally: TypeTally, size: str) -> float | None:
    precision = ratio(tally.details["found correct", size], tally.details["found", size])
    recall = ratio(tally.details["expected found", size], tally.details["expected", size])
    if precision is None and recall is None:
        return None
    return 2 * precision * recall / (precision + recall) if precision and recall else 0.0


def _without(tally: TypeTally, share: float) -> WithoutLeastConfident:
    mentions, correct, _ = np.pad(tally.confidences.cumsum(axis=0), [(1, 0), (0, 0)]).T
    dropped, score = round(share * mentions[-1]), tally.score
    # `interp` needs rising values, and an empty bin repeats its neighbour's.
    rising = np.unique(mentions, return_index=True)[1]
    kept_correct = score.correct - float(np.interp(dropped, mentions[rising], correct[rising]))
    return WithoutLeastConfident(
        share, ratio(kept_correct, score.found - dropped) or 0.0, ratio(kept_correct, score.expected) or 0.0
    )
