"""Take off the capitals that a name has only because it stands in a title, or opens a sentence."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bioner.linking.keys import DISEASE, SPECIES

# Old titles are in capitals, but "DUODENAL ULCER" is no acronym.
_SHOUTED = r"[^a-z\d]*[A-Z]{6}[^a-z\d]*"
# "Alcohol" and "Viral Respiratory Infections". A short word with a capital may be a symbol, as in "Hepatitis B".
_CAPITALISED = r"[A-Z][a-z]{4,}( [A-Za-z][a-z]{2,})*"


def in_plain_case(strings: pa.Array, types: np.ndarray) -> pa.Array:
    """In genes and cell lines, case tells more. So does the capital of a genus."""
    is_changed = np.zeros(len(strings), bool)
    for is_of_type, pattern in ((types <= DISEASE, f"{_SHOUTED}|{_CAPITALISED}"), (types == SPECIES, _SHOUTED)):
        if len(rows := is_of_type.nonzero()[0]):
            is_changed[rows] = pc.match_substring_regex(strings.take(rows), f"^({pattern})$")
    if not is_changed.any():
        return strings
    return pc.replace_with_mask(strings, is_changed, pc.utf8_lower(strings.filter(is_changed)))
