"""Rules that make a document's mentions agree with one another."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from bioner.annotators.repeats import Repeats, first_of_each, places_among
from bioner.annotators.span_loops import NO_PHRASE
from bioner.annotators.spans import Spans
from bioner.schema import ENTITY_TYPES
from bioner.text.hash_index import distinct_hashes

# A name is spread through its document if the model is this sure of it once,
SURE = 0.9
# and its mean confidence over all the places where it stands free is this high. An untagged place counts as 0.
SUPPORT_TO_SPREAD = 0.2
# BC5CDR and CHEMDNER mark a chemical inside a gene's name, and BioRED does not.
CONFIDENCE_INSIDE_A_GENE = 0.5


def without_rivals(spans: Spans, entity_types: Sequence[str]) -> Spans:
    """Of two overlapping mentions of built-in types, keep the surer. A variant always beats a gene that it covers.

    A mention never beats a longer one that holds it, so a disease's name may still have a gene inside.
    Nor does a gene beat a chemical inside its name, as in "NMDA receptor", which BC5CDR's guidelines mark.
    Types that users add are left alone, as a drug may well be a chemical too.
    """
    is_built_in, is_variant, is_gene, is_chemical = _roles(tuple(entity_types))
    one, other = _overlapping_pairs(spans, is_built_in[spans.kind].nonzero()[0])
    if not len(one):
        return spans
    ones, others = spans.select(one), spans.select(other)
    covers = (ones.first <= others.first) & (others.last <= ones.last)
    lies_inside = (others.first <= ones.first) & (ones.last <= others.last) & ~covers
    is_longer = ones.last - ones.first > others.last - others.first
    may_stay = lies_inside | (covers & is_longer & is_gene[ones.kind] & is_chemical[others.kind])
    lost = np.zeros(len(spans.first), bool)
    lost[other[covers & is_variant[ones.kind] & is_gene[others.kind]]] = True

    strength = np.empty(len(lost), np.int64)
    order = np.lexsort((one, -ones.kind, ones.last - ones.first, np.fmax(ones.confidence, 0)))
    strength[one[order]] = np.arange(len(one))
    lost[other[(strength[one] > strength[other]) & ~lost[one] & ~may_stay]] = True
    return spans.select(~lost)


def spread_names(spans: Spans, repeats: Repeats, entity_types: Sequence[str]) -> Spans:
    """Give a name one built-in type. If the model is sure of it, tag it wherever else it stands outside mentions."""
    is_built_in = _roles(tuple(entity_types))[0]
    groups = [is_built_in[spans.kind], *(spans.kind == kind for kind in (~is_built_in).nonzero()[0])]
    return Spans.joined([part for group in groups for part in _spread(spans.select(group), repeats)])


def with_chemicals_inside_genes(spans: Spans, repeats: Repeats, entity_types: Sequence[str]) -> Spans:
    """In a document that names dopamine, tag it in "dopamine receptor" too."""
    _, _, is_gene, is_chemical = _roles(tuple(entity_types))
    genes = spans.select(is_gene[spans.kind] & (spans.last > spans.first))
    sure = spans.select(is_chemical[spans.kind] & (spans.confidence >= SURE))
    if not (len(genes.first) and len(sure.first)):
        return spans
    sure = sure.select(first_of_each(repeats.hashes(sure.first, sure.last)))
    first, last, name = repeats.find(sure.first, sure.last, outside=spans.select(~is_gene[spans.kind]))
    order = genes.first.argsort()
    gene = order[np.maximum(genes.first[order].searchsorted(first, "right") - 1, 0)]
    before, after = first - genes.first[gene], genes.last[gene] - last
    inside = ((before >= 0) & (after >= 0) & (before + after > 0)).nonzero()[0]
    if not len(inside):
        return spans
    confidence = np.full(len(inside), CONFIDENCE_INSIDE_A_GENE, np.float32)
    added = sure.select(name[inside])._replace(first=first[inside], last=last[inside], confidence=confidence)
    return Spans.joined([spans, added.without_overlaps()])


def _with_one_type(spans: Spans, names: np.ndarray, is_name: np.ndarray) -> Spans:
    """Each name takes the type for which its confidences add up highest. `names` numbers the spans' phrases."""
    kinds = spans.kind.max(initial=0) + 1
    votes = np.bincount(names * kinds + spans.kind, np.fmax(spans.confidence, 0), (names.max(initial=0) + 1) * kinds)
    votes = votes.reshape(-1, kinds)  # [names, kinds]
    winner = votes.argmax(axis=1)[names]
    loses = is_name & (votes[names, spans.kind] < votes[names, winner])
    if not loses.any():
        return spans
    # A mention inside or around another was told from it, as the gene is in "APC deficiency".
    loses[_overlapping_pairs(spans, np.arange(len(names)))[0]] = False
    kind, confidence = spans.kind.copy(), spans.confidence.copy()
    kind[loses] = winner[loses]
    confidence[loses] = votes[names[loses], winner[loses]] / np.bincount(names)[names[loses]]
    return spans._replace(kind=kind, confidence=confidence)


def _spread(spans: Spans, repeats: Repeats) -> list[Spans]:
    """The spans, and those to add. Each of these has the mean confidence of its name's and one untagged place."""
    hashes = repeats.hashes(spans.first, spans.last)
    names, examples = distinct_hashes(hashes)
    spans = _with_one_type(spans, names, hashes != NO_PHRASE)
    bar = np.full(len(examples), SURE, spans.confidence.dtype)
    np.fmax.at(bar, names, spans.confidence)
    surest = (spans.confidence == bar[names]).nonzero()[0]
    surest = surest[first_of_each(hashes[surest])]
    first, last, name = repeats.find(spans.first[surest], spans.last[surest], outside=spans)
    if not len(name):
        return [spans]

    models, tagged_name = spans.select(surest), places_among(hashes, hashes[surest])
    tagged = (tagged_name >= 0).nonzero()[0]
    tagged_name = tagged_name[tagged]
    votes = spans.confidence[tagged] * (spans.kind[tagged] == models.kind[tagged_name])
    total, count = (np.bincount(tagged_name, weights, len(surest)) for weights in (votes, None))
    support = total / (count + np.bincount(name, minlength=len(surest)))
    confidence = (total / (count + 1)).astype(np.float32)
    added = models.select(name)._replace(first=first, last=last, confidence=confidence[name])
    added = added.select(support[name] >= SUPPORT_TO_SPREAD)
    # Where two names overlap, the longer wins, or else the earlier.
    one, other = _overlapping_pairs(added, np.arange(len(added.first)))
    longer_by = (added.last - added.first)[one] - (added.last - added.first)[other]
    kept = np.ones(len(added.first), bool)
    kept[other[(longer_by > 0) | ((longer_by == 0) & (added.first[one] < added.first[other]))]] = False
    return [spans, added.select(kept)]


@cache
def _roles(entity_types: tuple[str, ...]) -> tuple[np.ndarray, ...]:
    """For each type, whether it is built in, is variant, is gene, and is chemical."""
    return tuple(np.isin(entity_types, names) for names in (ENTITY_TYPES, ["variant"], ["gene"], ["chemical"]))


def _overlapping_pairs(spans: Spans, among: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Every two of these spans that share a token, both ways round."""
    order = among[spans.first[among].argsort(kind="stable")]
    first, last = spans.first[order], spans.last[order]
    # Few spans reach the next one.
    place = (first[1:] <= last[:-1]).nonzero()[0]
    if not len(place):
        return place, place
    later = first.searchsorted(last[place], "right") - place - 1
    one = place.repeat(later)
    other = one + 1 + np.arange(len(one)) - (later.cumsum() - later).repeat(later)
    return order[np.concatenate([one, other])], order[np.concatenate([other, one])]
