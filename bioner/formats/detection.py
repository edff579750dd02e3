"""Tell a file's format from its first bytes."""

import re

from bioner.errors import BadInput
from bioner.formats.annotated import bioc_xml, conll, one_file, pubtator
from bioner.formats.documents import delimited, jats, medline, pubmed
from bioner.formats.documents.own_tables import Columns
from bioner.formats.documents.rows import ROWS_ABOVE_HEADER
from bioner.io.xml_records import root_name

_XML_START = re.compile(rb"(\xef\xbb\xbf|\xff\xfe|\xfe\xff)?[\s\0]*<")
_INLINE_ANNOTATION = re.compile(rb"<[se] (id|ct)=|<!-- IeXML")
_BIOC_JSON = re.compile(r'"infons"\s*:|"PubTator3"\s*:')
# The roots of the files that describe a MECA package.
_PACKAGE_ROOTS = ("manifest", "transfer", "directives", "review-group", "reviews")

_SAVE_FROM_PUBMED = 'save it from PubMed again, in the format "PubMed"'
# What people have in place of an input, by how it begins.
_NEAR_MISSES = {
    rb"%PDF-": "it is a PDF; get the article's XML from PMC, or its text as a .txt file for --text-files",
    rb"\xd0\xcf\x11\xe0": "it is an old or password-protected Office file; save it as plain .xlsx or as CSV",
    rb"\x28\xb5\x2f\xfd|7z\xbc\xaf|Rar!": "it is packed with zstd, 7-Zip or RAR; unpack it first",
    rb"version https://git-lfs": "it is a Git LFS pointer, not the file itself; run `git lfs pull`",
    rb"@prefix ": "it is RDF, which bioner writes but does not read; export that set as jsonl to import it",
    rb"TY  - ": f"it is RIS; export a CSV with an id, a title and an abstract, or {_SAVE_FROM_PUBMED}",
    rb"1[.:] .*?\bPMID: \d": f"it is PubMed's Summary or Abstract text, which is for reading; {_SAVE_FROM_PUBMED}",
    rb"(\d+\s+){2,}\d*\Z": "it is a list of ids with no text; fetch those records first",
    rb'\{\s*"error"\s*:': "it is an error message from a server; fetch it again",
    rb"\[\s*\{|\{\s*[\r\n]": "it is JSON, but not BioC; save it as JSON Lines, with one object a line",
}


class UnknownFormat(BadInput):
    """The content is in no format that bioner reads."""


class PackageFile(UnknownFormat):
    """It describes a package of an article, and holds no text."""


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
    if root == "eFetchResult":
        raise BadInput("it is an error message from NCBI's efetch; fetch it again")
    failure = PackageFile if root in _PACKAGE_ROOTS else UnknownFormat
    raise failure(f"it is XML with the root <{root[:80]}>, not PubMed, JATS or BioC; leave it out")


def text_format(head: bytes, columns: Columns) -> str | None:
    text = head.decode("utf-8-sig", "replace").lstrip()
    lines = re.split(r"\r\n|\r|\n", text)
    if re.match(r"(\[\s*)?\{", text):
        if _BIOC_JSON.search(text):
            return "bioc-json"
        return "jsonl" if re.match(r'\{[ \t]*"(?!error").*(\}\s*$|.{10000})', lines[0]) else None
    if medline.FIRST_LINE.match(text):
        return "medline"
    # A header with bars between its cells looks like a PubTator line, but has no number for an id.
    text_line = pubtator.TEXT_LINE.fullmatch(lines[0])
    if text_line and text_line[2].lower() in ("t", "a"):
        return "pubtator"
    if any(delimited.header_of(line, columns) for line in lines[:ROWS_ABOVE_HEADER]):
        return "delimited"
    if text_line and re.search(r"\d", text_line[1]):
        return "pubtator"
    content = [line for line in lines[:-1] or lines if line.strip() and not line.startswith(("# ", "###", "-DOCSTART"))]
    if content and all(map(conll.TOKEN_LINE.fullmatch, content[:3])):
        return "conll"
    if "\t" in lines[0] and any(map(one_file.MENTION_LINE.fullmatch, lines[1:])):
        return "one-file"
    return None


def near_miss(head: bytes) -> str | None:
    """What a file of no known format is, and what to do about it, if it is a common mistake."""
    start = head.removeprefix(b"\xef\xbb\xbf").lstrip()
    return next((reason for pattern, reason in _NEAR_MISSES.items() if re.match(pattern, start, re.S)), None)
