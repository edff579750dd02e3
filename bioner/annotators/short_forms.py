"""The rule for abbreviations: a short form is what its document defines it to be."""

from typing import NamedTuple

import numpy as np

from bioner.annotators.repeats import Repeats, first_of_each, matching_pairs, places_among
from bioner.annotators.spans import Spans
from bioner.text.tokens import Tokens

# The mean confidence, over all its occurrences, that a short form needs if its long form is no mention. Chosen on dev.
SUPPORT_WITHOUT_LONG_FORM = 0.8


class Definitions(NamedTuple):
    """For each short form of each document, its hash in `Repeats`, then the tokens of its definition."""

    short_hashes: np.ndarray
    short_first: np.ndarray
    short_last: np.ndarray
    long_first: np.ndarray
    long_last: np.ndarray

    @classmethod
    def of(cls, tokens: Tokens, repeats: Repeats) -> "Definitions":
        offsets = tokens.definitions
        if not len(offsets):
            return cls(np.empty(0, np.uint64), *offsets.T[1:])
        short_first, long_first = tokens.ends.searchsorted(offsets.T[1::2], "right")
        short_last, long_last = tokens.starts.searchsorted(offsets.T[2::2]) - 1
        short_hashes = repeats.hashes(short_first, short_last)
        # Where a document defines a short form twice, the first definition holds.
        kept = first_of_each(short_hashes)
        return cls(short_hashes[kept], short_first[kept], short_last[kept], long_first[kept], long_last[kept])


def with_short_forms(
    spans: Spans, tokens: Tokens, repeats: Repeats, definitions: Definitions, exclusive: bool
) -> Spans:
    """A short form takes its long form's type, ids and confidence: it is right exactly when the long form is.

    If no mention reaches the long form's end, the short form loses its type, unless the tagger is sure of it.
    If `exclusive`, a mention of part of a short form goes too, as does the gene "MPP" in the chemical "MPP+".
    """
    short_hashes, short_first, short_last, long_first, long_last = definitions
    if not len(short_hashes):
        return spans.without_overlaps()
    first, last, short_form_there = repeats.find(short_first, short_last)

    definition, long_form = matching_pairs(long_last, spans.last)
    # A mention of half the long form or less, as "acid" in "total bile acid (TBA)", says little of it.
    is_most = 2 * (spans.last - spans.first + 1)[long_form] > (long_last - long_first + 1)[definition]
    definition, long_form = definition[is_most], long_form[is_most]
    place, source = matching_pairs(short_form_there, definition)
    added = spans.select(long_form[source])._replace(first=first[place], last=last[place])

    short_form = places_among(repeats.hashes(spans.first, spans.last), short_hashes)
    tagged = (short_form >= 0).nonzero()[0]
    short_form = short_form[tagged]
    occurrences = np.bincount(short_form_there, minlength=len(short_hashes))
    is_sure = _support(spans.select(tagged), short_form, occurrences) >= SUPPORT_WITHOUT_LONG_FORM
    is_sure |= (spans.reach(len(tokens))[long_last] >= 0)[short_form]
    has_long_form = np.bincount(definition, minlength=len(short_hashes))[short_form] > 0
    kept = added.reach(len(tokens))[spans.first] < spans.last if exclusive else np.ones(len(spans.first), bool)
    kept[tagged] &= is_sure & ~has_long_form
    return Spans.joined([spans.select(kept), added]).without_overlaps()


def _support(spans: Spans, short_form: np.ndarray, occurrences: np.ndarray) -> np.ndarray:
    """For mentions of short forms, their type's mean confidence there. NaN for an annotator without confidences."""
    group = short_form + spans.kind * len(occurrences)
    total = np.bincount(group, spans.confidence)[group]
    return (total / np.maximum(occurrences[short_form], np.bincount(group)[group])).astype(np.float32)
