"""Kinds of strings that taggers take for mentions because of their shape. benchmarks/blind_spots.py showed them."""

import re

from bioner.schema import Mention
from corpora.variants import AMINO_ACIDS

_RESIDUE = rf"(?:{'|'.join(AMINO_ACIDS)}|[A-Z])"
_SITE = re.compile(rf"p?-?{_RESIDUE}[- ]?\d+(?:/{_RESIDUE}?\d+)*|(?:serine|threonine|tyrosine|lysine)[- ]\d+", re.I)
_MODIFICATION = re.compile(r"phosph|acetylat|methylat|ubiquitin|\bp-[A-Z]|kinase|residues?\b", re.I)
# One word of letters and digits is a variant only in these forms, perhaps after a gene's name.
_ONE_WORD_VARIANT = re.compile(
    rf"\w*{_RESIDUE}\d+(?:{_RESIDUE}|Ter|[Ss]top)|\w*(?:[Dd]el|[Ii]ns|dup|fs|[Δ∆])\w*|"
    rf"[rR][sS]\d+|{_RESIDUE}\d+|\d+(?:{_RESIDUE}{{1,2}})"
)
_STRAIN_BEFORE = re.compile(r"(?:\b[Ss]trains?|\bisolates?|\b[A-Z]\. [a-z]{4,}) $")
_STRAIN_AFTER = re.compile(r" (?:(?:fe)?male )?(?:mice|mouse(?! (?:\w+ ){0,2}cell)|rats|strain|background)\b")
_CONTEXT = 120


def is_look_alike(label: Mention, text: str) -> bool:
    """A strain is no cell line. A modified residue is no variant, nor is a name such as "Cas13a"."""
    before = text[max(label.start_char - _CONTEXT, 0) : label.start_char]
    after = text[label.end_char : label.end_char + _CONTEXT]
    if label.entity_type == "cell_line":
        return bool(_STRAIN_BEFORE.search(before) or _STRAIN_AFTER.match(after))
    if label.entity_type == "variant":
        if _SITE.fullmatch(label.mention):
            return bool(_MODIFICATION.search(before + after))
        is_phosphorylated = label.mention.startswith("p-")
        return is_phosphorylated or (label.mention.isalnum() and not _ONE_WORD_VARIANT.fullmatch(label.mention))
    return False
