"""What a negated name cannot mean: "non-alcoholic steatohepatitis" is not the alcoholic one, however alike."""

import re

import numpy as np
import pyarrow as pa

from bioner.linking.catalogue import Catalogue
from bioner.linking.keys import DISEASE, Names
from bioner.linking.name_index import NO_CONCEPT
from bioner.linking.runs import find

# All that follows the negation, and within that, all that follows the negated word.
_NEGATED = re.compile(r"\b(?:non|pseudo)[- ]?(\w+\W*(.*))")


def are_negated(
    catalogue: Catalogue, names: Names, types: np.ndarray, string: np.ndarray, sense: np.ndarray
) -> np.ndarray:
    """For each pair of a disease's string and a sense, whether the sense is that of the name without its negation.

    It is not if the negated word makes no difference: "fatal stroke" and "non-fatal stroke" are both strokes.
    """
    diseases = ((types == DISEASE) & (np.bincount(string, minlength=len(types)) > 0)).nonzero()[0]
    found = zip(diseases.tolist(), map(_negated, names.plain.take(diseases).to_pylist()), strict=True)
    negated = {row: match.groups() for row, match in found if match}
    if not negated:
        return np.zeros(len(string), bool)
    readings = pa.array([reading for both in negated.values() for reading in both])
    hits = catalogue.look_up_loosely(readings, np.full(len(readings), DISEASE))
    is_concept = hits.concept != NO_CONCEPT
    place, is_without_the_word = np.divmod(hits.probe[is_concept], 2)
    pairs = np.array(list(negated))[place] << 32 | catalogue.sense[hits.concept[is_concept]]
    with_the_word, without = (find(pairs[is_without_the_word == own], string << 32 | sense) >= 0 for own in (0, 1))
    return with_the_word & ~without


def _negated(name: str) -> re.Match[str] | None:
    """Few names pass the first test, which is much quicker than the pattern."""
    name = name.lower()
    return _NEGATED.search(name) if "non" in name or "pseudo" in name else None
