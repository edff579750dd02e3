"""The id of a variant, from its own words: its rs number, or else its change in the manner of HGVS."""

import re
from functools import lru_cache
from typing import NamedTuple

from bioner.text.spelling import plain_spelling

# fmt: off
_AMINO_ACIDS = {
    "A": "ala alanine", "R": "arg arginine", "N": "asn asparagine", "D": "asp aspartate aspartic", "C": "cys cysteine",
    "Q": "gln glutamine", "E": "glu glutamate glutamic", "G": "gly glycine", "H": "his histidine",
    "L": "leu leucine", "K": "lys lysine", "M": "met methionine", "F": "phe phenylalanine", "P": "pro proline",
    "S": "ser serine", "T": "thr threonine", "W": "trp tryptophan", "Y": "tyr tyrosine", "V": "val valine",
    "I": "ile isoleucine", "*": "x ter term stop *",
}
# fmt: on
_LETTER_OF = {name: letter for letter, names in _AMINO_ACIDS.items() for name in (*names.split(), letter.lower())}
_SPELT = "|".join(sorted((name for name in _LETTER_OF if len(name) > 1), key=len, reverse=True))
# Looking ahead spares most strings the long list.
_RESIDUE = rf"(?:(?=[A-Za-z]{{3}})(?i:{_SPELT})|[ARNDCQEGHILKMFPSTWYVX*])"
_ARROW = r"(?:-*>|→|/|-?to-?)"
_PLACE = r"(?:[-*+]?\d+|IVS-?[\dIVX]+)(?:[-+]\d+)?"
_LEVEL = r"(?:(?P<level>[cgmnr])\.?)?"
_BASES = "[ACGTUacgtu]"

_RS_NUMBER = re.compile(r"\brs[ #-]?0*(\d+)", re.I)
_BASE_CHANGES = [
    re.compile(rf"{_LEVEL}(?P<place>{_PLACE})(?P<old>{_BASES}){_ARROW}(?P<new>{_BASES})"),
    re.compile(rf"{_LEVEL}(?P<old>[ACGT])(?P<place>{_PLACE})(?P<new>[ACGT])"),
    re.compile(rf"{_LEVEL}(?P<old>[ACGT]){_ARROW}(?P<new>[ACGT])[a-z]*?(?P<place>{_PLACE})"),
]
_SPAN_CHANGE = re.compile(
    rf"{_LEVEL}(?P<place>{_PLACE}(?:_{_PLACE})?)(?P<kind>(?i:delins|del|dup|ins))(?P<bases>{_BASES}*|\d+)"
)
_RESIDUE_CHANGES = [
    re.compile(rf"(?P<old>{_RESIDUE})-?(?P<place>\d+)(?:{_ARROW}|-)?(?P<new>{_RESIDUE}|=)"),
    re.compile(rf"(?P<place>\d+)(?P<old>{_RESIDUE}){_ARROW}(?P<new>{_RESIDUE})"),
    re.compile(rf"(?P<old>(?i:{_SPELT}))(?:{_ARROW}|-)(?P<new>(?i:{_SPELT}))[a-z]*(?P<place>\d+)"),
]
_FRAMESHIFT = re.compile(rf"(?P<old>{_RESIDUE})(?P<place>\d+){_RESIDUE}?fs.*")
_RESIDUE_SPAN = re.compile(rf"({_RESIDUE})(\d+)(?:[_-]({_RESIDUE})(\d+))?(delins|del|dup|ins)({_RESIDUE}*)")
_DELTA = re.compile(rf"(?i:delta|del)-?({_RESIDUE})(\d+)")

# Set by judgement, and not measured: for a form that leaves no doubt, for one without its "c.", and for one such as
# "G93A", whose letters could be bases or amino acids.
_SURE, _LIKELY, _GUESSED = 0.99, 0.9, 0.8
# One changed base can turn only these amino acids into each other. Proteins are shorter than genes.
_LONGEST_PLACE_OF_RESIDUES = {frozenset("AT"): 1000, frozenset("AG"): 100, frozenset("CG"): 100}


class Variant(NamedTuple):
    concept_id: str
    confidence: float


@lru_cache(1 << 16)
def variant_of(mention: str) -> Variant | None:
    """ "Val600Glu" and "p.V600E" both give HGVS:p.V600E."""
    if number := _RS_NUMBER.search(mention):
        return Variant(f"dbSNP:rs{number[1]}", _SURE)
    if len(mention) > 100:
        return None
    text = re.sub(r"[\s()\[\]]|\bacid\b", "", plain_spelling(mention)).rpartition(":")[2]
    if is_protein := bool(re.match(r"p\.|p(?=[A-Z])", text)):
        text = text[1:].lstrip(".")
    return (None if is_protein else _of_bases(text)) or _of_residues(text)


def _of_bases(text: str) -> Variant | None:
    if found := _SPAN_CHANGE.fullmatch(text):
        kind = found["kind"].lower()
        # HGVS leaves out the bases that are deleted or doubled, since the place gives them.
        change = kind + (found["bases"].upper() if "ins" in kind else "")
        return _base_change(found, change)
    for pattern in _BASE_CHANGES:
        if found := pattern.fullmatch(text):
            change = f"{found['old']}>{found['new']}".upper()
            if pattern is not _BASE_CHANGES[1] or found["level"] or not found["place"].isdecimal():
                return _base_change(found, change)
            if int(found["place"]) <= _LONGEST_PLACE_OF_RESIDUES.get(frozenset(change[::2]), 0):
                return Variant(f"HGVS:p.{text}", _GUESSED)
            return _base_change(found, change)._replace(confidence=_GUESSED)
    return None


def _base_change(found: re.Match[str], change: str) -> Variant:
    place = found["place"].removeprefix("+")
    return Variant(f"HGVS:{found['level'] or 'c'}.{place}{change}", _SURE if found["level"] else _LIKELY)


def _of_residues(text: str) -> Variant | None:
    change = None
    if found := _FRAMESHIFT.fullmatch(text):
        change = f"{_letters(found['old'])}{found['place']}fs"
    elif found := _DELTA.fullmatch(text):
        change = f"{_letters(found[1])}{found[2]}del"
    elif found := _RESIDUE_SPAN.fullmatch(text):
        last = f"_{_letters(found[3])}{found[4]}" if found[3] else ""
        change = f"{_letters(found[1])}{found[2]}{last}{found[5]}{_letters(found[6]) if 'ins' in found[5] else ''}"
    elif found := next(filter(None, (pattern.fullmatch(text) for pattern in _RESIDUE_CHANGES)), None):
        old, new = _letters(found["old"]), _letters(found["new"])
        change = f"{old}{found['place']}{new if new not in ('', old) else '='}"
    return Variant(f"HGVS:p.{change}", _SURE) if change else None


def _letters(residues: str) -> str:
    return "".join(_LETTER_OF[name.lower()] for name in re.findall(_RESIDUE, residues))
