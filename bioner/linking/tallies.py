"""A batch's matches, counted for each pair of a string and a sense."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from bioner.linking.capitals import in_plain_case
from bioner.linking.catalogue import Catalogue
from bioner.linking.keys import Names
from bioner.linking.matches import BAG, EXACT, FOLDED, LOOSE, PART, Matches, matches_of
from bioner.linking.name_index import NO_CONCEPT, Source
from bioner.linking.runs import distinct
from bioner.linking.shapes import Shapes, shapes_of

LEVELS = PART + 1


class Tallies(NamedTuple):
    # [strings]
    names: Names
    types: np.ndarray
    written: Shapes
    # [strings, levels, sources] all of a string's matches, and those that say that it stands for no single concept.
    of_string: np.ndarray
    against: np.ndarray
    # The matches that have a concept, and the pair that each belongs to.
    matches: Matches
    pair: np.ndarray
    # [pairs], in the order of the strings.
    string: np.ndarray
    sense: np.ndarray
    # [pairs, levels, 3] the documents of gold, machine and silver that gave the sense this name.
    counts: np.ndarray
    # [pairs, levels, 3] whether a terminology has it as the sense's preferred name, a synonym or a related name.
    is_listed: np.ndarray
    # [pairs, levels] whether as any of those.
    is_named: np.ndarray

    @classmethod
    def of(cls, catalogue: Catalogue, strings: pa.Array, types: np.ndarray) -> "Tallies":
        names = Names(in_plain_case(strings, types), types)
        found = matches_of(catalogue, names, types)
        is_unlinked = found.concept == NO_CONCEPT
        unlinked, linked = found.select(is_unlinked.nonzero()[0]), found.select((~is_unlinked).nonzero()[0])
        senses = catalogue.sense[linked.concept]
        first, pair = distinct(linked.string * len(catalogue) + senses)
        tally = _tally(linked, pair, len(first))
        is_listed = tally[:, :, Source.PREFERRED :] > 0
        return cls(
            names=names,
            types=types,
            written=shapes_of(names.plain, names.sizes),
            of_string=_tally(found, found.string, len(strings)),
            against=_tally(unlinked, unlinked.string, len(strings)),
            matches=linked,
            pair=pair,
            string=linked.string[first],
            sense=senses[first],
            counts=tally[:, :, : Source.PREFERRED],
            is_listed=is_listed,
            is_named=is_listed[:, :, 0] | is_listed[:, :, 1] | is_listed[:, :, 2],
        )

    def are_named(self) -> np.ndarray:
        """[pairs] whether a terminology gives the sense this name, in any spelling or order of words."""
        return self.is_named[:, FOLDED] | self.is_named[:, BAG]

    def are_vouched(self) -> np.ndarray:
        """[pairs] whether gold or a terminology gives the sense this name."""
        gold = self.counts[:, FOLDED, Source.GOLD] + self.counts[:, BAG, Source.GOLD]
        return (gold > 0) | self.are_named()

    def gold(self) -> tuple[np.ndarray, np.ndarray]:
        """[pairs] the gold documents that give the string's words this sense, and those that have the words at all."""
        return self.counts[:, BAG, Source.GOLD], self.of_string[self.string, BAG, Source.GOLD]


def _tally(found: Matches, owners: np.ndarray, count: int) -> np.ndarray:
    """[count, levels, sources]. What matches by a stricter key counts for the looser one too."""
    cells = (owners * LEVELS + found.level) * len(Source) + found.source
    tally = np.zeros((count, LEVELS, len(Source)), np.float32)
    np.add.at(tally.reshape(-1), cells, found.times.astype(np.float32))
    tally[:, FOLDED] += tally[:, EXACT]
    tally[:, LOOSE] += tally[:, BAG]
    return tally
