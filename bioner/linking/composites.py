"""Split a mention that names several concepts, such as "breast and ovarian cancer" or "ERK1/2"."""

import re

import numpy as np
import pyarrow as pa

from bioner.linking.name_terms import Bytes, utf8_of
from bioner.text.compiling import Bools, Ints, compiled

MAY_BE_COMPOSITE = r"/|, | and | or "
# The same signs and that of a bracket, each with its last byte lowest, and masks of their lengths.
_SIGNS = [sign.encode() for sign in (*MAY_BE_COMPOSITE.split("|"), " (")]
_PACKED_SIGNS = tuple((int.from_bytes(sign), 256 ** len(sign) - 1) for sign in _SIGNS)
_MOST_PARTS = 8
# As in "factor V (FV) deficiency".
_SHORT_FORM = re.compile(r" \([\w/-]*[A-Z][\w/-]*\)")
_COORDINATOR = re.compile(r",? (?:and/or|and|or) |, |(?<![-+]) ?/ ?(?![-+](?:$|[ )]))")
# What tells the members of a family apart: the "2" of "ERK2", the "D3" of "cyclin D3".
_MEMBER = r"(?:\d+[A-Za-z]?|[IVX]+|alpha|beta|gamma|delta|[A-Za-zα-ω]\d*)"
_LONE_MEMBER = re.compile(rf"-?({_MEMBER})")
_LAST_MEMBER = {
    "number": re.compile(r"\d+[A-Za-zα-ω]?$"),
    "lettered number": re.compile(r"[A-Za-z]\d+$"),
    "letter": re.compile(r"(?:(?<![A-Z])[IVX]+|alpha|beta|gamma|delta|[A-Za-zα-ω])$"),
}


def may_have_parts(mentions: pa.Array) -> np.ndarray:
    """Picks out the few that are worth a closer look."""
    found = np.zeros(len(mentions), bool)
    _find_signs(*utf8_of(mentions), found)
    return found


def parts_of(mention: str, shares_head: bool) -> list[str]:
    """Each part as a name of its own, or nothing. With `shares_head`, the last part lends the others its last words."""
    plain = _SHORT_FORM.sub("", mention)
    pieces = [piece.strip() for piece in _COORDINATOR.split(plain)]
    if not 1 < len(pieces) <= _MOST_PARTS or not all(pieces):
        return [plain] if plain != mention else []
    *before, last = pieces
    words = last.split()
    if len(words) > 1 and (shares_head or _LONE_MEMBER.fullmatch(words[0])):
        head = " ".join(words[1:])
        if _LONE_MEMBER.fullmatch(words[0]):  # "type 1 and 2 diabetes"
            return [f"{part} {head}" for part in _with_stem([*before, words[0]])]
        return [*(piece if " " in piece else f"{piece.rstrip('-')} {head}" for piece in before), last]
    if "-" in last and all(piece.endswith("-") for piece in before):  # "beta- and gamma-secretase"
        return [*(piece + last.partition("-")[2] for piece in before), last]
    parts = _with_stem(pieces)
    # A letter that found no stem, as in "beta/A4", would match any gene called "protein B".
    return [] if any(_LONE_MEMBER.fullmatch(part) and part.isalpha() for part in parts) else parts


def _with_stem(pieces: list[str]) -> list[str]:
    """In "IL-4 and -13", the second part borrows "IL-" from the first."""
    parts = pieces[:1]
    for piece in pieces[1:]:
        if member := _LONE_MEMBER.fullmatch(piece):
            name = member[1]
            kind = "number" if name[0].isdigit() else "lettered number" if name[-1].isdigit() else "letter"
            if (ending := _LAST_MEMBER[kind].search(parts[-1])) and ending.start():
                piece = parts[-1][: ending.start()] + name
        parts.append(piece)
    return parts


@compiled
def _find_signs(data: Bytes, offsets: Ints, found: Bools) -> None:
    for mention in range(len(found)):
        last_bytes = 0
        for place in range(offsets[mention], offsets[mention + 1]):
            last_bytes = last_bytes << 8 | data[place]
            for sign, mask in _PACKED_SIGNS:
                found[mention] |= last_bytes & mask == sign
