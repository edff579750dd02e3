"""Tell a file's format from its first bytes."""

import re

from bioner.errors import BadInput
from bioner.formats.annotated import bioc_xml, conll, one_file, pubtator
from bioner.formats.documents import delimited, jats, pubmed
from bioner.formats.documents.own_tables import Columns
from bioner.io.xml_records import root_name

_XML_START = re.compile(rb"(\xef\xbb\xbf|\xff\xfe|\xfe\xff)?[\s\0]*<")
_INLINE_ANNOTATION = re.compile(rb"<[se] (id|ct)=|<!-- IeXML")
_BIOC_JSON = re.compile(r'"infons"\s*:|"PubTator3"\s*:')


class UnknownFormat(BadInput):
    """The content is in no format that bioner reads."""


def xml_format(head: bytes) -> str | None:
    if not _XML_START.match(head):
        return None
    root = root_name(head)
    if root in pubmed.ROOTS and _INLINE_ANNOTATION.search(head):
        return "iexml"
    for name, roots in (("pubmed", pubmed.ROOTS), ("jats", jats.ROOTS), ("bioc", bioc_xml.ROOTS)):
        if root in roots:
            return name
    if root.lower() == "html":
        raise BadInput("it is an HTML page, probably an error from the server; fetch it again")
    raise UnknownFormat(f"it is XML with the root <{root[:80]}>, not PubMed, JATS or BioC; leave it out")


def text_format(head: bytes, columns: Columns) -> str | None:
    text = head.decode("utf-8-sig", "replace").lstrip()
    lines = re.split(r"\r\n|\r|\n", text)
    if re.match(r"(\[\s*)?\{", text):
        if _BIOC_JSON.search(text):
            return "bioc-json"
        return "jsonl" if re.match(r'\{[ \t]*".*(\}\s*$|.{10000})', lines[0]) else None
    if pubtator.TEXT_LINE.fullmatch(lines[0]):
        return "pubtator"
    if any(delimited.header_of(line, columns) for line in lines[: delimited.LINES_ABOVE_HEADER]):
        return "delimited"
    content = [line for line in lines[:-1] or lines if line.strip() and not line.startswith(("# ", "###", "-DOCSTART"))]
    if content and all(map(conll.TOKEN_LINE.fullmatch, content[:3])):
        return "conll"
    if "\t" in lines[0] and any(map(one_file.MENTION_LINE.fullmatch, lines[1:])):
        return "one-file"
    return None
