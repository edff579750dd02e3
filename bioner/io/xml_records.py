"""Stream the records of an XML file. No DTD or external entity is ever loaded."""

import codecs
from collections.abc import Iterator, Sequence
from typing import IO, TypeAlias

from lxml import etree

from bioner.errors import BadInput
from bioner.io import limits

Element: TypeAlias = etree._Element

_CHUNK_BYTES = 1 << 16
# Without `huge_tree`, libxml2 itself limits nesting (256), a text node (10 MB) and the expansion of entities.
# Never add `collect_ids=False`: as a side effect it makes libxml2 load the DTD.
_SAFE = {"resolve_entities": "internal", "load_dtd": False, "no_network": True, "huge_tree": False}


def xml_records(stream: IO[bytes], tags: Sequence[str], inside: Sequence[str] = ()) -> Iterator[Element]:
    """Each element with one of these tags, as it closes, unless its parent's tag is among `inside`.

    It is freed, with all before it, when the next is asked for.
    """
    parser = etree.XMLPullParser(["end"], tag=tags, remove_comments=True, remove_pis=True, **_SAFE)
    size = markup = 0
    chunk = _from_first_tag(stream.read(_CHUNK_BYTES))
    while True:
        try:
            parser.feed(chunk) if chunk else parser.close()
        except etree.XMLSyntaxError as error:
            raise _malformed(error) from error
        size += len(chunk)
        for _, record in parser.read_events():
            if (parent := record.getparent()) is not None and parent.tag in inside:
                continue
            yield record
            _free(record)
            size = markup = 0
        if not chunk:
            return
        if size:
            markup += chunk.count(b"<") + chunk.count(b"=")
        if size > limits.RECORD_BYTES or markup > limits.RECORD_MARKUP:
            raise BadInput(
                f"a record has over {limits.RECORD_BYTES >> 20} MiB or {limits.RECORD_MARKUP:,} tags and attributes; "
                "take that record out"
            )
        chunk = stream.read(_CHUNK_BYTES)


def root_name(head: bytes) -> str:
    """The local name of the root element, from the first bytes of a file."""
    parser = etree.XMLPullParser(["start"], recover=True, **_SAFE)
    head = _from_first_tag(head)
    try:
        for start in range(0, len(head), 1024):
            parser.feed(head[start : start + 1024])
            for _, root in parser.read_events():
                return local_name(root)
    except etree.XMLSyntaxError as error:
        raise _malformed(error) from error
    raise BadInput("it is malformed XML with no root element; fetch it again")


def local_name(element: Element) -> str:
    return element.tag.rpartition("}")[2]


def _from_first_tag(head: bytes) -> bytes:
    """XML forbids empty lines before its declaration, but saved downloads have them."""
    return head.removeprefix(codecs.BOM_UTF8).lstrip()


def _free(record: Element) -> None:
    record.clear()
    for element in (record, *record.iterancestors()):
        while element.getprevious() is not None:
            del element.getparent()[0]


def _malformed(error: etree.XMLSyntaxError) -> BadInput:
    if error.code == etree.ErrorTypes.ERR_RESOURCE_LIMIT:
        cause = error.msg.partition(",")[0]
        return BadInput(f"it passes a limit on nesting, text size or entity expansion ({cause}); take that record out")
    return BadInput(f"it is malformed or cut-off XML ({' '.join(error.msg.split())}); fetch it again or mend it")
