"""Flatten the inline markup that PubMed and JATS share: emphasis, superscripts, MathML, LaTeX."""

import re

from bioner.io.xml_records import Element, local_name

XML_LANGUAGE = "{http://www.w3.org/XML/1998/namespace}lang"
# A lone space is no match, which saves a replacement for every word.
_WHITE_SPACE = re.compile(r"[\t\r\n][ \t\r\n]*| [ \t\r\n]+")
_LATEX_BODY = re.compile(r"\\begin\{document\}(.*?)(?:\\end\{document\}|$)", re.S)

# These join their neighbours, so that CO<sub>2</sub> is "CO2". Any other element stands between spaces.
# fmt: off
_JOINING = frozenset({
    "abbrev", "alternatives", "b", "bold", "chem-struct", "email", "ext-link", "fixed-case", "i", "inf",
    "inline-formula", "inline-graphic", "inline-supplementary-material", "italic", "monospace", "named-content",
    "overline", "private-char", "roman", "sans-serif", "sc", "strike", "styled-content", "sub", "sup", "target",
    "textual-form", "u", "underline", "uri", "x", "xref", "funding-source", "award-id", "institution",
    "institution-wrap", "related-article", "related-object",
})
_NOT_PROSE = frozenset({
    "alt-text", "annotation", "annotation-xml", "element-citation", "glyph-data", "index-term", "institution-id",
    "mphantom", "nlm-citation", "object-id", "permissions", "ref-list", "response", "sub-article",
})
# fmt: on
_PREFERRED_ALTERNATIVES = ("table", "math", "textual-form", "tex-math")


def flat_text(element: Element | None) -> str:
    """All the text below an element, on one line."""
    if element is None:
        return ""
    if not len(element):
        return one_line(element.text or "")
    flattener = Flattener()
    flattener.add_content(element)
    return flattener.take()


def one_line(text: str) -> str:
    """With each run of XML white space made one space. No-break and thin spaces inside the text are kept."""
    if "\n" in text or "  " in text or "\t" in text or "\r" in text:
        return _WHITE_SPACE.sub(" ", text.strip())
    return text.strip()


class Flattener:
    """Gathers running text. A subclass may treat some elements as blocks by overriding `add`."""

    def __init__(self) -> None:
        self.pieces: list[str] = []

    def take(self) -> str:
        text, self.pieces = "".join(self.pieces), []
        return one_line(text)

    def add_content(self, element: Element) -> None:
        # lxml makes a new string at each use of `text` or `tail`.
        if text := element.text:
            self.pieces.append(text)
        for child in element:
            if (name := local_name(child)) not in _NOT_PROSE:
                self.add(child, name)
            if text := child.tail:
                self.pieces.append(text)

    def add(self, element: Element, name: str) -> None:
        if name == "math":
            self.pieces.append(_formula(element))
        elif name == "tex-math":
            if element.getparent().find("{*}math") is None:
                self.pieces.append(_latex(element.text or ""))
        elif name == "alternatives" and len(element):
            by_name = {local_name(child): child for child in reversed(element)}
            chosen = next((name for name in _PREFERRED_ALTERNATIVES if name in by_name), local_name(element[0]))
            self.add(by_name[chosen], chosen)
        elif name == "block-alternatives" and len(element):
            # The same figure or box several times over, as in several languages.
            first = next((child for child in element if child.get(XML_LANGUAGE) == "en"), element[0])
            self.add(first, local_name(first))
        elif name in _JOINING:
            # A citation or footnote mark is no part of the word before it: p53<xref>12</xref> is not "p5312".
            if name == "xref" and self.pieces and self.pieces[-1][-1:].isalnum():
                self.pieces.append(" ")
            self.add_content(element)
        else:
            self.pieces.append(" ")
            self.add_content(element)
            self.pieces.append(" ")


def _formula(element: Element) -> str:
    """MathML, without the white space that only lays out its source."""
    name, text = local_name(element), element.text or ""
    if name in _NOT_PROSE:
        return ""
    if name == "mspace":
        return " "
    inner = "".join(_formula(child) + (child.tail or "").strip() for child in element)
    return (text if name == "mtext" else text.strip()) + inner + (" " if name == "mtd" else "")


def _latex(source: str) -> str:
    body = _LATEX_BODY.search(source)
    return (body[1] if body else source).strip().strip("$")
