"""Names of the genes of bacteria and viruses. NCBI Gene lists many of them as aliases of unrelated human genes."""

import re
from functools import cache

import numpy as np
import pyarrow as pa

from bioner.linking.keys import GENE, Keys, keys_of
from bioner.linking.name_terms import utf8_of
from bioner.linking.runs import find_sorted_hashes

_BACTERIAL_SYMBOL = re.compile(r"([A-Za-z][a-z]{2}[A-Z]|[a-z]{3})\d?")
_LONGEST_BACTERIAL_SYMBOL = 5
# Virologists number open reading frames, non-structural proteins, capsid proteins and the genes of herpesviruses.
_VIRAL_STEMS, _MOST_VIRAL_GENES = ("ORF", "NS", "NSP", "VP", "UL", "US", "ICP"), 150
_PROTEINS_OF_HIV = ("gp41", "gp120", "gp160", "Tat", "Nef", "Rev", "Vif", "Vpr", "Vpu")


def are_bacterial_symbols(strings: pa.Array) -> np.ndarray:
    """Three letters and a capital, as in "cagA" and its protein "CagA", or small letters alone, as in "stx1"."""
    found = np.diff(utf8_of(strings)[1]) <= _LONGEST_BACTERIAL_SYMBOL
    found[found] = [bool(_BACTERIAL_SYMBOL.fullmatch(name)) for name in strings.filter(found).to_pylist()]
    return found


def are_viral_proteins(keys: Keys) -> np.ndarray:
    """As "ORF6", "nsp1" and "gp120" are."""
    return find_sorted_hashes(_viral_keys(), keys.folded) >= 0


@cache
def _viral_keys() -> np.ndarray:
    numbers = range(1, _MOST_VIRAL_GENES + 1)
    names = [f"{stem}{number}{part}" for stem in _VIRAL_STEMS for number in numbers for part in ("", "a", "b")]
    names += _PROTEINS_OF_HIV
    return np.sort(keys_of(names, GENE).folded)
