"""Find the stretches of a text that point elsewhere: cited authors' names, and web and email addresses."""

import re
from collections.abc import Iterator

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


def find_citations(text: str) -> Iterator[tuple[int, int]]:
    for anchor, after, before in _KINDS:
        at = text.find(anchor)
        while at >= 0:
            rest = after.match(text, at + len(anchor))
            if rest and (start := before.search(text, max(at - _LONGEST_START, 0), at)):
                yield start.start(), rest.end()
            at = text.find(anchor, rest.end() if rest else at + 1)
