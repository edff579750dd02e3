"""How a mention's string is written, as features for the ranker."""

import re
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from bioner.linking.name_terms import utf8_of
from bioner.linking.ranker import log_counts
from bioner.linking.runs import sums_between

_GREEK = re.compile(b"alpha|beta|gamma")


class Shapes(NamedTuple):
    """Each field has an entry for each string."""

    length: np.ndarray
    terms: np.ndarray
    is_short: np.ndarray
    is_upper: np.ndarray
    is_lower: np.ndarray
    # As the symbols of mouse genes are: "Trem2".
    is_capitalised: np.ndarray
    has_digit: np.ndarray
    is_plural: np.ndarray
    # As in "hTERT", "mPer1" and "rIL-2".
    has_h: np.ndarray
    has_m: np.ndarray
    has_r: np.ndarray


def shapes_of(strings: pa.Array, terms: np.ndarray) -> Shapes:
    data, offsets = utf8_of(strings)
    data = np.concatenate([data[: offsets[-1]], np.zeros(2, np.uint8)])
    starts, ends = offsets[:-1], offsets[1:]
    length, is_capital = ends - starts, (data >= ord("A")) & (data <= ord("Z"))
    capitals, small, digits = (
        sums_between(kind, starts, ends)
        for kind in (is_capital, (data >= ord("a")) & (data <= ord("z")), (data >= ord("0")) & (data <= ord("9")))
    )
    is_capitalised = is_capital[starts] & (capitals == 1) & (small <= 5)
    for place in (is_capitalised & (small >= len("beta"))).nonzero()[0].tolist():
        is_capitalised[place] = not _GREEK.search(data[starts[place] : ends[place]].tobytes())
    prefix = data[starts] * (is_capital[starts + 1] & (length > 1))
    return Shapes(
        log_counts(length) / 2,
        log_counts(terms),
        capitals + small <= 3,
        (capitals > 1) & (small == 0),
        capitals == 0,
        is_capitalised,
        digits > 0,
        (data[ends - 1] == ord("s")) & (length > 0),
        *(prefix == ord(letter) for letter in "hmr"),
    )
