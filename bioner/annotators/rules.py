"""Rules that look at a whole document after its sentences are tagged. None looks beyond its document."""

from collections.abc import Sequence

import numpy as np

from bioner.annotators.consistency import spread_names, without_rivals
from bioner.annotators.repeats import Repeats, matching_pairs
from bioner.annotators.spans import Spans
from bioner.schema import ENTITY_TYPES
from bioner.text.abbreviations import definitions_in
from bioner.text.citations import find_citations
from bioner.text.figure_labels import LABEL_INITIALS, is_figure_label
from bioner.text.tokens import Tokens

# The mean confidence, over all its occurrences, that a short form needs if its long form is no mention. Chosen on dev.
SUPPORT_WITHOUT_LONG_FORM = 0.8


def apply_rules(
    rules: Sequence[str], spans: Spans, tokens: Tokens, sentence_bounds: np.ndarray, entity_types: Sequence[str] = ()
) -> Spans:
    """docs/training.md describes the rules. `entity_types` has the name of each of the spans' kinds."""
    entity_types = entity_types or ENTITY_TYPES
    if "brackets" in rules:
        spans = balanced_brackets(spans, tokens)
    if not len(spans.first):
        return spans
    repeats = Repeats(tokens, sentence_bounds) if {"abbreviations", "consistency"} & set(rules) else None
    if "figure-labels" in rules:
        spans = outside_figure_labels(spans, tokens)
    if "rivals" in rules:
        spans = without_rivals(spans, entity_types)
    if repeats and "consistency" in rules:
        spans = spread_names(spans, repeats, entity_types)
    if repeats and "abbreviations" in rules and len(spans.first):
        spans = abbreviations(spans, tokens, repeats, exclusive="rivals" in rules)
        if "rivals" in rules:
            spans = without_rivals(spans, entity_types)
    if "figure-labels" in rules:
        # Once more, as "S2" may have been spread from where it is a cell line.
        spans = outside_figure_labels(spans, tokens)
    if "citations" in rules:
        spans = outside_citations(spans, tokens)
    return spans


def outside_figure_labels(spans: Spans, tokens: Tokens) -> Spans:
    """In "Figure S2" there is no cell line, and in "Table S1A" no variant."""
    starts, ends = tokens.starts[spans.first], tokens.ends[spans.last]
    # A label opens with a digit, or has one among its first three characters. Few mentions do both that and open so.
    opening = tokens.codes[np.minimum(starts[:, None] + np.arange(3), ends[:, None] - 1)]
    is_digit = (opening >= ord("0")) & (opening <= ord("9"))
    may_be = is_digit[:, 0] | (np.isin(opening[:, 0], list(map(ord, LABEL_INITIALS))) & is_digit.any(axis=1))
    kept = np.ones(len(starts), bool)
    for index in np.flatnonzero(may_be).tolist():
        kept[index] = not is_figure_label(tokens.text, int(starts[index]), int(ends[index]))
    return spans.select(kept)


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


def abbreviations(spans: Spans, tokens: Tokens, repeats: Repeats, exclusive: bool = False) -> Spans:
    """A short form takes its long form's type, ids and confidence: it is right exactly when the long form is.

    If no mention reaches the long form's end, the short form loses its type, unless the tagger is sure of it.
    If `exclusive`, a mention of part of a short form goes too, as does the gene "MPP" in the chemical "MPP+".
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
    if exclusive:
        has_long_form |= _reach(added, len(tokens))[spans.first] >= spans.last
    is_sure = _support(spans, span_keys, keys) >= SUPPORT_WITHOUT_LONG_FORM
    is_sure |= np.isin(span_keys, short_keys[_reach(spans, len(tokens))[long_last] >= long_last])
    kept = spans.select(~has_long_form & (is_sure | ~np.isin(span_keys, short_keys)))
    return Spans.joined([kept, added]).without_overlaps()


def _reach(spans: Spans, tokens: int) -> np.ndarray:
    """[tokens] the last token of any span that begins there or before."""
    reach = np.full(tokens, -1)
    np.maximum.at(reach, spans.first, spans.last)
    return np.maximum.accumulate(reach)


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
