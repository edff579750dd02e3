"""Split names into terms, which are runs of letters or of digits, and hash each term at three degrees of strictness."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bioner.text.compiling import Bytes, IntRows, Ints, Utf8, compiled, subroutine
from bioner.text.spelling import plain_spelling

# A term's hash is the sum of its letters times powers of this, so hashes can be joined as their terms would be.
BASE = 0x1F3D5B79A4C2E681
# What follows so many bytes of a name is passed over.
LONGEST_NAME = 400
_DIGIT, _LOWER, _UPPER = 1, 2, 3
_E, _F, _H, _I, _O, _P, _R, _S, _U, _Y, _Z, _APOSTROPHE = b"efhioprsuyz'"
# By byte: its kind, or 0 between terms; whether an s after it is no plural; whether it makes one sound with an e.
_KINDS = np.zeros(256, np.uint8)
_KINDS[48:58], _KINDS[65:91], _KINDS[97:123], _KINDS[128:] = _DIGIT, _UPPER, _LOWER, _LOWER
_KEEPS_S, _OPENS_LIGATURE = (np.isin(np.arange(256), list(letters)) for letters in (b"sui", b"ao"))
# Each ending, with its last letter in the lowest byte. They are those of stems, so "-ive" is "iv" and "-ity" is "iti".
_ENDINGS = tuple(
    int.from_bytes(ending.encode())
    for ending in ("osis", "otic", "iti", "ous", "ion", "ism", "iv", "ia", "ic", "al", "ed", "i", "a")
)
_GREEK = tuple(
    int.from_bytes(name.encode()) for name in ("alpha", "beta", "gamma", "delta", "kappa", "epsilon", "zeta")
)


class Terms(NamedTuple):
    """Each field has an entry for each term."""

    name: np.ndarray
    length: np.ndarray
    is_number: np.ndarray
    # In lower case.
    letters: np.ndarray
    # Also singular, and in American spelling.
    stem: np.ndarray
    # Also without the endings in which "ischemic" and "ischemia" differ.
    root: np.ndarray


def terms_of(names: pa.Array) -> Terms:
    data, offsets = utf8_of(names)
    rows = np.empty((np.minimum(offsets[1:] - offsets[:-1], LONGEST_NAME).sum(), 6), np.int64)
    count = _split(data, offsets, np.empty(LONGEST_NAME, np.uint8), rows)
    name, length, is_number, letters, stem, root = np.ascontiguousarray(rows[:count].T)
    return Terms(name, length, is_number.astype(bool), letters, stem, root)


def hashes_of(strings: pa.Array) -> np.ndarray:
    """Of each whole string, with its case and punctuation."""
    hashes = np.empty(len(strings), np.int64)
    _hash_each(*utf8_of(strings), hashes)
    return hashes


def plainly_spelt(names: pa.Array) -> pa.Array:
    data, offsets = utf8_of(names)
    if data[offsets[0] : offsets[-1]].max(initial=0) < 128:
        return names
    is_other = pc.invert(pc.string_is_ascii(names))
    plain = [plain_spelling(name) for name in names.filter(is_other).to_pylist()]
    return pc.replace_with_mask(names, is_other, pa.array(plain, names.type)) if plain else names


def utf8_of(strings: pa.Array) -> tuple[np.ndarray, np.ndarray]:
    """The bytes of an Arrow array, and [strings + 1] where each string starts in them."""
    _, offsets, data = strings.buffers()
    if not len(strings):
        return np.frombuffer(b"", np.uint8), np.zeros(1, np.int64)
    starts = np.frombuffer(offsets, np.int64 if pa.types.is_large_string(strings.type) else np.int32)
    return np.frombuffer(data or b"", np.uint8), starts[strings.offset :][: len(strings) + 1].astype(np.int64)


def hash_of(letters: str) -> int:
    """What `Terms.letters` holds for this term."""
    total = sum(byte * BASE**place for place, byte in enumerate(letters.encode()))
    return (total + 2**63) % 2**64 - 2**63


@compiled
def _hash_each(data: Utf8, offsets: Ints, hashes: Ints) -> None:
    for string in range(len(hashes)):
        hashes[string] = _hash(data, offsets[string], offsets[string + 1])


@compiled
def _split(data: Utf8, offsets: Ints, word: Bytes, rows: IntRows) -> int:
    count = 0
    for name in range(len(offsets) - 1):
        start, stop = offsets[name], min(offsets[name + 1], offsets[name] + LONGEST_NAME)
        while start < stop:
            if not _KINDS[data[start]]:
                start += 1
                continue
            end = _end_of_term(data, start, stop)
            length = end - start
            is_possessive = (
                length == 1 and data[start] | 32 == _S and start > offsets[name] and data[start - 1] == _APOSTROPHE
            )
            if not is_possessive:
                for place in range(length):
                    word[place] = data[start + place] | 32 if data[start + place] < 128 else data[start + place]
                rows[count, 0], rows[count, 1] = name, length
                rows[count, 2], rows[count, 3] = _KINDS[data[start]] == _DIGIT, _hash(word, 0, length)
                if length > 2 and data[end - 1] == _S and _KINDS[data[end - 2]] == _UPPER:
                    length -= 1  # "NSAIDs"
                elif length > 4 or (length == 4 and _KINDS[data[start]] == _LOWER):
                    length = _stem(word, length)
                rows[count, 4], rows[count, 5] = _hash(word, 0, length), _hash(word, 0, _root(word, length))
                count += 1
            start = end
    return count


@subroutine
def _hash(data: np.ndarray, start: int, end: int) -> int:
    total = 0
    for place in range(end - 1, start - 1, -1):
        total = total * BASE + data[place]
    return total


@subroutine
def _end_of_term(data: np.ndarray, start: int, stop: int) -> int:
    """A change of case ends a term only beside a Greek letter ("NFkappaB") or after one small letter ("hTERT")."""
    first, end = _KINDS[data[start]], start + 1
    greek = _greek_length(data, start, stop)
    if greek:
        return start + greek
    while end < stop:
        kind, before = _KINDS[data[end]], _KINDS[data[end - 1]]
        if not kind or (kind == _DIGIT) != (first == _DIGIT):
            break
        if kind == _UPPER and before == _LOWER and end == start + 1:
            break
        if before == _UPPER and _greek_length(data, end, stop):
            break
        end += 1
    return end


@subroutine
def _greek_length(data: np.ndarray, start: int, stop: int) -> int:
    """The length of the run of small letters that starts here, if it is the name of a Greek letter, or else 0."""
    packed, end = 0, start
    while end < stop and end - start < 8 and _KINDS[data[end]] == _LOWER:
        packed = packed << 8 | data[end]
        end += 1
    return end - start if packed in _GREEK else 0


@subroutine
def _stem(word: np.ndarray, length: int) -> int:
    """Rewrites the word in place, and gives its new length."""
    if word[length - 1] == _S and not _KEEPS_S[word[length - 2]]:
        length -= 1
    if length > 3 and word[length - 1] == _E:
        length -= 1
    kept = 0
    for place in range(length):
        letter, before = word[place], word[kept - 1] if kept else 0
        if letter == _E and _OPENS_LIGATURE[before]:  # anaemia, oedema
            word[kept - 1] = _E
        elif letter == _H and before == _P:  # sulphate
            word[kept - 1] = _F
        elif letter == _R and before == _U and kept > 3 and word[kept - 2] == _O:  # tumour
            word[kept - 1] = _R
        else:
            word[kept] = _S if letter == _Z else _I if letter == _Y else letter
            kept += 1
    return kept


@subroutine
def _root(word: np.ndarray, length: int) -> int:
    """The length of a stem without its endings. Five letters always remain."""
    size = 4
    while size:
        packed = 0
        if length - size >= 5:
            for place in range(length - size, length):
                packed = packed << 8 | word[place]
        length, size = (length - size, 4) if packed in _ENDINGS else (length, size - 1)
    return length
