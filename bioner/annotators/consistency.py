"""Rules that make a document's mentions agree with one another."""

from collections.abc import Sequence

import numpy as np

from bioner.annotators.repeats import Repeats, matching_pairs
from bioner.annotators.spans import Spans
from bioner.schema import ENTITY_TYPES

# A name is spread through its document if the model is this sure of it once,
SURE = 0.9
# and its mean confidence over all the places where it stands free is this high. An untagged place counts as 0.
SUPPORT_TO_SPREAD = 0.2


def without_rivals(spans: Spans, entity_types: Sequence[str]) -> Spans:
    """Of two overlapping mentions of built-in types, keep the surer. A variant always beats a gene that it covers.

    A mention never beats a longer one that holds it, so a disease's name may still have a gene inside.
    Types that users add are left alone, as a drug may well be a chemical too.
    """
    takes_part = np.isin(entity_types, ENTITY_TYPES)[spans.kind]
    contested = spans.select(takes_part)
    one, other = _overlapping_pairs(contested)
    is_variant, is_gene = (np.equal(entity_types, name)[contested.kind] for name in ("variant", "gene"))
    covers = (contested.first[one] <= contested.first[other]) & (contested.last[other] <= contested.last[one])
    lies_inside = (
        (contested.first[other] <= contested.first[one]) & (contested.last[one] <= contested.last[other]) & ~covers
    )
    lost = np.zeros(len(contested.first), bool)
    lost[other[covers & is_variant[one] & is_gene[other]]] = True

    order = np.lexsort((-contested.kind, contested.last - contested.first, np.nan_to_num(contested.confidence)))
    strength = np.argsort(order)
    beats = (strength[one] > strength[other]) & ~lost[one] & ~lies_inside
    lost[other[beats]] = True
    return Spans.joined([contested.select(~lost), spans.select(~takes_part)])


def spread_names(spans: Spans, repeats: Repeats, entity_types: Sequence[str]) -> Spans:
    """Tag a name that the model is sure of wherever else its document has it, outside other mentions."""
    built_in = np.isin(entity_types, ENTITY_TYPES)
    groups = [built_in, *np.eye(len(built_in), dtype=bool)[~built_in]]
    return Spans.joined([spans, *(_spread(spans.select(group[spans.kind]), repeats) for group in groups)])


def _spread(spans: Spans, repeats: Repeats) -> Spans:
    """The mentions to add. Each has the mean confidence of its name's mentions and one untagged place."""
    keys = repeats.keys(spans.first, spans.last)
    sure = np.flatnonzero((spans.confidence >= SURE) & (keys != 0))
    # The surest mention of each name says which type it has.
    sure = sure[np.argsort(-spans.confidence[sure], kind="stable")]
    names, surest = np.unique(keys[sure], return_index=True)
    if not len(names):
        return spans.select(sure)
    models = spans.select(sure[surest])
    first, last, found = repeats.find(models.first, models.last)
    is_free = ~_touches(first, last, spans)
    first, last, name = first[is_free], last[is_free], np.searchsorted(names, found[is_free])

    tagged_name, tagged = matching_pairs(names, keys)
    votes = spans.confidence[tagged] * (spans.kind[tagged] == models.kind[tagged_name])
    total, count = (np.bincount(tagged_name, weights, len(names)) for weights in (votes, None))
    support = total / (count + np.bincount(name, minlength=len(names)))
    confidence = (total / (count + 1)).astype(np.float32)
    added = models.select(name)._replace(first=first, last=last, confidence=confidence[name])
    added = added.select(support[name] >= SUPPORT_TO_SPREAD)
    # Where two names overlap, the longer wins.
    one, other = _overlapping_pairs(added)
    strength = np.argsort(np.lexsort((-added.first, added.last - added.first)))
    return added.select(~np.isin(np.arange(len(strength)), other[strength[one] > strength[other]]))


def _touches(first: np.ndarray, last: np.ndarray, spans: Spans) -> np.ndarray:
    """Whether each range of tokens overlaps any of the spans."""
    order = np.argsort(spans.first)
    reach = np.concatenate([[-1], np.maximum.accumulate(spans.last[order])])
    return reach[np.searchsorted(spans.first[order], last, side="right")] >= first


def _overlapping_pairs(spans: Spans) -> tuple[np.ndarray, np.ndarray]:
    """Every two spans that share a token, both ways round."""
    order = np.argsort(spans.first, kind="stable")
    place = np.arange(len(order))
    later = np.searchsorted(spans.first[order], spans.last[order], side="right") - place - 1
    one = np.repeat(place, later)
    other = one + 1 + np.arange(len(one)) - np.repeat(np.cumsum(later) - later, later)
    return order[np.concatenate([one, other])], order[np.concatenate([other, one])]
