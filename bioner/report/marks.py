"""A mark for each entity type: letters, so that no reader has to tell types apart by colour, and a colour."""

import itertools
from collections.abc import Iterable
from typing import NamedTuple


class Mark(NamedTuple):
    letters: str
    colour: str


# Each shows on a light page and on a dark one.
_BUILT_IN = {
    "chemical": Mark("C", "#1f8ad1"),
    "disease": Mark("D", "#d55e00"),
    "gene": Mark("G", "#009e73"),
    "species": Mark("S", "#e69f00"),
    "cell_line": Mark("CL", "#cc79a7"),
    "variant": Mark("V", "#8a63d2"),
}
_MOST_LETTERS = 3
# Steps of this many degrees keep any number of hues apart.
_GOLDEN_ANGLE = 137.5


def marks_of(entity_types: Iterable[str]) -> dict[str, Mark]:
    """A user's type gets the first two or three letters of its name, or else a number after them."""
    present = set(entity_types)
    marks = {name: mark for name, mark in _BUILT_IN.items() if name in present}
    taken = {mark.letters for mark in _BUILT_IN.values()}
    for index, name in enumerate(sorted(present - _BUILT_IN.keys())):
        stem = "".join(filter(str.isalnum, name)).upper() or "T"
        numbered = (stem[:2] + str(number) for number in itertools.count(2))
        letters = next(own for own in itertools.chain([stem[:2], stem[:_MOST_LETTERS]], numbered) if own not in taken)
        taken.add(letters)
        marks[name] = Mark(letters, f"hsl({(85 + index * _GOLDEN_ANGLE) % 360:.0f} 55% 48%)")
    return marks
