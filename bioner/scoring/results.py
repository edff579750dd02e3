"""From tallies to the figures that `bioner evaluate` reports."""

from collections import Counter
from collections.abc import Mapping
from itertools import combinations
from typing import Any

import numpy as np

from bioner.scoring.tally import CALIBRATION_BINS, Score, Tally, TypeTally, calibration_bins, calibration_error

RESAMPLES = 1000
DROPPED_SHARES = (0.05, 0.10, 0.15)
_COMMONEST_ERRORS = 10
_CURVE_POINTS = 25


def results_of(tally: Tally) -> dict[str, Any]:
    names = sorted(tally.types)
    groups = np.stack(
        [tally.types[name].groups[sorted(tally.scored_groups)] for name in names], axis=1
    )  # [groups, types, 3]
    draws = np.random.default_rng(0).multinomial(len(groups), np.full(len(groups), 1 / len(groups)), RESAMPLES)
    resampled = np.tensordot(draws.astype(float), groups, axes=1)  # [resamples, types, 3]
    by_type, whole = _measures(resampled), tally.whole()
    scores = [tally.types[name].score for name in names]
    macro = np.mean([(score.precision, score.recall, score.f1) for score in scores], axis=0)
    return {
        "types": {
            name: _scores(tally.types[name].score, by_type[:, index]) | _analyses(tally.types[name])
            for index, name in enumerate(names)
        },
        "micro": _scores(whole.score, _measures(resampled.sum(axis=1))) | _analyses(whole),
        "macro": _with_intervals(macro.tolist(), by_type.mean(axis=1)),
    }


def error_overlap(tallies: Mapping[str, Tally]) -> dict[str, dict[str, int]]:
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


def _scores(score: Score, resampled: np.ndarray) -> dict[str, Any]:
    counts = {
        "true_positives": score.correct,
        "false_positives": score.found - score.correct,
        "false_negatives": score.expected - score.correct,
    }
    return _with_intervals([score.precision, score.recall, score.f1], resampled) | counts


def _with_intervals(values: list[float], resampled: np.ndarray) -> dict[str, Any]:
    names, intervals = ("precision", "recall", "f1"), np.percentile(resampled, [2.5, 97.5], axis=0).T.tolist()
    return dict(zip(names, values, strict=True)) | {
        f"{name}_interval": ends for name, ends in zip(names, intervals, strict=True)
    }


def _analyses(tally: TypeTally) -> dict[str, Any]:
    details, score = tally.details, tally.score
    errors = {"false positive": score.found - score.correct, "false negative": score.expected - score.correct}
    return {
        "single_token_f1": _f1_of_size(tally, "single"),
        "multi_token_f1": _f1_of_size(tally, "multi"),
        **{
            f"mean_{kind.replace(' ', '_')}_length": _ratio(details["characters", kind], count)
            for kind, count in errors.items()
        },
        "unseen_mentions": details["expected", "unseen"],
        "unseen_recall": _ratio(details["expected found", "unseen"], details["expected", "unseen"]),
        "calibration_error": calibration_error(tally),
        "calibration": [
            {
                "from": place / CALIBRATION_BINS,
                "mentions": int(mentions),
                "confidence": total / mentions,
                "precision": correct / mentions,
            }
            for place, (mentions, correct, total) in enumerate(calibration_bins(tally).tolist())
            if mentions
        ],
        "without_least_confident": [_without(tally, share) for share in DROPPED_SHARES if tally.confidences.any()],
        "precision_recall": [
            _without(tally, step / _CURVE_POINTS) for step in range(_CURVE_POINTS) if tally.confidences.any()
        ],
        "commonest_false_positives": tally.false_positives.most_common(_COMMONEST_ERRORS),
        "commonest_false_negatives": tally.false_negatives.most_common(_COMMONEST_ERRORS),
    }


def _f1_of_size(tally: TypeTally, size: str) -> float | None:
    precision = _ratio(tally.details["found correct", size], tally.details["found", size])
    recall = _ratio(tally.details["expected found", size], tally.details["expected", size])
    if precision is None and recall is None:
        return None
    return 2 * precision * recall / (precision + recall) if precision and recall else 0.0


def _without(tally: TypeTally, share: float) -> dict[str, float]:
    mentions, correct = np.pad(tally.confidences[:, :2].cumsum(axis=0), [(1, 0), (0, 0)]).T
    dropped = round(share * mentions[-1])
    # `interp` needs rising values, and an empty bin repeats its neighbour's.
    rising = np.unique(mentions, return_index=True)[1]
    kept_correct = tally.score.correct - float(np.interp(dropped, mentions[rising], correct[rising]))
    return {
        "share": share,
        "precision": _ratio(kept_correct, tally.score.found - dropped) or 0.0,
        "recall": _ratio(kept_correct, tally.score.expected) or 0.0,
    }


def _ratio(part: float, whole: float) -> float | None:
    return part / whole if whole else None
