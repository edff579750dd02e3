"""The names that a string matches, each at the strictest level at which it does."""

import itertools
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from bioner.linking.catalogue import Catalogue
from bioner.linking.ions import are_ions
from bioner.linking.keys import CHEMICAL, DISEASE, Names, are_broad
from bioner.linking.name_index import NO_CONCEPT, Hits, Source
from bioner.linking.rewording import rewordings
from bioner.linking.runs import find
from bioner.linking.salts import plain_names

# How closely a string matches a name: by one of the four `Keys`, or by a part of the string.
EXACT, FOLDED, BAG, LOOSE, PART = range(5)
_MOST_DOCUMENTS_OF_HEARSAY = 2


class Matches(NamedTuple):
    """Each field has an entry for each name that a string matches."""

    string: np.ndarray
    level: np.ndarray
    concept: np.ndarray
    source: np.ndarray
    times: np.ndarray
    # The share of the string that was matched, less a little where it was matched loosely.
    share: np.ndarray

    def select(self, rows: np.ndarray) -> "Matches":
        return Matches(*(column.take(rows) for column in self))


def matches_of(catalogue: Catalogue, names: Names, types: np.ndarray) -> Matches:
    whole = _whole_matches(catalogue, names, types)
    is_unknown = np.ones(len(types), bool)
    is_unknown[whole.string[(whole.level <= BAG) & (whole.concept != NO_CONCEPT)]] = False
    is_hearsay = _rest_on_hearsay(whole, types)
    parts = names.parts(is_unknown | is_hearsay)
    hits = catalogue.look_up(parts.loose, parts.bag, types[parts.name])
    share = parts.share[hits.probe] * np.where(hits.is_strict, 1, 0.9)
    partly = _matches(hits, parts.name[hits.probe], PART, share)
    if is_hearsay.any():
        is_heading = hits.is_strict & (hits.source == Source.PREFERRED) & ~are_broad(parts.loose)[hits.probe]
        is_overruled = _name_another_disease(whole, partly, is_heading & is_hearsay[partly.string], len(types))
        whole = whole.select((~is_overruled[whole.string]).nonzero()[0]) if is_overruled.any() else whole
        is_unknown |= is_overruled
        partly = partly.select(is_unknown[partly.string].nonzero()[0])

    # Another wording would only add rivals to a disease that some key has found.
    is_to_reword = is_unknown & (types == DISEASE)
    is_to_reword[whole.string[whole.concept != NO_CONCEPT]] = False
    plainly = _plainly(catalogue, names, types, (is_to_reword | (is_unknown & (types == CHEMICAL))).nonzero()[0])
    found = Matches(*map(np.concatenate, zip(whole, *plainly, partly, strict=True)))
    # Gold speaks for the words that it labelled. Much gold for "brain damage" must not decide "brain disorder".
    found.times[(found.level >= LOOSE) & (found.source == Source.GOLD)] = 1
    return found


def _whole_matches(catalogue: Catalogue, names: Names, types: np.ndarray) -> Matches:
    keys, count = names.keys, len(types)
    hits = catalogue.look_up(
        np.concatenate([keys.folded, keys.loose]),
        np.concatenate([keys.exact, keys.bag]),
        np.concatenate([types, types]),
    )
    is_loose = hits.probe >= count
    found = _matches(hits, hits.probe - count * is_loose, np.where(is_loose, LOOSE, FOLDED) - hits.is_strict)
    # Without its case and its charge, "Co2+" would be carbon dioxide.
    is_ion = are_ions(names.plain, (types == CHEMICAL) & ~catalogue.uses_lexicon[CHEMICAL])
    if not is_ion.any():
        return found
    ions = found.select((is_ion[found.string] & (found.level == EXACT)).nonzero()[0])
    is_ion[ions.string[np.isin(ions.source, (Source.GOLD, Source.PREFERRED, Source.SYNONYM))]] = False
    return found.select((~is_ion[found.string]).nonzero()[0])


def _rest_on_hearsay(whole: Matches, types: np.ndarray) -> np.ndarray:
    """[strings] whether it is a disease that neither gold nor a terminology has, and another system only seldom."""
    machine = ((whole.source == Source.MACHINE) & (whole.level == BAG)).nonzero()[0]
    documents = np.bincount(whole.string[machine], whole.times[machine], len(types))
    is_hearsay = (types == DISEASE) & (documents > 0) & (documents <= _MOST_DOCUMENTS_OF_HEARSAY)
    is_hearsay[whole.string[(whole.source == Source.GOLD) | (whole.source >= Source.PREFERRED)]] = False
    return is_hearsay


def _name_another_disease(whole: Matches, partly: Matches, is_heading: np.ndarray, count: int) -> np.ndarray:
    """[count] whether a string has a part that `is_heading` marks, and no part has a concept that the whole has.

    One document of another system's makes "community-acquired pneumonia" a communication disorder.
    """
    found = np.zeros(count, bool)
    found[partly.string[is_heading]] = True
    wholes, parts = (own.select(found[own.string].nonzero()[0]) for own in (whole, partly))
    is_shared = find(wholes.string << 32 | wholes.concept + 1, parts.string << 32 | parts.concept + 1) >= 0
    found[parts.string[is_shared]] = False
    return found


def _plainly(catalogue: Catalogue, names: Names, types: np.ndarray, rows: np.ndarray) -> list[Matches]:
    """What these chemicals match without their salts, and these diseases in other words, if anything."""
    if not len(rows):
        return []
    plain = [
        plain_names(name) if kind == CHEMICAL else rewordings(name)
        for name, kind in zip(names.plain.take(rows).to_pylist(), types[rows].tolist(), strict=True)
    ]
    if not any(plain):
        return []
    rows = rows.repeat(list(map(len, plain)))
    hits = catalogue.look_up_loosely(pa.array(itertools.chain.from_iterable(plain), pa.string()), types[rows])
    return [_matches(hits, rows[hits.probe], LOOSE)]


def _matches(hits: Hits, string: np.ndarray, level: np.ndarray | int, share: np.ndarray | float = 1.0) -> Matches:
    level, share = (own if isinstance(own, np.ndarray) else np.full(len(string), own) for own in (level, share))
    return Matches(string, level, hits.concept, hits.source, hits.times, share)
