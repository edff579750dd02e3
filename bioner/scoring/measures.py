"""Precision, recall, F1 and calibration error, from counts."""

from typing import NamedTuple

import numpy as np

CALIBRATION_BINS = 10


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

    def plus(self, other: "Score") -> "Score":
        return Score(self.correct + other.correct, self.found + other.found, self.expected + other.expected)


def count_confidence(bins: np.ndarray, confidence: float | None, is_correct: bool) -> None:
    """`bins` is [bins, 3]: the mentions of each bin of confidence, the correct ones, and their summed confidence."""
    if confidence is not None:
        # Cell by cell, which takes a third of the time of adding a row.
        place = min(int(confidence * len(bins)), len(bins) - 1)
        bins[place, 0] += 1
        bins[place, 1] += is_correct
        bins[place, 2] += confidence


def calibration_bins(bins: np.ndarray) -> np.ndarray:
    """[CALIBRATION_BINS, 3], from a multiple of that many."""
    return bins.reshape(CALIBRATION_BINS, -1, 3).sum(axis=1)


def calibration_error(bins: np.ndarray) -> float | None:
    """The gap between confidence and precision, averaged over the mentions of ten bins of equal width."""
    mentions, correct, confidence = calibration_bins(bins).T
    return float(np.abs(correct - confidence).sum() / mentions.sum()) if mentions.any() else None


def ratio(part: float, whole: float) -> float | None:
    return part / whole if whole else None
