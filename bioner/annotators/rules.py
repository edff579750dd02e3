"""Rules that look at a whole document after its sentences are tagged. None looks beyond its document."""

from collections.abc import Sequence

import numpy as np

from bioner.annotators.repeats import Repeats, matching_pairs
from bioner.annotators.spans import Spans
from bioner.text.abbreviations import definitions_in
from bioner.text.citations import find_citations
from bioner.text.tokens import Tokens

# The mean confidence, over all its occurrences, that a short form needs if its long form is no mention. Chosen on dev.
SUPPORT_WITHOUT_LONG_FORM = 0.8


def apply_rules(rules: Sequence[str], spans: Spans, tokens: Tokens, sentence_bounds: np.ndarray) -> Spans:
    if "brackets" in rules:
        spans = balanced_brackets(spans, tokens)
    if "abbreviations" in rules and len(spans.first):
        spans = abbreviations(spans, tokens, Repeats(tokens, sentence_bounds))
    if "citations" in rules:
        spans = outside_citations(spans, tokens)
    return spans


def outside_citations(spans: Spans, tokens: Tokens) -> Spans:
    """In "Pain et al." and "www.mouse.org" there is no disease and no species."""
    starts, ends = np.array(sorted([(-1, -1), *find_citations(tokens.text)])).T
    latest = np.searchsorted(starts, tokens.starts[spans.first], side="right") - 1
    return spans.select(tokens.ends[spans.last] > np.maximum.accumulate(ends)[latest])


def balanced_brackets(spans: Spans, tokens: Tokens) -> Spans:
    """A mention that opens a bracket and does not close it, or the reverse, is cut wrongly, and goes."""
    signs = tokens.codes[tokens.starts]
    steps = ((signs == ord("(")) | (signs == ord("["))).astype(np.int32) - ((signs == ord(")")) | (signs == ord("]")))
    depth = np.concatenate([[0], np.cumsum(steps)])
    return spans.select(depth[spans.last + 1] == depth[spans.first])


def abbreviations(spans: Spans, tokens: Tokens, repeats: Repeats) -> Spans:
    """A short form takes its long form's type, ids and confidence: it is right exactly when the long form is.

    If no mention reaches the long form's end, the short form loses its type, unless the tagger is sure of it.
    """
    short_first, short_last, long_first, long_last = _definitions(tokens)
    short_keys = repeats.keys(short_first, short_last)
    # Where a document defines a short form twice, the first definition holds.
    _, earliest = np.unique(short_keys, return_index=True)
    defined = earliest[short_keys[earliest] != 0]
    short_keys, long_first, long_last = short_keys[defined], long_first[defined], long_last[defined]
    first, last, keys = repeats.find(short_first[defined], short_last[defined])

    definition, long_form = matching_pairs(long_last, spans.last)
    # A mention that is only the long form's last word, as "acid" in "total bile acid (TBA)", says little of it.
    is_whole = spans.first[long_form] <= long_first[definition]
    definition, long_form = definition[is_whole], long_form[is_whole]
    place, source = matching_pairs(keys, short_keys[definition])
    added = spans.select(long_form[source])._replace(first=first[place], last=last[place])

    span_keys = repeats.keys(spans.first, spans.last)
    has_long_form = np.isin(span_keys, short_keys[definition])
    is_sure = _support(spans, span_keys, keys) >= SUPPORT_WITHOUT_LONG_FORM
    reach = np.full(len(tokens), -1)
    np.maximum.at(reach, spans.first, spans.last)
    is_sure |= np.isin(span_keys, short_keys[np.maximum.accumulate(reach)[long_last] >= long_last])
    kept = spans.select(~has_long_form & (is_sure | ~np.isin(span_keys, short_keys)))
    return Spans.joined([kept, added]).without_overlaps()


def _definitions(tokens: Tokens) -> tuple[np.ndarray, ...]:
    offsets = definitions_in(tokens)
    starts, ends = offsets[:, [1, 3]], offsets[:, [2, 4]]
    first, last = np.searchsorted(tokens.ends, starts, side="right"), np.searchsorted(tokens.starts, ends) - 1
    return first[:, 0], last[:, 0], first[:, 1], last[:, 1]


def _support(spans: Spans, span_keys: np.ndarray, occurrence_keys: np.ndarray) -> np.ndarray:
    """[mentions] NaN for an annotator without confidences."""
    _, group = np.unique(span_keys + spans.kind.astype(np.uint64), return_inverse=True)
    occurrences = np.sort(occurrence_keys)
    counts = np.searchsorted(occurrences, span_keys, side="right") - np.searchsorted(occurrences, span_keys)
    total = np.bincount(group, spans.confidence)[group]
    return (total / np.maximum(counts, np.bincount(group)[group])).astype(np.float32)
