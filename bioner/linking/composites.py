"""Split a mention that names several concepts, such as "breast and ovarian cancer" or "ERK1/2"."""

import re

import numpy as np
import pyarrow as pa

from bioner.linking.name_terms import utf8_of
from bioner.text.compiling import Bools, Ints, Utf8, compiled

MAY_BE_COMPOSITE = r"/|, | and | or "
# The same signs and that of a bracket, each with its last byte lowest, and masks of their lengths.
_SIGNS = [sign.encode() for sign in (*MAY_BE_COMPOSITE.split("|"), " (")]
_PACKED_SIGNS = tuple((int.from_bytes(sign), 256 ** len(sign) - 1) for sign in _SIGNS)
_MOST_PARTS, _MOST_SHARED_WORDS = 8, 3
# As in "factor V (FV) deficiency".
_SHORT_FORM = re.compile(r" \([\w/-]*[A-Z][\w/-]*\)")
_COORDINATOR = re.compile(r",? (?:and/or|and|or) |, |(?<![-+])(?<!\+\)) ?/ ?(?![-+](?:$|[ )]))")
_CONJUNCTION = re.compile("/| and | or ")
_ADJECTIVE = re.compile(r"\S+(?:ic|al|ar|ary|ory|ous|ive|ute|ed)")
# What tells the members of a family apart: the "2" of "ERK2", the "D3" of "cyclin D3".
_GREEK = "alpha|beta|gamma|delta"
_MEMBER = rf"(?:\d+[A-Za-z]?|[IVX]+|(?:{_GREEK}|[A-Za-zα-ω])\d*)"
_LONE_MEMBER = re.compile(rf"-?({_MEMBER})")
_ENDS_IN_A_TYPE = re.compile(rf"\b((?i:type|class))s? {_MEMBER}$")
_ENDS_IN_A_LIST = re.compile(rf"[A-Za-z]{{2}}.*(?:{_CONJUNCTION.pattern})-?{_MEMBER}$")
_ENDS_IN_A_PAIR = re.compile(r"\d/\d$")
_LAST_MEMBER = {
    "number": re.compile(r"\d+[A-Za-zα-ω]?$"),
    "lettered number": re.compile(rf"(?:{_GREEK}|[A-Za-zα-ω])\d+$"),
    "letter": re.compile(rf"(?:(?<![A-Z])[IVX]+|{_GREEK}|[A-Zα-ω]|(?<![a-z]{{3}})[a-z])$"),
}


def may_have_parts(mentions: pa.Array) -> np.ndarray:
    """Picks out the few that are worth a closer look."""
    found = np.zeros(len(mentions), bool)
    _find_signs(*utf8_of(mentions), found)
    return found


def lists_members(mention: str) -> bool:
    """As "MICA/B" and "caspases 3 and 9" do. The one letter of "F4/80" is no family's name."""
    return bool(_ENDS_IN_A_LIST.search(mention))


def is_numbered_pair(mention: str) -> bool:
    """As "ERK1/2" is."""
    return bool(_ENDS_IN_A_PAIR.search(mention))


def parts_of(mention: str, is_disease: bool) -> list[list[str]]:
    """Each part's readings as a name of its own, or nothing. The first known reading is meant, or else the last."""
    plain = _SHORT_FORM.sub("", mention)
    pieces = [piece.strip() for piece in _COORDINATOR.split(plain)]
    if not 1 < len(pieces) <= _MOST_PARTS or not all(pieces):
        return [[plain]] if plain != mention else []
    if kind := _ENDS_IN_A_TYPE.search(pieces[0]):  # "type I and type III collagen"
        pieces[1:] = (re.sub(f"(?i)^{kind[1]} ", "", piece) for piece in pieces[1:])
    *before, last = pieces
    first_word, _, head = last.partition(" ")
    if head and _LONE_MEMBER.fullmatch(first_word):  # "type 1 and 2 diabetes"
        # Official names have commas: "laminin, beta 2".
        return [[f"{part} {head}"] for part in _with_stem([*before, first_word])] if _CONJUNCTION.search(plain) else []
    if is_disease and (head or (" " in pieces[0] and not _LONE_MEMBER.fullmatch(last))):
        return _with_shared_words([piece.rstrip("-") for piece in pieces])
    if head in ("acid", "acids") and all(piece.endswith("ic") for piece in before):  # "acetic and lactic acids"
        return [*([f"{piece} acid"] for piece in before), [last]]
    if "-" in last and all(piece.endswith("-") for piece in before):  # "beta- and gamma-secretase"
        return [*([piece + last.partition("-")[2]] for piece in before), [last]]
    parts = _with_stem(pieces)
    # A letter that found no stem, as in "beta/A4", would match any gene called "protein B".
    has_lone_letter = any(_LONE_MEMBER.fullmatch(part) and part.isalpha() for part in parts)
    # The complex "APC/C" is not APC twice.
    repeats_its_letter = last.isalpha() and len(last) == 1 and parts[-1] == parts[0]
    return [] if has_lone_letter or repeats_its_letter else [[part] for part in parts]


def _with_shared_words(pieces: list[str]) -> list[list[str]]:
    """Longer readings come first.

    The last piece lends its end, as in "low back and leg pain", and the first its start, as in "ventricular
    tachycardia and fibrillation".
    """
    first, last = pieces[0].split(), pieces[-1].split()
    ends = [" ".join(last[start:]) for start in range(1, len(last))][-_MOST_SHARED_WORDS:]
    starts = [" ".join(first[:stop]) for stop in range(len(first) - 1, 0, -1)][-_MOST_SHARED_WORDS:]
    parts = []
    for place, piece in enumerate(pieces):
        readings = [f"{start} {piece}" for start in starts if place > 0]
        completed = [f"{piece} {end}" for end in ends if place < len(pieces) - 1]
        is_name = not (completed and _ADJECTIVE.fullmatch(piece))
        parts.append([*readings, *completed, *[piece] * is_name, *(completed[:1] if " " not in piece else [])])
    return parts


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
def _find_signs(data: Utf8, offsets: Ints, found: Bools) -> None:
    for mention in range(len(found)):
        last_bytes = 0
        for place in range(offsets[mention], offsets[mention + 1]):
            last_bytes = last_bytes << 8 | data[place]
            for sign, mask in _PACKED_SIGNS:
                found[mention] |= last_bytes & mask == sign
