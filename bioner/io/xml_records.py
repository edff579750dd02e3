"""Stream the records of an XML file. No DTD or external entity is ever loaded."""

import codecs
import itertools
import re
from collections.abc import Iterator, Sequence
from functools import partial
from html.entities import html5
from typing import IO, TypeAlias

from lxml import etree

from bioner.errors import BadInput
from bioner.io import limits
from bioner.io.xml_pruning import pruned

Element: TypeAlias = etree._Element

_CHUNK_BYTES = 1 << 18
_PROLOG_BYTES = 1 << 13
_LONGEST_MARK = 40
_CDATA = b"<![CDATA["
_NAMED = re.compile(rb"&(?!amp;|lt;|gt;|quot;|apos;)([A-Za-z][A-Za-z0-9]{1,31};)")
_NAMED_OR_CDATA = re.compile(rb"<!\[CDATA\[.*?(?:\]\]>|\Z)|" + _NAMED.pattern, re.S)
# Without `huge_tree`, libxml2 itself limits nesting (256), a text node (10 MB) and the expansion of entities.
# Never add `collect_ids=False`: as a side effect it makes libxml2 load the DTD.
_SAFE = {"resolve_entities": "internal", "load_dtd": False, "no_network": True, "huge_tree": False}


def xml_records(
    stream: IO[bytes], tags: Sequence[str], inside: Sequence[str] = (), unread: Sequence[str] = ()
) -> Iterator[Element]:
    """Each element with one of these tags, as it closes, unless its parent's tag is among `inside`.

    It is freed, with all before it, when the next is asked for. Elements named in `unread` may be empty or missing.
    """
    parser = etree.XMLPullParser(["end"], tag=tags, remove_comments=True, remove_pis=True, **_SAFE)
    size = markup = 0
    previous = b""
    for chunk in itertools.chain(filter(None, _chunks(stream, unread)), [b""]):
        try:
            parser.feed(chunk) if chunk else parser.close()
        except etree.XMLSyntaxError as error:
            # Damage to a packed file shows first as bad XML. Its checksum, which comes last, names the real cause.
            while error.code != etree.ErrorTypes.ERR_RESOURCE_LIMIT and stream.read(_CHUNK_BYTES):
                pass
            # After a bare ampersand, the parser looks for a semicolon until the file ends.
            is_ampersand = "EntityRef" in error.msg and previous.rstrip().endswith(b">")
            raise _malformed(error, is_cut_off=not chunk and not is_ampersand) from error
        previous = chunk
        size += len(chunk)
        for _, record in parser.read_events():
            if (parent := record.getparent()) is not None and parent.tag in inside:
                continue
            yield record
            _free(record)
            size = markup = 0
        if size:
            markup += chunk.count(b"<") + chunk.count(b"=")
        if size > limits.RECORD_BYTES or markup > limits.RECORD_MARKUP:
            raise BadInput(
                f"a record has over {limits.RECORD_BYTES >> 20} MiB or {limits.RECORD_MARKUP:,} tags and attributes; "
                "take that record out"
            )


def _chunks(stream: IO[bytes], unread: Sequence[str]) -> Iterator[bytes]:
    head = _from_first_tag(stream.read(_CHUNK_BYTES))
    chunks: Iterator[bytes] = itertools.chain([head], iter(partial(stream.read, _CHUNK_BYTES), b""))
    if b"\0" in head[:4]:
        return chunks  # UTF-16, in which bytes cannot be searched for tags
    chunks = _cut_before_markup(chunks)
    if b"<!ENTITY" in head[:_PROLOG_BYTES]:
        return chunks  # the file has its own names for characters, and perhaps for markup
    return _with_named_characters(pruned(chunks, unread) if unread else chunks)


def _cut_before_markup(chunks: Iterator[bytes]) -> Iterator[bytes]:
    """So that no chunk ends in the middle of an entity, or of a mark such as `<![CDATA[` or `-->`."""
    rest = b""
    for chunk in chunks:
        chunk = rest + chunk
        cut = max(chunk.rfind(opening, -_LONGEST_MARK) for opening in (b"<", b"&"))
        if cut < 0:
            cut = max(len(chunk.rstrip(b"-]?")), len(chunk) - 2)
        chunk, rest = chunk[:cut], chunk[cut:]
        yield chunk
    yield rest


def _with_named_characters(chunks: Iterator[bytes]) -> Iterator[bytes]:
    """Publishers write `&ndash;` or `&alpha;`, which their DTDs define as HTML does."""

    def by_number(found: re.Match[bytes]) -> bytes:
        characters = html5.get(found[1].decode(), "") if found[1] else ""
        return b"".join(b"&#%d;" % ord(character) for character in characters) or found[0]

    # A CDATA section that one chunk leaves open is opened again before the next, for the pattern to see.
    reopened = b""
    for chunk in chunks:
        xml = reopened + chunk
        yield _NAMED_OR_CDATA.sub(by_number, xml)[len(reopened) :] if _NAMED.search(chunk) else chunk
        opened_at = xml.rfind(_CDATA)
        reopened = _CDATA if opened_at >= 0 and xml.find(b"]]>", opened_at) < 0 else b""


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
        raise _malformed(error, is_cut_off=False) from error
    raise BadInput("it is malformed XML with no root element; mend it or leave it out")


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


def _malformed(error: etree.XMLSyntaxError, is_cut_off: bool) -> BadInput:
    cause = " ".join(error.msg.split())
    if error.code == etree.ErrorTypes.ERR_RESOURCE_LIMIT:
        cause = cause.partition(",")[0]
        return BadInput(f"it passes a limit on nesting, text size or entity expansion ({cause}); take that record out")
    if error.code in (etree.ErrorTypes.ERR_UNDECLARED_ENTITY, etree.ErrorTypes.WAR_UNDECLARED_ENTITY):
        return BadInput(f"it uses an entity from another file ({cause}); write that character as itself")
    if error.code in (etree.ErrorTypes.ERR_DOCUMENT_END, etree.ErrorTypes.ERR_RESERVED_XML_NAME):
        return BadInput(f"it goes on after its end, as joined XML files do ({cause}); give each file by itself")
    if is_cut_off:
        return BadInput(f"it is malformed or cut-off XML ({cause}); fetch it again")
    return BadInput(f"it is malformed XML ({cause}); mend it at that line")
