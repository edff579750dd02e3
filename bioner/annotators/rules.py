"""Rules that look at a whole document after its sentences are tagged. None looks beyond its document."""

from collections.abc import Sequence

import numpy as np

from bioner.annotators.consistency import spread_names, without_rivals
from bioner.annotators.repeats import Repeats, first_of_each, matching_pairs, places_among
from bioner.annotators.span_loops import sum_brackets
from bioner.annotators.spans import Spans
from bioner.schema import ENTITY_TYPES
from bioner.text.abbreviations import definitions_in
from bioner.text.citations import find_citations
from bioner.text.figure_labels import are_figure_labels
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
    return spans.select(~are_figure_labels(tokens, tokens.starts[spans.first], tokens.ends[spans.last]))


def outside_citations(spans: Spans, tokens: Tokens) -> Spans:
    """In "Pain et al." and "www.mouse.org" there is no disease and no species."""
    citations = sorted(find_citations(tokens))
    if not citations:
        return spans
    starts, ends = np.array([(-1, -1), *citations]).T
    latest = np.searchsorted(starts, tokens.starts[spans.first], side="right") - 1
    return spans.select(tokens.ends[spans.last] > np.maximum.accumulate(ends)[latest])


def balanced_brackets(spans: Spans, tokens: Tokens) -> Spans:
    """A mention that opens a bracket and does not close it, or the reverse, is cut wrongly, and goes."""
    depths = np.empty(len(spans.first), np.int64)
    sum_brackets(
        tokens.codes, tokens.starts, np.ascontiguousarray(spans.first), np.ascontiguousarray(spans.last), depths
    )
    return spans.select(depths == 0)


def abbreviations(spans: Spans, tokens: Tokens, repeats: Repeats, exclusive: bool = False) -> Spans:
    """A short form takes its long form's type, ids and confidence: it is right exactly when the long form is.

    If no mention reaches the long form's end, the short form loses its type, unless the tagger is sure of it.
    If `exclusive`, a mention of part of a short form goes too, as does the gene "MPP" in the chemical "MPP+".
    """
    definitions = definitions_in(tokens)
    if not len(definitions):
        return spans.without_overlaps()
    short_first, long_first = tokens.ends.searchsorted(definitions.T[1::2], "right")
    short_last, long_last = tokens.starts.searchsorted(definitions.T[2::2]) - 1
    short_hashes = repeats.hashes(short_first, short_last)
    # Where a document defines a short form twice, the first definition holds.
    defined = first_of_each(short_hashes)
    short_hashes, long_first, long_last = short_hashes[defined], long_first[defined], long_last[defined]
    first, last, short_form_there = repeats.find(short_first[defined], short_last[defined])

    definition, long_form = matching_pairs(long_last, spans.last)
    # A mention that is only the long form's last word, as "acid" in "total bile acid (TBA)", says little of it.
    is_whole = spans.first[long_form] <= long_first[definition]
    definition, long_form = definition[is_whole], long_form[is_whole]
    place, source = matching_pairs(short_form_there, definition)
    added = spans.select(long_form[source])._replace(first=first[place], last=last[place])

    short_form = places_among(repeats.hashes(spans.first, spans.last), short_hashes)
    tagged = (short_form >= 0).nonzero()[0]
    short_form = short_form[tagged]
    occurrences = np.bincount(short_form_there, minlength=len(defined))
    is_sure = _support(spans.select(tagged), short_form, occurrences) >= SUPPORT_WITHOUT_LONG_FORM
    is_sure |= (spans.reach(len(tokens))[long_last] >= 0)[short_form]
    has_long_form = np.bincount(definition, minlength=len(defined))[short_form] > 0
    kept = added.reach(len(tokens))[spans.first] < spans.last if exclusive else np.ones(len(spans.first), bool)
    kept[tagged] &= is_sure & ~has_long_form
    return Spans.joined([spans.select(kept), added]).without_overlaps()


def _support(spans: Spans, short_form: np.ndarray, occurrences: np.ndarray) -> np.ndarray:
    """For mentions of short forms, their type's mean confidence there. NaN for an annotator without confidences."""
    group = short_form + spans.kind * len(occurrences)
    total = np.bincount(group, spans.confidence)[group]
    return (total / np.maximum(occurrences[short_form], np.bincount(group)[group])).astype(np.float32)
