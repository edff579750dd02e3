"""Take off the capitals that a name has only because it stands in a title, or opens a sentence."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bioner.linking.keys import DISEASE, SPECIES
from bioner.linking.name_terms import utf8_of

# Old titles are in capitals, but "DUODENAL ULCER" is no acronym.
_SHOUTED = re.compile(r"(?=[^a-z\d]*$).*[A-Z]{6}.*")
# "Alcohol" and "Viral Respiratory Infections". A short word with a capital may be a symbol, as in "Hepatitis B".
_CAPITALISED = re.compile(rf"[A-Z][a-z]{{4,}}( [A-Za-z][a-z]{{2,}})*|{_SHOUTED.pattern}")
_SHORTEST = 5


def in_plain_case(strings: pa.Array, types: np.ndarray) -> pa.Array:
    """In genes and cell lines, case tells more. So does the capital of a genus."""
    data, offsets = utf8_of(strings)
    rows = ((np.diff(offsets) >= _SHORTEST) & ((types <= DISEASE) | (types == SPECIES))).nonzero()[0]
    rows = rows[data[offsets[rows]] <= ord("Z")]
    is_changed = np.zeros(len(strings), bool)
    is_changed[rows] = [
        bool((_SHOUTED if is_species else _CAPITALISED).fullmatch(name))
        for name, is_species in zip(strings.take(rows).to_pylist(), (types[rows] == SPECIES).tolist(), strict=True)
    ]
    if not is_changed.any():
        return strings
    return pc.replace_with_mask(strings, is_changed, pc.utf8_lower(strings.filter(is_changed)))
