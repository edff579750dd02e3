"""A bar chart as one SVG path, which the page stretches to any width and labels with its own text."""

from collections.abc import Mapping
from typing import NamedTuple


class Bars(NamedTuple):
    # In a box that has a unit of width for each key, and is 100 high.
    path: str
    keys: range
    peak_key: int
    peak: int


def bars(counts: Mapping[int | None, int], keys: range) -> Bars | None:
    """What is counted under None is left out."""
    known = sorted((key, count) for key, count in counts.items() if key is not None)
    if not known:
        return None
    peak_key, peak = max(known, key=lambda item: item[1])
    # A count far below the peak still gets a bar that can be seen.
    path = "".join(f"M{key - keys.start}.1 100v-{max(round(100 * count / peak), 2)}h.8V100z" for key, count in known)
    return Bars(path, keys, peak_key, peak)
