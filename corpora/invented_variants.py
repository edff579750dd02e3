"""Invented variants, in HGVS's notation and in the looser ones that papers use."""

import random
import re

from corpora.variants import AMINO_ACIDS

# fmt: off
_FULL_NAMES = [
    "alanine", "arginine", "asparagine", "aspartic acid", "aspartate", "cysteine", "glutamine", "glutamic acid",
    "glutamate", "glycine", "histidine", "isoleucine", "leucine", "lysine", "methionine", "phenylalanine", "proline",
    "serine", "threonine", "tryptophan", "tyrosine", "valine",
]
_SHORT_PROTEIN = ["{A}{n}{A}"] * 8 + ["{Aaa}{n}{Aaa}"] * 2 + [
    "{A}{n}del", "{A}{n}fs", "{A}{n}X", "{A}{n}*", "Δ{A}{n}", "{A}{n}_{A}{n}del", "{Aaa}{n}del", "{Aaa}{n}Ter",
]
_PROTEIN = [
    "{A}{n}{A}", "{A}{n}{A}", "{Aaa}{n}{Aaa}", "{Aaa}{n}{Aaa}", "{Aaa}{n}{Aaa}", "{Aaa}{n}del", "{Aaa}{n}*",
    "{Aaa}{n}Ter", "{A}{n}*", "{A}{n}X", "{Aaa}{n}{Aaa}fs*{k}", "{Aaa}{n}{Aaa}fsTer{k}", "{A}{n}{A}fs*{k}",
    "{A}{n}fs", "{Aaa}{n}fs", "{Aaa}{n}_{Aaa}{n}del", "{Aaa}{n}dup", "{Aaa}{n}=", "{A}{n}_{A}{n}delins{A}",
    "{Aaa}{n}_{Aaa}{n}ins{Aaa}",
]
_DNA = ["{place}{b}{to}{b}"] * 6 + [
    "{place}del", "{place}del{bases}", "{place}dup", "{place}dup{b}", "{n}_{n}del", "{n}_{n}del{bases}",
    "{n}_{n}ins{bases}", "{n}_{n}dup", "{n}_{n}delins{bases}", "{place}_{place}del",
]
_TEMPLATES = [
    *_SHORT_PROTEIN, *(f"{{p}}{form}" for form in _PROTEIN), *(f"p.({form})" for form in _PROTEIN[2::3]),
    *(f"{{c}}{form}" for form in _DNA * 2), *["rs{digits}"] * 8, "{n}{b}{to}{b}", "-{n}{b}/{b}", "IVS{k}+{k}{b}{to}{b}",
]
_IN_WORDS = [
    "{name} for {name}", "{name} to {name}", "{name}-to-{name}", "{name} to {name} at position {n}",
    "{name} for {name} at codon {n}", "{name} with {name} at residue {n}", "{name} {n} to {name}", "{name} by {name}",
]
# fmt: on
_CHOICES = {
    "A": "ACDEFGHIKLMNPQRSTVWY",
    "Aaa": AMINO_ACIDS,
    "b": "ACGT",
    "name": _FULL_NAMES,
    "to": [">"] * 5 + [" > "] * 2 + ["→"],
    "c": ["c."] * 12 + ["c. ", "g.", "m."],
    "p": ["p."] * 9 + ["p. "],
}


def in_notation(draw: random.Random) -> str:
    return _filled(draw.choice(_TEMPLATES), draw)


def short_protein_change(draw: random.Random) -> str:
    return _filled(draw.choice(_SHORT_PROTEIN), draw)


def in_words(draw: random.Random) -> str:
    return _filled(draw.choice(_IN_WORDS), draw)


def _filled(template: str, draw: random.Random) -> str:
    def value(slot: re.Match[str]) -> str:
        if slot[1] == "place":
            return _filled(draw.choice(["{n}"] * 6 + ["{n}+{k}", "{n}-{k}", "{n} + {k}", "-{n}", "*{n}"]), draw)
        if slot[1] == "bases":
            return "".join(draw.choices("ACGT", k=draw.randrange(1, 6)))
        if digits := {"n": (2, 3, 3, 3, 4), "k": (1, 1, 2), "digits": (4, 5, 6, 7, 8, 9)}.get(slot[1]):
            size = draw.choice(digits)
            return str(draw.randrange(10 ** (size - 1), 10**size))
        return draw.choice(_CHOICES[slot[1]])

    return re.sub(r"\{(\w+)\}", value, template)
