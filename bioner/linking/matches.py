"""The names that a string matches, each at the strictest level at which it does."""

import itertools
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from bioner.linking.catalogue import Catalogue
from bioner.linking.keys import CHEMICAL, DISEASE, Names
from bioner.linking.name_index import NO_CONCEPT, Hits, Source
from bioner.linking.rewording import rewordings
from bioner.linking.salts import plain_names

# How closely a string matches a name: by one of the four `Keys`, or by a part of the string.
EXACT, FOLDED, BAG, LOOSE, PART = range(5)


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
    keys, count = names.keys, len(types)
    whole = catalogue.look_up(
        np.concatenate([keys.folded, keys.loose]),
        np.concatenate([keys.exact, keys.bag]),
        np.concatenate([types, types]),
    )
    is_loose = whole.probe >= count
    string = whole.probe - count * is_loose
    level = np.where(is_loose, LOOSE, FOLDED) - whole.is_strict

    is_unknown = np.ones(count, bool)
    is_unknown[string[(level <= BAG) & (whole.concept != NO_CONCEPT)]] = False
    # Another wording would only add rivals to a disease that some key has found.
    is_to_reword = is_unknown & (types == DISEASE)
    is_to_reword[string[whole.concept != NO_CONCEPT]] = False
    if plainly := _plainly(catalogue, names, types, (is_to_reword | (is_unknown & (types == CHEMICAL))).nonzero()[0]):
        whole = Hits(*map(np.concatenate, zip(whole, plainly, strict=True)))
        string, level = np.append(string, plainly.probe), np.append(level, np.full(len(plainly.probe), LOOSE))
    parts = names.parts(is_unknown)
    partly = catalogue.look_up(parts.loose, parts.bag, types[parts.name])
    found = Matches(
        np.concatenate([string, parts.name[partly.probe]]),
        np.concatenate([level, np.full(len(partly.probe), PART)]),
        np.concatenate([whole.concept, partly.concept]),
        np.concatenate([whole.source, partly.source]),
        np.concatenate([whole.times, partly.times]),
        np.concatenate([np.ones(len(string)), parts.share[partly.probe] * np.where(partly.is_strict, 1, 0.9)]),
    )
    # Gold speaks for the words that it labelled. Much gold for "brain damage" must not decide "brain disorder".
    found.times[(found.level >= LOOSE) & (found.source == Source.GOLD)] = 1
    return found


def _plainly(catalogue: Catalogue, names: Names, types: np.ndarray, rows: np.ndarray) -> Hits | None:
    """What these chemicals match without their salts, and these diseases in other words. A hit's probe is its row."""
    if not len(rows):
        return None
    plain = [
        plain_names(name) if kind == CHEMICAL else rewordings(name)
        for name, kind in zip(names.plain.take(rows).to_pylist(), types[rows].tolist(), strict=True)
    ]
    if not any(plain):
        return None
    rows = rows.repeat(list(map(len, plain)))
    hits = catalogue.look_up_loosely(pa.array(itertools.chain.from_iterable(plain), pa.string()), types[rows])
    return hits._replace(probe=rows[hits.probe])
