"""Recognise the labels of figures, tables and supplements, such as the "S2" of "Figures S1 and S2"."""

import regex

# The letters that a label's number may follow: S2, A1 (appendix), E3 and EV1 (online material).
LABEL_INITIALS = "SAE"
_THING = (
    r"(?i:fig(?:ure)?s?|tab(?:le)?s?|suppl(?:ement(?:s|ary|al)?)?|appendi(?:x|ces)|movies?|videos?|files?|schemes?|"
    r"data ?sets?|panels?|(?:supplementary|supplemental|supporting|source) (?:materials?|information|data|text|notes?))"
)
_NUMBER = rf"(?:[{LABEL_INITIALS}]V?)?\d{{1,2}}[A-Za-z]?"
_MORE = rf"(?:(?:\s?[,/&–—-]\s?|,?\s(?:and|or|to)\s)(?:{_NUMBER}|[A-Za-z])\b)"
# "Figures S1, S2" up to the label in question, and the label itself with any that follow: "S3A-C".
_BEFORE = regex.compile(rf"(?<=\b{_THING}\.?\s?(?:{_NUMBER}{_MORE}{{0,12}}(?:\s?[,/&–—-]\s?|,?\s(?:and|or|to)\s))?)")
_LABELS = regex.compile(rf"{_NUMBER}{_MORE}*")
# PLOS puts the label first: "S2 Fig", "S1 and S3 Tables".
_LABEL_FIRST = regex.compile(rf"(?=S){_NUMBER}{_MORE}{{0,12}}\s(?:Fig|Table|File|Appendix|Movie|Video|Text|Data)")


def is_figure_label(text: str, start: int, end: int) -> bool:
    """Whether this stretch of the text names a figure, table or supplement."""
    if first := _LABEL_FIRST.match(text, start):
        return end <= first.end() + len("ures")
    return bool(
        _LABELS.fullmatch(text, start, end) and _BEFORE.match(text[max(start - 120, 0) : start], min(start, 120))
    )
