"""Correct the confidences of chemicals by what the network cannot see from one sentence."""

import numpy as np

from bioner.annotators.repeats import Repeats, places_among
from bioner.annotators.short_forms import Definitions
from bioner.annotators.span_loops import NO_PHRASE
from bioner.annotators.spans import Spans
from bioner.text.hash_index import distinct_hashes
from bioner.text.tokens import Tokens

# The odds that a mention is right are the network's, raised to a power and multiplied by the factors below. They are
# a logistic regression's, on the dev parts of BC5CDR, BioRED, CHEMDNER and CEMP. docs/accuracy.md has the method.
_POWER_OF_ODDS = 0.72
_FACTOR = 0.84
# A name that its document repeats is more often right. A full text's count is scaled to the length of an abstract.
_POWER_OF_REPEATS = 0.72
_ABSTRACT_CHARACTERS = 1500
# "Ca" and "NE" are often something else, unless the document defines them.
_LONGEST_SYMBOL = 2
_FACTOR_OF_A_SYMBOL = 0.26
# An undefined name of so few characters goes if it is nowhere more likely right than wrong.
_LONGEST_DOUBTED = 3


def with_chemicals_calibrated(
    spans: Spans, chemical: int, tokens: Tokens, repeats: Repeats, definitions: Definitions
) -> Spans:
    """`chemical` is that type's kind among the spans."""
    rows = (spans.kind == chemical).nonzero()[0]
    if not len(rows):
        return spans
    first, last, earlier = spans.first[rows], spans.last[rows], spans.confidence[rows]
    hashes, starts = repeats.hashes(first, last), tokens.starts[first]
    # A mention that is part of a word, or very long, has no hash, and counts as a name of its own.
    names = np.where(hashes == NO_PHRASE, np.arange(len(rows), 2 * len(rows)), distinct_hashes(hashes)[0])
    text = tokens.text_of(starts)
    abstracts = np.maximum((tokens.text_starts[text + 1] - tokens.text_starts[text]) / _ABSTRACT_CHARACTERS, 1)
    repeated = np.maximum(np.bincount(names)[names] / abstracts, 1)
    length, is_undefined = tokens.ends[last] - starts, places_among(hashes, definitions.short_hashes) < 0
    factor = np.where(is_undefined & (length <= _LONGEST_SYMBOL), _FACTOR * _FACTOR_OF_A_SYMBOL, _FACTOR)
    pro, contra = earlier**_POWER_OF_ODDS * repeated**_POWER_OF_REPEATS * factor, np.abs(1 - earlier) ** _POWER_OF_ODDS

    confidence, kept = spans.confidence.copy(), np.ones(len(spans.first), bool)
    confidence[rows] = pro / (pro + contra)
    # Where an annotator has no confidences, they are NaN, and nothing is doubted.
    is_doubted = np.bincount(names, ~(pro < contra))[names] == 0
    kept[rows[is_doubted & is_undefined & (length <= _LONGEST_DOUBTED)]] = False
    return spans._replace(confidence=confidence).select(kept)
