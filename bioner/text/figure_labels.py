"""Recognise the labels of figures, tables and supplements, such as the "S2" of "Figures S1 and S2"."""

import numpy as np
import regex

from bioner.text.characters import JoinedTexts, string_of
from bioner.text.compiling import Bools, Codes, Ints, compiled

# The letters that a label's number may follow: S2, A1 (appendix), E3 and EV1 (online material).
_INITIALS = "SAE"
_THING = (
    r"(?i:fig(?:ure)?s?|tab(?:le)?s?|suppl(?:ement(?:s|ary|al)?)?|appendi(?:x|ces)|movies?|videos?|files?|schemes?|"
    r"data ?sets?|panels?|(?:supplementary|supplemental|supporting|source) (?:materials?|information|data|text|notes?))"
)
_NUMBER = rf"(?:[{_INITIALS}]V?)?\d{{1,2}}[A-Za-z]?"
_MORE = rf"(?:(?:\s?[,/&–—-]\s?|,?\s(?:and|or|to)\s)(?:{_NUMBER}|[A-Za-z])\b)"
# "Figures S1, S2" up to the label in question, and the label itself with any that follow: "S3A-C".
_BEFORE = regex.compile(rf"(?<=\b{_THING}\.?\s?(?:{_NUMBER}{_MORE}{{0,12}}(?:\s?[,/&–—-]\s?|,?\s(?:and|or|to)\s))?)")
_LABELS = regex.compile(rf"{_NUMBER}{_MORE}*")
# PLOS puts the label first: "S2 Fig", "S1 and S3 Tables".
_LABEL_FIRST = regex.compile(rf"(?=S){_NUMBER}{_MORE}{{0,12}}\s(?:Fig|Table|File|Appendix|Movie|Video|Text|Data)")
_INITIAL_CODES, (_ZERO, _NINE, _V) = tuple(map(ord, _INITIALS)), map(ord, "09V")
_CONTEXT = 120  # characters on either side


def are_figure_labels(texts: JoinedTexts, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """Whether each of these stretches of the joined text names a figure, table or supplement."""
    is_label = np.empty(len(starts), bool)
    _open_as_labels(texts.codes, starts, ends, is_label)
    candidates = is_label.nonzero()[0]
    if len(candidates):
        starts, ends = starts[candidates], ends[candidates]
        text = texts.text_of(starts)
        lows = np.maximum(starts - _CONTEXT, texts.text_starts[text])
        highs = np.minimum(ends + _CONTEXT, texts.text_starts[text + 1])
        is_label[candidates] = [
            _is_label(string_of(texts.codes[low:high]), start - low, end - low)
            for low, high, start, end in np.array([lows, highs, starts, ends]).T.tolist()
        ]
    return is_label


@compiled
def _open_as_labels(codes: Codes, starts: Ints, ends: Ints, may_be_label: Bools) -> None:
    """Few mentions open as a label does: with a number below 100, perhaps after one of its letters."""
    for mention in range(len(starts)):
        at = starts[mention]
        if codes[at] in _INITIAL_CODES:
            at += 2 if codes[at + 1] == _V else 1
        digits = 0
        while at + digits < ends[mention] and _ZERO <= codes[at + digits] <= _NINE:
            digits += 1
        may_be_label[mention] = 0 < digits <= 2


def _is_label(text: str, start: int, end: int) -> bool:
    if first := _LABEL_FIRST.match(text, start):
        return end <= first.end() + len("ures")
    return bool(_LABELS.fullmatch(text, start, end) and _BEFORE.match(text, start))
