"""Rules that look at a whole document after its sentences are tagged. None looks beyond its document."""

from collections.abc import Sequence

import numpy as np

from bioner.annotators.calibration import with_chemicals_calibrated
from bioner.annotators.consistency import spread_names, with_chemicals_inside_genes, without_rivals
from bioner.annotators.repeats import Repeats
from bioner.annotators.short_forms import Definitions, with_short_forms
from bioner.annotators.span_loops import sum_brackets
from bioner.annotators.spans import Spans
from bioner.schema import ENTITY_TYPES
from bioner.text.citations import find_citations
from bioner.text.figure_labels import are_figure_labels
from bioner.text.tokens import Tokens


def apply_rules(
    rules: Sequence[str], spans: Spans, tokens: Tokens, sentence_bounds: np.ndarray, entity_types: Sequence[str] = ()
) -> Spans:
    """docs/training.md describes the rules. `entity_types` has the name of each of the spans' kinds."""
    entity_types = entity_types or ENTITY_TYPES
    if "brackets" in rules:
        spans = balanced_brackets(spans, tokens)
    if not len(spans.first):
        return spans
    if "figure-labels" in rules:
        spans = outside_figure_labels(spans, tokens)
    if "rivals" in rules:
        spans = without_rivals(spans, entity_types)
    if {"abbreviations", "consistency", "calibration"} & set(rules):
        spans = _by_repeats(rules, spans, tokens, Repeats(tokens, sentence_bounds), entity_types)
    if "figure-labels" in rules:
        # Once more, as "S2" may have been spread from where it is a cell line.
        spans = outside_figure_labels(spans, tokens)
    if "citations" in rules:
        spans = outside_citations(spans, tokens)
    return spans


def _by_repeats(
    rules: Sequence[str], spans: Spans, tokens: Tokens, repeats: Repeats, entity_types: Sequence[str]
) -> Spans:
    """The rules that compare the places where a document has the same phrase."""
    definitions = Definitions.of(tokens, repeats)
    if "consistency" in rules:
        spans = spread_names(spans, repeats, entity_types)
    if "abbreviations" in rules and len(spans.first):
        spans = with_short_forms(spans, tokens, repeats, definitions, exclusive="rivals" in rules)
        if "rivals" in rules:
            spans = without_rivals(spans, entity_types)
    if "consistency" in rules:
        spans = with_chemicals_inside_genes(spans, repeats, entity_types)
    if "calibration" in rules and "chemical" in entity_types:
        spans = with_chemicals_calibrated(spans, entity_types.index("chemical"), tokens, repeats, definitions)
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
