"""The plain name of a chemical that a text gives as a salt, as an ion or with an isotope's label."""

import re

from bioner.linking.ions import element_of

_METALS = "(?:di)?sodium|potassium|calcium|magnesium"
_ANIONS = "chloride|bromide|iodide|acetate|citrate|(?:bi)?tartrate|fumarate|succinate|lactate|oxalate|pamoate"
# "Ethyl acetate" and "gadolinium chloride" are compounds of their own. Drugs with a charge end in -onium or -opium.
_DRUG = r"[a-z]{7,}(?<!yl)(?<!ic)(?<!ous)(?<!ium)|[a-z]+anyl|[a-z]{4,}o[np]ium"
_ISOTOPE = r"\(?(?:[23]\)?H|1[134]\)?C|18\)?F|35\)?S|3[23]\)?P|1(?:2[35]|31)\)?I)"
_STEPS = [
    (re.compile(pattern, re.I), plain)
    for pattern, plain in (
        (rf"^(?:\[{_ISOTOPE}\]-?|{_ISOTOPE}-)(?=.{{4}})", ""),
        (rf"^({_DRUG}) (?:{_METALS}|{_ANIONS})$", r"\1"),
        # Only an amine forms these as salts. Other phosphates and sulfates are esters, such as "glycerol phosphate".
        (r"^([a-z]{4,}ine) (?:phosphate|sul(?:f|ph)ate)$", r"\1"),
        (rf"^(?:{_METALS}) (?!\w*(?:ide|ite|ium|ous|phosphate|carbonate)$)([a-z]{{7,}})$", r"\1"),
        (r"^(\S{4,})ate$", r"\1ic acid"),
    )
]


def plain_names(name: str) -> list[str]:
    """Each step's result: "disodium edetate" gives "edetate" and "edetic acid"."""
    if element := element_of(name):
        return [element]
    found = []
    for pattern, plain in _STEPS:
        if pattern.search(name):
            found.append(name := pattern.sub(plain, name))
    return found
