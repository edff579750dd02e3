"""The compiled loops behind `runs`. A document's arrays are so short that each NumPy call costs more than its work."""

from typing import Annotated

import numpy as np

from bioner.text.compiling import Array, FixedInts, Ints, compiled

Doubles = Annotated[np.ndarray, Array("float64", is_read_only=True)]

# Among ten million hashes, a first guess is some thousand places off, and the third correction leaves a few.
_CORRECTIONS = 3
_SPLITMIX = np.uint64(0xBF58476D1CE4E5B9), np.uint64(0x94D049BB133111EB)


@compiled
def expand(starts: FixedInts, sizes: FixedInts, owners: Ints, indexes: Ints) -> None:
    place = 0
    for owner in range(len(sizes)):
        for index in range(starts[owner], starts[owner] + sizes[owner]):
            owners[place], indexes[place] = owner, index
            place += 1


@compiled
def search(ordered: FixedInts, values: FixedInts, places: Ints) -> None:
    for index in range(len(values)):
        value, low, size = values[index], 0, len(ordered)
        # Choosing by arithmetic, and not by a branch, spares the processor a wrong guess at every other step.
        while size > 1:
            half = size >> 1
            low += half * (ordered[low + half - 1] < value)
            size -= half
        places[index] = low if size and ordered[low] == value else -1


@compiled
def search_hashes(ordered: FixedInts, values: FixedInts, places: Ints) -> None:
    """Hashes are evenly spread, so a value tells its place. In each pass, many reads are under way at once."""
    last, density = len(ordered) - 1, len(ordered) / 2.0**64
    for index in range(len(values)):
        places[index] = min(int((values[index] + 2.0**63) * density), last)
    for _ in range(_CORRECTIONS):
        for index in range(len(values)):
            step = int((float(values[index]) - float(ordered[places[index]])) * density)
            places[index] = max(min(places[index] + step, last), 0)
    for index in range(len(values)):
        place, value = places[index], values[index]
        while place < last and ordered[place] < value:
            place += 1
        while place > 0 and ordered[place - 1] >= value:
            place -= 1
        places[index] = place if ordered[place] == value else -1


@compiled
def find_best(values: Doubles, groups: FixedInts, best: Ints) -> None:
    for group in range(len(best)):
        best[group] = -1
    for place in range(len(values)):
        rival = best[groups[place]]
        if values[place] > (values[rival] if rival >= 0 else 0):
            best[groups[place]] = place


@compiled
def join_bits(bits: FixedInts, groups: FixedInts, joined: Ints) -> None:
    for place in range(len(bits)):
        joined[groups[place]] |= bits[place]


@compiled
def mix(values: FixedInts, mixed: Ints) -> None:
    for place in range(len(values)):
        bits = np.uint64(values[place])
        bits = (bits ^ bits >> np.uint64(30)) * _SPLITMIX[0]
        bits = (bits ^ bits >> np.uint64(27)) * _SPLITMIX[1]
        mixed[place] = bits ^ bits >> np.uint64(31)


@compiled
def sum_ranges(values: FixedInts, starts: FixedInts, ends: FixedInts, sums: Ints) -> None:
    for place in range(len(sums)):
        sums[place] = 0
        for index in range(starts[place], ends[place]):
            sums[place] += values[index]
