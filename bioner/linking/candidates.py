"""The likely senses of each string that a worker has met. A string is looked up once, and then has a slot here."""

import itertools
from typing import Any

import numpy as np
import pyarrow as pa

from bioner.linking.catalogue import Catalogue
from bioner.linking.composites import is_numbered_pair, lists_members, may_have_parts, parts_of
from bioner.linking.evidence import gather_evidence
from bioner.linking.keys import CELL_LINE, DISEASE, GENE, SPECIES, mixed
from bioner.linking.name_terms import hashes_of
from bioner.linking.ranker import Network
from bioner.linking.runs import as_hashes, best_of, expanded, largest, numbered
from bioner.linking.shapes import Shapes
from bioner.text.hash_index import Numbering

_MOST_STRINGS = 1_000_000
_STRINGS_AT_ONCE = 8192
# A sense that is less likely than this by its name is not considered again.
_LEAST_PROBABILITY = 0.005
_SURE_AS_A_WHOLE = 0.5
# Gold follows older editions of MeSH and has slips, which leave the network torn between two senses. MeSH's own word
# then multiplies a sense's odds, unless gold has so firm a convention that it is less likely than this.
_LEAST_PROBABILITY_OF_OFFICIAL = 0.15
_ODDS_BY_RANK_IN_MESH = np.array([1, 10, 100], np.float32)

_STRING = np.dtype(
    [
        # Its stretch of `candidates`, and for a composite mention its stretch of `parts`.
        *((name, np.int32) for name in ("start", "end", "parts_start", "parts_end")),
        ("best", np.float32),
        ("shapes", np.float32, len(Shapes._fields)),
        # Whether a likely sense has it as a name, and not only a part of it.
        ("is_name", bool),
        # Whether it looks composite, and has not been met as a mention yet.
        ("is_to_split", bool),
    ],
    align=True,
)
# The fields of `Evidence`, and the probability by the name alone.
_CANDIDATE = np.dtype(
    [
        ("sense", np.int32),
        ("member", np.int32),
        ("probability", np.float32),
        ("named_in", np.int16),
        ("written_in", np.int16),
        ("uses", np.float32, 3),
        ("sense_features", np.float32, 3),
        ("is_whole", bool),
        ("is_listed", bool),
        ("is_vouched", bool),
        ("is_family_alias", bool),
        ("is_microbial_name", bool),
    ],
    align=True,
)


class _Growing:
    """An array that is appended to."""

    def __init__(self, dtype: Any) -> None:
        self.values, self.size = np.zeros(1024, dtype), 0

    def add(self, count: int) -> np.ndarray:
        """Room for so many more entries."""
        start, self.size = self.size, self.size + count
        if self.size >= len(self.values):
            old, self.values = self.values[:start], np.zeros(2 * self.size + 1, self.values.dtype)
            # As bytes, since NumPy would copy records field by field.
            self.values.view(np.uint8)[: old.nbytes] = old.view(np.uint8)
        return self.values[start : self.size]


class Candidates:
    def __init__(self, catalogue: Catalogue, network: Network) -> None:
        self.catalogue, self._network = catalogue, network
        self._clear()

    @property
    def strings(self) -> np.ndarray:
        """[slots] records of `_STRING`."""
        return self._strings.values

    @property
    def candidates(self) -> np.ndarray:
        """Records of `_CANDIDATE`."""
        return self._candidates.values

    def make_room(self) -> None:
        """Between batches only, as every slot may be given up. It also undoes a batch that was interrupted."""
        if self._strings.size > _MOST_STRINGS or self._is_unfinished:
            self._clear()

    def slots(self, strings: pa.Array, types: np.ndarray, hashes: np.ndarray | None = None) -> np.ndarray:
        """`hashes` are those of the strings, if the caller has them."""
        self._is_unfinished = True
        slots, new = self._slots.add(as_hashes((mixed(hashes_of(strings)) if hashes is None else hashes) + types))
        for start in range(0, len(new), _STRINGS_AT_ONCE):
            rows = new[start : start + _STRINGS_AT_ONCE]
            self._add(strings.take(rows), types[rows])
        self._is_unfinished = False
        return slots

    def of(self, slots: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For each candidate of these slots, the place of its slot and its own place. The slot -1 has none."""
        given = (slots >= 0).nonzero()[0]
        strings = self.strings.take(slots[given])
        owner, place = expanded(strings["start"], strings["end"])
        return given[owner], place

    def parts(self, strings: pa.Array, types: np.ndarray, slots: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For each part of these strings, the place of its string and its own slot. Most are their own only part."""
        rows = self.strings["is_to_split"][slots].nonzero()[0]
        rows = rows[numbered(slots[rows])[0]]
        for first in range(0, len(rows), _STRINGS_AT_ONCE):
            own = rows[first : first + _STRINGS_AT_ONCE]
            self._split(strings.take(own), types[own], slots[own])
        self.strings["is_to_split"][slots[rows]] = False
        start, end = self.strings["parts_start"][slots], self.strings["parts_end"][slots]
        owner, part = expanded(start, np.maximum(end, start + 1))
        return owner, np.where((end > start)[owner], self._parts.values[part], slots[owner])

    def _clear(self) -> None:
        self._slots = Numbering()
        self._strings, self._candidates, self._parts = _Growing(_STRING), _Growing(_CANDIDATE), _Growing(np.int32)
        self._is_unfinished = False

    def _add(self, strings: pa.Array, types: np.ndarray) -> None:
        evidence, shapes = gather_evidence(self.catalogue, strings, types)
        probability = self._network.probabilities(evidence.features, evidence.string)
        rank = evidence.rank_in_mesh * ((probability >= _LEAST_PROBABILITY_OF_OFFICIAL) | evidence.is_unopposed)
        gain = probability * (_ODDS_BY_RANK_IN_MESH[rank] - 1)
        probability = ((probability + gain) / (1 + np.bincount(evidence.string, gain)[evidence.string])).astype(
            np.float32
        )
        kept = ((probability >= _LEAST_PROBABILITY) | evidence.is_listed).nonzero()[0]
        string = evidence.string[kept]
        bounds = self._candidates.size + string.searchsorted(np.arange(len(strings) + 1))
        candidates = self._candidates.add(len(kept))
        for name in _CANDIDATE.names or ():
            candidates[name] = (probability if name == "probability" else getattr(evidence, name))[kept]
        added = self._strings.add(len(strings))
        added["start"], added["end"], added["shapes"] = bounds[:-1], bounds[1:], shapes
        added["best"] = largest(probability[kept], string, len(strings))
        added["is_to_split"] = may_have_parts(strings) & (types != SPECIES) & (types != CELL_LINE)
        added["is_name"][evidence.string[evidence.is_close & (probability >= _SURE_AS_A_WHOLE)]] = True

    def _split(self, strings: pa.Array, types: np.ndarray, slots: np.ndarray) -> None:
        mentions = strings.to_pylist()
        is_name, is_settled = self._as_wholes(mentions, types, slots)
        rows = (~is_settled).nonzero()[0]
        parts = [parts_of(mentions[row], types[row] == DISEASE) for row in rows.tolist()]
        if any(parts):
            sizes = np.array(list(map(len, parts)))
            part_slots = self._meant_readings([*itertools.chain.from_iterable(parts)], types[rows].repeat(sizes))
            ends = self._parts.size + sizes.cumsum()
            self._parts.add(len(part_slots))[:] = part_slots
            known = np.bincount(np.arange(len(rows)).repeat(sizes), self.strings["is_name"][part_slots], len(rows))
            is_split = ~is_name[rows] | ((known == sizes) & (sizes > 1))
            split, ends, sizes = slots[rows[is_split]], ends[is_split], sizes[is_split]
            self.strings["parts_start"][split], self.strings["parts_end"][split] = ends - sizes, ends

    def _as_wholes(self, mentions: list[str], types: np.ndarray, slots: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Whether each is a name as it stands, and whether it stays whole even if all its parts are names.

        "Head and neck cancer" does, on MeSH's word. "HLA-A, -B" does not, though another system gives it one id.
        """
        owner, candidate = self.of(slots)
        found, is_gene = self.candidates.take(candidate), types == GENE
        is_likely = found["is_whole"] & (found["probability"] >= _SURE_AS_A_WHOLE)
        # A family's name has many genes, none of them likely.
        is_sure = found["is_listed"] | (found["is_vouched"] & (is_likely | is_gene[owner]))
        is_name, is_settled = (
            np.bincount(owner, own, len(slots)) > 0 for own in (is_likely | found["is_listed"], is_sure)
        )
        # One species or another lists "ERK1/2" or "IFN-alpha/beta" as the alias of its only such gene.
        for row in (is_gene & (is_name | is_settled)).nonzero()[0].tolist():
            if is_numbered_pair(mentions[row]):
                is_name[row] = is_settled[row] = False
            elif lists_members(mentions[row]) and not self.catalogue.uses_lexicon[GENE]:
                is_settled[row] = False
        return is_name, is_settled

    def _meant_readings(self, parts: list[list[str]], types: np.ndarray) -> np.ndarray:
        """For each part, the slot of its first reading that is a name, or else of its last."""
        sizes = np.array(list(map(len, parts)))
        readings, part = (
            pa.array(itertools.chain.from_iterable(parts), pa.string()),
            np.arange(len(parts)).repeat(sizes),
        )
        slots = self.slots(readings, types[part])
        first_name = best_of(self.strings["is_name"][slots], part, len(parts))
        return slots[np.where(first_name >= 0, first_name, sizes.cumsum() - 1)]
