"""Empty the elements that a reader never looks into, before the parser builds a tree of them.

Authors and references are two thirds of a PubMed record. Checking that they are well formed takes a quarter of the
time that building their tree does.
"""

import re
from collections.abc import Iterable, Iterator, Sequence

from lxml import etree

# Inside these, what looks like a tag is none.
_END_OF = {b"<!--": b"-->", b"<![CDATA[": b"]]>", b"<?": b"?>"}
# JATS declares these prefixes on its root, which a part checked alone does not have.
_CONTEXT = b'<part xmlns:xlink="x" xmlns:mml="m" xmlns:ali="a">%b</part>'
# Checking a shorter element costs more than its tree.
_SHORTEST_BYTES = 600


class _NoTree:
    def close(self) -> None:
        pass


def pruned(chunks: Iterable[bytes], names: Sequence[str]) -> Iterator[bytes]:
    """The same XML on the same lines, with elements of these names emptied.

    One that is malformed, holds another of its name or ends in a later chunk stays, so the parser finds every fault.
    No chunk may end in the middle of a mark such as `<![CDATA[`.
    """
    marks = re.compile(rb"<(?:!--|!\[CDATA\[|\?|(%b)(?=[\s>]))" % "|".join(names).encode())
    checker = etree.XMLParser(target=_NoTree(), resolve_entities=False, load_dtd=False, no_network=True)
    awaited = b""
    for chunk in chunks:
        kept, kept_until, place = list[bytes](), 0, 0
        while (place := chunk.find(awaited, place)) >= 0:
            awaited = b""
            if not (mark := marks.search(chunk, place)):
                break
            start, place, name = mark.start(), mark.end(), mark[1]
            if not name:
                awaited = _END_OF[mark[0]]
                continue
            end = chunk.find(closing := b"</%b>" % name, place)
            if end < 0:
                break
            if end - start > _SHORTEST_BYTES and _is_well_formed(element := chunk[start:end] + closing, checker):
                lines = element.count(b"\n") if b"\n" in element else 0
                kept += (chunk[kept_until:place], b">", b"\n" * lines)
                kept_until = place = end
        yield b"".join([*kept, chunk[kept_until:]])


def _is_well_formed(element: bytes, checker: etree.XMLParser) -> bool:
    try:
        etree.fromstring(_CONTEXT % element, checker)
    except etree.XMLSyntaxError:
        return False
    return not checker.error_log
