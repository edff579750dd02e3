"""The element that a text gives as a metal's ion, such as "Cu2+" or "Pb(II)"."""

import re

import numpy as np
import pyarrow as pa

from bioner.linking.name_terms import utf8_of

_SYMBOLS_AND_NAMES = (
    "Li:lithium Be:beryllium Na:sodium Mg:magnesium Al:aluminum K:potassium Ca:calcium Ti:titanium V:vanadium "
    "Cr:chromium Mn:manganese Fe:iron Co:cobalt Ni:nickel Cu:copper Zn:zinc Ga:gallium As:arsenic Se:selenium "
    "Rb:rubidium Sr:strontium Y:yttrium Zr:zirconium Mo:molybdenum Ru:ruthenium Rh:rhodium Pd:palladium Ag:silver "
    "Cd:cadmium In:indium Sn:tin Sb:antimony Cs:cesium Ba:barium La:lanthanum Ce:cerium Nd:neodymium Sm:samarium "
    "Eu:europium Gd:gadolinium Tb:terbium Dy:dysprosium Er:erbium Yb:ytterbium Ir:iridium Pt:platinum Au:gold "
    "Hg:mercury Tl:thallium Pb:lead Bi:bismuth Th:thorium U:uranium Pu:plutonium"
)
_METALS = dict(entry.split(":") for entry in _SYMBOLS_AND_NAMES.split())
_ION = re.compile(r"([A-Z][a-z]?) ?(?:\(?(?:\d?\+|\+\+|\+\d)\)?|\([IV]+\))")


def element_of(name: str) -> str | None:
    ion = _ION.fullmatch(name)
    return _METALS.get(ion[1]) if ion else None


def are_ions(names: pa.Array, is_wanted: np.ndarray) -> np.ndarray:
    """Of the wanted names. Few end as an ion does, and only those meet the pattern."""
    data, offsets = utf8_of(names)
    found = is_wanted & (offsets[1:] > offsets[:-1])
    last = data[offsets[1:][found] - 1]
    found[found] = (last == ord("+")) | (last == ord(")"))
    if found.any():
        found[found] = [element_of(name) is not None for name in names.filter(found).to_pylist()]
    return found
