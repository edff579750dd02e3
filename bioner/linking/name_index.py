"""Names as sorted keys, each with the concepts that it stands for and the source that says so."""

from collections.abc import Iterable
from enum import IntEnum
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bioner.linking.keys import DISEASE, Names
from bioner.linking.runs import expanded, find_sorted_hashes, first_of_runs, running_totals

# The concept of a name that stands for no single one, such as a family's.
NO_CONCEPT = -1
# Some names, such as "uncharacterized protein", are listed for thousands of concepts.
_MOST_ENTRIES_A_KEY = 64
_SOURCE_BITS = 3
# Texts write "Helicobacter pylori infection" as "H. pylori infection".
_BY_A_SPECIES = r"^([A-Z])[a-z]+ ([a-z]+(?:i|us|is|ae|um|a|ile|ans|es) (?:infection|malaria|pneumonia|bacteremia)s?)$"


class Source(IntEnum):
    """Who says that a name stands for a concept: the three counts of an alias table, then a terminology."""

    GOLD = 0
    MACHINE = 1
    SILVER = 2
    PREFERRED = 3
    SYNONYM = 4
    RELATED = 5


class Entries(NamedTuple):
    """Each field has an entry for each pair of a key and a concept."""

    key: np.ndarray
    # Half of the next stricter key: the exact one beside a folded key, and the bag beside a loose one.
    check: np.ndarray
    concept: np.ndarray
    # A count, with its `Source` in the lowest bits.
    evidence: np.ndarray

    @classmethod
    def of(
        cls, names: pa.Array, types: np.ndarray, concepts: np.ndarray, sources: np.ndarray, counts: np.ndarray | int = 1
    ) -> "Entries":
        diseases = (types == DISEASE).nonzero()[0]
        named = diseases[pc.match_substring_regex(names.take(diseases), _BY_A_SPECIES).to_numpy(zero_copy_only=False)]
        rows = np.append(np.arange(len(names)), named)
        keyed = Names(
            pa.concat_arrays([names, pc.replace_substring_regex(names.take(named), _BY_A_SPECIES, r"\1. \2")]),
            types[rows],
        )
        keys, has_terms = keyed.keys, np.tile(keyed.sizes > 0, 2)
        evidence = np.left_shift(counts, _SOURCE_BITS) | sources
        return cls(
            np.concatenate([keys.folded, keys.loose])[has_terms],
            np.concatenate([keys.exact, keys.bag]).astype(np.int32)[has_terms],
            np.tile(concepts[rows], 2).astype(np.int32)[has_terms],
            np.tile(evidence[rows], 2).astype(np.int32)[has_terms],
        )


class Hits(NamedTuple):
    """Each field has an entry for each entry found."""

    # The place of its key among those that were looked up.
    probe: np.ndarray
    # Whether the stricter key agrees too.
    is_strict: np.ndarray
    concept: np.ndarray
    source: np.ndarray
    times: np.ndarray


class NameIndex(NamedTuple):
    # [keys] in ascending order, and [keys + 1] where the entries of each start.
    keys: np.ndarray
    starts: np.ndarray
    # [entries], as in `Entries`.
    check: np.ndarray
    concept: np.ndarray
    evidence: np.ndarray

    @classmethod
    def of(cls, batches: Iterable[Entries], popularity: np.ndarray) -> "NameIndex":
        """Of a key with too many entries, it keeps the surest sources' and the most popular concepts'."""
        entries = Entries(*map(np.concatenate, zip(*batches, strict=True)))
        order = entries.key.argsort()
        keys = entries.key[order]
        bounds = np.append(first_of_runs(keys).nonzero()[0], len(keys))
        is_crowded = np.diff(bounds) > _MOST_ENTRIES_A_KEY
        run, crowded = expanded(bounds[:-1][is_crowded], bounds[1:][is_crowded])
        rows = order[crowded]
        times, source = np.divmod(entries.evidence[rows], 1 << _SOURCE_BITS)
        order[crowded] = rows[np.lexsort((rows, -popularity[entries.concept[rows]], -times, source, run))]
        order = np.delete(order, crowded[running_totals(np.ones_like(run), run) > _MOST_ENTRIES_A_KEY])
        starts = np.append(0, np.minimum(np.diff(bounds), _MOST_ENTRIES_A_KEY).cumsum()).astype(np.int32)
        return cls(keys[bounds[:-1]], starts, entries.check[order], entries.concept[order], entries.evidence[order])

    def look_up(self, keys: np.ndarray, stricter_keys: np.ndarray) -> Hits:
        rows = find_sorted_hashes(self.keys, keys)
        found = (rows >= 0).nonzero()[0]
        rows = rows[found]
        owner, entry = expanded(self.starts.take(rows), self.starts.take(rows + 1))
        check, concept, evidence = (column.take(entry) for column in (self.check, self.concept, self.evidence))
        probe = found.take(owner)
        is_strict = check == stricter_keys.astype(np.int32).take(probe)
        return Hits(probe, is_strict, concept, evidence & (1 << _SOURCE_BITS) - 1, evidence >> _SOURCE_BITS)
