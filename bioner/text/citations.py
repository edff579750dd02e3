"""Find the stretches of a text that point elsewhere: cited authors' names, and web and email addresses."""

import re
from collections.abc import Iterator

import numpy as np

from bioner.text.characters import JoinedTexts, code_points, string_of
from bioner.text.compiling import Bools, Codes, Ints, compiled

_LONGEST_START = 40
_ADDRESS = r"[^\s<>()\[\],;]+"
# Each is found by a fixed string, which is quick, and then extended to the right and to the left by two patterns.
_KINDS = [
    (anchor, re.compile(after), re.compile(rf"{before}\Z"))
    for anchor, after, before in [
        (" et al", r"\b", r"\b[A-Z][^\W\d_]+(?:-[^\W\d_]+)?(?: [A-Z]{1,3})?,?"),
        ("://", _ADDRESS, r"[a-z]+"),
        ("www.", _ADDRESS, ""),
        ("@", r"[A-Za-z\d-]+(?:\.[A-Za-z\d-]+)*\.[a-z]{2,}\b", r"[\w.+-]+"),
    ]
]
_ANCHORS = [code_points(anchor) for anchor, _, _ in _KINDS]


def find_citations(texts: JoinedTexts) -> Iterator[tuple[int, int]]:
    """Their starts and ends in the joined text."""
    may_cite = np.zeros(len(texts.text_starts) - 1, bool)
    for anchor in _ANCHORS:
        _mark_texts(texts.codes, texts.text_starts, anchor, may_cite)
    for index in may_cite.nonzero()[0].tolist():
        offset, text_end = texts.text_starts[index : index + 2].tolist()
        for start, end in _citations_in(string_of(texts.codes[offset:text_end])):
            yield offset + start, offset + end


@compiled
def _mark_texts(codes: Codes, text_starts: Ints, anchor: Codes, is_marked: Bools) -> None:
    """Marks the texts that have the anchor's first, second, middle and last character in place. Few abstracts do."""
    second, middle, last = min(1, len(anchor) - 1), len(anchor) // 2, len(anchor) - 1
    for text in range(len(is_marked)):
        start, places = text_starts[text], np.int32(0)
        # With no branch and no early end, the compiler vectorises this.
        for place in range(text_starts[text + 1] - start - last):
            at = start + place
            opens = (codes[np.uint64(at)] == anchor[0]) & (codes[np.uint64(at + second)] == anchor[second])
            closes = (codes[np.uint64(at + middle)] == anchor[middle]) & (codes[np.uint64(at + last)] == anchor[last])
            places = np.int32(places + (opens & closes))
        is_marked[text] |= places > 0


def _citations_in(text: str) -> Iterator[tuple[int, int]]:
    for anchor, after, before in _KINDS:
        at = text.find(anchor)
        while at >= 0:
            rest = after.match(text, at + len(anchor))
            if rest and (start := before.search(text, max(at - _LONGEST_START, 0), at)):
                yield start.start(), rest.end()
            at = text.find(anchor, rest.end() if rest else at + 1)
