"""What a negated name cannot mean: "non-alcoholic steatohepatitis" is not the alcoholic one, however alike."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bioner.linking.catalogue import Catalogue
from bioner.linking.keys import DISEASE, Names
from bioner.linking.name_index import NO_CONCEPT

_NEGATION = r"(?i)\b(?:non|pseudo)[- ]?"
# All that follows the negation, and within that, all that follows the negated word.
_NEGATED = re.compile(rf"{_NEGATION}(\w+\W*(.*))")


def are_negated(
    catalogue: Catalogue, names: Names, types: np.ndarray, string: np.ndarray, sense: np.ndarray
) -> np.ndarray:
    """For each pair of a disease's string and a sense, whether the sense is that of the name without its negation.

    It is not if the negated word makes no difference: "fatal stroke" and "non-fatal stroke" are both strokes.
    """
    is_negated = pc.match_substring_regex(names.plain, _NEGATION).to_numpy(zero_copy_only=False)
    rows = (is_negated & (types == DISEASE)).nonzero()[0]
    if not len(rows):
        return np.zeros(len(string), bool)
    found = map(_NEGATED.search, names.plain.take(rows).to_pylist())
    readings = pa.array([reading for match in found for reading in (match.groups() if match else ("", ""))])
    kinds = np.full(len(readings), DISEASE)
    keys = Names(readings, kinds).keys
    hits = catalogue.look_up(keys.loose, keys.bag, kinds)
    is_concept = hits.concept != NO_CONCEPT
    row, is_without_the_word = np.divmod(hits.probe[is_concept], 2)
    pairs = rows[row] << 32 | catalogue.sense[hits.concept[is_concept]]
    return np.isin(string << 32 | sense, np.setdiff1d(pairs[is_without_the_word == 0], pairs[is_without_the_word == 1]))
