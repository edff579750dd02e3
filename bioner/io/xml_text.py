"""Write text into XML so that it stays text and keeps its length."""

import re
from collections import Counter

_FORBIDDEN = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
DECLARATION = b'<?xml version="1.0" encoding="UTF-8"?>\n'


def writable(text: str, left_out: Counter[str]) -> str:
    text, replaced = _FORBIDDEN.subn(" ", text)
    left_out["control characters that XML forbids, written as spaces"] += replaced
    return text


def escaped(text: str) -> str:
    """For an element's content. A parser would turn a bare carriage return into a line feed."""
    # Not xml.sax.saxutils: it is slower, and imports urllib and ssl into every worker that reads a file.
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;").replace("\r", "&#13;")


def quoted(text: str) -> str:
    """For an attribute's value, with its quotes."""
    return '"' + escaped(text).replace('"', "&quot;").replace("\n", "&#10;").replace("\t", "&#9;") + '"'
