"""Take out the elements that a reader never looks into, before the parser builds a tree of them.

They are four fifths of a PubMed record. Only what is plainly well formed goes: tags with ASCII names, attributes, UTF-8
text and references to characters. All else stays for the parser, which alone decides what is a fault.
"""

import string
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from bioner.text.compiling import ByteRows, Bytes, Ints, compiled, subroutine

# No XML holds a zero byte, so these stop every scan before the end of the array.
_PADDING = bytes(16)
# An element that is nested deeper, or has more attributes, stays. This bounds how often a byte can be scanned.
_MOST_DEPTH, _MOST_ATTRIBUTES = 16, 8
_NOT_PLAIN = -1

_OPEN, _CLOSE, _SLASH, _EQUALS, _AMPERSAND, _SEMICOLON, _HASH, _X, _BRACKET, _LINE_FEED = b"<>/=&;#x]\n"
_BANG, _QUESTION, _DASH, _QUOTE, _APOSTROPHE = b"!?-\"'"
_ENTITIES = np.frombuffer(b"amp  lt   gt   quot apos ", np.uint8).reshape(-1, 5).copy()
_DIGITS = np.array([int(chr(byte), 16) if chr(byte) in string.hexdigits else 16 for byte in range(256)])


def _table(characters: str) -> np.ndarray:
    return np.array([chr(byte) in characters for byte in range(256)])


_PRINTABLE = string.ascii_letters + string.digits + string.punctuation + " \t\r\n"
_IS_SPACE = _table(" \t\r\n")
_STARTS_NAME = _table(string.ascii_letters)
_IS_NAME = _table(string.ascii_letters + string.digits + "-_.:")
_IS_TEXT = _table(_PRINTABLE) & ~_table("<&]\"'")


def pruned(chunks: Iterable[bytes], names: Sequence[str]) -> Iterator[bytes]:
    """The same XML on the same lines, in which each run of elements of these names has become one empty element.

    No chunk may end in the middle of a mark such as `<![CDATA[` or `-->`.
    """
    unread = np.array([name + " " for name in names], bytes).view(np.uint8).reshape(len(names), -1)
    open_names, awaited = np.empty(_MOST_DEPTH + _MOST_ATTRIBUTES, np.int64), 0
    for chunk in chunks:
        xml = np.frombuffer(bytearray().join([chunk, _PADDING]), np.uint8)
        size, awaited = _prune(xml, len(chunk), unread, open_names, awaited)
        yield xml[:size].tobytes()


@compiled
def _prune(xml: Bytes, size: int, unread: ByteRows, open_names: Ints, awaited: int) -> tuple[int, int]:
    """Moves what stays to the front of `xml`, and returns its size.

    Inside a comment, a CDATA section or a processing instruction, what looks like a tag is none. There `awaited` is the
    sign that ends it: `-`, `]` or `?`. It is returned too, for the next chunk.
    """
    at = kept = 0
    while at < size:
        byte, following = _byte(xml, at), _byte(xml, at + 1)
        step = 1
        if awaited:
            if byte == awaited and _byte(xml, at + 1 + (awaited != _QUESTION)) == _CLOSE:
                awaited = 0 if awaited in (_QUESTION, following) else awaited
        elif byte == _OPEN and following == _QUESTION:
            awaited, step = _QUESTION, 2
        elif byte == _OPEN and following == _BANG:
            if not _STARTS_NAME[xml[at + 2]]:  # as in <!DOCTYPE
                awaited, step = _DASH if xml[at + 2] == _DASH else _BRACKET, 4
        elif byte == _OPEN:
            end = next_tag = at  # of the run of plain, unread elements that starts here
            while xml[next_tag] == _OPEN and _is_among(xml, next_tag + 1, unread):
                element_end = _end_of_element(xml, next_tag, open_names)
                if element_end == _NOT_PLAIN:
                    break
                end, next_tag = element_end, _skip(xml, element_end, _IS_SPACE)
            if end > at:
                kept, at = _write_empty(xml, kept, at, end), end
                continue
        else:
            while at + step < size and _byte(xml, at + step) != _OPEN:
                step += 1
        step = min(step, size - at)
        for offset in range(step):
            xml[np.uint64(kept + offset)] = xml[np.uint64(at + offset)]
        kept, at = kept + step, at + step
    return kept, awaited


@subroutine
def _write_empty(xml: np.ndarray, kept: int, start: int, end: int) -> int:
    """Where no element may stand, as inside a tag, an empty one is as much a fault as those that it replaces."""
    lines = 0
    for at in range(start, end):
        lines += _byte(xml, at) == _LINE_FEED
    xml[kept], kept, at = _OPEN, kept + 1, start + 1
    while _IS_NAME[xml[at]]:
        xml[kept], kept, at = xml[at], kept + 1, at + 1
    for _ in range(lines):
        xml[kept] = _LINE_FEED
        kept += 1
    xml[kept], xml[kept + 1] = _SLASH, _CLOSE
    return kept + 2


@subroutine
def _end_of_element(xml: np.ndarray, at: int, open_names: np.ndarray) -> int:
    """`open_names` is room for where the names of the open elements start, and then those of one tag's attributes."""
    depth = 0
    while True:
        if _byte(xml, at + 1) == _SLASH:
            depth -= 1
            at = _end_of_same_name(xml, at + 2, xml, open_names[depth])
        elif depth < _MOST_DEPTH and _STARTS_NAME[_byte(xml, at + 1)]:
            open_names[depth] = at + 1
            at = _skip(xml, at + 1, _IS_NAME)
            if _byte(xml, at) != _CLOSE:
                at = _end_of_attributes(xml, at, open_names)
            if xml[at] == _SLASH:
                at += 1
            else:
                depth += 1
        else:
            return _NOT_PLAIN
        # As an index, _NOT_PLAIN names the last byte of the padding.
        if xml[at] != _CLOSE:
            return _NOT_PLAIN
        if not depth:
            return at + 1
        at = _end_of_text(xml, at + 1, _OPEN)
        if at == _NOT_PLAIN:
            return at


@subroutine
def _end_of_attributes(xml: np.ndarray, at: int, open_names: np.ndarray) -> int:
    for number in range(_MOST_DEPTH, len(open_names)):
        name = _skip(xml, at, _IS_SPACE)
        if name == at or not _STARTS_NAME[xml[name]]:
            return name
        for earlier in range(_MOST_DEPTH, number):
            if _end_of_same_name(xml, name, xml, open_names[earlier]) != _NOT_PLAIN:
                return _NOT_PLAIN
        open_names[number], at = name, _skip(xml, name, _IS_NAME)
        if xml[at] != _EQUALS or (xml[at + 1] != _QUOTE and xml[at + 1] != _APOSTROPHE):
            return _NOT_PLAIN
        at = _end_of_text(xml, at + 2, _byte(xml, at + 1))
        if at == _NOT_PLAIN:
            return at
        at += 1
    return at


@subroutine
def _end_of_text(xml: np.ndarray, at: int, ending: int) -> int:
    while at != _NOT_PLAIN:
        at = _skip(xml, at, _IS_TEXT)
        byte = _byte(xml, at)
        if byte == ending:
            break
        if byte in (_QUOTE, _APOSTROPHE) or (byte == _BRACKET and xml[at + 1] != _BRACKET):
            at += 1
        else:
            at = _end_of_reference(xml, at) if byte == _AMPERSAND else _end_of_utf8(xml, at)
    return at


@subroutine
def _end_of_reference(xml: np.ndarray, at: int) -> int:
    """Such as `&amp;`, `&#246;` or `&#xf6;`."""
    if xml[at + 1] != _HASH:
        end = _skip(xml, at + 1, _IS_NAME)
        return end + 1 if xml[end] == _SEMICOLON and _is_among(xml, at + 1, _ENTITIES) else _NOT_PLAIN
    base, at = (16, at + 3) if xml[at + 2] == _X else (10, at + 2)
    code = 0
    while _DIGITS[xml[at]] < base and code <= 0x10FFFF:
        code, at = code * base + _DIGITS[xml[at]], at + 1
    return at + 1 if xml[at] == _SEMICOLON and _is_character(code) else _NOT_PLAIN


@subroutine
def _end_of_utf8(xml: np.ndarray, at: int) -> int:
    """Of one character of several bytes."""
    first = _byte(xml, at)
    size, least = (4, 0x10000) if first >= 0xF0 else (3, 0x800) if first >= 0xE0 else (2, 0x80)
    code = first & (0xFF >> size)
    for following in range(at + 1, at + size):
        if xml[following] >> 6 != 0b10:
            return _NOT_PLAIN
        code = code << 6 | xml[following] & 0x3F
    return at + size if first >= 0xC0 and code >= least and _is_character(code) else _NOT_PLAIN


@subroutine
def _is_character(code: int) -> bool:
    return 0x20 <= code < 0xD800 or 0xE000 <= code < 0xFFFE or 0x10000 <= code <= 0x10FFFF


@subroutine
def _is_among(xml: np.ndarray, at: int, names: np.ndarray) -> bool:
    """`names` has one in each row, followed by a space."""
    first = _byte(xml, at)
    for row in range(len(names)):
        if names[row, 0] == first and _end_of_same_name(xml, at, names[row], 0) != _NOT_PLAIN:
            return True
    return False


@subroutine
def _end_of_same_name(xml: np.ndarray, at: int, other: np.ndarray, other_at: int) -> int:
    while _IS_NAME[_byte(other, other_at)]:
        if _byte(xml, at) != _byte(other, other_at):
            return _NOT_PLAIN
        at, other_at = at + 1, other_at + 1
    return _NOT_PLAIN if _IS_NAME[_byte(xml, at)] else at


@subroutine
def _skip(xml: np.ndarray, at: int, is_skipped: np.ndarray) -> int:
    while is_skipped[xml[np.uint64(at)]]:
        at += 1
    return at


@subroutine
def _byte(xml: np.ndarray, at: int) -> int:
    """An unsigned index spares Numba its test for a negative one."""
    return np.int64(xml[np.uint64(at)])  # type: ignore[return-value]
